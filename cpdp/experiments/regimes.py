"""What inconsistent labels do to a model (CC against NC) and to its evaluation (NC against NN).

A regime's first letter is the training set and its second the test set: C is cleaned and N is noisy.
`control` drops as many training rows as CC does, but at random, and is tested as CC is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from cpdp.contract import CpdpError, Method, Release
from cpdp.experiments.benchmark import Mapper, running
from cpdp.experiments.folds import project_folds
from cpdp.experiments.importance import importance_ranks, permutation_importance, ranking_shift
from cpdp.learners import seeded
from cpdp.measures import MEASURES, check_protocol, measure_shuffled
from cpdp.methods.prepared import Preparation, Prepared
from cpdp.statistics import compare_pairs, judged

OTHER_PROJECTS = "other projects"
REGIMES = ("CC", "NC", "NN", "control")
VIEWS = ("all", "changed")
COMPARISONS = (("CC", "NC"), ("NC", "NN"), ("CC", "control"), ("control", "NC"))

_SHARING_A_MODEL = [("NC", "NN"), ("CC",), ("control",)]
# SMOTE needs a neighbour.
_FEWEST_TO_TRAIN = 2
_PAIR_COLUMNS = ["train", "test", "train_inconsistent", "test_inconsistent", "test_rows", "changed_rows"]
_SHIFT_COLUMNS = ["train", "test", "method", "regime", "top_changed", "top3_kept", "rank_correlation"]
_RANK_COLUMNS = ["train", "test", "method", "feature", "rank_NC", "rank_CC", "rank_control"]


@dataclass(frozen=True, eq=False)
class Audited:
    """`inconsistent` marks rows of `release`. `code` holds a hash of each row's code, or None if unknown."""

    name: str
    release: Release
    inconsistent: np.ndarray
    code: Sequence[str | None] | None = None
    feature_names: Sequence[str] = ()

    @property
    def cleaned(self) -> Release:
        return self.release.take(~self.inconsistent)

    @property
    def hashes(self) -> np.ndarray:
        """`code` for every row, empty where it is unknown."""
        return np.array([each or "" for each in self.code or [""] * len(self.release)], dtype=str)

    def blind_order(self, seed: int) -> np.ndarray:
        # Rows that the release cannot tell apart must not keep their order in the file either.
        rows = np.lexsort((self.release.name_order.argsort(), self.hashes, self.inconsistent))
        return rows[replace(self.release, index=None).take(rows).blind_order(seed)]

    def take(self, rows: np.ndarray) -> "Audited":
        code = self.code and [self.code[row] for row in rows.tolist()]
        return replace(self, release=self.release.take(rows), inconsistent=self.inconsistent[rows], code=code)

    def thinned(self, random: np.random.Generator) -> Release:
        """Without as many rows as cleaning drops, but chosen at random."""
        return self.release.take(~random.permutation(self.inconsistent))


@dataclass(frozen=True, eq=False)
class Split:
    """One training set, under the name that results give it, and every release that it is tested on."""

    name: str
    training: Sequence[Audited]
    tests: Sequence[Audited]

    @property
    def is_noisy(self) -> bool:
        return any(each.inconsistent.any() for each in self.training)

    def changed_rows(self) -> list[np.ndarray]:
        """For each test, the rows that repeat no training row: by code where known, else by features."""
        seen_code = {code for each in self.training for code in each.code or () if code}
        seen_values = {row for each in self.training for row in _row_bytes(each.release)}
        masks = []
        for test in self.tests:
            rows = zip(test.hashes.tolist(), _row_bytes(test.release), strict=True)
            repeats = [code in seen_code if code and seen_code else row in seen_values for code, row in rows]
            masks.append(~np.array(repeats, dtype=bool))
        return masks


def cross_project_splits(releases: Sequence[Audited]) -> tuple[list[Split], list[tuple[Audited, str]]]:
    """A split for each project under the strict protocol, and the releases left out, with the reason.

    Parameters
    ----------
    releases : list of Audited
        Of two or more projects, with the same features.

    Returns
    -------
    splits : list of Split
    left_out : list of (Audited, str)

    Examples
    --------
    >>> sizes = range(20)
    >>> releases = [cpdp.Release([[n] for n in sizes], sizes, [n > 9 for n in sizes], p) for p in "ab"]
    >>> audited = [cpdp.Audited(each.project, each, numpy.zeros(20, bool)) for each in releases]
    >>> [split.tests[0].name for split in cpdp.cross_project_splits(audited)[0]]
    ['a', 'b']
    """
    audited = {each.release: each for each in releases}
    folds, left_out = project_folds(list(audited))
    splits = [
        Split(OTHER_PROJECTS, [audited[r] for r in fold.training], [audited[r] for r in fold.targets])
        for fold in folds
    ]
    return splits, [(audited[release], reason) for release, reason in left_out]


def _row_bytes(release: Release) -> list[bytes]:
    # Adding 0 turns -0.0 into 0.0.
    return [row.tobytes() for row in release.features + 0.0]


