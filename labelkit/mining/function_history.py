"""Which commits changed each function, followed through renames and moves.

Only the releases' files are parsed. Each function's lines are carried back from there through git's
patches, as `git log -L` does, and looked for in the rest of a commit when they seem to come from nowhere.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from labelkit.fixes.edits import short_name
from labelkit.history import FileChange
from labelkit.history.blobs import BlobPair
from labelkit.history.patches import Patch
from labelkit.mining.functions import Functions
from labelkit.mining.project import Project
from labelkit.mining.undoing import Changed, Span, Step, Undoing, Version
from labelkit.runtime.parallel import batches
from labelkit.runtime.progress import track
from labelkit.source import path_kind
from labelkit.source.functions import ANONYMOUS

FunctionChange = tuple[str, int, int]
"""A commit, and the lines that it added to a function and deleted from it."""

_FILES_AT_ONCE = 256
_NEAREST_MERGES = 2
"""The very nearest may be on another branch."""


class FunctionHistory(NamedTuple):
    lineages: dict[Version, list[int]]
    """For each function of each release's files, a number that it shares with its other versions."""
    changes: dict[int, list[FunctionChange]]


def trace_functions(project: Project, functions: Functions) -> FunctionHistory:
    repository, modules = project.history.repository, project.modules
    key = (
        "function history",
        [(release.commit, list(rows)) for release, rows in zip(project.releases, modules.rows, strict=True)],
        [project.history.timeline.previous(release) for release in project.releases],
        project.analyser.with_tests,
        sorted(repository.git.stand_ins),
    )
    return FunctionHistory(*repository.cache.get(key, lambda: tuple(_Trace(project, functions).run())))


class _Planned(NamedTuple):
    commit: str
    steps: list[Step]
    merges: list[Step]
    """From each of its new versions that only a merge took up, to later ones whose functions are known."""


