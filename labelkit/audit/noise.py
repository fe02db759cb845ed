"""Run the source-free detectors on each project, and score them against TSILI's verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from labelkit.audit import noise_detectors
from labelkit.datasets import Dataset
from labelkit.datasets.cells import NO, YES
from labelkit.datasets.columns import VERDICT_COLUMN
from labelkit.datasets.features import Features
from labelkit.datasets.tables import Table
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.parallel import parallel_map

DETECTORS = ("smi", "clni", "confident")
_LAST_COLUMNS = ("label", *DETECTORS, VERDICT_COLUMN)
_FLAG_CELLS = {True: YES, False: NO, None: None}
_ROWS_WORTH_WORKERS = 40_000


@dataclass
class _Detection:
    """What the detectors made of one project's rows, release after release."""

    flags: dict[str, list[bool]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """The detectors that could not run, and why."""


@dataclass(frozen=True)
class Score:
    """The measures are over the rows with a verdict of YES or NO. One that is undefined is None."""

    rows: int
    flagged: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class NoiseCounts:
    rows: int
    with_verdict: int
    inconsistent: int


@dataclass(frozen=True)
class ProjectNoise:
    project: str
    counts: NoiseCounts
    detectors: dict[str, Score]
    features: Features


class SkippedDetector(NamedTuple):
    project: str
    detector: str
    reason: str


@dataclass(frozen=True)
class Noise:
    flags: Table
    counts: NoiseCounts
    detectors: dict[str, Score]
    projects: list[ProjectNoise]
    skipped: list[SkippedDetector]

    @property
    def warnings(self) -> list[str]:
        projects: dict[tuple[str, str], list[str]] = {}
        for project, detector, reason in self.skipped:
            projects.setdefault((detector, reason), []).append(project)
        return [
            f"{detector} skipped a project where {reason}: {some_of(names)}."
            for (detector, reason), names in projects.items()
        ]


@dataclass(frozen=True)
class _Work:
    modules: list[str] | None
    features: np.ndarray
    buggy: np.ndarray
    release_count: int
    seed: int


def find_noise(data: Dataset, seed: int, jobs: int | None) -> Noise:
    """A project's releases are pooled, so that a module's other versions are among its neighbours."""
    if data.row_count < _ROWS_WORTH_WORKERS and (jobs is None or jobs > 1):
        jobs = 1
    projects = list(data.projects().values())
    work = (_work(project, seed) for project in projects)
    detections = list(
        parallel_map(_detect, work, description="Detecting noise", jobs=jobs, total=len(projects))
    )
    rows, by_project, skipped = [], [], []
    names = data.identifier_names
    for project, detection in zip(projects, detections, strict=True):
        own = _rows(project, detection, names)
        rows += own
        by_project.append(ProjectNoise(project.name, *_tally(own), project.features))
        skipped += [SkippedDetector(project.name, *why) for why in detection.skipped.items()]
    if not any(detection.flags for detection in detections):
        reasons = some_of((f"{each.detector}, since {each.reason}" for each in skipped), len(DETECTORS))
        raise InputError(
            f"No detector can run on {data.name}: {reasons}. Give a data set with more rows and features."
        )
    return Noise(
        Table(("project", "release", "row", *names, *_LAST_COLUMNS), rows), *_tally(rows), by_project, skipped
    )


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
        rows=len(flags) - flags.count(None),
        flagged=flags.count(True),
        precision=found / flagged if flagged else None,
        recall=found / inconsistent if inconsistent else None,
        f1=2 * found / (flagged + inconsistent) if inconsistent else None,
    )


def _rows(project: Dataset, detection: _Detection, names: Sequence[str]) -> list[tuple]:
    flags = zip(*(detection.flags.get(name, [None] * project.row_count) for name in DETECTORS), strict=True)
    rows = []
    for release in project.releases:
        identifiers = release.identifiers
        for row, position in enumerate(release.positions):
            unit = (identifiers[name][row] if name in identifiers else None for name in names)
            verdict = release.verdicts[row] if release.verdicts else None
            cells = [_FLAG_CELLS[flag] for flag in next(flags)]
            rows.append(
                (project.name, release.name, position + 1, *unit, release.labels[row], *cells, verdict)
            )
    return rows


def _tally(rows: list[tuple]) -> tuple[NoiseCounts, dict[str, Score]]:
    verdicts = [row[-1] for row in rows]
    scores = {}
    for name in DETECTORS:
        column = _LAST_COLUMNS.index(name) - len(_LAST_COLUMNS)
        if any(row[column] for row in rows):
            scores[name] = score([row[column] and row[column] == YES for row in rows], verdicts)
    return NoiseCounts(len(rows), verdicts.count(YES) + verdicts.count(NO), verdicts.count(YES)), scores


def _work(project: Dataset, seed: int) -> _Work:
    releases = project.releases
    named = all(release.modules is not None for release in releases)
    units = (unit for release in releases for unit in zip(*release.identifiers.values(), strict=True))
    return _Work(
        modules=list(map("/".join, units)) if named else None,
        features=np.vstack([release.matrix(project.features.used) for release in releases]),
        buggy=np.array([label > 0 for release in releases for label in release.labels], bool),
        release_count=len(releases),
        seed=seed,
    )


def _detect(work: _Work) -> _Detection:
    import sklearn.neighbors  # noqa: F401  (Its thread pools must be loaded before they can be limited.)
    from threadpoolctl import threadpool_limits

    detection = _Detection()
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
