"""`szz`: the commits that introduced each bug."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from labelkit.commands.publishing import Destination, FileName, Output
from labelkit.datasets.tables import read_text
from labelkit.history import Repository
from labelkit.history.location import RepositorySource, project_name
from labelkit.results.szz import SzzResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError
from labelkit.runtime.parallel import worker_count
from labelkit.szz.batch import (
    KNOWN_ANSWER,
    Method,
    across_repositories,
    analyse,
    for_revisions,
    is_table,
    read_items,
    read_table_items,
    require_one_repository,
)
from labelkit.szz.variants import VARIANTS
from labelkit.trackers import TrackerOptions, load_issues
from labelkit.trackers.registry import tracker_parameters


@checked(*tracker_parameters())
def szz(
    repo: RepositorySource | None = None,
    *,
    fix: Any = (),
    fixes: FileName | Sequence[Any] | None = None,
    repos: FileName | None = None,
    variant: str = "ranked",
    ignore_named: bool = False,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **options: Any,
) -> SzzResult:
    """Find the commits that introduced the bugs which these fixes removed.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git, optional
        By default the current folder, or the repository that the PyDriller commits come from.
    fix : str, pydriller.Commit, or a list of them
        The fixes.
    fixes : path or list, optional
        In place of `fix`, a table with a `commit` column, a JSON file in PySZZ's format, or the list that
        such a file holds.
    repos : path, optional
        The folder that holds the repositories named in `fixes`, as OWNER/NAME.
    variant : {"ranked", "b", "ag", "ma", "ra", "r", "l"}
        Which SZZ.
    ignore_named : bool
        Whether `ranked` disregards the commit that a fix's message or issue names as the cause. It always
        does if `fixes` carries `bug_commit_hash`.
    jobs : int, optional
        How many processes to use; by default, one for each core.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.
    **options
        The tracker options of `mine`, such as `issues` or `jira_project`. The issues add their dates,
        versions and causes.

    Returns
    -------
    SzzResult
        With the DataFrame `introducers`, and the content of `szz.json` as `fixes`.

    Examples
    --------
    >>> labelkit.szz("demo/shop.git", fix="97aecf93").counts["with_introducers"]
    1
    """
    file = Path(fixes) if isinstance(fixes, str | os.PathLike) else None
    tracker = TrackerOptions(**options)
    destination = Destination("szz", output, overwrite, [*map(Path, filter(None, [file, *tracker.files]))])
    variant, jobs = variant.lower(), worker_count(jobs)
    commits = (
        list(fix) if isinstance(fix, Iterable) and not isinstance(fix, str) else [fix] * (fix is not None)
    )
    if variant not in VARIANTS:
        raise InputError(f"There is no variant {variant!r}. Choose from {', '.join(VARIANTS)}.")
    if bool(commits) == (fixes is not None):
        raise InputError("Name the fixes either with --fix REV... or with --fixes FILE.")
    if repos is not None and (commits or repo is not None):
        raise InputError("--repos goes with --fixes, in place of REPO. Give one or the other.")
    table = file if file and is_table(file) else None
    if repos is not None and (table or tracker.given):
        raise InputError(
            "A table of fixes or a tracker is about one repository. Give REPO in place of --repos."
        )

    items = [] if fixes is None or table else read_items(fixes)
    # Such answers were mostly read from the same messages, so using those would only copy them.
    has_answers = KNOWN_ANSWER in read_text(table) if table else any(KNOWN_ANSWER in item for item in items)
    method = Method(variant, ignore_named or has_answers)
    if repos is not None:
        answers = across_repositories(Path(repos).expanduser(), items, method, jobs)
        project = project_name(file.stem if file else "fixes")
        return destination.publish(SzzResult.of(project, method, items, answers))
    require_one_repository(items, repo)
    repository = Repository(repo or (getattr(commits[0], "project_path", ".") if commits else "."))
    items = read_table_items(table, repository) if table else items
    issues = load_issues(tracker, repository.location.origin_url) if tracker.given else None
    if commits:
        items, answers = for_revisions(repository, commits, method, jobs, issues)
    else:
        answers = analyse(repository, items, method, jobs, issues)
    return destination.publish(SzzResult.of(repository.name, method, items, answers), repository.location)
