"""How many bugs to expect in each function: a Poisson model, with weights fitted on other projects.

One project's few bugs give noisy weights, so they only pull the shipped ones part of the way.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from labelkit.prediction.record import Example, Target

WEIGHTS_FILE = Path(__file__).with_name("function_weights.json")
"""Written by `python -m benchmarks.predict_backtest --write`."""

_OWN_SHARE = 0.25
_OWN_PENALTY = 0.02
_FEWEST_BUGGY = 3
_OVERHEAD_LINES = 3
_SAME_FILE_DISCOUNT = 0.2
"""A bug often lies in several functions of a file, and is met once."""
_LOGGED = ("loc", "stms", "distinct_names", "calls", "complexity", "parameters", "commits", "authors")


def inputs_of(target: Target) -> dict[str, np.ndarray]:
    """Each as a difference from the revision's mean, so that projects and releases can be pooled."""
    effort, column = target.modules.effort, target.column
    files, alone = _groups([place.module for place in target.places]), np.arange(len(effort))
    folders = _groups([place.module.rpartition("/")[0] for place in target.places])

    def density(feature: str, groups: np.ndarray, lines: int) -> np.ndarray:
        """Per line, against the whole revision's, and drawn to that as if the group had `lines` more."""
        usual = column(feature).sum() / effort.sum() + 1e-9
        sizes = lines + (0 if groups is alone else np.bincount(groups, effort))
        return np.log((np.bincount(groups, column(feature)) / usual + lines) / sizes)[groups]

    inputs = {name: np.log1p(column(name)) for name in (*_LOGGED, "main_author_share")}
    inputs |= {
        "loc_squared": inputs["loc"] ** 2,
        "own_fixes": density("earlier_fixes", alone, 30),
        "own_recent_changes": density("weighted_changes", alone, 30),
        "file_recent_fixes": density("weighted_fixes", files, 200),
        "file_commits": density("commits", files, 200),
        "folder_recent_changes": density("weighted_changes", folders, 500),
        "folder_fixes": density("earlier_fixes", folders, 500),
    }
    return {name: values - values.mean() for name, values in inputs.items()}


def fit_weights(projects: Sequence[Sequence[Example]], penalty: float) -> dict[str, float] | None:
    """Each project counts the same, and so does each of its releases. None if there are too few bugs."""
    names: list[str] = []
    rows, bugs, weights = [], [], []
    for examples in projects:
        for _, target, shares, decided in examples:
            if np.count_nonzero(own := shares[decided].clip(max=3)) >= _FEWEST_BUGGY:
                names = list(inputs := inputs_of(target))
                rows.append(np.column_stack(list(inputs.values()))[decided])
                bugs.append(own / own.mean())
                weights.append(np.full(len(own), 1 / len(own) / len(examples)))
    if not rows:
        return None
    model = PoissonRegressor(alpha=penalty, max_iter=1000, solver="newton-cholesky")
    model.fit(np.vstack(rows), np.concatenate(bugs), np.concatenate(weights))
    return {name: round(float(weight), 3) for name, weight in zip(names, model.coef_, strict=True)}


class FunctionModel:
    def __init__(self, start: Mapping[str, float] | None = None) -> None:
        self._weights = dict(start or json.loads(WEIGHTS_FILE.read_bytes()))
        self._calibration: tuple[float, float] | None = None

    def fit(self, examples: Sequence[Example]) -> Self:
        if not examples:
            return self
        for name, weight in (fit_weights([examples], _OWN_PENALTY) or {}).items():
            self._weights[name] += _OWN_SHARE * (weight - self._weights[name])
        scores = np.concatenate([self.scores(one.target)[one.decided] for one in examples])
        buggy = np.concatenate([one.bugs[one.decided] > 0 for one in examples])
        fitted = LogisticRegression().fit(scores[:, None], buggy)
        self._calibration = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
        return self

    def scores(self, target: Target) -> np.ndarray:
        """The logarithm of each function's expected bugs, but for a constant."""
        return np.sum([values * self._weights[name] for name, values in inputs_of(target).items()], axis=0)

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        """At the rate of buggy functions in the examples. None without any."""
        return expit(self._calibration[0] * scores + self._calibration[1]) if self._calibration else None


def worth_per_line(target: Target, scores: np.ndarray) -> np.ndarray:
    value = np.exp(scores) / (target.modules.effort + _OVERHEAD_LINES)
    files = _groups([place.module for place in target.places])
    order = np.lexsort((-value, files))
    better_in_its_file = np.empty(len(value))
    better_in_its_file[order] = np.arange(len(value)) - np.searchsorted(files[order], files[order])
    return value / (1 + better_in_its_file) ** _SAME_FILE_DISCOUNT


def _groups(names: Sequence[str]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=int)
