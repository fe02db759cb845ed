"""Which column is the label, the module, the effort, the release, and which are never features."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from labelkit.datasets.cells import MISSING
from labelkit.runtime.errors import InputError, some_of

VERDICT_COLUMN, CODE_COLUMN = "isInconsistentLabel", "code"

# Each in order of preference. Letter case and punctuation do not count.
LABELS = (
    *("bug", "bugs", "label", "Defective", "isDefective", "RealBug", "HeuBug", "RealBugCount"),
    *("HeuBugCount", "bugCount", "buggy", "isBuggy", "defect", "defects", "faulty"),
)
_RARER_LABELS = ("post", "problems", "Number of Bugs", "contains_bug", "is_buggy_commit", "bug_inducing")
"""Labels only where none of `LABELS` is."""
MODULES = ("module", "File", "relName", "name_id", "className", "filename", "filepath", "path", "class")
EFFORTS = (
    *("loc", "CountLineCode", "LOC_EXECUTABLE", "numberOfLinesOfCode", "sloc", "nloc", "LOC_TOTAL"),
    *("TLOC", "executable_loc", "total_loc"),
)
_FUNCTIONS = (
    "function",
    "signature",
    "method_signature",
    "method",
    "method_name",
    "function_name",
    "func_name",
)
_LONG_NAMES = ("LongName", "QualifiedName", "full_name")
_CLASSES = (*_LONG_NAMES, "className", "class", "type_name", "name")
_STARTS = ("start", "start_line", "line_start", "begin_line", "first_line", "line", "line_number", "lineno")
_ENDS = ("end", "end_line", "line_end", "last_line")
_COMMITS = ("commit", "commit_id", "commit_hash", "commit_sha", "sha", "hash", "transactionid")
_DATES = (
    *("date", "commit_date", "committer_date", "author_date_unix_timestamp", "author_date", "timestamp"),
    *("commit_time", "committed_at"),
)
_ADDED = ("la", "kamei_la", "lines_added", "added_lines", "insertions", "additions")
_DELETED = ("ld", "kamei_ld", "lines_deleted", "deleted_lines", "lines_removed", "deletions")
_RELEASES = ("release", "version")
_PROJECTS = ("project",)
_IDENTIFIERS = (
    *("", "index", "row", "name", "name.1", "module", "file", "release", "version", "project", "code"),
    *("__index_level_0__", "column", "end_column", *_STARTS, *_ENDS, *_COMMITS),
)
_AN_ID = re.compile(
    r"(?:.* |commit|change|module|file|class|method|project|author|issue|row)?(?:id|uuid)|id .*"
)
_A_DATE = re.compile(
    r"(?!.*\bper )(?:.* |commit|author|release)?(?:date|datetime|timestamp|year)|(?:date|timestamp) .*"
    r"|(?:commit|committer|author) ?time|\w+ed (?:at|on)|known since"
)
_A_FUNCTION = re.compile(r".*\w\(.*\)(?:\[*(?:[A-Z]|L[\w/$.]+;)|\s*:.*| const)?|[\w.$/]+#[A-Za-z_<][\w$>]*")
_A_NUMBER = re.compile(r"[-+\d.,eE ]+|true|false", re.IGNORECASE)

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
    function: int | None
    """It is also the `module` where one column names both."""
    declaration: int | None
    """A class's name, beside a module that is its file."""
    start: int | None
    end: int | None
    code: int | None
    commit: int | None
    """Only where a row is a commit."""
    date: int | None
    known_since: int | None
    churn: tuple[int, int] | None
    """A commit's lines added and deleted, where their sum is its effort."""


def label_candidates(names: Sequence[str], chosen: str | None) -> list[int]:
    if chosen:
        return _matching(names, [chosen])[:1]
    # A repeated column is a candidate too: `bug.1`.
    keys = {_key(label) for label in LABELS}
    usual = [index for index, name in enumerate(names) if _key(name.removesuffix(".1")) in keys]
    return usual or _matching(names, _RARER_LABELS)


def wanted_label(chosen: str | None) -> str:
    """Completes "FILE has no header with ..."."""
    if chosen:
        return f"the column {chosen!r} that --label names"
    return f"a label column ({', '.join(LABELS[:7])}, or the one that --label names)"


def find_roles(
    origin: str, names: Sequence[str], label: int, choices: Choices, cells: Callable[[int], Sequence[str]]
) -> Roles:
    """`cells` gives a column's cells, which tell the name of a method from a count of methods."""

    def find(usual: Iterable[str], fits: Callable[[int], bool] = lambda column: True) -> int | None:
        return next((index for index in _matching(names, usual) if index != label and fits(index)), None)

    def chosen(name: str | None, flag: str) -> int | None:
        if name and find([name]) is None:
            raise InputError(
                f"{origin} has no column {name!r} for {flag}. Its columns are {some_of(names, 30)}."
            )
        return find([name]) if name else None

    def mostly(pattern: re.Pattern[str], column: int) -> bool:
        sample = [cell.strip()[:1000] for cell in cells(column)[:200] if cell.strip().lower() not in MISSING]
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in sample) > len(sample)

    def is_text(column: int) -> bool:
        return not mostly(_A_NUMBER, column) and (any(own := cells(column)) or not own)

    module = _first(chosen(choices.module, "--module"), find([*MODULES, *_LONG_NAMES, "name.1", "name"]))
    project = find([*_PROJECTS, *(["name"] if _matching(names, ["name.1"]) else [])])
    function = _first(
        find(_FUNCTIONS, is_text),
        find(
            [*_LONG_NAMES, "name", *([] if module is None else [names[module]])],
            lambda column: mostly(_A_FUNCTION, column),
        ),
    )
    module = _first(module, function)
    commit = find(_COMMITS) if module is None else None
    effort = chosen(choices.effort, "--effort")
    added, deleted = find(_ADDED), find(_DELETED)
    churn = None if commit is None or choices.effort or added is None or deleted is None else (added, deleted)
    return Roles(
        label=label,
        module=module,
        effort=None if churn else _first(effort, find(EFFORTS)),
        verdict=find([VERDICT_COLUMN]),
        release=find(_RELEASES),
        project=None if project == module else project,
        function=function,
        declaration=find(
            _CLASSES,
            lambda column: (
                column not in (module, function, project)
                and (function is None or _key(names[column]) != "name")
                and is_text(column)
                and not mostly(_A_FUNCTION, column)
            ),
        ),
        start=find(_STARTS),
        end=find(_ENDS),
        code=find([CODE_COLUMN]),
        commit=commit,
        date=find(_DATES),
        known_since=find(["known_since"]),
        churn=churn,
    )


@lru_cache(maxsize=4096)
def is_identifier(name: str) -> bool:
    """Whether the name is that of a name, an id, a position or a date, rather than of a measure."""
    keys = map(_key, _IDENTIFIERS)
    return (
        _key(name) in keys
        or name.startswith("Unnamed: ")
        or bool(_AN_ID.fullmatch(_words(name)))
        or is_date(name)
    )


def is_date(name: str) -> bool:
    return bool(_A_DATE.fullmatch(_words(name)))


def _first(*columns: int | None) -> int | None:
    return next((column for column in columns if column is not None), None)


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