@dataclass(frozen=True, eq=False)
class _Task:
    split: Split
    training_orders: list[np.ndarray]
    test_orders: list[np.ndarray]
    """Each release is put in its order only when it is used, so that the data is held once."""
    changed: list[np.ndarray]
    """The changed rows of each test."""
    regimes: tuple[str, ...]
    """They all train on the same rows."""
    methods: Mapping[str, Method]
    protocol: str
    seed: int

    def training(self) -> list[Release]:
        """A new copy at each call, so that no method can alter what another one sees."""
        shuffled = map(Audited.take, self.split.training, self.training_orders)
        if "CC" in self.regimes:
            return [each.cleaned for each in shuffled]
        if "control" in self.regimes:
            random = np.random.default_rng([self.seed, 1])
            return [each.thinned(random) for each in shuffled]
        return [each.release for each in shuffled]


@dataclass(frozen=True)
class _Outcome:
    measures: dict[tuple[str, str, str, str], dict[str, float]] = field(default_factory=dict)
    """By test, regime, view and method."""
    importance: dict[tuple[str, str, str], np.ndarray] = field(default_factory=dict)
    """By test, regime and method."""


def _run_task(task: _Task) -> _Outcome:
    outcome = _Outcome()
    preparations: dict[tuple[int | None, bool], Preparation] = {}
    for name, unfitted in task.methods.items():
        with running(name, f"{task.split.name} -> {task.split.tests[0].name}"):
            method = seeded(unfitted, task.seed)
            if isinstance(method, Prepared):
                if (key := (method.random_state, method.selects)) not in preparations:
                    preparations[key] = Preparation(task.training(), *key)
                method.fit_prepared(preparations[key])
            else:
                method.fit(task.training())
            for test, rows, changed in zip(task.split.tests, task.test_orders, task.changed, strict=True):
                _test(task, name, method, test.take(rows), changed[rows], outcome)
    return outcome


def _test(
    task: _Task, name: str, method: Method, test: Audited, changed: np.ndarray, outcome: _Outcome
) -> None:
    cleaned = test.cleaned
    on_cleaned = _views(method, cleaned, changed[~test.inconsistent], task.protocol)
    for regime in task.regimes:
        noisy = regime == "NN" and test.inconsistent.any()
        views = _views(method, test.release, changed, task.protocol) if noisy else on_cleaned
        for view, values in views.items():
            outcome.measures[test.name, regime, view, name] = values
        if task.split.is_noisy and regime != "NN":
            importance = permutation_importance(method, cleaned.without_labels(), task.seed)
            outcome.importance[test.name, regime, name] = importance


def _views(method: Method, test: Release, changed: np.ndarray, protocol: str) -> dict[str, dict[str, float]]:
    prediction = method.predict(test.without_labels())
    return {
        "all": measure_shuffled(prediction, test, protocol),
        "changed": measure_shuffled(prediction.take(changed), test.take(changed), protocol),
    }


@dataclass(frozen=True, eq=False)
class Evaluation:
    results: pd.DataFrame
    """`train`, `test`, `regime`, `view`, `method` and the measures."""
    comparison: pd.DataFrame
    """The statistics of each of `COMPARISONS` (`first`, `second`), by `view`, `measure` and `method`."""
    pairs: pd.DataFrame
    """How many rows of each pair are inconsistent, and how many test rows are changed."""
    importance: pd.DataFrame
    """Each feature's rank under NC, CC and the control, by pair and method."""
    shift: pd.DataFrame
    """How far that ranking moves from NC to each other `regime`, by pair and method."""
    left_out: list[tuple[str, str, str]]
    """The pairs that could not be evaluated: train, test and the reason."""


