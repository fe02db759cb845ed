"""Refit the model of `ranked`, and score it with each repository left out of training.

It learns from the fixes that name their cause (see szz_training.py) in the scored sets' repositories and a
few more, but never from a scored fix. With --write, the model replaces the shipped one.
"""

import json
import pickle
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.szz_oracle import Outcome, print_scores, read_sets
from benchmarks.szz_training import fixes_of, training_fixes
from benchmarks.timing import parser
from labelkit.history import Repository
from labelkit.szz.engine import Szz
from labelkit.szz.features import describe
from labelkit.szz.ranker import MODEL_FILE, Model, Table, choose, inputs, probabilities

MORE_REPOSITORIES = (
    *("apache/kafka", "apache/zeppelin", "fmtlib/fmt", "libexpat/libexpat"),
    *("rust-lang/cargo", "tokio-rs/tracing"),
)
_FOLDS = 6
# One small network's answers vary much with its random start, so several are averaged.
_NETWORKS = 4
_HIDDEN_UNITS = 4
_RIDGE = 0.01
_STEPS = 120
_LEAST_SPREAD = 0.1
# Past this many fixes, each further one of a repository counts for less.
_FULL_WEIGHT_FIXES = 150
_REPOSITORY_EXPONENT = 0.25
# Developers name a cause most readily when it is recent, so the older causes count for more.
_AGE_EXPONENT = 0.2
_DECIMALS = 4


class Example(NamedTuple):
    repository: str
    table: Table
    causes: Collection[str]


class Extracted(NamedTuple):
    training: list[Example]
    scored: dict[str, Table]


def extract(repos: Path, name: str, scored: Collection[str], cache: Path | None) -> Extracted:
    saved = cache / f"{name.replace('/', '+')}.pickle" if cache else None
    if saved and saved.exists():
        tables, causes = pickle.loads(saved.read_bytes())
    else:
        with Repository(repos / name) as repository:
            causes = {fix.commit.id: named for fix, named in training_fixes(repository, scored).items()}
            tables = {
                evidence.fix.commit.id: {id: dict(own) for id, own in describe(evidence).items()}
                for evidence in Szz(repository).evidence(fixes_of(repository, [*causes, *scored]))
            }
        if saved:
            saved.write_bytes(pickle.dumps((tables, causes)))
    assert causes.keys().isdisjoint(scored)
    training = [Example(name, tables[fix], causes[fix]) for fix in sorted(causes) if tables[fix]]
    return Extracted(training, {fix: tables[fix] for fix in scored})


def weights_of(examples: Sequence[Example]) -> np.ndarray:
    sizes = Counter(example.repository for example in examples)
    by_size = [min(1, _FULL_WEIGHT_FIXES / sizes[example.repository]) for example in examples]
    log_days = [
        next((table[id]["days_before"] for id in causes if id in table), np.nan)
        for _, table, causes in examples
    ]
    by_age = np.exp(_AGE_EXPONENT * np.array(log_days))
    weights = np.power(by_size, _REPOSITORY_EXPONENT) * np.nan_to_num(by_age, nan=np.nanmean(by_age))
    return weights / weights.sum()


def choice_loss(
    examples: Sequence[Example], candidates: Sequence[Collection[str]]
) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The loss of a softmax over each fix's candidates and "none of them", with its slope by each score."""
    sizes = np.array([len(own) for own in candidates])
    starts, weights = sizes.cumsum() - sizes, weights_of(examples)
    is_cause = np.array(
        [id in one.causes for one, own in zip(examples, candidates, strict=True) for id in own]
    )
    has_none = np.add.reduceat(is_cause, starts) == 0

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(scores.clip(-50, 50), dtype=float)
        total, right = np.add.reduceat(odds, starts) + 1, np.add.reduceat(odds * is_cause, starts) + has_none
        slopes = odds * ((weights / total).repeat(sizes) - is_cause * (weights / right).repeat(sizes))
        return weights @ np.log(total / right), slopes.astype(np.float32)

    return loss


