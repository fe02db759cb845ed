"""Which tags are the project's releases, and which one a release's name means."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from difflib import get_close_matches

from labelkit.runtime.lengths import DAY
from labelkit.runtime.versions import Version, parse_version, version_key

# Build tools name a whole project's tag after its top module.
_WHOLE_PROJECT_WORDS = {"", "apache", "parent", "root", "project", "all", "src", "source", "sources"}
_MARKER_WORDS = {"rc", "pre", "post", "before", "after", "alpha", "beta", "nightly", "snapshot", "vote"}
_A_SERIES = 3
_CANDIDATE = re.compile(r"(?:rc|cr|candidate|vote)(?:-\d+)?(?:-vote(?:-\d+)?)?")
_WEEK = 7 * DAY

OTHER_SERIES = "a sub-project's"

_Prefix = tuple[str, ...]


class TagNames:
    """The names of tags, or of the entries of a folder of releases."""

    def __init__(self, names: list[str], project: str, *, previews: bool = False) -> None:
        """With `previews`, any name with a version counts, unless some of them are final."""
        self.names = sorted(names)
        # In a workspace of npm packages, all have the project's name as their scope.
        bare = {name: name.removeprefix(f"@{project}/") for name in self.names}
        self.versions = {name: version for name in self.names if (version := parse_version(bare[name]))}
        self._finals = {name: version for name, version in self.versions.items() if _is_final(version)}
        if previews and not any(map(_is_final_or_candidate, self.versions.values())):
            self._finals = self.versions
        self._project = tuple(re.findall(r"[a-z]+|\d+", project.lower()))
        self._numbered = _without_stray_numbers(self._finals)
        self._prefixes = Counter(map(_prefix, self._numbered.values()))
        self._spellings = Counter(map(_spelling, self._finals))
        self._lengths = Counter(version.number.count(".") for version in self._finals.values())
        # A series of builds or of a part's releases can outnumber the project's own.
        self._usual = max(
            self._prefixes,
            key=lambda prefix: (
                not self._extends_another(prefix),
                self._is_own(prefix) and self._prefixes[prefix] >= _A_SERIES,
                self._prefixes[prefix],
            ),
            default=(),
        )

    def fitting(self, release: str) -> list[str]:
        key = version_key(release)
        found = [name for name, version in self.versions.items() if version.key == key]
        if release in self.names and (not release[0].isdigit() or not found):
            return [release]
        return [name for name in found if name in self._finals] if key[1] else found

    def most_usual(self, names: list[str], release: str = "") -> list[str]:
        """Those of the names that are spelled most like the project's other releases."""

        def usualness(name: str) -> tuple[int, ...]:
            version = self.versions[name]
            return (
                _prefix(version) == self._usual,
                self._prefixes[_prefix(version)],
                self._spellings[_spelling(name)],
                version.name == release,
                self._lengths[version.number.count(".")],
            )

        return best(names, usualness)

    def nearest(self, release: str) -> list[str]:
        numbers = version_key(release)[0]
        candidates = [name for name, version in self.versions.items() if version.key[0] == numbers]
        candidates.sort(key=version_key, reverse=True)
        spelled = {version.name: name for name, version in self._finals.items()}
        similar = [spelled[name] for name in get_close_matches(release, spelled, 4, 0.0)]
        return list(dict.fromkeys(candidates + similar))[:5] or self.names[:5]

    def why_not_releases(self, dates: Mapping[str, int]) -> dict[str, str]:
        """The reason for each tag that is not one of the project's releases."""
        usual = sorted(
            (v.key[0], dates[name]) for name, v in self._numbered.items() if _prefix(v) == self._usual
        )
        first, last = (pick((date for _, date in usual), default=0) for pick in (min, max))
        alongside = Counter(_prefix(v) for name, v in self._numbered.items() if first < dates[name] < last)
        reasons = {}
        for name in self.names:
            if name not in self._numbered:
                is_preview = name in self.versions and name not in self._finals
                reasons[name] = "a candidate, a preview or a marker" if is_preview else "names no version"
                continue
            version = self.versions[name]
            prefix = _prefix(version)
            if (
                prefix != self._usual
                and not self._is_own(prefix)
                and (
                    self._extends_another(prefix)
                    or re.search(r"[/@]v?\d", name)
                    or alongside[prefix] >= _A_SERIES
                    or not _continues(usual, version.key[0], dates[name])
                )
            ):
                reasons[name] = OTHER_SERIES
        return reasons

    def last_candidates(self, dates: Mapping[str, int]) -> list[str]:
        """The last candidate of each version that has no tag of its own, if the project went on from it."""
        skipped = self.why_not_releases(dates)
        finals = {name: version for name, version in self._numbered.items() if name not in skipped}
        series = {self._usual, *map(_prefix, finals.values())}
        candidates = {
            name: version
            for name, version in self.versions.items()
            if _CANDIDATE.fullmatch(version.qualifier)
            and "." in version.number
            and (not finals or _prefix(version) in series or self._is_own(_prefix(version)))
        }
        released = {version.key[0] for version in finals.values()}
        in_order = sorted(candidates, key=lambda name: (candidates[name].key, dates[name]))
        last = {candidates[name].key[0]: name for name in in_order}

        def passed(numbers: tuple[int, ...], date: int) -> bool:
            later = [(v.key[0], dates[name] - date) for name, v in finals.items() if v.key[0] > numbers]
            # A failed vote often uses its number up, and the next patch follows within days.
            if any(_line(other) == _line(numbers) and wait < _WEEK for other, wait in later):
                return False
            # Votes on several branches run side by side, so another candidate must be clearly later.
            return any(wait >= 0 for _, wait in later) or any(
                other > numbers and dates[name] - date > 4 * _WEEK for other, name in last.items()
            )

        return [name for own, name in last.items() if own not in released and passed(own, dates[name])]

    def _is_own(self, prefix: _Prefix) -> bool:
        return set(prefix) <= set(self._project)

    def _extends_another(self, prefix: _Prefix) -> bool:
        """`shop-plugin` extends `shop`, be that another prefix or the project's name."""
        starts = (prefix[:length] for length in range(1, len(prefix)))
        return not self._is_own(prefix) and any(s == self._project or s in self._prefixes for s in starts)


