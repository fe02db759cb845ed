"""`szz`: the commits that introduced each bug."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from labelkit.commands.publishing import Destination, FileName, Output
from labelkit.history import Repository
from labelkit.history.location import RepositorySource, project_name
from labelkit.results.szz import SzzResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError
from labelkit.runtime.parallel import worker_count
from labelkit.szz.batch import across_repositories, analyse, for_revisions, read_items, require_one_repository
from labelkit.szz.variants import VARIANTS


@checked()
def szz(
    repo: RepositorySource | None = None,
    *,
    fix: Any = (),
    fixes: FileName | Sequence[Any] | None = None,
    repos: FileName | None = None,
    variant: str = "ranked",
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> SzzResult:
    """Find the commits that introduced the bugs which these fixes removed.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git, optional
        By default the current folder, or the repository that the PyDriller commits come from.
    fix : str, pydriller.Commit, or a list of them
        The fixes.
    fixes : path or list, optional
        In place of `fix`, a JSON file in PySZZ's format, or the list that it holds.
    repos : path, optional
        The folder that holds the repositories named in `fixes`, as OWNER/NAME.
    variant : {"ranked", "b", "ag", "ma", "ra", "r", "l"}
        Which SZZ.
    jobs : int, optional
        How many processes to use; by default, one for each core.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.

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
    destination = Destination("szz", output, overwrite, [file] if file else [])
    variant, jobs = variant.lower(), worker_count(jobs)
    commits = (
        list(fix) if isinstance(fix, Iterable) and not isinstance(fix, str) else [fix] * (fix is not None)
    )
    if variant not in VARIANTS:
        raise InputError(f"There is no variant {variant!r}. Choose from {', '.join(VARIANTS)}.")
    if bool(commits) == (fixes is not None):
        raise InputError("Name the fixes either with --fix REV... or with --fixes FILE.json.")
    if repos is not None and (commits or repo is not None):
        raise InputError("--repos goes with --fixes, in place of REPO. Give one or the other.")

    if fixes is None:
        repository = Repository(repo or getattr(commits[0], "project_path", "."))
        project = repository.name
        items, answers = for_revisions(repository, commits, variant, jobs)
    elif repos is None:
        items = read_items(fixes)
        require_one_repository(items, repo)
        repository = Repository(repo or ".")
        project, answers = repository.name, analyse(repository, items, variant, jobs)
    else:
        items = read_items(fixes)
        project = project_name(file.stem if file else "fixes")
        answers = across_repositories(Path(repos).expanduser(), items, variant, jobs)
    return destination.publish(SzzResult.of(project, variant, items, answers))
