"""The strict cross-project protocol: each release is the target once, and only other projects train."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from cpdp.contract import CpdpError, Method, Prediction, Release
from cpdp.measures import CURVE_EFFORTS, MEASURES, check_protocol, effort_curve, measure_shuffled
from cpdp.statistics import compare_pairs, judged

SMALLEST_CLASS = 5

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like `map`: it applies a function to each task, anywhere, and yields the results in order."""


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
    """`project`, `release`, `method` and the measures."""
    curves: pd.DataFrame
    """`project`, `release`, `method`, and the share of defects `found` at each share of `effort`."""
    comparison: pd.DataFrame
    """The statistics of each `measure`, for each `first` and `second` method."""
    left_out: list[tuple[Release, str]]


@dataclass(frozen=True, eq=False)
class _Task:
    name: str
    method: Method
    training: list[Release]
    targets: list[Release]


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
        `results`, `curves` and `comparison`, and the releases that were `left_out`.

    Examples
    --------
    >>> sizes = range(20)
    >>> releases = [cpdp.Release([[n] for n in sizes], sizes, [n > 9 for n in sizes], p) for p in "ab"]
    >>> cpdp.cross_project(releases, cpdp.make_methods("triage")).results["AUC"].tolist()
    [1.0, 1.0]
    """
    check_protocol(protocol)
    usable, left_out = eligible(releases)
    usable = [release.take(release.blind_order(seed)) for release in usable]
    projects = dict.fromkeys(release.project for release in usable)
    tasks = [
        _Task(
            name,
            method,
            training=[release for release in usable if release.project != project],
            targets=[release for release in usable if release.project == project],
        )
        for project in projects
        for name, method in methods.items()
    ]
    predicted: dict[tuple[Release, str], Prediction] = {}
    for task, predictions in zip(tasks, mapper(_predict, tasks), strict=True):
        predicted |= {
            (target, task.name): each for target, each in zip(task.targets, predictions, strict=True)
        }

    rows, curves = [], []
    for release in usable:
        for name in methods:
            key = {"project": release.project, "release": release.name, "method": name}
            with running(name, _title(release)):
                rows.append(key | measure_shuffled(predicted[release, name], release, protocol))
            found = effort_curve(predicted[release, name], release, protocol)
            curves.append(key | {"effort": CURVE_EFFORTS, "found": found})
    results = pd.DataFrame(rows)
    points = pd.DataFrame(curves).explode(["effort", "found"], ignore_index=True)
    return Benchmark(results, points.astype({"effort": float, "found": float}), _compare(results), left_out)


def eligible(releases: Sequence[Release]) -> tuple[list[Release], list[tuple[Release, str]]]:
    """The releases with enough modules of each class, and the others with the reason."""
    usable, left_out = [], []
    for release in releases:
        clean, defective = np.bincount(release.labels, minlength=2)
        if min(clean, defective) >= SMALLEST_CLASS:
            usable.append(release)
        else:
            reason = f"{defective} defective and {clean} clean modules; {SMALLEST_CLASS} of each are needed"
            left_out.append((release, reason))
    projects = {release.project for release in usable}
    if len(projects) < 2:
        raise CpdpError(
            f"Cross-project prediction needs two projects with {SMALLEST_CLASS} defective and "
            f"{SMALLEST_CLASS} clean modules in a release, and there is {'only ' * len(projects)}"
            f"{min(projects, default='none')}. Add other projects, each in a folder of its own."
        )
    return usable, left_out


def _predict(task: _Task) -> list[Prediction]:
    with running(task.name, f"the project {task.targets[0].project}"):
        method = clone(task.method)
        # Copies, so that no method can alter what another one sees.
        method.fit([release.copy() for release in task.training])
        return [method.predict(target.without_labels()) for target in task.targets]


def _compare(results: pd.DataFrame) -> pd.DataFrame:
    by_method = dict(iter(results.groupby("method", sort=False)))
    comparisons = [
        {"first": first, "second": second}
        | compare_pairs(by_method[first][name], by_method[second][name], name)
        for name in MEASURES
        for first, second in combinations(by_method, 2)
    ]
    return judged(comparisons, keys=["measure", "first", "second"], family=["measure"])


def _title(release: Release) -> str:
    return f"{release.project} {release.name}"
