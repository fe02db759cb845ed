"""A mined data set, with the evidence for its labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from labelkit.audit.excerpts import CHANGES_FILE, changes_json
from labelkit.audit.labelling import Labelling
from labelkit.audit.proofs import Proof, proofs_in
from labelkit.audit.rating.corrections import Corrections
from labelkit.datasets.fix_dates import FixDates
from labelkit.datasets.layout import ISSUES_FILE
from labelkit.datasets.tables import Table
from labelkit.mining.coverage import Coverage, misparse_notes
from labelkit.mining.features import files_with_parse_errors
from labelkit.mining.maturity import Maturity
from labelkit.results.charts import Chart
from labelkit.results.data_sheet import DATA_SHEET, data_sheet
from labelkit.results.rows import folders_with_rows
from labelkit.results.scan import AuditedResult, buggy_by_release, labelling_summary

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class MineResult(AuditedResult):
    command = "mine"

    fix_table: Table
    bug_table: Table
    saved_issues: bytes | None
    coverage: Coverage
    maturity: Maturity
    parse_errors: list[str]
    features: list[str]
    corrections: Corrections

    @classmethod
    def of(cls, labelling: Labelling) -> "MineResult":
        run, chosen = labelling.first, labelling.options
        # Tracing comes first, so that the rows can take the memory that it frees.
        bugs, dataset = labelling.bug_table(), labelling.dataset()
        coverage = labelling.coverage()
        return cls(
            project=dataset.name,
            options={"labeller": run.findings.labeller, **chosen.options},
            dataset=dataset.with_releases(FixDates(bugs, run.findings.releases).attach(dataset.releases)),
            findings=run.findings,
            background=labelling.background(bugs),
            fix_table=labelling.fix_table(),
            bug_table=bugs,
            saved_issues=labelling.sources.issues.dump() if labelling.sources.issues else None,
            coverage=coverage,
            maturity=run.maturity,
            parse_errors=files_with_parse_errors(labelling.project.modules),
            features=list(labelling.level.features),
            corrections=labelling.corrections,
            warnings=coverage.notes
            + misparse_notes(labelling.project.modules, chosen.rows.level)
            + labelling.corrections.notes,
        )

    def own_summary(self) -> dict[str, Any]:
        summary = labelling_summary(self.findings, self.coverage, self.maturity)
        summary["counts"]["young_rows"] = sum(len(own) for own in self.dataset.releases if own.young)
        summary["counts"]["parse_errors"] = len(self.parse_errors)
        summary["columns"] = self.dataset.columns
        rest = {"causes": self.findings.causes, "features": self.features, "parse_errors": self.parse_errors}
        return {"options": self.options, **summary, **self.corrections.summary, **rest}

    @cached_property
    def fixes(self) -> "pd.DataFrame":
        """Each link from an issue to a commit, and how it was made."""
        return self.fix_table.frame()

    @cached_property
    def bugs(self) -> "pd.DataFrame":
        """The evidence for each buggy label."""
        return self.bug_table.frame()

    @property
    def proofs(self) -> Iterable[Proof]:
        return chain(proofs_in(self.bug_table), super().proofs)

    @property
    def headline(self) -> str:
        counts, units = self.findings.counts, "functions" if self.options["level"] == "method" else "modules"
        return (
            f"{counts['buggy']:,} of {counts['rows']:,} {units} in {counts['releases']} releases are buggy "
            f"by {self.findings.labeller}. {self.coverage.sentence} "
            f"{super().headline}{self.corrections.sentence}"
        )

    def charts(self) -> list[Chart]:
        return (super().charts() if self.findings.groups else []) + buggy_by_release(self.findings)

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from super().files()
        yield "fixes.csv", self.fix_table.csv()
        yield "bugs.csv", self.bug_table.csv()
        yield from self.corrections.files()
        if self.code is not None:
            yield CHANGES_FILE, changes_json(self.code)
        yield DATA_SHEET, data_sheet(self.summary, self.dataset.columns, folders_with_rows(self.dataset))
        if self.saved_issues:
            yield ISSUES_FILE, self.saved_issues
