"""A module is buggy in the releases dated from an introducing commit up to the fix, as in MA-SZZ-2020."""

from collections.abc import Iterator

from labelkit.mining.labels import Label, Undecided
from labelkit.mining.project import Project


def szz(project: Project) -> Iterator[Label | Undecided]:
    graph, origins = project.history.graph, project.origins
    for file, introducers in origins.introducers(project.fixed_files, "ma").items():
        for unit in project.units_of(file):
            date = unit.revision.date
            if date >= file.fix.commit.committed:
                continue
            if earlier := tuple(id for id in introducers if graph[id].committed <= date):
                yield Label(unit, file.fix, earlier)
            elif reason := origins.untraced.get(file):
                yield Undecided(unit, f"its fix {file.fix.commit.id[:8]} cannot be traced: {reason}")
