"""What a patch alone says about layout. Most lines are settled here, which saves parsing both files."""

import re
from collections import defaultdict
from collections.abc import Collection

from labelkit.history.patches import Hunk, Patch
from labelkit.szz.layout import anchors, regions, span

_MAY_OPEN_A_COMMENT = re.compile(rb"//|/\*|#|<!--")
_MAY_CLOSE_A_COMMENT = re.compile(rb"\*/|\"\"\"|'''")
# A line that ends otherwise may well be prose inside a long string, where indentation counts.
_ENDS_OF_CODE = (b";", b"{", b"}", b",", b"(", b")")
_LAYOUT = b" \t\r\f\v\\"
_WORDS_APART = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


def words(text: bytes) -> set[bytes]:
    return set(text.translate(_WORDS_APART).split())


def reindented(patch: Patch, lines: Collection[int]) -> dict[int, int]:
    """The old number of each line that its hunk only shifted sideways."""
    added, removed = patch.added(), patch.removed()
    by_hunk: dict[Hunk, set[int]] = defaultdict(set)
    for line in lines:
        if added[line].rstrip().endswith(_ENDS_OF_CODE):
            by_hunk[patch.hunk_at(line)].add(line)
    found: dict[int, int] = {}
    for (old, new), wanted in by_hunk.items():
        pairs = anchors([removed[line].strip() for line in old], [added[line].strip() for line in new])
        found |= {new[index]: old[old_index] for old_index, index in pairs if new[index] in wanted}
    return found


def maybe_relaid(patch: Patch, lines: Collection[int]) -> set[int]:
    """The lines that may be old code in a new layout, as what was removed around them could spell it."""
    added, removed = patch.added(), patch.removed()
    hopeful = set()
    for region in regions(patch):
        whole = span(region).new
        if not (inside := [line for line in lines if line in whole]):
            continue
        old_lines = [removed[line] for hunk in region for line in hunk.old]
        joined = b"".join(old_lines).translate(None, _LAYOUT)
        # A comment in the middle of old code would hide the match, so there the words must do.
        commented = any(_interrupts_code(line) for line in old_lines)
        old_words = words(b" ".join(old_lines)) if commented else set()
        for line in inside if joined else ():
            code = _surely_code(added[line])
            if code.translate(None, _LAYOUT) in joined or (commented and words(code) <= old_words):
                hopeful.add(line)
    return hopeful


def plainly_changes_code(patch: Patch) -> bool:
    """Whether a statement on one side has a word that the other side lacks."""
    removed, added = patch.removed_text(), patch.added_text()
    for text, other_words in ((added, words(removed)), (removed, words(added))):
        for line in text.split(b"\n"):
            code = _surely_code(line).strip()
            if code.endswith((b";", b"{")) and not code.startswith(b"*") and not words(code) <= other_words:
                return True
    return False


def _interrupts_code(line: bytes) -> bool:
    comment = _MAY_OPEN_A_COMMENT.search(line)
    before = line[: comment.start()].rstrip() if comment else b""
    return bool(before) and not before.endswith((b";", b"{", b"}"))


def _surely_code(line: bytes) -> bytes:
    before_comment = _MAY_OPEN_A_COMMENT.split(line, 1)[0]
    return b"" if _MAY_CLOSE_A_COMMENT.search(before_comment) else before_comment