def fit_network(rows: np.ndarray, loss: Callable, units: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the linear part and of each hidden unit, as columns, and the units' output weights.

    The rows end in a 1, for the bias.
    """
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), _LEAST_SPREAD)
    mean[-1], spread[-1] = 0, 1
    rows = (rows - mean) / spread
    shape = (len(mean), units + 1)
    penalty = np.r_[np.full((len(mean) - 1) * shape[1], _RIDGE), np.zeros(shape[1]), np.full(units, _RIDGE)]

    def unpacked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values[: len(values) - units].reshape(shape), values[len(values) - units :]

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        first, output = unpacked(values.astype(np.float32))
        sums = rows @ first
        active = np.maximum(sums[:, 1:], 0)
        value, slopes = loss(sums[:, 0] + active @ output)
        back = np.c_[slopes, np.outer(slopes, output) * (active > 0)]
        gradient = np.r_[(rows.T @ back).ravel(), active.T @ slopes]
        return value + penalty @ values**2, gradient + 2 * penalty * values

    start = np.random.default_rng(seed).normal(scale=0.05, size=len(penalty))
    first, output = unpacked(
        minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    )
    first = first / spread[:, None]
    first[-1] -= mean @ first
    return first, output


def fit(examples: Sequence[Example], names: Sequence[str]) -> Model:
    rows = np.zeros((sum(len(example.table) for example in examples), len(names) + 1), dtype=np.float32)
    columns = {name: column for column, name in enumerate(names)}
    for row, features in zip(rows, (own for one in examples for own in one.table.values()), strict=True):
        row[[-1, *map(columns.get, features)]] = [1, *features.values()]
    linear, _ = fit_network(rows, choice_loss(examples, [example.table for example in examples]), units=0)
    screen = dict(zip(names, _rounded(linear[:-1, 0]), strict=True))
    shortlists = [inputs(example.table, screen) for example in examples]
    rows = np.array([row for shortlist in shortlists for row in shortlist.values()], dtype=np.float32)
    loss = choice_loss(examples, shortlists)
    networks = [fit_network(rows, loss, _HIDDEN_UNITS, seed) for seed in range(_NETWORKS)]
    return Model(
        screen,
        linear=_rounded(np.mean([first[:, 0] for first, _ in networks], axis=0)),
        hidden=_rounded(np.vstack([first[:, 1:].T for first, _ in networks])),
        output=_rounded(np.concatenate([output for _, output in networks]) / _NETWORKS),
    )


def _rounded(weights: np.ndarray) -> list:
    return weights.round(_DECIMALS).tolist()


def folds(extracted: dict[str, Extracted]) -> list[list[str]]:
    """The repositories, in groups of about as many training fixes, as far as the largest allow."""
    groups: list[list[str]] = [[] for _ in range(_FOLDS)]
    for name in sorted(extracted, key=lambda name: -len(extracted[name].training)):
        min(groups, key=lambda group: sum(len(extracted[one].training) for one in group)).append(name)
    return groups


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cache", type=Path, help="a folder that keeps the features until they change")
    arguments.add_argument("--write", action="store_true")
    options = arguments.parse_args()
    sets = read_sets(options.data)
    scored: dict[str, set[str]] = {name: set() for name in MORE_REPOSITORIES}
    for item in (item for items in sets.values() for item in items):
        scored.setdefault(item["repo_name"], set()).add(item["fix_commit_hash"])
    extracted = {name: extract(options.repos, name, scored[name], options.cache) for name in sorted(scored)}
    examples = [example for own in extracted.values() for example in own.training]
    names = sorted({name for example in examples for features in example.table.values() for name in features})

    def report(title: str, models: dict[str, Model]) -> None:
        def outcome(item: dict) -> Outcome:
            table = extracted[item["repo_name"]].scored[item["fix_commit_hash"]]
            ranking = probabilities(models[item["repo_name"]].scores(table))
            commits, confidence = choose(ranking, table)
            return Outcome(commits, item["bug_commit_hash"], confidence)

        print_scores(title, {name: list(map(outcome, items)) for name, items in sets.items()})

    model = fit(examples, names)
    if options.write:
        MODEL_FILE.write_text(json.dumps(model._asdict()).replace("], ", "],\n") + "\n")
    repositories = len({example.repository for example in examples})
    title = f"Fitted on {len(examples)} fixes of {repositories} repositories, with {len(names)} features"
    report(title, dict.fromkeys(extracted, model))
    models = {}
    for group in folds(extracted):
        models |= dict.fromkeys(group, fit([one for one in examples if one.repository not in group], names))
    report("With each fix's repository left out of training", models)


if __name__ == "__main__":
    main()
