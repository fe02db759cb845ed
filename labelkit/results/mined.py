"""What `mine`'s results share at every level: the evidence for their labels, and its files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.audit.excerpts import CHANGES_FILE, Code, changes_json
from labelkit.audit.proofs import Proof
from labelkit.audit.rating.corrections import Corrections
from labelkit.datasets.layout import ISSUES_FILE
from labelkit.datasets.tables import Table
from labelkit.mining.coverage import Coverage
from labelkit.mining.maturity import Maturity
from labelkit.results.base import Result
from labelkit.results.data_sheet import DATA_SHEET, data_sheet
from labelkit.results.rows import HoldsRows, folders_with_rows

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class Mined(HoldsRows, Result):
    command = "mine"

    fix_table: Table
    bug_table: Table
    saved_issues: bytes | None
    coverage: Coverage
    maturity: Maturity
    corrections: Corrections
    code: dict[Proof, Code] | None = None
    """Only with `with_code`."""

    @cached_property
    def fixes(self) -> "pd.DataFrame":
        """Each link from an issue to a commit, and how it was made."""
        return self.fix_table.frame()

    @cached_property
    def bugs(self) -> "pd.DataFrame":
        """The evidence for each buggy label."""
        return self.bug_table.frame()

    def evidence_files(self) -> Iterator[tuple[str, bytes]]:
        yield "fixes.csv", self.fix_table.csv()
        yield "bugs.csv", self.bug_table.csv()
        yield from self.corrections.files()
        if self.code is not None:
            yield CHANGES_FILE, changes_json(self.code)
        yield DATA_SHEET, data_sheet(self.summary, self.dataset.columns, folders_with_rows(self.dataset))
        if self.saved_issues:
            yield ISSUES_FILE, self.saved_issues
