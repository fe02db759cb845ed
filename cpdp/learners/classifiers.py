"""Classifiers built from scikit-learn's parts, and the interface that all of ours share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cpdp.contract import CpdpError

# A value this many times the median of its column's distinct values has overflowed.
_OVERFLOW = 1e6
_SMALLEST_VARIANCE = 0.01
_LANDMARKS = 200
_BATCH = 512


class BinaryClassifier(ClassifierMixin, BaseEstimator, ABC):
    @abstractmethod
    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        """Learn from finite features and boolean labels."""

    @abstractmethod
    def _probability(self, features: np.ndarray) -> np.ndarray:
        """Of the second class."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise CpdpError(
                f"Only binary classification is supported. The labels hold {len(self.classes_)} class(es)."
            )
        self._fit(features, labels == self.classes_[1])
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        probability = self._probability(validate_data(self, X, dtype=float, reset=False))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: ArrayLike) -> np.ndarray:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class NaiveBayes(BinaryClassifier):
    """A variance is at least that of rounding to the feature's finest step.

    `GaussianNB` alone smooths by a share of the largest variance, so one huge value flattens every other
    feature. Without smoothing, a feature that is constant in one class would outvote all the others. So
    would one that has overflowed in one class, which is therefore ignored.
    """

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        steps = np.array([_finest_step(column) for column in features.T])
        self.used_ = steps > 0
        self.model_ = GaussianNB(var_smoothing=0).fit(features * self.used_, labels)
        self.model_.var_ = np.maximum(self.model_.var_, np.where(self.used_, steps, 1) ** 2 / 12)

    def _probability(self, features: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(features * self.used_)[:, 1]


def _finest_step(column: np.ndarray) -> float:
    """The smallest gap between values, or 0 for a column that is constant or has overflowed."""
    values = np.unique(column)
    sizes = np.abs(values)
    if len(values) < 2 or sizes.max() > _OVERFLOW * np.median(sizes):
        return 0
    return np.diff(values).min()


class RandomForest(BinaryClassifier):
    """Unpruned trees on bootstrap samples, each split chosen among the square root of the features.

    Local models and release pairs need thousands of small forests. On those, `RandomForestClassifier` takes
    twice as long, since it copies each tree's settings and checks the same input again.
    """

    def __init__(self, trees: int = 100, random_state: int | None = None) -> None:
        self.trees = trees
        self.random_state = random_state

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        from sklearn.tree import DecisionTreeRegressor

        random, rows = check_random_state(self.random_state), len(labels)
        features, targets = np.asfortranarray(features, dtype=np.float32), labels.astype(float)
        self.trees_ = []
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for _ in range(self.trees):
                drawn = np.bincount(random.randint(rows, size=rows), minlength=rows).astype(float)
                # On zeros and ones, squared error is the Gini impurity, and is quicker to compute.
                tree = DecisionTreeRegressor(max_features="sqrt", random_state=random)
                self.trees_.append(tree.fit(features, targets, sample_weight=drawn, check_input=False))

    def _probability(self, features: np.ndarray) -> np.ndarray:
        features = np.ascontiguousarray(features, dtype=np.float32)
        votes = np.zeros(len(features))
        for tree in self.trees_:
            votes += tree.tree_.predict(features).ravel()
        return votes / len(self.trees_)


class RBFNetwork(BinaryClassifier):
    """Normalised Gaussian units on k-means centres of each class, under a logistic regression."""

    def __init__(self, units_per_class: int = 4, random_state: int | None = None) -> None:
        self.units_per_class = units_per_class
        self.random_state = random_state

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        from sklearn.cluster import KMeans

        centres, spreads = [], []
        for rows in (features[labels], features[~labels]):
            units = min(self.units_per_class, len(np.unique(rows, axis=0)))
            cluster_of = KMeans(units, random_state=self.random_state).fit_predict(rows)
            for cluster in np.unique(cluster_of):
                centres.append(rows[cluster_of == cluster].mean(axis=0))
                spreads.append(rows[cluster_of == cluster].var(axis=0).clip(min=_SMALLEST_VARIANCE).sum())
        self.centres_, self.spreads_ = np.array(centres), np.array(spreads)
        self.output_ = LogisticRegression(C=100, max_iter=1000).fit(self._activations(features), labels)

    def _probability(self, features: np.ndarray) -> np.ndarray:
        return self.output_.predict_proba(self._activations(features))[:, 1]

    def _activations(self, features: np.ndarray) -> np.ndarray:
        distances = cdist(features, self.centres_, "sqeuclidean")
        return softmax(-(distances / self.spreads_ + np.log(self.spreads_)) / 2, axis=1)


class KernelSVM(BinaryClassifier):
    """The exact solver takes quadratic time, so above `exact_rows` rows the kernel is approximated.

    The probability is the margin through a logistic curve: it orders rows, and is not calibrated.
    """

    def __init__(self, exact_rows: int = 10_000, random_state: int | None = None) -> None:
        self.exact_rows = exact_rows
        self.random_state = random_state

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        """Both solvers end in a weighted sum of kernels around some training rows."""
        if len(features) <= self.exact_rows:
            machine = SVC(gamma="auto").fit(features, labels)
            self.centres_, self.weights_ = machine.support_vectors_, machine.dual_coef_[0]
        else:
            kernel = Nystroem(n_components=min(_LANDMARKS, len(features)), random_state=self.random_state)
            machine = LinearSVC(dual=False).fit(kernel.fit_transform(features), labels)
            self.centres_, self.weights_ = kernel.components_, machine.coef_[0] @ kernel.normalization_
        self.intercept_ = machine.intercept_[0]

    def _probability(self, features: np.ndarray) -> np.ndarray:
        # Matrix products are many times faster than SVC's own loop. Equal rows go in once, to come out equal.
        distinct, position = np.unique(features, axis=0, return_inverse=True)
        batches = gen_batches(len(distinct), _BATCH)
        margins = np.concatenate(
            [rbf_kernel(distinct[rows], self.centres_) @ self.weights_ for rows in batches]
        )
        return expit(margins + self.intercept_)[position.ravel()]
