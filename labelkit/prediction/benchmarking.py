"""Methods compared on a data set: across projects, within each project's past, or trained on another set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

import cpdp
from cpdp.experiments.benchmark import Benchmark as Outcome
from cpdp.experiments.benchmark import run_folds
from cpdp.experiments.folds import (
    NOTHING_EARLIER,
    SMALLEST_CLASS,
    Fold,
    LeftOut,
    eligible,
    past_folds,
    project_folds,
)
from cpdp.methods.baselines import EASC, ManualDown, ManualUp, TunedManualUp
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.datasets.features import NOT_SHARED, Features
from labelkit.prediction.experiments import (
    WITHOUT_EFFORT,
    Experiment,
    as_arrays,
    has_effort,
    input_errors,
    own_split,
    require_effort,
)
from labelkit.prediction.feature_choice import choose_features
from labelkit.prediction.past import dated_releases, periods
from labelkit.prediction.transfer import also_in_training
from labelkit.runtime.errors import InputError, check_choice, some_of

SPLITS = ("project", "release", "time")


@dataclass(frozen=True)
class BenchmarkCounts:
    """Of what was tested."""

    projects: int
    releases: int
    modules: int
    missing_values: int


@dataclass(frozen=True)
class BenchmarkSkipped:
    """Each with the reason."""

    files: dict[str, str]
    releases: dict[str, str]
    projects: dict[str, str]
    training_releases: dict[str, str]


@dataclass(frozen=True)
class TrainingSet:
    """What was used of `--train`."""

    name: str
    projects: list[str]
    releases: int
    modules: int
    columns: dict[str, str]
    """Its name for each feature."""


@dataclass(kw_only=True, repr=False)
class Benchmark:
    project: str
    warnings: list[str]
    protocol: str
    split: str
    level: str
    measures: list[str]
    """Those that were taken. Without a column of sizes, the others are NaN."""
    options: dict[str, object]
    counts: BenchmarkCounts
    features: Features
    training: TrainingSet | None
    hindsight: list[str]
    """The projects that trained on their own final labels, for want of dates."""
    undefined: dict[str, dict[str, int]]
    """By method and measure: on how many releases it is undefined."""
    skipped: BenchmarkSkipped
    results: pd.DataFrame
    """`project`, `release`, `method` and a column per measure, as means over the seeds."""
    runs: pd.DataFrame
    """The same for each `seed`."""
    comparison: pd.DataFrame
    """The statistics of each `measure`, for each `first` and `second` method."""
    ranks: pd.DataFrame
    """By `measure` and `method`: the `mean`, its 95% interval from `low` to `high`, and the `rank`."""
    curves: pd.DataFrame
    """By `project`, `release` and `method`: the share of defects `found` at 51 shares of `effort`."""
    predictions: pd.DataFrame
    """Each tested row's names, `effort` and `bug`, and a column of scores for each method."""


@dataclass
class _Plan:
    folds: list[Fold] = field(default_factory=list)
    left_out: LeftOut = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hindsight: list[str] = field(default_factory=list)
    training: TrainingSet | None = None
    untrained: LeftOut = field(default_factory=list)
    shared_projects: dict[str, str] = field(default_factory=dict)


def choose_split(data: Dataset, wanted: str | None, *, has_training_set: bool) -> str:
    """Across projects where there are several, and otherwise within the one project's past."""
    is_alone = len(data.projects()) == 1 and not has_training_set
    if wanted is None:
        return own_split(data) if is_alone else "project"
    check_choice("--split", wanted, SPLITS)
    if has_training_set and wanted != "project":
        raise InputError(f"--train and --split {wanted} both say what trains. Give one of them.")
    if wanted == "project" and is_alone:
        raise InputError(
            f"--split project needs two projects, and there is only {data.releases[0].project}. Add others, "
            f"give them as --train, or test it on its own past with --split {own_split(data)}."
        )
    if wanted == "release" and own_split(data) == "time":
        raise InputError("These rows are commits, which have no releases. Use --split time.")
    return wanted


