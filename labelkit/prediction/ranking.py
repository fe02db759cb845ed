"""From a model to the order of review, with each file's reasons."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

import cpdp
from cpdp.transforms import percentiles
from labelkit.prediction.reasons import Reason
from labelkit.prediction.training import Target, Training

UNSUPERVISED_FEATURES = ("loc", "commits", "lines_added_since_previous", "earlier_fixes")
_UNSUPERVISED_WEIGHT = 5.0
_MOST_REASONS = 3


class RankedFile(NamedTuple):
    module: str
    probability: float | None
    """None in an unsupervised ranking."""
    loc: int
    cumulative_effort: float
    """The share of all effort (a file's lines of code, plus one) spent once this file is read."""
    within_budget: bool
    reasons: list[Reason]

    @property
    def why(self) -> str:
        return "; ".join(reason.words for reason in self.reasons) or "nothing stands out"


class _Unsupervised(cpdp.Triage):
    """Triage's choice within a budget, with the mean rank of a few features in place of a fitted model."""

    def fit(self, training: Sequence[cpdp.Release] = ()) -> Self:
        count = len(UNSUPERVISED_FEATURES)
        self.coefficients_, self.intercept_ = np.full(count, _UNSUPERVISED_WEIGHT / count), 0.0
        return self


def features_of(training: Training) -> list[str]:
    return list(UNSUPERVISED_FEATURES if training.obstacle else training.columns)


def rank(training: Training, target: Target, budget_lines: int, seed: int) -> list[RankedFile]:
    features = features_of(training)
    measured = target.with_features(features)
    # Shuffled, so that files which tie are not ordered by their names.
    rows = np.random.default_rng(seed).permutation(len(measured))
    modules = cpdp.Modules(measured.features[rows], measured.loc[rows])
    total = modules.effort.sum()
    # Half a line, so that rounding cannot push out a file that just fits.
    share = (budget_lines + 0.5) / total
    model = (_Unsupervised if training.obstacle else cpdp.Triage)(budget=share).fit(training.releases)
    prediction = model.predict(modules)
    order = prediction.order
    order = order[np.argsort(modules.loc[order] == 0, kind="stable")]
    chances = None if training.obstacle else _at_training_rate(prediction.score, training.releases)
    if not target.follows_a_release:
        # With no release to count from, these features are the totals.
        features = [name.removesuffix("_since_previous") for name in features]
    reasons = _reasons(model, modules, features, training)
    return [
        RankedFile(
            module=target.paths[rows[row]],
            probability=None if chances is None else round(float(chances[row]), 4),
            loc=int(modules.loc[row]),
            cumulative_effort=round(float(spent / total), 6),
            within_budget=bool(spent <= budget_lines),
            reasons=list(dict.fromkeys(reasons[row])),
        )
        for row, spent in zip(order, modules.effort[order].cumsum(), strict=True)
    ]


def _at_training_rate(even_chances: np.ndarray, releases: Sequence[cpdp.Release]) -> np.ndarray:
    """Triage weighs both classes alike, so its odds are brought back to the rate of buggy files."""
    rate = np.concatenate([release.labels for release in releases]).mean()
    return expit(logit(even_chances) + logit(rate))


def _reasons(
    model: cpdp.Triage, modules: cpdp.Modules, features: Sequence[str], training: Training
) -> list[list[Reason]]:
    """For each file, the features that raise its score most."""
    pushes = model.contributions(modules)
    if not training.obstacle:
        # A weight may only offset that of a similar feature, and "few lines" would then be a false reason.
        pushes = pushes * (model.coefficients_ * _leanings(training.releases) > 0)
    high = model.coefficients_ > 0
    shares = _shares_as_extreme(np.where(high, modules.features, -modules.features))
    strongest = np.argsort(-pushes, axis=1, kind="stable")[:, :_MOST_REASONS]
    return [
        [
            Reason(features[at], float(modules.features[row, at]), bool(high[at]), float(shares[row, at]))
            for at in columns
            if pushes[row, at] > 0
        ]
        for row, columns in enumerate(strongest)
    ]


def _leanings(releases: Sequence[cpdp.Release]) -> np.ndarray:
    """Above 0 for each feature that, taken alone, is higher in buggy files than in others."""
    buggy = [percentiles(release.features)[release.labels] - 0.5 for release in releases]
    return np.nansum(np.concatenate(buggy), axis=0)


def _shares_as_extreme(features: np.ndarray) -> np.ndarray:
    """For each cell, the share of its column's known values that are at least as large."""
    known = (~np.isnan(features)).sum(axis=0)
    return rankdata(-features, "max", axis=0, nan_policy="omit") / known
