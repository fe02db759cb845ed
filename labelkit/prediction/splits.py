"""Which release trains and which is tested, in `evaluate`, and on which columns."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

import cpdp
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.datasets.features import Features
from labelkit.datasets.tables import read_table
from labelkit.prediction.experiments import as_arrays
from labelkit.runtime.errors import InputError, some_of

Pair = tuple[ReleaseTable, ReleaseTable]
_ROLES = ("train", "test")
_UNAUDITED = "has no isInconsistentLabel column"


class Pairing:
    """Builds cpdp's splits from a data set, and keeps account of what it used and what it left out."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        in_file = Counter(release.path for release in data.releases)
        self.names = {
            release: release.path if in_file[release.path] == 1 else f"{release.project}/{release.name}"
            for release in data.releases
        }
        self._used: dict[str, None] = {}
        self._left_out: dict[str, str] = {}
        self._audited: dict[tuple[ReleaseTable, tuple[str, ...]], cpdp.Audited] = {}
        self.skipped_pairs: list[tuple[str, str, str]] = []
        self.skipped_releases: dict[str, str] = {}

    @property
    def releases(self) -> list[ReleaseTable]:
        """Those that the splits hold."""
        return list(dict.fromkeys(release for release, _ in self._audited))

    @property
    def features(self) -> Features:
        """The columns that any pair used, and the others with the reason."""
        left_out = {name: why for name, why in self._left_out.items() if name not in self._used}
        return Features(list(self._used), left_out)

    def successive(self) -> list[cpdp.Split]:
        """Each release trains for the next one of its project."""
        pairs: list[Pair] = []
        for project in self._data.projects().values():
            pairs += pairwise(project.releases)
            if len(project.releases) == 1:
                self.skipped_releases[self.names[project.releases[0]]] = "the only release of its project"
        if not pairs:
            raise InputError(
                "No project has two releases, so none can train for the next. Add releases, name pairs "
                "with --pairs, or use --cross-project."
            )
        return self._splits(pairs)

    def listed(self, file: Path) -> list[cpdp.Split]:
        """The pairs that a `train,test` table names."""
        table = read_table(
            file, lambda cells: set(_ROLES) <= set(map(str.casefold, cells)), "the columns train and test"
        )
        header = [name.casefold() for name in table.columns]
        aliases = self._aliases()
        pairs = []
        for index, row in enumerate(table.rows):
            train, test = (
                self._find(row[header.index(role)], aliases, table.where(index)) for role in _ROLES
            )
            if train is test:
                self.skipped_pairs.append(
                    (self.names[train], self.names[test], "it would test on its training set")
                )
            else:
                pairs.append((train, test))
        if not pairs:
            raise InputError(
                f"{file} lists no pair of two releases. Add a line with two paths for each pair."
            )
        return self._splits(list(dict.fromkeys(pairs)))

    def across_projects(self) -> list[cpdp.Split]:
        audited = [release for release in self._data.releases if release.verdicts is not None]
        self.skipped_releases |= {
            self.names[r]: f"it {_UNAUDITED}" for r in self._data.releases if r.verdicts is None
        }
        features = self._shared_features(audited)
        if not features:
            raise InputError(
                "The releases share no numeric column to learn from. Evaluate each group that has the same "
                "columns on its own."
            )
        splits, left_out = cpdp.cross_project_splits([self._arrays(release, features) for release in audited])
        self.skipped_releases |= {release.name: reason for release, reason in left_out}
        return splits

    def _splits(self, pairs: Sequence[Pair]) -> list[cpdp.Split]:
        tests_of: dict[cpdp.Audited, list[cpdp.Audited]] = {}
        features_of = self._features_by_pair(pairs)
        for train, test in pairs:
            names = self.names[train], self.names[test]
            if train.verdicts is None or test.verdicts is None:
                role = "training" if train.verdicts is None else "test"
                self.skipped_pairs.append((*names, f"the {role} release {_UNAUDITED}"))
            elif features := features_of[train, test]:
                tests_of.setdefault(self._arrays(train, features), []).append(self._arrays(test, features))
            else:
                self.skipped_pairs.append((*names, "the two share no numeric column"))
        if not tests_of:
            raise InputError(
                "No pair can be evaluated. For {} -> {}, {}. Pair audited releases that have the same "
                "columns.".format(*self.skipped_pairs[0])
            )
        return [cpdp.Split(train.name, [train], tests) for train, tests in tests_of.items()]

    def _features_by_pair(self, pairs: Sequence[Pair]) -> dict[Pair, tuple[str, ...]]:
        """Pairs with the same columns are judged together: one may be too small to expose a label's copy."""
        alike: dict[frozenset[frozenset[str]], list[Pair]] = {}
        for pair in pairs:
            columns = frozenset(frozenset(map(str.casefold, release.source.names)) for release in pair)
            alike.setdefault(columns, []).append(pair)
        features: dict[Pair, tuple[str, ...]] = {}
        for group in alike.values():
            releases = dict.fromkeys(release for pair in group for release in pair)
            features |= dict.fromkeys(group, self._shared_features(list(releases)))
        return features

    def _shared_features(self, releases: Sequence[ReleaseTable]) -> tuple[str, ...]:
        found = self._data.with_releases(releases).features
        self._used |= dict.fromkeys(found.used)
        self._left_out |= found.left_out
        return tuple(found.used)

    def _arrays(self, release: ReleaseTable, features: tuple[str, ...]) -> cpdp.Audited:
        """Without its `NA` rows, which are known to be neither consistent nor inconsistent."""
        if (release, features) not in self._audited:
            verdicts = np.array(release.verdicts, dtype=str)
            rows = np.flatnonzero(verdicts != "NA")
            self._audited[release, features] = cpdp.Audited(
                self.names[release],
                as_arrays([release], features).take(rows),
                inconsistent=verdicts[rows] == "YES",
                code=release.hashes and [release.hashes[row] for row in rows],
                feature_names=features,
            )
        return self._audited[release, features]

    def _aliases(self) -> dict[str, list[ReleaseTable]]:
        aliases: dict[str, list[ReleaseTable]] = {}
        for release in self._data.releases:
            path = PurePosixPath(release.path)
            short = (path.name, path.stem, release.name, f"{release.project}/{release.name}")
            for alias in {release.path, f"data/{path}", *short}:
                aliases.setdefault(alias, []).append(release)
        return aliases | {name: [release] for release, name in self.names.items()}

    def _find(self, cell: str, aliases: dict[str, list[ReleaseTable]], where: str) -> ReleaseTable:
        found = aliases.get(cell.strip().replace("\\", "/").removeprefix("./"), [])
        if len(found) == 1:
            return found[0]
        problem = "fits several releases" if found else "is not in the data set"
        choices = some_of((self.names[release] for release in found or self._data.releases), 4)
        raise InputError(f"{where}: {cell.strip()!r} {problem}. Name a release as in {choices}.")
