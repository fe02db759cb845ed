"""Liu et al.'s pipeline: logarithms, SMOTE and CFS before a learner.

CFS is Hall's correlation-based feature selection (1999), on features cut as by Fayyad and Irani (1993).
"""

from collections.abc import Sequence
from math import log, log2, sqrt
from typing import Self

import numpy as np
from scipy.special import xlogy

from cpdp.contract import Modules, Prediction, Release, pooled
from cpdp.learners import FittedLearner, holds
from cpdp.methods.baselines import Plain
from cpdp.transforms import filled, medians, signed_log

_NEIGHBOURS = 5


class Preparation:
    """Training rows made ready for any learner. It depends on no learner, so several can share one."""

    def __init__(self, training: Sequence[Release], seed: int | None, selects: bool = True) -> None:
        features, labels = pooled(training)
        features = signed_log(features)
        self._medians = medians(features)
        features, self.labels = _balanced(filled(features, self._medians), labels, seed)
        self.selected = select_features(features, self.labels) if selects else np.arange(features.shape[1])
        self.features = features[:, self.selected]
        self._names = [
            training[0].feature_names[at] for at in self.selected.tolist() if training[0].feature_names
        ]

    def columns(self) -> list[Modules]:
        """For `FittedLearner`: the selected features' names. The rows have none, as SMOTE makes some up."""
        return [Modules(self.features[:0], np.empty(0), feature_names=self._names)]

    def apply(self, features: np.ndarray) -> np.ndarray:
        return filled(signed_log(features[:, self.selected]), self._medians[self.selected])


class Prepared(Plain):
    """A learner on balanced training rows, and on the logarithms of the features that CFS selects."""

    @property
    def selects(self) -> bool:
        """A `ColumnTransformer` makes its own choice, and would miss a column that CFS had dropped."""
        from sklearn.compose import ColumnTransformer

        return not holds(self.learner, ColumnTransformer)

    def fit(self, training: Sequence[Release]) -> Self:
        return self.fit_prepared(Preparation(training, self.random_state, self.selects))

    def fit_prepared(self, preparation: Preparation) -> Self:
        self.preparation_ = preparation
        self.model_ = FittedLearner(
            self.learner, preparation.features, preparation.labels, self.random_state, preparation.columns()
        )
        return self

    def predict(self, target: Modules) -> Prediction:
        features = self.preparation_.apply(target.features)
        return Prediction.by_probability(self.model_.probability(features, self.preparation_.columns()))

    def used_features(self, count: int) -> np.ndarray:
        return self.preparation_.selected


def _balanced(features: np.ndarray, labels: np.ndarray, seed: int | None) -> tuple[np.ndarray, np.ndarray]:
    from imblearn.over_sampling import SMOTE

    minority = np.bincount(labels, minlength=2).min()
    if minority < 2:
        return features, labels
    smote = SMOTE(k_neighbors=min(_NEIGHBOURS, minority - 1), random_state=seed)
    features, balanced = smote.fit_resample(features, labels.astype(int))
    return features, balanced.astype(bool)


def select_features(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Columns that tell much about the label and little about each other, by greedy forward search.

    If none tells anything, there is no ground for a choice, and all are kept.
    """
    counts = np.arange(len(labels) + 1)
    n_log_n = xlogy(counts, counts) / log(2)
    binned = _Binned(np.array([_discretise(column, labels, n_log_n) for column in features.T]), n_log_n)
    relevance = binned.correlation_with(labels.astype(int))
    if relevance.max() <= 0:
        return np.arange(features.shape[1])

    chosen = np.zeros(len(relevance), dtype=bool)
    # By feature: the sum, and the highest, of its correlations with the chosen ones.
    overlap, closest = np.zeros(len(relevance)), np.zeros(len(relevance))

    def choose(feature: int) -> None:
        correlation = binned.correlation_with(binned.bins[feature])
        chosen[feature] = True
        overlap[:] += correlation
        np.maximum(closest, correlation, out=closest)

    merit = redundancy = 0.0
    while not chosen.all():
        grown = redundancy + 1 + 2 * overlap
        merits = np.where(chosen, 0, (relevance[chosen].sum() + relevance) / np.sqrt(grown))
        best = int(merits.argmax())
        if merits[best] <= merit:
            break
        redundancy = grown[best]
        choose(best)
        merit = relevance[chosen].sum() / sqrt(redundancy)

    # Hall's last step keeps features that predict well in a small part of the data.
    for feature in np.argsort(-relevance, kind="stable").tolist():
        if not chosen[feature] and relevance[feature] > closest[feature]:
            choose(feature)
    return np.flatnonzero(chosen)


class _Binned:
    def __init__(self, bins: np.ndarray, n_log_n: np.ndarray) -> None:
        self.bins, self._n_log_n = bins, n_log_n
        self._entropies = np.array([self._entropy(column) for column in bins])

    def correlation_with(self, other: np.ndarray) -> np.ndarray:
        """The symmetric uncertainty between each feature and `other`, from 0 to 1."""
        joint = np.array([self._entropy(column) for column in self.bins * (other.max() + 1) + other])
        apart = self._entropies + self._entropy(other)
        return (2 * (apart - joint) / np.where(apart > 0, apart, 1)).round(12)

    def _entropy(self, bins: np.ndarray) -> float:
        return self._n_log_n[len(bins)] - self._n_log_n[np.bincount(bins)].sum()


def _discretise(values: np.ndarray, labels: np.ndarray, n_log_n: np.ndarray) -> np.ndarray:
    """Each value's bin. A range is cut where it gains most, while that pays for describing the cut."""
    _, code_of = np.unique(values, return_inverse=True)
    rows_before = np.append(0, np.bincount(code_of).cumsum())
    positives_before = np.append(0, np.bincount(code_of[labels], minlength=len(rows_before) - 1).cumsum())

    def bits(start: int | np.ndarray, end: int | np.ndarray) -> np.ndarray:
        rows, positives = (
            rows_before[end] - rows_before[start],
            positives_before[end] - positives_before[start],
        )
        return n_log_n[rows] - n_log_n[positives] - n_log_n[rows - positives]

    starts_bin = np.zeros(len(rows_before), dtype=int)
    waiting = [(0, len(rows_before) - 1)]
    while waiting:
        start, end = waiting.pop()
        if end - start < 2 or (whole := bits(start, end)) == 0:
            continue
        cuts = np.arange(start + 1, end)
        below, above = bits(start, cuts), bits(cuts, end)
        best = (below + above).argmin()
        cut = int(cuts[best])
        low, high = rows_before[cut] - rows_before[start], rows_before[end] - rows_before[cut]
        # With two classes, each part adds twice its entropy: a pure part has none.
        entropy_change = whole / (low + high) - below[best] / low - above[best] / high
        if whole - below[best] - above[best] > log2(len(cuts)) + log2(7) - 2 * entropy_change:
            starts_bin[cut] = 1
            waiting += [(start, cut), (cut, end)]
    return starts_bin.cumsum()[code_of]
