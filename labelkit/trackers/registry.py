"""The trackers that labelkit knows, and the options that say where a project's issues are."""

import inspect
import os
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Any

from labelkit.trackers.issue import Issue
from labelkit.trackers.tracker import Mentions, Option, Tracker

_File = str | os.PathLike[str]

_CLASSES = (
    "labelkit.trackers.jira:Jira",
    "labelkit.trackers.github:GitHub",
    "labelkit.trackers.gitlab:GitLab",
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
        "The issue types or labels that mean a bug.  [default: Bug, Defect]",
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
    Option("partial_issues", "", "Go on although the issue list has a hole.", shared=True, takes="flag"),
)
KEYWORDS = tuple(option.name for option in OPTIONS)
PROJECT_KEYWORDS = tuple(option.name for option in OPTIONS if not option.shared)
SHARED_KEYWORDS = tuple(option.name for option in OPTIONS if option.shared)


def tracker_parameters(names: Iterable[str] = KEYWORDS) -> list[inspect.Parameter]:
    """These options, as a command's parameters."""
    types = {
        "text": str | None,
        "names": str | Sequence[str] | None,
        "files": _File | Sequence[_File] | None,
        "flag": bool | None,
    }
    return [
        inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=types[one.takes])
        for one in OPTIONS
        if one.name in names
    ]


class TrackerOptions(dict[str, Any]):
    """The value of each of `KEYWORDS`, or None. Names and files are held as lists."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__({option.name: _listed(option, keywords.get(option.name)) for option in OPTIONS})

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


def _listed(option: Option, value: Any) -> Any:
    if option.takes == "flag":
        return bool(value) or None
    if value is None or option.takes == "text":
        return value
    if option.takes == "files":
        return [value] if isinstance(value, str | os.PathLike) else list(value) or None
    return [
        name.strip() for name in (value.split(",") if value and isinstance(value, str) else value)
    ] or None


def mention_finder(issues: Sequence[Issue]) -> Mentions:
    """Finds what a commit message names, in the ways of these issues' trackers."""
    own = {name: [issue for issue in issues if issue.tracker == name] for name in TRACKERS}
    finders = [tracker.mentions(own[name]) for name, tracker in TRACKERS.items() if own[name]]
    return lambda message: [found for find in finders for found in find(message)]
