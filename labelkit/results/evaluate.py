"""The result of `evaluate`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import Any

import pandas as pd

from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.comparisons import csv_of, p_text, record, statistics_latex
from labelkit.results.evaluate_wording import KEY_MEASURE, SHOWN_MEASURES, answer, chosen

_QUESTIONS = {("CC", "NC"): "The model", ("NC", "NN"): "The evaluation"}


@dataclass(kw_only=True, repr=False)
class EvaluateResult(Result):
    command = "evaluate"

    protocol: str
    results: pd.DataFrame
    """`train`, `test`, `regime`, `view`, `method` and a column per measure."""
    comparison: pd.DataFrame
    """The statistics of a `first` against a `second` regime, by `view`, `measure` and `method`."""
    pairs: pd.DataFrame
    """For each pair, the inconsistent rows on either side, and how many test rows are changed."""
    importance: pd.DataFrame
    """Each feature's rank by importance under NC, CC and the control, by pair and method."""
    shift: pd.DataFrame
    """How far that ranking moves from NC to each other `regime`, by pair and method."""

    @cached_property
    def mean_shift(self) -> pd.DataFrame:
        """`shift` averaged over pairs."""
        by_method = self.shift.drop(columns=["train", "test"]).groupby(["method", "regime"], sort=False)
        return by_method.mean().dropna(how="all").reset_index()

    @property
    def headline(self) -> str:
        return answer(self.comparison, self.mean_shift, self.protocol)

    @property
    def summary(self) -> dict[str, Any]:
        verdicts = {
            f"{first} against {second}": {
                row.method: row.verdict for row in chosen(self.comparison, first, second)
            }
            for first, second in (*_QUESTIONS, ("CC", "control"))
        }
        return super().summary | {"verdicts": {KEY_MEASURE: verdicts}}

    def overview(self) -> list[Table]:
        tables = []
        for first, second in _QUESTIONS:
            if any(row.pairs for row in chosen(self.comparison, first, second)):
                tables += [self._tests(first, second), self._differences(first, second)]
        if len(self.mean_shift):
            columns = ["method", "NC to", "top feature changes", "top three kept", "rank correlation"]
            shift = self.mean_shift.set_axis(columns, axis=1)
            tables.append(Table.of(shift, "The ranking of features by importance, as means over pairs"))
        return tables

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "results.csv", csv_of(self.results)
        yield "comparison.csv", csv_of(self.comparison.assign(protocol=self.protocol))
        tables = [
            statistics_latex(
                group,
                ["measure", "method"],
                f"{first} against {second}, {view} test modules ({self.project}, {self.protocol} protocol).",
            )
            for (first, second, view), group in self.comparison.groupby(
                ["first", "second", "view"], sort=False
            )
        ]
        yield "comparison.tex", "\n".join(tables).encode("utf-8", "backslashreplace")
        yield "pairs.csv", csv_of(self.pairs)
        yield "importance.csv", csv_of(self.importance)
        yield "shift.csv", csv_of(self.shift)

    def _tests(self, first: str, second: str) -> Table:
        rows = [
            [
                row.method,
                row.median_first,
                row.median_second,
                record(row),
                p_text(row.p_adjusted),
                row.r,
                row.verdict,
            ]
            for row in chosen(self.comparison, first, second)
        ]
        subject = f"{_QUESTIONS[first, second]}: {first} against {second}"
        title = f"{subject}, median {KEY_MEASURE} ({self.protocol} protocol)"
        return Table(["method", first, second, "win/tie/loss", "p", "r", "verdict"], rows, title)

    def _differences(self, first: str, second: str) -> Table:
        columns = {name: chosen(self.comparison, first, second, measure=name) for name in SHOWN_MEASURES}
        columns[f"{KEY_MEASURE} changed"] = chosen(self.comparison, first, second, view="changed")
        if first == "CC":
            columns[f"{KEY_MEASURE} over control"] = chosen(self.comparison, first, "control")
        columns = {name: rows for name, rows in columns.items() if rows}
        rows = [[cells[0].method, *map(_difference, cells)] for cells in zip(*columns.values(), strict=True)]
        return Table(["method", *columns], rows, f"{first} minus {second}, mean over pairs (* significant)")


def _difference(row: Any) -> str:
    difference = row.mean_first - row.mean_second
    return "" if isnan(difference) else f"{difference:+.3f}" + "*" * (row.verdict in ("better", "worse"))
