"""How good a prediction is, under the standard definitions or those behind Ni et al.'s tables."""

from math import isnan, nan

import numpy as np
from scipy.stats import rankdata

from cpdp.confusion import mcc
from cpdp.contract import CpdpError, Prediction, Release

PROTOCOLS = ("standard", "paper")
MEASURES = (
    *("F1", "AUC", "PF", "MCC", "precision", "recall", "inspect", "IFA"),
    *("PII@20%", "PII@1000", "PII@2000", "CostEffort@20%", "CostEffort@1000", "CostEffort@2000", "Popt"),
)
LOWER_IS_BETTER = frozenset({"PF", "inspect", "IFA", "PII@20%", "PII@1000", "PII@2000"})
CURVE_EFFORTS = np.arange(51) / 50


def check_protocol(protocol: str) -> None:
    if protocol not in PROTOCOLS:
        raise CpdpError(f"There is no protocol {protocol!r}. Choose {' or '.join(PROTOCOLS)}.")


def measure(
    prediction: Prediction, release: Release, protocol: str = "standard", seed: int = 0
) -> dict[str, float]:
    """All of `MEASURES`. One that is undefined is NaN, or 0 under the `paper` protocol.

    Parameters
    ----------
    prediction : Prediction
        A method's judgement of the release.
    release : Release
        The same modules, with their labels.
    protocol : {"standard", "paper"}
        The definitions of the measures.
    seed : int
        Fixes the order of the rows, which settles ties.

    Returns
    -------
    dict of str to float

    Examples
    --------
    >>> release = cpdp.Release([[1], [2], [3]], loc=[10, 20, 30], labels=[0, 0, 1])
    >>> cpdp.measure(cpdp.ManualDown().predict(release), release)["AUC"]
    1.0
    """
    _check_length(prediction, release)
    rows = release.blind_order(seed)
    return measure_shuffled(prediction.take(rows), release.take(rows), protocol)


def measure_shuffled(prediction: Prediction, release: Release, protocol: str) -> dict[str, float]:
    """`measure` for a release whose rows are in a blind order already."""
    check_protocol(protocol)
    _check_length(prediction, release)
    if not len(release):
        return dict.fromkeys(MEASURES, nan)
    values = _classification(prediction, release.labels) | _inspection(prediction, release, protocol)
    undefined = 0.0 if protocol == "paper" else nan
    return {name: undefined if isnan(values[name]) else float(values[name]) for name in MEASURES}


def effort_curve(prediction: Prediction, release: Release, protocol: str = "standard") -> np.ndarray:
    """The share of the defective modules found at each share of the effort in `CURVE_EFFORTS`."""
    order = _inspection_order(prediction, release.labels, protocol)
    return np.interp(CURVE_EFFORTS, *_curve(release.labels[order], release.effort[order]))


def _check_length(prediction: Prediction, release: Release) -> None:
    if len(prediction.score) != len(release):
        raise CpdpError(f"The prediction has {len(prediction.score)} rows for {len(release)} modules.")


def _classification(prediction: Prediction, labels: np.ndarray) -> dict[str, float]:
    outcomes = np.bincount(2 * labels + prediction.defective, minlength=4)
    true_clean, false_alarms, missed, found = outcomes.tolist()
    defective, clean, flagged = found + missed, true_clean + false_alarms, found + false_alarms
    correlation = mcc(found, false_alarms, missed, true_clean)
    rank_sum = rankdata(prediction.score)[labels].sum()
    return {
        "F1": _ratio(2 * found, defective + flagged) if defective else nan,
        "AUC": _ratio(rank_sum - defective * (defective + 1) / 2, defective * clean),
        "PF": _ratio(false_alarms, clean),
        "MCC": nan if correlation is None else correlation,
        "precision": _ratio(found, flagged),
        "recall": _ratio(found, defective),
        "inspect": flagged / len(labels),
    }


def _inspection_order(prediction: Prediction, labels: np.ndarray, protocol: str) -> np.ndarray:
    return np.lexsort((labels, -prediction.priority)) if protocol == "paper" else prediction.order


def _inspection(prediction: Prediction, release: Release, protocol: str) -> dict[str, float]:
    paper = protocol == "paper"
    order = _inspection_order(prediction, release.labels, protocol)
    labels, effort = release.labels[order], release.effort[order]
    hits = labels & prediction.defective[order] if paper else labels
    spent = effort.cumsum()

    def inspected(budget: float) -> int:
        if paper:
            return min(int(np.searchsorted(spent, budget)) + 1, len(spent))
        return int(np.searchsorted(spent, budget, side="right"))

    counts = {"20%": inspected(spent[-1] / 5), "1000": inspected(1000), "2000": inspected(2000)}
    scope = counts["20%"] if paper else len(labels)
    values = {"Popt": _popt(labels[:scope], effort[:scope])}
    values["IFA"] = int(hits.argmax()) if hits.any() else len(hits) if paper else nan
    for budget, count in counts.items():
        values[f"PII@{budget}"] = count / len(labels)
        values[f"CostEffort@{budget}"] = _ratio(hits[:count].sum(), labels.sum())
    return values


def _popt(labels: np.ndarray, effort: np.ndarray) -> float:
    if not labels.any() or np.ptp(labels / effort) == 0:
        return nan
    worst_first = np.argsort(labels / effort)
    worst = _area(labels[worst_first], effort[worst_first])
    # The optimal order is the worst one reversed, so its curve is the mirror image.
    return _ratio(_area(labels, effort) - worst, 1 - 2 * worst)


def _area(labels: np.ndarray, effort: np.ndarray) -> float:
    spent, found = _curve(labels, effort)
    return float(np.trapezoid(found, spent))


def _curve(labels: np.ndarray, effort: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spent, found = np.append(0, effort.cumsum()), np.append(0, labels.cumsum())
    return spent / spent[-1], found / max(found[-1], 1)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else nan
