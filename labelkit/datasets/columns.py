"""Which column is the label, the module, the effort, the release, and which are never features."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from labelkit.runtime.errors import InputError, some_of

VERDICT_COLUMN = "isInconsistentLabel"

# Each in order of preference. Letter case and punctuation do not count.
LABELS = (
    *("bug", "bugs", "label", "Defective", "isDefective", "RealBug", "HeuBug", "RealBugCount"),
    *("HeuBugCount", "bugCount", "buggy", "isBuggy", "defect", "defects", "faulty"),
)
MODULES = ("module", "File", "relName", "name_id", "className", "filename", "filepath", "path", "class")
EFFORTS = ("loc", "CountLineCode", "LOC_EXECUTABLE", "numberOfLinesOfCode", "sloc", "nloc", "LOC_TOTAL")
_RELEASES = ("release", "version")
_PROJECTS = ("project",)
_IDENTIFIERS = frozenset(
    {"", "id", "index", "row", "name", "name1", "moduleid", "fileid", "classid", "commit", "hash", "date"}
    | {"module", "file", "release", "version", "project"}
)

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+")
_ABOUT_LABELS = re.compile(
    r"(?<!de)bug|defect|(?<!de)fault|\blabel\b|inconsistent|^error ?(count|density|report)"
)
# Counts of earlier bugs, and Halstead's estimate, are known before the label is.
_KNOWN_BEFOREHAND = re.compile(r"\b(until|earlier|previous|prior|past|pre|halstead)\b")


@dataclass(frozen=True)
class Choices:
    """The columns that the user named."""

    label: str | None = None
    module: str | None = None
    effort: str | None = None

    def over(self, earlier: "Choices") -> "Choices":
        return Choices(
            self.label or earlier.label, self.module or earlier.module, self.effort or earlier.effort
        )


@dataclass(frozen=True)
class Roles:
    """Column positions, or None where the source table has no such column."""

    label: int
    module: int | None
    effort: int | None
    verdict: int | None
    release: int | None
    project: int | None


def label_candidates(names: Sequence[str], chosen: str | None) -> list[int]:
    if chosen:
        return _matching(names, [chosen])[:1]
    # A repeated column is a candidate too: `bug.1`.
    keys = {_key(label) for label in LABELS}
    return [index for index, name in enumerate(names) if _key(name.removesuffix(".1")) in keys]


def wanted_label(chosen: str | None) -> str:
    """Completes "FILE has no header with ..."."""
    if chosen:
        return f"the column {chosen!r} that --label names"
    return f"a label column ({', '.join(LABELS[:7])}, or the one that --label names)"


def find_roles(origin: str, names: Sequence[str], label: int, choices: Choices) -> Roles:
    def find(chosen: str | None, usual: Iterable[str], flag: str = "") -> int | None:
        found = [index for index in _matching(names, [chosen] if chosen else usual) if index != label]
        if chosen and not found:
            raise InputError(
                f"{origin} has no column {chosen!r} for {flag}. Its columns are {some_of(names, 30)}."
            )
        return found[0] if found else None

    module = find(choices.module, [*MODULES, "name.1", "name"], "--module")
    first_of_two_names = ["name"] if _matching(names, ["name.1"]) else []
    project = find(None, [*_PROJECTS, *first_of_two_names])
    return Roles(
        label=label,
        module=module,
        effort=find(choices.effort, EFFORTS, "--effort"),
        verdict=find(None, [VERDICT_COLUMN]),
        release=find(None, _RELEASES),
        project=None if project == module else project,
    )


def is_identifier(name: str) -> bool:
    return _key(name) in _IDENTIFIERS or name.startswith("Unnamed: ")


def is_about_labels(name: str, label: str) -> bool:
    """Whether the name is that of a label, or of something computed from one."""
    words = _words(name)
    related = f" {_words(label)} " in f" {words} " or _ABOUT_LABELS.search(words)
    return name == label or bool(related and not _KNOWN_BEFOREHAND.search(words))


def _matching(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    keys = list(map(_key, names))
    found = []
    for name in wanted:
        if name in names:
            found.append(names.index(name))
        elif _key(name) in keys:
            found.append(keys.index(_key(name)))
    return found


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return " ".join(_WORDS.findall(name)).casefold()


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return _words(name).replace(" ", "")
