"""Which issues are fixed bugs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from labelkit.runtime.errors import some_of
from labelkit.trackers.issue import Issue
from labelkit.trackers.options import TrackerOptions

_BUG_TYPES = frozenset({"bug", "defect"})
# Projects on GitHub put a category or a picture before the word: "type: bug", "kind/bug", "C-bug".
_BUG_LABEL = re.compile(r"(?:(?:type|kind|issue|issue type|category|is|c|t|i|confirmed) )?(?:bug|defect)")
_FIXED_RESOLUTIONS = frozenset({"fixed", "done", "resolved", "implemented", "completed"})
_DONE_STATUSES = _FIXED_RESOLUTIONS | {"closed", "verified"}
# A workflow can reopen an issue without clearing its resolution.
_OPEN_STATUSES = frozenset({"open", "reopened", "new", "to do", "in progress", "patch available"})


def decide(issues: Sequence[Issue], options: TrackerOptions) -> list[Issue]:
    """Give each issue its verdict. One that was saved with a verdict keeps it, unless the options speak."""
    bug_types, resolutions = _names(options.bug_types), _names(options.fixed_resolutions)
    bugs = {issue.key for issue in issues if _is_bug(issue, bug_types)}
    fixed = {issue.key for issue in issues if _is_fixed(issue, resolutions)}
    decided = []
    for issue in issues:
        bug = issue.parent if issue.parent and issue.parent in bugs else issue.key
        decided.append(
            replace(
                issue,
                is_bug=issue.key in bugs,
                is_fixed=issue.key in fixed,
                bug=bug,
                is_fixed_bug=bug in bugs and bug in fixed,
            )
        )
    return decided


def why_no_fixed_bug(issues: Sequence[Issue]) -> str:
    """Name what was seen, and the flag that takes those names."""
    bugs = [issue for issue in issues if issue.is_bug]
    if not bugs:
        kinds = _seen(kind for issue in issues for kind in issue.kinds or ())
        return f"None is a bug. The types seen are: {kinds}. Name those that mean a bug with --bug-types."
    endings = _seen(issue.resolution or issue.status for issue in bugs)
    return (
        f"No bug among them is fixed. Their resolutions or, failing that, statuses are: {endings}. "
        "Name those that mean fixed with --fixed-resolutions."
    )


def unmatched_names(issues: Sequence[Issue], options: TrackerOptions) -> list[str]:
    """A warning for each flag that holds a name which no issue has, as a misspelling would."""
    kinds = {_fold(kind) for issue in issues for kind in issue.kinds or ()}
    endings = {_fold(issue.resolution or issue.status or "") for issue in issues}
    unmatched = {
        "--bug-types": _names(options.bug_types) - kinds,
        "--fixed-resolutions": _names(options.fixed_resolutions) - endings,
    }
    return [
        f"No issue matches {some_of(sorted(names))} of {flag}." for flag, names in unmatched.items() if names
    ]


def _is_bug(issue: Issue, bug_types: frozenset[str]) -> bool:
    if issue.is_bug is not None and not bug_types:
        return issue.is_bug
    if issue.kinds is None:
        return True
    if issue.tracker == "github" and not bug_types:
        return any(_is_bug_label(kind) for kind in issue.kinds)
    return any(_fold(kind) in (bug_types or _BUG_TYPES) for kind in issue.kinds)


def _is_fixed(issue: Issue, resolutions: frozenset[str]) -> bool:
    if issue.tracker == "github":
        # Its reasons for closing are not the project's to name.
        return issue.resolution == "completed"
    if issue.is_fixed is not None and not resolutions:
        return issue.is_fixed
    if issue.resolution is None:
        return issue.status is None or _fold(issue.status) in (resolutions or _DONE_STATUSES)
    if not issue.resolution:
        # Some workflows end in a status and never set a resolution.
        return _fold(issue.status or "") in resolutions
    is_open = _fold(issue.status or "") in _OPEN_STATUSES
    return _fold(issue.resolution) in (resolutions or _FIXED_RESOLUTIONS) and not is_open


@lru_cache(maxsize=4096)
def _is_bug_label(label: str) -> bool:
    without_emoji_codes = re.sub(r"(?<!\w):\w+:", " ", label.lower())
    words = re.findall(r"[a-z0-9?]+", without_emoji_codes)
    return bool(_BUG_LABEL.fullmatch(" ".join(words)))


@lru_cache(maxsize=4096)
def _fold(name: str) -> str:
    return " ".join(name.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


def _names(option: str | Sequence[str] | None) -> frozenset[str]:
    names = option.split(",") if isinstance(option, str) else option or ()
    return frozenset(_fold(name) for name in names) - {""}


def _seen(names: Iterable[str | None]) -> str:
    counts = Counter(name for name in names if name)
    return some_of((f"{name} ({count})" for name, count in counts.most_common()), most=30) or "none"
