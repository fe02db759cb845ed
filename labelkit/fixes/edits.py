"""What a commit did to the statements of one file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from labelkit.fixes.faults import Fault, Hunk, Statements, fingerprints, hunks_between, suspects
from labelkit.fixes.fix import FixedFile
from labelkit.fixes.refactoring import only_declares, only_refactors
from labelkit.history import FileChange
from labelkit.history.log import History
from labelkit.source import language_of, parse, path_kind
from labelkit.source.analysis import Analyser, Job


class Edit(NamedTuple):
    hash_before: str | None
    hash_after: str | None
    before: bytes
    after: bytes
    spans: list[tuple[int, int, int, int]]
    suspect_lines: dict[int, list[int]]
    """The lines of code, before the edit, of each statement that a hunk blames."""
    is_refactoring: bool
    """The code changed, but only in its imports or its names."""
    only_declares: bool

    @property
    def mends_statements(self) -> bool:
        return bool(self.spans) and not (self.is_refactoring or self.only_declares)

    def fault(self, too_new: frozenset[int] = frozenset()) -> Fault:
        hunks = [Hunk(range(*span[:2]), range(*span[2:])) for span in self.spans]
        return Fault(Statements(self.before), Statements(self.after), hunks, too_new)


def describe_edit(path: str, old_content: bytes, new_content: bytes) -> tuple:
    """An `Edit` as a plain tuple, which can be cached."""
    old, new = parse(path, old_content), parse(path, new_content)
    before, after = fingerprints(old.statements), fingerprints(new.statements)
    hunks = hunks_between(Statements(before), Statements(after))
    suspect_lines = {}
    for position in (position for hunk in hunks for position in suspects(hunk)):
        if 0 < position <= len(old.statements):
            first, last = old.statement_lines[position - 1]
            suspect_lines[position] = list(range(first, last + 1))
    spans = [(hunk.removed.start, hunk.removed.stop, hunk.added.start, hunk.added.stop) for hunk in hunks]
    is_refactoring = old.hash != new.hash and only_refactors(
        old.statements, new.statements, hunks, language_of(path)
    )
    return tuple(
        Edit(
            old.hash,
            new.hash,
            before,
            after,
            spans,
            suspect_lines,
            is_refactoring,
            only_declares(new.statements, hunks),
        )
    )


class Edits:
    """Works out each edit once."""

    def __init__(self, history: History, analyser: Analyser) -> None:
        self._history, self._analyser = history, analyser
        self._known: dict[Job, Edit | None] = {}

    def of(self, changes: Iterable[FileChange]) -> dict[FileChange, Edit]:
        """What these changes did to their files' statements. An added or deleted file has no edit."""
        jobs = {change: job for change in changes if (job := _job(change))}
        new = [job for job in jobs.values() if job not in self._known]
        described = self._analyser.analyse(describe_edit, new, "Comparing statements")
        self._known |= {job: Edit(*described[job]) if job in described else None for job in new}
        return {change: edit for change, job in jobs.items() if (edit := self._known[job])}

    def why_unreadable(self, change: FileChange) -> str | None:
        """For a change that `of` was asked about."""
        return self._analyser.skipped.get(_job(change))

    def without_supporting_changes(self, fixed_files: Sequence[FixedFile]) -> list[FixedFile]:
        """Leave out the files that only serve a fix made in other files, by a renaming or a new method."""
        edits = self.of(fixed.change for fixed in fixed_files)
        in_doubt = {
            f
            for f in fixed_files
            if (edit := edits.get(f.change)) and edit.spans and not edit.mends_statements
        }
        changes = self._history.changes(sorted({fixed.fix.commit.id for fixed in in_doubt}))
        changes = {id: [c for c in own if path_kind(c.path) == "product"] for id, own in changes.items()}
        mending: set[str] = set()
        # One mended file settles it, and the first few usually hold one.
        for part in (slice(3), slice(3, None)):
            others = {id: changes[id][part] for id in changes if id not in mending}
            edits = self.of(change for own in others.values() for change in own)
            mending |= {
                id for id, own in others.items() if any(c in edits and edits[c].mends_statements for c in own)
            }
        return [fixed for fixed in fixed_files if fixed not in in_doubt or fixed.fix.commit.id not in mending]


def _job(change: FileChange) -> Job:
    return (change.path, change.old_blob, change.new_blob) if change.old_blob and change.new_blob else ()
