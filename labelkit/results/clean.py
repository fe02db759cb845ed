"""The result of `clean`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import Result

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class CleanResult(Result):
    command = "clean"

    dataset: Dataset
    """The cleaned data set, which any other function accepts."""
    original: Dataset
    change_table: Table

    @cached_property
    def data(self) -> "pd.DataFrame":
        """The cleaned rows, with a `release` column."""
        return self.dataset.frame()

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """A row for each row that was removed or relabelled."""
        return self.change_table.frame()

    @property
    def headline(self) -> str:
        counts = self.details["counts"]
        if not counts["inconsistent"]:
            finding = f"None of the {counts['rows']:,} rows has an inconsistent label, so nothing changed."
        elif self.details["options"]["strategy"] == "drop":
            finding = f"Removed the {counts['removed']:,} inconsistent rows of {counts['rows']:,}."
        else:
            finding = (
                f"Relabelled {counts['relabelled']:,} of {counts['rows']:,} rows as buggy, "
                f"which makes all {counts['inconsistent']:,} inconsistent rows agree."
            )
        unknown = f" Rows whose code was not found stay: {counts['unknown']:,}." if counts["unknown"] else ""
        return finding + unknown

    def overview(self) -> list[Table]:
        change = "removed" if self.details["options"]["strategy"] == "drop" else "relabelled"
        level = "project" if len(self.dataset.projects()) > 1 else "release"
        totals: dict[str, list[int]] = {}
        for release in self.details["releases"]:
            counts = totals.setdefault(release[level], [0, 0, 0, 0])
            for index, key in enumerate(("rows", change, "unknown", "kept")):
                counts[index] += release[key]
        rows = [(name, *counts) for name, counts in totals.items()]
        return [Table((level, "rows", change, "NA", "kept"), rows)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.dataset.data_files()
        yield from self.original.code_files()
        yield "changes.csv", self.change_table.csv()
