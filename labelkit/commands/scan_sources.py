"""Where a scan finds the code of a data set's releases: a repository, or a folder of releases."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from labelkit.audit.locating import count_modules
from labelkit.audit.release_folder import ReleaseFolder
from labelkit.audit.tsili import slashed
from labelkit.commands.labelling import Scope, issues_of
from labelkit.datasets import Dataset
from labelkit.history import Repository
from labelkit.history.releases import Release
from labelkit.mining.study import Study
from labelkit.runtime.cache import Cache
from labelkit.runtime.versions import version_key
from labelkit.source.analysis import Analyser
from labelkit.trackers import IssueSet, TrackerOptions


@dataclass(frozen=True)
class ReleasedCode:
    """Its lists have an item for each of the data set's releases."""

    releases: list[Release]
    trees: list[dict[str, str]]
    blobs: Analyser
    study: Study | None = None
    """None where there is no history."""
    issues: IssueSet | None = None


def code_in_repository(
    repository: Repository,
    dataset: Dataset,
    scope: Scope,
    tracker: TrackerOptions,
    jobs: int | None,
) -> ReleasedCode:
    modules = {release.name: release.modules or [] for release in dataset.releases}
    revisions = scope.release or {}
    given = set(map(version_key, revisions))
    remembered = {
        name: commit
        for name, commit in dataset.commits.items()
        if name in modules and version_key(name) not in given
    }
    finder = replace(scope, release={**remembered, **revisions}).finder(repository)
    found = finder.find(list(modules), lambda name, files: count_modules(modules[name], files))
    by_name = {release.name: release for release in found}
    releases = [by_name[own.name] for own in dataset.releases]
    trees = [repository.files(release.commit) for release in releases]
    if repository.location.shallow:
        return ReleasedCode(releases, trees, Analyser(repository.blobs.read, repository.cache, jobs))
    issues = issues_of(repository, tracker)
    # The last part of a class name looks like a suffix too.
    suffixes = sorted(_suffixes(dataset) & {_suffix(path) for tree in trees for path in tree}) or [".java"]
    study = Study(repository, releases, issues, suffixes=suffixes, jobs=jobs)
    return ReleasedCode(releases, trees, study.blobs, study, issues)


def code_in_folder(
    folder: ReleaseFolder, dataset: Dataset, entry_names: Mapping[str, str], jobs: int | None
) -> ReleasedCode:
    entries = [folder.entry_for(release.name, entry_names) for release in dataset.releases]
    releases = [
        Release(own.name, entry.name, "", 0) for own, entry in zip(dataset.releases, entries, strict=True)
    ]
    suffixes = (".java", *_suffixes(dataset))
    trees = [folder.files(entry, suffixes) for entry in entries]
    return ReleasedCode(releases, trees, Analyser(folder.blobs, Cache(None), jobs))


def _suffixes(dataset: Dataset) -> set[str]:
    return {_suffix(slashed(name)) for release in dataset.releases for name in release.modules or ()}


def _suffix(path: str) -> str:
    """A file's suffix, or its name if it has none."""
    name = path.rpartition("/")[2]
    return name[max(0, name.rfind(".")) :]
