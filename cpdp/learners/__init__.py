"""The eight learners by name, and the one way in which any classifier is fitted and asked."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from cpdp.contract import CpdpError, Modules, named
from cpdp.learners.adt import AlternatingDecisionTree
from cpdp.learners.c45 import C45
from cpdp.learners.classifiers import KernelSVM, NaiveBayes, RandomForest, RBFNetwork
from cpdp.transforms import filled, medians

Learner: TypeAlias = str | BaseEstimator
"""A name in `LEARNERS`, or any scikit-learn classifier."""


_MAKERS: dict[str, Callable[[], Any]] = {
    "nb": NaiveBayes,
    "lr": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "rf": RandomForest,
    "svm": lambda: make_pipeline(StandardScaler(), KernelSVM()),
    "mlp": lambda: make_pipeline(
        StandardScaler(), MLPClassifier((10,), solver="lbfgs", alpha=1.0, max_iter=200)
    ),
    "c45": C45,
    "rbf": lambda: make_pipeline(StandardScaler(), RBFNetwork()),
    "adt": AlternatingDecisionTree,
}
LEARNERS = tuple(_MAKERS)


def make_learner(name: str) -> Any:
    """The unfitted scikit-learn classifier of this name.

    Parameters
    ----------
    name : str
        One of `LEARNERS`.

    Returns
    -------
    classifier

    Examples
    --------
    >>> cpdp.make_learner("c45")
    C45()
    """
    if name not in _MAKERS:
        raise CpdpError(f"There is no learner {name!r}. Choose from {', '.join(LEARNERS)}.")
    return _MAKERS[name]()


class FittedLearner:
    """A fitted copy of `learner`. Missing values take the training median of their column.

    `of` and `rows` say whose features these are. A learner that is or holds a pipeline gets them as a
    DataFrame with those names, and any other as an array.
    """

    def __init__(
        self,
        learner: Learner,
        features: np.ndarray,
        labels: np.ndarray,
        seed: int | None,
        of: Sequence[Modules] = (),
        rows: np.ndarray | None = None,
    ) -> None:
        self._takes_names = bool(of and of[0].feature_names) and holds(learner, Pipeline)
        self._medians = medians(features)
        self._defect_rate = labels.mean()
        self._classifier = None
        features = filled(features, self._medians)
        if 0 < self._defect_rate < 1 and np.ptp(features, axis=0).any():
            self._classifier = seeded(make_learner(learner) if isinstance(learner, str) else learner, seed)
            with warnings.catch_warnings():
                # A limit on iterations is part of a learner's definition.
                warnings.simplefilter("ignore", ConvergenceWarning)
                self._classifier.fit(self._shown(features, of, rows), labels.astype(int))

    def probability(
        self, features: np.ndarray, of: Sequence[Modules] = (), rows: np.ndarray | None = None
    ) -> np.ndarray:
        """That each row is defective. Above one half, the classifier calls it so."""
        if self._classifier is None:
            return np.full(len(features), self._defect_rate)
        features = self._shown(filled(features, self._medians), of, rows)
        if hasattr(self._classifier, "predict_proba"):
            return np.asarray(self._classifier.predict_proba(features), dtype=float)[:, 1]
        if hasattr(self._classifier, "decision_function"):
            # Through arcsinh, so that wide margins do not all round to 1 and lose their order.
            return expit(np.arcsinh(self._classifier.decision_function(features)))
        return np.asarray(self._classifier.predict(features), dtype=float)

    def _shown(self, features: np.ndarray, of: Sequence[Modules], rows: np.ndarray | None) -> Any:
        return named(features, of, rows) if self._takes_names else features


def holds(learner: Learner, kind: type) -> bool:
    """Whether the learner, or any estimator inside it, is of this kind."""
    parts = learner.get_params().values() if isinstance(learner, BaseEstimator) else ()
    return any(isinstance(part, kind) for part in (learner, *parts))


def seeded(estimator: Any, seed: int | None) -> Any:
    """An unfitted copy in which every `random_state` that was left unset is `seed`."""
    try:
        copy = clone(estimator, safe=False)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise CpdpError(
            f"{type(estimator).__name__} cannot be copied ({error}). As in scikit-learn, its `__init__` must "
            "store each argument unchanged, under the argument's name."
        ) from error
    if hasattr(copy, "get_params"):
        parameters = copy.get_params()
        unset = [name for name in parameters if name.endswith("random_state") and parameters[name] is None]
        copy.set_params(**dict.fromkeys(unset, seed))
    return copy
