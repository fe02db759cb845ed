"""The scorer of `ranked`: a weighted sum of ten features, turned into probabilities within each fix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import exp


@dataclass(slots=True)
class Features:
    """What is known of one candidate commit. Where a fix has several files, the highest value counts."""

    wrote_removed_line: bool = False
    wrote_nearby_line: bool = False
    created_file: bool = False
    shared_words: float = 0
    """The share of the words on the fix's lines that are on the candidate's lines."""
    shared_changed_words: float = 0
    """The same for the words that each has on one side of its change only."""
    restored_lines: float = 0
    """The share of the fix's new lines that the candidate had removed."""
    undone_tokens: float = 0
    """The share of the neighbouring tokens that the fix parts which the candidate had brought together."""
    log_days_before_fix: float = 0
    log_newer_candidates: float = 0
    log_files_changed: float = 0

    def values(self) -> list[float]:
        return [getattr(self, name) for name in FEATURE_NAMES]


FEATURE_NAMES = [feature.name for feature in fields(Features)]
Weights = Mapping[str, float]

# Fitted by `python -m benchmarks.szz_refit`, which prints these lines.
WEIGHTS = {
    "wrote_removed_line": 1.4,
    "wrote_nearby_line": 1.63,
    "created_file": 1.56,
    "shared_words": 3.81,
    "shared_changed_words": 1.03,
    "restored_lines": 3.12,
    "undone_tokens": 0.94,
    "log_days_before_fix": -0.61,
    "log_newer_candidates": -0.52,
    "log_files_changed": -0.3,
}

# An answer raises F1 if its chance of being right is above half of F1.
LEAST_PROBABILITY = 0.35


def probabilities(candidates: Sequence[Features], weights: Weights) -> list[float]:
    factors = [weights[name] for name in FEATURE_NAMES]
    scores = [
        sum(value * factor for value, factor in zip(candidate.values(), factors, strict=True))
        for candidate in candidates
    ]
    highest = max(scores)
    odds = [exp(score - highest) for score in scores]
    total = sum(odds)
    return [value / total for value in odds]
