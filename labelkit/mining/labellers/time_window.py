"""A module is buggy in a release if a fix touched it within a window after that release."""

from collections.abc import Iterator
from datetime import UTC, datetime

from labelkit.history.releases import ReleaseCommit
from labelkit.mining.labels import Label
from labelkit.mining.project import Past, Project
from labelkit.runtime.versions import version_key


def time_window(project: Project) -> Iterator[Label]:
    ends = {release: window_end(release, project) for release in project.releases}
    for file in project.fixed_files:
        for unit in project.units_of(file):
            if unit.revision.date < file.fix.commit.committed <= ends[unit.revision]:
                yield Label(unit, file.fix)


def window_end(release: ReleaseCommit, past: Past) -> float:
    if length := past.rules.window_length():
        return (datetime.fromtimestamp(release.date, UTC) + length).timestamp()
    key = version_key(release.name)
    for releases in (past.releases, past.history.timeline.others):
        if later := [one.date for one in releases if one.date > release.date and version_key(one.name) > key]:
            return min(later)
    return float("inf")
