"""Find a fixed file in other revisions, without reading the history between them."""

from collections.abc import Iterable, Sequence

from labelkit.fixes import FixedFile
from labelkit.fixes.edits import short_name
from labelkit.history import FileAt, Repository
from labelkit.history.aliases import Aliases
from labelkit.history.changes import Differ, file_name
from labelkit.history.releases import ReleaseCommit
from labelkit.history.renames import RenameFinder, with_rewritten_moves
from labelkit.mining.faults import Faults
from labelkit.mining.units import Unit
from labelkit.source import path_kind

_MOST_EARLIER_HOMES = 8


def follow(
    repository: Repository, files: Sequence[FixedFile], faults: Faults, revisions: Sequence[ReleaseCommit]
) -> tuple[dict[Unit, str], Aliases]:
    """The blob of each file that may hold one of these faults, and which paths are one module."""
    blobs: dict[Unit, str] = {}
    aliases = Aliases((file.path, file.change.path) for file in files)
    for file in files:
        own = _versions(repository, file, revisions)
        blobs |= own
        for unit in own:
            aliases.join(file.path, unit.path)
    others = {path for file in files for path in _other_homes(repository, file, faults, blobs, revisions)}
    return blobs | _blobs_at(repository, revisions, others), aliases


def _blobs_at(
    repository: Repository, revisions: Sequence[ReleaseCommit], paths: Iterable[str]
) -> dict[Unit, str]:
    units = [Unit(revision, path) for path in sorted(paths) for revision in revisions]
    blobs = repository.blobs_at([(unit.revision.commit, unit.path) for unit in units]) if units else []
    return {unit: blob for unit, blob in zip(units, blobs, strict=True) if blob}


def _versions(repository: Repository, file: FixedFile, revisions: Sequence[ReleaseCommit]) -> dict[Unit, str]:
    """The file in each revision. Where it is missing, it is looked for as a move from the nearest one."""
    renames, date = RenameFinder(Differ(repository.git, "-z"), repository.blobs), file.fix.commit.committed
    found = _blobs_at(repository, revisions, {file.path, file.change.path})
    for is_earlier in (True, False):
        while lacking := [
            r for r in revisions if (r.date < date) == is_earlier and r not in {u.revision for u in found}
        ]:
            target = min(lacking, key=lambda revision: abs(revision.date - date))
            known = [
                (unit.revision.date, FileAt(unit.revision.commit, unit.path, blob))
                for unit, blob in found.items()
            ]
            _, nearest = min([*known, (date, file.before)], key=lambda one: abs(one[0] - target.date))
            moved = renames.find([(nearest, target.commit)])[0] or _namesake(repository, nearest, target)
            if not moved:
                break
            found |= _blobs_at(repository, lacking, [moved.path])
    return found


def _namesake(repository: Repository, file: FileAt, revision: ReleaseCommit) -> FileAt | None:
    """A move with too large an edit for git."""
    changes = next(
        Differ(repository.git, "-z", "--", f":(glob)**/{file_name(file.path)}").changes(
            [(revision.commit, file.commit)]
        )
    )
    move = next(
        (c for c in with_rewritten_moves(changes, repository.blobs) if c.moved and c.old_path == file.path),
        None,
    )
    return move and FileAt(revision.commit, move.path, str(move.new_blob))


def _other_homes(
    repository: Repository,
    file: FixedFile,
    faults: Faults,
    blobs: dict[Unit, str],
    revisions: Sequence[ReleaseCommit],
) -> list[str]:
    """The files that name the fault's function in the last earlier revision whose own file does not."""
    site = max(faults.of([file])[file].sites, key=lambda site: (site.decides, site.chance))
    function = faults.before(file).function_at(site.start)
    if not function:
        return []
    name = short_name(function.name)
    own = {
        unit.revision: blob for unit, blob in blobs.items() if file_name(unit.path) == file_name(file.path)
    }
    texts = repository.blobs.contents(set(own.values()))
    earlier = [
        r
        for r in revisions
        if r.date < file.fix.commit.committed and name.encode() not in texts.get(own.get(r, ""), b"")
    ]
    if not earlier:
        return []
    last = max(earlier, key=lambda revision: revision.date)
    paths = [
        path
        for path in repository.files_with(last.commit, name, file.path[file.path.rfind(".") :])
        if path_kind(path) == path_kind(file.path)
    ]
    return paths if len(paths) <= _MOST_EARLIER_HOMES else []