def compare_regimes(
    splits: Sequence[Split],
    methods: Mapping[str, Method],
    *,
    measures: Sequence[str] = MEASURES,
    protocol: str = "standard",
    seed: int = 0,
    mapper: Mapper = map,
) -> Evaluation:
    """Run every regime on every split. A model that several regimes or tests share is fitted once.

    Parameters
    ----------
    splits : list of Split
        What trains, and what it is tested on.
    methods : mapping of str to Method
        Unfitted, as `make_methods` gives them.
    measures : list of str
        Those of `MEASURES` to compare.
    protocol : {"standard", "paper"}
        The definitions of the measures.
    seed : int
        Fixes the order of the rows, which settles ties.
    mapper : callable
        `map`, or any parallel map that keeps the order.

    Returns
    -------
    Evaluation
        `results`, `comparison`, `pairs`, `importance` and `shift`, and the pairs that were `left_out`.

    Examples
    --------
    >>> release = cpdp.Release([[n] for n in range(20)], range(20), [n > 9 for n in range(20)], "a")
    >>> marks = numpy.arange(20) == 0
    >>> old, new = cpdp.Audited("1.0", release, marks), cpdp.Audited("1.1", release, marks)
    >>> found = cpdp.compare_regimes([cpdp.Split("1.0", [old], [new])], cpdp.make_methods("nb"))
    >>> found.results["regime"].unique().tolist()
    ['CC', 'NC', 'NN', 'control']
    """
    check_protocol(protocol)
    splits, left_out = _evaluable(splits)
    order_of = cache(partial(Audited.blind_order, seed=seed))
    changed = {split: split.changed_rows() for split in splits}
    tasks = [
        _Task(
            split,
            list(map(order_of, split.training)),
            list(map(order_of, split.tests)),
            changed[split],
            regimes,
            methods,
            protocol,
            seed,
        )
        for split in splits
        for regimes in (_SHARING_A_MODEL if split.is_noisy else [REGIMES])
    ]
    outcomes = {split: _Outcome() for split in splits}
    for task, outcome in zip(tasks, mapper(_run_task, tasks), strict=True):
        outcomes[task.split].measures.update(outcome.measures)
        outcomes[task.split].importance.update(outcome.importance)

    pairs = pd.DataFrame(list(_pair_rows(changed)), columns=_PAIR_COLUMNS)
    rows = [
        {"train": split.name, "test": test.name, "regime": regime, "view": view, "method": method}
        | outcomes[split].measures[test.name, regime, view, method]
        for split in splits
        for test, regime, view, method in product(split.tests, REGIMES, VIEWS, methods)
    ]
    results = pd.DataFrame(rows)
    results[[name for name in MEASURES if name not in measures]] = np.nan
    comparison = _compare(results, pairs, list(methods), measures)
    return Evaluation(results, comparison, pairs, *_importance_tables(outcomes, list(methods)), left_out)


def _evaluable(splits: Sequence[Split]) -> tuple[list[Split], list[tuple[str, str, str]]]:
    kept, left_out = [], []
    for split in splits:
        untrainable = _lacking("training set", split.training, _FEWEST_TO_TRAIN)
        reasons = {test: untrainable or _lacking("test set", [test], 1) for test in split.tests}
        left_out += [(split.name, test.name, reason) for test, reason in reasons.items() if reason]
        if tests := [test for test in split.tests if not reasons[test]]:
            kept.append(replace(split, tests=tests))
    if not kept:
        example = " For {} -> {}, {}.".format(*left_out[0]) if left_out else ""
        raise CpdpError(f"No pair can be evaluated.{example} Give releases with more modules of each class.")
    return kept, left_out


def _lacking(role: str, releases: Sequence[Audited], fewest: int) -> str | None:
    labels = np.concatenate([each.release.labels[~each.inconsistent] for each in releases])
    clean, defective = np.bincount(labels, minlength=2)
    if min(clean, defective) >= fewest:
        return None
    return (
        f"the cleaned {role} has {defective} defective and {clean} clean modules, and needs {fewest} of each"
    )


def _pair_rows(changed: Mapping[Split, list[np.ndarray]]) -> Iterator[tuple]:
    for split, masks in changed.items():
        in_training = sum(each.inconsistent.sum() for each in split.training)
        for test, mask in zip(split.tests, masks, strict=True):
            yield split.name, test.name, in_training, test.inconsistent.sum(), len(mask), mask.sum()


def _compare(
    results: pd.DataFrame, pairs: pd.DataFrame, methods: list[str], measures: Sequence[str]
) -> pd.DataFrame:
    groups = results.groupby(["regime", "view", "method"])
    values = {key: group[list(measures)].to_numpy() for key, group in groups}
    comparisons = []
    for (first, second), view in product(COMPARISONS, VIEWS):
        # Where the two regimes have the same data, a pair says nothing, and would only dilute the effect.
        differs = pairs["test_inconsistent" if second == "NN" else "train_inconsistent"].to_numpy() > 0
        for (column, name), method in product(enumerate(measures), methods):
            ones, others = (values[regime, view, method][differs, column] for regime in (first, second))
            key = {"first": first, "second": second, "view": view, "method": method}
            comparisons.append(key | compare_pairs(ones, others, name))
    family = ["first", "second", "view", "measure"]
    return judged(comparisons, keys=[*family, "method"], family=family)


def _importance_tables(
    outcomes: Mapping[Split, _Outcome], methods: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    ranks, shifts = [], []
    for split, outcome in outcomes.items():
        for test, method in product(split.tests if split.is_noisy else (), methods):
            key = (split.name, test.name, method)
            noisy, cleaned, control = (
                outcome.importance[test.name, r, method] for r in ("NC", "CC", "control")
            )
            for regime, other in (("CC", cleaned), ("control", control)):
                shifts.append((*key, regime, *ranking_shift(noisy, other).values()))
            by_feature = np.column_stack([importance_ranks(each) for each in (noisy, cleaned, control)])
            for feature in np.flatnonzero(noisy + cleaned + control).tolist():
                name = test.feature_names[feature] if test.feature_names else feature
                ranks.append((*key, name, *by_feature[feature]))
    return pd.DataFrame(ranks, columns=_RANK_COLUMNS), pd.DataFrame(shifts, columns=_SHIFT_COLUMNS)