def best(names: list[str], score: Callable[[str], tuple | int]) -> list[str]:
    """All the names that share the highest score."""
    if len(names) < 2:
        return names
    scores = [score(name) for name in names]
    highest = max(scores)
    return [name for name, own in zip(names, scores, strict=True) if own == highest]


def _continues(usual: list[tuple[tuple[int, ...], int]], numbers: tuple[int, ...], date: int) -> bool:
    """Where a prefix merely changed, the numbers go on in step with time; a sub-project has its own."""
    earlier = [(_line(other), when) for other, when in usual if other < numbers]
    later = [when for other, when in usual if other > numbers]
    line = earlier[-1][0] if earlier else None
    if earlier and min(when for other, when in earlier if other == line) > date:
        return False
    return line == _line(numbers) or not later or date <= later[0]


def _line(numbers: tuple[int, ...]) -> tuple[int, ...]:
    return (*numbers, 0)[:2]


def _without_stray_numbers(finals: dict[str, Version]) -> dict[str, Version]:
    """`v7` is a release where all are so numbered, or beside `v7.1`; otherwise it is a build or a date."""
    dotted = {name: version for name, version in finals.items() if "." in version.number}
    majors = {(version.prefix, version.key[0][0]) for version in dotted.values()}
    single = ((version.prefix, version.key[0][0]) for name, version in finals.items() if name not in dotted)
    return dotted if dotted and majors.isdisjoint(single) else finals


def _prefix(version: Version) -> _Prefix:
    return tuple(word for word in version.prefix.split("-") if word not in _WHOLE_PROJECT_WORDS)


def _is_final(version: Version) -> bool:
    return not version.qualifier and _MARKER_WORDS.isdisjoint(_prefix(version))


def _is_final_or_candidate(version: Version) -> bool:
    return _is_final(version) or bool(_CANDIDATE.fullmatch(version.qualifier))


def series_of(tag: str) -> str:
    """A pattern for the tags that differ from this one only in their version."""
    version = parse_version(tag)
    number = version and re.search(version.number.replace(".", "[._-]"), tag)
    start = tag[: number.start()] if number else tag
    return start + ("*" if start.endswith(("/v", "@")) else "[0-9]*")


def _spelling(name: str) -> str:
    return re.sub(r"\d[\d._-]*", "0", name)
