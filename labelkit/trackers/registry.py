"""The trackers that labelkit knows, and the options that say where a project's issues are."""

import difflib
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from pkgutil import resolve_name
from typing import Any

from labelkit.runtime.errors import InputError
from labelkit.trackers.issue import Issue
from labelkit.trackers.tracker import Mentions, Option, Tracker

_CLASSES = (
    "labelkit.trackers.jira:Jira",
    "labelkit.trackers.github:GitHub",
    "labelkit.trackers.bugzilla:Bugzilla",
)
TRACKERS: dict[str, type[Tracker]] = {tracker.name: tracker for tracker in map(resolve_name, _CLASSES)}

OPTIONS = (
    *(option for tracker in TRACKERS.values() for option in tracker.options),
    Option(
        "issues",
        "FILE",
        "Read issues from a CSV, XML or JSON export, or from an earlier run's issues.json. Repeatable.",
        takes="files",
    ),
    Option(
        "bug_types",
        "A,B",
        "The issue types or GitHub labels that mean a bug.  [default: Bug, Defect]",
        shared=True,
        takes="names",
    ),
    Option(
        "fixed_resolutions",
        "A,B",
        "The resolutions that mean fixed.  [default: Fixed, Done, Resolved, Implemented, Completed]",
        shared=True,
        takes="names",
    ),
    Option(
        "date_format",
        "FORMAT",
        "How a CSV file spells its dates: dmy, mdy, ymd, or a pattern such as '%d/%m/%Y %H:%M'.",
        shared=True,
    ),
)
KEYWORDS = tuple(option.name for option in OPTIONS)
PROJECT_KEYWORDS = tuple(option.name for option in OPTIONS if not option.shared)
SHARED_KEYWORDS = tuple(option.name for option in OPTIONS if option.shared)

_EXPECTED = {
    "text": "a string",
    "names": "a string or a list of strings",
    "files": "a path or a list of paths",
}


class TrackerOptions(dict[str, Any]):
    """The value of each of `KEYWORDS`, or None. Names and files are held as lists.

    `command` is the function that was given the keywords, since a misspelt one may be one of its own.
    """

    def __init__(self, command: Callable[..., Any] | None = None, /, **keywords: Any) -> None:
        if unknown := min(keywords.keys() - KEYWORDS, default=""):
            own = inspect.signature(command).parameters.values() if command else ()
            known = [*KEYWORDS, *(each.name for each in own if each.kind != each.VAR_KEYWORD)]
            [nearest] = difflib.get_close_matches(unknown.lower(), known, 1, cutoff=0)
            raise InputError(f"There is no option `{unknown}`. The nearest is `{nearest}`.")
        super().__init__({option.name: _checked(option, keywords.get(option.name)) for option in OPTIONS})

    @property
    def files(self) -> list[str | os.PathLike[str]]:
        return self["issues"] or []

    @property
    def trackers(self) -> list[type[Tracker]]:
        """Those that are named, even if only in part."""
        return [t for t in TRACKERS.values() if any(self[option.name] is not None for option in t.options)]

    @property
    def given(self) -> bool:
        """Whether any source of issues is named."""
        return bool(self.files or self.trackers)


def _checked(option: Option, value: Any) -> Any:
    if value is None or (option.takes == "text" and isinstance(value, str)):
        return value
    if option.takes == "names" and isinstance(value, str):
        value = value.split(",") if value else []
    single = isinstance(value, str | bytes | dict | os.PathLike) or not isinstance(value, Iterable)
    items = [value] if single else list(value)
    allowed = (str, os.PathLike) if option.takes == "files" else str
    wrong = [value] if option.takes == "text" else [each for each in items if not isinstance(each, allowed)]
    if wrong:
        raise InputError(f"`{option.name}` takes {_EXPECTED[option.takes]}, not {type(wrong[0]).__name__}.")
    return ([name.strip() for name in items] if option.takes == "names" else items) or None


def mention_finder(issues: Sequence[Issue]) -> Mentions:
    """Finds what a commit message names, in the ways of these issues' trackers. Plain keys come first."""
    own = {name: [issue for issue in issues if issue.tracker == name] for name in TRACKERS}
    finders = [tracker.mentions(own[name]) for name, tracker in TRACKERS.items() if own[name]]
    return lambda message, subject: sorted(
        (found for find in finders for found in find(message, subject)), key=lambda found: found[1] != "key"
    )
