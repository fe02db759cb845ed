"""Methods that go by size alone (Zhou et al., 2018), or by one classifier fitted to all training rows."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from cpdp.contract import Method, Modules, Prediction, Release, group_first, pooled
from cpdp.learners import FittedLearner, Learner
from cpdp.transforms import signed_log


class _BySize(Method):
    _direction: ClassVar[int]

    def fit(self, training: Sequence[Release] = ()) -> Self:
        return self

    def predict(self, target: Modules) -> Prediction:
        score = self._direction * target.effort
        defective = np.zeros(len(target), dtype=bool)
        defective[np.argsort(-score, kind="stable")[: len(target) // 2]] = True
        return Prediction(score, defective, score)

    def used_features(self, count: int) -> np.ndarray:
        return np.arange(0)


class ManualDown(_BySize):
    """The largest modules first, and the larger half called defective."""

    _direction = 1


class ManualUp(_BySize):
    """The smallest modules first, and the smaller half called defective."""

    _direction = -1


class Plain(Method):
    """A learner on the raw features, with the likeliest modules inspected first."""

    def __init__(self, learner: Learner = "nb", random_state: int | None = None) -> None:
        self.learner = learner
        self.random_state = random_state

    def fit(self, training: Sequence[Release]) -> Self:
        self.model_ = FittedLearner(self.learner, *pooled(training), self.random_state, training)
        return self

    def predict(self, target: Modules) -> Prediction:
        return Prediction.by_probability(self.model_.probability(target.features, [target]))


class EASC(Plain):
    """Ni et al. (2022): the modules called defective first, and each group by probability over effort."""

    def predict(self, target: Modules) -> Prediction:
        probability = self.model_.probability(target.features, [target])
        defective = probability > 0.5
        priority = group_first(defective, probability / target.effort)
        return Prediction(probability * target.effort, defective, priority, probability)


class TunedManualUp(Plain):
    """Menzies et al. (2010): the modules called defective first, and each group from the smallest up."""

    def fit(self, training: Sequence[Release]) -> Self:
        features, labels = pooled(training)
        self.model_ = FittedLearner(self.learner, signed_log(features), labels, self.random_state, training)
        return self

    def predict(self, target: Modules) -> Prediction:
        probability = self.model_.probability(signed_log(target.features), [target])
        defective = probability > 0.5
        return Prediction(probability, defective, group_first(defective, -target.effort), probability)
