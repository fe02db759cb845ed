"""Read a version of a file by reading only what differs from a version that was read before it.

The stretches that both have, from one boundary to another, are left out. The rest is read as any file is, and
what was known of each stretch is put back. That is done only if the rest has a boundary in the same context
wherever a stretch was left out, so the result is that of reading the whole.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise, starmap
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from cachetools import LRUCache

from labelkit.source.code import Code, Located, SourceCode, parse
from labelkit.source.functions import Function
from labelkit.source.languages import language_of
from labelkit.source.skeleton import ESCAPE, LITERAL, SOFT_BREAK, Skeleton
from labelkit.source.style import without_style

_SMALLEST_FILE = 2000
_SMALLEST_WITHOUT_A_PARSER = 20_000
_SHORTEST_PIECE = 300
_ATTEMPTS = 2
# Each may run through the whole file.
_MOST_SEARCHES = 1000
_MOST_STEPS = 50
_KEPT_BYTES = 5 << 20
_MOST_BRANCHES = 3
_SHARE_READ_ON_A_BRANCH = 0.2
_SAMPLES, _SAMPLE_BYTES = 12, 500
# A file that is noted may keep its tree, which takes many times its size.
_LARGEST_NOTED = 1 << 20

_Piece = tuple[int, int, Hashable]
"""A boundary's offset, the distance to the next one in its block or else 0, and its context."""


@dataclass(slots=True)
class _Stretch:
    """Text that two versions share."""

    own_start: int
    start: int
    """Its offsets in the earlier version and in the new one."""
    size: int
    context: Hashable


class _Gap(NamedTuple):
    """A stretch of the earlier version that is left out of the new one."""

    offsets: range
    lines: range
    """Both as in the earlier version."""
    offset: int
    line: int
    """Both as in the rest."""


def parse_version(path: str, data: bytes) -> Code:
    """As `parse`, but far quicker if this process has just read a similar version of that file."""
    if not isinstance(code := _recall(path, data) or parse(path, data), SourceCode):
        return code
    return _noted(code if _is_read(code) or not _is_worth_dividing(code) else _by_its_changes(code))


def parse_whole(path: str, data: bytes) -> Code:
    """As `parse`, for a caller that needs the tree. The file's next version can start from it."""
    code = parse(path, data)
    return _noted(code) if isinstance(code, SourceCode) else code


def parse_cheaply(path: str, data: bytes) -> Code:
    """For a caller that asks for no functions. It runs no parser where the language needs none for that."""
    language = language_of(path)
    by_pattern = language and language.lexical and not language.blocks
    if language and by_pattern and (language.functions or len(data) < _SMALLEST_WITHOUT_A_PARSER):
        return _recall(path, data) or parse(path, data)
    return parse_version(path, data)


def _recall(path: str, data: bytes) -> SourceCode | None:
    return next((code for code in _just_read if code._data == data and code.path == path), None)


def _noted(code: SourceCode) -> SourceCode:
    if code not in _just_read and len(code.source) < _LARGEST_NOTED:
        _just_read.append(code)
    return code


def _is_read(code: SourceCode) -> bool:
    return "_functions_and_decisions" in vars(code)


def _is_worth_dividing(code: SourceCode) -> bool:
    return len(code.source) >= _SMALLEST_FILE and not code.has_lone_returns


def _by_its_changes(code: SourceCode) -> SourceCode:
    name = code.path.rpartition("/")[2]
    kept = _latest.pop(name, [])
    last = _just_read[-1] if _just_read else code
    is_fresh = last.path == code.path and not isinstance(last, _Version) and _is_read(last)
    if is_fresh and (divided := _divided(last)):
        kept.insert(0, divided)
    if len(kept) > 1:
        kept.sort(key=lambda known: -known.likeness(code.source))
    if version := (kept and kept[0].edited_into(code)) or _divided(code):
        # A version that is far from the new one may be that of another branch, whose turn comes again.
        if version in kept or version.bytes_read < _SHARE_READ_ON_A_BRANCH * len(code.source):
            del kept[0]
        kept = [version, *kept][:_MOST_BRANCHES]
    _latest[name] = kept
    return version or code


