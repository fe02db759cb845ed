"""From a model to the order of review, with each row's reasons."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

import cpdp
from cpdp.methods.triage import best_buys_first
from cpdp.transforms import percentiles
from labelkit.prediction.function_model import FunctionModel, worth_per_line
from labelkit.prediction.reasons import MOST_REASONS, TELLING_OF_A_FILE, Reason, standing_out
from labelkit.prediction.record import Target
from labelkit.prediction.training import Training

UNSUPERVISED_FEATURES = ("loc", "commits", "lines_added_since_previous", "earlier_fixes")
_UNSUPERVISED_WEIGHT = 5.0


class Ranked(NamedTuple):
    """A file, or a function of it with its first and last line."""

    module: str
    function: str | None
    start: int | None
    end: int | None
    probability: float | None
    """None where nothing was learnt from labels."""
    loc: int
    cumulative_effort: float
    """The share of all effort (a row's lines of code, plus one) spent once this row is read."""
    within_budget: bool
    reasons: list[Reason]
    expected: float
    """Its expected bugs, up to a factor that all rows share."""
    worth: float
    """Those for each line of effort. The rows that are worth most fill the budget."""

    @property
    def place(self) -> str:
        return f"{self.module}:{self.start}-{self.end} {self.function}" if self.function else self.module

    @property
    def why(self) -> str:
        return "; ".join(reason.words for reason in self.reasons) or "nothing stands out"


class Scores(NamedTuple):
    expected: np.ndarray
    worth: np.ndarray
    probabilities: np.ndarray | None


class _Unsupervised(cpdp.Triage):
    """Triage with the mean rank of a few features in place of a fitted model."""

    def fit(self, training: Sequence[cpdp.Release] = ()) -> Self:
        count = len(UNSUPERVISED_FEATURES)
        self.coefficients_, self.intercept_ = np.full(count, _UNSUPERVISED_WEIGHT / count), 0.0
        return self


def features_of(training: Training) -> list[str]:
    is_unsupervised = training.obstacle and not training.of_functions
    return list(UNSUPERVISED_FEATURES if is_unsupervised else training.columns)


def score(training: Training, target: Target, model: FunctionModel | None = None) -> Scores:
    if training.of_functions:
        model = (model or FunctionModel()).fit([] if training.obstacle else training.examples)
        scores = model.scores(target)
        return Scores(np.exp(scores), worth_per_line(target, scores), model.probabilities(scores))
    triage, modules = _triage(training), target.with_features(features_of(training))
    log_odds = triage.log_odds(modules)
    chances = None if training.obstacle else _at_training_rate(log_odds, training.releases)
    return Scores(np.logaddexp(0, log_odds), triage.worth(log_odds, modules), chances)


def in_order(scores: Scores, target: Target, budget_lines: int, seed: int) -> np.ndarray:
    # Shuffled, so that rows which tie are not ordered by their names.
    rows = np.random.default_rng(seed).permutation(len(target.places))
    effort = target.modules.effort[rows]
    # Half a line, so that rounding cannot push out a row that just fits.
    share = (budget_lines + 0.5) / effort.sum()
    priority = best_buys_first(scores.worth[rows], scores.expected[rows], effort, share)
    order = rows[np.argsort(-priority, kind="stable")]
    return order[np.argsort(target.modules.loc[order] == 0, kind="stable")]


def rank(
    training: Training, target: Target, budget_lines: int, seed: int, reasons: Sequence[list[Reason]]
) -> list[Ranked]:
    scores, effort = score(training, target), target.modules.effort
    order, total = in_order(scores, target, budget_lines, seed), effort.sum()
    return [
        Ranked(
            **target.places[row]._asdict(),
            probability=None if scores.probabilities is None else round(float(scores.probabilities[row]), 4),
            loc=int(target.modules.loc[row]),
            cumulative_effort=round(float(spent / total), 6),
            within_budget=bool(spent <= budget_lines),
            reasons=reasons[row],
            expected=float(scores.expected[row]),
            worth=float(scores.worth[row]),
        )
        for row, spent in zip(order, effort[order].cumsum(), strict=True)
    ]


def reasons_of_files(training: Training, target: Target) -> list[list[Reason]]:
    """For each file, the telling features that raise its score most."""
    model, features = _triage(training), features_of(training)
    modules = target.with_features(features)
    counts = (model.coefficients_ > 0) & np.isin(features, list(TELLING_OF_A_FILE))
    if not training.obstacle:
        # A weight may only offset that of a similar feature, and would then give a false reason.
        counts &= _leanings(training.releases) > 0
    if not target.follows_a_release:
        # With no release to count from, these features are the totals.
        features = [name.removesuffix("_since_previous") for name in features]
    pushes, values = model.contributions(modules) * counts, modules.features
    shares = rankdata(-values, "max", axis=0, nan_policy="omit") / (~np.isnan(values)).sum(axis=0).clip(min=1)
    return [
        list(
            dict.fromkeys(
                standing_out(features[at], values[row, at], shares[row, at])
                for at in columns
                if pushes[row, at] > 0
            )
        )
        for row, columns in enumerate(np.argsort(-pushes, axis=1, kind="stable")[:, :MOST_REASONS])
    ]


def _triage(training: Training) -> cpdp.Triage:
    return _Unsupervised().fit() if training.obstacle else training.triage


def _at_training_rate(log_odds: np.ndarray, releases: Sequence[cpdp.Release]) -> np.ndarray:
    """Triage weighs both classes alike, so its odds are brought back to the rate of buggy rows."""
    return expit(log_odds + logit(np.concatenate([release.labels for release in releases]).mean()))


def _leanings(releases: Sequence[cpdp.Release]) -> np.ndarray:
    """Above 0 for each feature that, taken alone, is higher in buggy files than in others."""
    buggy = [percentiles(release.features)[release.labels] - 0.5 for release in releases]
    return np.nansum(np.concatenate(buggy), axis=0)
