"""`labelkit benchmark`: compare defect predictors under the strict cross-project protocol."""

from collections.abc import Sequence

import numpy as np

import cpdp
from cpdp.measures import check_protocol
from cpdp.methods.registry import Methods
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import Dataset, DatasetSource, input_paths, read_dataset
from labelkit.prediction.experiments import as_arrays, check_seed, input_errors, mapper_for, require_effort
from labelkit.results.benchmark import BenchmarkResult
from labelkit.runtime.errors import InputError, some_of

_NOT_SHARED = "not in every release"


def benchmark(
    dataset: DatasetSource,
    *,
    methods: Methods | None = None,
    protocol: str = "standard",
    features: Sequence[str] | None = None,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> BenchmarkResult:
    """Make each release the target in turn, train on all other projects, and compare the methods.

    `methods` takes names (`easc`, `easc:rf`, `package.module:Class`, `all`), scikit-learn classifiers and
    `cpdp.Method`s, as a list or as a mapping from the name that the results will use.
    """
    destination = Destination(output, overwrite, input_paths(dataset))
    check_seed(seed)
    with input_errors():
        check_protocol(protocol)
        chosen = cpdp.make_methods("all" if methods is None else methods, seed=seed, protocol=protocol)
    data = read_dataset(dataset, label=label, module=module, effort=effort)
    used, left_out = _choose_features(data, features)
    require_effort(data.releases)
    with input_errors():
        releases = [as_arrays(release, used) for release in data.releases]
        mapper = mapper_for(data.row_count, jobs, scheduler)
        outcome = cpdp.cross_project(releases, chosen, protocol=protocol, seed=seed, mapper=mapper)

    small = dict(outcome.left_out)
    measured = [release for release in releases if release not in small]
    too_small = {f"{release.project} {release.name}": reason for release, reason in small.items()}
    gaps = outcome.results.set_index("method")[list(cpdp.MEASURES)].isna().groupby("method", sort=False).sum()
    undefined = {method: row[row > 0].to_dict() for method, row in gaps.iterrows() if row.any()}
    details = {
        "protocol": protocol,
        "options": {
            "methods": list(chosen),
            "protocol": protocol,
            "features": features and used,
            "seed": seed,
        }
        | data.options,
        "counts": {
            "projects": len({release.project for release in measured}),
            "releases": len(measured),
            "modules": sum(map(len, measured)),
            "missing_values": sum(int(np.isnan(release.features).sum()) for release in measured),
        },
        "features": {"used": used, "left_out": left_out},
        "undefined": undefined,
        "skipped": {"files": data.skipped, "releases": too_small},
    }
    result = BenchmarkResult(
        project=data.name,
        details=details,
        warnings=data.warnings + _warnings(too_small, left_out, undefined),
        protocol=protocol,
        results=outcome.results,
        comparison=outcome.comparison,
        curves=outcome.curves,
    )
    return destination.publish(result)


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
    if unshared := [name for name, reason in left_out.items() if reason == _NOT_SHARED]:
        warnings.append(f"These columns are not in every release, and were not used: {some_of(unshared)}.")
    if undefined:
        warnings.append(
            f"Some measures of {some_of(undefined)} are undefined on some releases. They are left out of the "
            "means, and counted under `undefined` in the summary."
        )
    return warnings
