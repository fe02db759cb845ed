"""`clean`: a data set without its inconsistent labels."""

import shlex
from typing import Any

from labelkit.audit.cleaning import STRATEGIES, cleaned, rows_to_change
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import Dataset, DatasetSource, ReleaseTable, input_paths, read_dataset
from labelkit.datasets.cells import NA, YES
from labelkit.datasets.tables import Table
from labelkit.results.clean import CleanResult
from labelkit.runtime.errors import InputError, check_choice, some_of

_CHANGE_COLUMNS = ("file", "row", "release", "module", "change", "old_label", "new_label")


def clean(
    dataset: DatasetSource,
    *,
    strategy: str = "drop",
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> CleanResult:
    """Remove (`drop`) the rows that `scan` found inconsistent, or label all of them buggy (`buggy`).

    `dataset` is a result or output folder of `scan` or `mine`, or any files or DataFrames with an
    `isInconsistentLabel` column. The result's `data` is the cleaned DataFrame.
    """
    destination = Destination(output, overwrite, input_paths(dataset))
    check_choice("--strategy", strategy, STRATEGIES)
    original = read_dataset(dataset, label=label, module=module, effort=effort)
    _require_verdicts(original)
    releases = [_release_counts(release, strategy) for release in original.releases]
    totals = ("rows", "inconsistent", "removed", "relabelled", "unknown", "kept")
    result = CleanResult(
        project=original.name,
        dataset=cleaned(original, strategy),
        original=original,
        change_table=_changes(original, strategy),
        details={
            "options": {"strategy": strategy, **original.options},
            "counts": {key: sum(release[key] for release in releases) for key in totals},
            "releases": releases,
            "skipped": {"files": original.skipped},
        },
        warnings=list(original.warnings),
    )
    return destination.publish(result)


def _require_verdicts(dataset: Dataset) -> None:
    lacking = [release.source.origin for release in dataset.releases if release.verdicts is None]
    if not lacking:
        return
    if dataset.inputs:
        chosen = [
            part for name, column in dataset.options.items() if column for part in (f"--{name}", column)
        ]
        sources = [part for path in dataset.inputs for part in ("--dataset", str(path))]
        scan = shlex.join(["labelkit", "scan", "REPO", *sources, *chosen, "-o", "audited"])
        way = f"Run `{scan}` with the project's repository as REPO, then `labelkit clean audited`."
    else:
        way = "Clean the result of `labelkit.scan(repo, dataset=...)` instead."
    raise InputError(
        " ".join(
            [
                f"No verdicts (isInconsistentLabel) say which rows to clean in "
                f"{some_of(dict.fromkeys(lacking), 3)}.",
                *dataset.warnings,
                way,
            ]
        )
    )


def _release_counts(release: ReleaseTable, strategy: str) -> dict[str, Any]:
    verdicts, changed = release.verdicts or [], len(rows_to_change(release, strategy))
    removed = changed if strategy == "drop" else 0
    return {
        "project": release.project,
        "release": release.name,
        "rows": len(release),
        "inconsistent": verdicts.count(YES),
        "removed": removed,
        "relabelled": changed - removed,
        "unknown": verdicts.count(NA),
        "kept": len(release) - removed,
    }


def _changes(dataset: Dataset, strategy: str) -> Table:
    change, new_label = ("removed", None) if strategy == "drop" else ("relabelled", 1)
    rows = []
    for release in dataset.releases:
        for row in rows_to_change(release, strategy):
            place = release.path, release.positions[row] + 1, release.name
            module = release.modules[row] if release.modules else None
            rows.append((*place, module, change, release.labels[row], new_label))
    return Table(_CHANGE_COLUMNS, rows)
