"""Which features a fitted method leans on, and how that ranking differs between two fits."""

from dataclasses import replace
from math import nan

import numpy as np
from scipy.stats import rankdata

from cpdp.contract import Method, Modules

_SAMPLE = 100
_FEATURES_AT_ONCE = 100
_TOP = 3


def permutation_importance(method: Method, target: Modules, seed: int) -> np.ndarray:
    """How far each feature moves the predictions, on average, when its values are shuffled among rows.

    No label is used. The shuffled copies go to the method as one target, in which every column keeps its
    distribution, so that a method which adapts to its target adapts in the same way.
    """
    count = target.features.shape[1]
    importance, used = np.zeros(count), method.used_features(count)
    rows = np.random.default_rng(seed).permutation(len(target))[:_SAMPLE]
    for start in range(0, len(used), _FEATURES_AT_ONCE):
        features = used[start : start + _FEATURES_AT_ONCE]
        importance[features] = _movement(method, target, rows, features)
    # Rounded, so that noise in the last bits makes no feature important.
    return importance.round(12)


def _movement(method: Method, target: Modules, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    copies = np.tile(target.features[rows], (len(features) + 1, 1, 1))
    for copy, feature in zip(copies[1:], features, strict=True):
        copy[:, feature] = np.roll(copy[:, feature], 1)
    repeated = np.tile(rows, len(copies))
    index = None if target.index is None else target.index[repeated]
    shuffled = replace(target, features=np.concatenate(copies), loc=target.loc[repeated], index=index)
    prediction = method.predict(shuffled)
    scores = prediction.score if prediction.probability is None else prediction.probability
    scores = scores.reshape(len(copies), -1)
    return np.abs(scores[1:] - scores[0]).mean(axis=1)


def importance_ranks(importance: np.ndarray) -> np.ndarray:
    """1 for the most important feature, and NaN for those that do not matter at all."""
    return np.where(importance > 0, rankdata(-importance), nan)


def ranking_shift(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    """Whether the top feature changed, the share of the top three that stayed, and Spearman's rho."""
    if not before.any() or not after.any():
        return {"top_changed": nan, "top3_kept": nan, "rank_correlation": nan}
    matters = (before > 0) | (after > 0)
    ranks = np.array([rankdata(before[matters]), rankdata(after[matters])])
    return {
        "top_changed": float(before.argmax() != after.argmax()),
        "top3_kept": len(_top(before) & _top(after)) / len(_top(before)),
        "rank_correlation": np.corrcoef(ranks)[0, 1] if np.ptp(ranks, axis=1).all() else nan,
    }


def _top(importance: np.ndarray) -> set[int]:
    return {int(feature) for feature in np.argsort(-importance, kind="stable")[:_TOP] if importance[feature]}
