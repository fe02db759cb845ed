"""A mined data set, with the evidence for its labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from labelkit.audit.labelling import Labelling
from labelkit.audit.proofs import Proof, proofs_in
from labelkit.datasets.fix_dates import FixDates
from labelkit.mining.coverage import misparse_notes
from labelkit.mining.features import files_with_parse_errors
from labelkit.results.charts import Chart
from labelkit.results.mined import Mined
from labelkit.results.scan import AuditedResult, buggy_by_release, labelling_summary


@dataclass(kw_only=True, repr=False)
class MineResult(Mined, AuditedResult):
    parse_errors: list[str]
    features: list[str]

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
        yield from self.evidence_files()
