"""The files of a revision, in the order in which to review them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.predict_wording import counted, in_words

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("rank", "module", "probability", "loc", "cumulative_effort", "reasons")
_FILES_SHOWN = 15


class Reason(NamedTuple):
    feature: str
    value: float
    high: bool
    """Whether it is a high value that counts against the file, or a low one."""
    share: float
    """The share of the revision's files whose value is as high, or as low."""

    @property
    def words(self) -> str:
        return in_words(self.feature, self.value, self.high, self.share)


class RankedFile(NamedTuple):
    module: str
    probability: float | None
    """None in an unsupervised ranking."""
    loc: int
    cumulative_effort: float
    """The share of all effort (a file's lines of code, plus one) spent once this file is read."""
    within_budget: bool
    reasons: list[Reason]

    @property
    def why(self) -> str:
        return "; ".join(reason.words for reason in self.reasons) or "nothing stands out"


@dataclass(kw_only=True, repr=False)
class PredictResult(Result):
    command = "predict"

    ranked: list[RankedFile]
    """Every file, the first to review first."""

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """The rows of `ranking.csv`."""
        return self.ranking_table.frame().astype({"probability": float})

    @property
    def ranking_table(self) -> Table:
        rows = []
        for rank, file in enumerate(self.ranked, 1):
            reasons = ";".join(reason.feature for reason in file.reasons)
            rows.append((rank, file.module, file.probability, file.loc, file.cumulative_effort, reasons))
        return Table(_COLUMNS, rows)

    @property
    def within_budget(self) -> list[RankedFile]:
        return [file for file in self.ranked if file.within_budget]

    @property
    def supervised(self) -> bool:
        return not self.details["model"]["why_unsupervised"]

    @property
    def headline(self) -> str:
        return f"{self._advice} {self._basis}"

    @property
    def _advice(self) -> str:
        counts, budget = self.details["counts"], self.details["options"]["budget"]
        files = f"{counted(counts['ranked'], 'file')} at {self.details['revision']['name']}"
        if not counts["within_budget"]:
            return f"The first of the {files} is larger than the budget of {budget}."
        return (
            f"Review {counts['within_budget']:,} of the {files} first: {counts['loc_within_budget']:,} of "
            f"{counts['loc']:,} lines of code, within the budget of {budget}."
        )

    @property
    def _basis(self) -> str:
        model = self.details["model"]
        if not self.supervised:
            return (
                "With nothing to train on, the ranking is unsupervised: by size, changes and earlier fixes."
            )
        releases = model["releases"]
        buggy, rows = (sum(release[count] for release in releases) for count in ("buggy", "rows"))
        source = counted(len(releases), "release" if model["dataset"] else "earlier release")
        source += f" of {model['dataset']}" if model["dataset"] else ""
        return f"The model learnt from {source}, where {buggy:,} of {rows:,} files were buggy."

    def overview(self) -> list[Table]:
        chosen = self.within_budget
        shown = chosen[:_FILES_SHOWN] or self.ranked[:1]
        title = "Review first"
        if len(chosen) > len(shown):
            title += f" ({len(shown)} of the {len(chosen):,} files within the budget)"
        if self.supervised:
            rows = [
                (rank, one.module, one.probability, one.loc, one.why) for rank, one in enumerate(shown, 1)
            ]
            return [Table(("rank", "module", "probability", "loc", "why"), rows, title)]
        plain = [(rank, one.module, one.loc, one.why) for rank, one in enumerate(shown, 1)]
        return [Table(("rank", "module", "loc", "why"), plain, title)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "ranking.csv", self.ranking_table.csv()
