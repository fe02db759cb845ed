"""Local models (Menzies et al., 2011): a classifier for each WHERE cluster, found on a FastMap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cpdp.contract import Method, Modules, Prediction, Release, pooled
from cpdp.learners import FittedLearner, Learner
from cpdp.transforms import filled, medians

_SMALLEST_CLUSTER = 5


class Menzies11(Method):
    """Menzies et al. (2011): a forest for each WHERE cluster, grown once a target row falls into it.

    `as_published` gives 0 or 1 in place of the forest's probability, as in Ni et al.'s tables.
    """

    def __init__(
        self,
        learner: Learner = "rf",
        as_published: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.learner = learner
        self.as_published = as_published
        self.random_state = random_state

    def fit(self, training: Sequence[Release]) -> Self:
        features, self.labels_ = pooled(training)
        self.training_, self.medians_ = training, medians(features)
        self.features_ = filled(features, self.medians_)
        self.clusters_ = Where(self.features_, self.random_state)
        self.models_: dict[int, FittedLearner] = {}
        return self

    def predict(self, target: Modules) -> Prediction:
        features = filled(target.features, self.medians_)
        assigned = self.clusters_.assign(features)
        probability = np.empty(len(target))
        for cluster in np.unique(assigned).tolist():
            rows = assigned == cluster
            probability[rows] = self._local_model(cluster).probability(features[rows], [target], rows)
        defective = probability > 0.5
        score = defective if self.as_published else probability
        return Prediction(score, defective, score, probability)

    def _local_model(self, cluster: int) -> FittedLearner:
        if cluster not in self.models_:
            rows = self.clusters_.members[cluster]
            features, labels = self.features_[rows], self.labels_[rows]
            self.models_[cluster] = FittedLearner(
                self.learner, features, labels, self.random_state, self.training_, rows
            )
        return self.models_[cluster]


@dataclass(frozen=True, eq=False)
class _Cell:
    rows: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def overlaps_on_an_axis(self, other: "_Cell") -> bool:
        return bool(((self.low <= other.high) & (other.low <= self.high)).any())


class Where:
    """`members` holds the training rows of each cluster, and `assign` finds the cluster of other rows."""

    def __init__(self, features: np.ndarray, seed: int | None) -> None:
        self._low = features.min(axis=0)
        self._range = np.where(np.ptp(features, axis=0) > 0, np.ptp(features, axis=0), np.inf)
        self._scaled = self._scale(features)
        self._axes = _fastmap_axes(self._scaled, np.random.default_rng(seed))
        clusters = _merge(_quadrants(self._project(self._scaled)))
        self._clusters = [cells for cells in clusters if len(_rows(cells)) >= _SMALLEST_CLUSTER]
        # Too few rows to cluster still deserve a model.
        self._clusters = self._clusters or [[cell for cells in clusters for cell in cells]]
        self.members = [_rows(cells) for cells in self._clusters]

    def assign(self, features: np.ndarray) -> np.ndarray:
        """The cluster of each row's cell, or else that of its nearest training row."""
        scaled = self._scale(features)
        points = self._project(scaled)
        assigned = np.full(len(points), -1)
        for number, cells in enumerate(self._clusters):
            for cell in cells:
                inside = ((cell.low <= points) & (points <= cell.high)).all(axis=1)
                assigned[inside & (assigned < 0)] = number
        outside = assigned < 0
        if outside.any():
            assigned[outside] = self._nearest_cluster(scaled[outside])
        return assigned

    def _nearest_cluster(self, scaled: np.ndarray) -> np.ndarray:
        from sklearn.metrics import pairwise_distances_argmin

        cluster_of = np.repeat(np.arange(len(self.members)), [len(rows) for rows in self.members])
        return cluster_of[pairwise_distances_argmin(scaled, self._scaled[np.concatenate(self.members)])]

    def _scale(self, features: np.ndarray) -> np.ndarray:
        return (features - self._low) / self._range

    def _project(self, scaled: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose rounding could part equal rows.
        return np.column_stack([(scaled * axis).sum(axis=1) for axis in self._axes])


def _fastmap_axes(points: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """With Euclidean distance, FastMap projects on the line between two far points: no matrix is needed."""
    axes = []
    for _ in range(2):
        east = _farthest(points, points[random.integers(len(points))])
        axis = _farthest(points, east) - east
        axis /= np.linalg.norm(axis) or 1
        axes.append(axis)
        points = points - np.outer(points @ axis, axis)
    return axes


def _farthest(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return points[np.square(points - origin).sum(axis=1).argmax()]


def _quadrants(points: np.ndarray) -> list[_Cell]:
    """Split at the medians until each cell has under √n rows, or rows that cannot be told apart."""
    cells, waiting = [], [_Cell(np.arange(len(points)), points.min(axis=0), points.max(axis=0))]
    while waiting:
        cell = waiting.pop()
        middle = np.median(points[cell.rows], axis=0)
        above = points[cell.rows] > middle
        if len(cell.rows) ** 2 < len(points) or not above.any():
            cells.append(cell)
            continue
        for side in ([False, False], [False, True], [True, False], [True, True]):
            rows = cell.rows[(above == side).all(axis=1)]
            if len(rows):
                low, high = np.where(side, middle, cell.low), np.where(side, cell.high, middle)
                waiting.append(_Cell(rows, low, high))
    return cells


def _merge(cells: list[_Cell]) -> list[list[_Cell]]:
    """Join the largest cell left with those over half its size that overlap it on an axis, and repeat."""
    clusters, left = [], sorted(cells, key=lambda cell: -len(cell.rows))
    while left:
        largest = left[0]
        joined = [
            cell
            for cell in left
            if 2 * len(cell.rows) > len(largest.rows) and cell.overlaps_on_an_axis(largest)
        ]
        clusters.append(joined)
        left = [cell for cell in left if cell not in joined]
    return clusters


def _rows(cells: list[_Cell]) -> np.ndarray:
    return np.concatenate([cell.rows for cell in cells])
