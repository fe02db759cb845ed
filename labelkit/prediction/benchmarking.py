"""Methods compared on a data set under the strict cross-project protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

import cpdp
from labelkit.datasets import Dataset
from labelkit.datasets.features import NOT_SHARED, Features
from labelkit.prediction.experiments import Experiment, as_arrays, input_errors, require_effort
from labelkit.runtime.errors import InputError, some_of


@dataclass(frozen=True)
class BenchmarkCounts:
    projects: int
    releases: int
    modules: int
    missing_values: int


@dataclass(frozen=True)
class BenchmarkSkipped:
    """Each with the reason."""

    files: dict[str, str]
    releases: dict[str, str]


@dataclass(kw_only=True, repr=False)
class Benchmark:
    project: str
    warnings: list[str]
    protocol: str
    options: dict[str, object]
    counts: BenchmarkCounts
    features: Features
    undefined: dict[str, dict[str, int]]
    """By method and measure: on how many releases it is undefined."""
    skipped: BenchmarkSkipped
    results: pd.DataFrame
    """`project`, `release`, `method` and a column per measure."""
    comparison: pd.DataFrame
    """The statistics of each `measure`, for each `first` and `second` method."""
    curves: pd.DataFrame
    """By `project`, `release` and `method`: the share of defects `found` at 51 shares of `effort`."""


def compare_methods(data: Dataset, experiment: Experiment, features: Sequence[str] | None) -> Benchmark:
    used, left_out = _choose_features(data, features)
    require_effort(data.releases)
    with input_errors():
        releases = [as_arrays(release, used) for release in data.releases]
        outcome = cpdp.cross_project(releases, **experiment.keywords(data.row_count))

    small = dict(outcome.left_out)
    measured = [release for release in releases if release not in small]
    too_small = {f"{release.project} {release.name}": reason for release, reason in small.items()}
    gaps = outcome.results.set_index("method")[list(cpdp.MEASURES)].isna().groupby("method", sort=False).sum()
    undefined = {method: row[row > 0].to_dict() for method, row in gaps.iterrows() if row.any()}
    options = {"methods": list(experiment.methods), "protocol": experiment.protocol}
    return Benchmark(
        project=data.name,
        protocol=experiment.protocol,
        options={**options, "features": features and used, "seed": experiment.seed, **data.options},
        counts=BenchmarkCounts(
            projects=len({release.project for release in measured}),
            releases=len(measured),
            modules=sum(map(len, measured)),
            missing_values=sum(int(np.isnan(release.features).sum()) for release in measured),
        ),
        features=Features(used, left_out),
        undefined=undefined,
        skipped=BenchmarkSkipped(data.skipped, too_small),
        warnings=data.warnings + _warnings(too_small, left_out, undefined),
        results=outcome.results,
        comparison=outcome.comparison,
        curves=outcome.curves,
    )


def _choose_features(data: Dataset, wanted: Sequence[str] | None) -> tuple[list[str], dict[str, str]]:
    shared, left_out = data.features.used, data.features.left_out
    if not shared:
        folders = dict.fromkeys(release.path.split("/")[0] for release in data.releases)
        raise InputError(
            f"The releases ({some_of(folders)}) share no numeric column to learn from. "
            "Benchmark each group that has the same columns on its own."
        )
    if wanted is None:
        return shared, left_out
    names = wanted.split(",") if isinstance(wanted, str) else wanted
    keys = {name.strip().casefold(): name.strip() for name in names if name.strip()}
    reasons = {name.casefold(): reason for name, reason in left_out.items()}
    known = {name.casefold() for name in shared}
    for key, name in keys.items():
        if key not in known:
            reason = reasons.get(key, "there is no such column")
            raise InputError(f"{name!r} cannot be a feature ({reason}). Choose from {some_of(shared, 70)}.")
    if not keys:
        raise InputError(f"--features names no column. Choose from {some_of(shared, 70)}.")
    others = {name: "not in --features" for name in shared if name.casefold() not in keys}
    return [name for name in shared if name not in others], left_out | others


def _warnings(too_small: dict[str, str], left_out: dict[str, str], undefined: dict[str, object]) -> list[str]:
    warnings = []
    if too_small:
        warnings.append(f"Left out, with under five modules in a class: {some_of(too_small)}.")
    if unshared := [name for name, reason in left_out.items() if reason == NOT_SHARED]:
        warnings.append(f"These columns are not in every release, and were not used: {some_of(unshared)}.")
    if undefined:
        warnings.append(
            f"Some measures of {some_of(undefined)} are undefined on some releases. They are left out of the "
            "means, and counted under `undefined` in the summary."
        )
    return warnings
