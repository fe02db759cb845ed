"""Comparing methods: paired tests with effect sizes, confidence intervals, and Scott-Knott ESD ranks."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from math import erfc, isnan, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from scipy.stats import false_discovery_control, rankdata

from cpdp.measures import LOWER_IS_BETTER, MEASURES

ALPHA = 0.05
FEWEST_PAIRS = 6
"""With five pairs, even five wins have p = 0.0625."""
TOO_FEW = "too few pairs"
NO_DIFFERENCE = "no significant difference"
STATISTICS = (
    *("pairs", "mean_first", "mean_second", "median_first", "median_second", "wins", "ties", "losses"),
    *("p", "p_adjusted", "cliffs_delta", "delta_size", "r", "r_size", "verdict"),
)

_EXACT_UP_TO = 50
_SIZES = ("negligible", "small", "medium", "large")
_DELTA_STEPS = (0.147, 0.33, 0.474)
_R_STEPS = (0.1, 0.3, 0.5)
_NEGLIGIBLE_D = 0.2
_RANGES = {"MCC": (-1, 1), "IFA": (0, np.inf)}
"""The other measures run from 0 to 1."""


def wilcoxon(differences: np.ndarray) -> tuple[float, float]:
    """The two-sided p and Z. Zeros are dropped; up to 50 differences p is exact, even with ties."""
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0, 0.0
    ranks = rankdata(np.abs(differences))
    positive, total = ranks[differences > 0].sum(), ranks.sum()
    z = float((positive - total / 2) / sqrt(np.square(ranks).sum() / 4))
    if len(ranks) > _EXACT_UP_TO:
        return erfc(abs(z) / sqrt(2)), z
    # ways[s] counts the choices of signs whose positive ranks sum to s / 2.
    ways = np.zeros(int(2 * total) + 1)
    ways[0] = 1
    for step in (2 * ranks).astype(int):
        ways[step:] = ways[step:] + ways[:-step]
    tail = ways[: int(2 * min(positive, total - positive)) + 1].sum() / ways.sum()
    return min(1.0, float(2 * tail)), z


def cliffs_delta(first: np.ndarray, second: np.ndarray) -> float:
    """How much more often a value of `first` is above one of `second` than below it."""
    ordered = np.sort(second)
    above = np.searchsorted(ordered, first).sum()
    below = (len(second) - np.searchsorted(ordered, first, side="right")).sum()
    return float((above - below) / (len(first) * len(second)))


def compare_pairs(first: ArrayLike, second: ArrayLike, measure: str) -> dict[str, Any]:
    """The statistics of one comparison, over the pairs in which both values are known.

    A win is a pair in which `first` is better. The effect sizes are positive when it is larger.
    """
    both = np.array([first, second], dtype=float)
    # Rounded, so that values which are equal but for floating point tie.
    ones, others = both[:, ~np.isnan(both).any(axis=0)].round(12)
    differences = (ones - others).round(10)
    gains = -differences if measure in LOWER_IS_BETTER else differences
    counts = {
        "wins": int((gains > 0).sum()),
        "ties": int((gains == 0).sum()),
        "losses": int((gains < 0).sum()),
    }
    if not len(ones):
        return {"measure": measure, "pairs": 0, **counts, "p": nan, "r": nan}
    p, z = wilcoxon(differences)
    delta, r = cliffs_delta(ones, others), z / sqrt(len(ones))
    return {
        "measure": measure,
        "pairs": len(ones),
        "mean_first": ones.mean(),
        "mean_second": others.mean(),
        "median_first": np.median(ones),
        "median_second": np.median(others),
        **counts,
        "p": p,
        "cliffs_delta": delta,
        "delta_size": _SIZES[bisect_right(_DELTA_STEPS, abs(delta))],
        "r": r,
        "r_size": _SIZES[bisect_right(_R_STEPS, abs(r))],
    }


def judged(comparisons: list[dict[str, Any]], keys: Sequence[str], family: Sequence[str]) -> pd.DataFrame:
    """Comparisons as a table, with p corrected among those that agree in `family`, and a verdict."""
    table = pd.DataFrame(comparisons, columns=[*keys, *STATISTICS])
    tested = table[table["pairs"] > 0]
    adjusted = tested.groupby(list(family))["p"].transform(false_discovery_control) if len(tested) else nan
    table["p_adjusted"] = adjusted
    table["verdict"] = [_verdict(row) for row in table.itertuples()]
    return table


def _verdict(row: Any) -> str:
    if row.pairs < FEWEST_PAIRS:
        return TOO_FEW
    if isnan(row.p_adjusted) or row.p_adjusted >= ALPHA:
        return NO_DIFFERENCE
    return "better" if (row.r < 0) == (row.measure in LOWER_IS_BETTER) else "worse"


def ranked_means(results: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean on each measure, with its confidence interval and its Scott-Knott ESD rank."""
    by_method, rows = dict(iter(results.groupby("method", sort=False))), []
    for name in MEASURES:
        known = {method: own[["project", name]].dropna() for method, own in by_method.items()}
        samples = {method: own[name].to_numpy() for method, own in known.items()}
        sign = -1 if name in LOWER_IS_BETTER else 1
        ranks = scott_knott_esd(
            {method: sign * values for method, values in samples.items() if len(values) > 1}
        )
        for method, own in known.items():
            ends = np.clip(confidence_interval(samples[method], own["project"]), *_RANGES.get(name, (0, 1)))
            rows.append((name, method, own[name].mean(), *ends, ranks.get(method)))
    table = pd.DataFrame(rows, columns=["measure", "method", "mean", "low", "high", "rank"])
    return table.astype({"rank": "Int64"})


def confidence_interval(values: np.ndarray, projects: ArrayLike) -> tuple[float, float]:
    """Student's 95% interval for the mean.

    A project's releases resemble each other, so with several projects the standard error is clustered by
    project, and the degrees of freedom count projects.
    """
    if len(values) < 2:
        return nan, nan
    cluster = np.unique(projects, return_inverse=True)[1]
    deviations = values - values.mean()
    sums = np.bincount(cluster, deviations) if cluster.any() else deviations
    error = sqrt(np.square(sums).sum() * len(sums) / (len(sums) - 1)) / len(values)
    margin = stdtrit(len(sums) - 1, 1 - ALPHA / 2) * error
    return values.mean() - margin, values.mean() + margin


def scott_knott_esd(samples: Mapping[str, np.ndarray]) -> dict[str, int]:
    """Ranks from 1, for the highest means, by version 2 of Tantithamthavorn et al.'s test (2018).

    The sorted means are cut where the sum of squares between the two sides is largest, and each side again,
    until Cohen's d between the ends of a group is negligible.
    """

    def groups(names: list[str]) -> list[list[str]]:
        if len(names) < 2 or _is_negligible(samples[names[0]], samples[names[-1]]):
            return [names]
        means = np.array([samples[name].mean() for name in names])
        left, sums = np.arange(1, len(names)), (means - means.mean()).cumsum()[:-1]
        cut = int((sums**2 / left + sums**2 / (len(names) - left)).argmax()) + 1
        return groups(names[:cut]) + groups(names[cut:])

    best_first = sorted(samples, key=lambda name: -samples[name].mean())
    return {name: rank for rank, group in enumerate(groups(best_first), 1) for name in group}


def _is_negligible(first: np.ndarray, second: np.ndarray) -> bool:
    squares = first.var() * len(first) + second.var() * len(second)
    gap = round(abs(first.mean() - second.mean()), 12)
    return gap == 0 or gap < _NEGLIGIBLE_D * sqrt(squares / (len(first) + len(second) - 2))
