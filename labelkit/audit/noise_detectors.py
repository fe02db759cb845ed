"""Detectors of label noise that need no source code. Each returns one flag per row."""

import warnings
from collections.abc import Sequence

import numpy as np

NEIGHBOURS = 5
FOLDS = 5
_NEIGHBOURS_THAT_MAKE_NOISE = 3
_SETTLED_OVERLAP = 0.99
_MOST_ROUNDS = 50
_SPARE_NEIGHBOURS = 40
_ROWS_IN_A_REGION = 15_000


def smi(modules: Sequence[str], features: np.ndarray, buggy: np.ndarray) -> np.ndarray:
    """Rows that share their module and every feature value with a row of the other label."""
    # Adding zero makes -0.0 and 0.0 the same bytes.
    values = np.where(np.isnan(features), np.inf, features) + 0.0
    keys = [(module.replace("\\", "/"), row.tobytes()) for module, row in zip(modules, values, strict=True)]
    seen = set(zip(keys, buggy.tolist(), strict=True))
    return np.array([bool(key[0]) and (key, True) in seen and (key, False) in seen for key in keys], bool)


def clni(features: np.ndarray, buggy: np.ndarray) -> np.ndarray:
    """Closest list noise identification (Kim, Zhang, Wu and Gong, ICSE 2011).

    A row is noise if at least 3 of its 5 nearest neighbours outside the last round's noise have the
    other label. Rounds repeat until two overlap by 99%, or until they go in a circle.
    """
    from cpdp.transforms import filled, medians

    points = filled(features, medians(features))
    spread = np.ptp(points, axis=0)
    points = (points - points.min(axis=0)) / np.where(spread > 0, spread, 1)
    return _clni_by_region(points, buggy)


def _clni_by_region(points: np.ndarray, buggy: np.ndarray) -> np.ndarray:
    """The search takes the square of the rows, so a large set is halved across its longest axis."""
    if len(points) <= _ROWS_IN_A_REGION:
        return _clni_rounds(points, buggy)
    longest_axis = np.linalg.eigh(np.atleast_2d(np.cov(points.T))).eigenvectors[:, -1]
    noise = np.zeros(len(points), bool)
    for half in np.array_split(np.argsort(points @ longest_axis, kind="stable"), 2):
        noise[half] = _clni_by_region(points[half], buggy[half])
    return noise


def _clni_rounds(points: np.ndarray, buggy: np.ndarray) -> np.ndarray:
    rows = np.arange(len(points))
    # One search with neighbours to spare serves nearly every row in every round.
    closest = _nearest(points, rows, rows, min(_SPARE_NEIGHBOURS, len(rows) - 1))
    noise = np.zeros(len(rows), bool)
    earlier_rounds: set[bytes] = set()
    while len(earlier_rounds) < _MOST_ROUNDS and (~noise).sum() > NEIGHBOURS:
        usable = ~noise[closest]
        voters = usable & (usable.cumsum(axis=1) <= NEIGHBOURS)
        against = (voters & (buggy[closest] != buggy[:, None])).sum(axis=1)
        short = rows[voters.sum(axis=1) < NEIGHBOURS]
        if len(short):
            further = _nearest(points, short, rows[~noise], NEIGHBOURS)
            against[short] = (buggy[further] != buggy[short, None]).sum(axis=1)
        last, noise = noise, against >= _NEIGHBOURS_THAT_MAKE_NOISE
        settled = (last & noise).sum() >= _SETTLED_OVERLAP * max(last.sum(), noise.sum())
        if settled or noise.tobytes() in earlier_rounds:
            break
        earlier_rounds.add(noise.tobytes())
    return noise


def confident(features: np.ndarray, buggy: np.ndarray, seed: int) -> np.ndarray:
    """Confident learning (Northcutt, Jiang and Chuang, JAIR 2021), on a logistic regression.

    A row is noise if the model, not having seen it, is at least as sure of the other label as it is on
    average for the rows that have that label.
    """
    probability = _out_of_fold_probability(features, buggy, seed)
    surely_buggy = probability >= probability[buggy].mean()
    surely_clean = probability <= probability[~buggy].mean()
    # A row that passes both thresholds goes to the likelier class.
    seems_buggy = surely_buggy & (~surely_clean | (probability > 0.5))
    return np.where(buggy, surely_clean & ~seems_buggy, seems_buggy)


def _out_of_fold_probability(features: np.ndarray, buggy: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold

    from cpdp.transforms import filled, medians, signed_log

    logged = signed_log(features)
    probability = np.empty(len(buggy))
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(logged, buggy):
        points = filled(logged, medians(logged[train]))
        spread = points[train].std(axis=0)
        points = (points - points[train].mean(axis=0)) / np.where(spread > 1e-12, spread, 1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(solver="newton-cholesky").fit(points[train], buggy[train])
        probability[test] = model.predict_proba(points[test])[:, 1]
    return probability


def _nearest(points: np.ndarray, rows: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """For each of `rows`, its `count` nearest of `among`, nearest first and never itself."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=count + 1).fit(points[among])
    found = among[search.kneighbors(points[rows], return_distance=False)]
    itself_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last[:, :count], axis=1)
