"""The lines that differ between two versions of a file."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_HUNK_HEADER = re.compile(rb"\n@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@")
_REMOVED_LINE = re.compile(rb"\n-(.*)")
_ADDED_LINE = re.compile(rb"\n\+(.*)")


class Hunk(NamedTuple):
    """Lines count from 0. An empty range starts at the line that follows the change."""

    old: range
    new: range


class Patch:
    """Read from what `git diff -U0` prints for one file."""

    def __init__(self, text: bytes) -> None:
        first_hunk = text.find(b"\n@@ ")
        self.binary = first_hunk < 0 and b"\nBinary files " in text
        self.text = text[first_hunk:] if first_hunk >= 0 else b""
        self.hunks = [
            Hunk(_lines(old_start, old_count), _lines(new_start, new_count))
            for old_start, old_count, new_start, new_count in _HUNK_HEADER.findall(self.text)
        ]

    def removed(self) -> dict[int, bytes]:
        """The text of each removed line, by its number in the old version."""
        numbers = [line for hunk in self.hunks for line in hunk.old]
        return dict(zip(numbers, _REMOVED_LINE.findall(self.text), strict=True))

    def removed_text(self) -> bytes:
        return b"\n".join(_REMOVED_LINE.findall(self.text))

    def added_text(self) -> bytes:
        return b"\n".join(_ADDED_LINE.findall(self.text))

    def added(self) -> dict[int, bytes]:
        """The text of each added line, by its number in the new version."""
        numbers = [line for hunk in self.hunks for line in hunk.new]
        return dict(zip(numbers, _ADDED_LINE.findall(self.text), strict=True))

    def hunk_at(self, added_line: int) -> Hunk:
        return self.hunks[bisect_right(self._starts, added_line) - 1]

    def carry_back(self, lines: Mapping[int, T]) -> tuple[dict[int, T], dict[int, T]]:
        """Split lines of the new version into the unchanged, under their old numbers, and the added."""
        starts = self._starts
        stops = [0] + [hunk.new.stop for hunk in self.hunks]
        shifts = [0] + [hunk.old.stop - hunk.new.stop for hunk in self.hunks]
        unchanged, added = {}, {}
        for line, value in lines.items():
            hunks_before = bisect_right(starts, line)
            if line < stops[hunks_before]:
                added[line] = value
            else:
                unchanged[line + shifts[hunks_before]] = value
        return unchanged, added

    @cached_property
    def _starts(self) -> list[int]:
        return [hunk.new.start for hunk in self.hunks]


def split_patches(diff: bytes) -> Iterator[tuple[bytes, Patch]]:
    """Each file's line of names (`a/OLD b/NEW`) and its patch, from what `git diff -U0` prints."""
    for text in (b"\n" + diff).split(b"\ndiff --git ")[1:]:
        yield text.partition(b"\n")[0], Patch(text)


def _lines(start: bytes, count: bytes) -> range:
    if count == b"0":
        return range(int(start), int(start))
    first = int(start) - 1
    return range(first, first + int(count or 1))
