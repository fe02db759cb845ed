"""A module is buggy while its code holds a fault that some fix mended."""

from collections.abc import Iterator

from labelkit.mining.labels import Label, Undecided
from labelkit.mining.matches import find_matches
from labelkit.mining.project import Project


def content(project: Project) -> Iterator[Label | Undecided]:
    modules = project.modules
    matches = find_matches(project, project.fixed_files, modules.versions, modules.module_of)
    for file, found in matches.found.items():
        yield from (Label(unit, file.fix, match=match) for unit, match in found.items())
    for file, reason in matches.undecided.items():
        commit = file.fix.commit.id
        for unit in project.units_of(file):
            if not project.history.contains(unit.revision, commit):
                yield Undecided(unit, f"its fix {commit[:8]} cannot be read: {reason}")
