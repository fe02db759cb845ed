"""The result of `noise`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import Result

if TYPE_CHECKING:
    import pandas as pd

_SCORE_COLUMNS = ("detector", "rows", "flagged", "precision", "recall", "F1")


@dataclass(kw_only=True, repr=False)
class NoiseResult(Result):
    command = "noise"

    dataset: Dataset
    """The data set as it was read: flags never become verdicts."""
    flag_table: Table

    @cached_property
    def flags(self) -> "pd.DataFrame":
        """Every row of the data set, with YES or NO from each detector that ran on it."""
        return self.flag_table.frame()

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """Each detector's flags, precision, recall and F1, by project."""
        return self.score_table.frame()

    @property
    def score_table(self) -> Table:
        rows = [(part["project"], *row) for part in self.details["projects"] for row in _scores(part)]
        return Table(("project", *_SCORE_COLUMNS), rows, "Scores by project")

    @property
    def headline(self) -> str:
        counts, detectors = self.details["counts"], self.details["detectors"]
        flagged = ", ".join(f"{name} flags {found['flagged']:,}" for name, found in detectors.items())
        finding = f"Of {counts['rows']:,} rows, {flagged}."
        scored = {name: found for name, found in detectors.items() if found["f1"]}
        if not counts["with_verdict"]:
            return f"{finding} With the verdicts of `labelkit scan`, the detectors can be scored."
        if not counts["inconsistent"]:
            return f"{finding} No row's verdict is inconsistent, so there is nothing to score them on."
        if not scored:
            return f"{finding} None finds any of the {counts['inconsistent']:,} inconsistent labels."
        best = max(scored, key=lambda name: scored[name]["f1"])
        precision, recall = scored[best]["precision"], scored[best]["recall"]
        return (
            f"{finding} Against the {counts['inconsistent']:,} inconsistent labels, {best} does best, "
            f"with a precision of {precision:.2f} and a recall of {recall:.2f}."
        )

    def overview(self) -> list[Table]:
        width = len(_SCORE_COLUMNS) if self.details["counts"]["inconsistent"] else 3
        return [Table(_SCORE_COLUMNS[:width], [row[:width] for row in _scores(self.details)])]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "flags.csv", self.flag_table.csv()
        yield "scores.csv", self.score_table.csv()


def _scores(tally: dict[str, Any]) -> list[tuple]:
    return [
        (name, *(found[column.lower()] for column in _SCORE_COLUMNS[1:]))
        for name, found in tally["detectors"].items()
    ]
