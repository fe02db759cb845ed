"""A data set of many projects, and what became of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from labelkit.datasets import Dataset, read_dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import UntypedResult
from labelkit.runtime.errors import some_of
from labelkit.runtime.scratch import Scratch

if TYPE_CHECKING:
    import pandas as pd

COUNTS = ("releases", "issues", "linked_bugs", "rows", "buggy", "inconsistent")


@dataclass
class ProjectFacts:
    project: str
    status: Literal["mined", "failed", "pending"]
    cause: str | None = None
    fixes_from: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(kw_only=True, repr=False)
class CorpusResult(UntypedResult):
    command = "mine"

    kept: list[str] = field(default_factory=list)
    """The projects that an earlier run had finished. No file says this, so that resuming changes none."""
    scratch: Scratch | None = None
    """Holds the projects for as long as this result lives, if there is no output folder."""

    @classmethod
    def of(
        cls, name: str, projects: Sequence[ProjectFacts], options: Mapping[str, Any], warnings: list[str]
    ) -> "CorpusResult":
        statuses = [facts.status for facts in projects]
        counts = {"projects": len(projects)}
        counts |= {status: statuses.count(status) for status in ("mined", "failed", "pending")}
        counts |= {count: sum(facts.counts.get(count, 0) for facts in projects) for count in COUNTS}
        details = {
            "options": dict(options),
            "counts": counts,
            "projects": [asdict(facts) for facts in projects],
            "skipped": {"projects": {facts.project: facts.cause for facts in projects if facts.cause}},
        }
        if noted := [facts.project for facts in projects if facts.warnings]:
            warnings = [*warnings, f"The summary has notes on {some_of(noted)}, under `projects`."]
        return cls(project=name, details=details, warnings=warnings)

    @property
    def failed(self) -> dict[str, str]:
        """The cause of each project's failure."""
        return self.details["skipped"]["projects"]

    @cached_property
    def dataset(self) -> Dataset:
        """What `benchmark`, `evaluate` and `clean` read when they are given this result."""
        folder = self.scratch.path / self.project if self.scratch else self.output
        assert folder
        return read_dataset(folder)

    @cached_property
    def data(self) -> "pd.DataFrame":
        """All rows of all projects."""
        return self.dataset.frame()

    @cached_property
    def projects(self) -> "pd.DataFrame":
        """Each project's status and counts."""
        return self.overview()[0].frame()

    @property
    def headline(self) -> str:
        counts = self.details["counts"]
        sentence = (
            f"{counts['mined']:,} of {counts['projects']:,} projects are mined: {counts['buggy']:,} of "
            f"{counts['rows']:,} modules in {counts['releases']:,} releases are buggy."
        )
        failed = f" {counts['failed']:,} failed." if counts["failed"] else ""
        return sentence + failed + (f" Not done yet: {counts['pending']:,}." if counts["pending"] else "")

    def overview(self) -> list[Table]:
        rows = [
            (facts["project"], facts["status"], facts["fixes_from"], *map(facts["counts"].get, COUNTS))
            for facts in self.details["projects"]
        ]
        tables = [Table(("project", "status", "fixes from", *COUNTS), rows)]
        if self.failed:
            tables.append(Table(("project", "cause"), list(self.failed.items()), "Failed"))
        return tables

    def files(self) -> Iterator[tuple[str, bytes]]:
        """None, since each project's folder is written as it finishes."""
        return iter(())
