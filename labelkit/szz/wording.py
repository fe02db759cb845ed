"""What a change says, in forms that can be compared with another change's."""

import re
from functools import cached_property
from itertools import pairwise

_TOKEN = re.compile(rb"\w+|\S|\n")
_WORDS_APART = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
# Shorter lines, such as `});`, are found in any change.
_SHORTEST_TELLING_LINE = 4
# Each pair of tokens is searched for in the other change, so a huge fix is judged by its start.
_MOST_TOKENS = 400


def words(text: bytes) -> set[bytes]:
    return set(text.translate(_WORDS_APART).split())


class Wording:
    def __init__(self, removed: bytes, added: bytes) -> None:
        before, after = words(removed), words(added)
        self.words = before | after
        self.changed_words = before ^ after
        self._removed_text = removed
        self._removed, self._added = _without_spaces(removed), _without_spaces(added)

    @cached_property
    def lost_lines(self) -> set[bytes]:
        return set(self._removed.split(b"\n")).difference(self._added.split(b"\n"))

    @cached_property
    def gained_lines(self) -> set[bytes]:
        lines = set(self._added.split(b"\n")).difference(self._removed.split(b"\n"))
        return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}

    @cached_property
    def parted_tokens(self) -> set[bytes]:
        """Two tokens that were neighbours on the removed lines, and are not on the added."""
        tokens = [b"\n", *_TOKEN.findall(self._removed_text)[:_MOST_TOKENS], b"\n"]
        pairs = {first + second for first, second in pairwise(tokens)}
        return {pair for pair in pairs if pair not in self._added}

    def brought_together(self, pairs: set[bytes]) -> set[bytes]:
        return {pair for pair in pairs if pair in self._added and pair not in self._removed}


def share(wanted: set[bytes], found: set[bytes]) -> float:
    """How much of `wanted` is in `found`. One of one says less than ten of ten."""
    return len(wanted & found) / (len(wanted) + 1)


def _without_spaces(text: bytes) -> bytes:
    return b"\n%b\n" % text.translate(None, b" \t\r")
