"""Where each function stood before a commit, as its patches show. Nothing is parsed."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz

from labelkit.history.blobs import BlobPair
from labelkit.history.patches import Patch
from labelkit.source.limits import LONGEST_COMPARED

Version = tuple[str, str]
"""A path and its blob."""
Span = tuple[int, int, int]
"""The line of a function's name, its last line, and its number."""

_MOST_NAMESAKES = 20
_SAME_HEADER = 80
_LEAST_MOVED_SHARE = 0.5
_LOOK_AHEAD = 30
_WORD = re.compile(rb"\w+")


class Step(NamedTuple):
    """What a commit did to one file. A new file has no `old`, and a deleted one no `new`."""

    old: Version | None
    new: Version | None

    @property
    def pair(self) -> BlobPair:
        """The blobs to compare. git gives the text of a new file as if it were deleted."""
        first, *second = (version[1] for version in self if version)
        return first, second[0] if second else None


class Changed(NamedTuple):
    span: Span
    added: int
    deleted: int


class _Place(NamedTuple):
    version: Version
    header: int
    end: int
    kept: int
    """How many of the function's lines are there."""


class Undoing:
    """Takes back one commit."""

    def __init__(self, steps: Sequence[Step], patches: Mapping[BlobPair, Patch]) -> None:
        self._patches = {step: patches[step.pair] for step in steps if step.pair in patches}
        self._texts: dict[tuple[Step, bool], dict[int, bytes]] = {}

    def carry(
        self, step: Step, spans: Sequence[Span], names: Sequence[bytes]
    ) -> tuple[dict[Version, list[Span]], list[Changed]]:
        """The earlier spans of a file's functions, by the version that had them; and those that changed."""
        earlier: dict[Version, list[Span]] = defaultdict(list)
        if step not in self._patches:
            return earlier, []
        hunks = self._patches[step].hunks if step.old else []
        stops = [hunk.new.stop for hunk in hunks]
        starts = [hunk.new.start for hunk in hunks] + [1 << 62]
        shifts = [0] + [hunk.old.stop - hunk.new.stop for hunk in hunks]
        changed = []
        for span in spans:
            header, end, number = span
            at = bisect_right(stops, header)
            if step.old and end < starts[at]:
                earlier[step.old].append((header + shifts[at], end + shifts[at], number))
                continue
            if step.old and header < starts[at]:
                place: _Place | None = self._in_place(step, span, header + shifts[at])
            else:
                place = self._by_name(step, span, names[number]) or self._renamed(step, span)
            if place:
                earlier[place.version].append((place.header, place.end, number))
            kept, length = (place.kept, place.end + 1 - place.header) if place else (0, 0)
            changed.append(Changed(span, end + 1 - header - kept, max(0, length - kept)))
        return earlier, list(_without_inner(changed))

    def _in_place(self, step: Step, span: Span, old_header: int) -> _Place:
        """For a function that stayed where it was."""
        assert step.old
        header, end, _ = span
        hunks = self._patches[step].hunks
        kept, old_end = end + 1 - header, end
        for old, new in hunks:
            if new.start > end:
                break
            kept -= max(0, min(new.stop, end + 1) - max(new.start, header))
            # Of a hunk that runs on past the function, as much is its own on both sides.
            is_inside = new.stop <= end + 1
            old_end = (
                end + old.stop - new.stop if is_inside else min(old.stop - 1, end + old.start - new.start)
            )
        return _Place(step.old, old_header, max(old_header, old_end), kept)

    def _by_name(self, step: Step, span: Span, name: bytes) -> _Place | None:
        """For a function whose header is new: the removed one of its name that has most of its lines."""
        if not (namesakes := self._removed_words.get(name, ())):
            return None
        header, end, _ = span
        added = self._lines(step, added=True)
        own = [added[line] for line in range(header, end + 1) if line in added]
        best: tuple[float, _Place | None] = 0, None
        for other, line in sorted(namesakes, key=lambda one: one[0] != step)[:_MOST_NAMESAKES]:
            assert other.old
            removed = self._lines(other, added=False)
            likeness = fuzz.ratio(removed[line], own[0])
            if other == step and line in self._patches[step].hunk_at(header).old and len(own) <= end - header:
                place, share = self._in_place(step, span, line), 1.0
            else:
                place, share = _moved(other.old, removed, line, own)
                if share == 1 and likeness == 100 and place.end - line <= end - header:
                    # git may have paired its braces with those of another function.
                    place = _Place(other.old, line, line + end - header, end + 1 - header)
            is_it = share >= _LEAST_MOVED_SHARE or (other == step and likeness >= _SAME_HEADER)
            if is_it and likeness >= 50 and share + likeness / 100 > best[0]:
                best = share + likeness / 100, place
        return best[1]

    def _renamed(self, step: Step, span: Span) -> _Place | None:
        """For a function that has another header over mostly the same body."""
        if not step.old:
            return None
        header, end, _ = span
        old, new = self._patches[step].hunk_at(header)
        if not old:
            return None
        removed, text = self._lines(step, added=False), self._lines(step, added=True)[header]
        # The hunk may hold much that stands before the function.
        nearest = old[-(new.stop - header) - 3 :]
        place = self._in_place(step, span, max(nearest, key=lambda line: fuzz.ratio(removed[line], text)))
        return place if place.kept >= max(1 + (end - header > 1), (end - header) / 2) else None

    def _lines(self, step: Step, added: bool) -> dict[int, bytes]:
        """The added or the removed lines by number, without spaces at their ends."""
        if (step, added) not in self._texts:
            patch = self._patches[step]
            lines = patch.added() if added and step.old else patch.removed()
            self._texts[step, added] = {
                number: line.strip()[:LONGEST_COMPARED] for number, line in lines.items()
            }
        return self._texts[step, added]

    @cached_property
    def _removed_words(self) -> dict[bytes, list[tuple[Step, int]]]:
        places = defaultdict(list)
        for step in self._patches:
            for number, line in self._lines(step, added=False).items() if step.old else ():
                for word in _WORD.findall(line):
                    places[word].append((step, number))
        return places


def _moved(
    version: Version, removed: Mapping[int, bytes], header: int, own: Sequence[bytes]
) -> tuple[_Place, float]:
    """A function among the removed lines from a header on, and the share of its body that is there."""
    lines = [removed.get(line) for line in range(header, header + 2 * len(own) + 2)]
    at, end, found = 0, header, []
    for text in own:
        # A brace or an empty line is looked for only next, since one can be found anywhere.
        ahead = lines[at : at + (2 if len(text) < 4 else _LOOK_AHEAD)]
        if text in ahead:
            at += ahead.index(text) + 1
            end = header + at - 1
            found.append(text)
    body = [text for text in own[1:] if len(text) >= 4] or own
    share = sum(map(set(found).__contains__, body)) / len(body)
    return _Place(version, header, end if share >= 0.8 else header + len(own) - 1, len(found)), share


def _without_inner(changed: list[Changed]) -> Iterator[Changed]:
    """A change counts for the innermost function only."""
    ordered = sorted(changed, key=lambda one: (one.span[0], -one.span[1]))
    counts = [[added, deleted] for _, added, deleted in ordered]
    around: list[int] = []
    for index, (span, added, deleted) in enumerate(ordered):
        while around and ordered[around[-1]].span[1] < span[1]:
            around.pop()
        if around:
            counts[around[-1]][0] -= added
            counts[around[-1]][1] -= deleted
        around.append(index)
    for (span, *_), (added, deleted) in zip(ordered, counts, strict=True):
        if added > 0 or deleted > 0:
            yield Changed(span, max(0, added), max(0, deleted))
