"""Methods for rows that are commits. They find their columns by name, and effort is the lines changed."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from cpdp.commit_risk import CommitRisk
from cpdp.contract import CpdpError, Method, Modules, Prediction, Release, pooled
from cpdp.methods.triage import best_buys_first
from cpdp.transforms import filled, signed_log

_SPELLINGS = dict.fromkeys(("lines_added", "added_lines", "insertions", "additions"), "la")
_SPELLINGS |= {"ent": "entropy", "entrophy": "entropy", "aexp": "exp", "asexp": "sexp"}
# Kamei et al. leave out `nd` and `rexp` as collinear, and `la` and `ld` because they make up the effort.
_EALR_FEATURES = ("ns", "nf", "entropy", "lt", "fix", "ndev", "age", "nuc", "exp", "sexp")


class LApredict(Method):
    """Zeng et al. (ISSTA 2021): logistic regression on the lines added alone."""

    def fit(self, training: Sequence[Release]) -> Self:
        features, labels = _both_classes(training, "lapredict")
        self.column_ = _columns(training[0], ["la"], "lapredict")
        self.model_ = LogisticRegression(max_iter=1000).fit(filled(features[:, self.column_], 0), labels)
        return self

    def predict(self, target: Modules) -> Prediction:
        added = filled(target.features[:, self.column_], 0)
        probability, score = self.model_.predict_proba(added)[:, 1], self.model_.decision_function(added)
        return Prediction(score, probability > 0.5, score, probability)

    def used_features(self, count: int) -> np.ndarray:
        return np.array(self.column_)


class EALR(Method):
    """Kamei et al. (TSE 2013): linear regression of bugs per line changed, on classes sampled to one size.

    It orders the review and calls no commit defective by itself, so the densest half are called so.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, training: Sequence[Release]) -> Self:
        features, labels = _both_classes(training, "ealr")
        self.columns_ = _columns(training[0], _EALR_FEATURES, "ealr")
        self.names_ = [_names(training[0])[column] for column in self.columns_]
        density = labels / np.concatenate([release.effort for release in training])
        dice, classes = (
            np.random.default_rng(self.random_state),
            (np.flatnonzero(labels), np.flatnonzero(~labels)),
        )
        rows = np.concatenate([dice.choice(own, min(map(len, classes)), replace=False) for own in classes])
        self.model_ = LinearRegression().fit(self._prepared(features[rows]), density[rows])
        return self

    def predict(self, target: Modules) -> Prediction:
        density = self.model_.predict(self._prepared(target.features))
        return Prediction(density, density > np.median(density), density)

    def used_features(self, count: int) -> np.ndarray:
        return np.sort(self.columns_)

    def _prepared(self, features: np.ndarray) -> np.ndarray:
        """`lt` is a mean over the files already, and `nuc` becomes one."""
        values, at = filled(features[:, self.columns_], 0), self.names_.index
        if {"nuc", "nf"} <= set(self.names_):
            values[:, at("nuc")] /= values[:, at("nf")].clip(min=1)
        return signed_log(values)


class CommitTriage(Method):
    """`triage` for commits: weights learnt on many projects, and adjusted to the training commits.

    A commit costs its lines plus `overhead` lines. The best buys that fit into `budget`, a share of all the
    lines, come first, the likeliest of them at the top.
    """

    def __init__(self, budget: float = 0.2, overhead: float = 5) -> None:
        self.budget = budget
        self.overhead = overhead

    def fit(self, training: Sequence[Release]) -> Self:
        features, labels = _both_classes(training, "triage")
        _columns(training[0], ["la"], "triage")
        self.model_, self.rate_ = CommitRisk.fit(features, _names(training[0]), labels), labels.mean()
        return self

    def predict(self, target: Modules) -> Prediction:
        probability = self.model_.probability(target.features)
        value = probability / (target.effort + self.overhead)
        priority = best_buys_first(value, probability, target.effort, self.budget)
        # As with balanced classes, a commit is called defective if it is likelier than the mean one.
        return Prediction(probability, probability > self.rate_, priority, probability)


def _names(modules: Modules) -> list[str]:
    names = (name.casefold().removeprefix("kamei_") for name in modules.feature_names)
    return [_SPELLINGS.get(name, name) for name in names]


def _columns(modules: Modules, wanted: Sequence[str], method: str) -> list[int]:
    """Those of the wanted features that the data has."""
    names = _names(modules)
    if set(wanted).isdisjoint(names):
        raise CpdpError(
            f"{method} is for commits, and learns from {', '.join(wanted)}, which the data lacks. "
            "Give the output of `labelkit mine --level commit`, or choose other methods."
        )
    return [names.index(name) for name in wanted if name in names]


def _both_classes(training: Sequence[Release], method: str) -> tuple[np.ndarray, np.ndarray]:
    features, labels = pooled(training)
    if labels.all() or not labels.any():
        raise CpdpError(f"{method} needs both buggy and clean commits to train on.")
    return features, labels
