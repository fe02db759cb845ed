"""The result of `scan` for a data set of commits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.audit.patches import PatchAudit
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.datasets.cells import NA, YES
from labelkit.datasets.tables import Table
from labelkit.mining.options import Options
from labelkit.results.base import Result
from labelkit.results.rows import HoldsRows
from labelkit.runtime.errors import some_of

if TYPE_CHECKING:
    import pandas as pd

_COUNTS = ("rows", "buggy", "inconsistent", "unknown")
_MOST_ROWS_SHOWN = 20


@dataclass(kw_only=True, repr=False)
class CommitScanResult(HoldsRows, Result):
    command = "scan"

    options: dict[str, Any]
    dataset: Dataset
    audit: PatchAudit

    @classmethod
    def of(cls, audit: PatchAudit, chosen: Options) -> "CommitScanResult":
        dataset, notes = audit.dataset, list(audit.dataset.warnings)
        if others := [name for name in dataset.projects() if name not in audit.projects]:
            notes.append(
                f"These projects have no commit in this repository, and were not audited: {some_of(others)}. "
                "Scan this output against each one's repository in turn."
            )
        if unknown := sum(map(len, audit.unfound.values())):
            notes.append(f"{unknown:,} rows have no patch to compare, and are NA. The summary lists them.")
        options = {
            **dataset.options,
            **chosen.rows.options,
            "level": "commit",
            "keep_young": bool(chosen.scope.keep_young),
        }
        del options["format"]
        return cls(project=dataset.name, options=options, dataset=dataset, audit=audit, warnings=notes)

    @cached_property
    def inconsistent(self) -> "pd.DataFrame":
        """The inconsistent rows by group, with causes."""
        return self._inconsistent_table.frame()

    @property
    def counts(self) -> dict[str, int]:
        """Of the projects that were audited."""
        own = [
            _counts(release) for release in self.dataset.releases if release.project in self.audit.projects
        ]
        return {key: sum(counts[key] for counts in own) for key in _COUNTS} | {
            "groups": len(self.audit.groups)
        }

    @property
    def percent_inconsistent(self) -> float:
        return 100 * self.counts["inconsistent"] / max(1, self.counts["rows"])

    @property
    def headline(self) -> str:
        counts = self.counts
        if not counts["groups"]:
            return f"No label of the {counts['rows']:,} is inconsistent."
        return (
            f"{counts['inconsistent']:,} of {counts['rows']:,} labels ({self.percent_inconsistent:.1f}%) are "
            "inconsistent: the same patch is buggy in one commit and clean in another."
        )

    def overview(self) -> list[Table]:
        audited = (own for own in self.dataset.releases if own.project in self.audit.projects)
        rows = [(own.project, own.name + " (young)" * own.young, *_counts(own).values()) for own in audited]
        first = [(row[0], row[1][:10], *row[3:5]) for row in self._inconsistent_table.rows[:_MOST_ROWS_SHOWN]]
        shown = Table(("group", "commit", "label", "cause"), first, "The first rows of inconsistent.csv")
        return [Table(("project", "part", *_COUNTS), rows), *[shown] * bool(first)]

    def own_summary(self) -> dict[str, Any]:
        rows = Counter(cause for own, cause in self.audit.groups for _ in own)
        groups = Counter(cause for _, cause in self.audit.groups)
        return {
            "options": self.options,
            "releases": [
                {
                    "project": own.project,
                    "release": own.name,
                    "file": own.path,
                    "young": own.young,
                    **_counts(own),
                }
                for own in self.dataset.releases
            ],
            "counts": self.counts,
            "causes": {
                cause: {"groups": groups[cause], "rows": count} for cause, count in rows.most_common()
            },
            "skipped": {"data": self.dataset.skipped, "rows": self.audit.unfound},
        }

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.dataset.files()
        yield "inconsistent.csv", self._inconsistent_table.csv()

    @cached_property
    def _inconsistent_table(self) -> Table:
        rows = [
            (number, row.commit, row.release.project, row.label, cause)
            for number, (own, cause) in enumerate(self.audit.groups, 1)
            for row in own
        ]
        return Table(("group", "commit", "project", "label", "cause"), rows)


def _counts(release: ReleaseTable) -> dict[str, int]:
    verdicts = release.verdicts or []
    counts = len(release), sum(map(bool, release.labels)), verdicts.count(YES), verdicts.count(NA)
    return dict(zip(_COUNTS, counts, strict=True))
