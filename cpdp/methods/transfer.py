"""Three methods that make the training data more like the target before a classifier sees it."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from cpdp.contract import Method, Modules, Prediction, Release, pooled
from cpdp.learners import FittedLearner, Learner
from cpdp.methods.baselines import Plain
from cpdp.transforms import filled, means, medians, signed_log

_NEIGHBOURS = 10


class _OnLogarithms(Method):
    """`as_published` takes a negative x to -ln(-x), as the tool behind Ni et al.'s tables does."""

    def __init__(
        self, learner: Learner = "c45", as_published: bool = False, random_state: int | None = None
    ) -> None:
        self.learner = learner
        self.as_published = as_published
        self.random_state = random_state

    def _log(self, features: np.ndarray) -> np.ndarray:
        logarithms = signed_log(features)
        if self.as_published:
            logarithms[features < 0] = -np.log(-features[features < 0])
        return logarithms


class CamargoCruz09(_OnLogarithms):
    """Camargo Cruz and Ochimizu (2009): take logarithms, then align the medians.

    The target is moved to the training data rather than the reverse. To a tree that is the same thing,
    and one fit serves every target.
    """

    def fit(self, training: Sequence[Release]) -> Self:
        features, labels = pooled(training)
        features = self._log(features)
        self.medians_ = medians(features)
        self.model_ = FittedLearner(self.learner, features, labels, self.random_state, training)
        return self

    def predict(self, target: Modules) -> Prediction:
        features = self._log(target.features)
        shift = self.medians_ - medians(features)
        return Prediction.by_probability(self.model_.probability(features + shift, [target]))


class Watanabe08(Plain):
    """Watanabe et al. (2008): scale each training release to the target's means.

    Every release is divided by its own means instead. To a tree that is the same thing, as long as the
    target's means are positive. Where one is zero or negative, the training column vanishes or is
    mirrored, so there is one fit for each pattern of signs.
    """

    def __init__(self, learner: Learner = "c45", random_state: int | None = None) -> None:
        super().__init__(learner, random_state)

    def fit(self, training: Sequence[Release]) -> Self:
        self.training_, self.labels_ = training, pooled(training)[1]
        self.features_ = np.concatenate([_over(each.features, means(each.features)) for each in training])
        self.models_: dict[bytes, FittedLearner] = {}
        return self

    def predict(self, target: Modules) -> Prediction:
        target_means = means(target.features)
        signs = np.sign(target_means).astype(np.int8)
        pattern = signs.tobytes()
        if pattern not in self.models_:
            features = self.features_ * signs
            self.models_[pattern] = FittedLearner(
                self.learner, features, self.labels_, self.random_state, self.training_
            )
        scaled = _over(target.features, np.abs(target_means))
        return Prediction.by_probability(self.models_[pattern].probability(scaled, [target]))


class Turhan09(_OnLogarithms):
    """Turhan et al. (2009): take logarithms, then train on each target row's ten nearest training rows."""

    def fit(self, training: Sequence[Release]) -> Self:
        from sklearn.neighbors import NearestNeighbors

        features, self.labels_ = pooled(training)
        features = self._log(features)
        self.training_, self.medians_ = training, medians(features)
        self.features_ = filled(features, self.medians_)
        neighbours = min(_NEIGHBOURS, len(features))
        self.index_ = NearestNeighbors(n_neighbors=neighbours, algorithm="brute").fit(self.features_)
        return self

    def predict(self, target: Modules) -> Prediction:
        features = filled(self._log(target.features), self.medians_)
        near = np.unique(self.index_.kneighbors(np.unique(features, axis=0), return_distance=False))
        model = FittedLearner(
            self.learner, self.features_[near], self.labels_[near], self.random_state, self.training_, near
        )
        return Prediction.by_probability(model.probability(features, [target]))


def _over(features: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    return features / np.where(divisors == 0, np.inf, divisors)
