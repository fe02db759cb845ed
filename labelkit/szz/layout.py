"""See through layout: each file's lines of code, and which lines of two versions hold the same code."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from labelkit.history import FileAt
from labelkit.history.blobs import Blobs
from labelkit.history.patches import Hunk, Patch
from labelkit.history.revisions import Revision
from labelkit.runtime.packing import pack, unpack
from labelkit.source import language_of
from labelkit.source.analysis import Analyser
from labelkit.source.versions import parse_cheaply

T = TypeVar("T")

_KEPT_LINES = 400_000
_ITEMS_AT_ONCE = 32
_LARGEST_READ_AHEAD = 1 << 20


class CodeLines:
    """Keeps the most recently used files, since a revision is met as the old side and then as the new."""

    def __init__(self, blobs: Blobs, analyser: Analyser) -> None:
        self._blobs = blobs
        self.analyser = analyser
        self._kept: LRUCache[tuple[str, object], list[bytes]] = LRUCache(_KEPT_LINES, _weight)

    def of(self, file: FileAt | Revision | None) -> list[bytes]:
        """One item for each line of the file, which is empty for a blank line or a comment."""
        if not file:
            return []
        key = _key(file)
        if key not in self._kept:
            self._load([file])
        return self._kept[key]

    def ahead_of(
        self, items: Sequence[T], files: Callable[[T], Iterable[FileAt | Revision | None]]
    ) -> Iterator[T]:
        """Yield the items, reading the files that they need in batches, since each call to git is a wait."""
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            batch = items[start : start + _ITEMS_AT_ONCE]
            wanted = {_key(file): file for item in batch for file in files(item) if file}
            missing = [file for key, file in wanted.items() if key not in self._kept]
            sizes = self._blobs.sizes(file.blob for file in missing)
            self._load([file for file in missing if sizes.get(file.blob, 0) <= _LARGEST_READ_AHEAD])
            yield from batch

    def _load(self, files: Sequence[FileAt | Revision]) -> None:
        jobs: dict[bool, list[tuple[str, str]]] = {True: [], False: []}
        for file in files:
            if (language := language_of(file.path)) and (file.path, file.blob) not in self.analyser.skipped:
                jobs[bool(language.lexical)].append((file.path, file.blob))
        lines: dict[tuple[str, ...], bytes] = {}
        for is_lexical, own in jobs.items():
            lines |= self.analyser.analyse(pack_code_lines, own, None, here=is_lexical) if own else {}
        texts = self._blobs.contents(file.blob for file in files if (file.path, file.blob) not in lines)
        for file in files:
            known = lines.get((file.path, file.blob))
            self._kept[_key(file)] = (
                _text_lines(texts.get(file.blob, b"")) if known is None else unpack(known)
            )


def code_lines(path: str, content: bytes) -> list[bytes]:
    return parse_cheaply(path, content).unstyled.lines


def pack_code_lines(path: str, content: bytes) -> bytes:
    return pack(code_lines(path, content))


def _weight(lines: list[bytes]) -> int:
    return min(len(lines) + 1, _KEPT_LINES // 4)


def _key(file: FileAt | Revision) -> tuple[str, object]:
    return file.blob, language_of(file.path)


def _text_lines(data: bytes) -> list[bytes]:
    """For text whose comments are not known. Each run of spaces counts as one."""
    marked = data.replace(b"\0", b"\1").removesuffix(b"\n").replace(b"\n", b"\0")
    spaced = b" ".join(marked.split()).replace(b" \0", b"\0").replace(b"\0 ", b"\0")
    return spaced.split(b"\0") if data else []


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


class CodeHunk(NamedTuple):
    """A hunk, and the lines on each side whose code really changed."""

    hunk: Hunk
    removed: list[int]
    added: list[int]


def code_hunks(patch: Patch, old: list[bytes], new: list[bytes]) -> list[CodeHunk]:
    """The hunks that change more than layout and comments."""
    edits = []
    for region in regions(patch):
        kept = same_code(region, old, new)
        kept_old = {line for lines in kept.values() for line in lines}
        whole = span(region)
        old_stops = [hunk.old.start for hunk in region[1:]] + [whole.old.stop]
        new_stops = [hunk.new.start for hunk in region[1:]] + [whole.new.stop]
        for hunk, old_stop, new_stop in zip(region, old_stops, new_stops, strict=True):
            # A line between hunks has changed too if the fix commented it out, or git paired it wrongly.
            removed = [line for line in range(hunk.old.start, old_stop) if old[line] and line not in kept_old]
            added = [line for line in range(hunk.new.start, new_stop) if new[line] and line not in kept]
            if removed or added:
                edits.append(CodeHunk(hunk, removed, added))
    return edits
