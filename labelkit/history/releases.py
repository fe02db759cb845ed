"""Releases: found among the tags, or named by the user or a data set."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from labelkit.history.commits import read_commits
from labelkit.history.repository import Repository
from labelkit.history.tag_names import TagNames, best
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key

ModuleCount = Callable[[str, Mapping[str, str]], int]
"""How many of a release's modules these files hold."""


@dataclass(frozen=True)
class Release:
    name: str
    revision: str
    """The tag, or what `--release` gave."""
    commit: str
    date: int


def previous_release(release: Release, releases: Iterable[Release]) -> Release | None:
    """The one that it grew from: the highest earlier version that is not younger."""
    key = version_key(release.name)
    earlier = [other for other in releases if other.date <= release.date and version_key(other.name) < key]
    return max(earlier, key=lambda other: version_key(other.name), default=None)


class ReleaseFinder:
    def __init__(
        self, repository: Repository, revisions: Mapping[str, str], code_suffixes: Iterable[str]
    ) -> None:
        """`revisions` holds the user's `--release NAME=REV`, which win over tags."""
        self._repository = repository
        self._suffixes = tuple(code_suffixes)
        self._commits = repository.tags
        self._tags = TagNames(list(self._commits), repository.name)
        self._given = {version_key(name): (name, revision) for name, revision in revisions.items()}
        resolved = repository.resolve(list(revisions.values()))
        for (name, revision), commit in zip(revisions.items(), resolved, strict=True):
            if commit is None:
                raise InputError(
                    f"--release {name}={revision}: {repository.name} has no tag, branch or commit "
                    f"`{revision}`. The nearest tags are {some_of(self._tags.nearest(name)) or 'none'}."
                )
            self._commits[revision] = commit
        tagged = (
            read_commits(repository.git, set(self._commits.values()), "--no-walk") if self._commits else []
        )
        dates = {commit.id: commit.committed for commit in tagged}
        self._dates = {revision: dates[commit] for revision, commit in self._commits.items()}

    def discover(self) -> tuple[list[Release], dict[str, str]]:
        """The project's releases in version order, and the reason for each tag that is not one."""
        skipped = self._tags.why_not_releases(self._dates)
        by_version = defaultdict(list)
        for tag in self._tags.names:
            if tag not in skipped:
                by_version[version_key(tag)].append(tag)
        releases = [self._release(name, revision) for name, revision in self._given.values()]
        for key, tags in by_version.items():
            chosen = None if key in self._given else self._one_of(self._tags.most_usual(tags))
            if chosen:
                releases.append(self._release(self._tags.versions[chosen].name, chosen))
            decided = chosen or key in self._given
            reason = (
                "its version has another tag"
                if decided
                else "its version has several tags whose code differs"
            )
            skipped |= {tag: reason for tag in tags if tag != chosen}
        used = {release.revision for release in releases}
        return _in_order(releases), {tag: skipped[tag] for tag in sorted(skipped) if tag not in used}

    def find(self, names: Sequence[str], count_modules: ModuleCount | None = None) -> list[Release]:
        """The releases of these names, in version order."""
        tags = {name: self._tags.fitting(name) for name in names if version_key(name) not in self._given}
        if untagged := [name for name, fitting in tags.items() if not fitting]:
            raise self._no_tag(untagged)
        releases = []
        for name in names:
            if name in tags:
                releases.append(self._release(name, self._choose(name, tags[name], count_modules)))
            else:
                releases.append(self._release(name, self._given[version_key(name)][1]))
        return _in_order(releases)

    def none_found(self) -> InputError:
        name = self._repository.name
        tags = self._tags.names
        cause = f"No tag of {name} names a release ({some_of(tags, 5)})." if tags else f"{name} has no tags."
        return InputError(
            f"{cause} Fetch the tags with `git fetch --tags`, or name the releases yourself, "
            "as in `--release 1.0=COMMIT --release 1.1=HEAD`."
        )

    def _choose(self, name: str, tags: list[str], count_modules: ModuleCount | None) -> str:
        if count_modules:
            tags = best(tags, lambda tag: count_modules(name, self._repository.files(self._commits[tag])))
        tags = self._tags.most_usual(tags, name)
        if chosen := self._one_of(tags):
            return chosen
        raise InputError(
            f"Release {name} fits the tags {some_of(tags)}, whose code differs. "
            f"Choose one, as in `--release {name}={tags[0]}`."
        )

    def _one_of(self, tags: list[str]) -> str | None:
        """The first tag, if the choice makes no difference."""
        commits = {self._commits[tag] for tag in tags}
        if len(commits) == 1:
            return tags[0]
        trees = [self._repository.files(commit) for commit in commits]
        code = [
            {path: blob for path, blob in tree.items() if path.endswith(self._suffixes)} for tree in trees
        ]
        return tags[0] if all(other == code[0] for other in code) else None

    def _no_tag(self, names: list[str]) -> InputError:
        if not self._tags.names:
            return self.none_found()
        nearest = {name: self._tags.nearest(name) for name in names}
        flags = " ".join(f"--release {name}={tags[0]}" for name, tags in nearest.items())
        return InputError(
            f"{self._repository.name} has no tag for release {some_of(names)}. The nearest to {names[0]} "
            f"are {some_of(nearest[names[0]])}. Name the right tag or commit with `--release NAME=REV`, as "
            f"in `{flags}`."
        )

    def _release(self, name: str, revision: str) -> Release:
        return Release(name, revision, self._commits[revision], self._dates[revision])


def _in_order(releases: list[Release]) -> list[Release]:
    return sorted(releases, key=lambda release: (version_key(release.name), release.name))
