"""Boundaries: the starts of lines at which one member of a block has ended and the next has not begun.

What lies between two boundaries of one block can be left out without changing how the rest is read.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from labelkit.source.functions import DECORATORS, NameReader
from labelkit.source.languages import Language
from labelkit.source.repairs import csharp_branch_changes

_SMALLEST_DIVIDED = 1000
# Neither a docstring, nor a clause or an accessor, which takes its meaning from what stands before it.
_PLAIN_START = re.compile(
    rb"(?<!\\)\n[ \t]*+(?=#\[|(?!(?:else|elsif|rescue|ensure|when|in|end|[gs]et)\b)[A-Za-z_@$]\w*+(?![\"']))"
)


class Boundary(NamedTuple):
    offset: int
    block: Hashable
    """The same for the boundaries of one block, and for no others."""
    context: Hashable
    """All of the surroundings that bears on how the block's members are read and named."""


def tree_boundaries(
    language: Language, root: Node, source: bytes, wanted: Sequence[int]
) -> Iterator[Boundary]:
    """Those of the large blocks, and of the blocks that hold one of the `wanted` offsets, in any order."""
    containers = (language.containers or language.blocks).split()
    named = re.findall(r"\w+", f"{language.functions} {language.scopes}")
    names = NameReader(source)
    # Which branches of an `#if` are read depends on all of its directives, so none may be left out alone.
    branches = csharp_branch_changes(source) if language.preprocessed else [(-1, -1)]
    pending = [(root, 0)]
    while pending:
        node, outer = pending.pop()
        kind = node.type
        context = hash((outer, kind, names.name(node) if kind in named else ""))
        is_container, done, before = kind in containers, -1, None
        for child in node.children:
            start, end = child.byte_range
            if is_container and child.is_named and not child.is_extra:
                line_break = source.rfind(b"\n", max(done, 0), start)
                found = _PLAIN_START.match(source, line_break) if line_break >= 0 else None
                if found and found.end() == start and not (before and before.type in DECORATORS):
                    branch = branches[bisect_left(branches, (start,)) - 1][1]
                    yield Boundary(line_break + 1, (node.id, start - line_break, branch), context)
            is_wanted = wanted and bisect_left(wanted, end) > bisect_left(
                wanted, source.rfind(b"\n", 0, start) + 1
            )
            if (is_wanted or end - start >= _SMALLEST_DIVIDED) and child.type not in DECORATORS:
                pending.append((child, context))
            done, before = end, child
