"""The code that bears on a fix: what it removed, what stands around it, and what uses the same names."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

from labelkit.history.revisions import Revision
from labelkit.szz.cases import Trace
from labelkit.szz.layout import CodeHunk, has_word
from labelkit.szz.shortcuts import words
from labelkit.szz.trails import Touch

NEARBY_LINES = 25
_CLOSE_LINES = 3
_LONGEST_FUNCTION = 200
# A name that is on more lines than this is too common to point anywhere.
_MOST_USES = 12
_MOST_NAMES = 30
_SHORTEST_NAME = 3

# Directives, labels and the ends of parameter lists are indented out of line.
_IN_THE_OUTLINE = re.compile(rb"\s*+(?![#)]|\w++:$)[^\w\x80-\xff]*+.", re.DOTALL).match
_FUNCTION_HEADER = re.compile(
    rb"(?!\W*(?:if|else|elif|for|foreach|while|switch|match|try|catch|except|with|using|return)\b)"
    rb"(?!.*\b(?:class|namespace|module|impl|object|interface) \w)(?:.*\(|def\b)"
)


@dataclass
class Scene:
    """One fixed file. Lines are numbered as before the fix."""

    edits: list[CodeHunk]
    removed: list[int]
    code: dict[int, bytes] = field(default_factory=dict)
    """Each line that is traced."""
    removed_code: list[bytes] = field(default_factory=list)
    added_code: list[bytes] = field(default_factory=list)
    """Both have an item for each edit."""
    distances: list[dict[int, int]] = field(default_factory=list)
    """For each edit, the lines around it, with how many lines of code away they are: negative above."""
    functions: list[list[int]] = field(default_factory=list)
    """The lines of each function that was edited, from its header on."""
    uses: dict[bytes, list[int]] = field(default_factory=dict)
    """The lines that have each rare name of the fix."""
    touches: dict[int, list[Touch]] = field(default_factory=dict)
    """What commits did to each line, newest first."""
    cuts: dict[int, list[Revision]] = field(default_factory=dict)
    """The revisions that deleted lines right beside each close line."""
    recent_edits: list[Revision] = field(default_factory=list)

    @property
    def close(self) -> set[int]:
        near = (line for lines in self.distances for line, away in lines.items() if abs(away) <= _CLOSE_LINES)
        return {*self.removed, *near}

    @property
    def suspects(self) -> set[Revision]:
        touched = {touch.revision for touches in self.touches.values() for touch in touches}
        return touched.union(self.recent_edits, *self.cuts.values())


def read_scene(file: Trace, text: bytes, old: list[bytes], new: list[bytes]) -> Scene:
    """`text` is the file before the fix; `old` and `new` are its lines of code before and after."""
    scene = Scene(file.edits, file.removed)
    removed = set(file.removed)
    outline = _Outline(text, old)
    headers = set()
    added_text = file.patch.added()
    for hunk, gone, added in file.edits:
        scene.removed_code.append(b"\n".join(old[line] for line in gone))
        scene.added_code.append(b"\n".join(new[line] for line in added))
        start, stop = hunk.old.start, hunk.old.stop
        above = range(min(start, len(old)) - 1, max(0, start - NEARBY_LINES) - 1, -1)
        below = range(stop, min(len(old), stop + NEARBY_LINES))
        distances: dict[int, int] = {}
        for side, sign in ((above, -1), (below, 1)):
            lines = [line for line in side if line not in removed and has_word(old[line])]
            distances |= {line: sign * away for away, line in enumerate(lines, 1)}
        scene.distances.append(distances)
        indentation = outline.indentation_at(gone[0]) if gone else _indentation(added_text.get(added[0], b""))
        if (function := outline.function_around(gone[0] if gone else start, indentation, bool(gone))) and (
            function[0] not in headers
        ):
            headers.add(function[0])
            scene.functions.append(function)
    scene.uses = _uses(old, b"\n".join(scene.removed_code), b"\n".join(scene.added_code))
    lines_wanted = removed.union(*scene.distances, *scene.functions, *scene.uses.values())
    scene.code = {line: old[line] for line in sorted(lines_wanted)}
    return scene


def _indentation(line: bytes) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _uses(old: list[bytes], removed: bytes, added: bytes) -> dict[bytes, list[int]]:
    before, after = words(removed), words(added)
    names = [name for name in before | after if len(name) >= _SHORTEST_NAME and not name[:1].isdigit()]
    # The names that the fix brings in or takes out come first.
    names.sort(key=lambda name: (name in before and name in after, -len(name), name))
    text = b"".join(old)
    ends = list(accumulate(map(len, old)))
    uses: dict[bytes, list[int]] = defaultdict(list)
    for name in names[:_MOST_NAMES]:
        at = text.find(name)
        while at >= 0 and len(uses[name]) <= _MOST_USES:
            line = bisect_right(ends, at)
            if name in words(old[line]):
                uses[name].append(line)
            at = text.find(name, ends[line])
    return {name: lines for name, lines in uses.items() if 0 < len(lines) <= _MOST_USES}


class _Outline:
    """Finds functions by indentation. That is near enough for a feature, and needs no parser."""

    def __init__(self, text: bytes, code: list[bytes]) -> None:
        self._text = text.expandtabs().split(b"\n")
        self._code = code
        self._lines = [line for line, own in enumerate(code[: len(self._text)]) if _IN_THE_OUTLINE(own)]
        self._depths = [len(own := self._text[line]) - len(own.lstrip()) for line in self._lines]

    def indentation_at(self, line: int) -> int:
        return _indentation(self._text[line]) if line < len(self._text) else 0

    def function_around(self, line: int, indentation: int, may_be_header: bool) -> list[int]:
        """The lines of the outermost function around an edit, or of a long one's part near the edit."""
        lines, depths = self._lines, self._depths
        header = line if may_be_header and self._opens_function(line) else None
        for index in reversed(range(bisect_left(lines, line))):
            if depths[index] < indentation:
                indentation, above = depths[index], lines[index]
                if self._opens_function(above) and (header is None or line - above < _LONGEST_FUNCTION):
                    header = above
            elif not indentation:
                break
        if header is None:
            return []
        indentation, reach = self.indentation_at(header), _LONGEST_FUNCTION // 2
        start = stop = bisect_left(lines, max(header + 1, line - reach))
        end = bisect_left(lines, line + reach)
        while stop < end and depths[stop] > indentation:
            stop += 1
        return [header, *lines[start:stop]] if stop > start else []

    def _opens_function(self, line: int) -> bool:
        return bool(_FUNCTION_HEADER.match(self._code[line].lstrip()[:_LONGEST_FUNCTION]))
