"""One repository labelled in every way that applies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.findings import EVIDENCE_FILE, INCONSISTENT_COLUMNS, Background, Findings, evidence_json
from labelkit.results.mine import ISSUES_FILE

if TYPE_CHECKING:
    import pandas as pd

LABELS_FILE = "labels.csv"


@dataclass(kw_only=True, repr=False)
class ComparisonResult(Result):
    command = "scan"

    labellings: list[Findings]
    background: Background
    label_table: Table
    """`release`, `module`, and each labeller's number of bugs."""
    code_table: Table
    fix_table: Table
    saved_issues: bytes | None

    @cached_property
    def labels(self) -> "pd.DataFrame":
        """A row per module and release, and a column per labeller."""
        return self.label_table.frame()

    @cached_property
    def inconsistent(self) -> "pd.DataFrame":
        """The inconsistent rows of all labellers."""
        return self._inconsistent_table().frame()

    @property
    def percent_inconsistent(self) -> float:
        """That of the labeller with the most."""
        return max(findings.percent_inconsistent for findings in self.labellings)

    @property
    def headline(self) -> str:
        counts = self.details["counts"]
        found = ", ".join(f"{each.counts['inconsistent']:,} by {each.labeller}" for each in self.labellings)
        if counts["linked_share"] is None:
            basis = f"They rest on {counts['linked_bugs']:,} fixes found from commit messages."
        else:
            basis = (
                f"{counts['linked_share']:.0%} of the {counts['fixed_bugs']:,} fixed bugs link to a commit."
            )
        return (
            f"Inconsistent labels among {counts['rows']:,} modules in {counts['releases']} "
            f"releases: {found}. {basis}"
        )

    def overview(self) -> list[Table]:
        causes = list(dict.fromkeys(name for findings in self.labellings for name in findings.causes))
        rows = [
            [key, *(findings.counts[key] for findings in self.labellings)]
            for key in ("buggy", "inconsistent")
        ]
        rows += [
            [f"  {name}", *(findings.causes.get(name, {}).get("rows", 0) for findings in self.labellings)]
            for name in causes
        ]
        tables = [Table(["labels", *(str(findings.labeller) for findings in self.labellings)], rows)]
        if agreement := self.details["agreement"]:
            tables.append(Table(list(agreement[0]), [list(pair.values()) for pair in agreement], "Agreement"))
        return tables

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield LABELS_FILE, self.label_table.csv()
        yield "code.csv", self.code_table.csv()
        yield "fixes.csv", self.fix_table.csv()
        yield "inconsistent.csv", self._inconsistent_table().csv()
        yield EVIDENCE_FILE, evidence_json(self.labellings, self.background)
        if self.saved_issues:
            yield ISSUES_FILE, self.saved_issues

    def _inconsistent_table(self) -> Table:
        rows = [
            (*row, findings.labeller)
            for findings in self.labellings
            for row in findings.inconsistent_table().rows
        ]
        return Table((*INCONSISTENT_COLUMNS, "labeller"), rows)
