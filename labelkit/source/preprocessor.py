"""Read C, C++ and C# past their preprocessor lines, without knowing what is defined."""

import re

from labelkit.source.patterns import spaces

_DIRECTIVE = re.compile(rb"^[ \t\r\x01]*+#[ \t]*+(\w*+)([^\n]*+)", re.MULTILINE)
_NEVER = (b"0", b"false")


def without_directives(code: bytes) -> bytes:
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
            _drop_rivals(kept, open_ifs.pop(), start)
    return bytes(kept)


def _drop_rivals(code: bytearray, branches: list[tuple[int, bool]], endif: int) -> None:
    """Each branch is given by its start, and by whether it is never compiled."""
    chosen = False
    ends = [start for start, _ in branches[1:]] + [endif]
    for (start, never), end in zip(branches, ends, strict=True):
        if (never or len(branches) > 1) and not _is_whole(code[start:end].strip()):
            if chosen or never:
                code[start:end] = spaces(code[start:end])
            chosen = chosen or not never


def _is_whole(branch: bytearray) -> bool:
    if branch.count(b"{") != branch.count(b"}") or branch.count(b"(") != branch.count(b")"):
        return False
    # A macro's call needs no semicolon, so declarations may end in anything.
    return not branch or branch.endswith((b";", b"}")) or (b";" in branch and not branch.endswith(b"{"))
