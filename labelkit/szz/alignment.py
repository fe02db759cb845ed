"""Pair the lines of two versions that hold the same code, however they are wrapped and commented."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from labelkit.history.patches import Hunk, Patch

# In re-indented code git pairs braces and short lines at random, so hunks this close are aligned afresh.
_HUNK_GAP = 8
_MOST_STARTS_TRIED = 50

has_word = re.compile(rb"[\w\x80-\xff]").search

Run = tuple[Sequence[int], Sequence[int]]
"""Old lines, and the new lines that hold the same code."""


def regions(patch: Patch) -> list[list[Hunk]]:
    """The patch's hunks, in groups of those that lie close together."""
    groups: list[list[Hunk]] = []
    for hunk in patch.hunks:
        if groups and hunk.old.start - groups[-1][-1].old.stop <= _HUNK_GAP:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return groups


def span(region: list[Hunk]) -> Hunk:
    first, last = region[0], region[-1]
    return Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))


def same_code(region: list[Hunk], old: list[bytes], new: list[bytes]) -> dict[int, list[int]]:
    """For each new line of the region whose code was there before, the old lines that held it."""
    whole = span(region)
    by_git = {}
    for hunk, following in pairwise(region):
        for offset in range(following.new.start - hunk.new.stop):
            line, old_line = hunk.new.stop + offset, hunk.old.stop + offset
            if new[line] and old[old_line]:
                by_git[line] = [old_line]
    old_lines = [line for line in whole.old if old[line]]
    new_lines = [line for line in whole.new if new[line]]
    if len(by_git) in (len(old_lines), len(new_lines)):
        return by_git
    by_code: dict[int, list[int]] = {}
    for run in _runs(old_lines, new_lines, old, new):
        by_code |= _overlaps(run, old, new)
    # Where both explain as much, as when two lines swap places, git's view stands.
    return by_code if len(by_code) > len(by_git) else by_git


def _runs(old_lines: list[int], new_lines: list[int], old: list[bytes], new: list[bytes]) -> Iterator[Run]:
    old_codes, new_codes = [old[line] for line in old_lines], [new[line] for line in new_lines]
    only_rewrapped = _squeezed(b"".join(old_codes)) == _squeezed(b"".join(new_codes))
    old_done = new_done = 0
    for old_index, new_index in () if only_rewrapped else anchors(old_codes, new_codes):
        yield from _rewrapped(old_lines[old_done:old_index], new_lines[new_done:new_index], old, new)
        yield [old_lines[old_index]], [new_lines[new_index]]
        old_done, new_done = old_index + 1, new_index + 1
    yield from _rewrapped(old_lines[old_done:], new_lines[new_done:], old, new)


def anchors(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    """The positions of equal lines, in order. Lone brackets are too alike to go by."""
    shared = {code for code in set(old).intersection(new) if has_word(code)}
    if not shared:
        return
    old_indexes = [index for index, code in enumerate(old) if code in shared]
    new_indexes = [index for index, code in enumerate(new) if code in shared]
    old_codes, new_codes = [old[index] for index in old_indexes], [new[index] for index in new_indexes]
    if old_codes == new_codes:
        yield from zip(old_indexes, new_indexes, strict=True)
        return
    from rapidfuzz.distance import Levenshtein

    for old_start, new_start, size in Levenshtein.editops(old_codes, new_codes).as_matching_blocks():
        yield from zip(old_indexes[old_start : old_start + size], new_indexes[new_start:], strict=False)


def _rewrapped(
    old_lines: list[int], new_lines: list[int], old: list[bytes], new: list[bytes]
) -> Iterator[Run]:
    """Runs of whole lines that spell the same code, in order."""
    if not (old_lines and new_lines):
        return
    old_codes, new_codes = [old[line] for line in old_lines], [new[line] for line in new_lines]
    starts: dict[bytes, list[int]] = defaultdict(list)
    for index, code in enumerate(old_codes):
        starts[code.lstrip(b"\t")[:1]].append(index)
    old_done = position = 0
    while position < len(new_codes):
        possible = starts[new_codes[position].lstrip(b"\t")[:1]]
        first = bisect_left(possible, old_done)
        for start in possible[first : first + _MOST_STARTS_TRIED]:
            if ends := _common_ends(old_codes, start, new_codes, position):
                yield old_lines[start : ends[0]], new_lines[position : ends[1]]
                old_done, position = ends
                break
        else:
            position += 1


def _common_ends(old: list[bytes], old_at: int, new: list[bytes], new_at: int) -> tuple[int, int] | None:
    """Read both sides on from here, and say where they next end a line together, unless they differ first."""
    old_rest, new_rest = old[old_at], new[new_at]
    while old_rest != new_rest:
        if new_rest.startswith(old_rest) and old_at + 1 < len(old):
            old_at += 1
            old_rest, new_rest = old[old_at].lstrip(b"\t"), new_rest[len(old_rest) :].lstrip(b" ")
        elif old_rest.startswith(new_rest) and new_at + 1 < len(new):
            new_at += 1
            old_rest, new_rest = old_rest[len(new_rest) :].lstrip(b" "), new[new_at].lstrip(b"\t")
        else:
            return None
    return old_at + 1, new_at + 1


def _overlaps(run: Run, old: list[bytes], new: list[bytes]) -> dict[int, list[int]]:
    """For each new line of a run, the old lines that it has code from."""
    old_lines, new_lines = run
    if len(old_lines) == 1:
        return {line: [old_lines[0]] for line in new_lines}
    overlaps: dict[int, list[int]] = defaultdict(list)
    remaining = iter(old_lines)
    old_line = unspent = 0
    for line in new_lines:
        needed = len(_squeezed(new[line]))
        while needed > 0:
            if not unspent:
                old_line = next(remaining)
                unspent = len(_squeezed(old[old_line]))
            overlaps[line].append(old_line)
            needed, unspent = needed - unspent, max(0, unspent - needed)
    return overlaps


def _squeezed(code: bytes) -> bytes:
    return code.translate(None, b" \t")
