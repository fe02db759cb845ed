"""The faults that fixes removed, each with the commits that wrote it."""

from collections.abc import Sequence

from labelkit.fixes import FixedFile
from labelkit.mining.alignment import Fault, suspects
from labelkit.mining.origins import statement_origins
from labelkit.mining.study import Study
from labelkit.source import path_kind


class Faults:
    def __init__(self, study: Study, fixed_files: Sequence[FixedFile], *, with_origins: bool) -> None:
        """Without `with_origins`, statements are traced only where a report date needs it."""
        self._graph = study.graph
        edits = study.edits(fixed.change for fixed in fixed_files)
        self._edits = {
            fixed: edit for fixed in fixed_files if (edit := edits.get(fixed.change)) and edit.spans
        }
        to_trace = {fixed: edit for fixed, edit in self._edits.items() if with_origins or fixed.fix.reported}
        self._origins = statement_origins(study, to_trace)

    def of(self, fixed: FixedFile) -> Fault | None:
        if fixed not in self._edits:
            return None
        too_new = frozenset(
            position
            for position, commits in self._origins.get(fixed, {}).items()
            if commits and not self._before_report(fixed, commits)
        )
        return self._edits[fixed].fault(too_new)

    def introduced_by(self, fixed: FixedFile, fault: Fault) -> tuple[str, ...]:
        # A hunk that only adds blames its neighbours, which is weaker than a removed statement.
        hunks = [hunk for hunk in fault.hunks if hunk.removed] or fault.hunks
        origins = self._origins.get(fixed, {})
        commits = {id for hunk in hunks for position in suspects(hunk) for id in origins.get(position, ())}
        return self._before_report(fixed, sorted(commits))

    def _before_report(self, fixed: FixedFile, commits: Sequence[str]) -> tuple[str, ...]:
        reported = fixed.fix.reported
        return tuple(id for id in commits if reported is None or self._graph[id].authored <= reported)


def without_supporting_changes(study: Study, fixed_files: Sequence[FixedFile]) -> list[FixedFile]:
    """Leave out the files that only serve a fix made in other files, by a renaming or a new method."""
    edits = study.edits(fixed.change for fixed in fixed_files)
    in_doubt = {
        f for f in fixed_files if (edit := edits.get(f.change)) and edit.spans and not edit.mends_statements
    }
    commits = sorted({fixed.fix.commit.id for fixed in in_doubt})
    changes = {id: [c for c in study.changes_of(id) if path_kind(c.path) == "product"] for id in commits}
    mending: set[str] = set()
    # One mended file settles it, and the first few usually hold one.
    for part in (slice(3), slice(3, None)):
        others = {id: changes[id][part] for id in commits if id not in mending}
        edits = study.edits(change for own in others.values() for change in own)
        mending |= {
            id for id, own in others.items() if any(c in edits and edits[c].mends_statements for c in own)
        }
    return [fixed for fixed in fixed_files if fixed not in in_doubt or fixed.fix.commit.id not in mending]
