"""What labelling will ask of the fixes' files, so that all of a file's versions are read in one go."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from labelkit.fixes import FixedFile
from labelkit.fixes.edits import describe_edit, edit_job
from labelkit.history.aliases import Aliases
from labelkit.history.log import History
from labelkit.source.analysis import Task
from labelkit.szz.layout import pack_code_lines


class Needs(NamedTuple):
    """What will be asked of every fix. A wrong guess costs only time."""

    faults: bool = True
    introducers: bool = False


def foresee(
    history: History, fixed: Sequence[FixedFile], needs: Needs, paths: Iterable[str]
) -> dict[Task, int]:
    """The analyses of the fixed files that have rows under these `paths`, each with its date."""
    aliases = Aliases(history.files.moves)
    modules = set(map(aliases.of, paths))
    schedule: dict[Task, int] = {}
    for file in fixed:
        if file.after and aliases.of(file.path) in modules:
            date = file.fix.commit.committed
            if needs.faults:
                schedule.setdefault((describe_edit, edit_job(file.change)), date)
            for _, path, blob in (file.before, file.after) if needs.introducers else ():
                schedule.setdefault((pack_code_lines, (path, blob)), date)
    return schedule
