"""The functions of C and C++, found by their braces.

A grammar cannot tell a macro from a type or a name, and fails on about half of all real files.
Braces are seldom hidden in macros, and the text before one says well enough what it opens.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from labelkit.source.boundaries import Boundary
from labelkit.source.functions import Function, LineIndex, qualified, text_of
from labelkit.source.patterns import WORD, nested
from labelkit.source.repairs import branch_changes, without_directives
from labelkit.source.skeleton import SOFT_BREAK

_LONGEST_HEADER = 20_000
_KEPT_HEADERS = 4096
_ANGLES = nested(b"<", b">", b"", depth=6)
_PARENTHESES = re.compile(nested(rb"\(", rb"\)", b"", depth=12))
_BRACES = re.compile(nested(rb"\{", rb"\}", b"", depth=12))
_TEMPLATE_ARGUMENTS = re.compile(rb"(?<!<)<(?![<=])(?:[^<>]++|(?<=-)>|<[<=]|>=(?=\s))*+>")
_TEMPLATE = re.compile(rb"(?:template\s*+%b\s*+)++" % _ANGLES)
_DELIMITER = re.compile(rb"[{};]")
_ENDS_A_LINE = re.compile(rb"[ \t]*+\n(?!\s*+[;,)])")
_NEXT_DIRECTIVE = re.compile(rb"\s*+\x01[^\x01]*+\x01")
_DECISION = re.compile(rb"[?ifwc](?:(?<=\?)|(?<!\w.)(?:(?<=i)f|(?<=f)or|(?<=w)hile|(?<=c)a(?:se|tch))\b)")

_OPERATOR = re.compile(rb"\boperator\b\s*+(?:\(\s*+\)|[\w\s:]++%b[\s*&]*+|[^(;]{1,200}+)(?=\s*+\()" % _ANGLES)
_NOISE = re.compile(
    rb"\[\[.*?\]\]|\b(?:public|protected|private|signals|Q_SIGNALS)\b[\w\s]{0,20}:(?!:)"
    rb"|\b(?:__attribute(?:__)?|__declspec|alignas|decltype|noexcept|throw|explicit|_Pragma"
    rb"|(?:__)?typeof(?:__)?)\s*+\(\s*+\)",
    re.DOTALL,
)
_NAME = rb"(?<!%b)(?:%b++\s*+::\s*+)*+~?%b++" % (WORD, WORD, WORD)
_CALL = re.compile(rb"(%b)\s*+(\(\s*+\))(\s*+[(\[])?" % _NAME)
_MACRO = re.compile(rb"[A-Z_][A-Z\d_]*+|__\w++")
_NAMESPACE = re.compile(rb"\bnamespace\b[\w\s:()]*+\Z|\bextern\s*+\x00\s*+\Z")
_TYPE = re.compile(
    rb"\b(?:class|struct|union|enum)\b(?!\s++(?:class|struct)\b)(?:\s++[A-Z_]\w*+\s*+\(\s*+\))?"
)
_LOCAL_TYPE = re.compile(rb"\s*+(?:class|struct|union)\b[^=(]*+")
_COLON = re.compile(rb"(?<!:):(?!:)")
_AFTER_PARAMETERS = re.compile(rb"\)[\w\s&]*?(?P<tail>->|\brequires\b|(?<!:):(?!:))")
_QUALIFIERS = re.compile(rb"(?:[\s&()\[\]]++|(?:const|volatile|noexcept|override|final|try|[A-Z_]\w*+)\b)*+")
_WITHOUT_BODY = re.compile(rb"=\s*+(?:default|delete)\s*+\Z")
_OLD_STYLE = re.compile(rb"\w\s*+\(\s*+\w++(?:\s*+,\s*+\w++)*+\s*+\)(?=\s*+\w[^;{}]*+;)")
_PARAMETER_NAME = re.compile(
    rb"(?<=[\w*&>.])(?<!\bconst)(?<!\bstruct)\s*+\b(?!(?:int|long|short|char|double|const)\b)\w++"
    rb"(?=\s*+(?:\[|\Z))"
)


class _Header(NamedTuple):
    """Offsets are those of the header's text."""

    name: slice
    parameters: slice
    is_macro: bool


@dataclass(eq=False)
class _Block:
    scope: str
    """The qualified name of the type or function that it lies in."""
    holds_declarations: bool = False
    function: Function | None = None
    resume: int | None = None
    """Where the declaration starts that goes on after the block, as it does after an initialiser."""


