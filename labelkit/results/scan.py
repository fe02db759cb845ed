"""A data set with a verdict on each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.findings import EVIDENCE_FILE, Background, Findings, evidence_json

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class ScanResult(Result):
    command = "scan"

    dataset: Dataset
    findings: Findings
    background: Background

    @cached_property
    def data(self) -> "pd.DataFrame":
        """All rows, with `release` and `isInconsistentLabel`."""
        return self.dataset.frame()

    @cached_property
    def inconsistent(self) -> "pd.DataFrame":
        """The inconsistent rows by group, with causes and evidence commits."""
        return self.findings.inconsistent_table().frame()

    @property
    def percent_inconsistent(self) -> float:
        return self.findings.percent_inconsistent

    @property
    def headline(self) -> str:
        return self.findings.sentence

    def overview(self) -> list[Table]:
        return self.findings.overview()

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.dataset.files()
        yield "inconsistent.csv", self.findings.inconsistent_table().csv()
        yield EVIDENCE_FILE, evidence_json([self.findings], self.background)
