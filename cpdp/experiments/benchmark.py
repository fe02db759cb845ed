"""Methods fitted and measured on folds, and compared with each other."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, combinations, groupby, product
from math import ceil
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from cpdp.contract import CpdpError, Method, Modules, Prediction, Release
from cpdp.experiments.folds import Fold, LeftOut, project_folds
from cpdp.learners import seeded
from cpdp.measures import CURVE_EFFORTS, MEASURES, check_protocol, effort_curve, measure_shuffled
from cpdp.statistics import compare_pairs, judged, ranked_means

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like `map`: it applies a function to each task, anywhere, and yields the results in order."""

MOST_TRAINING_ROWS = 200_000
_TARGET_ROWS_IN_A_TASK = 250_000
_FOLDS_THAT_FILL_THE_WORKERS = 24


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def running(method: str, where: str) -> Iterator[None]:
    """Use one thread, as sums round differently on several, and say whose failure a failure is."""
    try:
        with _thread_pools().limit(limits=1):
            yield
    except Exception as error:
        # Methods may be the user's own code, and can raise anything.
        cause = error if isinstance(error, CpdpError) else f"{type(error).__name__}: {error}"
        raise CpdpError(
            f"{method} failed on {where} ({cause}). Put that right, or leave the method out."
        ) from error


@dataclass(frozen=True, eq=False)
class Benchmark:
    results: pd.DataFrame
    """`project`, `release`, `method` and the measures, as means over the seeds."""
    runs: pd.DataFrame
    """The same for each `seed`."""
    curves: pd.DataFrame
    """`project`, `release`, `method`, and the share of defects `found` at each share of `effort`."""
    comparison: pd.DataFrame
    """The statistics of each `measure`, for each `first` and `second` method."""
    ranks: pd.DataFrame
    """By `measure` and `method`: the `mean`, its 95% interval from `low` to `high`, and the `rank`."""
    predictions: pd.DataFrame
    """Each tested row's names, `effort` and `bug`, and a column of scores for each method."""
    left_out: LeftOut = field(default_factory=list)


def cross_project(
    releases: Sequence[Release],
    methods: Mapping[str, Method],
    *,
    protocol: str = "standard",
    seed: int = 0,
    mapper: Mapper = map,
) -> Benchmark:
    """Measure and compare `methods`. Each is fitted once for each project that is held out.

    Parameters
    ----------
    releases : list of Release
        Of two or more projects, with the same features.
    methods : mapping of str to Method
        Unfitted, as `make_methods` gives them.
    protocol : {"standard", "paper"}
        The definitions of the measures.
    seed : int
        Fixes the order of the rows, which settles ties.
    mapper : callable
        `map`, or any parallel map that keeps the order.

    Returns
    -------
    Benchmark
        `results`, `curves`, `comparison`, `ranks` and `predictions`, and the releases that were `left_out`.

    Examples
    --------
    >>> sizes = range(20)
    >>> releases = [cpdp.Release([[n] for n in sizes], sizes, [n > 9 for n in sizes], p) for p in "ab"]
    >>> cpdp.cross_project(releases, cpdp.make_methods("triage")).results["AUC"].tolist()
    [1.0, 1.0]
    """
    folds, left_out = project_folds(releases)
    return replace(run_folds(folds, methods, protocol=protocol, seed=seed, mapper=mapper), left_out=left_out)


@dataclass(frozen=True, eq=False)
class _Task:
    methods: dict[str, Method]
    where: str
    training: list[Release]
    targets: list[Modules]


@dataclass(frozen=True, eq=False)
class _Tasks:
    """Made one fold at a time, since each holds its own copy of the rows."""

    folds: Sequence[Fold]
    seeds: range
    methods: Mapping[str, Method]
    most_rows: int | None

    @property
    def _groups(self) -> list[list[str]]:
        """The methods of each of a fold's tasks. Sending the rows can cost more than a fit."""
        if len(self.folds) * len(self.seeds) >= _FOLDS_THAT_FILL_THE_WORKERS:
            return [list(self.methods)]
        return [[name] for name in self.methods]

    def __len__(self) -> int:
        return len(self.folds) * len(self.seeds) * len(self._groups)

    def __iter__(self) -> Iterator[_Task]:
        for fold, seed in product(self.folds, self.seeds):
            training = list(self._training(fold, seed))
            targets = [each.take(each.blind_order(seed)).without_labels() for each in fold.targets]
            for names in self._groups:
                yield _Task(
                    {name: seeded(self.methods[name], seed) for name in names}, fold.name, training, targets
                )

    def _training(self, fold: Fold, seed: int) -> Iterator[Release]:
        share = self.most_rows / sum(map(len, fold.training)) if self.most_rows else 1
        for release in fold.training:
            labels = fold.labels_of(release)
            yield release.take(release.blind_order(seed, labels)[: ceil(share * len(release))], labels)


