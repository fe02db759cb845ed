"""Rule out, without parsing either version, that a line was only laid out anew. Most lines end here."""

import re
from collections.abc import Callable, Collection, Iterable

from labelkit.history.patches import Patch
from labelkit.szz.layout import has_word, regions, span

_MAY_OPEN_A_COMMENT = re.compile(rb"//|/\*|#|<!--")
_MAY_CLOSE_A_COMMENT = re.compile(rb"\*/|-->|\"\"\"|'''")
# What a formatter adds or drops is left out too.
_LAYOUT = b" \t\r\f\v\\'\",;(){}"
_STRING_PREFIX = re.compile(rb"\b[uUbBrRfF]{1,2}(?=['\"])")
_WORDS_APART = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


def words(text: bytes) -> set[bytes]:
    return set(text.translate(_WORDS_APART).split())


def maybe_relaid(patch: Patch, lines: Collection[int], old_lines: Callable[[], list[bytes]]) -> set[int]:
    """The added lines that may be old code in a new layout, as the old text around them could spell it."""
    added, removed = patch.added(), patch.removed()
    hopeful = set()
    for region in regions(patch):
        whole = span(region)
        if not (inside := [line for line in lines if line in whole.new]):
            continue
        # A patch leaves out the lines between its hunks.
        old = old_lines() if len(region) > 1 else removed
        text = b"".join([old[line] for line in whole.old])
        joined = _STRING_PREFIX.sub(b"", text).translate(None, _LAYOUT)
        # A comment may stand between any two words of the old code.
        is_commented = _MAY_OPEN_A_COMMENT.search(text) or _MAY_CLOSE_A_COMMENT.search(text)
        for line in inside if whole.old else ():
            code = _STRING_PREFIX.sub(b"", _surely_code(added[line]))
            parts = words(code) if is_commented else [code.translate(None, _LAYOUT)]
            if all(part in joined for part in parts):
                hopeful.add(line)
    return hopeful


def adds_code(patch: Patch, code: Iterable[bytes], old_lines: Callable[[], list[bytes]]) -> bool:
    """Whether a patch adds one of these lines of code, and surely not as old code in a new layout."""
    known = {line.translate(None, _LAYOUT) for line in code if has_word(line)}
    lines = {line for line, text in patch.added().items() if text.translate(None, _LAYOUT) in known}
    return bool(lines - maybe_relaid(patch, lines, old_lines))


def _surely_code(line: bytes) -> bytes:
    return b"" if _MAY_CLOSE_A_COMMENT.search(line) else _MAY_OPEN_A_COMMENT.split(line, 1)[0]


def without_layout(text: bytes) -> bytes:
    return text.translate(None, b" \t\r").replace(b"'", b'"')
