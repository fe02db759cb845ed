"""Our own method: the most defects for a review budget, with the likeliest looked at first."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from cpdp.contract import CpdpError, Method, Modules, Prediction, Release, group_first, pooled
from cpdp.transforms import filled, percentiles

# The row weights sum to 1, so the penalty is the same however much training data there is.
_INVERSE_PENALTY = 150
# A class with fewer modules than this in a release counts for less than a full one.
_FULL_CLASS = 5


class Triage(Method):
    """Logistic regression on each feature's rank within its own release.

    A module is worth its expected number of defects, -ln(1 - p), and costs its effort plus `overhead`
    times the release's mean effort. The best buys that fit into `budget`, a share of the release's
    effort, come first, the likeliest of them at the top. The others follow by worth over cost.
    """

    def __init__(self, budget: float = 0.2, overhead: float = 0.45) -> None:
        self.budget = budget
        self.overhead = overhead

    def fit(self, training: Sequence[Release]) -> Self:
        features, labels = pooled(training)
        if labels.all() or not labels.any() or not features.shape[1]:
            raise CpdpError("triage needs features, and both defective and clean modules, to train on.")
        standing = np.concatenate([_standing(release) for release in training])
        model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000)
        model.fit(standing, labels, sample_weight=_even_weights(training, labels))
        self.coefficients_, self.intercept_ = model.coef_[0], model.intercept_[0]
        return self

    def contributions(self, target: Modules) -> np.ndarray:
        """What each feature adds to each module's log-odds, against a median module of the release."""
        return _standing(target) * self.coefficients_

    def log_odds(self, target: Modules) -> np.ndarray:
        return self.contributions(target).sum(axis=1) + self.intercept_

    def worth(self, log_odds: np.ndarray, target: Modules) -> np.ndarray:
        """Each module's expected defects over its cost."""
        return np.logaddexp(0, log_odds) / (target.effort + self.overhead * target.effort.mean())

    def predict(self, target: Modules) -> Prediction:
        log_odds = self.log_odds(target)
        probability = expit(log_odds)
        priority = best_buys_first(self.worth(log_odds, target), probability, target.effort, self.budget)
        return Prediction(probability, probability > 0.5, priority, probability)


def best_buys_first(
    value: np.ndarray, probability: np.ndarray, effort: np.ndarray, budget: float
) -> np.ndarray:
    """A priority: those of most value that fit the budget, by probability, and then the others by value."""
    best_first = np.argsort(-value, kind="stable")
    chosen = np.zeros(len(value), dtype=bool)
    chosen[best_first] = effort[best_first].cumsum() <= budget * effort.sum()
    return group_first(chosen, np.where(chosen, probability, value))


def _standing(modules: Modules) -> np.ndarray:
    """Percentiles around 0, where a missing value says nothing either way."""
    return filled(percentiles(modules.features) - 0.5, 0)


def _even_weights(training: Sequence[Release], labels: np.ndarray) -> np.ndarray:
    """Equal weight for each project, for each release within it, and for each class."""
    releases_of = Counter(release.project for release in training)
    parts = []
    for release in training:
        class_sizes = np.bincount(release.labels, minlength=2).clip(min=_FULL_CLASS)
        parts.append(1 / class_sizes[release.labels.astype(int)] / releases_of[release.project])
    weights = np.concatenate(parts)
    return weights / (2 * np.bincount(labels, weights)[labels.astype(int)])
