"""Does this code hold the fault that a fix removed? Decided on statements alone."""

import hashlib
from array import array
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from rapidfuzz.distance import LCSseq

from labelkit.source import SourceTooLarge, is_block_end

MAX_STATEMENTS = 60_000
"""Aligning two versions takes time and memory in proportion to the product of their lengths."""

_EDGE = 1
"""Stands before the first statement and after the last, so that every hunk has two neighbours."""


def fingerprints(statements: Sequence[bytes]) -> bytes:
    """Statements in the compact form in which they are kept and aligned. Block ends are the even ones."""
    if len(statements) > MAX_STATEMENTS:
        raise SourceTooLarge(f"it has more than {MAX_STATEMENTS:,} statements")
    marks = [crc32(text) & ~1 if is_block_end(text) else crc32(text) | 1 for text in statements]
    return array("I", [_EDGE, *marks, _EDGE]).tobytes()


class Statements:
    """One version of a file. Position 1 is its first statement."""

    def __init__(self, packed: bytes) -> None:
        self.sequence = array("I", packed)

    @cached_property
    def present(self) -> frozenset[int]:
        return frozenset(self.sequence)

    @cached_property
    def neighbours(self) -> frozenset[tuple[int, int]]:
        return frozenset(pairwise(self.sequence))


class Hunk(NamedTuple):
    removed: range
    added: range


def hunks_between(before: Statements, after: Statements) -> list[Hunk]:
    hunks = []
    old = new = 0
    for block in LCSseq.editops(before.sequence, after.sequence).as_matching_blocks():
        if block.a > old or block.b > new:
            hunks.append(Hunk(range(old, block.a), range(new, block.b)))
        old, new = block.a + block.size, block.b + block.size
    return hunks


class _Side:
    """A hunk's statements in the file before the fix, or after it."""

    def __init__(
        self, file: Statements, span: range, other: Statements, ignored: Collection[int] = ()
    ) -> None:
        sequence = file.sequence
        # One block's end looks like any other's, so they are neither content nor landmarks.
        self._positions = [at for at in span if at not in ignored and sequence[at] & 1]
        self._statements = [sequence[position] for position in self._positions]
        self._first, self._last = span.start - 1, span.stop
        while not sequence[self._first] & 1:
            self._first -= 1
        while not sequence[self._last] & 1:
            self._last += 1
        self._window = set(pairwise(sequence[self._first : self._last + 1])) if not self._positions else set()
        self._other = other

    @property
    def is_distinctive(self) -> bool:
        """Most of the statements are not on the other side at all, as moved ones would be."""
        return 2 * sum(map(self._other.present.__contains__, self._statements)) < len(self._statements)

    def may_match(self, code: Statements) -> bool:
        if not self._positions:
            return self._window <= code.neighbours
        return 2 * sum(map(code.present.__contains__, self._statements)) > len(self._statements)

    def matches(self, aligned: Sequence[int | None]) -> bool:
        if not self._positions:
            return self.is_intact(aligned)
        return 2 * sum(aligned[position] is not None for position in self._positions) > len(self._positions)

    def is_intact(self, aligned: Sequence[int | None]) -> bool:
        """The statements stand between the same two neighbours, with nothing added or removed."""
        window = aligned[self._first : self._last + 1]
        return window[0] is not None and window == list(range(window[0], window[0] + len(window)))


class Match(NamedTuple):
    """Where a version of a file holds a fault, and how surely."""

    positions: tuple[int, ...]
    """Of its faulty statements; for a missing one, of those around the gap."""
    confidence: float


class Fault:
    """What one fix changed in one file."""

    def __init__(
        self, before: Statements, after: Statements, hunks: Iterable[Hunk], too_new: Collection[int] = ()
    ) -> None:
        """`too_new` holds the positions in `before` that were written after the bug was reported."""
        self._before, self._after = before, after
        self.identity = hashlib.blake2b(
            b"%b %b %a" % (before.sequence.tobytes(), after.sequence.tobytes(), sorted(too_new))
        ).digest()
        self.hunks = [hunk for hunk in hunks if not all(position in too_new for position in suspects(hunk))]
        self._sides = [
            (_Side(before, hunk.removed, after, too_new), _Side(after, hunk.added, before))
            for hunk in self.hunks
        ]

    def match(self, code: Statements) -> Match | None:
        if not self._sides or 2 * sum(old.may_match(code) for old, _ in self._sides) < len(self._sides):
            return None
        if code.sequence == self._before.sequence:
            return Match(tuple(at for hunk in self.hunks for at in suspects(hunk)), 1.0)
        if code.sequence == self._after.sequence:
            return None
        with_before, with_after = _align(self._before, code), _align(self._after, code)
        faulty, fixed = [], 0
        for hunk, (old, new) in zip(self.hunks, self._sides, strict=True):
            is_old, is_new = old.matches(with_before), new.matches(with_after)
            if is_old and is_new and old.is_distinctive != new.is_distinctive:
                is_old, is_new = old.is_distinctive, new.is_distinctive
            elif is_old and is_new:
                is_old, is_new = old.is_intact(with_before), new.is_intact(with_after)
            faulty += [hunk] * (is_old and not is_new)
            fixed += is_new and not is_old
        if 2 * len(faulty) < len(self._sides) or fixed >= len(faulty):
            return None
        positions = (with_before[at] for hunk in faulty for at in suspects(hunk))
        return Match(tuple(filter(None, positions)), len(faulty) / len(self._sides))


def suspects(hunk: Hunk) -> Sequence[int]:
    """The statements that a hunk blames: those it removes, or else the two that it adds between."""
    return hunk.removed or (hunk.removed.start - 1, hunk.removed.stop)


def _align(file: Statements, code: Statements) -> list[int | None]:
    """For each position in `file`, its position in `code`, if it has one."""
    aligned: list[int | None] = [None] * len(file.sequence)
    for block in LCSseq.editops(file.sequence, code.sequence).as_matching_blocks():
        aligned[block.a : block.a + block.size] = range(block.b, block.b + block.size)
    return aligned
