"""Where lines came from: one walk back through history that carries only the wanted lines.

Without rules the answers are those of `git blame`. A rule sees the lines that a commit seems to have
written, and may send them further back.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from labelkit.history.changes import FileAt
from labelkit.history.patches import Patch
from labelkit.history.revisions import Lineage, Revision
from labelkit.runtime.progress import task

LineRequest = tuple[str, str, Collection[int]]
"""A full commit id, a path, and line numbers from 0."""


class Origin(NamedTuple):
    """The revision that wrote a line, and where the line stood in it."""

    revision: Revision
    line: int

    @property
    def commit(self) -> str:
        return self.revision.commit


# Each line that is being carried, with the places in the answer that wait for it.
_Carried = dict[int, tuple[int, ...]]


class Step(NamedTuple):
    """A revision, its patch against each file that it was made from, and the lines that none of them has."""

    revision: Revision
    patches: list[tuple[FileAt, Patch]]
    lines: _Carried
    kept: Sequence[_Carried] = ()
    """For each patch, the lines that it left alone, under their old numbers."""


class Move(NamedTuple):
    """A line of a step stood earlier at `old_line`. One that was joined from several has a move for each."""

    step: Step
    line: int
    file: FileAt
    old_line: int


Rule = Callable[[Sequence[Step]], Iterable[Move]]
"""It is also shown the steps that have no lines left."""


def number_lines(requests: Sequence[LineRequest]) -> list[dict[int, int]]:
    """Each request's places by line: the numbers by which a rule knows whose lines a step carries."""
    numbers = count()
    return [{line: next(numbers) for line in sorted(set(lines))} for _, _, lines in requests]


def trace_origins(
    lineage: Lineage, requests: Sequence[LineRequest], rules: Sequence[Rule] = (), *, copies: bool = False
) -> list[dict[int, Origin]]:
    """Each request's origins by line. A line is left out if its file, or a blob on its way, is missing."""
    lineage.graph.include(commit for commit, _, _ in requests)
    places = number_lines(requests)
    starts: list[tuple[str, str, _Carried]] = [
        (commit, path, {line: (place,) for line, place in lines.items()})
        for (commit, path, _), lines in zip(requests, places, strict=True)
    ]
    origins = _Walk(lineage, rules, copies).run(starts, sum(map(len, places)))
    return [{line: origins[place] for line, place in lines.items() if place in origins} for lines in places]


class _Walk:
    """Goes in rounds, each taking the newest waiting revision of every path.

    So git is asked for many patches at once, and all who want a revision have reached it by its turn.
    """

    def __init__(self, lineage: Lineage, rules: Sequence[Rule], copies: bool) -> None:
        self._lineage = lineage
        self._rules = rules
        self._copies = lineage.copies if copies else None
        self._waiting: dict[Revision, _Carried] = {}
        self._queues: dict[str, list[tuple[int, Revision]]] = defaultdict(list)
        self._new_files: dict[Revision, _Carried] = defaultdict(dict)
        self._origins: dict[int, Origin] = {}

    def run(self, starts: Iterable[tuple[str, str, _Carried]], total: int) -> dict[int, Origin]:
        with task("Tracing lines", total) as advance:
            self._enqueue(starts)
            while self._queues or self._new_files:
                settled = len(self._origins)
                self._enqueue(self._pass_back(self._next_round() if self._queues else self._new_file_round()))
                advance(len(self._origins) - settled)
        return self._origins

    def _enqueue(self, files: Iterable[tuple[str, str, _Carried]]) -> None:
        files = [file for file in files if file[2]]
        revisions = self._lineage.last_revisions([(commit, path) for commit, path, _ in files])
        for revision, (_, path, lines) in zip(revisions, files, strict=True):
            if revision in self._waiting:
                _join(self._waiting[revision], lines)
            elif revision:
                self._waiting[revision] = lines
                heappush(self._queues[path], (-self._lineage.graph[revision.commit].committed, revision))

    def _next_round(self) -> list[tuple[Revision, list[FileAt], _Carried]]:
        revisions = [heappop(queue)[1] for queue in self._queues.values()]
        self._queues = defaultdict(list, {path: queue for path, queue in self._queues.items() if queue})
        self._lineage.expect(revisions)
        turns = []
        for revision in revisions:
            lines = self._waiting.pop(revision)
            if sources := self._lineage.sources(revision):
                turns.append((revision, sources, lines))
            else:
                _join(self._new_files[revision], lines)
        return turns

    def _new_file_round(self) -> list[tuple[Revision, list[FileAt], _Carried]]:
        new_files, self._new_files = self._new_files, defaultdict(dict)
        originals = self._copies.originals([new.file for new in new_files]) if self._copies else {}
        return [
            (new, [originals[new.file]] if new.file in originals else [], lines)
            for new, lines in new_files.items()
        ]

    def _pass_back(
        self, turns: list[tuple[Revision, list[FileAt], _Carried]]
    ) -> Iterator[tuple[str, str, _Carried]]:
        pairs = [(file.blob, revision.blob) for revision, sources, _ in turns for file in sources]
        patches = self._lineage.blobs.patches((pair for pair in pairs if pair[0] != pair[1]), as_text=True)
        steps = []
        for revision, sources, lines in turns:
            compared, kept = [], []
            for source in sources:
                if source.blob == revision.blob:
                    yield source.commit, source.path, lines
                elif patch := patches.get((source.blob, revision.blob)):
                    unchanged, lines = patch.carry_back(lines)
                    compared.append((source, patch))
                    kept.append(unchanged)
                    yield source.commit, source.path, unchanged
            if len(compared) == len(sources):
                steps.append(Step(revision, compared, lines, kept))
        for rule in self._rules:
            yield from _make_moves(list(rule(steps)))
        for step in steps:
            self._settle(step)

    def _settle(self, step: Step) -> None:
        for line, places in step.lines.items():
            origin = Origin(step.revision, line)
            for place in places:
                rival = self._origins.setdefault(place, origin)
                # A line that was joined from several is as new as its newest part.
                if rival is not origin:
                    self._origins[place] = max(rival, origin, key=self._recency)

    def _recency(self, origin: Origin) -> tuple[object, ...]:
        return *self._lineage.graph.recency(origin.commit), origin.revision.path, origin.line


def _make_moves(moves: list[Move]) -> list[tuple[str, str, _Carried]]:
    earlier: dict[FileAt, _Carried] = defaultdict(dict)
    for step, line, file, old_line in moves:
        _join(earlier[file], {old_line: step.lines[line]})
    for step, line, _, _ in moves:
        step.lines.pop(line, None)
    return [(file.commit, file.path, lines) for file, lines in earlier.items()]


def _join(lines: _Carried, more: _Carried) -> None:
    for line, places in more.items():
        lines[line] = tuple({*lines[line], *places}) if line in lines else places