class CFile:
    """What the braces of a skeleton show."""

    def __init__(self, skeleton: bytes) -> None:
        self.functions: list[Function] = []
        self._skeleton = skeleton
        self._code = without_directives(skeleton).replace(SOFT_BREAK, b"\n")
        self._lines = LineIndex(self._code)
        self._ends: list[tuple[int, _Block, int]] = []
        """Where each declaration ends, its block, and how many braces before it were not understood."""
        self._doubts = self._last_brace = 0
        self.is_understood = self._read()

    def boundaries(self, source: bytes) -> Iterator[Boundary]:
        """After each declaration, and the directives after it. An `#if` or a doubtful brace parts a block."""
        lines, branches = LineIndex(source), branch_changes(self._skeleton)
        for end, block, doubts in self._ends:
            while True:
                if _ENDS_A_LINE.match(self._skeleton, end):
                    branch = branches[bisect_left(branches, (end,)) - 1][1]
                    yield Boundary(
                        lines.start_of(self._lines.of(end) + 1), (block, branch, doubts), block.scope
                    )
                if not (directive := _NEXT_DIRECTIVE.match(self._skeleton, end)):
                    break
                end = directive.end()

    def _read(self) -> bool:
        code, start, done = self._code, 0, 0
        blocks = [_Block("", holds_declarations=True)]
        self._ends.append((0, blocks[0], 0))
        for delimiter in _DELIMITER.finditer(code):
            block, position = blocks[-1], delimiter.start()
            if block.function and not block.holds_declarations:
                block.function.complexity += len(_DECISION.findall(code, done, position))
            start = max(start, position - _LONGEST_HEADER)
            resume = None
            if delimiter[0] == b"{":
                blocks.append(self._open(block, start, position))
            elif delimiter[0] == b"}":
                if len(blocks) == 1:
                    self._doubts += 1
                    continue
                resume, self._last_brace = blocks.pop().resume, position + 1
                if block.function:
                    block.function.last = self._lines.of(position)
            elif block.holds_declarations and _WITHOUT_BODY.search(code, start, position):
                text = code[start : code.rindex(b"=", start, position)]
                if header := _function_header(text, _outline(text)):
                    self._add(block, header, text, start, complexity=0).last = self._lines.of(position)
            done = position + 1
            start = done if resume is None else resume
            if resume is None and blocks[-1].holds_declarations and delimiter[0] != b"{":
                self._ends.append((done, blocks[-1], self._doubts))
        return not self._doubts and len(blocks) == 1

    def _go_on_from(self, start: int) -> None:
        """What seemed to end after this offset was part of a function."""
        while self._ends and self._ends[-1][0] > start:
            self._ends.pop()

    def _open(self, outer: _Block, start: int, brace: int) -> _Block:
        text = self._code[start:brace]
        if not outer.holds_declarations and not _LOCAL_TYPE.fullmatch(text):
            return _Block(outer.scope, function=outer.function)
        if not text.strip() and (old := list(_OLD_STYLE.finditer(self._code, self._last_brace, brace))):
            # Before C89, the parameters were declared between their list and the body.
            start = max(self._last_brace, self._code.rfind(b";", self._last_brace, old[-1].start()) + 1)
            text = self._code[start : old[-1].end()]
            self._go_on_from(start)
        self._last_brace = brace + 1
        outline = _outline(text)
        initialiser = _Block(outer.scope, resume=start if b"(" in text or b"<" in text else None)
        if b"=" in outline or text.count(b"(") > text.count(b")"):
            return initialiser
        if _NAMESPACE.search(outline):
            return _Block(outer.scope, holds_declarations=True)
        if (name := _type_name(outline)) is not None:
            return _Block(qualified(outer.scope, name), holds_declarations=True)
        if outline.split(b"(")[0].strip() == b"catch" and self.functions:
            self.functions[-1].complexity += 1
            self._go_on_from(self._lines.start_of(self.functions[-1].header))
            return _Block(outer.scope, function=self.functions[-1])
        tail = _AFTER_PARAMETERS.search(outline)
        if tail and tail["tail"] == b":" and not text.rstrip().endswith((b")", b"}", b"...")):
            return initialiser
        if header := _function_header(text, outline):
            function = self._add(outer, header, text, start, complexity=1)
            return _Block(function.name, function=function)
        following = _DELIMITER.search(self._code, brace + 1)
        if following and following[0] == b";" and not outline.rstrip().endswith(b"requires"):
            # Statements, under a header that is not understood.
            self._doubts += 1
        return initialiser

    def _add(self, outer: _Block, header: _Header, text: bytes, start: int, complexity: int) -> Function:
        parameters, types = _parameters_and_types(text[header.parameters])
        name = _dotted_name(text[header.name])
        if header.is_macro and name != outer.scope.rpartition(".")[2]:
            name += f"({', '.join(map(text_of, parameters))})"
        # Macros and labels may come before the function's own header.
        before = re.split(rb"\n\s*\n|(?<!:):\s*\n", text[: header.name.start])[-1].lstrip()
        first = self._lines.of(start + header.name.start - len(before))
        if template := _TEMPLATE.match(before):
            before = before[template.end() :]
        line = self._lines.of(start + header.name.start - len(before))
        function = Function(qualified(outer.scope, name), first, line, line, len(types), complexity, types)
        self.functions.append(function)
        return function


