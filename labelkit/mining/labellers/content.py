"""Label by the code alone: a module is buggy while it holds a fault that some fix removed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from labelkit.fixes import FixedFile
from labelkit.fixes.faults import Fault, Match, Statements, suspects
from labelkit.mining.labels import Label, Undecided
from labelkit.mining.project import Past, Project
from labelkit.runtime.progress import track


def content(project: Project) -> Iterator[Label | Undecided]:
    faults = read_faults(
        project, project.edits.without_supporting_changes(project.fixed_files), with_origins=True
    )
    codes, rows = {}, defaultdict(list)
    for module, files in project.fixed_files_by_module.items():
        known = [(file.fix, *faults[file]) for file in files if file in faults]
        key_of = cache(partial(_key, b"".join(fault.identity for _, fault, _ in known)))
        for unit in (unit for own in project.modules.units[module].values() for unit in own if known):
            statements = project.modules.source_of(unit).statements
            rows[key_of(statements)].append((unit, known))
            codes[key_of(statements)] = known, statements

    def match(keys: list[bytes]) -> Iterator[tuple[bytes, dict[int, tuple]]]:
        for key in track(keys, "Labelling"):
            known, code = codes[key][0], Statements(codes[key][1])
            yield (
                key,
                {at: tuple(found) for at, (_, fault, _) in enumerate(known) if (found := fault.match(code))},
            )

    for key, matches in project.history.repository.cache.fill("matches", codes, match):
        for unit, known in rows[key]:
            yield from (Label(unit, known[at][0], known[at][2], Match(*one)) for at, one in matches.items())
    for file in project.fixed_files:
        if reason := project.edits.why_unreadable(file.change):
            commit = file.fix.commit.id
            for unit in project.units_of(file):
                if not project.history.contains(unit.revision, commit):
                    yield Undecided(unit, f"its fix {commit[:8]} cannot be read: {reason}")


def read_faults(
    past: Past, files: Sequence[FixedFile], *, with_origins: bool
) -> dict[FixedFile, tuple[Fault, tuple[str, ...]]]:
    """Each file's fault, with the commits that wrote it. These are traced only if asked for or needed."""
    by_change = past.edits.of(file.change for file in files)
    edits = {file: edit for file in files if (edit := by_change.get(file.change)) and edit.spans}
    origins = past.origins.of_lines(
        {
            file: sorted({line for lines in edit.suspect_lines.values() for line in lines})
            for file, edit in edits.items()
            if with_origins or file.fix.reported
        }
    )
    faults = {}
    for file, edit in edits.items():
        commit_of, reported = origins.get(file, {}), file.fix.reported
        written = {
            at: {id for line in lines if (id := commit_of.get(line))}
            for at, lines in edit.suspect_lines.items()
        }
        graph = past.history.graph
        in_time = {
            at: {id for id in ids if reported is None or graph[id].authored <= reported}
            for at, ids in written.items()
        }
        fault = edit.fault(frozenset(at for at in written if written[at] and not in_time[at]))
        hunks = [hunk for hunk in fault.hunks if hunk.removed] or fault.hunks
        faults[file] = (
            fault,
            tuple(sorted({id for hunk in hunks for at in suspects(hunk) for id in in_time.get(at, ())})),
        )
    return faults


def _key(faults: bytes, statements: bytes) -> bytes:
    return hashlib.blake2b(faults + statements).digest()
