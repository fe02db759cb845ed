"""`affected`: the releases and branch tips that hold a fix's bug."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from labelkit.commands.publishing import Destination, Output
from labelkit.history import Repository
from labelkit.history.location import RepositorySource
from labelkit.history.releases import release_notes
from labelkit.mining.affected import find_reach
from labelkit.mining.options import Options
from labelkit.results.affected import AffectedResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError


@checked()
def affected(
    repo: RepositorySource = ".",
    *,
    fix: Any = (),
    releases: str | Sequence[str] | None = None,
    release: Mapping[str, str] | None = None,
    tags: str | None = None,
    include_tests: bool = False,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> AffectedResult:
    """Find the releases and branch tips that hold the bug which a fix mends, with the lines.

    Parameters
    ----------
    repo : path, URL, git.Repo or pydriller.Git
        A work tree or a folder in one, a bare repository or a git URL.
    fix : str, pydriller.Commit, or a list of them
        The fixes. Each is judged on its own.
    releases, release, tags, include_tests, jobs, output, overwrite
        As for `mine`.

    Returns
    -------
    AffectedResult
        With the DataFrame `revisions`, whose `state` is `affected`, `fixed` or `not-introduced`.

    Examples
    --------
    >>> labelkit.affected("demo/shop.git", fix="97aecf93", releases=["1.1"]).revisions["state"][0]
    'affected'
    """
    fixes = [
        str(getattr(one, "hash", one))
        for one in (fix if isinstance(fix, Iterable) and not isinstance(fix, str) else [fix])
    ]
    if not fixes:
        raise InputError("Name the fix with --fix REV.")
    chosen = {"releases": releases, "release": release, "tags": tags, "include_tests": include_tests}
    scope, repository = Options.of(chosen).scope, Repository(repo)
    destination = Destination("affected", output, overwrite, [repository.location])
    with repository:
        reaches, timeline = find_reach(repository, fixes, scope, jobs)
    notes = list(release_notes(timeline.releases, timeline.skipped_tags))
    if not timeline.releases:
        notes.append(
            "No tag names a release, so only branches were judged. Name releases with --release NAME=REV."
        )
    if undecided := sum(len(reach.undecided) for reach in reaches):
        notes.append(
            f"Revisions that could not be judged: {undecided}. The summary names them under `skipped`."
        )
    options = {name: scope.options[name] for name in chosen}
    return destination.publish(
        AffectedResult(
            project=repository.name,
            reaches=reaches,
            options=options,
            skipped_tags=dict(timeline.skipped_tags),
            warnings=notes,
        )
    )
