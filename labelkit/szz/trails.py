"""Every commit that shaped a line. Blame stops at the last one, and the bug is often older."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import Literal, NamedTuple

from labelkit.history import FileAt
from labelkit.history.blame import Move, Step
from labelkit.history.changes import regular_blobs
from labelkit.history.patches import Hunk, Patch
from labelkit.history.revisions import Lineage, Revision
from labelkit.source import language_of
from labelkit.szz.shortcuts import without_layout

# How alike, in percent, a line must be to one that it replaced: in the same hunk, and elsewhere in the file.
_ALIKE_IN_PLACE = 55
_ALIKE_ELSEWHERE = 85
# A shorter line is found again by chance.
_SHORTEST_MOVED_LINE = 16
_SHORTEST_MOVED_BLOCK = 6
_MOST_FILES_SEARCHED = 12
_MOST_LINES_COMPARED = 500
_LONGEST_COMPARED = 300


class Touch(NamedTuple):
    revision: Revision
    how: Literal["wrote", "edited", "moved"]
    before: bytes = b""
    after: bytes = b""
    """The line on each side of an edit, without its layout."""


class Trails:
    """The last rule of a walk: notes what each revision did to a line, and sends the line further back."""

    def __init__(self, lineage: Lineage, close: Set[int]) -> None:
        """Only for the places that are `close` to a fix does it note cuts and look into other files."""
        self._lineage = lineage
        self._close = close
        self.touches: dict[int, list[Touch]] = defaultdict(list)
        self.cuts: dict[int, list[Revision]] = defaultdict(list)
        """By place, the revisions that deleted lines right beside it."""

    def __call__(self, steps: Sequence[Step]) -> Iterator[Move]:
        blocks: list[tuple[Step, list[int]]] = []
        for step in steps:
            self._note_cuts(step)
            new = set(step.lines)
            for source, patch in step.patches:
                for line, old_line, touch in _rewrites(step.revision, patch, sorted(new)):
                    new.remove(line)
                    if touch:
                        self._note(step, line, touch)
                    yield Move(step, line, source, old_line)
            if self._may_have_moved(step, new):
                blocks.append((step, sorted(new)))
            else:
                self._note_written(step, new)
        yield from self._from_other_files(blocks)

    def _note(self, step: Step, line: int, touch: Touch) -> None:
        for place in step.lines[line]:
            self.touches[place].append(touch)

    def _note_written(self, step: Step, lines: Set[int]) -> None:
        touch = Touch(step.revision, "wrote")
        for line in lines:
            self._note(step, line, touch)

    def _note_cuts(self, step: Step) -> None:
        if len(step.patches) == 1 and len(self._lineage.graph[step.revision.commit].parents) == 1:
            kept = step.kept[0]
            for old, new in step.patches[0][1].hunks:
                if len(old) > len(new):
                    for line in (old.start - 2, old.start - 1, old.stop, old.stop + 1):
                        for place in kept.get(line, ()):
                            if place in self._close:
                                self.cuts[place].append(step.revision)

    def _may_have_moved(self, step: Step, lines: Set[int]) -> bool:
        return len(self._lineage.graph[step.revision.commit].parents) == 1 and any(
            not self._close.isdisjoint(step.lines[line])
            and (not step.patches or len(step.patches[0][1].hunk_at(line).new) >= _SHORTEST_MOVED_BLOCK)
            for line in lines
        )

    def _from_other_files(self, blocks: list[tuple[Step, list[int]]]) -> Iterator[Move]:
        graph, blobs = self._lineage.graph, self._lineage.blobs
        listings = self._lineage.listings([step.revision.commit for step, _ in blocks])
        donors = [
            _donors(step.revision, graph[step.revision.commit].parents[0], listings[step.revision.commit])
            for step, _ in blocks
        ]
        patches = blobs.patches((file.blob, after) for files in donors for file, after in files)
        for (step, lines), files in zip(blocks, donors, strict=True):
            removed = {
                text: (file, old_line)
                for file, after in files
                if (patch := patches.get((file.blob, after)))
                for old_line, text in patch.removed().items()
            }
            removed = {without_layout(text): place for text, place in removed.items()}
            new = set(lines)
            if removed:
                touch = Touch(step.revision, "moved")
                texts = step.patches[0][1].added() if step.patches else self._lines_of(step.revision)
                found = {line: text for line in lines if (text := without_layout(texts[line])) in removed}
                # Boilerplate is alike in many files, so most of the block must be found.
                if 2 * len(found) > len(lines) and max(map(len, found.values())) >= _SHORTEST_MOVED_LINE:
                    for line, text in found.items():
                        new.remove(line)
                        self._note(step, line, touch)
                        yield Move(step, line, *removed[text])
            self._note_written(step, new)

    def _lines_of(self, revision: Revision) -> dict[int, bytes]:
        content = self._lineage.blobs.contents([revision.blob]).get(revision.blob, b"")
        return defaultdict(bytes, enumerate(content.split(b"\n")))


def _donors(
    revision: Revision, parent: str, listing: list[tuple[str, str]]
) -> list[tuple[FileAt, str | None]]:
    """The commit's other files of that language, each before the commit and with its blob after."""
    suffix = revision.path.rpartition(".")[2]
    suffixes = (".c", ".h") if suffix in ("c", "h") else f".{suffix}"
    files = []
    for record, path in listing if language_of(revision.path) else ():
        if path != revision.path and path.endswith(suffixes):
            before, after = regular_blobs(record)
            if before:
                files.append((FileAt(parent, path, before), after))
    return files if len(files) <= _MOST_FILES_SEARCHED else []


def _rewrites(revision: Revision, patch: Patch, lines: list[int]) -> Iterator[tuple[int, int, Touch | None]]:
    """Each of these added lines that is like a removed one, with that line. No touch means a new layout."""
    if not lines or not (removed := patch.removed()):
        return
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import extractOne

    def most_alike(text: bytes, among: dict[int, bytes], least: int) -> int | None:
        if len(among) > _MOST_LINES_COMPARED or len(text) > _LONGEST_COMPARED:
            return None
        found = extractOne(text, among, scorer=Indel.normalized_similarity, score_cutoff=least / 100)
        return found[2] if found else None

    added = patch.added()
    old = dict(zip(removed, without_layout(b"\n".join(removed.values())).split(b"\n"), strict=True))
    anywhere = {text: line for line, text in old.items()}
    by_hunk: dict[Hunk, list[int]] = defaultdict(list)
    for line in lines:
        by_hunk[patch.hunk_at(line)].append(line)
    for hunk, own in by_hunk.items():
        replaced = {line: old[line] for line in hunk.old}
        in_place = {text: line for line, text in replaced.items()}
        relaid = bool(replaced) and b"".join(replaced.values()) == without_layout(
            b"".join([added[line] for line in hunk.new])
        )
        for line in own:
            text = without_layout(added[line])
            is_telling = len(text) >= _SHORTEST_MOVED_LINE
            if text in in_place:
                yield line, in_place[text], None
            elif relaid:
                yield line, most_alike(text, replaced, 0) or hunk.old.start, None
            elif text in anywhere and (is_telling or len(hunk.new) >= _SHORTEST_MOVED_BLOCK):
                yield line, anywhere[text], Touch(revision, "moved")
            else:
                old_line = most_alike(text, replaced, _ALIKE_IN_PLACE) if replaced else None
                if old_line is None and is_telling:
                    old_line = most_alike(text, old, _ALIKE_ELSEWHERE)
                if old_line is not None:
                    yield line, old_line, Touch(revision, "edited", old[old_line], text)
