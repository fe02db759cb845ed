"""Run the source-free detectors on each project, and score them against TSILI's verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from labelkit.audit import noise_detectors
from labelkit.datasets import Dataset
from labelkit.datasets.cells import NO, YES
from labelkit.runtime.parallel import parallel_map

DETECTORS = ("smi", "clni", "confident")
_ROWS_WORTH_WORKERS = 40_000


@dataclass
class Detection:
    """What the detectors made of one project's rows, release after release."""

    flags: dict[str, list[bool]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """The detectors that could not run, and why."""


@dataclass(frozen=True)
class Score:
    """Over the rows with a verdict of YES or NO. A measure that is undefined is None."""

    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class _Work:
    modules: list[str] | None
    features: np.ndarray
    buggy: np.ndarray
    release_count: int
    seed: int


def detect(projects: Sequence[Dataset], seed: int, jobs: int | None) -> list[Detection]:
    """A project's releases are pooled, so that a module's other versions are among its neighbours."""
    if sum(project.row_count for project in projects) < _ROWS_WORTH_WORKERS and (jobs is None or jobs > 1):
        jobs = 1
    work = (_work(project, seed) for project in projects)
    return list(parallel_map(_detect, work, description="Detecting noise", jobs=jobs, total=len(projects)))


def score(flags: Sequence[bool | None], verdicts: Sequence[str | None]) -> Score:
    """A flag of None is a row on which the detector did not run."""
    judged = [
        (flag, verdict == YES)
        for flag, verdict in zip(flags, verdicts, strict=True)
        if flag is not None and verdict in (YES, NO)
    ]
    flagged = sum(flag for flag, _ in judged)
    inconsistent = sum(truth for _, truth in judged)
    found = judged.count((True, True))
    return Score(
        precision=found / flagged if flagged else None,
        recall=found / inconsistent if inconsistent else None,
        f1=2 * found / (flagged + inconsistent) if inconsistent else None,
    )


def _work(project: Dataset, seed: int) -> _Work:
    releases = project.releases
    named = all(release.modules is not None for release in releases)
    return _Work(
        modules=[module for release in releases for module in release.modules or ()] if named else None,
        features=np.vstack([release.matrix(project.features.used) for release in releases]),
        buggy=np.array([label > 0 for release in releases for label in release.labels], bool),
        release_count=len(releases),
        seed=seed,
    )


def _detect(work: _Work) -> Detection:
    import sklearn.neighbors  # noqa: F401  (Its thread pools must be loaded before they can be limited.)
    from threadpoolctl import threadpool_limits

    detection = Detection()
    # Sums differ in their last digits with the number of threads, and that can change a neighbour.
    with threadpool_limits(1):
        for detector in DETECTORS:
            if reason := _obstacle(detector, work):
                detection.skipped[detector] = reason
            else:
                detection.flags[detector] = _flags(detector, work).tolist()
    return detection


def _obstacle(detector: str, work: _Work) -> str | None:
    if not work.features.shape[1]:
        return "its releases share no numeric feature"
    if detector == "smi" and work.modules is None:
        return "no column names its modules"
    if detector == "smi" and work.release_count < 2:
        return "it has only one release"
    if detector == "clni" and len(work.buggy) <= noise_detectors.NEIGHBOURS:
        return f"it has fewer than {noise_detectors.NEIGHBOURS + 1} rows"
    if detector == "confident" and min(work.buggy.sum(), (~work.buggy).sum()) < noise_detectors.FOLDS:
        return f"it has fewer than {noise_detectors.FOLDS} buggy or clean rows"
    return None


def _flags(detector: str, work: _Work) -> np.ndarray:
    if detector == "smi":
        return noise_detectors.smi(work.modules or [], work.features, work.buggy)
    if detector == "clni":
        return noise_detectors.clni(work.features, work.buggy)
    return noise_detectors.confident(work.features, work.buggy, work.seed)
