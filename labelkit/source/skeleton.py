"""The skeleton: source text without comments, with literals lifted out and control bytes for structure.

Everything that compares code works on a skeleton with a few bytes operations, which is far
quicker than visiting tokens. A skeleton keeps one line break for each of the source's. It is made
by pattern where the language allows, and else from the parse tree.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from labelkit.source.grammars import Found
from labelkit.source.languages import Language
from labelkit.source.patterns import compiled, is_comment

LITERAL = b"\x00"
"""Stands for the next lifted text: a literal, or one line of a literal that has several."""
END = b"\x01"
"""Parts two statements."""
CLOSE = b"\x02"
"""Ends a block that has no closing token."""
GAP = b"\x03"
"""A space that changes the meaning, as in `#define A (x)`."""
SOFT_BREAK = b"\r"
"""A line break that ends no statement: in a comment or a literal, or after a backslash."""
ESCAPE = b"\x04"
"""With a digit, it stands for one of these bytes in the source."""

_RESERVED = re.compile(rb"[\x00-\x04]")


# What a stretch of source is. Of several at one position, the lowest comes first.
_CLOSE, _END, _GAP, _LITERAL, _COMMENT = range(5)
_CONTROL_BYTES = {_CLOSE: END + CLOSE + END, _END: END, _GAP: GAP}
_Span = tuple[int, int, int]
"""Start, what it is, and the end negated, so that sorting puts the outer of two spans first."""

_DIRECTIVE = re.compile(rb"^[ \t\r\x01]*+#[^\n]*+", re.MULTILINE)
_OBJECT_MACRO = re.compile(rb"^[^#]*+#\s*+define\s++\w++(?=\s++\()")
# A backslash that joins two halves of a token is kept.
_CONTINUATION = re.compile(rb"\\\n(?:(?<=[\s,;(){}\x00]\\\n)|(?=[\s,;(){}\x00]))")
_OPENERS = {"{", ":", "->", "=>"}
_SEPARATORS = {";", ","}
_CONTINUING = {b",", b"=", b".", b"&", b"|", b"+", b":", b"->", b"=>"}
_LOOSE_TOKEN = rb"\{[\w ,():]*+->|@[\w.:]++|[-=]>|\w++|\S"
_LINE = re.compile(rb"[^\n]+")


class Skeleton(NamedTuple):
    text: bytes
    literals: list[bytes]


def prepare(data: bytes) -> bytes:
    """The source with one kind of line end, and with the control bytes escaped."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if any(byte in data for byte in (LITERAL, END, CLOSE, GAP, ESCAPE)):
        data = _RESERVED.sub(lambda found: b"%b%d" % (ESCAPE, ord(found[0])), data)
    return data


def blank(comment: bytes) -> bytes:
    """What a comment leaves in the skeleton."""
    return SOFT_BREAK * comment.count(b"\n") or b" "


def lift(literal: bytes, literals: list[bytes]) -> bytes:
    """Add a literal to `literals`, line by line, and return what it leaves in the skeleton."""
    if b"\n" not in literal:
        literals.append(literal)
        return LITERAL
    lines = literal.splitlines(keepends=True)
    literals += lines
    return SOFT_BREAK.join([LITERAL] * len(lines)) + SOFT_BREAK * literal.endswith(b"\n")


def fill(text: bytes, literals: Sequence[bytes]) -> bytes:
    """Put the literals back."""
    return text.replace(b"%", b"%%").replace(LITERAL, b"%b") % tuple(literals)


def plain_lines(skeleton: Skeleton) -> list[bytes]:
    """A skeleton's lines, of which those that hold no code are blank."""
    return skeleton.text.translate(None, END + CLOSE + GAP).replace(SOFT_BREAK, b"\n").split(b"\n")


def skeleton_by_pattern(language: Language, source: bytes) -> Skeleton:
    literals: list[bytes] = []

    def replace(found: re.Match[bytes]) -> bytes:
        return blank(found[0]) if is_comment(found) else lift(found[0], literals)

    text = compiled(language.lexical).sub(replace, source)
    return Skeleton(_with_line_ends(language, text), literals)


def skeleton_from_tree(language: Language, source: bytes, nodes: Found) -> Skeleton:
    quoted = compiled(*language.quotes)
    parts: list[bytes] = []
    literals: list[bytes] = []
    done = 0
    for start, what, negated_end in [*sorted(_spans(language, source, nodes)), (len(source), _COMMENT, 0)]:
        # A repaired copy may be longer than the source.
        start, negated_end = min(start, len(source)), max(negated_end, -len(source))
        while done < start and (stray := quoted.search(source, done, start)):
            # The parse took this for no literal, so what follows may be neither layout nor comment.
            whole = quoted.match(source, stray.start()) or stray
            parts += source[done : whole.start()], lift(whole[0], literals)
            done = whole.end()
        if start < done:
            if what == _LITERAL and -negated_end > done:
                parts.append(lift(source[done:-negated_end], literals))
                done = -negated_end
            continue
        parts.append(source[done:start])
        done = max(start, -negated_end)
        if what == _LITERAL:
            parts.append(lift(source[start:done], literals))
        elif what == _COMMENT:
            parts.append(blank(source[start:done]))
        else:
            parts.append(_CONTROL_BYTES[what])
    return Skeleton(_with_line_ends(language, b"".join(parts)), literals)


