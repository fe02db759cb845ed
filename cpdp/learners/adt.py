"""The alternating decision tree of Freund and Mason (1999)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cpdp.learners.classifiers import BinaryClassifier


class Rule(NamedTuple):
    """A test under prediction node `parent`. Rule i makes nodes 2i + 1 (`low`) and 2i + 2 (`high`)."""

    parent: int
    feature: int
    threshold: float
    low: float
    high: float


class _Node:
    """The rows that reach a prediction node, sorted once by each feature."""

    def __init__(self, features: np.ndarray, order: np.ndarray, reaches: np.ndarray) -> None:
        self.reaches = reaches
        self.order = order[reaches[order]].reshape(len(order), -1)
        values = np.take_along_axis(features.T, self.order, axis=1)
        self.cuts = np.flatnonzero(np.diff(values, axis=1, append=values[:, -1:]) > 0)

    def best_cut(self, weights: np.ndarray) -> tuple[float, int]:
        """The lowest Z, and its cut. The weights' real part is the positive class's."""
        if not len(self.cuts):
            return np.inf, 0
        running = weights[self.order].cumsum(axis=1)
        inside, low = running[0, -1], running.take(self.cuts)
        high, outside = inside - low, weights.sum() - inside
        impurity = np.sqrt((low.real + 1) * (low.imag + 1)) + np.sqrt((high.real + 1) * (high.imag + 1))
        best = impurity.argmin()
        return 2 * impurity[best] + outside.real + outside.imag, self.cuts[best]


class AlternatingDecisionTree(BinaryClassifier):
    """Each round of boosting adds the test, under any node so far, that lowers the weighted loss most."""

    def __init__(self, rounds: int = 10) -> None:
        self.rounds = rounds

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        # One complex number carries a weight for each class, so that one running sum serves both.
        weights, signs = np.where(labels, 1, 1j), np.where(labels, 1, -1)
        self.root_ = _vote(weights)
        weights *= np.exp(-signs * self.root_)
        nodes = [_Node(features, np.argsort(features.T, kind="stable"), np.ones(len(labels), dtype=bool))]
        self.rules_: list[Rule] = []
        for _ in range(self.rounds):
            losses, cuts = zip(*(node.best_cut(weights) for node in nodes), strict=True)
            parent = int(np.argmin(losses))
            if np.isinf(losses[parent]):
                break
            node = nodes[parent]
            feature, position = divmod(int(cuts[parent]), node.order.shape[1])
            below, above = features[node.order[feature, position : position + 2], feature]
            threshold = min((below + above) / 2, np.nextafter(above, below))
            low, high = _sides(node.reaches, features[:, feature] <= threshold)
            rule = Rule(parent, feature, threshold, _vote(weights[low]), _vote(weights[high]))
            weights *= np.exp(-signs * (low * rule.low + high * rule.high))
            self.rules_.append(rule)
            nodes += [_Node(features, node.order, low), _Node(features, node.order, high)]

    def _probability(self, features: np.ndarray) -> np.ndarray:
        votes, reaches = np.full(len(features), self.root_), [np.ones(len(features), dtype=bool)]
        for rule in self.rules_:
            low, high = _sides(reaches[rule.parent], features[:, rule.feature] <= rule.threshold)
            votes += low * rule.low + high * rule.high
            reaches += [low, high]
        return expit(2 * votes)


def _sides(reaches: np.ndarray, is_low: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return reaches & is_low, reaches & ~is_low


def _vote(weights: np.ndarray) -> float:
    total = weights.sum()
    return float(np.log((total.real + 1) / (total.imag + 1)) / 2)
