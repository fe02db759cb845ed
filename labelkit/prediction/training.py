"""What `predict` learns from: the repository's own earlier releases, or a data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

import cpdp
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.fixes.finding import FixSources
from labelkit.history.releases import ReleaseCommit
from labelkit.mining.levels import LEVELS, MethodLevel
from labelkit.mining.maturity import Maturity
from labelkit.mining.options import Rules, Scope
from labelkit.mining.project import read_project
from labelkit.mining.units import Source, Unit
from labelkit.prediction.as_of import Moment
from labelkit.prediction.record import Example, Record, Target
from labelkit.runtime.errors import InputError, some_of
from labelkit.source.outline import Outline

T = TypeVar("T")

_MOST_RELEASES = 24
"""For functions. Neighbouring releases are much alike, and more of them only cost time."""
_LEAST_IN_FUNCTIONS = 1 / 3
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
    examples: Sequence[Example] = ()
    of_functions: bool = False
    """Whether the model for functions learns from the `examples`. Otherwise triage does from `releases`."""

    @cached_property
    def triage(self) -> cpdp.Triage:
        return cpdp.Triage().fit(self.releases)


@dataclass(frozen=True)
class Material:
    record: Record
    target: Target
    training: Training


def gather(
    moment: Moment,
    sources: FixSources,
    dataset: Dataset | None,
    level: str | None,
    *,
    scope: Scope,
    with_releases: bool,
    jobs: int | None,
) -> Material:
    """Read the history once. With no `level`, functions are ranked, or files if little code is in one."""
    mined = moment.releases if with_releases else []
    if level != "file" and not scope.names:
        mined = evenly(mined, _MOST_RELEASES)
    kind = level or "method"
    project = read_project(
        moment.repository,
        moment.timeline(mined),
        sources,
        scope.files,
        Rules(),
        features=True,
        jobs=jobs,
        may_be_early=True,
        level=kind,
    )
    name, revision = moment.repository.name, project.releases[-1]
    if not project.modules.rows[-1]:
        raise InputError(
            f"{name} holds no product code in a supported language at {revision.name}. "
            "Give another --rev or --include, or add --include-tests."
        )
    if level is None and _share_in_functions(project.modules.rows[-1].values()) < _LEAST_IN_FUNCTIONS:
        return gather(moment, sources, dataset, "file", scope=scope, with_releases=with_releases, jobs=jobs)
    record = Record(LEVELS[kind](project))
    if not (target := record.targets[revision]).places:
        raise InputError(f"The product code of {name} has no function at {revision.name}. Give --level file.")
    if dataset:
        return Material(record, target, _from_dataset(dataset, target))
    training = from_history(record, mined, scope.keep_young)
    left_out = {one.name: "it is not earlier than the revision" for one in moment.later_releases}
    left_out |= {one.name: "the releases around it are enough" for one in moment.releases if one not in mined}
    return Material(record, target, replace(training, left_out=left_out | training.left_out))


def _share_in_functions(sources: Iterable[Source]) -> float:
    inside = total = 0
    for source in sources:
        outline = Outline(source.outline)
        total += len(outline)
        if source.parsed_cleanly:
            inside += len({at for _, start, stop in outline.functions for at in range(start, stop)})
    return inside / max(1, total)


def evenly(items: Sequence[T], most: int) -> list[T]:
    """At most so many of the items, with the first and the last among them."""
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(most, len(items)))]


def from_history(
    record: Record, earlier: Sequence[ReleaseCommit], keep_young: bool, known_at: int | None = None
) -> Training:
    project, labels, left_out = record.project, record.labels(known_at), {}
    maturity = Maturity.of(project, labels, known_at)
    for release in earlier:
        if maturity.is_young(release) and not keep_young:
            left_out[release.name] = f"it is too young: {maturity.reason}"
        elif not record.targets[release].places:
            left_out[release.name] = "it holds no product code"
    examples = record.examples([release for release in earlier if release.name not in left_out], labels)
    releases = [example.as_arrays(project.history.repository.name) for example in examples]
    of_functions = isinstance(record.level, MethodLevel)
    if not earlier:
        obstacle: str | None = "No earlier release is tagged."
    elif not project.fixes.links:
        obstacle = "No bug fix is known."
    elif not releases:
        obstacle = "No earlier release with code is old enough to have revealed its bugs (see --keep-young)."
    else:
        obstacle = _too_few(releases, "functions" if of_functions else "files")
    columns = {name: name for name in record.level.features}
    return Training(releases, columns, left_out, {}, obstacle, labels.undecided, examples, of_functions)


def shared_columns(dataset: Dataset, wanted: Sequence[str]) -> dict[str, str]:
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
            f"--train {dataset.name} shares no feature with the code to rank. It has "
            f"{some_of(dataset.features.used) or 'no numeric column that all its releases share'}; that has "
            f"{some_of(wanted)}. Name its lines of code with --effort, or train on output of `labelkit mine`."
        )
    return shared


def _from_dataset(dataset: Dataset, target: Target) -> Training:
    measured = ~np.isnan(target.modules.features).all(axis=0)
    columns = shared_columns(
        dataset, [name for name, has in zip(target.features, measured, strict=True) if has]
    )
    releases = [_as_arrays(release, columns) for release in dataset.releases if len(release)]
    used = {*columns.values(), *(release.effort_column for release in dataset.releases)}
    unused = dict.fromkeys(dataset.features.used, "not measured in the code to rank") | (
        dataset.features.left_out
    )
    return Training(
        releases,
        columns,
        unused_columns={name: why for name, why in unused.items() if name not in used},
        obstacle=_too_few(releases, "functions" if dataset.level == "method" else "files"),
    )


def _as_arrays(release: ReleaseTable, columns: dict[str, str]) -> cpdp.Release:
    values = [
        release.effort if feature == "loc" and release.effort else release.numbers(column)
        for feature, column in columns.items()
    ]
    loc = np.array(release.effort or [0] * len(release))
    return cpdp.Release(np.array(values).T, loc, np.array(release.labels), release.project, release.name)


def _too_few(releases: Sequence[cpdp.Release], rows: str) -> str | None:
    buggy = sum(int(release.labels.sum()) for release in releases)
    clean = sum(map(len, releases)) - buggy
    if min(buggy, clean) >= _FEWEST_IN_A_CLASS:
        return None
    return (
        f"The training releases have {buggy:,} buggy and {clean:,} clean {rows}, "
        f"and a model needs {_FEWEST_IN_A_CLASS} of each."
    )
