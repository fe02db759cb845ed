"""The functions or files of a revision in the order in which to review them, with reasons in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate
from math import prod
from pathlib import PurePosixPath
from statistics import fmean
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.mining.coverage import Coverage
from labelkit.mining.meanings import MEANINGS
from labelkit.prediction.backtest import FEWEST_BUGS, Trial
from labelkit.prediction.ranking import Ranked
from labelkit.prediction.review import ModelFacts, RevisionFacts
from labelkit.results.base import Result
from labelkit.results.charts import Bars, Chart, Point, effort_curves
from labelkit.runtime.errors import counted, some_of

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 15
_FILES_SHOWN = 5
_KINDS_OF_REASON = MEANINGS | {
    "file_fixes": "fixes elsewhere in its file",
    "rewritten": "recently rewritten",
    "new": "recently written",
    "changed": "recently changed",
}
_MOST_BARS = 8
_MOST_POINTS = 300


@dataclass(kw_only=True, repr=False)
class PredictResult(Result):
    command = "predict"

    ranked: list[Ranked]
    """Every function or file, the first to review first."""
    unranked: list[str]
    """The files in which there is no function to rank."""
    trials: list[Trial] | None
    """Those of the back-test, if one was asked for."""
    options: dict[str, Any]
    revision: RevisionFacts
    model: ModelFacts
    features: list[str]
    budget_lines: int
    coverage: Coverage
    skipped_releases: dict[str, str]
    skipped_training_files: dict[str, str]
    skipped_training_columns: dict[str, str]

    def __post_init__(self) -> None:
        if self.unranked:
            self.warnings.append(
                f"Code outside functions is not ranked. Files that have no other: {len(self.unranked):,} "
                f"({some_of(self.unranked, 2)}). --level file ranks all code."
            )
        if self.trials == []:
            self.warnings.append(
                f"There is nothing to back-test on: that needs an earlier release that is not young, with "
                f"{FEWEST_BUGS} bugs that were fixed later. Without tags, add `--every 6m`."
            )

    @property
    def noun(self) -> str:
        return "function" if self.options["level"] == "method" else "file"

    @property
    def counts(self) -> dict[str, int]:
        return {
            "ranked": len(self.ranked),
            "loc": sum(file.loc for file in self.ranked),
            "budget_lines": self.budget_lines,
            "within_budget": len(self.within_budget),
            "loc_within_budget": sum(file.loc for file in self.within_budget),
        }

    def own_summary(self) -> dict[str, Any]:
        coverage, likeliest = self.coverage, self.likeliest_files
        return {
            **self._fields("options", "revision"),
            "releases_at_candidates": coverage.releases_at_candidates,
            **self._fields("model", "features"),
            "counts": {**coverage.fix_counts, **self.counts, "files": coverage.file_kinds},
            "likeliest_files": [dict(zip(likeliest.columns, row, strict=True)) for row in likeliest.rows],
            "backtest": self.trials
            and {"mean": self.means, "releases": [one._asdict() for one in self.trials]},
            "fixes_from": coverage.fixes_from,
            "tracker": coverage.tracker,
            "skipped": {
                "tags": coverage.skipped_tags,
                "paths": coverage.skipped_paths,
                "files_without_functions": self.unranked,
                "releases": self.skipped_releases,
                "training_files": self.skipped_training_files,
                "training_columns": self.skipped_training_columns,
                **asdict(coverage.gaps),
            },
        }

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """The rows of `ranking.csv`."""
        return self.ranking_table.frame().astype({"probability": float})

    @cached_property
    def backtest(self) -> "pd.DataFrame":
        """The rows of `backtest.csv`."""
        return self.backtest_table.frame()

    @property
    def ranking_table(self) -> Table:
        width = 4 if self.noun == "function" else 1
        columns = ("rank", *Ranked._fields[:width], "probability", "loc", "cumulative_effort", "reasons")
        rows = []
        for rank, one in enumerate(self.ranked, 1):
            words = "; ".join(reason.words for reason in one.reasons)
            reasons = words if one.function else ";".join(reason.feature for reason in one.reasons)
            rows.append((rank, *one[:width], one.probability, one.loc, one.cumulative_effort, reasons))
        return Table(columns, rows)

    @property
    def backtest_table(self) -> Table:
        title = f"Back-test: the share of later-fixed bugs that were met within {self.options['budget']}"
        return Table(Trial._fields, self.trials or [], title)

    @property
    def means(self) -> dict[str, float]:
        """Of the back-test's shares, by the way of ordering."""
        ways, trials = Trial._fields[2:], self.trials or ()
        return {way: round(fmean(getattr(one, way) for one in trials), 4) for way in ways if trials}

    @property
    def likeliest_files(self) -> Table:
        """Whatever their size, which may keep them off the list."""
        by_file = defaultdict(list)
        for one in self.ranked:
            by_file[one.module].append(one)
        likeliest = sorted(by_file, key=lambda module: -sum(one.expected for one in by_file[module]))
        rows = [
            (
                module,
                *[round(1 - prod(1 - (one.probability or 0) for one in own), 4)] * self.supervised,
                sum(one.loc for one in own),
                sum(one.loc for one in own if one.within_budget),
            )
            for module in likeliest[:_FILES_SHOWN]
            for own in [by_file[module]]
        ]
        columns = ("module", *["probability"] * self.supervised, "loc", "loc_within_budget")
        return Table(columns, rows, "The likeliest files")

    @property
    def within_budget(self) -> list[Ranked]:
        return [file for file in self.ranked if file.within_budget]

    @property
    def supervised(self) -> bool:
        return not self.model.why_unsupervised

    @property
    def headline(self) -> str:
        past = ""
        if means := self.means:
            past = (
                f" On {counted(len(self.trials or ()), 'earlier release')}, such a list met "
                f"{means['predict']:.0%} of the bugs that were fixed later, a random one "
                f"{means['chance']:.0%}, and the largest {self.noun}s {means['largest_first']:.0%}."
            )
        return f"{self._advice} {self._basis}{past}"

    @property
    def _advice(self) -> str:
        counts, budget = self.counts, self.options["budget"]
        files = f"{counted(counts['ranked'], self.noun)} at {self.revision.name}"
        if not counts["within_budget"]:
            return f"The first of the {files} is larger than the budget of {budget}."
        return (
            f"Review {counts['within_budget']:,} of the {files} first: {counts['loc_within_budget']:,} of "
            f"{counts['loc']:,} lines of code, within the budget of {budget}."
        )

    @property
    def _basis(self) -> str:
        model = self.model
        if model.method == "pretrained":
            return (
                "With nothing to train on, the ranking rests on weights that were fitted on other projects."
            )
        if not self.supervised:
            return (
                "With nothing to train on, the ranking is unsupervised: by size, changes and earlier fixes."
            )
        releases = model.releases
        buggy, rows = (sum(release[count] for release in releases) for count in ("buggy", "rows"))
        source = counted(len(releases), "release" if model.dataset else "earlier release")
        source += f" of {model.dataset}" if model.dataset else ""
        return f"The model learnt from {source}, where {buggy:,} of {rows:,} {self.noun}s were buggy."

    def overview(self) -> list[Table]:
        chosen = self.within_budget
        shown = chosen[:_ROWS_SHOWN] or self.ranked[:1]
        title = "Review first"
        if len(chosen) > len(shown):
            title += f" ({len(shown)} of the {len(chosen):,} {self.noun}s within the budget)"
        columns = ("rank", self.noun if self.noun == "function" else "module", "probability", "loc", "why")
        rows = [(rank, one.place, one.probability, one.loc, one.why) for rank, one in enumerate(shown, 1)]
        kept = [at for at, name in enumerate(columns) if self.supervised or name != "probability"]
        first = Table([columns[at] for at in kept], [[row[at] for at in kept] for row in rows], title)
        return [first, self.likeliest_files, *[self.backtest_table] * bool(self.trials)]

    def charts(self) -> list[Chart]:
        return [_curves(self), *_chosen(self.within_budget, self.noun)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "ranking.csv", self.ranking_table.csv()
        if self.trials is not None:
            yield "backtest.csv", self.backtest_table.csv()


def _curves(result: PredictResult) -> Chart:
    files = result.ranked
    curves, caption = {}, f"{result.noun.title()}s are read in the order of the ranking."
    if result.supervised:
        curves["the model's probabilities, summed"] = _curve(files, [file.probability or 0 for file in files])
        caption += " The probabilities are the model's own estimate, not defects that were found."
    curves[f"{result.noun}s opened"] = _curve(files, [1] * len(files))
    budget = min(1, result.budget_lines / sum(file.loc + 1 for file in files))
    return Chart("Effort curve", caption, effort_curves(curves, "Share of the total", budget))


def _curve(files: Sequence[Ranked], gains: Sequence[float]) -> list[Point]:
    total = sum(gains) or 1
    points = [
        (file.cumulative_effort, gain / total) for file, gain in zip(files, accumulate(gains), strict=True)
    ]
    return [(0, 0), *points[:: 1 + len(points) // _MOST_POINTS], points[-1]]


def _chosen(chosen: Sequence[Ranked], noun: str) -> list[Chart]:
    reasons = Counter(_KINDS_OF_REASON[reason.feature] for file in chosen for reason in file.reasons)
    folders = Counter(str(PurePosixPath(file.module).parent) for file in chosen)
    charts = []
    for title, counts in (("Main reasons", reasons), ("Folders", folders)):
        if top := dict(counts.most_common(_MOST_BARS)):
            figure = Bars(list(top), {f"{noun}s": list(top.values())}, f"{noun.title()}s to review")
            charts.append(Chart(title, f"The commonest among the {noun}s within the budget.", figure))
    return charts
