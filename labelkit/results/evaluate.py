"""The result of `evaluate`, and its answer in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from statistics import fmean
from typing import Any

import pandas as pd

from cpdp.statistics import FEWEST_PAIRS
from labelkit.datasets.tables import Table
from labelkit.prediction.evaluation import Evaluation
from labelkit.results.base import Result
from labelkit.results.charts import Chart, box_plots, paired_plots
from labelkit.results.statistics import csv_of, in_words, p_text, record, statistics_latex, tests_table

KEY_MEASURE = "F1"
SHOWN_MEASURES = ("precision", "recall", "F1", "MCC", "AUC", "CostEffort@20%")
_QUESTIONS = {("CC", "NC"): "The model", ("NC", "NN"): "The evaluation"}
_CONTRASTS = {
    ("CC", "NC", "all"): "The gain from cleaning the training data.",
    ("NC", "NN", "all"): "How far noisy test labels understate the score.",
    ("CC", "NC", "changed"): "The gain on the test modules that the training release does not repeat.",
    ("CC", "control", "all"): "The gain over dropping as many training rows at random.",
}


@dataclass(kw_only=True, repr=False)
class EvaluateResult(Evaluation, Result):
    command = "evaluate"

    @cached_property
    def mean_shift(self) -> pd.DataFrame:
        """`shift` averaged over pairs."""
        by_method = self.shift.drop(columns=["train", "test"]).groupby(["method", "regime"], sort=False)
        return by_method.mean().dropna(how="all").reset_index()

    @property
    def headline(self) -> str:
        return _answer(self.comparison, self.mean_shift, self.protocol)

    @property
    def tests(self) -> Table:
        shown = self.comparison[self.comparison["measure"].isin(SHOWN_MEASURES)]
        return tests_table(shown, ["first", "second", "view", "measure", "method"])

    def own_summary(self) -> dict[str, Any]:
        return self._fields("protocol", "options", "counts", "features", "undefined", "skipped")

    @property
    def summary(self) -> dict[str, Any]:
        verdicts = {
            f"{first} against {second}": {
                row.method: row.verdict for row in _chosen(self.comparison, first, second)
            }
            for first, second in (*_QUESTIONS, ("CC", "control"))
        }
        return super().summary | {"verdicts": {KEY_MEASURE: verdicts}}

    def overview(self) -> list[Table]:
        tables = []
        for first, second in _QUESTIONS:
            if any(row.pairs for row in _chosen(self.comparison, first, second)):
                tables += [self._tests(first, second), self._differences(first, second)]
        if len(self.mean_shift):
            columns = ["method", "NC to", "top feature changes", "top three kept", "rank correlation"]
            shift = self.mean_shift.set_axis(columns, axis=1)
            tables.append(Table.of(shift, "The ranking of features by importance, as means over pairs"))
        return tables

    def charts(self) -> list[Chart]:
        return _paired_charts(self) + _difference_charts(self)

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
            for row in _chosen(self.comparison, first, second)
        ]
        subject = f"{_QUESTIONS[first, second]}: {first} against {second}"
        title = f"{subject}, median {KEY_MEASURE} ({self.protocol} protocol)"
        return Table(["method", first, second, "win/tie/loss", "p", "r", "verdict"], rows, title)

    def _differences(self, first: str, second: str) -> Table:
        columns = {name: _chosen(self.comparison, first, second, measure=name) for name in SHOWN_MEASURES}
        columns[f"{KEY_MEASURE} changed"] = _chosen(self.comparison, first, second, view="changed")
        if first == "CC":
            columns[f"{KEY_MEASURE} over control"] = _chosen(self.comparison, first, "control")
        columns = {name: rows for name, rows in columns.items() if rows}
        rows = [
            [cells[0].method, *map(_difference_cell, cells)] for cells in zip(*columns.values(), strict=True)
        ]
        return Table(["method", *columns], rows, f"{first} minus {second}, mean over pairs (* significant)")


def _difference_cell(row: Any) -> str:
    difference = _difference(row)
    return "" if isnan(difference) else f"{difference:+.3f}" + "*" * (row.verdict in ("better", "worse"))


def _chosen(
    comparison: pd.DataFrame, first: str, second: str, view: str = "all", measure: str = KEY_MEASURE
) -> list[Any]:
    """One comparison's row for each method."""
    keys = comparison[["first", "second", "view", "measure"]]
    return list(comparison[(keys == [first, second, view, measure]).all(axis=1)].itertuples())


def _answer(comparison: pd.DataFrame, mean_shift: pd.DataFrame, protocol: str) -> str:
    model = _finding(
        _chosen(comparison, "CC", "NC"),
        "training",
        {"better": "Cleaning the training data raises", "worse": "Cleaning the training data lowers"},
    )
    evaluation = _finding(
        _chosen(comparison, "NC", "NN"),
        "test",
        {"better": "Noisy test labels understate", "worse": "Noisy test labels overstate"},
    )
    model += _survival(comparison) + _other_measures(comparison, "CC", "NC") + _interpretation(mean_shift)
    evaluation += _other_measures(comparison, "NC", "NN")
    lines = [
        f"Does cleaning change the model? {model}",
        f"Does noise bias the evaluation? {evaluation}",
        f"Differences are means over pairs, under the {protocol} protocol.",
    ]
    return "\n".join(lines)