def _divided(code: SourceCode) -> "_Version | None":
    if not (_is_worth_dividing(code) and code.is_divisible):
        return None
    version = _Version(code, code)
    if "_unstyled_twin" in vars(code) and "located" in vars(code.unstyled):
        version.unstyled.located = code.unstyled.located
    return version


class _Unstyled(SourceCode):
    def __init__(self, styled: SourceCode) -> None:
        self._take_text_of(styled)
        self._styled = styled._skeleton_and_depths
        self._recipes: dict[str, tuple[Any, list[tuple[_Filler, _Unstyled]]]] = {}
        """For a property: its value in some earlier version, and the gaps and the rest of each one since."""

    def follow(self, earlier: "_Unstyled", gaps: "_Filler", rest: "_Unstyled") -> None:
        """Note how to reuse what was worked out for earlier versions. All else follows from the skeleton."""
        for name in ("lines", "located"):
            known, steps = earlier._recipes.get(name) or (vars(earlier).get(name), [])
            steps = [*steps, (gaps, rest)]
            is_quicker = sum(len(one.source) for _, one in steps) < len(self.source)
            if known and is_quicker and len(steps) <= _MOST_STEPS:
                self._recipes[name] = known, steps

    @cached_property
    def lines(self) -> list[bytes]:
        if "lines" not in self._recipes:
            return super().lines
        lines, steps = self._recipes.pop("lines")
        for gaps, rest in steps:
            lines = gaps.fill(rest.lines, lines)
        return lines

    @cached_property
    def located(self) -> Located:
        if "located" not in self._recipes:
            return super().located
        located, steps = self._recipes.pop("located")
        for gaps, rest in steps:
            located = _fill_statements(rest.located, located, gaps)
        return located

    @cached_property
    def _skeleton_and_depths(self) -> tuple[Skeleton, list[int]]:
        return without_style(self.language, self._styled[0]), self._styled[1]


