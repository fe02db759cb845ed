"""`ranked`: turn the features of a fix's candidates into probabilities, by the fitted model."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, repeat
from math import exp, sqrt
from operator import itemgetter, mul, truediv
from pathlib import Path
from typing import NamedTuple

MODEL_FILE = Path(__file__).with_name("model.json")
# An answer raises F1 if its chance of being right is above about half of F1.
_LEAST_PROBABILITY = 0.3
_SHORTLIST = 8
_HIGHEST_SCORE = 50
# The odds that the cause is no candidate are kept in this range. The model's own are too extreme, above all
# in a history unlike those that it was fitted on, such as a very short one.
_LEAST_ODDS_OF_NONE, _MOST_ODDS_OF_NONE = 0.05, 0.1
# Keeps a feature that all candidates have little of from looking large.
_SMOOTHING = 0.05

Table = Mapping[str, Mapping[str, float]]
"""Each candidate's features."""


class Model(NamedTuple):
    """A weighted sum draws up a shortlist, which a network with one hidden layer then scores.

    `python -m benchmarks.szz_refit` fits it.
    """

    screen: dict[str, float]
    """A weight for each feature."""
    linear: list[float]
    hidden: list[list[float]]
    """Like `linear`, each unit has a weight for each of the `inputs`."""
    output: list[float]

    def scores(self, table: Table) -> dict[str, float]:
        """The shortlisted candidates' log odds against the cause being none of them."""
        return {id: self._score(row) for id, row in inputs(table, self.screen).items()}

    def _score(self, row: list[float]) -> float:
        # Most inputs are zero. The first is taken anyway, since `itemgetter` gives no tuple of one.
        taken = itemgetter(0, *compress(range(1, len(row)), row[1:]))
        values = taken(row)
        hidden = [max(0.0, _dot(taken(unit), values)) for unit in self.hidden]
        return _dot(taken(self.linear), values) + _dot(self.output, hidden)


def inputs(table: Table, screen: Mapping[str, float]) -> dict[str, list[float]]:
    """For each shortlisted candidate: its features' roots, their ratios to the list's highest, and a 1."""

    def screened(id: str) -> float:
        return -_dot(map(screen.__getitem__, table[id]), table[id].values())

    shortlist = sorted(table, key=screened)[:_SHORTLIST]
    rows = [list(map(sqrt, map(table[id].get, screen, repeat(0.0)))) for id in shortlist]
    highest = [max(column) + _SMOOTHING for column in zip(*rows, strict=True)]
    return {id: [*row, *map(truediv, row, highest), 1.0] for id, row in zip(shortlist, rows, strict=True)}


@cache
def shipped_model() -> Model:
    return Model(**json.loads(MODEL_FILE.read_bytes()))


def probabilities(scores: Mapping[str, float]) -> list[tuple[str, float]]:
    """Best first. What they lack to 1 is the chance that the cause is another commit."""
    odds = {id: exp(max(-_HIGHEST_SCORE, min(score, _HIGHEST_SCORE))) for id, score in scores.items()}
    total = sum(odds.values())
    total += max(total * _LEAST_ODDS_OF_NONE, min(1, total * _MOST_ODDS_OF_NONE))
    return sorted(((id, own / total) for id, own in odds.items()), key=lambda pair: -pair[1])


def choose(ranking: Sequence[tuple[str, float]], table: Table) -> tuple[list[str], float | None]:
    """The commits to name, and the probability that one is the cause; with none, the best candidate's.

    A fix of several edits can mend the work of two commits, which then share the probability.
    """
    if not ranking:
        return [], None
    best, probability = ranking[0]
    eligible = ranking if table[best].get("fix_edits") else ranking[:1]
    named = {id: own for id, own in eligible if own >= _LEAST_PROBABILITY}
    return list(named), sum(named.values()) or probability


def choose_among(ranking: Sequence[tuple[str, float]], possible: Callable[[str], object]) -> str | None:
    """The commit to name once some candidates are ruled out, if one is then likely enough."""
    left = [(id, own) for id, own in ranking if possible(id)]
    total = 1 - sum(own for _, own in ranking) + sum(own for _, own in left)
    return left[0][0] if left and left[0][1] >= _LEAST_PROBABILITY * total else None


def _dot(weights: Iterable[float], values: Iterable[float]) -> float:
    return sum(map(mul, weights, values))
