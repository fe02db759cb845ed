"""Rule out, without parsing either version, that a line was only laid out anew. Most lines end here."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import accumulate

from labelkit.history.patches import Patch
from labelkit.source import language_of
from labelkit.szz.layout import has_word, regions, span

_MAY_OPEN_A_COMMENT = re.compile(rb"//|/\*|#|<!--")
_MAY_CLOSE_A_COMMENT = re.compile(rb"\*/|-->|\"\"\"|'''")
_MAY_SPAN_LINES = re.compile(rb"/\*|\*/|<!--|-->|\"\"\"|'''|=begin|=end")
_MOST_PLACES_TRIED = 20
# What a formatter adds or drops is left out too.
_LAYOUT = b" \t\r\f\v\\'\",;(){}"
_STRING_PREFIX = re.compile(rb"\b[uUbBrRfF]{1,2}(?=['\"])")
_WORDS_APART = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


def words(text: bytes) -> set[bytes]:
    return set(text.translate(_WORDS_APART).split())


def maybe_relaid(
    path: str, patch: Patch, lines: Collection[int], old_lines: Callable[[], list[bytes]]
) -> set[int]:
    """The added lines that may be old code in a new layout, as the old text around them could spell it."""
    added, removed, language = patch.added(), patch.removed(), language_of(path)
    hopeful = set()
    for region in regions(patch):
        whole = span(region)
        if not (whole.old and (inside := [line for line in lines if line in whole.new])):
            continue
        # A patch leaves out the lines between its hunks.
        known = old_lines() if len(region) > 1 else removed
        old = [known[line] for line in whole.old]
        if not (spelt := list(_spelt_by(old, {line: added[line] for line in inside}))):
            continue
        untouched = (known[line] for line in whole.old if line not in removed)
        new = [added[line] if line in added else next(untouched) for line in whole.new]
        sides = [language and _without_comments(side, language.line_comment) for side in (old, new)]
        if sides[0] and sides[1]:
            before, after = _Text(sides[0]), _Text(sides[1])
            spelt = [line for line in spelt if before.may_hold(after, line - whole.new.start)]
        hopeful.update(spelt)
    return hopeful


def _spelt_by(old: list[bytes], lines: dict[int, bytes]) -> Iterator[int]:
    text = b"".join(old)
    joined = _squeezed(text)
    # A comment may stand between any two words of the old code.
    is_commented = _MAY_OPEN_A_COMMENT.search(text) or _MAY_CLOSE_A_COMMENT.search(text)
    for line, own in lines.items():
        code = _surely_code(own)
        parts = words(_STRING_PREFIX.sub(b"", code)) if is_commented else [_squeezed(code)]
        if all(part in joined for part in parts):
            yield line


def _without_comments(lines: list[bytes], opener: bytes) -> list[bytes] | None:
    """The lines' code without layout; None if it takes a parser to tell what is a comment."""
    text = b"\n".join(lines)
    if _MAY_SPAN_LINES.search(text) or re.search(
        rb"(?m)^(?:(?!%b)[^\n\"'`])*+[\"'`].*(?:%b)" % (opener, opener), text
    ):
        return None
    return _squeezed(re.sub(rb"(?:%b).*" % opener, b"", text)).split(b"\n")


class _Text:
    def __init__(self, lines: list[bytes]) -> None:
        self.code = b"".join(lines)
        self.breaks = list(accumulate(map(len, lines), initial=0))

    def may_hold(self, new: "_Text", line: int) -> bool:
        """Whether we have a new line's code somewhere, on whole lines that the new text spells as well."""
        start, stop = new.breaks[line : line + 2]
        code, at = new.code[start:stop], -1
        for _ in range(_MOST_PLACES_TRIED if code else 0):
            if (at := self.code.find(code, at + 1)) < 0:
                return False
            first = self.breaks[bisect_right(self.breaks, at) - 1]
            last = self.breaks[bisect_left(self.breaks, at + len(code))]
            if at - first <= start and new.code.startswith(self.code[first:last], start - (at - first)):
                return True
        return True


def _squeezed(text: bytes) -> bytes:
    return _STRING_PREFIX.sub(b"", text).translate(None, _LAYOUT)


def adds_code(path: str, patch: Patch, code: Iterable[bytes], old_lines: Callable[[], list[bytes]]) -> bool:
    """Whether a patch adds one of these lines of code, and surely not as old code in a new layout."""
    known = {line.translate(None, _LAYOUT) for line in code if has_word(line)}
    lines = {line for line, text in patch.added().items() if text.translate(None, _LAYOUT) in known}
    return bool(lines - maybe_relaid(path, patch, lines, old_lines))


def _surely_code(line: bytes) -> bytes:
    return b"" if _MAY_CLOSE_A_COMMENT.search(line) else _MAY_OPEN_A_COMMENT.split(line, 1)[0]


def without_layout(text: bytes) -> bytes:
    return text.translate(None, b" \t\r").replace(b"'", b'"')
