"""The issues of all sources together, with an account of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from labelkit.runtime.errors import InputError, some_of
from labelkit.trackers import saved
from labelkit.trackers.issue import Issue, Source
from labelkit.trackers.merging import merge
from labelkit.trackers.options import TrackerOptions
from labelkit.trackers.verdicts import decide, unmatched_names, why_no_fixed_bug

_TRACKER_NAMES = {"jira": "Jira", "github": "GitHub", "bugzilla": "Bugzilla"}


@dataclass(frozen=True)
class IssueSet:
    issues: tuple[Issue, ...] = field(default=(), repr=False)
    """Distinct, and sorted by project and number."""
    summary: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def github_repository(self) -> str | None:
        """The OWNER/NAME that the GitHub issues belong to, whether they came from a server or a file."""
        url = next((issue.url for issue in self.issues if issue.tracker == "github" and issue.url), None)
        return "/".join(url.split("/")[3:5]) if url else None

    def dump(self) -> bytes:
        """The content of `issues.json`, from which `--issues` gets the same issues and verdicts."""
        return saved.dump(self.issues)


def gather(sources: Sequence[Source], options: TrackerOptions) -> IssueSet:
    distinct, disagreeing = merge(issue for source in sources for issue in source.issues)
    issues = decide(distinct, options)
    read = some_of(source.name for source in sources)
    if not issues:
        raise InputError(f"No issues are listed in {read}. Check the search that the export came from.")
    if not any(issue.is_fixed_bug for issue in issues):
        raise InputError(f"{len(issues)} issues were read from {read}. {why_no_fixed_bug(issues)}")
    summary = _summary(sources, issues)
    orphans = _orphans(issues)
    summary["sub_tasks_without_their_parent"] = len(orphans)
    summary["copies_that_disagree"] = disagreeing
    warnings = [note for source in sources for note in source.notes]
    warnings += _trackers_without_fixed_bugs(issues) + unmatched_names(issues, options)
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
    return IssueSet(tuple(issues), summary, tuple(warnings))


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
    sub_tasks = (issue for issue in issues if "".join(issue.kinds or ()).lower() in ("sub-task", "subtask"))
    return [issue for issue in sub_tasks if issue.parent not in keys]


def _tally(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(name for name in names if name).items()))


def _trackers_without_fixed_bugs(issues: Sequence[Issue]) -> list[str]:
    warnings = []
    for tracker, name in _TRACKER_NAMES.items():
        own = [issue for issue in issues if issue.tracker == tracker]
        if own and not any(issue.is_fixed_bug for issue in own):
            warnings.append(f"{len(own)} issues come from {name}. {why_no_fixed_bug(own)}")
    return warnings