class _Trace:
    def __init__(self, project: Project, functions: Functions) -> None:
        self._project, self._functions = project, functions
        self._parents: list[int] = []
        self._names: list[bytes] = []
        self._spans: dict[Version, list[Span]] = {}
        self._changes: dict[int, list[FunctionChange]] = defaultdict(list)
        self._first: dict[Version, int] = {}
        self._released: dict[Version, int] = defaultdict(int)
        """The bits of the releases that have each version."""
        modules = project.modules
        for release, rows, blobs in zip(project.releases, modules.rows, modules.blobs, strict=True):
            for path, source in rows.items():
                if not source.parsed_cleanly:
                    continue
                if (version := (path, blobs[path])) not in self._first:
                    own, first = functions.of(source).values(), len(self._parents)
                    self._first[version] = first
                    self._spans[version] = [(one.header, one.end, n) for n, one in enumerate(own, first)]
                    self._parents += range(first, first + len(own))
                    self._names += [short_name(one.name).encode() for one in own]
                self._released[version] |= project.history.bit(release)

    def run(self) -> FunctionHistory:
        plan, blobs = list(self._plan()), self._project.history.repository.blobs
        uses = Counter(step.new for _, steps, merges in plan for step in steps + merges)
        for batch in batches(track(plan, "Following functions"), lambda one: len(one.steps), _FILES_AT_ONCE):
            patches = blobs.patches(step.pair for _, steps, merges in batch for step in steps + merges)
            for planned in batch:
                self._undo(planned, patches)
                for _, version in planned.steps + planned.merges:
                    uses[version] -= 1
                    if version and not uses[version] and version not in self._first:
                        self._spans.pop(version, None)
        self._join_by_name()
        changes: dict[int, dict[str, FunctionChange]] = defaultdict(dict)
        for number, own in self._changes.items():
            changes[self._root(number)] |= {change[0]: change for change in own}
        lineages = {
            version: [self._root(span[2]) for span in self._spans[version]] for version in self._first
        }
        return FunctionHistory(lineages, {number: list(own.values()) for number, own in changes.items()})

    def _plan(self) -> Iterator[_Planned]:
        """The commits behind the releases, newest first."""
        history, module_of = self._project.history, self._project.modules.module_of
        released, reached = sum(map(history.bit, self._project.releases)), set(self._first)
        made = {_step_of(change).new for _, change in history.files.touches}
        # The versions that no commit has yet been seen to make, with the releases that come after them.
        unmade: dict[str, dict[Version, int]] = defaultdict(dict)
        for version, bits in self._released.items():
            unmade[module_of(version[0])][version] = bits
        for commit, touches in groupby(reversed(history.files.touches), lambda touch: touch.commit.id):
            if not (bits := history.containment[commit] & released):
                continue
            planned = _Planned(commit, [], [])
            for _, change in touches:
                if module_of(change.path) not in unmade and path_kind(change.path) != "product":
                    continue
                waiting = unmade[module_of(change.path)]
                old, new = step = _step_of(change)
                if new and new not in reached:
                    after = [version for version, own in waiting.items() if own & bits]
                    merged = [one for one in after if one not in made and not waiting[one] & ~bits]
                    planned.merges.extend(Step(new, one) for one in merged[-_NEAREST_MERGES:] or after[-1:])
                if new:
                    waiting.pop(new, None)
                if old:
                    waiting[old] = waiting.pop(old, 0) | bits
                    reached.add(old)
                planned.steps.append(step)
            yield planned

    def _undo(self, planned: _Planned, patches: Mapping[BlobPair, Patch]) -> None:
        for merge in planned.merges:
            self._carry(Undoing([merge], patches), merge)
        undoing = Undoing(planned.steps, patches)
        for step in planned.steps:
            for span, added, deleted in self._carry(undoing, step):
                self._changes[span[2]].append((planned.commit, added, deleted))

    def _carry(self, undoing: Undoing, step: Step) -> list[Changed]:
        if step.new is None or step.new not in self._spans:
            return []
        earlier, changed = undoing.carry(step, self._spans[step.new], self._names)
        for version, spans in earlier.items():
            self._arrive(version, spans)
        return changed

    def _arrive(self, version: Version, spans: list[Span]) -> None:
        if version not in self._spans:
            self._spans[version] = spans
            return
        known = self._spans[version]
        at_line = {span[0]: span for span in known}
        for span in spans:
            other = at_line.get(span[0])
            if other is None or self._names[other[2]] != self._names[span[2]]:
                other = max(known, key=lambda one: self._likeness(one, span), default=None)
                other = other if other and self._likeness(other, span) > 0.5 else None
            if other:
                self._join(other[2], span[2])
            elif version not in self._first:
                known.append(span)

    def _likeness(self, one: Span, other: Span) -> float:
        shared = min(one[1], other[1]) - max(one[0], other[0]) + 1
        if shared <= 0:
            return 0
        same_name = self._names[one[2]] == self._names[other[2]]
        return shared / (max(one[1], other[1]) - min(one[0], other[0]) + 1) + 0.3 * same_name

    def _join_by_name(self) -> None:
        """What the patches lose: a function that kept its name and parameters from release to release."""
        project, modules = self._project, self._project.modules
        files = dict(zip(project.releases, zip(modules.rows, modules.blobs, strict=True), strict=True))
        pairs = set()
        for release, (rows, blobs) in files.items():
            if (previous := project.history.timeline.previous(release)) not in files:
                continue
            old_rows, old_blobs = files[previous]
            old_paths = {modules.module_of(path): path for path in old_rows.keys() - rows.keys()}
            for path, source in rows.items():
                was = path if path in old_rows else old_paths.get(modules.module_of(path))
                if was and (was, old_blobs[was]) != (path, blobs[path]):
                    pairs.add(((was, old_blobs[was]), old_rows[was], (path, blobs[path]), source))
        for old, old_source, new, source in pairs:
            before = enumerate(self._functions.of(old_source).values(), self._first.get(old, 0))
            numbers = {(one.name, one.parameters): number for number, one in before}
            for number, one in enumerate(self._functions.of(source).values(), self._first.get(new, 0)):
                is_numbered = "#" in one.name or one.name.endswith(ANONYMOUS)
                if not is_numbered and (one.name, one.parameters) in numbers:
                    self._join(number, numbers[one.name, one.parameters])

    def _root(self, number: int) -> int:
        parents = self._parents
        while parents[number] != number:
            parents[number] = number = parents[parents[number]]
        return number

    def _join(self, one: int, other: int) -> None:
        low, high = sorted((self._root(one), self._root(other)))
        self._parents[high] = low


def _step_of(change: FileChange) -> Step:
    old, new = (change.old_path, change.old_blob), (change.new_path, change.new_blob)
    return Step(*((path, blob) if path and blob else None for path, blob in (old, new)))
