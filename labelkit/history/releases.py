"""Releases: found among the tags, taken at intervals, or named by the user or a data set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from labelkit.history.commits import Commit, read_commits
from labelkit.history.main_line import MainLine
from labelkit.history.repository import Repository
from labelkit.history.tag_names import OTHER_SERIES, TagNames, best, series_of
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.lengths import parse_length
from labelkit.runtime.versions import DAY, version_key

ModuleCount = Callable[[str, Mapping[str, str]], int]
"""How many of a release's modules these files hold."""


class ReleaseCommit(NamedTuple):
    """A release, as the commit that it was made from."""

    name: str
    revision: str
    """The tag, or what `--release` gave."""
    commit: str
    date: int
    at_candidate: bool = False
    """Whether its last candidate stands in for a version that has no tag."""


def previous_release(release: ReleaseCommit, releases: Iterable[ReleaseCommit]) -> ReleaseCommit | None:
    """The one that it grew from: the highest earlier version that is not younger."""
    key = version_key(release.name)
    earlier = [other for other in releases if other.date <= release.date and version_key(other.name) < key]
    return max(earlier, key=lambda other: version_key(other.name), default=None)


def at_candidates(releases: Iterable[ReleaseCommit]) -> dict[str, str]:
    return {release.name: release.revision for release in releases if release.at_candidate}


def release_notes(releases: Iterable[ReleaseCommit], skipped_tags: Mapping[str, str]) -> Iterator[str]:
    """What a user should know of how the releases were chosen."""
    if stand_ins := at_candidates(releases):
        yield (
            "These versions have no tag of their own, and are taken at their last candidate: "
            f"{some_of(f'{name} at {tag}' for name, tag in stand_ins.items())}. If one was never released, "
            "leave it out with --releases."
        )
    if series := Counter(series_of(tag) for tag, why in skipped_tags.items() if why == OTHER_SERIES):
        largest = series.most_common()
        yield (
            f"Tags of other series were left out, {series.total():,} in all: "
            f"{some_of((f'{glob} ({count:,})' for glob, count in largest), 3)}. To take one as the releases, "
            f"give `--tags '{largest[0][0]}'`, and its folder with --include."
        )


def refuse_shared_commits(releases: Sequence[ReleaseCommit], pinned: Iterable[str]) -> None:
    """In an audit, all the code of two such releases would be the same, and any two labels could clash."""
    keys = set(map(version_key, pinned))
    for release in releases:
        for other in releases if version_key(release.name) in keys else ():
            if other is not release and (other.commit or other.revision) == (
                release.commit or release.revision
            ):
                raise InputError(
                    f"--release {release.name}={release.revision} names the same code as release "
                    f"{other.name}, so every label that differs between them would count as inconsistent. "
                    "Give each its own revision, or leave one out with --releases."
                )


