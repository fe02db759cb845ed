"""`szz`: the commits that introduced each bug."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from labelkit.commands.publishing import Destination, Output
from labelkit.history import Repository
from labelkit.history.location import project_name
from labelkit.results.szz import SzzResult
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.parallel import parallel_map, worker_count
from labelkit.szz.batch import Answer, Item, analyse, failed, find_clone, read_items, text_field
from labelkit.szz.variants import VARIANTS

PathLike = str | os.PathLike[str]

# Fewer repositories are done before the workers would have started.
_LEAST_FOR_WORKERS = 4


def szz(
    repo: PathLike | None = None,
    *,
    fix: Any = (),
    fixes: PathLike | Sequence[Item] | None = None,
    repos: PathLike | None = None,
    variant: str = "ranked",
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> SzzResult:
    """Find the commits that introduced the bugs which these fixes removed.

    Args:
        repo: A work tree, a bare repository or a git URL. By default the current folder, or the
            repository that the PyDriller commits come from.
        fix: A revision or a PyDriller commit, or several.
        fixes: In place of `fix`, a JSON file in PySZZ's format, or the list that it holds.
        repos: The folder that holds the repositories named in `fixes`, as OWNER/NAME.
        variant: `b`, `ag`, `ma`, `ra`, `r`, `l` or `ranked`.
        jobs: How many processes to use; by default, one for each core.
        output: The folder for `szz.json` and `summary.json`.
        overwrite: Replace what labelkit wrote there.
    """
    file = Path(fixes) if isinstance(fixes, str | os.PathLike) else None
    destination = Destination(output, overwrite, [file] if file else [])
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
        items, answers = _for_revisions(repository, commits, variant, jobs)
    elif repos is None:
        items = read_items(fixes)
        _require_one_repository(items, repo)
        repository = Repository(repo or ".")
        project, answers = repository.name, analyse(repository, items, variant, jobs)
    else:
        items = read_items(fixes)
        project = project_name(file.stem if file else "fixes")
        answers = _across_repositories(Path(repos).expanduser(), items, variant, jobs)
    return destination.publish(SzzResult.of(project, variant, items, answers))


def _for_revisions(
    repository: Repository, commits: list[Any], variant: str, jobs: int
) -> tuple[list[Item], list[Answer]]:
    revisions = [str(getattr(commit, "hash", commit)) for commit in commits]
    answers = analyse(repository, [{"fix_commit_hash": revision} for revision in revisions], variant, jobs)
    if not any(answer.fix for answer in answers):
        raise InputError(str(answers[0].found.error))
    items: list[Item] = [
        {"repo_name": repository.name, "fix_commit_hash": answer.fix or revision}
        for revision, answer in zip(revisions, answers, strict=True)
    ]
    return items, answers


def _require_one_repository(items: Sequence[Item], repo: PathLike | None) -> None:
    names = sorted({text_field(item, "repo_name") for item in items} - {""})
    if len(names) > 1 and repo is None:
        raise InputError(
            f"The fixes are in several repositories ({some_of(names, 3)}). "
            "Give --repos DIR, the folder that holds them as OWNER/NAME."
        )


def _across_repositories(folder: Path, items: Sequence[Item], variant: str, jobs: int) -> list[Answer]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give --repos the one that holds the clones.")
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[text_field(item, "repo_name")].append(item)
    jobs_across, jobs_within = (jobs, 1) if len(groups) >= _LEAST_FOR_WORKERS else (1, jobs)
    work = partial(_in_one_repository, folder.absolute(), variant, jobs_within)
    done = parallel_map(work, list(groups.items()), description="Repositories", jobs=jobs_across)
    answers = {name: iter(group) for name, group in zip(groups, done, strict=True)}
    return [next(answers[text_field(item, "repo_name")]) for item in items]


def _in_one_repository(folder: Path, variant: str, jobs: int, group: tuple[str, list[Item]]) -> list[Answer]:
    name, items = group
    try:
        return analyse(Repository(find_clone(folder, name), name), items, variant, jobs)
    except InputError as error:
        return [failed(InputError(str(error).replace(f"{folder}{os.sep}", "")))] * len(items)
