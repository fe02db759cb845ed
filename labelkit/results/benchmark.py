"""The result of `benchmark`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cpdp import LEARNERS, MEASURES, METHODS
from cpdp.latex import latex_table
from cpdp.statistics import FEWEST_PAIRS, NO_DIFFERENCE
from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.comparisons import csv_of, in_words, p_text, plain, record, statistics_latex

_SHOWN = ["F1", "AUC", "MCC", "IFA", "PII@20%", "CostEffort@20%", "Popt"]
_TESTED = ["AUC", "CostEffort@20%", "IFA"]
_FOUND = "CostEffort@20%"


@dataclass(kw_only=True, repr=False)
class BenchmarkResult(Result):
    command = "benchmark"

    protocol: str
    results: pd.DataFrame
    """`project`, `release`, `method` and a column per measure."""
    comparison: pd.DataFrame
    """The statistics of each `measure`, for each `first` and `second` method."""
    curves: pd.DataFrame
    """By `project`, `release` and `method`: the share of defects `found` at 51 shares of `effort`."""

    @cached_property
    def means(self) -> pd.DataFrame:
        """Unweighted over releases, with a row per method."""
        return self.results.groupby("method", sort=False)[list(MEASURES)].mean()

    @property
    def reference(self) -> str:
        """The method that the overview sets against the others: the user's own, or else the first."""
        names = list(self.means.index)
        return next((name for name in names if not set(name.split(":")) <= {*METHODS, *LEARNERS}), names[0])

    def against(self, method: str) -> pd.DataFrame:
        """The comparisons of one method, each turned so that it is `first`."""
        turned = self.comparison[self.comparison["second"] == method]
        swaps = {
            "first": "second",
            "wins": "losses",
            "mean_first": "mean_second",
            "median_first": "median_second",
        }
        turned = turned.rename(columns=swaps | {new: old for old, new in swaps.items()})
        turned[["cliffs_delta", "r"]] *= -1
        turned["verdict"] = turned["verdict"].replace({"better": "worse", "worse": "better"})
        both = pd.concat([self.comparison[self.comparison["first"] == method], turned])
        return both.sort_index().reset_index(drop=True)

    @property
    def headline(self) -> str:
        counts, name = self.details["counts"], self.reference
        sentences = [
            f"Over {counts['releases']} releases of {counts['projects']} projects ({self.protocol} "
            f"protocol), {self._finds(name)}, with an AUC of {self.means.loc[name, 'AUC']:.2f}."
        ]
        if len(self.means) == 1:
            return sentences[0]
        best = self.means[_FOUND].idxmax()
        if self.means.loc[best, _FOUND] > self.means.loc[name, _FOUND]:
            sentences.append(f"At the top, {self._finds(best)}.")
        if counts["releases"] < FEWEST_PAIRS:
            sentences.append(f"No difference can be significant with under {FEWEST_PAIRS} releases.")
        else:
            sentences.append(self._standing(name))
        return " ".join(sentences)

    @property
    def summary(self) -> dict[str, Any]:
        return super().summary | {"means": {name: plain(row) for name, row in self.means.iterrows()}}

    def overview(self) -> list[Table]:
        tables = [
            Table.of(self.means[_SHOWN].reset_index(), f"Means over releases ({self.protocol} protocol)")
        ]
        compared = self.against(self.reference)
        rows = [
            [name, row.second, record(row), p_text(row.p_adjusted), row.cliffs_delta, row.r, row.verdict]
            for name in _TESTED
            for row in compared[compared["measure"] == name].itertuples()
        ]
        if rows:
            columns = ["measure", "against", "win/tie/loss", "p", "delta", "r", "verdict"]
            tables.append(Table(columns, rows, f"{self.reference} against each other method"))
        return tables

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "results.csv", csv_of(self.results)
        yield "comparison.csv", csv_of(self.comparison.assign(protocol=self.protocol))
        setting = f"{self.project}, {self.protocol} protocol"
        means = latex_table(self.means[_SHOWN].reset_index(), f"Means over releases ({setting}).")
        keys = ["measure", "first", "second"]
        tests = statistics_latex(self.comparison, keys, f"Methods compared ({setting}).")
        yield "comparison.tex", f"{means}\n{tests}".encode("utf-8", "backslashreplace")

    def _finds(self, method: str) -> str:
        means = self.means.loc[method]
        return (
            f"{method} finds {means[_FOUND]:.0%} of the defective modules in 20% of the code, by opening "
            f"{means['PII@20%']:.0%} of the modules, after {means['IFA']:.1f} initial false alarms"
        )

    def _standing(self, method: str) -> str:
        compared = self.against(method)
        compared = compared[compared["measure"] == _FOUND]
        wordings = {"better": "significantly more than", "worse": "significantly fewer than"}
        wordings[NO_DIFFERENCE] = "not significantly more or fewer than"
        parts = [
            f"{wording} {in_words(others)}"
            for verdict, wording in wordings.items()
            if (others := list(compared.loc[compared["verdict"] == verdict, "second"]))
        ]
        return f"Within that budget {method} finds {'; '.join(parts)}."
