"""Take the inconsistent labels out of a data set, by dropping their rows or by labelling them buggy."""

import math
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from labelkit.datasets import Dataset, ReleaseTable
from labelkit.datasets.cells import NA, NO, YES, buggy_cell_like, label_count
from labelkit.datasets.columns import is_about_labels
from labelkit.datasets.features import mirrors_label
from labelkit.datasets.tables import Table
from labelkit.runtime.errors import InputError, some_of

STRATEGIES = ("drop", "buggy")

CellWriter = Callable[[ReleaseTable, int], str]
"""The new cell of a release's row."""


@dataclass(frozen=True)
class ReleaseCounts:
    project: str
    release: str
    rows: int
    inconsistent: int
    removed: int
    relabelled: int
    unknown: int
    kept: int
    young: bool
    file: str


def _rows_to_change(release: ReleaseTable, strategy: str) -> list[int]:
    """`drop` removes every inconsistent row; `buggy` relabels the clean ones among them."""
    inconsistent = [row for row, verdict in enumerate(release.verdicts or ()) if verdict == YES]
    return inconsistent if strategy == "drop" else [row for row in inconsistent if not release.labels[row]]


def cleaned(dataset: Dataset, strategy: str) -> Dataset:
    _require_verdicts(dataset)
    changes = {release: _rows_to_change(release, strategy) for release in dataset.releases}
    if strategy == "drop":
        return dataset.with_releases(
            release.keeping(sorted(set(range(len(release))).difference(rows)))
            for release, rows in changes.items()
        )
    return dataset.with_releases(
        release.with_verdicts(NO if verdict == YES else verdict for verdict in release.verdicts)
        if release.verdicts
        else release
        for release in _labelled_buggy(dataset.releases, changes)
    )


def _require_verdicts(dataset: Dataset) -> None:
    # `mine` gives the copies of a commit one label, so its commits need no verdicts.
    needing = (release for release in dataset.releases if not (release.mined and release.level == "commit"))
    lacking = [release.source.origin for release in needing if release.verdicts is None]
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


def release_counts(release: ReleaseTable, strategy: str) -> ReleaseCounts:
    verdicts, changed = release.verdicts or [], len(_rows_to_change(release, strategy))
    removed = changed if strategy == "drop" else 0
    return ReleaseCounts(
        project=release.project,
        release=release.name,
        rows=len(release),
        inconsistent=verdicts.count(YES),
        removed=removed,
        relabelled=changed - removed,
        unknown=verdicts.count(NA),
        kept=len(release) - removed,
        young=release.young,
        file=release.path,
    )


def change_table(dataset: Dataset, strategy: str) -> Table:
    change, new_label = ("removed", None) if strategy == "drop" else ("relabelled", 1)
    rows, names = [], dataset.identifier_names
    for release in dataset.releases:
        changed = _rows_to_change(release, strategy)
        identifiers = release.identifiers if changed else {}
        for row in changed:
            place = release.path, release.positions[row] + 1, release.name
            unit = (identifiers[name][row] if name in identifiers else None for name in names)
            rows.append((*place, *unit, change, release.labels[row], new_label))
    return Table(("file", "row", "release", *names, "change", "old_label", "new_label"), rows)


def _labelled_buggy(
    releases: Sequence[ReleaseTable], rows: Mapping[ReleaseTable, Sequence[int]]
) -> list[ReleaseTable]:
    """The releases, with one bug in each of these clean rows.

    Columns that go with the label in every row (its count, its density) follow it.
    """
    alike: dict[tuple[str, ...], list[ReleaseTable]] = {}
    for release in releases:
        alike.setdefault((release.label_column, *release.source.names), []).append(release)
    changed = {}
    for members in alike.values():
        writers = _writers(members)
        for release in members:
            labels, edits = list(release.labels), dict(release.edits)
            for row in rows.get(release, ()):
                labels[row] = 1
                cells = {column: write(release, row) for column, write in writers.items()}
                edits[release.positions[row]] = edits.get(release.positions[row], {}) | cells
            changed[release] = replace(release, labels=labels, edits=edits)
    return [changed[release] for release in releases]


def _writers(releases: Sequence[ReleaseTable]) -> dict[int, CellWriter]:
    """For releases with the same columns."""
    first = releases[0]
    bugs = [label for release in releases for label in release.labels]
    writers, densities = {}, {}
    for column, name in enumerate(first.source.names):
        if column == first.roles.verdict or not is_about_labels(name, first.label_column):
            continue
        counts = [label_count(cell) for release in releases for cell in release.cells(column)]
        is_count = None not in counts and "density" not in name.lower()
        if column == first.roles.label or (is_count and list(map(bool, counts)) == list(map(bool, bugs))):
            writers[column] = _one_bug(column, releases)
            bugs = [max(known, count or 0) for known, count in zip(bugs, counts, strict=True)]
        elif mirrors_label(name, releases):
            densities[column] = name
    return writers | {column: _density(name, releases, bugs) for column, name in densities.items()}


def _one_bug(column: int, releases: Sequence[ReleaseTable]) -> CellWriter:
    cells = {release: release.cells(column) for release in releases}
    examples = {
        release: next((cell for cell in cells[release] if label_count(cell) == 1), None)
        for release in releases
    }
    return lambda release, row: examples[release] or buggy_cell_like(cells[release][row])


def _density(name: str, releases: Sequence[ReleaseTable], bugs: Sequence[int]) -> CellWriter:
    """One bug over the row's size, on the column's own scale; missing if the column follows another rule."""
    size_column = releases[0].effort_column
    if size_column is None or releases[0].roles.churn:
        return lambda release, row: ""
    values = (value for release in releases for value in release.numbers(name))
    sizes = (size for release in releases for size in release.numbers(size_column))
    scales = [value * size / n for value, size, n in zip(values, sizes, bugs, strict=True) if n and size > 0]
    known = bool(scales) and all(math.isclose(scale, scales[0], rel_tol=0.01) for scale in scales)

    def write(release: ReleaseTable, row: int) -> str:
        size = release.numbers(size_column)[row]
        return release.source.notation.format(float(f"{scales[0]:.2g}") / size) if known and size > 0 else ""

    return write
