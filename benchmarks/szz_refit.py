"""Refit the weights of `ranked`, and score it on the oracle, cross-validated by repository.

The weights are fitted on other fixes of the oracle's repositories (see szz_training.py), never on the
oracle's own. For the score, each repository is analysed with weights fitted without any of its fixes.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.szz_oracle import read_oracle, scores
from benchmarks.szz_training import confessed_fixes, fixes_of
from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.szz.engine import Szz
from labelkit.szz.ranker import FEATURE_NAMES

_RIDGE = 0.15


class Example(NamedTuple):
    """A fix's candidates, and the position of the true one among them."""

    features: list[list[float]]
    answer: int


def examples(clone: Path, left_out: set[str], cache: Path | None) -> list[Example]:
    saved = cache / f"examples-{clone.parent.name}-{clone.name}.json" if cache else None
    if saved and saved.exists():
        return [Example(*example) for example in json.loads(saved.read_text())]
    repository = Repository(clone)
    answers = confessed_fixes(repository, left_out)
    described = Szz(repository).ranking_features(fixes_of(repository, answers))
    found = [
        Example([features.values() for features in candidates.values()], list(candidates).index(answer))
        for answer, candidates in zip(answers.values(), described, strict=True)
        if answer in candidates
    ]
    if saved:
        saved.write_text(json.dumps(found))
    return found


def fit(training: list[Example]) -> dict[str, float]:
    """Conditional logistic regression: a softmax over each fix's candidates."""
    rows = np.array([row for example in training for row in example.features], dtype=float)
    sizes = np.array([len(example.features) for example in training])
    starts = sizes.cumsum() - sizes
    true_rows = rows[starts + [example.answer for example in training]].sum(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        points = rows @ weights
        totals = np.logaddexp.reduceat(points, starts)
        chances = np.exp(points - totals.repeat(sizes))
        value = totals.sum() - true_rows @ weights + _RIDGE * weights @ weights
        return value, chances @ rows - true_rows + 2 * _RIDGE * weights

    best = minimize(loss, np.zeros(len(FEATURE_NAMES)), jac=True, method="L-BFGS-B").x
    return dict(zip(FEATURE_NAMES, best.round(2).tolist(), strict=True))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cache", type=Path, help="a folder that keeps the training examples")
    options = arguments.parse_args()
    oracle = read_oracle(options.data)
    oracle_fixes = {item["fix_commit_hash"] for item in oracle}
    names = sorted({item["repo_name"] for item in oracle})
    training = {name: examples(options.repos / name, oracle_fixes, options.cache) for name in names}
    outcomes = []
    for name in names:
        weights = fit([example for other in names if other != name for example in training[other]])
        items = [item for item in oracle if item["repo_name"] == name]
        engine = Szz(Repository(options.repos / name), weights=weights)
        found = engine.find_introducers(
            fixes_of(engine.repository, [item["fix_commit_hash"] for item in items]), "ranked"
        )
        outcomes += [(one.commits, item["bug_commit_hash"]) for one, item in zip(found, items, strict=True)]
    print(f"ranked on {len(outcomes)} fixes, leaving one repository out at a time: {scores(outcomes)}")
    everything = [example for name in names for example in training[name]]
    print(f"Fitted on all {len(everything)} examples:\nWEIGHTS = {json.dumps(fit(everything), indent=4)}")


if __name__ == "__main__":
    main()
