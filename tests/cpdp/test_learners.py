import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, xlogy
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import cpdp
from cpdp.learners import FittedLearner
from cpdp.learners.adt import AlternatingDecisionTree
from cpdp.learners.c45 import C45, grow
from cpdp.learners.classifiers import KernelSVM, NaiveBayes, RandomForest, RBFNetwork
from cpdp.methods.prepared import select_features


def ring(seed, rows=400):
    """No straight line parts the classes."""
    points = np.random.default_rng(seed).normal(size=(rows, 2))
    return points, np.linalg.norm(points, axis=1) > 1.2


@pytest.mark.parametrize(
    "classifier",
    [NaiveBayes(), C45(), AlternatingDecisionTree(), RBFNetwork(), KernelSVM(), RandomForest(trees=5)],
    ids=str,
)
def test_our_classifiers_pass_scikit_learns_checks(classifier):
    check_estimator(classifier, on_skip=None)


@pytest.mark.parametrize("name", ["rf", "svm", "mlp", "c45", "rbf", "adt"])
def test_the_flexible_learners_learn_a_ring(name):
    points, outside = ring(1)

    probability = FittedLearner(name, *ring(0), seed=0).probability(points)

    assert ((probability > 0.5) == outside).mean() > 0.85


@pytest.mark.parametrize("name", cpdp.LEARNERS)
def test_with_nothing_to_learn_a_learner_gives_the_defect_rate(name):
    varied, constant = np.arange(8.0).reshape(4, 2), np.ones((4, 2))

    assert FittedLearner(name, varied, np.zeros(4, dtype=bool), 0).probability(varied).tolist() == [0] * 4
    assert FittedLearner(name, constant, np.arange(4) == 0, 0).probability(varied).tolist() == [0.25] * 4


def test_in_naive_bayes_a_feature_that_is_constant_in_one_class_does_not_outvote_the_rest():
    labels = np.arange(40) < 20
    features = np.column_stack([labels * 10 + np.arange(40) % 3, np.arange(40) == 39])

    assert NaiveBayes().fit(features, labels).predict([[11, 1]]).tolist() == [True]


def entropy(part, total):
    return (xlogy(total, total) - xlogy(part, part) - xlogy(total - part, total - part)) / np.log(2)


def textbook_split(features, labels):
    """The feature and the rows below the cut that C4.5 chooses, by trying each cut in turn."""
    rows, candidates = len(labels), []
    for feature, column in enumerate(features.T):
        sides = [column <= value for value in np.unique(column)]
        sides = [low for low in sides if min(low.sum(), (~low).sum()) >= min(max(rows / 20, 2), 25)]
        left = [
            entropy(labels[low].sum(), low.sum()) + entropy(labels[~low].sum(), (~low).sum()) for low in sides
        ]
        if sides and (gain := (entropy(labels.sum(), rows) - min(left) - np.log2(len(sides))) / rows) > 1e-6:
            low = sides[np.argmin(np.round(left, 8))]
            candidates.append((gain, gain * rows / entropy(low.sum(), rows), feature, low))
    good = [each for each in candidates if each[0] >= np.mean([gain for gain, *_ in candidates]) - 1e-3]
    return max(good, key=lambda each: round(each[1], 9))[2:] if good else None


@given(st.integers(0, 10_000), st.integers(4, 150))
def test_every_split_of_c45_is_the_one_that_the_textbook_search_finds(seed, rows):
    random = np.random.default_rng(seed)
    features = random.integers(0, [3, 8, 40], size=(rows, 3)).astype(float)
    labels = (features[:, 0] > 0) ^ (features[:, 1] > 4) ^ (features[:, 2] > 30) ^ (random.random(rows) < 0.1)

    waiting = [(grow(features.T.copy(), labels, min_leaf=2), np.arange(rows))]
    while waiting:
        node, reach = waiting.pop()
        expected = textbook_split(features[reach], labels[reach])
        assert (node.size, node.positives) == (len(reach), labels[reach].sum())
        assert bool(node.children) == (expected is not None)
        if expected:
            low, high = node.split(features.T, reach)
            assert (node.feature, low.tolist()) == (expected[0], reach[expected[1]].tolist())
            waiting += zip(node.children, (low, high), strict=True)


def test_c45_prunes_a_split_that_saves_too_little_and_keeps_a_clear_one():
    values = np.repeat([0.0, 1.0], [20, 5])[:, None]
    weak, clear = [0] * 14 + [1] * 6 + [1, 1, 1, 0, 0], [0] * 20 + [1] * 5

    assert grow(values.T, np.array(weak, dtype=bool), min_leaf=2).children
    assert C45().fit(values, weak).predict_proba([[0], [1]])[:, 1].tolist() == [9 / 25, 9 / 25]
    assert C45().fit(values, clear).predict_proba([[0], [1]])[:, 1].tolist() == [0, 1]


def test_c45_grows_the_same_tree_from_rows_too_many_for_32_bit_keys():
    values = np.random.default_rng(0).permutation(70_000).astype(float)[:, None]

    tree = C45().fit(values, (values[:, 0] // 20_000) % 2)

    assert tree.predict([[19_999], [20_000], [39_999], [40_000], [60_000]]).tolist() == [0, 1, 1, 0, 1]


def test_the_alternating_tree_adds_the_votes_along_every_path():
    tree = AlternatingDecisionTree(rounds=1).fit([[0], [1], [2], [3]], [0, 0, 1, 1])

    # Balanced classes give a root of 0, and each side half of ln((2 + 1) / (0 + 1)).
    assert tree.rules_[0].threshold == 1.5
    assert tree.predict_proba([[0], [3]])[:, 1] == pytest.approx([1 / 4, 3 / 4])


def test_the_svm_gives_scikit_learns_margins_and_approximates_them_on_large_data():
    points, _ = ring(1)
    margins = SVC(gamma="auto").fit(*ring(0)).decision_function(points)

    exact, approximate = (KernelSVM(limit, random_state=0).fit(*ring(0)) for limit in (400, 399))

    np.testing.assert_allclose(exact.predict_proba(points)[:, 1], expit(margins))
    assert (approximate.predict(points) == (margins > 0)).mean() > 0.97


def test_cfs_keeps_two_informative_features_and_drops_a_copy_and_noise():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 600))
    features = np.column_stack([noise, first, np.exp(first), second, np.ones(600)])

    assert select_features(features, first + second > 0).tolist() == [1, 3]
    assert select_features(features[:, [0, 4]], first + second > 0).tolist() == [0, 1]
