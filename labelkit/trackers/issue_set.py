"""The issues of all sources together: read, merged, told into fixed bugs and others, and accounted for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from labelkit.runtime.errors import InputError, some_of
from labelkit.trackers import saved
from labelkit.trackers.dates import DateFormat
from labelkit.trackers.forge import Forge
from labelkit.trackers.issue import Issue, Source, split_key, with_pull_requests
from labelkit.trackers.registry import OPTIONS, TRACKERS, TrackerOptions
from labelkit.trackers.tracker import Tracker
from labelkit.trackers.translations import in_english

_FIXED_RESOLUTIONS = frozenset({"fixed", "done", "resolved", "implemented", "completed"})
# Red Hat's and Fedora's Bugzilla has these in place of FIXED.
_FIXED_RESOLUTIONS |= {"errata", "currentrelease", "nextrelease", "rawhide"}
_DONE_STATUSES = _FIXED_RESOLUTIONS | {"closed", "verified"}
# A workflow can reopen an issue without clearing its resolution.
_OPEN_STATUSES = frozenset({"open", "reopened", "new", "to do", "in progress", "patch available"})
_FILLED_IF_EMPTY = (
    "created",
    "affected",
    "fix_versions",
    "title",
    "url",
    "parent",
    "id",
    "caused_by",
    "commits",
)
FILL_THE_HOLE = (
    "Export the rest too, and give each file with its own --issues. "
    "To go on without, although the code that those bugs were in will pass for clean, add --partial-issues."
)
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class IssueSet:
    issues: tuple[Issue, ...] = field(default=(), repr=False)
    """Distinct, and sorted by project and number."""
    summary: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    downloaded: Mapping[str, int] = field(default_factory=dict)
    """The trackers whose server gave all that it has, with the number of issues."""
    may_be_partial: bool = False

    def dump(self) -> bytes:
        """The content of `issues.json`, from which `--issues` gets the same issues and verdicts."""
        return saved.dump(self.issues, self.downloaded)


def load_issues(
    options: TrackerOptions,
    origin_url: str | None = None,
    messages: Callable[[], Sequence[str]] | None = None,
) -> IssueSet:
    """All the issues, or an `InputError`.

    `origin_url` is the repository's, and tells an Apache project. `messages` gives its commit messages, so
    that a server is asked only for the links that they lack.
    """
    from labelkit.trackers.exports import missing_pages, read_export

    if not options.given:
        if options["bug_types"] or options["fixed_resolutions"] or options["date_format"]:
            *flags, last = (option.flag for option in OPTIONS if not option.shared)
            raise InputError(
                "--bug-types, --fixed-resolutions and --date-format apply to issues, and no source of them "
                f"is named. Add {', '.join(flags)} or {last}."
            )
        return IssueSet()
    # Files and addresses are checked first, so that no mistake in them shows only after a long download.
    date_format = DateFormat.of(options["date_format"])
    sources = [read_export(Path(file), date_format) for file in options.files]
    addresses = {tracker: tracker.locate(options, origin_url, sources) for tracker in options.trackers}

    def complete(tracker: Tracker, issues: list[Issue]) -> list[Issue]:
        if not (messages and isinstance(tracker, Forge)):
            return issues
        fixed = {issue.key for issue in _decide(issues, options) if issue.is_fixed_bug}
        bugs = tracker.trace([issue for issue in issues if issue.key in fixed], messages())
        return bugs + [issue for issue in issues if issue.key not in fixed]

    with ExitStack() as downloads:
        for tracker, address in addresses.items():
            if address:
                from labelkit.trackers.download import download

                sources.append(downloads.enter_context(download(tracker, address, complete)))
        if (lack := missing_pages(sources)) and not options["partial_issues"]:
            raise InputError(f"{lack} {FILL_THE_HOLE}")
        return _gather(sources, options, [lack] if lack else [])


def _gather(sources: Sequence[Source], options: TrackerOptions, warnings: list[str]) -> IssueSet:
    distinct, disagreeing = _merge(issue for source in sources for issue in source.issues)
    closings = {pull: keys for source in sources for pull, keys in source.closings.items()}
    issues = _decide(with_pull_requests(distinct, closings), options)
    read = some_of(source.name for source in sources)
    if not issues:
        raise InputError(f"No issues are listed in {read}. Check the search that the export came from.")
    if not any(issue.is_fixed_bug for issue in issues):
        raise InputError(f"{len(issues)} issues were read from {read}. {_why_no_fixed_bug(issues)}")
    summary = _summary(sources, issues)
    orphans = _orphans(issues)
    summary["sub_tasks_without_their_parent"] = len(orphans)
    summary["copies_that_disagree"] = disagreeing
    warnings += [note for source in sources for note in source.notes]
    warnings += _trackers_without_fixed_bugs(issues) + _unmatched_names(issues, options)
    if disagreeing:
        warnings.append(
            f"The sources differ on the type or resolution of {some_of(disagreeing)}. "
            "The copy that changed last was used."
        )
    if lost := [issue.key for issue in orphans if issue.parent]:
        warnings.append(
            f"The parents of the sub-tasks {some_of(lost)} were not read, so none of them counts as a bug. "
            "Export the parents too, with the column 'Issue id'."
        )
    missing = summary["missing_fields"]
    if "type" in missing:
        warnings.append(f"{missing['type']} issues come without a type, and count as bugs.")
    if unjudged := sum(issue.resolution is None and issue.status is None for issue in issues):
        warnings.append(f"{unjudged} issues come without a resolution or a status, and count as fixed.")
    # A saved download from which issues were taken out is whole no more.
    held = Counter(issue.tracker for issue in issues)
    whole = {
        name: count for source in sources for name, count in source.downloaded.items() if held[name] >= count
    }
    return IssueSet(tuple(issues), summary, tuple(warnings), whole, bool(options["partial_issues"]))


def _summary(sources: Sequence[Source], issues: Sequence[Issue]) -> dict[str, Any]:
    bugs = [issue for issue in issues if issue.is_bug and issue.bug == issue.key]
    missing = {
        "type": sum(issue.kinds is None for issue in issues),
        "resolution": sum(issue.resolution is None for issue in issues),
        "status": sum(issue.status is None for issue in issues),
        "created": sum(issue.created is None for issue in issues),
    }
    return {
        "sources": [
            {"kind": source.kind, "name": source.name, "issues": len(source.issues)} for source in sources
        ],
        "issues": len(issues),
        "bugs": len(bugs),
        "fixed_bugs": sum(issue.is_fixed_bug for issue in bugs),
        "fixed_bugs_with_affected_versions": sum(
            issue.is_fixed_bug and bool(issue.affected) for issue in bugs
        ),
        "sub_tasks_of_bugs": sum(issue.bug != issue.key for issue in issues),
        "missing_fields": {name: count for name, count in missing.items() if count},
        "types": _tally(kind for issue in issues for kind in issue.kinds or ()),
        "resolutions_taken_as_fixed": _tally(issue.resolution for issue in bugs if issue.is_fixed),
        "resolutions_not_taken_as_fixed": _tally(issue.resolution for issue in bugs if not issue.is_fixed),
    }


def _orphans(issues: Sequence[Issue]) -> list[Issue]:
    keys = {issue.key for issue in issues}
    sub_tasks = (
        issue for issue in issues if in_english("".join(issue.kinds or ())) in ("sub-task", "subtask")
    )
    return [issue for issue in sub_tasks if issue.parent not in keys]


def _tally(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(name for name in names if name).items()))


def _trackers_without_fixed_bugs(issues: Sequence[Issue]) -> list[str]:
    warnings = []
    for name, tracker in TRACKERS.items():
        own = [issue for issue in issues if issue.tracker == name]
        if own and not any(issue.is_fixed_bug for issue in own):
            warnings.append(f"{len(own)} issues come from {tracker.title}. {_why_no_fixed_bug(own)}")
    return warnings


def _merge(issues: Iterable[Issue]) -> tuple[list[Issue], list[str]]:
    """The distinct issues in order, and the keys of those whose copies differ in type or resolution."""
    copies: defaultdict[str, list[Issue]] = defaultdict(list)
    for issue in issues:
        copies[issue.key].append(issue)
    keys = sorted(copies, key=split_key)
    keys_by_id = {issue.id: key for key in keys for issue in copies[key] if issue.id}
    merged = []
    for key in keys:
        issue = _newest(copies[key])
        if issue.parent in keys_by_id:
            issue = replace(issue, parent=keys_by_id[issue.parent])
        merged.append(issue)
    return merged, [key for key in keys if _disagree(copies[key])]


def _newest(copies: list[Issue]) -> Issue:
    """The copy that changed last, with what its source lacks taken from the others."""
    if len(copies) == 1:
        return copies[0]
    newest, *others = sorted(copies, key=_recency, reverse=True)
    for older in others:
        has_two_homes = newest.url and older.url and newest.url != older.url and newest.title != older.title
        if newest.key.startswith("#") and (newest.tracker != older.tracker or has_two_homes):
            raise InputError(
                f"Two issues are called {newest.key}: {newest.url or newest.tracker} and "
                f"{older.url or older.tracker}. Give one project's issues, or commits cannot tell."
            )
        lacking = [name for name in ("kinds", "resolution", "status") if getattr(newest, name) is None]
        lacking += [name for name in _FILLED_IF_EMPTY if not getattr(newest, name)]
        pulls = tuple(sorted({*newest.pull_requests, *older.pull_requests}))
        newest = replace(newest, pull_requests=pulls, **{name: getattr(older, name) for name in lacking})
    return newest


def _recency(issue: Issue) -> tuple[datetime, bool, bool, str]:
    changed = issue.updated or issue.resolved or _LONG_AGO
    return changed, bool(issue.resolution), issue.is_bug is not None, repr(issue)


def _disagree(copies: list[Issue]) -> bool:
    if len(copies) == 1:
        return False
    kinds = {",".join(issue.kinds).casefold() for issue in copies if issue.kinds is not None}
    resolutions = {issue.resolution.casefold() for issue in copies if issue.resolution is not None}
    return len(kinds) > 1 or len(resolutions) > 1


def _decide(issues: Sequence[Issue], options: TrackerOptions) -> list[Issue]:
    """Give each issue its verdict. One that was saved with a verdict keeps it, unless the options speak."""
    bug_types, resolutions = _names(options["bug_types"]), _names(options["fixed_resolutions"])
    bugs = {issue.key for issue in issues if _is_bug(issue, bug_types)}
    fixed = {issue.key for issue in issues if _is_fixed(issue, resolutions)}
    decided = []
    for issue in issues:
        bug = issue.parent if issue.parent and issue.parent in bugs else issue.key
        is_bug, is_fixed, is_fixed_bug = issue.key in bugs, issue.key in fixed, bug in bugs and bug in fixed
        decided.append(replace(issue, is_bug=is_bug, is_fixed=is_fixed, bug=bug, is_fixed_bug=is_fixed_bug))
    return decided


def _why_no_fixed_bug(issues: Sequence[Issue]) -> str:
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


def _unmatched_names(issues: Sequence[Issue], options: TrackerOptions) -> list[str]:
    """A warning for each flag that holds a name which no issue has, as a misspelling would."""
    kinds = {in_english(kind) for issue in issues for kind in issue.kinds or ()}
    endings = {in_english(issue.resolution or issue.status or "") for issue in issues}
    unmatched = {
        "--bug-types": _names(options["bug_types"]) - kinds,
        "--fixed-resolutions": _names(options["fixed_resolutions"]) - endings,
    }
    return [
        f"No issue matches {some_of(sorted(names))} of {flag}." for flag, names in unmatched.items() if names
    ]


def _is_bug(issue: Issue, bug_types: frozenset[str]) -> bool:
    if issue.is_bug is not None and not bug_types:
        return issue.is_bug
    if issue.kinds is None:
        return True
    if bug_types:
        return any(in_english(kind) in bug_types for kind in issue.kinds)
    return any(map(TRACKERS[issue.tracker].means_bug, issue.kinds))


def _is_fixed(issue: Issue, resolutions: frozenset[str]) -> bool:
    if not TRACKERS[issue.tracker].names_its_resolutions:
        resolutions = frozenset()
    if issue.is_fixed is not None and not resolutions:
        return issue.is_fixed
    if issue.resolution is None:
        return issue.status is None or in_english(issue.status) in (resolutions or _DONE_STATUSES)
    if not issue.resolution:
        # Some workflows end in a status and never set a resolution.
        return in_english(issue.status or "") in resolutions
    is_open = in_english(issue.status or "") in _OPEN_STATUSES
    return in_english(issue.resolution) in (resolutions or _FIXED_RESOLUTIONS) and not is_open


def _names(names: Sequence[str] | None) -> frozenset[str]:
    return frozenset(map(in_english, names or ())) - {""}


def _seen(names: Iterable[str | None]) -> str:
    counts = Counter(name for name in names if name)
    return some_of((f"{name} ({count})" for name, count in counts.most_common()), most=30) or "none"