class _Version(SourceCode):
    """It keeps no parse tree, which takes many times the memory of all else."""

    def __init__(self, whole: SourceCode, read: SourceCode, gaps: Sequence[_Gap] = ()) -> None:
        """It has the text of `whole`, and starts with what is known of `read`."""
        self._take_text_of(whole)
        self._skeleton_and_depths, self.misparsed = read._skeleton_and_depths, read.misparsed
        self._functions_and_decisions, self._unparsed_lines = read._functions_and_decisions, []
        self._skeleton_lines = _lines_with_ends(read.skeleton.text)
        self._pieces = _pieces(read, [gap.offset for gap in gaps])
        self.bytes_read = len(read.source)

    @cached_property
    def unstyled(self) -> _Unstyled:
        return _Unstyled(self)

    def likeness(self, source: bytes) -> int:
        """How many samples of our text another version has."""
        step = len(self.source) // _SAMPLES
        return sum(self.source[at : at + _SAMPLE_BYTES] in source for at in range(0, step * _SAMPLES, step))

    def edited_into(self, code: SourceCode) -> "_Version | None":
        if code.source == self.source:
            return self
        code.check_nesting()
        shared = self._shared_with(code.source)
        for _ in range(_ATTEMPTS):
            if not shared:
                break
            text, gaps = self._without(shared, code.source)
            rest = SourceCode(code.path, text, code.language)
            if rest.source != text or not rest.is_divisible:
                break
            version = _Version(code, rest, gaps)
            contexts = {offset: context for offset, _, context in version._pieces}
            depths, own_depths = rest._skeleton_and_depths[1], self._skeleton_and_depths[1]
            shared = [
                stretch
                for stretch, gap in zip(shared, gaps, strict=True)
                if contexts.get(gap.offset) == stretch.context
                and (not depths or depths[gap.line] == own_depths[gap.lines.stop])
            ]
            if len(shared) == len(gaps):
                version._fill(gaps, self, rest)
                return version
        return None

    def _shared_with(self, source: bytes) -> list[_Stretch]:
        """The runs of our pieces that another version has too, in its order."""
        own = self.source
        runs: list[_Stretch] = []
        own_done = done = searches = 0
        for start, size, context in self._pieces:
            if size and start >= own_done:
                # How a piece ends can depend on the line that follows it.
                piece = own[start - 1 : own.find(b"\n", start + size) + 1 or None]
                if start == own_done and context == runs[-1].context and source.startswith(piece, done - 1):
                    runs[-1].size += size
                elif (searches := searches + 1) > _MOST_SEARCHES:
                    break
                elif found := source.find(piece, max(0, done - 1)) + 1 or source.rfind(piece, 0, done) + 1:
                    runs.append(_Stretch(start, done := found, size, context))
                else:
                    continue
                own_done, done = start + size, done + size
        apart: list[_Stretch] = []
        for run in sorted(runs, key=attrgetter("start")):
            if not apart or run.start >= apart[-1].start + apart[-1].size:
                apart.append(run)
            elif run.size > apart[-1].size:
                apart[-1] = run
        return apart

    def _without(self, shared: list[_Stretch], source: bytes) -> tuple[bytes, list[_Gap]]:
        """What is left of the other version, and the gaps in it."""
        ranges = [range(stretch.own_start, stretch.own_start + stretch.size) for stretch in shared]
        parts, gaps = [], []
        done = offset = line = 0
        for stretch, offsets, lines in zip(
            shared, ranges, _counted(partial(self.source.count, b"\n"), ranges), strict=True
        ):
            parts.append(source[done : stretch.start])
            done, offset, line = (
                stretch.start + stretch.size,
                offset + len(parts[-1]),
                line + parts[-1].count(b"\n"),
            )
            gaps.append(_Gap(offsets, lines, offset, line))
        return b"".join([*parts, source[done:]]), gaps

    def _fill(self, gaps: Sequence[_Gap], earlier: "_Version", rest: SourceCode) -> None:
        lines = _Filler([(gap.line, gap.lines) for gap in gaps])
        (skeleton, depths), (known, known_depths) = self._skeleton_and_depths, earlier._skeleton_and_depths
        places = _counted(self._count_literals, [range(gap.line) for gap in gaps])
        held = _counted(earlier._count_literals, [gap.lines for gap in gaps])
        literals = _Filler([(place.stop, own) for place, own in zip(places, held, strict=True)])
        self._skeleton_lines = lines.fill(self._skeleton_lines, earlier._skeleton_lines)
        self._skeleton_and_depths = (
            Skeleton(b"".join(self._skeleton_lines), literals.fill(skeleton.literals, known.literals)),
            lines.fill(depths, known_depths),
        )
        self._fill_functions(lines, earlier)
        self._fill_pieces(_Filler([(gap.offset, gap.offsets) for gap in gaps]), earlier)

        self.unstyled.follow(earlier.unstyled, lines, _Unstyled(rest))

    def _count_literals(self, start: int, stop: int) -> int:
        return b"".join(self._skeleton_lines[start:stop]).count(LITERAL)

    def _fill_functions(self, lines: "_Filler", earlier: "_Version") -> None:
        (own, decisions), (known, known_decisions) = (
            self._functions_and_decisions,
            earlier._functions_and_decisions,
        )
        first = attrgetter("first")
        for line, gap in lines.gaps if known_decisions else ():
            # The function around a gap has the decisions in it that belong to no function in it.
            if around := [function for function in own if function.first < line <= function.last]:
                inner = known[
                    bisect_left(known, gap.start, key=first) : bisect_left(known, gap.stop, key=first)
                ]
                count = bisect_left(known_decisions, gap.stop) - bisect_left(known_decisions, gap.start)
                around[-1].complexity += count - sum(max(0, function.complexity - 1) for function in inner)
        for function in own:
            function.last += lines.added_before(function.last) - lines.added_before(function.first)
        self._functions_and_decisions = (
            lines.fill_sorted(own, known, first, _moved_functions),
            lines.fill_sorted(decisions, known_decisions, None, _moved_lines),
        )

    def _fill_pieces(self, offsets: "_Filler", earlier: "_Version") -> None:
        added = offsets.added_before
        own = [
            (at, size and size + added(at + size - 1) - added(at), context)
            for at, size, context in self._pieces
        ]
        self._pieces = offsets.fill_sorted(own, earlier._pieces, itemgetter(0), _moved_pieces)


