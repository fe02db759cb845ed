"""The chance that a commit brings in a bug. It needs only NumPy, so that a check in CI starts fast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

USUAL_WEIGHTS = {
    "la": 0.21,
    "new_code": 0.10,
    "new_calls": 0.17,
    "new_branches": 0.33,
    "recent_changes": 0.09,
    "fix": 0.29,
    "earlier_fixes": 0.05,
}
"""For each feature's `scaled` value, across projects. `python -m benchmarks.commit_risk --fit` gives them."""
USUAL_INTERCEPT = -4.3

# Beyond this, more lines are seldom more risk: such commits import or reshuffle finished code.
_LARGEST_COUNT = 300
# A project's own bugs soon settle how common bugs are, but it takes hundreds to better the usual weights.
_INTERCEPT_PENALTY, _WEIGHT_PENALTY = 3, 300
_NEWTON_STEPS = 25


class CommitRisk(NamedTuple):
    """Logistic regression that starts from the usual weights, and leaves them as far as the data demands."""

    weights: np.ndarray
    intercept: float

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        names: Sequence[str],
        labels: np.ndarray,
        importance: np.ndarray | float = 1,
    ) -> "CommitRisk":
        """`la` must be among the names. It stands in for the finer measures of size that are not."""
        usual = np.array([USUAL_WEIGHTS.get(name, 0.0) for name in names])
        absent = USUAL_WEIGHTS.keys() - names
        usual[names.index("la")] += sum(
            USUAL_WEIGHTS[name] for name in sorted(absent) if name.startswith("new_")
        )
        values = scaled(features)
        centre = values.sum(axis=0) / max(1, len(values))
        inputs, offset = (
            np.column_stack([np.ones(len(values)), values - centre]),
            USUAL_INTERCEPT + values @ usual,
        )
        penalty = np.diag([_INTERCEPT_PENALTY, *[_WEIGHT_PENALTY] * len(names)])
        shift = np.zeros(len(penalty))
        for _ in range(_NEWTON_STEPS):
            chance = _sigmoid(offset + inputs @ shift)
            slope = inputs.T @ (importance * (labels - chance)) - penalty @ shift
            step = np.linalg.solve(inputs.T * (importance * chance * (1 - chance)) @ inputs + penalty, slope)
            # A full step can overshoot where the start is far off.
            shift += step / max(1, np.abs(step).max())
        return cls(usual + shift[1:], USUAL_INTERCEPT + shift[0] - centre @ shift[1:])

    def probability(self, features: np.ndarray) -> np.ndarray:
        return _sigmoid(self.intercept + scaled(features) @ self.weights)


def scaled(features: np.ndarray) -> np.ndarray:
    """ln(1 + x), where a missing or negative value counts as 0."""
    return np.log1p(np.nan_to_num(features).clip(0, _LARGEST_COUNT))


def _sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
