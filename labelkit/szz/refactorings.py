"""The rules of `ra`: look through renamed identifiers, and through code that was moved or extracted."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cachetools import LRUCache, cachedmethod

from labelkit.fixes.renamings import Renamings
from labelkit.history import FileAt
from labelkit.history.blame import Move, Step
from labelkit.history.revisions import Lineage
from labelkit.source import Language, language_of, without_names
from labelkit.szz.layout import CodeLines, code_hunks

# git blame asks as much of a block before it believes in a move.
_LEAST_MOVED_CHARACTERS = 20
_MOST_PLACES_TRIED = 50
_KEPT_COMMITS = 64
_NOT_ALPHANUMERIC = re.compile(rb"[\W_]+")


class _Block(NamedTuple):
    """Lines that an edit removed or added, as (number, code without indentation)."""

    file: FileAt
    lines: list[tuple[int, bytes]]


class _CommitEdits:
    """What one commit removed and added in all its files of one language."""

    def __init__(self, language: Language | None, edits: list[tuple[_Block, _Block | None]]) -> None:
        self.language = language
        self.edits = edits

    @cached_property
    def removed_by_shape(self) -> dict[bytes, list[tuple[_Block, int]]]:
        places = defaultdict(list)
        for removed, _ in self.edits:
            for index, (_, code) in enumerate(removed.lines):
                places[without_names(code, self.language)].append((removed, index))
        return places

    @cached_property
    def renamings(self) -> Renamings:
        sides = (
            ([code for _, code in removed.lines], [code for _, code in added.lines])
            for removed, added in self.edits
            if added
        )
        return Renamings(sides, self.language)

    def same(self, old: bytes, new: bytes) -> bool:
        return old == new or self.renamings.explain(old, new)


class Refactorings:
    def __init__(self, lineage: Lineage, code: CodeLines) -> None:
        self._lineage = lineage
        self._code = code
        self._commits: LRUCache[tuple, _CommitEdits] = LRUCache(_KEPT_COMMITS)

    def __call__(self, steps: Sequence[Step]) -> Iterator[Move]:
        for step in sorted(steps, key=lambda step: step.revision.commit):
            yield from self._see_through(step)

    def _see_through(self, step: Step) -> Iterator[Move]:
        revision, lines = step.revision, step.lines
        parents = self._lineage.graph[revision.commit].parents
        if len(parents) != 1 or not lines:
            return
        commit = self._commit_edits(revision.commit, parents[0], language_of(revision.path))
        here = revision.file
        new = self._code.of(here)
        if step.patches:
            source, patch = step.patches[0]
            old = self._code.of(source)
            edits = [
                (_block(source, old, e.removed), _block(here, new, e.added))
                for e in code_hunks(patch, old, new)
            ]
        else:
            edits = [(_Block(here, []), _block(here, new, range(len(new))))]
        for removed, added in edits:
            if any(line in lines for line, _ in added.lines):
                found = _moved(commit, added) | _renamed_in_place(commit, removed, added)
                yield from (Move(step, line, *place) for line, place in found.items() if line in lines)

    @cachedmethod(lambda self: self._commits)
    def _commit_edits(self, commit: str, parent: str, language: Language | None) -> _CommitEdits:
        return _CommitEdits(language, list(self._read(commit, parent, language)))

    def _read(
        self, commit: str, parent: str, language: Language | None
    ) -> Iterator[tuple[_Block, _Block | None]]:
        (listed,) = self._lineage.trees.changes([(commit, parent)])
        changes = [change for change in listed if language_of(change.path) is language]
        pairs: dict[FileAt, FileAt | None] = {}
        for path, _, old_blob, new_blob, *_ in changes:
            if path and old_blob:
                pairs[FileAt(parent, path, old_blob)] = FileAt(commit, path, new_blob) if new_blob else None
        added = [FileAt(commit, c.path, c.new_blob) for c in changes if c.new_blob and not c.old_blob]
        originals = self._lineage.renames.find((file, parent) for file in added)
        pairs |= {original: file for original, file in zip(originals, added, strict=True) if original}
        patches = self._lineage.blobs.patches((old.blob, new and new.blob) for old, new in pairs.items())
        edited = [
            (before, after, patch)
            for before, after in pairs.items()
            if (patch := patches.get((before.blob, after and after.blob))) and patch.hunks
        ]
        for before, after, patch in self._code.ahead_of(edited, lambda edit: edit[:2]):
            old, new = self._code.of(before), self._code.of(after)
            for edit in code_hunks(patch, old, new):
                yield _block(before, old, edit.removed), after and _block(after, new, edit.added)


def _block(file: FileAt, code: list[bytes], lines: Collection[int]) -> _Block:
    return _Block(file, [(line, code[line].lstrip(b"\t")) for line in lines if code[line]])


def _renamed_in_place(commit: _CommitEdits, removed: _Block, added: _Block) -> dict[int, tuple[FileAt, int]]:
    found = {}
    done = 0
    for line, code in added.lines:
        for index, (old_line, old) in enumerate(removed.lines[done : done + _MOST_PLACES_TRIED], done):
            # Equal code in place has only changed its depth, which in Python is no refactoring.
            if old != code and commit.same(old, code):
                found[line] = (removed.file, old_line)
                done = index + 1
                break
    return found


def _moved(commit: _CommitEdits, added: _Block) -> dict[int, tuple[FileAt, int]]:
    """Cover the added lines with the longest runs that the commit removed elsewhere."""
    found = {}
    position = 0
    while position < len(added.lines):
        first = added.lines[position][1]
        places = commit.removed_by_shape.get(without_names(first, commit.language), [])
        places = [(block, index) for block, index in places if commit.same(block.lines[index][1], first)]
        runs = [
            (_run_length(commit, *place, added, position), *place) for place in places[:_MOST_PLACES_TRIED]
        ]
        length, removed, start = max(runs, key=lambda run: run[0], default=(0, added, 0))
        run = added.lines[position : position + length]
        if len(_NOT_ALPHANUMERIC.sub(b"", b"".join(code for _, code in run))) >= _LEAST_MOVED_CHARACTERS:
            for offset, (line, _) in enumerate(run):
                found[line] = (removed.file, removed.lines[start + offset][0])
            position += length
        else:
            position += 1
    return found


def _run_length(commit: _CommitEdits, removed: _Block, start: int, added: _Block, position: int) -> int:
    longest = min(len(removed.lines) - start, len(added.lines) - position)
    for length in range(longest):
        if not commit.same(removed.lines[start + length][1], added.lines[position + length][1]):
            return length
    return longest