def _predict(task: _Task) -> list[list[Prediction]]:
    """For each method, a prediction for each target."""
    predictions = []
    for name, method in task.methods.items():
        with running(name, task.where):
            # Copies, so that no method can alter what another one sees.
            method.fit([release.copy() for release in task.training])
            predictions.append([method.predict(target.copy()) for target in task.targets])
    return predictions


def run_folds(
    folds: Sequence[Fold],
    methods: Mapping[str, Method],
    *,
    protocol: str = "standard",
    seed: int = 0,
    seeds: int = 1,
    most_rows: int | None = None,
    mapper: Mapper = map,
) -> Benchmark:
    """Fit each method on each fold, once for each of `seeds` seeds from `seed` on.

    A training set of over `most_rows` rows is sampled, with the same share of each release.
    """
    check_protocol(protocol)
    folds = [part for fold in folds for part in _in_parts(fold)]
    tasks = _Tasks(folds, range(seed, seed + seeds), methods, most_rows)
    targets = [target for fold in folds for target in fold.targets]
    position = {target: at for at, target in enumerate(targets)}
    measures = np.empty((len(targets), len(methods), seeds, len(MEASURES)))
    found = np.zeros((len(targets), len(methods), len(CURVE_EFFORTS)))
    scores = {target: np.empty((seeds, len(target), len(methods))) for target in targets}
    steps = product(folds, range(seeds), enumerate(methods))
    predicted = chain.from_iterable(mapper(_predict, tasks))
    for (fold, run, (column, name)), predictions in zip(steps, predicted, strict=True):
        for target, prediction in zip(fold.targets, predictions, strict=True):
            rows, at = target.blind_order(seed + run), (position[target], column)
            truth = Release(np.empty((len(rows), 0)), target.loc[rows], target.labels[rows])
            with running(name, f"{target.project} {target.name}"):
                measures[*at, run] = list(measure_shuffled(prediction, truth, protocol).values())
            found[at] += effort_curve(prediction, truth, protocol) / seeds
            scores[target][run, rows, column] = prediction.score

    keys = [(target.project, target.name, name) for target in targets for name in methods]
    names = pd.DataFrame(keys, columns=["project", "release", "method"])
    values = pd.DataFrame(measures.reshape(-1, len(MEASURES)), names.index.repeat(seeds), list(MEASURES))
    results = names.join(values.groupby(level=0).mean())
    runs = pd.concat([names.loc[values.index].assign(seed=np.tile(tasks.seeds, len(names))), values], axis=1)
    curves = names.loc[names.index.repeat(len(CURVE_EFFORTS))]
    return Benchmark(
        results=results,
        runs=runs.reset_index(drop=True),
        curves=curves.assign(effort=np.tile(CURVE_EFFORTS, len(names)), found=found.ravel()).reset_index(
            drop=True
        ),
        comparison=_compare(results),
        ranks=ranked_means(results),
        predictions=pd.concat(_predictions(scores, list(methods), tasks.seeds), ignore_index=True),
    )


def _in_parts(fold: Fold) -> Iterator[Fold]:
    """The same model is fitted again for each part of very large targets, so that no task holds them all."""
    rows_before = np.cumsum([0, *map(len, fold.targets)])
    for _, part in groupby(
        zip(rows_before // _TARGET_ROWS_IN_A_TASK, fold.targets, strict=False), itemgetter(0)
    ):
        yield replace(fold, targets=[target for _, target in part])


def _predictions(
    scores: Mapping[Release, np.ndarray], methods: list[str], seeds: range
) -> Iterator[pd.DataFrame]:
    for target, by_seed in scores.items():
        order = target.name_order
        if target.index is None:
            rows = pd.DataFrame({"project": target.project, "release": target.name, "module": order + 1})
        else:
            rows = target.index[order].to_frame(index=False)
        rows = rows.assign(effort=target.effort[order], bug=target.labels[order].astype(int))
        for seed, values in zip(seeds, by_seed, strict=True):
            own = rows.assign(seed=seed) if len(seeds) > 1 else rows
            yield pd.concat([own, pd.DataFrame(values[order], columns=methods)], axis=1)


def _compare(results: pd.DataFrame) -> pd.DataFrame:
    by_method = dict(iter(results.groupby("method", sort=False)))
    comparisons = [
        {"first": first, "second": second}
        | compare_pairs(by_method[first][name], by_method[second][name], name)
        for name in MEASURES
        for first, second in combinations(by_method, 2)
    ]
    return judged(comparisons, keys=["measure", "first", "second"], family=["measure"])
