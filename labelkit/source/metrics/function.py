"""The size and complexity of each function, the same in every language.

A function's own lines are those that no named function inside it holds.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from labelkit.source.code import Code, SourceCode
from labelkit.source.grammars import fixed_tokens
from labelkit.source.skeleton import plain_lines
from labelkit.source.statements import count_statements

FUNCTION_FEATURES = (
    "loc",
    "stms",
    "complexity",
    "parameters",
    "nesting",
    "calls",
    "distinct_names",
    "comment_lines",
)

_NAME = re.compile(rb"\b[A-Za-z_]\w*+")
_CALL = re.compile(rb"\b([A-Za-z_]\w*+)!? ?\(")


class MeasuredFunction(NamedTuple):
    name: str
    start: int
    header: int
    """The line of its name. Lines count from 0."""
    end: int
    hash: str
    values: tuple[int, ...]
    """Of FUNCTION_FEATURES."""

    @property
    def loc(self) -> int:
        return self.values[0]

    @property
    def parameters(self) -> int:
        return self.values[3]


def innermost(spans: Iterable[tuple[int, int]], lines: int) -> list[int]:
    """For each line, the index of the last of these spans that holds it, or -1."""
    owners = [-1] * lines
    for index, (first, last) in enumerate(spans):
        owners[first : last + 1] = [index] * (last + 1 - first)
    return owners


def measure_functions(code: Code) -> list[MeasuredFunction]:
    """Of a file that parsed cleanly."""
    if not isinstance(code, SourceCode) or not code.functions:
        return []
    named = [function for function in code.all_functions if function.name and function.complexity]
    plain, written = plain_lines(code.skeleton), code.source.split(b"\n")
    owners = innermost(((function.first, function.last) for function in named), len(plain))
    # One more of each, for what lies in no function.
    lines: list[list[bytes]] = [[] for _ in range(len(named) + 1)]
    statements: list[list[bytes]] = [[] for _ in lines]
    indents: list[list[int]] = [[] for _ in lines]
    comments, decisions = [0] * len(lines), [0] * len(lines)
    for owner, line, as_written in zip(owners, plain, written, strict=False):
        if line.strip():
            lines[owner].append(line)
        elif as_written.strip():
            comments[owner] += 1
    for statement, (first, _) in zip(code.statements, code.statement_lines, strict=True):
        statements[owners[first]].append(statement)
        line = written[first].expandtabs(4)
        indents[owners[first]].append(len(line) - len(line.lstrip()))
    for function in code.all_functions:
        if function.complexity and not function.name:
            decisions[owners[function.first]] += function.complexity - 1

    keywords = fixed_tokens(code.language)
    measured = []
    for index, (function, (name, start, end)) in enumerate(zip(named, code.functions, strict=True)):
        text = b"\n".join(lines[index])
        called = [callee for callee in _CALL.findall(text) if callee not in keywords]
        values = (
            max(1, len(lines[index])),
            count_statements(statements[index]),
            function.complexity + decisions[index],
            function.parameters,
            _nesting(indents[index]),
            # Its header looks like a call.
            len(called) - (bool(called) and called[0] in name.encode()),
            len(set(_NAME.findall(text)).difference(keywords)),
            comments[index],
        )
        header = min(end, start + max(0, function.header - function.first))
        measured.append(MeasuredFunction(name, start, header, end, code.function_hashes[name], values))
    return measured


def _nesting(indents: list[int]) -> int:
    """How many levels of indentation lie below that of a function's body."""
    levels: list[int] = []
    deepest = 0
    for indent in indents:
        levels[bisect_left(levels, indent) :] = [indent]
        deepest = max(deepest, len(levels))
    return max(0, deepest - 2)