def compare_methods(
    data: Dataset,
    experiment: Experiment,
    *,
    features: Sequence[str] | None,
    split: str,
    train: Dataset | None,
    most_rows: int,
) -> Benchmark:
    columns, unused = choose_features(data, train, features)
    if train:
        # Sizes show whether a tested project is in the training set under another name.
        require_effort(data.releases)
    sized = has_effort(data.releases)
    notes = [] if sized else [_leave_out_methods_by_size(data, experiment)]
    with input_errors():
        if train:
            plan = _on_training_set(data, train, columns)
        elif split == "project":
            plan = _across_projects(data, list(columns))
        else:
            plan = _on_own_past(data, list(columns), split)
        keywords = experiment.keywords(data.row_count + (train.row_count if train else 0))
        outcome = run_folds(plan.folds, seeds=experiment.seeds, most_rows=most_rows, **keywords)

    measures = list(cpdp.MEASURES) if sized else WITHOUT_EFFORT
    outcome = outcome if sized else _without_effort(outcome)
    tested = [target for fold in plan.folds for target in fold.targets]
    gaps = outcome.results.set_index("method")[measures].isna().groupby("method", sort=False).sum()
    undefined = {method: row[row > 0].to_dict() for method, row in gaps.iterrows() if row.any()}
    skipped = BenchmarkSkipped(
        data.skipped, _by_title(plan.left_out), plan.shared_projects, _by_title(plan.untrained)
    )
    return Benchmark(
        project=data.name,
        protocol=experiment.protocol,
        split=split,
        level=data.level,
        measures=measures,
        options={
            "methods": list(experiment.methods),
            "protocol": experiment.protocol,
            "split": split,
            "train": train.name if train else None,
            "train_rows": most_rows,
            "features": features and list(columns),
            "seed": experiment.seed,
            "seeds": experiment.seeds,
            **data.options,
            **({f"train_{name}": train.options[name] for name in ("label", "effort")} if train else {}),
        },
        counts=BenchmarkCounts(
            projects=len({release.project for release in tested}),
            releases=len(tested),
            modules=sum(map(len, tested)),
            missing_values=sum(int(np.isnan(release.features).sum()) for release in tested),
        ),
        features=Features(list(columns), unused),
        training=plan.training,
        hindsight=plan.hindsight,
        undefined=undefined,
        skipped=skipped,
        warnings=data.warnings
        + notes
        + plan.notes
        + _notes(skipped, unused, undefined)
        + _sampled(plan.folds, most_rows),
        results=outcome.results,
        runs=outcome.runs,
        comparison=outcome.comparison,
        ranks=outcome.ranks,
        curves=outcome.curves,
        predictions=outcome.predictions,
    )


def _leave_out_methods_by_size(data: Dataset, experiment: Experiment) -> str:
    """Returns the note that says so."""
    kinds = ManualDown, ManualUp, EASC, TunedManualUp
    by_size = [name for name, method in experiment.methods.items() if isinstance(method, kinds)]
    if len(by_size) == len(experiment.methods):
        require_effort(data.releases)
    experiment.methods = {name: method for name, method in experiment.methods.items() if name not in by_size}
    left_out = f", and {some_of(by_size)} cannot run" * bool(by_size)
    return f"With no column of lines of code, the effort-aware measures are empty{left_out}. See --effort."


def _without_effort(outcome: Outcome) -> Outcome:
    empty = dict.fromkeys(set(cpdp.MEASURES) - set(WITHOUT_EFFORT), np.nan)
    return replace(
        outcome,
        results=outcome.results.assign(**empty),
        runs=outcome.runs.assign(**empty),
        curves=outcome.curves[:0],
        comparison=outcome.comparison[outcome.comparison["measure"].isin(WITHOUT_EFFORT)],
        ranks=outcome.ranks[outcome.ranks["measure"].isin(WITHOUT_EFFORT)],
        predictions=outcome.predictions.assign(effort=np.nan),
    )


def _releases(data: Dataset, features: Sequence[str]) -> dict[cpdp.Release, list[ReleaseTable]]:
    """Each with its tables. A project's older and younger commits come as two of one name."""
    tables: dict[tuple[str, str], list[ReleaseTable]] = {}
    for table in data.releases:
        tables.setdefault((table.project, table.name), []).append(table)
    return {as_arrays(own, features): own for own in tables.values()}


def _across_projects(data: Dataset, features: list[str]) -> _Plan:
    return _Plan(*project_folds(list(_releases(data, features))))


