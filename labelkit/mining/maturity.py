"""Whether a release has been watched for long enough to have revealed its bugs."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from labelkit.fixes.finding import Fixes
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.labels import Labels
from labelkit.mining.project import Past
from labelkit.runtime.lengths import DAY, day

_SHORTEST_SILENCE = 90 * DAY
_FEWEST_FOR_A_PACE = 4
_RECENT_ISSUES = 20


class Maturity(NamedTuple):
    watched_until: int
    """Until when a bug would have come to light in what the run read."""
    median_wait: float | None
    """The seconds from a release to the first fix of a bug in it. None if no such fix is known."""

    @classmethod
    def of(cls, past: Past, labels: Labels, until: int | None = None) -> "Maturity":
        return cls(until or _end_of_watch(past), _median_wait(labels))

    def is_young(self, release: ReleaseCommit) -> bool:
        return self.watched_until - release.date < (self.median_wait or 0)

    @property
    def days_to_fix(self) -> int | None:
        return None if self.median_wait is None else round(self.median_wait / DAY)

    @property
    def reason(self) -> str:
        known = f"bugs are known until {day(self.watched_until)}"
        if not self.days_to_fix:
            return known
        days = "1 day" if self.days_to_fix == 1 else f"{self.days_to_fix:,} days"
        return f"{known}, and the median one is fixed {days} after a release"


def _median_wait(said: Labels) -> float | None:
    waits: dict[tuple[ReleaseCommit, str], int] = {}
    for (release, *_), labels in said.buggy.items():
        for fix in (label.fix for label in labels):
            if (wait := fix.commit.committed - release.date) > 0:
                waits[release, fix.bug] = min(wait, waits.get((release, fix.bug), wait))
    return median(waits.values()) if waits else None


def _end_of_watch(past: Past) -> int:
    """The end of the history, or of the list of issues or of fixes if that comes first."""
    history, fixes = past.history, past.fixes
    fixed = [link.commit.committed for link in fixes.links]
    released = [release.date for release in history.timeline.all_releases]
    ends = [max([history.graph[history.tip].committed, *released, *fixed]), history.timeline.until]
    if fixes.are_listed:
        ends.append(max(fixed, default=None))
    elif fixes.issues is not None:
        ends.append(_end_of_issues(fixes))
    return min(end for end in ends if end is not None)


def _end_of_issues(fixes: Fixes) -> int | None:
    mended: dict[str, float] = {}
    for link in fixes.links:
        # A commit that cites an old issue does not show that new ones were still listed.
        time = min(link.commit.committed, link.resolved + DAY if link.resolved else link.commit.committed)
        mended[link.bug] = min(time, mended.get(link.bug, time))
    issues = fixes.issues or ()
    opened = [date.timestamp() for issue in issues if (date := issue.created or issue.resolved)]
    closed = [issue.resolved.timestamp() for issue in issues if issue.resolved]
    return last_active(opened or list(mended.values()), [*closed, *mended.values()])


def last_active(opened: Sequence[float], closed: Sequence[float]) -> int | None:
    """The last of these times, but for strays that come long after issues ceased to be opened."""
    if len(opened) < _FEWEST_FOR_A_PACE:
        return int(max([*opened, *closed])) if opened else None
    times, strays = sorted(opened), max(1, len(opened) // 100)
    recent = times[:-strays][-_RECENT_ISSUES:]
    silence = max(_SHORTEST_SILENCE, *(3 * (later - time) for time, later in pairwise(recent)))
    end = recent[-1]
    for time in times[-strays:]:
        if time <= end + silence:
            end = time
    return int(max(time for time in (end, *closed) if time <= end + silence))
