"""Each file's features in a release, working out again only what the release's changes can reach."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from labelkit.source.code import Measures
from labelkit.source.metrics.java import relations
from labelkit.source.metrics.java.declarations import JavaFile, Uses
from labelkit.source.metrics.java.project import Changes, Dependencies, Project, Unit
from labelkit.source.metrics.java.relations import Descent, coupling
from labelkit.source.metrics.size import SIZE_FEATURES

_JAVA_FEATURES = (
    *("NLM", "NCM", "NIM", "Nmpub", "NMNpub", "NM", "NAIMP", "NA", "CDE", "CIE"),
    *("CBO", "DAC", "DACquote", "ICP", "IHICP", "NIHICP"),
    *("DIT", "AID", "NOA", "NOP", "NOC", "NOD", "CLD", "NMO", "NMI", "NMA", "SIX", "PII"),
    *("SPA", "SPD", "SP", "DPA", "DPD", "DP"),
)
SOURCE_FEATURES = SIZE_FEATURES + _JAVA_FEATURES
_NOT_JAVA = (None,) * len(_JAVA_FEATURES)
_LARGEST_OF_TYPES = {"DIT", "AID", "NOA", "SIX", "PII"}
_FROM_ANCESTORS = {"NM", "NA", "IHICP", "ICP", "NMO", "NMI", "NMA", "SIX", "PII", "SPA", "SP", "DPA", "DP"}
_FROM_DESCENDANTS = {"SPD", "SP", "DPD", "DP"}
"""The columns that count the members of other classes, and are empty if one of those was misparsed."""

Row = tuple[float | None, ...]


class _FileMetrics(NamedTuple):
    """A Java file's metrics but for those of its descendants, and what it adds to its ancestors' files."""

    values: dict[str, float]
    descents: list[Descent]
    depends_on: Dependencies
    ancestor_files: set[str]
    row: Row
    """As it is while the file has no descendants."""


class ReleaseFeatures:
    """Is given one release after another, in any order. The results are those of a fresh instance."""

    def __init__(self) -> None:
        self._project = Project()
        self._files: dict[str, Measures] = {}
        self._units: dict[str, Unit] = {}
        self._metrics: dict[str, _FileMetrics] = {}

    def of(self, files: Mapping[str, Measures]) -> dict[str, Row]:
        """The values of SOURCE_FEATURES for each of a release's files."""
        changes = self._move_to(files)
        below: dict[str, list[Descent]] = defaultdict(list)
        for path, unit in self._units.items():
            metrics = self._metrics.get(path)
            if metrics is None or changes.reach(unit, metrics.depends_on):
                metrics = self._metrics[path] = self._compute(unit, files[path][1])
            for descent in metrics.descents:
                below[descent.path].append(descent)
        rows: dict[str, Row] = {}
        misparsed = {path for path, measures in files.items() if measures[0]}
        for path, (_, size, java) in files.items():
            if java is None or path in misparsed:
                rows[path] = (*size, *_NOT_JAVA)
                continue
            metrics = self._metrics[path]
            rows[path] = metrics.row
            if path in below:
                rows[path] = _row(size, metrics.values | relations.downwards(below[path]))
            if misparsed and not misparsed.isdisjoint(metrics.ancestor_files):
                rows[path] = _without(rows[path], _FROM_ANCESTORS)
        for path in misparsed & self._metrics.keys():
            for descent in self._metrics[path].descents:
                rows[descent.path] = _without(rows[descent.path], _FROM_DESCENDANTS)
        return rows

    def _move_to(self, files: Mapping[str, Measures]) -> Changes:
        """Put a release's types in the last one's place."""
        stale = [path for path, old in self._files.items() if _differ(old, files.get(path))]
        fresh = [path for path, new in files.items() if _differ(new, self._files.get(path))]
        changes = Changes()
        for path in dict.fromkeys(stale + fresh):
            self._metrics.pop(path, None)
            before = self._units.pop(path, None)
            java = files[path][2] if path in files else None
            after = Unit(path, JavaFile._make(java)) if java else None
            if before:
                self._project.remove(before)
            if after:
                self._project.add(after)
                self._units[path] = after
            changes.add(before, after)
        self._files = dict(files)
        return changes

    def _compute(self, unit: Unit, size: Row) -> _FileMetrics:
        project = self._project
        project.looked_up = set()
        ancestors = [relations.ancestors_of(project, declared) for declared in unit.types]
        values: dict[str, float] = dict.fromkeys(_JAVA_FEATURES, 0) | {"SIX": 0.0, "PII": 0.0}
        values |= {"CDE": unit.facts.class_entropy, "CIE": unit.facts.method_entropy}
        for uses in map(Uses._make, unit.facts.uses):
            measured = unit.types[uses.declaration]
            own = relations.members(measured) | coupling(project, measured, uses)
            own |= relations.upwards(project, measured, ancestors[uses.declaration], uses.calling_super)
            for name, value in own.items():
                values[name] = max(values[name], value) if name in _LARGEST_OF_TYPES else values[name] + value
        descents = [
            one for pair in zip(unit.types, ancestors, strict=True) for one in relations.descents(*pair)
        ]
        ancestor_names = tuple(ancestor.name for ancestor in chain.from_iterable(ancestors))
        depends_on = Dependencies(tuple(project.looked_up), ancestor_names)
        ancestor_files = {ancestor.unit.path for ancestor in chain.from_iterable(ancestors)}
        return _FileMetrics(values, descents, depends_on, ancestor_files, _row(size, values))


def _without(row: Row, columns: set[str]) -> Row:
    return tuple(None if name in columns else value for name, value in zip(SOURCE_FEATURES, row, strict=True))


def _differ(one: Measures, other: Measures | None) -> bool:
    return one is not other and one != other


def _row(size: Row, values: dict[str, float]) -> Row:
    values = values | {"SP": values["SPA"] + values["SPD"], "DP": values["DPA"] + values["DPD"]}
    return (*size, *map(values.__getitem__, _JAVA_FEATURES))
