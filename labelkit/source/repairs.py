"""Valid code that cannot be read as it stands, rewritten with every offset kept.

A repaired copy serves only to find structure. Hashes and statements come from the source itself.
"""

import re
from typing import NamedTuple

from labelkit.source import patterns
from labelkit.source.patterns import nested, only_code, spaces

_DIRECTIVE = re.compile(rb"^[ \t\r\x01]*+#[ \t]*+(\w*+)([^\n]*+)", re.MULTILINE)
_DIRECTIVE_START = re.compile(rb"^([ \t]*+)#[ \ta-z]", re.MULTILINE)
_MAY_HAVE_RIVALS = re.compile(rb"#[ \t]*+(?:el|if[ \t]++(?:0|false))")
_NEVER = (b"0", b"false")


def without_directives(code: bytes, *, has_macros: bool = True) -> bytes:
    """Code that has no comments or literals, with spaces for its directives and for rival branches.

    Branches of an `#if` that hold whole statements can follow each other, and all stay. Those that
    hold a part of one, such as two headers of one function, are rivals, and only the first stays.
    """
    kept = bytearray(code)
    open_ifs: list[list[tuple[int, bool]]] = []
    for directive in _DIRECTIVE.finditer(code):
        start, end = directive.span()
        kept[start:end] = spaces(directive[0])
        branch = start, directive[2].strip(b" \t\r\x01") in _NEVER
        if directive[1].startswith(b"if"):
            open_ifs.append([branch])
        elif open_ifs and directive[1].startswith(b"el"):
            open_ifs[-1].append(branch)
        elif open_ifs and directive[1] == b"endif":
            _drop_rivals(kept, open_ifs.pop(), start, has_macros)
    return bytes(kept)


def branch_changes(code: bytes) -> list[tuple[int, int]]:
    """Each offset from which another branch of an `#if` holds, with the offset at which that branch began."""
    changes, open_branches = [(-1, -1)], [-1]
    for directive in _DIRECTIVE.finditer(code):
        if directive[1].startswith((b"el", b"endif")):
            open_branches.pop()
        if directive[1].startswith((b"el", b"if")) or not open_branches:
            open_branches.append(directive.start())
        changes.append((directive.start(), open_branches[-1]))
    return changes


def _drop_rivals(code: bytearray, branches: list[tuple[int, bool]], endif: int, has_macros: bool) -> None:
    """Each branch is given by its start, and by whether it is never compiled."""
    chosen = False
    ends = [start for start, _ in branches[1:]] + [endif]
    may_be_whole = has_macros or len(branches) == 1 or _is_between_statements(code, branches[0][0])
    for (start, never), end in zip(branches, ends, strict=True):
        if (never or len(branches) > 1) and not (
            may_be_whole and _is_whole(code[start:end].strip(), has_macros)
        ):
            if chosen or never:
                code[start:end] = spaces(code[start:end])
            chosen = chosen or not never


def _is_between_statements(code: bytearray, offset: int) -> bool:
    """As against after a header, whose body may be a block in one branch and a `;` in another."""
    before = (code[at] for at in reversed(range(offset)) if code[at] not in b" \t\n")
    return next(before, ord(";")) in b";{}:]"


def _is_whole(branch: bytearray, has_macros: bool) -> bool:
    if branch.count(b"{") != branch.count(b"}") or branch.count(b"(") != branch.count(b")"):
        return False
    # A macro's call needs no semicolon, so declarations may end in anything.
    ends_in_a_macro = has_macros and b";" in branch and not branch.endswith(b"{")
    return not branch or branch.endswith((b";", b"}")) or ends_in_a_macro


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


def rename_rust_try(source: bytes) -> bytes:
    """The grammar takes the macro's name for a keyword."""
    return source.replace(b"try!", b"tri!")


def directives_as_comments(source: bytes) -> bytes:
    """C#'s grammar would skip every branch of an `#if` but one. In a literal or a comment, `//` is inert."""
    return _DIRECTIVE_START.sub(rb"\1//", source) if b"#" in source else source


def repair_csharp(source: bytes) -> Repaired:
    """C# without rival branches."""
    if not _MAY_HAVE_RIVALS.search(source):
        return Repaired(source, [])
    # Filled, so that each line of a dropped literal shows as dropped.
    code = only_code(patterns.CSHARP_TEXT, source, filler=b"0")
    lines = (text.split(b"\n") for text in (source, code, without_directives(code, has_macros=False)))
    kept = (
        line if before == after or _DIRECTIVE.match(before) else _comment_of(line, before)
        for line, before, after in zip(*lines, strict=True)
    )
    return Repaired(b"\n".join(kept), [])


def csharp_branch_changes(source: bytes) -> list[tuple[int, int]]:
    return branch_changes(only_code(patterns.CSHARP_TEXT, source) if b"#" in source else b"")


def _comment_of(line: bytes, code: bytes) -> bytes:
    """A line with spaces for all but a `//` comment at its end."""
    comment = line[len(code.rstrip()) :].lstrip()
    return (comment if comment.startswith(b"//") else b"").rjust(len(line))
