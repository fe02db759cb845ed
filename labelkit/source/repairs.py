"""Valid code that a grammar misreads, rewritten for the parser with every offset kept.

Only the parser sees a repaired copy. Hashes, statements and names come from the source itself.
"""

import re
from typing import NamedTuple

from labelkit.source import patterns
from labelkit.source.patterns import nested, only_code, spaces
from labelkit.source.preprocessor import without_directives


class Repaired(NamedTuple):
    text: bytes
    guards: list[int]
    """The offsets of case guards that the parser no longer sees."""


_ARGUMENTS = nested(rb"\(", rb"\)", b"", depth=4)
_TYPE_ARGUMENTS = nested(b"<", b">", b"{}", depth=4)
_ANNOTATION = rb"@[\w.:]++(?:%b)?" % _ARGUMENTS
_ANNOTATION_ARGUMENTS = re.compile(rb"@(?<!\w@)[\w.:]++(%b)(?!\s*+->)" % _ARGUMENTS)
_ON_ACCESSOR = re.compile(rb"(?:%b\s++){1,9}(?=[gs]et\s*+\()" % _ANNOTATION)
_TYPE_ON_ONE_LINE = re.compile(rb"\b(?<!::)(?:class|object|interface)\b[^\n]*+")
_BEFORE_BRACE = re.compile(rb" (?=\})")
_CALL_LIKE_ACCESSOR = re.compile(rb"\n[ \t]*+(get(?=\((?!\s*+\)))|set(?=\(\w*+[^\w:)]))")
# After an error the grammar looks for the end of a raw string, and may loop if the file ends first.
_KOTLIN_ENDING = b'\n/*"""*/\n'
_VISIBILITY = rb"public|internal|protected|private|actual|expect"
_PRIMARY_CONSTRUCTOR = re.compile(
    rb"\bclass\s++\w++(?:\s*+%b)?(?P<gap>(?:\s++|%b|(?:%b)\b)*+)constructor\b"
    % (_TYPE_ARGUMENTS, _ANNOTATION, _VISIBILITY)
)
_CONTEXT = re.compile(
    rb"context(?<![\w.]context)%b(?=\s*+(?:@|(?:%b|fun|va[lr]|class|override|inline|suspend|operator|infix|open"
    rb"|abstract|tailrec)\s)|[ ]++(?:\(|[A-Z][\w<>?]*+\.\())" % (_ARGUMENTS, _VISIBILITY)
)
_GUARD = re.compile(
    rb"^[ \t]*+(?P<case>!?i[sn] [^\n=]*?|[\w.]++)[ ]++(?P<if>if)\b(?:[^\n(){}-]++|-(?!>)|%b|%b)*+->"
    % (_ARGUMENTS, nested(rb"\{", rb"\}", rb"\n", depth=2)),
    re.MULTILINE,
)
_SOFT_KEYWORD_AS_NAME = re.compile(
    rb"\b(?:final|open|by|where|data|value|inner|sealed|actual|expect|operator|infix|inline|external|override"
    rb"|internal|public|private|protected|abstract|annotation|const|enum|dynamic|companion|init|property)"
    rb"(?=[ ]*+[-+*/.,)\]=?!&|\[}])"
)


def repair_kotlin(source: bytes) -> Repaired:
    """Kotlin as its grammar knows it: 1.9, in one of its layouts, and without comments in odd places."""
    code, text = bytearray(source), bytearray(source)
    for found in patterns.compiled(patterns.KOTLIN_TEXT).finditer(source):
        start, end = found.span()
        code[start:end] = b"0" * (end - start)
        if patterns.is_comment(found):
            code[start:end] = text[start:end] = spaces(found[0])
        elif found[0].startswith(b"$"):
            text[start:end] = code[start:end]
    for header in _PRIMARY_CONSTRUCTOR.finditer(code):
        text[slice(*header.span("gap"))] = b" " * len(header["gap"])
    for annotation in _ANNOTATION_ARGUMENTS.finditer(code):
        # The grammar would often take them for an expression that the annotation is on.
        text[slice(*annotation.span(1))] = b" " * len(annotation[1])
    for annotation in _ON_ACCESSOR.finditer(code):
        text[slice(*annotation.span())] = spaces(annotation[0])
    for line in _TYPE_ON_ONE_LINE.finditer(code):
        # The grammar wants a line break after each member.
        for space in _BEFORE_BRACE.finditer(code, *line.span()):
            text[space.start()] = ord("\n")
    for context in _CONTEXT.finditer(code):
        text[slice(*context.span())] = spaces(context[0])
    for name in _SOFT_KEYWORD_AS_NAME.finditer(code):
        text[slice(*name.span())] = name[0].upper()
    for call in _CALL_LIKE_ACCESSOR.finditer(code):
        text[slice(*call.span(1))] = call[1].upper()
    guards = []
    for guard in _GUARD.finditer(code):
        # The guard becomes one more of the case's conditions.
        text[slice(*guard.span("if"))] = b", "
        if guard["case"] == b"else":
            text[slice(*guard.span("case"))] = b"true"
        else:
            guards.append(guard.start("if"))
    return Repaired(bytes(text) + _KOTLIN_ENDING, guards)


def repair_csharp(source: bytes) -> Repaired:
    """C# without its directives, which its grammar takes only between whole statements."""
    code = only_code(patterns.CSHARP_TEXT, source)
    lines = (text.split(b"\n") for text in (source, code, without_directives(code)))
    kept = (
        line if before == after else _comment_of(line, before)
        for line, before, after in zip(*lines, strict=True)
    )
    return Repaired(b"\n".join(kept), [])


def _comment_of(line: bytes, code: bytes) -> bytes:
    """A line with spaces for all but a `//` comment at its end."""
    comment = line[len(code.rstrip()) :].lstrip()
    return (comment if comment.startswith(b"//") else b"").rjust(len(line))
