"""Whether a release has had the time to reveal its bugs."""

from statistics import median

from labelkit.history.releases import Release
from labelkit.mining.labels import Labels
from labelkit.mining.project import Project

_DAY = 86_400


def days_to_fix(said: Labels) -> int | None:
    """The median time from a release to the first fix of a bug in it."""
    waits: dict[tuple[Release, str], int] = {}
    for (release, *_), labels in said.buggy.items():
        for fix in (label.fix for label in labels):
            if (wait := fix.commit.committed - release.date) > 0:
                waits[release, fix.bug] = min(wait, waits.get((release, fix.bug), wait))
    return round(median(waits.values()) / _DAY) if waits else None


def is_young(release: Release, project: Project, days_to_fix: int | None) -> bool:
    """Age is counted up to the last known fix, since an issue list may end long before the history does."""
    last_fix = max((link.commit.committed for link in project.fixes.links), default=0)
    return days_to_fix is not None and last_fix - release.date < days_to_fix * _DAY
