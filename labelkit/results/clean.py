"""The result of `clean`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.audit.cleaning import ReleaseCounts
from labelkit.audit.findings import summed_up
from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.rows import HoldsRows, young_sentence

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class CleanResult(HoldsRows, Result):
    command = "clean"

    strategy: str
    dataset: Dataset
    """The cleaned data set, which any other function accepts."""
    original: Dataset
    change_table: Table
    releases: list[ReleaseCounts]

    @property
    def counts(self) -> dict[str, int]:
        """The sums over `releases`."""
        totals = ("rows", "inconsistent", "removed", "relabelled", "unknown", "kept")
        return {key: sum(getattr(release, key) for release in self.releases) for key in totals}

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """A row for each row that was removed or relabelled."""
        return self.change_table.frame()

    @property
    def headline(self) -> str:
        counts = self.counts
        if not counts["inconsistent"]:
            finding = f"None of the {counts['rows']:,} rows has an inconsistent label, so nothing changed."
        elif self.strategy == "drop":
            finding = f"Removed the {counts['removed']:,} inconsistent rows of {counts['rows']:,}."
        else:
            finding = (
                f"Relabelled {counts['relabelled']:,} of {counts['rows']:,} rows as buggy, "
                f"which makes all {counts['inconsistent']:,} inconsistent rows agree."
            )
        unknown = f" Rows whose code was not found stay: {counts['unknown']:,}." if counts["unknown"] else ""
        return finding + unknown + young_sentence(self.dataset)

    def overview(self) -> list[Table]:
        change = "removed" if self.strategy == "drop" else "relabelled"
        level = "project" if len(self.dataset.projects()) > 1 else "release"
        totals: dict[str, list[int]] = {}
        for release in self.releases:
            counts = totals.setdefault(getattr(release, level), [0, 0, 0, 0])
            for index, key in enumerate(("rows", change, "unknown", "kept")):
                counts[index] += getattr(release, key)
        rows = [(name, *counts) for name, counts in totals.items()]
        return [Table((level, "rows", change, "NA", "kept"), summed_up(rows) if level == "release" else rows)]

    def own_summary(self) -> dict[str, Any]:
        return {
            "options": {"strategy": self.strategy, **self.original.options},
            "counts": self.counts,
            "releases": [asdict(release) for release in self.releases],
            "skipped": {"files": self.original.skipped},
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.dataset.data_files()
        yield from self.original.code_files()
        yield "changes.csv", self.change_table.csv()
