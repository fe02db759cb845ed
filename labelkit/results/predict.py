"""The files of a revision in the order in which to review them, with reasons in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from labelkit.charts import Chart, Point, bars, effort_curves
from labelkit.datasets.tables import Table
from labelkit.results.base import UntypedResult

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("rank", "module", "probability", "loc", "cumulative_effort", "reasons")
_FILES_SHOWN = 15
_MOST_BARS = 8
_MOST_POINTS = 300

PROBABILITY = (
    "The estimated chance that a file holds a bug which will later be fixed, supposing that such files are "
    "as common as in the training releases."
)
NO_PROBABILITY = "Empty, since an unsupervised ranking estimates none."

MEANINGS = {
    "loc": "lines of code",
    "stms": "statements",
    "NMIMP": "functions",
    "NumPara": "parameters",
    "WMC": "total complexity",
    "AvgWMC": "mean complexity of functions",
    "CCMax": "complexity of the worst function",
    "SDMC": "spread of functions' complexity",
    "NTM": "trivial functions",
    "AvgSLOC": "lines per function",
    "NLM": "methods",
    "NCM": "static methods",
    "NIM": "instance methods",
    "Nmpub": "public methods",
    "NMNpub": "private or protected methods",
    "NM": "methods, with inherited ones",
    "NAIMP": "fields",
    "NA": "fields, with inherited ones",
    "CDE": "variety of names in declarations",
    "CIE": "variety of names in methods",
    "CBO": "project types used",
    "DAC": "fields that hold objects",
    "DACquote": "types of fields",
    "ICP": "weighted calls to other classes",
    "IHICP": "weighted calls to superclasses",
    "NIHICP": "weighted calls to unrelated classes",
    "DIT": "depth of inheritance",
    "AID": "mean depth of inheritance",
    "NOA": "superclasses",
    "NOP": "direct superclasses",
    "NOC": "direct subclasses",
    "NOD": "subclasses",
    "CLD": "levels of subclasses",
    "NMO": "overriding methods",
    "NMI": "inherited methods",
    "NMA": "methods not inherited",
    "SIX": "specialisation index",
    "PII": "pure inheritance index",
    "SPA": "overloads of superclasses' methods",
    "SPD": "overloads in subclasses",
    "SP": "overloads across the hierarchy",
    "DPA": "overrides of superclasses' methods",
    "DPD": "overrides in subclasses",
    "DP": "overrides across the hierarchy",
    "commits": "commits",
    "authors": "authors",
    "lines_added": "lines ever added",
    "lines_deleted": "lines ever deleted",
    "commits_since_previous": "commits since the last release",
    "authors_since_previous": "authors since the last release",
    "lines_added_since_previous": "lines added since the last release",
    "lines_deleted_since_previous": "lines deleted since the last release",
    "age_days": "age in days",
    "earlier_fixes": "earlier bug fixes",
    "main_author_share": "main author's share of commits",
}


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
class PredictResult(UntypedResult):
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

    def charts(self) -> list[Chart]:
        return [_curves(self), *_chosen_files(self.within_budget)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "ranking.csv", self.ranking_table.csv()


def in_words(feature: str, value: float, high: bool, share: float) -> str:
    number = f"{value:,.0f}" if value.is_integer() else f"{value:.1f}" if value > 1 else f"{value:.2f}"
    percent = max(1, round(100 * share))
    return f"{MEANINGS[feature]}: {number} ({'top' if high else 'bottom'} {percent}%)"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _curves(result: PredictResult) -> Chart:
    files = result.ranked
    curves, caption = {}, "Files are read in the order of the ranking."
    if result.supervised:
        curves["the model's probabilities, summed"] = _curve(files, [file.probability or 0 for file in files])
        caption += " The probabilities are the model's own estimate, not defects that were found."
    curves["files opened"] = _curve(files, [1] * len(files))
    budget = min(1, result.details["counts"]["budget_lines"] / sum(file.loc + 1 for file in files))
    return Chart("Effort curve", caption, effort_curves(curves, "Share of the total", budget))


def _curve(files: Sequence[RankedFile], gains: Sequence[float]) -> list[Point]:
    total = sum(gains) or 1
    points = [
        (file.cumulative_effort, gain / total) for file, gain in zip(files, accumulate(gains), strict=True)
    ]
    return [(0, 0), *points[:: 1 + len(points) // _MOST_POINTS], points[-1]]


def _chosen_files(chosen: Sequence[RankedFile]) -> list[Chart]:
    reasons = Counter(
        MEANINGS.get(reason.feature, reason.feature) for file in chosen for reason in file.reasons
    )
    folders = Counter(str(PurePosixPath(file.module).parent) for file in chosen)
    charts = []
    for title, counts in (("Main reasons", reasons), ("Folders", folders)):
        if top := dict(counts.most_common(_MOST_BARS)):
            figure = bars(list(top), {"files": list(top.values())}, "Files to review")
            charts.append(Chart(title, "The commonest among the files within the budget.", figure))
    return charts
