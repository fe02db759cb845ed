"""What `predict` learns from: the repository's own earlier releases, or a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

import cpdp
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.fixes.finding import FixSources
from labelkit.mining.features import FEATURES, release_features
from labelkit.mining.labellers.content import content
from labelkit.mining.labels import Labels, run_labeller
from labelkit.mining.maturity import Maturity
from labelkit.mining.options import Rules, Scope
from labelkit.mining.project import Project, read_project
from labelkit.mining.units import Unit
from labelkit.prediction.as_of import Moment
from labelkit.runtime.errors import InputError, some_of

_FEWEST_IN_A_CLASS = 5

# Other tools' names for our features. A model sees only ranks within a release, so units may differ.
_OTHER_NAMES = {
    "stms": ("CountStmt",),
    "NMIMP": ("CountDeclMethod",),
    "WMC": ("SumCyclomatic",),
    "AvgWMC": ("AvgCyclomatic", "avg_cc"),
    "CCMax": ("MaxCyclomatic", "max_cc"),
    "AvgSLOC": ("AvgLineCode",),
    "NA": ("NA.",),
    "commits_since_previous": ("COMM",),
    "authors_since_previous": ("ADEV",),
    "authors": ("DDEV",),
}


@dataclass(frozen=True)
class Target:
    """The files to rank, with a column for each of `FEATURES`."""

    paths: list[str]
    modules: cpdp.Modules
    follows_a_release: bool = True

    def with_features(self, features: Sequence[str]) -> cpdp.Modules:
        return replace(self.modules, features=self.modules.features[:, _positions(features)])


@dataclass(frozen=True)
class Training:
    releases: list[cpdp.Release]
    columns: dict[str, str]
    """The features in the releases' order of columns, each with its name in the training data."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Releases, and why."""
    unused_columns: dict[str, str] = field(default_factory=dict)
    obstacle: str | None = None
    """Why no model can be trained, as a sentence."""
    undecided: dict[Unit, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Material:
    project: Project
    target: Target
    training: Training


def gather(
    moment: Moment, sources: FixSources, dataset: Dataset | None, *, scope: Scope, jobs: int | None
) -> Material:
    """Read the history once, for the files to rank and, unless there is a data set, for what to train on."""
    timeline = moment.timeline(with_releases=dataset is None)
    project = read_project(
        moment.repository,
        timeline,
        sources,
        scope.files,
        Rules(),
        features=True,
        jobs=jobs,
        may_be_early=True,
    )
    earlier, target = _measure(project)
    training = (
        _from_dataset(dataset, target)
        if dataset
        else _from_history(moment, project, earlier, scope.keep_young)
    )
    return Material(project, target, training)


def _measure(project: Project) -> tuple[list[np.ndarray], Target]:
    """The features of each earlier release, and the files to rank."""
    modules = project.modules
    if not modules.rows[-1]:
        raise InputError(
            f"{project.history.repository.name} holds no product code in a supported language at "
            f"{project.releases[-1].name}. Give another --rev or --include, or add --include-tests."
        )
    *earlier, own = (
        np.array(list(rows.values()), dtype=float).reshape(-1, len(FEATURES))
        for rows in release_features(project)
    )
    follows_a_release = project.history.timeline.previous(project.releases[-1]) is not None
    return earlier, Target(list(modules.rows[-1]), cpdp.Modules(own, _loc(own)), follows_a_release)


def _from_history(
    moment: Moment, project: Project, features: Sequence[np.ndarray], keep_young: bool
) -> Training:
    left_out = {release.name: "it is not earlier than the revision" for release in moment.later_releases}
    labels = run_labeller(content, project) if moment.releases else Labels({}, {})
    modules, maturity = project.modules, Maturity.of(project, labels)
    releases = []
    for index, release in enumerate(moment.releases):
        if maturity.is_young(release) and not keep_young:
            left_out[release.name] = f"it is too young: {maturity.reason}"
        elif not modules.rows[index]:
            left_out[release.name] = "it holds no product code"
        else:
            units = [Unit(release, path) for path in modules.rows[index]]
            decided = np.array([unit not in labels.undecided for unit in units])
            buggy, own = np.array([unit in labels.buggy for unit in units])[decided], features[index][decided]
            releases.append(
                cpdp.Release(own, _loc(own), buggy, project.history.repository.name, release.name)
            )
    if not moment.releases:
        obstacle: str | None = "No earlier release is tagged."
    elif not project.fixes.links:
        obstacle = "No bug fix is known."
    elif not releases:
        obstacle = "No earlier release with code is old enough to have revealed its bugs (see --keep-young)."
    else:
        obstacle = _too_few(releases)
    return Training(
        releases, {name: name for name in FEATURES}, left_out, obstacle=obstacle, undecided=labels.undecided
    )


def shared_columns(dataset: Dataset, wanted: Sequence[str] = FEATURES) -> dict[str, str]:
    """The data set's column for each of these features that it has."""
    theirs = {name.casefold(): name for name in dataset.features.used}
    efforts = dict.fromkeys(release.effort_column for release in dataset.releases)
    shared = {}
    for feature in wanted:
        spellings = [name.casefold() for name in (feature, *_OTHER_NAMES.get(feature, ()))]
        if feature == "loc" and None not in efforts:
            shared[feature] = ", ".join(map(str, efforts))
        elif found := [theirs[name] for name in spellings if name in theirs]:
            shared[feature] = found[0]
    if not shared:
        raise InputError(
            f"--train {dataset.name} shares no feature with the files to rank. It has "
            f"{some_of(dataset.features.used) or 'no numeric column that all its releases share'}; they have "
            f"{some_of(wanted)}. Name its lines of code with --effort, or train on output of `labelkit mine`."
        )
    return shared


def _from_dataset(dataset: Dataset, target: Target) -> Training:
    measured = ~np.isnan(target.modules.features).all(axis=0)
    columns = shared_columns(dataset, [name for name, has in zip(FEATURES, measured, strict=True) if has])
    releases = [_as_arrays(release, columns) for release in dataset.releases if len(release)]
    used = {*columns.values(), *(release.effort_column for release in dataset.releases)}
    unused = dict.fromkeys(dataset.features.used, "not measured in the files to rank") | (
        dataset.features.left_out
    )
    return Training(
        releases,
        columns,
        unused_columns={name: why for name, why in unused.items() if name not in used},
        obstacle=_too_few(releases),
    )


def _as_arrays(release: ReleaseTable, columns: dict[str, str]) -> cpdp.Release:
    values = [
        release.effort if feature == "loc" and release.effort else release.numbers(column)
        for feature, column in columns.items()
    ]
    loc = np.array(release.effort or [0] * len(release))
    return cpdp.Release(np.array(values).T, loc, np.array(release.labels), release.project, release.name)


def _too_few(releases: Sequence[cpdp.Release]) -> str | None:
    buggy = sum(int(release.labels.sum()) for release in releases)
    clean = sum(map(len, releases)) - buggy
    if min(buggy, clean) >= _FEWEST_IN_A_CLASS:
        return None
    return (
        f"The training releases have {buggy:,} buggy and {clean:,} clean files, "
        f"and a model needs {_FEWEST_IN_A_CLASS} of each."
    )


def _positions(features: Sequence[str]) -> list[int]:
    return [FEATURES.index(name) for name in features]


def _loc(features: np.ndarray) -> np.ndarray:
    return features[:, FEATURES.index("loc")]