def _hollow(found: re.Match[bytes]) -> bytes:
    return b"(" + b" " * (len(found[0]) - 2) + b")"


def _blank(found: re.Match[bytes]) -> bytes:
    return b" " * len(found[0])


@lru_cache(_KEPT_HEADERS)
def _outline(header: bytes) -> bytes:
    """A header of the same length, with empty parentheses, and without attributes or template arguments."""
    header = _OPERATOR.sub(lambda name: b"o" * len(name[0]), header)
    header, count = _PARENTHESES.sub(_hollow, _BRACES.sub(_blank, header)), 1
    while count:
        header, count = _TEMPLATE_ARGUMENTS.subn(_blank, header)
    return _NOISE.sub(_blank, header)


@lru_cache(_KEPT_HEADERS)
def _type_name(outline: bytes) -> str | None:
    """None unless the header is a type's, and empty if that has no name."""
    keywords = list(_TYPE.finditer(outline))
    if not keywords:
        return None
    rest = _COLON.split(outline[keywords[-1].end() :])[0]
    if b"(" in rest:
        return None
    names = [name for name in re.findall(_NAME, rest) if name != b"final"]
    return _dotted_name(([name for name in names if not _MACRO.fullmatch(name)] or names or [b""])[-1])


@lru_cache(_KEPT_HEADERS)
def _function_header(text: bytes, outline: bytes) -> _Header | None:
    """Of the names before parentheses, the function's is the last that does not look like a macro's."""
    tail = _AFTER_PARAMETERS.search(outline)
    end = tail.start("tail") if tail else len(outline)
    calls = [call for call in _CALL.finditer(outline, 0, end) if call[1] != b"requires"]
    plain = [call for call in calls if not _MACRO.fullmatch(call[1])]
    if plain and not _QUALIFIERS.fullmatch(outline, plain[-1].end(), end):
        plain = []
    if not calls or not _QUALIFIERS.fullmatch(outline, calls[-1].end(), end):
        return None
    call = (plain or calls)[-1]
    inside = slice(call.start(2) + 1, call.end(2) - 1)
    if not call[3]:
        return _Header(
            slice(*call.span(1)), inside, not outline[: call.start()].strip(b" \t\n") and not plain
        )
    # The name is in parentheses: `int (max)(int a)`, or `int (*handler(int a))(char)`.
    if inner := _function_header(text[inside], _outline(text[inside])):
        name, listed = (slice(at.start + inside.start, at.stop + inside.start) for at in inner[:2])
        return _Header(name, listed, False)
    # A macro may make the name: `PREFIX(scan)(int a)`.
    name = slice(call.start(), call.end(2)) if call.end(1) == call.start(2) else inside
    return _Header(name, slice(call.end(), outline.find(b")", call.end())), False)


@lru_cache(_KEPT_HEADERS)
def _parameters_and_types(listed: bytes) -> tuple[list[bytes], list[str]]:
    parameters = _split(listed)
    return parameters, [
        text_of(_PARAMETER_NAME.sub(b"", each.partition(b"=")[0].strip())) for each in parameters
    ]


def _split(parameters: bytes) -> list[bytes]:
    if parameters.strip() in (b"", b"void"):
        return []
    commas = [-1, *(comma.start() for comma in re.finditer(b",", _outline(parameters))), len(parameters)]
    return [parameters[commas[index] + 1 : end] for index, end in enumerate(commas[1:])]


@lru_cache(_KEPT_HEADERS)
def _dotted_name(name: bytes) -> str:
    """`Cart<T>::total` as `Cart.total`."""
    owner, operator, symbol = name.partition(b"operator")
    return text_of(re.sub(rb"\s*+(?:<.*>\s*+)?::\s*+", b".", owner, flags=re.DOTALL) + operator + symbol)
