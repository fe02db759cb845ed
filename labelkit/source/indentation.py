"""Python's logical lines, blocks and docstrings, found as its own tokenizer finds them."""

import re
from collections.abc import Iterator

from labelkit.source.skeleton import CLOSE, END, LITERAL, SOFT_BREAK, Skeleton

_COMPOUND = re.compile(
    rb"\s*(?:(?:if|elif|else|for|while|try|except|finally|with|def|class|async)\b|case\b(?!\s*[:=.,]))"
)
_DEFINITION = re.compile(rb"\s*(?:def|class|async\s+def)\b")
_HEADER_TOKEN = re.compile(rb"[(\[{]|[)\]}]|:=?|\blambda\b")
_ONLY_LITERALS = re.compile(rb"[\s(]*+\x00[\s\x00]*+[\s)]*+")
_NOT_PLAIN_STRING = re.compile(rb"[rR]?[bBfFtT]")
_BLOCK_END = CLOSE + END

STRAY_INDENT = b"\t"
"""The literal that stands where a block opens without a header."""


def with_block_ends(skeleton: Skeleton) -> tuple[Skeleton, list[int]]:
    """The skeleton with the ends of statements and blocks and without docstrings, and line depths."""
    reader = _BlockReader(skeleton.literals)
    for line in _logical_lines(skeleton.text):
        reader.add_line(line)
    reader.close_blocks(0)
    return Skeleton(b"".join(reader.parts)[:-1], reader.kept), reader.depths


def _logical_lines(text: bytes) -> Iterator[bytes]:
    pending: list[bytes] = []
    depth = 0
    brackets = text.translate(bytes.maketrans(b"[{]}", b"(())"))
    for line, shape in zip(text.split(b"\n"), brackets.split(b"\n"), strict=True):
        depth = max(0, depth + shape.count(b"(") - shape.count(b")"))
        pending.append(line)
        if not depth:
            yield SOFT_BREAK.join(pending)
            pending = []
    # After a bracket that never closes, indentation is all there is to go by.
    yield from pending


def _header_length(line: bytes) -> int:
    """Up to the colon that opens a compound statement's block; 0 for any other line."""
    if not _COMPOUND.match(line):
        return 0
    depth = lambdas = 0
    for token in _HEADER_TOKEN.finditer(line):
        if token[0] in b"([{":
            depth += 1
        elif token[0] in b")]}":
            depth -= 1
        elif depth == 0 and token[0] == b"lambda":
            lambdas += 1
        elif depth == 0 and token[0] == b":":
            if not lambdas:
                return token.end()
            lambdas -= 1
    return 0


class _BlockReader:
    def __init__(self, literals: list[bytes]) -> None:
        self.literals = literals
        self.literals_read = 0
        self.kept: list[bytes] = []
        self.parts: list[bytes] = [b""]
        self.last_statement = 0
        self.depths: list[int] = []
        self.indents = [0]
        self.after_header = False
        self.docstring_may_follow = True

    def add_line(self, line: bytes) -> None:
        if code := line.strip():
            indent = len(line[: len(line) - len(line.lstrip(b" \t\f"))].lstrip(b"\f").expandtabs())
            self._move_to(indent)
            header = 0 if code.endswith(b":") else _header_length(line)
            if header:
                self._add_statement(line[:header])
            for statement in re.split(rb"(?<=;)", line[header:]) if b";" in line else [line[header:]]:
                self._add_statement(statement)
            if header:
                self.parts[self.last_statement] += _BLOCK_END
                self.docstring_may_follow = False
            self.after_header = code.endswith(b":")
        else:
            self.parts.append(line)
        self.parts.append(b"\n")
        self.depths += [len(self.indents) - 1] * (line.count(SOFT_BREAK) + 1)

    def close_blocks(self, indent: int) -> None:
        still_open = len(self.indents)
        while self.indents[-1] > indent:
            self.indents.pop()
        if closed := still_open - len(self.indents):
            self.parts[self.last_statement] += _BLOCK_END * closed
            self.docstring_may_follow = False

    def _move_to(self, indent: int) -> None:
        if self.after_header and indent <= self.indents[-1]:
            # A block with nothing in it is the same as one with only a docstring.
            self.parts[self.last_statement] += _BLOCK_END
            self.docstring_may_follow = False
        self.close_blocks(indent)
        if indent > self.indents[-1]:
            self.indents.append(indent)
            if not self.after_header:
                # No header shows where this block opens.
                self.parts.append(LITERAL)
                self.kept.append(STRAY_INDENT)

    def _add_statement(self, statement: bytes) -> None:
        start = self.literals_read
        self.literals_read += statement.count(LITERAL)
        literals = self.literals[start : self.literals_read]
        if self.docstring_may_follow and _is_docstring(statement, literals):
            self.parts.append(SOFT_BREAK * statement.count(SOFT_BREAK))
        else:
            self.kept += literals
            self.last_statement = len(self.parts)
            self.parts.append(statement + END)
        self.docstring_may_follow = bool(_DEFINITION.match(statement))


def _is_docstring(statement: bytes, literals: list[bytes]) -> bool:
    if not _ONLY_LITERALS.fullmatch(statement):
        return False
    starts = [text for before, text in zip([b"", *literals], literals, strict=False) if before[-1:] != b"\n"]
    closed = all(text.endswith((b'"', b"'", b"\n")) for text in literals) and literals[-1][-1:] != b"\n"
    return closed and not any(map(_NOT_PLAIN_STRING.match, starts))
