"""What a project's changelog says of a change: that it is a fix, or something else."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from labelkit.fixes.messages import subject_of
from labelkit.history import Commit, Repository

Kind = Literal["fix", "other", "unknown"]

_TEXT = r"(?:\.(?:md|rst|txt|adoc|rdoc|markdown|xml|ya?ml))?"
_CHANGELOG = re.compile(
    rf"(?:^|/)(?:change[-_]?log|changes|history|news|what-?s-?new|release[-_]?notes)(?:[-_][\w.]*\d\w*)?{_TEXT}$",
    re.I,
)
# Towncrier, Changesets and their like keep each entry in a file of its own.
_FRAGMENT = re.compile(
    r"(?:^|/)(?:\.changeset|\.?changelogs?|changes|news|newsfragments|(?:changelog|news)\.d|releasenotes)/"
    r".*\.(?:md|rst|txt|ya?ml|bugfix|feature)$",
    re.I,
)
_FIX = r"(?:bug[ -]?)?fix(?:e[sd])?|bugs?|security|regressions?"
_OTHER = (
    r"add(?:ed|itions)?|new|feat(?:ures?)?|improvements?|enhancements?|changed|breaking|update[sd]?|removed?"
    r"|deprecat\w+|docs?|documentation|(?:sub-)?tasks?|tests?|wish|perf(?:ormance)?|refactor\w*|optimi[sz]ations"
    r"|upgrades?|build|chores?"
)
_FIX_WORD, _OTHER_WORD = (re.compile(rf"\b(?:{words})\b", re.I) for words in (_FIX, _OTHER))
_ENTRY_START = re.compile(r"\s*(?:[-*+o•]\s|<action\b)")
_MARKED_ENTRY = re.compile(
    rf"""type=["']({_FIX}|{_OTHER})["']|^\W*\[({_FIX}|{_OTHER})\b|^\W*({_FIX}|{_OTHER})(?:\(\S*\))?\**:\**\s+\S""",
    re.I,
)
_VERSION = re.compile(r"[^\s\w]*\s?(?:\w+ ){0,2}[\[(]?(?:v?\d+\.\d|unreleased)|\s*<release\b", re.I)
_REFERENCE = re.compile(r"\b[A-Z][A-Z\d]+-\d+\b(?!\.\d)|(?:(?<!\w)#|/pull/|/issues/)\d+\b")
_MOST_CHANGELOGS = 50
_LONGEST_HEADING = 4
_LONGEST_LINE = 400


@lru_cache(1 << 14)
def is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.search(path) or _FRAGMENT.search(path))


def changelogs_at(repository: Repository, commit: str) -> dict[str, str]:
    """The blob of each changelog, by path. Those nearest to the top come first."""
    files = repository.files(commit)
    paths = sorted(filter(_CHANGELOG.search, files), key=lambda path: (path.count("/"), path))
    return {path: files[path] for path in paths[:_MOST_CHANGELOGS]}


def listed_kinds(repository: Repository, blobs: Iterable[str]) -> dict[str, Kind]:
    """The issues and pull requests that these changelogs list only as fixes, or only as something else."""
    kinds: dict[str, set[Kind]] = defaultdict(set)
    for content in repository.blobs.contents(blobs).values():
        lines = content.decode("utf-8", "replace").split("\n")
        for kind, line in zip(line_kinds("", lines), lines, strict=True):
            if kind and kind != "unknown":
                for key in references(line):
                    kinds[key].add(kind)
    return {key: found.pop() for key, found in kinds.items() if len(found) == 1}


def listed_kind(commit: Commit, kinds: dict[str, Kind]) -> Kind | None:
    """What is known of the issues and pull requests in a commit's subject, if it agrees."""
    found = {kinds[key] for key in references(subject_of(commit.message)) if key in kinds}
    return found.pop() if len(found) == 1 else None


def references(text: str) -> list[str]:
    return [re.sub(r"^/\w+/", "#", found) for found in _REFERENCE.findall(text)]


def line_kinds(path: str, lines: Iterable[str]) -> Iterator[Kind | None]:
    """For each line, the kind of entry that it is part of; None for headings and empty lines."""
    section: Kind = "unknown"
    if _FRAGMENT.search(path):
        section = _kind(" ".join(path.rpartition("/")[2].split(".")[1:]))
    entry = section
    for whole in lines:
        line = whole[:_LONGEST_LINE]
        words = re.findall(r"\w+", line)
        if not words:
            yield None
        elif marked := _MARKED_ENTRY.search(line):
            yield (entry := _kind(marked[marked.lastindex or 0]))
        elif _ENTRY_START.match(line) and not line.rstrip().endswith(":"):
            yield (entry := section)
        elif _VERSION.match(line):
            section = entry = "unknown"
            yield None
        elif _is_heading(line, words):
            section = entry = _kind(line)
            yield None
        else:
            yield entry


def _is_heading(line: str, words: list[str]) -> bool:
    if line.startswith(("##", "==")):
        return True
    # The last line of a wrapped entry is short too, but is indented and in lower case.
    stands_out = not line[0].isspace() or line.isupper() or line.rstrip().endswith(":")
    return (
        len(words) <= _LONGEST_HEADING
        and stands_out
        and not any(map(str.isdigit, words))
        and bool(_FIX_WORD.search(line) or _OTHER_WORD.search(line))
    )


def _kind(words: str) -> Kind:
    fix, other = _FIX_WORD.search(words), _OTHER_WORD.search(words)
    return "unknown" if bool(fix) == bool(other) else "fix" if fix else "other"
