"""What a commit did to the statements of a file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from labelkit.history import FileChange
from labelkit.source.analysis import Analyser, Job
from labelkit.source.outline import CodeOutline, Function, Outline, Packed
from labelkit.source.versions import parse_version


class Statement(NamedTuple):
    """One that was removed or added."""

    text: bytes
    function: str
    """The one that holds it, or nothing."""
    is_header: bool
    with_its_function: bool
    """Whether its whole function was removed or added."""


class Hunk(NamedTuple):
    start: int
    """The position of the first removed statement; if there is none, of the one after the addition."""
    removed: list[Statement]
    added: list[Statement]
    function: str
    """The one that it lies in, before the edit."""

    @property
    def stop(self) -> int:
        return self.start + len(self.removed)


class Edit(NamedTuple):
    changes_code: bool
    """False if only comments or layout changed. Imports and style count here, though they make no hunk."""
    before: Packed
    hunks: list[Hunk]


class Edits:
    """Works out each edit once."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser, self.with_tests = analyser, analyser.with_tests
        self._known: dict[Job, Edit | None] = {}

    def of(self, changes: Iterable[FileChange]) -> dict[FileChange, Edit]:
        """The edit of each change that can be read. A new file is all additions; a deleted one has none."""
        jobs = {change: job for change in changes if (job := edit_job(change))}
        new = [job for job in jobs.values() if job not in self._known]
        described = self._analyser.analyse(describe_edit, new, "Comparing statements") if new else {}
        self._known |= {job: edit_of(*described[job]) if job in described else None for job in new}
        return {change: edit for change, job in jobs.items() if (edit := self._known[job])}

    def why_unreadable(self, change: FileChange) -> str | None:
        """For a change that `of` was asked about."""
        return self._analyser.skipped.get(edit_job(change))


def edit_job(change: FileChange) -> Job:
    return (change.path, *filter(None, (change.old_blob, change.new_blob))) if change.new_blob else ()


def edit_of(changes_code: bool, before: Packed, hunks: list[tuple]) -> Edit:
    return Edit(
        changes_code,
        before,
        [
            Hunk(start, list(map(Statement._make, removed)), list(map(Statement._make, added)), function)
            for start, removed, added, function in hunks
        ],
    )


def describe_edit(path: str, *contents: bytes) -> tuple:
    """An `Edit` in plain tuples, which can be cached."""
    # The old outline comes first, since the new one is put together from it.
    before = CodeOutline(old := parse_version(path, contents[0] if contents[1:] else b""))
    after = CodeOutline(new := parse_version(path, contents[-1]))
    spans = list(differences(before.fingerprints, after.fingerprints))
    removed, added = ({position for span in spans for position in span[side]} for side in (0, 1))
    hunks = []
    for gone, come in spans:
        function = before.function_at(gone.start) if gone else before.function_around(gone.start)
        sides = _described(before, gone, removed), _described(after, come, added)
        hunks.append((gone.start, *sides, function.name if function else ""))
    return bool(hunks) or old.hash != new.hash, before.packed, hunks


def short_name(function: str) -> str:
    return re.split(r"[(#]", function)[0].rpartition(".")[2]


def differences(old: Sequence[int], new: Sequence[int]) -> Iterator[tuple[range, range]]:
    """The positions that differ between two versions, hunk by hunk."""
    old_at = new_at = 0
    blocks = [*LCSseq.editops(old, new).as_matching_blocks()]
    for block in blocks:
        gone, come, size = range(old_at, block.a), range(new_at, block.b), block.size
        old_at, new_at = block.a + size, block.b + size
        if not (gone and come):
            # Of the places where an addition or a removal could stand, the last does not cut a block in two.
            marks, span = (old, gone) if gone else (new, come)
            slid = 0
            while span and slid < size and marks[span.start + slid] == marks[span.stop + slid] == 0:
                slid += 1
            gone, come = (range(one.start + slid, one.stop + slid) for one in (gone, come))
        if gone or come:
            yield gone, come


def _described(outline: Outline, span: range, changed: set[int]) -> list[tuple]:
    described = []
    facts: dict[Function | None, tuple[str, int, bool]] = {None: ("", -1, False)}
    for position in span:
        function = outline.function_at(position)
        if function not in facts:
            assert function
            own = [at for at in range(function.start, function.stop) if outline.fingerprints[at]]
            short = short_name(function.name).encode()
            header = next((at for at in own[:8] if short in outline.statements[at]), function.start)
            # Lines such as `return result` match others by chance.
            is_whole = header in changed and 3 * sum(at in changed for at in own) > 2 * len(own)
            facts[function] = function.name, header, is_whole
        name, header, is_whole = facts[function]
        described.append((outline.statements[position], name, position <= header, is_whole))
    return described
