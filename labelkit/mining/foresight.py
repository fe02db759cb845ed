"""What labelling will ask of the fixes' files, so that all of a file's versions are read in one go."""

from collections.abc import Iterable, Sequence

from labelkit.fixes import FixedFile
from labelkit.fixes.edits import describe_edit, edit_job
from labelkit.history.aliases import Aliases
from labelkit.history.log import History
from labelkit.source.analysis import Task
from labelkit.szz.layout import pack_code_lines


def foresee(
    history: History, fixed: Sequence[FixedFile], traced: bool, paths: Iterable[str]
) -> dict[Task, int]:
    """The analyses of the fixed files that have rows under these `paths`, each with its date."""
    aliases = Aliases(history.files.moves)
    modules = set(map(aliases.of, paths))
    schedule: dict[Task, int] = {}
    for file in fixed:
        if file.after and aliases.of(file.path) in modules:
            tasks: list[Task] = [(describe_edit, edit_job(file.change))]
            if traced or file.fix.reported:
                tasks += [(pack_code_lines, side[1:]) for side in (file.before, file.after)]
            for task in tasks:
                schedule.setdefault(task, file.fix.commit.committed)
    return schedule
