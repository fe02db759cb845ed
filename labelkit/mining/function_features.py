"""The features of each function: its own size and complexity, then what was done to it before a release."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import fsum

from labelkit.fixes import Fix
from labelkit.history import Commit
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.features import PROCESS_FEATURES, Activity, Change, bugs_known_at
from labelkit.mining.function_history import trace_functions
from labelkit.mining.functions import Functions
from labelkit.mining.project import Project
from labelkit.runtime.lengths import DAY
from labelkit.runtime.progress import track
from labelkit.source.metrics.function import FUNCTION_FEATURES

FEATURES_OF_FUNCTIONS = (
    *FUNCTION_FEATURES,
    *PROCESS_FEATURES,
    "days_since_change",
    "weighted_changes",
    "weighted_fixes",
)
_HALF_LIFE = 365 * DAY


class FunctionPasts:
    """The changes and fixes of every function, by its lineage."""

    def __init__(self, project: Project, functions: Functions) -> None:
        self._project, self._functions, graph = project, functions, project.history.graph
        self.lineages, changes = trace_functions(project, functions)
        self._changes = {
            lineage: [Change(graph[id], added, deleted) for id, added, deleted in own]
            for lineage, own in changes.items()
        }

    def changes(self, lineage: int, release: ReleaseCommit) -> list[Change]:
        contained, bit = self._project.history.containment, self._project.history.bit(release)
        return [change for change in self._changes.get(lineage, ()) if contained[change.commit.id] & bit]

    def fixes(self, lineage: int, release: ReleaseCommit) -> list[Fix]:
        """Those that changed the function, as far as was known at a release."""
        return bugs_known_at(release, self._fixes.get(lineage, ()), self._project.history)

    def features(self) -> Iterator[dict[str, list[tuple]]]:
        """For each release, the values of FEATURES_OF_FUNCTIONS for each file's functions."""
        project, history, fixed = self._project, self._project.history, self._fixes
        activity: dict[int, tuple[Activity, float]] = {}
        standing: dict[str, tuple[bool, bool]] = {}
        for release, rows, blobs in zip(
            track(project.releases, "Measuring releases"),
            project.modules.rows,
            project.modules.blobs,
            strict=True,
        ):
            previous, date = history.timeline.previous(release), release.date
            bit, previous_bit = history.bit(release), history.bit(previous)
            # Most functions have the same past as in the release before.
            for commit, lineages in self._changed_by.items():
                bits = history.containment[commit]
                now = bool(bits & bit), bool(bits & bit and bits & previous_bit)
                if standing.get(commit) != now:
                    standing[commit] = now
                    for lineage in lineages:
                        activity.pop(lineage, None)
            features: dict[str, list[tuple]] = {}
            for path, source in rows.items():
                own = features[path] = []
                functions = self._functions.of(source).values()
                for function, lineage in zip(
                    functions, self.lineages.get((path, blobs[path]), ()), strict=True
                ):
                    if lineage not in activity:
                        changes = self.changes(lineage, release)
                        done = Activity.of(changes, history, previous_bit)
                        activity[lineage] = done, _weighted((one.commit for one in changes), done.last or 0)
                    done, weight = activity[lineage]
                    idle = max(0, date - (done.last or date))
                    fixes = self.fixes(lineage, release) if lineage in fixed else ()
                    of_changes = round(weight * 0.5 ** (idle / _HALF_LIFE), 3)
                    of_fixes = round(_weighted((fix.commit for fix in fixes), date), 3) if fixes else 0.0
                    own.append(
                        (*function.values, *done.at(date), len(fixes), idle // DAY, of_changes, of_fixes)
                    )
            yield features

    @cached_property
    def _changed_by(self) -> dict[str, list[int]]:
        lineages = defaultdict(list)
        for lineage, changes in self._changes.items():
            for change in changes:
                lineages[change.commit.id].append(lineage)
        return lineages

    @cached_property
    def _fixes(self) -> dict[int, list[Fix]]:
        """A fix that brought a function did not fix it."""
        graph, fixes = self._project.history.graph, defaultdict(list)
        for fix in self._project.fixes.links:
            for lineage in self._changed_by.get(fix.commit.id, ()):
                first = min(graph.generation[change.commit.id] for change in self._changes[lineage])
                if graph.generation[fix.commit.id] > first:
                    fixes[lineage].append(fix)
        return fixes


def _weighted(commits: Iterable[Commit], now: int) -> float:
    """A count in which a commit loses half its weight each year."""
    return fsum(0.5 ** (max(0, now - commit.committed) / _HALF_LIFE) for commit in commits)
