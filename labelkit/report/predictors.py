"""The pages of `benchmark` and `evaluate`."""

import pandas as pd

from cpdp.measures import LOWER_IS_BETTER
from labelkit.datasets.tables import Table
from labelkit.report.page import MOST_ENTRIES, Figure, Page, Section, cut_short
from labelkit.report.plots import box_plots, effort_curves, paired_plots
from labelkit.results.benchmark import BenchmarkResult
from labelkit.results.comparisons import p_text, record
from labelkit.results.evaluate import EvaluateResult
from labelkit.results.evaluate_wording import KEY_MEASURE, SHOWN_MEASURES

_MEASURES = {
    "CostEffort@20%": "The share of defective modules found in 20% of the code.",
    "PII@20%": "The share of modules opened to inspect 20% of the code.",
    "IFA": "False alarms before the first defective module.",
    "Popt": "How close the effort curve comes to the best possible.",
    "AUC": "The chance that a defective module scores above a clean one.",
    "MCC": "The correlation of predictions and labels.",
    "F1": "The harmonic mean of precision and recall.",
}
_BOXES = "A box spans the quartiles, with a line at the median and a diamond at the mean."
_STATISTICS = (
    "p is from Wilcoxon's signed-rank test after Benjamini-Hochberg correction, "
    "delta is Cliff's, and r is Z/√N."
)
_REGIMES = (
    "The first letter is the training set and the second the test set: C is cleaned of inconsistent labels, "
    "and N is noisy, as collected. CC against NC shows what the noise does to a model, and NC against NN "
    "what it does to the model's evaluation. Only pairs that cleaning changes are shown."
)
_CONTRASTS = {
    ("CC", "NC", "all"): "The gain from cleaning the training data.",
    ("NC", "NN", "all"): "How far noisy test labels understate the score.",
    ("CC", "NC", "changed"): "The gain on the test modules that the training release does not repeat.",
    ("CC", "control", "all"): "The gain over dropping as many training rows at random.",
}


def benchmark_page(result: BenchmarkResult) -> Page:
    methods = list(result.means.index)
    found = result.curves.groupby(["method", "effort"])["found"].mean()
    curves = effort_curves(
        {name: list(found[name].items()) for name in methods}, "Defective modules found", 0.2
    )
    figures = [Figure("Effort curves", "Means over releases. A random order follows the diagonal.", curves)]
    by_method = result.results.groupby("method")
    for measure, meaning in _MEASURES.items():
        samples = {name: by_method.get_group(name)[measure].astype(float).tolist() for name in methods}
        better = "Lower" if measure in LOWER_IS_BETTER else "Higher"
        figures.append(
            Figure(f"{measure} by method", f"{meaning} {better} is better.", box_plots(samples, measure))
        )
    counts = result.details["counts"]
    introduction = f"Each release is the target in turn, and the other projects train. {_BOXES}"
    sections = [
        Section("Methods", introduction, figures),
        Section("Statistics", _STATISTICS, tables=result.overview()),
        *_all_tests(result.comparison, ["measure", "first", "second"]),
    ]
    key_figures = {key: f"{counts[key]:,}" for key in ("projects", "releases", "modules")}
    key_figures |= {"methods": str(len(methods)), "protocol": result.protocol}
    return Page("Cross-project benchmark", sections, key_figures)


def evaluate_page(result: EvaluateResult) -> Page:
    shown = result.comparison[result.comparison["measure"].isin(SHOWN_MEASURES)]
    sections = [
        Section("Cleaned against noisy", f"{_REGIMES} {_BOXES}", _paired(result) + _differences(result)),
        Section("Statistics", _STATISTICS, tables=result.overview()),
        *_all_tests(shown, ["first", "second", "view", "measure", "method"]),
    ]
    counts = result.details["counts"]
    key_figures = {key: f"{counts[key]:,}" for key in ("pairs", "releases", "rows", "inconsistent")}
    return Page("What inconsistent labels do", sections, key_figures | {"protocol": result.protocol})


def _paired(result: EvaluateResult) -> list[Figure]:
    figures = []
    for first, second, subject in (("CC", "NC", "The model"), ("NC", "NN", "The evaluation")):
        panels = {
            method: {f"{train} → {test}": (other, own) for (train, test), own, other in frame.itertuples()}
            for method, frame in _scores(result, first, second, "all").items()
        }
        if panels:
            drawing = paired_plots(panels, f"{KEY_MEASURE}, {second}", f"{KEY_MEASURE}, {first}")
            caption = "A point is a pair of releases. Above the diagonal, cleaning raised the score."
            figures.append(Figure(f"{subject}: {first} against {second}", caption, drawing))
    return figures


def _differences(result: EvaluateResult) -> list[Figure]:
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
        Figure(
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


def _all_tests(comparison: pd.DataFrame, keys: list[str]) -> list[Section]:
    rows = [
        (
            *(getattr(row, key) for key in keys),
            *(row.median_first, row.median_second, record(row), p_text(row.p_adjusted)),
            *(row.cliffs_delta, row.r, row.verdict),
        )
        for row in comparison.itertuples()
        if row.pairs
    ]
    columns = (*keys, "median 1st", "median 2nd", "win/tie/loss", "p", "delta", "r", "verdict")
    introduction = "Each verdict is on the first against the second." + cut_short(len(rows), "comparison.csv")
    return (
        [Section("Comparisons in full", introduction, listing=Table(columns, rows[:MOST_ENTRIES]))]
        if rows
        else []
    )