def _finding(rows: Sequence[Any], side: str, claims: dict[str, str]) -> str:
    pairs = max(row.pairs for row in rows)
    if not pairs:
        return f"These pairs cannot tell: no {side} set has an inconsistent label."
    differences = [_difference(row) for row in rows]
    low, high = f"{min(differences):+.3f}", f"{max(differences):+.3f}"
    span = low if low == high else f"{low} to {high}, by method"
    moves = f"With cleaned {side} data, {KEY_MEASURE} moves by {span}"
    if pairs < FEWEST_PAIRS:
        counted = f"{pairs} pair is" if pairs == 1 else f"{pairs} pairs are"
        return f"{moves}, but {counted} too few to be sure: a significance test needs {FEWEST_PAIRS}."
    sentences = []
    for verdict, claim in claims.items():
        if sure := [row for row in rows if row.verdict == verdict]:
            amounts = in_words(f"by {abs(_difference(row)):.3f} for {row.method}" for row in sure)
            sentences.append(f"{claim} {KEY_MEASURE} {amounts} ({_surety(sure)}, {pairs} pairs).")
    if not sentences:
        return f"Not significantly in {KEY_MEASURE}. {moves}, which chance can explain ({pairs} pairs)."
    if unsure := [row.method for row in rows if row.verdict not in claims]:
        sentences.append(f"For {in_words(unsure)} the difference is not significant.")
    return " ".join(["Yes.", *sentences])


def _survival(comparison: pd.DataFrame) -> str:
    """How much of a significant gain is left against the control, and among the changed modules."""
    gains = {
        row.method: _difference(row) for row in _chosen(comparison, "CC", "NC") if row.verdict == "better"
    }
    if not gains:
        return ""
    checks = {
        "against dropping as many rows at random": _chosen(comparison, "CC", "control"),
        "on the changed modules alone": _chosen(comparison, "CC", "NC", view="changed"),
    }
    parts = []
    for check, rows in checks.items():
        if rows := [row for row in rows if row.method in gains and row.pairs]:
            sure = [row.method for row in rows if row.verdict == "better"]
            surety = f"significant for {in_words(sure)}" if sure else "not significant"
            parts.append(f"{fmean(map(_difference, rows)):+.3f} {check} ({surety})")
    return f" That gain, {fmean(gains.values()):+.3f} on average, is {' and '.join(parts)}."


def _other_measures(comparison: pd.DataFrame, first: str, second: str) -> str:
    by_measure = {
        name: _chosen(comparison, first, second, measure=name)
        for name in SHOWN_MEASURES
        if name != KEY_MEASURE
    }
    parts = []
    for verdict, verb in (("better", "raises"), ("worse", "lowers")):
        moved = [
            f"{name} ({count} of {len(rows)} methods)" if len(rows) > 1 else name
            for name, rows in by_measure.items()
            if (count := sum(row.verdict == verdict for row in rows))
        ]
        if moved:
            parts.append(f"{verb} {in_words(moved)}")
    return f" Of the other measures, cleaning significantly {', and '.join(parts)}." if parts else ""


def _interpretation(mean_shift: pd.DataFrame) -> str:
    changes = mean_shift.groupby("regime")["top_changed"].mean()
    if len(changes) < 2:
        return ""
    return (
        f" Cleaning changes the most important feature in {changes['CC']:.0%} of the models, and a random "
        f"drop in {changes['control']:.0%}."
    )


def _difference(row: Any) -> float:
    return row.mean_first - row.mean_second


def _surety(rows: Sequence[Any]) -> str:
    p = max(row.p_adjusted for row in rows)
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" + " or less" * (len(rows) > 1)


def _paired_charts(result: EvaluateResult) -> list[Chart]:
    charts = []
    for (first, second), subject in _QUESTIONS.items():
        if scores := _scores(result, first, second, "all"):
            panels = {
                method: list(zip(own[second], own[first], strict=True)) for method, own in scores.items()
            }
            figure = paired_plots(panels, f"{KEY_MEASURE}, {second}", f"{KEY_MEASURE}, {first}")
            caption = "A point is a pair of releases. Above the diagonal, cleaning raised the score."
            charts.append(Chart(f"{subject}: {first} against {second}", caption, figure))
    return charts


def _difference_charts(result: EvaluateResult) -> list[Chart]:
    """On one scale, so that they can be compared by eye."""
    contrasts = {
        (first, second, view): {
            method: (frame[first] - frame[second]).tolist()
            for method, frame in _scores(result, first, second, view).items()
        }
        for first, second, view in _CONTRASTS
    }
    span = [0, *(value for samples in contrasts.values() for values in samples.values() for value in values)]
    return [
        Chart(
            f"{first} minus {second}" + ", changed modules" * (view == "changed"),
            _CONTRASTS[first, second, view],
            box_plots(samples, f"Difference in {KEY_MEASURE}", span),
        )
        for (first, second, view), samples in contrasts.items()
        if samples
    ]


def _scores(result: EvaluateResult, first: str, second: str, view: str) -> dict[str, pd.DataFrame]:
    """By method, the two regimes' scores on the pairs where they differ, as the statistics count them."""
    side = "test_inconsistent" if second == "NN" else "train_inconsistent"
    differing = result.pairs.loc[result.pairs[side] > 0, ["train", "test"]]
    results = result.results[result.results["view"] == view].merge(differing)
    scores = {}
    for method, own in results.groupby("method", sort=False):
        by_regime = own.pivot(index=["train", "test"], columns="regime", values=KEY_MEASURE)
        if len(both := by_regime.reindex(columns=[first, second]).dropna()):
            scores[str(method)] = both
    return scores
