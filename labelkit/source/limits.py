"""How much source is too much. Past these limits tree-sitter crashes, or takes quadratic time."""

import re
from itertools import accumulate

from tree_sitter import Node

from labelkit.runtime.errors import InputError

MAX_BYTES = 16 * 2**20
MAX_BRACKET_NESTING = 10_000
MAX_TREE_DEPTH = 50_000
MAX_TYPE_NESTING = 100
MAX_INDENTATIONS = 350
LONGEST_COMPARED = 10_000
"""Likeness takes quadratic time, so of a longer statement or line only this many bytes are compared."""

_BRACKETS = b"([{}])"
_NOT_BRACKETS = bytes(set(range(256)) - set(_BRACKETS))
_AS_SIGNED_STEPS = bytes.maketrans(_BRACKETS, b"\x01\x01\x01\xff\xff\xff")
_INDENTATION = re.compile(rb"\n[ \t\f]*+(?:\\\n[ \t\f]*+)*+")


class SourceTooLarge(InputError):
    """A file is past a limit of size or nesting. Callers skip it and name it."""


def check_size(path: str, data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise SourceTooLarge(f"{path} is larger than {MAX_BYTES // 2**20} MB.")


def check_brackets(path: str, source: bytes) -> None:
    if len(source) > MAX_BRACKET_NESTING:
        steps = source.translate(_AS_SIGNED_STEPS, _NOT_BRACKETS)
        # Taking out the innermost pairs takes off at most one level, and leaves far fewer to count.
        outer = steps.replace(b"\x01\xff", b"").replace(b"\x01\xff", b"").count(1)
        if (
            outer + 2 > MAX_BRACKET_NESTING
            and max(accumulate(memoryview(steps).cast("b"))) > MAX_BRACKET_NESTING
        ):
            raise SourceTooLarge(f"{path} nests brackets more than {MAX_BRACKET_NESTING:,} deep.")


def check_indentation(path: str, source: bytes) -> None:
    if len(set(_INDENTATION.findall(source))) > MAX_INDENTATIONS:
        raise SourceTooLarge(f"{path} has more than {MAX_INDENTATIONS} levels of indentation.")


def check_depth(path: str, root: Node) -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_TREE_DEPTH:
            raise SourceTooLarge(f"{path} nests expressions more than {MAX_TREE_DEPTH:,} deep.")
        if depth + node.descendant_count > MAX_TREE_DEPTH:
            pending += [(child, depth + 1) for child in node.children]


def check_type_nesting(path: str, depth: int) -> None:
    if depth > MAX_TYPE_NESTING:
        raise SourceTooLarge(f"{path} nests types more than {MAX_TYPE_NESTING} deep.")
