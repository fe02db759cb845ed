"""One version of a file as faults are found and matched in it: its statements, their lines, its functions."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from labelkit.runtime.packing import pack, unpack
from labelkit.source.code import Code
from labelkit.source.limits import SourceTooLarge

MAX_STATEMENTS = 60_000
"""Aligning two versions takes time and memory in proportion to the product of their lengths."""

_OPENS_A_BLOCK = re.compile(
    rb".*\{|(?:class|def|async|if|elif|else|for|while|with|try|except|finally)\b.*:", re.DOTALL
)

Packed = tuple[bytes, bytes]
"""The fingerprints, and all else compressed. Most versions are never looked at more closely."""


class Function(NamedTuple):
    name: str
    start: int
    stop: int
    """Positions of statements, as in a slice."""


def pack_outline(code: Code, *, with_functions: bool = True) -> Packed:
    return CodeOutline(code, with_functions=with_functions).packed


class Outline:
    """Statements are without comments, layout, imports and style, and their positions count from 0."""

    def __init__(self, packed: Packed) -> None:
        self.packed = packed
        self.fingerprints = array("I", packed[0])

    def __len__(self) -> int:
        return len(self.fingerprints)

    @cached_property
    def text(self) -> bytes:
        return self._details[0]

    @cached_property
    def spells(self) -> Callable[[bytes], bool]:
        """Whether a name is in the text."""
        return cache(self.text.__contains__)

    @cached_property
    def statements(self) -> list[bytes]:
        parts = self.text.split(b"\0") if self.text else []
        # A file that is not text may hold the separator itself.
        return parts if len(parts) == len(self) else [b"%x" % mark for mark in self.fingerprints]

    @cached_property
    def positions(self) -> dict[int, list[int]]:
        """Where each fingerprint stands."""
        positions: dict[int, list[int]] = {}
        for position, mark in enumerate(self.fingerprints):
            positions.setdefault(mark, []).append(position)
        return positions

    @cached_property
    def counts(self) -> Counter[int]:
        """How often each stands, which is far quicker to get."""
        return Counter(self.fingerprints)

    @cached_property
    def functions(self) -> list[Function]:
        return [Function(*function) for function in self._details[3]]

    def function_at(self, position: int) -> Function | None:
        """The innermost named function that holds a statement."""
        return next((one for one in reversed(self.functions) if one.start <= position < one.stop), None)

    def function_around(self, position: int) -> Function | None:
        """The one that holds the gap before a statement."""
        return next((one for one in reversed(self.functions) if one.start < position < one.stop), None)

    def block_around(self, position: int, among: range) -> range:
        """The statements of the block that holds the gap before a statement, as far as they are `among`."""

        def edge(positions: range, outwards: int) -> int | None:
            steps = (
                bool(_OPENS_A_BLOCK.fullmatch(self.statements[at])) - (not self.fingerprints[at])
                for at in positions
            )
            depths = zip(positions, accumulate(steps), strict=True)
            return next((at for at, depth in depths if depth == outwards), None)

        header = edge(range(position - 1, among.start - 1, -1), 1)
        if header is None:
            return among
        return range(header, edge(range(position, among.stop), -1) or among.stop)

    def lines(self, position: int) -> range:
        """A statement's lines, from 0."""
        firsts, lasts = (memoryview(part).cast("I") for part in self._details[1:3])
        return range(firsts[position], lasts[position] + 1)

    @cached_property
    def _details(self) -> tuple:
        return unpack(self.packed[1])


class CodeOutline(Outline):
    """Made from the code itself, and packed only if that is asked for."""

    def __init__(self, code: Code, *, with_functions: bool = True) -> None:
        self._located = self.statements, marks, firsts, lasts = code.unstyled.located
        if len(marks) > MAX_STATEMENTS:
            raise SourceTooLarge(f"it has more than {MAX_STATEMENTS:,} statements")
        self.fingerprints = array("I", marks)
        self._functions = [
            (name, bisect_left(lasts, start), bisect_right(firsts, end))
            for name, start, end in (code.functions if with_functions else ())
        ]

    @cached_property
    def functions(self) -> list[Function]:
        return list(map(Function._make, self._functions))

    @cached_property
    def packed(self) -> Packed:  # type: ignore[override]
        statements, _, firsts, lasts = self._located
        details = (
            b"\0".join(statements),
            array("I", firsts).tobytes(),
            array("I", lasts).tobytes(),
            self._functions,
        )
        return self.fingerprints.tobytes(), pack(details)
