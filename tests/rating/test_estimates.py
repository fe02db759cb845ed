import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from labelkit.audit.rating.estimates import cohen_kappa, fleiss_kappa, precision, verdict
from labelkit.audit.rating.ratings import Claim
from labelkit.audit.rating.sample import Entry, Population

LOW, MIDDLE, HIGH = "confidence below 0.5", "confidence 0.5 to 0.8", "confidence 0.8 or more"


def population(sizes):
    claims = [(Claim("c", f"{name}{n}", "", "f"), name) for name, size in sizes.items() for n in range(size)]
    return Population(None, {}, "file", {}, {c: Entry(c, "1", (), "", "", name) for c, name in claims})


def test_strata_share_a_sample_by_square_roots_and_a_larger_one_extends_a_smaller():
    labels = population({LOW: 100, MIDDLE: 400, HIGH: 4900})
    drawn = labels.draw(100, seed=0)
    assert Counter(entry.stratum for entry in drawn) == {LOW: 10, MIDDLE: 20, HIGH: 70}
    assert labels.draw(30, seed=0) == drawn[:30] != labels.draw(30, seed=1)
    assert len({entry.stratum for entry in drawn[:3]}) == 3


def test_the_estimate_is_weighted_back_to_the_strata():
    assert precision({LOW: [0, 0, 0, 1], HIGH: [1, 1]}, {LOW: 100, HIGH: 900}).value == pytest.approx(0.925)


@pytest.mark.parametrize("right", [0, 20])
def test_one_unanimous_stratum_has_the_exact_binomial_interval(right):
    found = precision({HIGH: [1] * right + [0] * (20 - right)}, {HIGH: 1000})
    assert found[1:] == pytest.approx(tuple(binomtest(right, 20).proportion_ci()))


def test_the_interval_allows_for_anything_in_a_stratum_without_a_verdict():
    assert precision({LOW: [], HIGH: [0] * 50}, {LOW: 300, HIGH: 700}).high > 0.3
    assert precision({LOW: [], HIGH: [1] * 50}, {LOW: 300, HIGH: 700}).low < 0.7
    assert precision({LOW: []}, {LOW: 300}) is None


@pytest.mark.parametrize("shares", [(0.3, 0.7, 0.98), (0.9, 0.95, 0.99), (0.5, 0.5, 0.5), (0.9, 0.6, 0.2)])
def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth(shares):
    sizes, counts, draws = {LOW: 100, MIDDLE: 400, HIGH: 4900}, (5, 10, 35), random.Random(0)
    truth = sum(size * share for size, share in zip(sizes.values(), shares, strict=True)) / 5400
    plan = list(zip(sizes, counts, shares, strict=True))
    found = [
        precision({name: [draws.random() < share for _ in range(n)] for name, n, share in plan}, sizes)
        for _ in range(1000)
    ]
    assert sum(one.value for one in found) / 1000 == pytest.approx(truth, abs=0.007)
    assert sum(one.low <= truth <= one.high for one in found) >= 945
    # The weights leave an effective size of 41.
    exact = binomtest(20, 40).proportion_ci()
    assert sum(one.high - one.low for one in found) / 1000 < exact.high - exact.low


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["right", "unsure"], 1),
        (["right", "not a bug fix"], 0.5),
        (["right", "not a bug fix", "not in this release"], 0),
        (["unsure"], None),
    ],
)
def test_a_verdict_is_the_majority_of_the_sure(answers, expected):
    assert verdict(answers) == expected


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_cohens_kappa_is_scikit_learns(pairs):
    if len({answer for pair in pairs for answer in pair}) == 1:
        assert cohen_kappa(pairs) is None
    else:
        assert cohen_kappa(pairs) == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_fleiss_kappa():
    # Agreement is (1 + 1/3 + 1 + 1/3) / 4, and chance is 1/2. An item with one answer does not count.
    assert fleiss_kappa(["aaa", "aab", "bbb", "abb", "a"]) == pytest.approx(1 / 3)
    assert fleiss_kappa(["aaa", "aa"]) is None
