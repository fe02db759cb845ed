"""A mined data set, with the evidence for its labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.charts import Chart
from labelkit.datasets.layout import ISSUES_FILE
from labelkit.datasets.tables import Table
from labelkit.results.scan import ScanResult, buggy_by_release

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class MineResult(ScanResult):
    command = "mine"

    fix_table: Table
    bug_table: Table
    saved_issues: bytes | None

    @cached_property
    def fixes(self) -> "pd.DataFrame":
        """Each link from an issue to a commit, and how it was made."""
        return self.fix_table.frame()

    @cached_property
    def bugs(self) -> "pd.DataFrame":
        """The evidence for each buggy label."""
        return self.bug_table.frame()

    @property
    def headline(self) -> str:
        counts = self.details["counts"]
        return (
            f"{counts['buggy']:,} of {counts['rows']:,} modules in {counts['releases']} releases are buggy "
            f"by {self.findings.labeller}, from {counts['linked_bugs']:,} fixed bugs. "
            f"{self.findings.sentence}"
        )

    def charts(self) -> list[Chart]:
        return (super().charts() if self.findings.groups else []) + buggy_by_release(self.findings)

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from super().files()
        yield "fixes.csv", self.fix_table.csv()
        yield "bugs.csv", self.bug_table.csv()
        if self.saved_issues:
            yield ISSUES_FILE, self.saved_issues