def _on_own_past(data: Dataset, features: list[str], split: str) -> _Plan:
    plan, undated = _Plan(), 0
    for name, project in data.projects().items():
        releases = _releases(project, features)
        if split == "time":
            history = [
                part for commits, own in releases.items() if len(commits) for part in periods(own, commits)
            ]
        else:
            history = dated_releases(project.releases, list(releases))
        if all(part.known_since is None or np.isnan(part.known_since).all() for part in history):
            history = [replace(part, known_since=None) for part in history]
        folds, left_out = past_folds(history)
        plan.folds += folds
        plan.left_out += left_out
        for part in (part for part in history if folds and part.last < folds[-1].day):
            if part.known_since is not None:
                undated += int(np.isnan(part.known_since[part.release.labels]).sum())
            elif name not in plan.hindsight:
                plan.hindsight.append(name)
    if not plan.folds:
        raise InputError(
            f"Nothing can be tested with --split {split}. {_last_reason(plan.left_out)} Give a longer "
            "history, or train on other projects with --train DATASET."
        )
    if plan.hindsight:
        plan.notes.append(
            f"The data of {some_of(plan.hindsight)} does not say when each bug was fixed, so training "
            "used the final labels, which know of bugs found later. That flatters the trained methods. The "
            "output of `labelkit mine` has the dates."
        )
    if undated:
        plan.notes.append(f"Buggy rows without a date of their fix count as clean in training: {undated:,}.")
    return plan


def _on_training_set(data: Dataset, train: Dataset, columns: Mapping[str, str]) -> _Plan:
    features, tested = list(columns), list(_releases(data, list(columns)))
    theirs = [replace(each, feature_names=features) for each in _releases(train, list(columns.values()))]
    training, untrained = eligible(theirs)
    if not training:
        raise InputError(f"--train has nothing to learn from. {_last_reason(untrained)} Give other releases.")
    shared = also_in_training(tested, training)
    listed = some_of((f"{project} ({sign})" for project, sign in shared.items()), 4)
    targets, left_out = eligible([each for each in tested if each.project not in shared])
    if not targets and not left_out:
        raise InputError(
            f"A model is never tested on a project that it was trained on, and no other is left: {listed}. "
            f"Give other projects, or leave out --train and use --split {own_split(data)}."
        )
    if not targets:
        raise InputError(f"Nothing can be tested. {_last_reason(left_out)} Give other releases.")
    notes = [f"--train: {warning}" for warning in train.warnings]
    notes += [f"Not tested: {listed}."] * bool(shared)
    if train.level != data.level:
        notes.append(
            f"The training rows are at {train.level} level, and the tested ones at {data.level} level."
        )
    renamed = [
        f"{own!r} with its {their!r}" for own, their in columns.items() if own.casefold() != their.casefold()
    ]
    notes.append(
        f"Features shared with --train: {len(columns)} of {len(data.features.used)} ({some_of(columns, 5)})."
        + f" Paired: {some_of(renamed)}." * bool(renamed)
    )
    projects = list(dict.fromkeys(each.project for each in training))
    return _Plan(
        [Fold(f"the training set {train.name}", training, targets)],
        left_out,
        notes,
        training=TrainingSet(train.name, projects, len(training), sum(map(len, training)), dict(columns)),
        untrained=untrained,
        shared_projects=shared,
    )


def _by_title(left_out: LeftOut) -> dict[str, str]:
    return {f"{release.project} {release.name}": reason for release, reason in left_out}


def _last_reason(left_out: LeftOut) -> str:
    return "".join(f"For {title}: {reason}." for title, reason in _by_title(left_out[-1:]).items())


def _notes(skipped: BenchmarkSkipped, unused: Mapping[str, str], undefined: Iterable[str]) -> list[str]:
    notes = []
    for role, reasons in (("Left out", skipped.releases), ("Left out of --train", skipped.training_releases)):
        if few := [title for title, reason in reasons.items() if reason != NOTHING_EARLIER]:
            notes.append(
                f"{role}, with under {SMALLEST_CLASS} rows of a class to train or test on: {some_of(few)}."
            )
    if unshared := [name for name, reason in unused.items() if reason == NOT_SHARED]:
        notes.append(f"These columns are not in every release, and were not used: {some_of(unshared)}.")
    if undefined:
        notes.append(
            f"Some measures of {some_of(undefined)} are undefined on some releases. They are left out of the "
            "means, and counted under `undefined` in the summary."
        )
    return notes


def _sampled(folds: Sequence[Fold], most_rows: int) -> list[str]:
    sizes = [size for fold in folds if (size := sum(map(len, fold.training))) > most_rows]
    if not sizes:
        return []
    return [
        f"{len(sizes):,} of {len(folds):,} training sets have over {most_rows:,} rows (up to "
        f"{max(sizes):,}), and were sampled down to that. --train-rows sets the limit."
    ]
