"""The small fitted models of faults and matches: a weight for each named feature."""

import json
from collections.abc import Mapping
from functools import cache
from math import exp
from pathlib import Path

Features = Mapping[str, float]
Weights = Mapping[str, float]

WEIGHTS_FILE = Path(__file__).with_name("fault_weights.json")
"""Written by `python -m benchmarks.truth --write`."""


@cache
def shipped_weights(model: str) -> Weights:
    return json.loads(WEIGHTS_FILE.read_bytes())[model]


def probability(features: Features, weights: Weights) -> float:
    score = weights["intercept"] + sum(value * weights[name] for name, value in features.items())
    return 1 / (1 + exp(-max(score, -50)))
