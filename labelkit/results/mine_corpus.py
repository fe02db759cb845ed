"""A data set of many projects, and what became of each."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.corpus.run import COUNTS, ProjectFacts
from labelkit.datasets import Dataset, read_dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.data_sheet import DATA_SHEET, data_sheet
from labelkit.results.rows import HoldsRows
from labelkit.runtime.errors import some_of
from labelkit.runtime.scratch import Scratch

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class CorpusResult(HoldsRows, Result):
    command = "mine"

    facts: list[ProjectFacts]
    options: dict[str, Any]
    kept: list[str] = field(default_factory=list)
    """The projects that an earlier run had finished. No file says this, so that resuming changes none."""
    scratch: Scratch | None = None
    """Holds the projects for as long as this result lives, if there is no output folder."""

    def __post_init__(self) -> None:
        if noted := [facts.project for facts in self.facts if facts.warnings]:
            self.warnings = [*self.warnings, f"The summary has notes on {some_of(noted)}, under `projects`."]

    @property
    def counts(self) -> dict[str, int]:
        statuses = [facts.status for facts in self.facts]
        counts = {status: statuses.count(status) for status in ("mined", "failed", "pending")}
        totals = {count: sum(facts.counts.get(count, 0) for facts in self.facts) for count in COUNTS}
        return {"projects": len(self.facts), **counts, **totals}

    @property
    def failed(self) -> dict[str, str]:
        """The cause of each project's failure."""
        return {facts.project: facts.cause for facts in self.facts if facts.cause}

    def own_summary(self) -> dict[str, Any]:
        projects = [
            {key: own for key, own in asdict(facts).items() if key != "columns"} for facts in self.facts
        ]
        skipped = {"projects": self.failed}
        return {"options": self.options, "counts": self.counts, "projects": projects, "skipped": skipped}

    @cached_property
    def dataset(self) -> Dataset:  # type: ignore[override]
        """What `benchmark`, `evaluate` and `clean` read when they are given this result."""
        folder = self.scratch.path / self.project if self.scratch else self.output
        assert folder
        return read_dataset(folder)

    @cached_property
    def projects(self) -> "pd.DataFrame":
        """Each project's status and counts."""
        return self.overview()[0].frame()

    @property
    def headline(self) -> str:
        counts, level = self.counts, self.options["level"]
        in_releases = f"{'functions' if level == 'method' else 'modules'} in {counts['releases']:,} releases"
        units = "commits" if level == "commit" else in_releases
        sentence = (
            f"{counts['mined']:,} of {counts['projects']:,} projects are mined: {counts['buggy']:,} of "
            f"{counts['rows']:,} {units} are buggy."
        )
        if counts["young_rows"]:
            sentence += f" {counts['young_rows']:,} are too young to have revealed their bugs."
        failed = f" {counts['failed']:,} failed." if counts["failed"] else ""
        return sentence + failed + (f" Not done yet: {counts['pending']:,}." if counts["pending"] else "")

    def overview(self) -> list[Table]:
        rows = [
            (facts.project, facts.status, facts.fixes_from, *map(facts.counts.get, COUNTS))
            for facts in self.facts
        ]
        tables = [Table(("project", "status", "fixes from", *COUNTS), rows)]
        if self.failed:
            tables.append(Table(("project", "cause"), list(self.failed.items()), "Failed"))
        return tables

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Each project's folder is written as it finishes."""
        if mined := [facts for facts in self.facts if facts.columns]:
            folders = sorted({folder for facts in mined for folder in facts.folders})
            yield DATA_SHEET, data_sheet(self.summary, mined[0].columns, folders)
