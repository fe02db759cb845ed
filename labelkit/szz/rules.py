"""Changes that do not count as writing a line. Each rule tells the walk where such a line stood before."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from functools import cache, partial

from labelkit.history import FileAt
from labelkit.history.blame import Move, Step
from labelkit.history.revisions import Lineage, Revision
from labelkit.source.limits import LONGEST_COMPARED
from labelkit.szz.layout import CodeLines, regions, same_code, span
from labelkit.szz.shortcuts import maybe_relaid

# How alike, in percent, a line must be to one that it replaced.
_ALIKE_IN_A_MERGE = 60
_ALIKE_WHEN_IGNORED = 30


class Rules:
    def __init__(self, lineage: Lineage, code: CodeLines, ignored: Collection[str]) -> None:
        self._lineage = lineage
        self._code = code
        self._ignored = ignored

    def layout(self, steps: Sequence[Step], only: Set[int] | None = None) -> Iterator[Move]:
        """Lines of which only the layout or the comments changed; with `only`, those of these places."""
        hopes = []
        explained: dict[Revision, set[int]] = defaultdict(set)
        for step in steps:
            asked = [
                line for line, places in step.lines.items() if only is None or not only.isdisjoint(places)
            ]
            for source, patch in step.patches if asked else ():
                if lines := maybe_relaid(
                    source.path, patch, asked, cache(partial(self._lineage.blobs.lines, source.blob))
                ):
                    hopes.append((step, source, patch, lines))
        for step, source, patch, lines in self._code.ahead_of(
            hopes, lambda hope: (hope[0].revision, hope[1])
        ):
            old, new = self._code.of(source), self._code.of(step.revision)
            lines -= explained[step.revision]
            for region in regions(patch):
                if inside := lines.intersection(span(region).new):
                    old_lines = same_code(region, old, new)
                    for line in inside.intersection(old_lines):
                        explained[step.revision].add(line)
                        yield from (Move(step, line, source, old_line) for old_line in old_lines[line])

    def ignored_commits(self, steps: Sequence[Step]) -> Iterator[Move]:
        """Lines that a commit in `.git-blame-ignore-revs` rewrote."""
        for step in steps:
            if step.lines and step.revision.commit in self._ignored:
                yield from self._most_alike(step, _ALIKE_WHEN_IGNORED)

    def merges(self, steps: Sequence[Step]) -> Iterator[Move]:
        """Lines that were reworked to resolve a conflict."""
        for step in steps:
            if step.lines and len(self._lineage.graph[step.revision.commit].parents) > 1:
                yield from self._most_alike(step, _ALIKE_IN_A_MERGE)

    def _most_alike(self, step: Step, least: int) -> Iterator[Move]:
        from rapidfuzz import fuzz, process

        new = self._code.of(step.revision)
        best: dict[int, tuple[float, FileAt, int]] = {}
        for source, patch in step.patches:
            old = self._code.of(source)
            for region in regions(patch):
                replaced = [line for hunk in region for line in hunk.old if old[line]]
                codes = [old[line] for line in replaced]
                for line in (line for line in span(region).new if line in step.lines and new[line]):
                    match = process.extractOne(
                        new[line][:LONGEST_COMPARED], codes, scorer=fuzz.ratio, score_cutoff=least
                    )
                    if match and (line not in best or match[1] > best[line][0]):
                        best[line] = (match[1], source, replaced[match[2]])
        return (Move(step, line, source, old_line) for line, (_, source, old_line) in best.items())
