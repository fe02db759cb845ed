"""The ten columns of size and complexity that every language has."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

SIZE_FEATURES = ("loc", "stms", "NMIMP", "NumPara", "WMC", "AvgWMC", "CCMax", "SDMC", "NTM", "AvgSLOC")
_DECIMALS = 6


class FunctionSize(NamedTuple):
    line: int
    code_lines: int
    parameters: int
    complexity: int


class Sizes(NamedTuple):
    loc: int
    statements: int | None
    functions: list[FunctionSize] | None


class CodeLines:
    """Counts the lines that hold code in any stretch of a file."""

    def __init__(self, lines: Sequence[bytes]) -> None:
        self._before = list(accumulate(map(bool, map(bytes.strip, lines)), initial=0))
        self.total = self._before[-1]

    def between(self, first: int, last: int) -> int:
        return self._before[last + 1] - self._before[first]


def rounded(value: float) -> float:
    """Coarse enough that every platform's logarithm gives the same digits."""
    return round(value, _DECIMALS)


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


def size_values(sizes: Sizes) -> tuple[float | None, ...]:
    """The values of SIZE_FEATURES."""
    loc, statements, functions = sizes
    if functions is None:
        return (loc, statements, *[None] * (len(SIZE_FEATURES) - 2))
    count = len(functions)
    complexities = [function.complexity for function in functions]
    total = sum(complexities)
    spread = count * sum(complexity**2 for complexity in complexities) - total**2
    return (
        loc,
        statements,
        count,
        sum(function.parameters for function in functions),
        total,
        rounded(ratio(total, count)),
        max(complexities, default=0),
        rounded(ratio(math.sqrt(spread), count)),
        sum(complexity <= 1 for complexity in complexities),
        rounded(ratio(sum(function.code_lines for function in functions), count)),
    )
