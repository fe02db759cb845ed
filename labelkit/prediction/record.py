"""The rows of each release as arrays, and the bugs that had been found in them by any given time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

import cpdp
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.features import FEATURES
from labelkit.mining.labellers.content import content
from labelkit.mining.labels import Label, Labels, Undecided, run_labeller
from labelkit.mining.levels import FileLevel
from labelkit.mining.units import Unit


class Place(NamedTuple):
    """A file, or a function with its first and last line, from 1."""

    module: str
    function: str | None = None
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Target:
    """The rows of one revision."""

    places: list[Place]
    modules: cpdp.Modules
    features: Sequence[str] = FEATURES
    follows_a_release: bool = True

    def column(self, feature: str) -> np.ndarray:
        return self.modules.features[:, self.features.index(feature)]

    def with_features(self, features: Sequence[str]) -> cpdp.Modules:
        return replace(
            self.modules, features=self.modules.features[:, list(map(self.features.index, features))]
        )

    @cached_property
    def rows(self) -> dict[tuple[str, str], int]:
        return {(place.module, place.function or ""): row for row, place in enumerate(self.places)}


class Example(NamedTuple):
    """A release to learn from."""

    release: ReleaseCommit
    target: Target
    bugs: np.ndarray
    """Each row's share of the bugs: one that lies in three rows gives each a third."""
    decided: np.ndarray

    def as_arrays(self, project: str) -> cpdp.Release:
        modules, own = self.target.modules, self.decided
        return cpdp.Release(
            modules.features[own], modules.loc[own], self.bugs[own] > 0, project, self.release.name
        )


class Record:
    def __init__(self, level: FileLevel) -> None:
        self.level, self.project = level, level.project
        self.targets: dict[ReleaseCommit, Target] = {}
        project = level.project
        for release, rows, measured in zip(
            project.releases, project.modules.rows, level.measured(), strict=True
        ):
            places = [
                Place(path, name, span.start + 1, span.stop) if name else Place(path)
                for path, source in rows.items()
                for name, _, span in level.parts(source)
            ]
            values = np.array([row for path in rows for row in measured[path]], dtype=float)
            values = values.reshape(-1, len(level.features))
            modules = cpdp.Modules(values, values[:, level.features.index("loc")])
            follows = project.history.timeline.previous(release) is not None
            self.targets[release] = Target(places, modules, level.features, follows)

    @cached_property
    def _said(self) -> list[Label | Undecided]:
        return list(content(self.project)) if len(self.project.releases) > 1 else []

    @cached_property
    def in_files(self) -> Labels:
        return run_labeller(lambda _: self._said, self.project)

    def labels(self, known_at: int | None = None) -> Labels:
        """Those of the rows. With a time, only from the fixes that were made and resolved by then."""
        said = [
            one
            for one in self._said
            if known_at is None
            or isinstance(one, Undecided)
            or max(one.fix.commit.committed, one.fix.resolved or 0) <= known_at
        ]
        return self.level.label(lambda _: said)

    def examples(self, releases: Sequence[ReleaseCommit], labels: Labels) -> list[Example]:
        bugs: dict[ReleaseCommit, dict[Unit, set[str]]] = defaultdict(dict)
        for unit, own in labels.buggy.items():
            bugs[unit.revision][unit] = {label.fix.bug for label in own}
        examples = []
        for release in releases:
            target = self.targets[release]
            shares, decided = np.zeros(len(target.places)), np.ones(len(target.places), dtype=bool)
            spread = Counter(bug for own in bugs[release].values() for bug in own)
            for unit, own_bugs in bugs[release].items():
                shares[target.rows[unit[1:]]] = sum(sorted(1 / spread[bug] for bug in own_bugs))
            decided[[target.rows[unit[1:]] for unit in labels.undecided if unit.revision == release]] = False
            examples.append(Example(release, target, shares, decided))
        return examples
