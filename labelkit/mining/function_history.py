"""Which commits changed each function, followed through renames and moves.

Only the releases' files are parsed. Each function's lines are carried back from there through git's
patches, as `git log -L` does, and looked for in the rest of a commit when they seem to come from nowhere.
The releases take their turns in order of date, and none can change what was found for an earlier one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from labelkit.fixes.edits import short_name
from labelkit.history import FileChange
from labelkit.history.blobs import BlobPair
from labelkit.history.patches import Patch
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.functions import Functions
from labelkit.mining.project import Project
from labelkit.mining.undoing import Changed, Span, Step, Undoing, Version
from labelkit.mining.units import Source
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

    @property
    def versions(self) -> list[Version]:
        return [version for step in self.steps + self.merges for version in step if version]


class _Trace:
    def __init__(self, project: Project, functions: Functions) -> None:
        self._project, self._functions, modules = project, functions, project.modules
        self._files = {
            release: {(path, blobs[path]): source for path, source in rows.items() if source.parsed_cleanly}
            for release, rows, blobs in zip(project.releases, modules.rows, modules.blobs, strict=True)
        }
        self._parents: list[int] = []
        self._names: list[bytes] = []
        self._settled = 0
        """The functions with a lower number are those of earlier turns."""
        self._spans: dict[Version, list[Span]] = {}
        self._changes: dict[int, list[FunctionChange]] = defaultdict(list)
        self._first: dict[Version, int] = {}
        """For each parsed version, the number of its first function."""

    def run(self) -> FunctionHistory:
        plans, blobs = dict(self._plans()), self._project.history.repository.blobs
        uses = Counter(version for plan in plans.values() for planned in plan for version in planned.versions)
        uses.update({version for files in self._files.values() for version in files})
        for release, plan in track(plans.items(), "Following functions"):
            self._settled = len(self._parents)
            for version, source in self._files[release].items():
                if version not in self._first:
                    self._number(version, source)
            for batch in batches(plan, lambda planned: len(planned.steps), _FILES_AT_ONCE):
                patches = blobs.patches(step.pair for _, steps, merges in batch for step in steps + merges)
                for planned in batch:
                    self._undo(planned, patches)
                    for version in planned.versions:
                        uses[version] -= 1
                        if not uses[version]:
                            self._spans.pop(version, None)
            self._join_by_name(release)
        changes: dict[int, dict[str, FunctionChange]] = defaultdict(dict)
        for number, own in self._changes.items():
            changes[self._root(number)] |= {change[0]: change for change in own}
        lineages = {
            version: [self._root(span[2]) for span in self._spans[version]] for version in self._first
        }
        return FunctionHistory(lineages, {number: list(own.values()) for number, own in changes.items()})

    def _number(self, version: Version, source: Source) -> None:
        own, first = self._functions.of(source).values(), len(self._parents)
        carried = self._spans.get(version, [])
        self._first[version] = first
        self._spans[version] = [(one.header, one.end, number) for number, one in enumerate(own, first)]
        self._parents += range(first, first + len(own))
        self._names += [short_name(one.name).encode() for one in own]
        self._arrive(version, carried)

    def _plans(self) -> Iterator[tuple[ReleaseCommit, list[_Planned]]]:
        """Each release, with the commits that no earlier one has, newest first."""
        history, module_of = self._project.history, self._project.modules.module_of
        releases = sorted(self._project.releases, key=lambda release: release.date)
        first_with = cache(lambda bits: next((one for one in releases if bits & history.bit(one)), None))
        touches: dict[ReleaseCommit | None, list[tuple[str, Step]]] = defaultdict(list)
        for commit, change in reversed(history.files.touches):
            touches[first_with(history.containment[commit.id])].append((commit.id, _step_of(change)))
        made: set[Version | None] = set()
        for release in releases:
            made.update(step.new for _, step in touches[release])
            reached = set(self._files[release])
            # The versions that no commit has yet been seen to make, the oldest last.
            unmade: dict[str, dict[Version, None]] = defaultdict(dict)
            for version in self._files[release]:
                unmade[module_of(version[0])][version] = None
            plan = []
            for commit_id, own in groupby(touches.pop(release), itemgetter(0)):
                plan.append(planned := _Planned(commit_id, [], []))
                for _, step in own:
                    old, new = step
                    path = (new or old or "")[0]
                    if module_of(path) not in unmade and path_kind(path) != "product":
                        continue
                    waiting = unmade[module_of(path)]
                    if new and new not in reached:
                        merged = [one for one in waiting if one not in made][-_NEAREST_MERGES:]
                        planned.merges.extend(Step(new, one) for one in merged or list(waiting)[-1:])
                    if new:
                        waiting.pop(new, None)
                    if old:
                        waiting[old] = None
                        reached.add(old)
                    planned.steps.append(step)
            yield release, plan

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

    def _join_by_name(self, release: ReleaseCommit) -> None:
        """What the patches lose: a function that kept its name and parameters since the previous release."""
        module_of, previous = (
            self._project.modules.module_of,
            self._project.history.timeline.previous(release),
        )
        files, earlier = self._files[release], self._files.get(previous, {}) if previous else {}
        gone = [old for old in earlier if old not in files and old in self._first]
        by_path = {module_of(old[0]): old for old in gone} | {old[0]: old for old in gone}
        for new, source in files.items():
            if new not in earlier and (old := by_path.get(new[0]) or by_path.get(module_of(new[0]))):
                before = enumerate(self._functions.of(earlier[old]).values(), self._first[old])
                numbers = {(one.name, one.parameters): number for number, one in before}
                for number, one in enumerate(self._functions.of(source).values(), self._first[new]):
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
        if high >= self._settled:
            self._parents[high] = low


def _step_of(change: FileChange) -> Step:
    old, new = (change.old_path, change.old_blob), (change.new_path, change.new_blob)
    return Step(*((path, blob) if path and blob else None for path, blob in (old, new)))