class _Filler:
    """Puts ranges of an earlier list into a new one, each before a position."""

    def __init__(self, gaps: list[tuple[int, range]]) -> None:
        self.gaps = gaps
        self._places = [place for place, _ in gaps]
        self._added = list(accumulate((len(gap) for _, gap in gaps), initial=0))

    def added_before(self, position: int) -> int:
        return self._added[bisect_right(self._places, position)]

    def fill(self, own: list, earlier: list) -> list:
        filled, done = [], 0
        for place, gap in self.gaps:
            filled += own[done:place]
            filled += earlier[gap.start : gap.stop]
            done = place
        return filled + own[done:]

    def among(self, own: list, earlier: list, key: Any) -> "_Filler":
        """The same gaps, in lists whose items are in the order of the positions that `key` gives them."""
        return _Filler(
            [
                (
                    bisect_left(own, place, key=key),
                    range(bisect_left(earlier, gap.start, key=key), bisect_left(earlier, gap.stop, key=key)),
                )
                for place, gap in self.gaps
            ]
        )

    def fill_sorted(self, own: list, earlier: list, key: Any, moved: Callable[[list, int], list]) -> list:
        """For such lists. `moved` gives items with a number added to their positions."""
        filled, done = [], 0
        for (place, gap), (index, items), added in zip(
            self.gaps, self.among(own, earlier, key).gaps, self._added, strict=False
        ):
            shared, shift = earlier[items.start : items.stop], place + added - gap.start
            filled += moved(own[done:index], added)
            filled += moved(shared, shift) if shift else shared
            done = index
        return filled + moved(own[done:], self._added[-1])


def _fill_statements(own: Located, earlier: Located, lines: _Filler) -> Located:
    statements = lines.among(own.firsts, earlier.firsts, None)
    return Located(
        statements.fill(own.statements, earlier.statements),
        statements.fill(own.fingerprints, earlier.fingerprints),
        lines.fill_sorted(own.firsts, earlier.firsts, None, _moved_lines),
        lines.fill_sorted(own.lasts, earlier.lasts, None, _moved_lines),
    )


def _moved_lines(lines: list[int], by: int) -> list[int]:
    return [line + by for line in lines]


def _moved_pieces(pieces: list[_Piece], by: int) -> list[_Piece]:
    return [(offset + by, size, context) for offset, size, context in pieces]


def _moved_functions(functions: list[Function], by: int) -> list[Function]:
    return [
        Function(
            f.name, f.first + by, f.header + by, f.last + by, f.parameters, f.complexity, f.parameter_types
        )
        for f in functions
    ]


def _lines_with_ends(skeleton: bytes) -> list[bytes]:
    """`splitlines` would take a soft break and a hard one for one end. ESCAPE is never doubled."""
    marked = skeleton.replace(b"\n", b"\n" + 2 * ESCAPE).replace(SOFT_BREAK, SOFT_BREAK + 2 * ESCAPE)
    return marked.split(2 * ESCAPE)


def _counted(count: Callable[[int, int], int], ranges: list[range]) -> list[range]:
    """Each range's ends as how many things lie before them. `count` gives those between two positions."""
    ends = sorted({0, *(end for one in ranges for end in (one.start, one.stop))})
    before = dict(zip(ends, accumulate(starmap(count, pairwise(ends)), initial=0), strict=True))
    return [range(before[one.start], before[one.stop]) for one in ranges]


def _pieces(code: SourceCode, wanted: list[int]) -> list[_Piece]:
    pieces: list[_Piece] = []
    latest: dict[Hashable, int] = {}
    """The last piece of each open block, the innermost last."""
    kept = set(wanted)
    for offset, block, context in sorted(code.boundaries(wanted), key=itemgetter(0)):
        if block in latest:
            start = pieces[latest[block]][0]
            if offset - start < _SHORTEST_PIECE and offset not in kept:
                continue
            pieces[latest[block]] = start, offset - start, context
            # Two pieces may nest, but must not overlap.
            while latest.popitem()[0] != block:
                pass
        latest[block] = len(pieces)
        pieces.append((offset, 0, context))
    return pieces


_latest: LRUCache[str, list[_Version]] = LRUCache(
    _KEPT_BYTES, lambda versions: min(1 + sum(len(one.source) for one in versions), _KEPT_BYTES)
)
"""By the file's name, which a move mostly keeps."""
_just_read: deque[SourceCode] = deque(maxlen=2)
"""Both sides of an edit, which the next analysis may take again."""
