"""`noise`: suspect labels, found without the source code."""

from dataclasses import asdict
from typing import Any

from labelkit.audit.noise import DETECTORS, Detection, detect, score
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import Dataset, DatasetSource, input_paths, read_dataset
from labelkit.datasets.cells import NO, YES
from labelkit.datasets.columns import VERDICT_COLUMN
from labelkit.datasets.tables import Table
from labelkit.results.noise import NoiseResult
from labelkit.runtime.errors import InputError, some_of

_COLUMNS = ("project", "release", "row", "module", "label", *DETECTORS, VERDICT_COLUMN)
_FLAG_CELLS = {True: YES, False: NO, None: None}


def noise(
    dataset: DatasetSource,
    *,
    label: str | None = None,
    module: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> NoiseResult:
    """Flag suspect labels with `smi`, `clni` and `confident`, and score those where verdicts exist."""
    destination = Destination(output, overwrite, input_paths(dataset))
    data = read_dataset(dataset, label=label, module=module)
    projects = list(data.projects().values())
    detections = dict(zip(projects, detect(projects, seed, jobs), strict=True))
    skipped = [
        {"project": project.name, "detector": detector, "reason": reason}
        for project, detection in detections.items()
        for detector, reason in detection.skipped.items()
    ]
    if not any(detection.flags for detection in detections.values()):
        reasons = some_of((f"{s['detector']}, since {s['reason']}" for s in skipped), len(DETECTORS))
        raise InputError(
            f"No detector can run on {data.name}: {reasons}. Give a data set with more rows and features."
        )
    rows = {project: _rows(project, detection) for project, detection in detections.items()}
    all_rows = [row for project in projects for row in rows[project]]
    result = NoiseResult(
        project=data.name,
        dataset=data,
        flag_table=Table(_COLUMNS, all_rows),
        details={
            "options": {**data.options, "seed": seed},
            **_tally(all_rows),
            "projects": [
                {"project": project.name, **_tally(rows[project]), "features": asdict(project.features)}
                for project in projects
            ],
            "skipped": {"files": data.skipped, "detectors": skipped},
        },
        warnings=[*data.warnings, *_skip_warnings(skipped)],
    )
    return destination.publish(result)


def _rows(project: Dataset, detection: Detection) -> list[tuple]:
    flags = zip(*(detection.flags.get(name, [None] * project.row_count) for name in DETECTORS), strict=True)
    rows = []
    for release in project.releases:
        for row, position in enumerate(release.positions):
            module = release.modules[row] if release.modules else None
            verdict = release.verdicts[row] if release.verdicts else None
            cells = [_FLAG_CELLS[flag] for flag in next(flags)]
            rows.append(
                (project.name, release.name, position + 1, module, release.labels[row], *cells, verdict)
            )
    return rows


def _tally(rows: list[tuple]) -> dict[str, Any]:
    verdicts = [row[-1] for row in rows]
    detectors = {}
    for name in DETECTORS:
        column = _COLUMNS.index(name)
        flags = [None if row[column] is None else row[column] == YES for row in rows]
        if examined := len(flags) - flags.count(None):
            detectors[name] = {
                "rows": examined,
                "flagged": flags.count(True),
                **asdict(score(flags, verdicts)),
            }
    inconsistent = verdicts.count(YES)
    counts = {
        "rows": len(rows),
        "with_verdict": inconsistent + verdicts.count(NO),
        "inconsistent": inconsistent,
    }
    return {"counts": counts, "detectors": detectors}


def _skip_warnings(skipped: list[dict[str, str]]) -> list[str]:
    projects: dict[tuple[str, str], list[str]] = {}
    for skip in skipped:
        projects.setdefault((skip["detector"], skip["reason"]), []).append(skip["project"])
    return [
        f"{detector} skipped a project where {reason}: {some_of(names)}."
        for (detector, reason), names in projects.items()
    ]