def _with_line_ends(language: Language, text: bytes) -> bytes:
    """Mark the line breaks that count, and soften those after a backslash."""
    if language.line_openers:
        after_operand = rb"(?<=[\w)\]\x00])[ \t]*+[\r\n]\s*+(?=%b)" % language.line_openers
        return compiled(after_operand).sub(lambda line_break: line_break[0] + GAP, text)
    if language.preprocessed:
        return _DIRECTIVE.sub(
            _delimit_directive, _CONTINUATION.sub(SOFT_BREAK, text).replace(b"\\\n", b"\\\r")
        )
    return text if language.lexical else text.replace(b"\\\n", SOFT_BREAK)


def _delimit_directive(found: re.Match[bytes]) -> bytes:
    return END + _OBJECT_MACRO.sub(lambda name: name[0] + GAP, found[0]) + END


def _spans(language: Language, source: bytes, nodes: Found) -> Iterator[_Span]:
    if language.lexical:
        for found in compiled(language.lexical).finditer(source):
            yield found.start(), _COMMENT if is_comment(found) else _LITERAL, -found.end()
    for node in nodes["comment"]:
        start, end = node.byte_range
        if language.preprocessed and source.startswith(b"#", start):
            # A directive was parsed as a comment, and may end in a real one.
            start = source.find(b"//", start, end)
        if start >= 0:
            yield start, _COMMENT, -end
    for node in nodes["literal"]:
        yield node.start_byte, _LITERAL, -node.end_byte
    for node in nodes["block"]:
        for bound in _statement_bounds(node):
            yield bound, _END, 0
    for node in nodes["open_block"]:
        if not source.startswith(b"{", node.start_byte):
            yield node.end_byte, _CLOSE, 0
    for node in nodes["arguments"]:
        if (first := node.child(0)) and first.type != "(":
            yield node.start_byte, _GAP, 0
    for node in nodes["prose"]:
        yield from _prose(node, source)
    if language.code_tags:
        yield from _output(nodes["opening_tag"], nodes["closing_tag"], len(source))
    for node in nodes["error"]:
        for bound in _loose_bounds(language, node, source):
            yield bound, _END, 0


def _statement_bounds(block: Node) -> list[int]:
    """Where a block's children start and end, after any header that it has."""
    header = block.child_by_field_name("condition") or block.child_by_field_name("value")
    bounds: list[int] = []
    for child in block.children:
        if child.is_named:
            if not child.is_extra and child != header:
                bounds += child.byte_range
        elif child.type in _OPENERS:
            bounds.clear()
        elif bounds and child.type in _SEPARATORS and not child.is_missing:
            bounds[-1] = child.end_byte
    return bounds


def _prose(element: Node, source: bytes) -> Iterator[_Span]:
    """The text between an element's tags and expressions, whether or not the grammar shows it."""
    parts = [child for child in element.children if child.child_count]
    for before, after in pairwise(parts):
        for line in _LINE.finditer(source, before.end_byte, after.start_byte):
            start, end = line.span()
            if start > before.end_byte:
                start = end - len(line[0].lstrip(b" \t"))
            if end < after.start_byte:
                end = line.start() + len(line[0].rstrip(b" \t"))
            if start < end:
                yield start, _LITERAL, -end


def _output(opening_tags: list[Node], closing_tags: list[Node], size: int) -> Iterator[_Span]:
    """Everything outside the code tags."""
    tags = [(tag.start_byte, True) for tag in opening_tags] + [(tag.end_byte, False) for tag in closing_tags]
    start: int | None = 0
    for position, opens in sorted([*tags, (size, True)]):
        if opens and start is not None and start < position:
            yield start, _LITERAL, -position
        start = None if opens else position


def _loose_bounds(language: Language, error: Node, source: bytes) -> Iterator[int]:
    """Where statements most likely end among the pieces that the parser could not join."""
    brackets = []
    for (_, end, before), (start, _, after) in pairwise(_loose_pieces(language, error, source)):
        if before.startswith((b"(", b"[", b"{")):
            brackets.append(before[:1])
        elif before in (b")", b"]", b"}"):
            del brackets[-1:]
        goes_on = (
            before in _CONTINUING or before.startswith(b"@") or source.startswith((b".", b"?", b"{"), start)
        )
        ends_line = source.find(b"\n", end, start) >= 0 and not goes_on
        if brackets[-1:] in ([], [b"{"]) and (ends_line or before.startswith((b"{", b";")) or after == b"}"):
            yield end


def _loose_pieces(language: Language, error: Node, source: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The range of each part that parsed, and the range and text of each token between those."""
    tokens = compiled(language.lexical or b"|".join(language.quotes), _LOOSE_TOKEN)
    parts = [child for child in error.children if child.child_count or child.is_extra]
    done = error.start_byte
    for part in [*parts, None]:
        for token in tokens.finditer(source, done, part.start_byte if part else error.end_byte):
            if not is_comment(token):
                yield *token.span(), token[0]
        if part:
            done = part.end_byte
            if part.is_error or not part.is_extra:
                yield *part.byte_range, b""


def unparsed_lines(language: Language, source: bytes, nodes: Found) -> Iterator[bytes]:
    """The lines of the stretches that did not parse, but for their indentation and lines of comment."""
    comment_ends = {comment.start_byte: comment.end_byte for comment in nodes["comment"]}
    done = 0
    for error_start, error_end in sorted(error.byte_range for error in nodes["error"]):
        done = max(done, error_start)
        while line := _LINE.search(source, done, error_end):
            start = line.end() - len(line[0].lstrip())
            done = comment_ends.get(start, line.end())
            if start < done and start not in comment_ends:
                yield source[line.start() if language.open_blocks else start : done]