class ReleaseFinder:
    def __init__(
        self,
        repository: Repository,
        revisions: Mapping[str, str],
        code_suffixes: Iterable[str],
        *,
        tags: str | None = None,
        every: str | None = None,
    ) -> None:
        """`revisions` holds the user's `--release NAME=REV`, which win over tags and over `every`."""
        self._repository, self._glob, self._every = repository, tags, every
        self._suffixes = tuple(code_suffixes)
        self._commits = {} if every else repository.tags
        names = [tag for tag in self._commits if tags is None or fnmatchcase(tag, tags)]
        if tags is not None and not names:
            series = Counter(map(series_of, self._commits)).most_common()
            raise InputError(
                f"--tags `{tags}` matches no tag of {repository.name}. "
                f"Its series are {some_of(glob for glob, _ in series) or 'none: try `--every 6m`'}."
            )
        self._unmatched = dict.fromkeys(self._commits.keys() - names, "it does not match --tags")
        # The user's pattern says which series is meant, where otherwise the project's name does.
        self._tags = TagNames(names, "" if tags else repository.name, previews=bool(tags))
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
        self._candidates = {
            version_key(number): ReleaseCommit(
                number, tag, self._commits[tag], self._dates[tag], at_candidate=True
            )
            for tag in self._tags.last_candidates(self._dates)
            for number in [self._tags.versions[tag].number]
        }

    def discover(self) -> tuple[list[ReleaseCommit], dict[str, str]]:
        """The project's releases in version order, and the reason for each tag that is not one."""
        skipped = self._tags.why_not_releases(self._dates) | self._unmatched
        by_version = defaultdict(list)
        for tag in self._tags.names:
            if tag not in skipped:
                by_version[version_key(tag)].append(tag)
        releases = [self._release(name, revision) for name, revision in self._given.values()]
        untagged = self._at_intervals(self._every) if self._every else self._candidates.values()
        releases += [release for release in untagged if version_key(release.name) not in self._given]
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

    def find(self, names: Sequence[str], count_modules: ModuleCount | None = None) -> list[ReleaseCommit]:
        """The releases of these names, in version order."""
        found = {name: self._find(name, count_modules) for name in names}
        releases = [release for release in found.values() if release]
        if untagged := [name for name, release in found.items() if not release]:
            raise self._no_tag(untagged, releases)
        return _in_order(releases)

    def none_found(self) -> InputError:
        name, tags = self._repository.name, self._tags.names
        if self._every:
            line = self._main_line
            quarter = max(1, (line.last_day - line.first_day).days // 4)
            return InputError(
                f"The history of {name} runs from {line.first_day} to {line.last_day}. Give a shorter length "
                f"than that, such as `--every {quarter}d`, and as --releases only days within it."
            )
        which = f"that matches --tags `{self._glob}`" if self._glob else f"of {name}"
        cause = f"No tag {which} names a release ({some_of(tags, 5)})." if tags else f"{name} has no tags."
        return InputError(
            f"{cause} Take the main line's state twice a year with `--every 6m`, fetch the tags with "
            "`git fetch --tags`, or name the releases, as in `--release 1.0=COMMIT --release 1.1=HEAD`."
        )

    @cached_property
    def _main_line(self) -> MainLine:
        return MainLine(self._repository)

    def _at_intervals(self, every: str) -> list[ReleaseCommit]:
        states = self._main_line.every(parse_length("--every", every))
        return [_state(day.isoformat(), commit) for day, commit in states.items()]

    def _find(self, name: str, count_modules: ModuleCount | None) -> ReleaseCommit | None:
        key = version_key(name)
        if key in self._given:
            return self._release(name, self._given[key][1])
        if key in self._candidates:
            return self._candidates[key]._replace(name=name)
        if tags := self._tags.fitting(name):
            return self._release(name, self._choose(name, tags, count_modules))
        with suppress(ValueError):
            day = date.fromisoformat(name) if DAY.fullmatch(name) else None
            if day and day <= self._main_line.last_day and (commit := self._main_line.on(day)):
                return _state(name, commit)
        return None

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

    def _no_tag(self, names: list[str], found: list[ReleaseCommit]) -> InputError:
        if not self._tags.names:
            return self.none_found()
        taken = {release.commit for release in found}
        hints = {}
        for name in names:
            free = (tag for tag in self._tags.nearest(name) if self._commits[tag] not in taken)
            hints[name] = next(free, "COMMIT")
            taken.add(self._commits.get(hints[name], ""))
        flags = " ".join(f"--release {name}={tag}" for name, tag in hints.items())
        return InputError(
            f"{self._repository.name} has no tag for release {some_of(names)}. The nearest to {names[0]} "
            f"are {some_of(self._tags.nearest(names[0]))}. Name the right tag or commit with "
            f"`--release NAME=REV`, as in `{flags}`."
        )

    def _release(self, name: str, revision: str) -> ReleaseCommit:
        return ReleaseCommit(name, revision, self._commits[revision], self._dates[revision])


def _state(name: str, commit: Commit) -> ReleaseCommit:
    return ReleaseCommit(name, commit.id[:12], commit.id, commit.committed)


def _in_order(releases: list[ReleaseCommit]) -> list[ReleaseCommit]:
    return sorted(releases, key=lambda release: (version_key(release.name), release.name))
