from math import isnan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.metrics import matthews_corrcoef

import cpdp
from cpdp.confusion import mcc
from cpdp.contract import group_first
from cpdp.measures import effort_curve


def release(loc, labels):
    return cpdp.Release(np.zeros((len(loc), 1)), loc, labels)


def by_probability(values):
    return cpdp.Prediction.by_probability(np.array(values))


class Given:
    """A fitted learner that gives these probabilities."""

    def __init__(self, values):
        self.probability = lambda *_: np.array(values)


def test_the_worked_example_of_ni_et_al_appendix_a():
    target = release([50, 180, 100, 500, 758, 1000, 80, 210], [0, 1, 0, 0, 1, 0, 1, 0])
    easc = cpdp.EASC()
    easc.model_ = Given([0.22, 0.97, 0.12, 0.33, 0.89, 0.12, 0.78, 0.48])
    predictions = [
        by_probability([0.43, 0.86, 0.495, 0.45, 0.34, 0.33, 0.78, 0.32]),
        easc.predict(target.without_labels()),
        cpdp.ManualUp().predict(target.without_labels()),
    ]

    orders = ["".join(str(row + 1) for row in each.order) for each in predictions]
    values = [cpdp.measure(each, target) for each in predictions]

    assert orders == ["27341568", "72518346", "17328456"]
    # The appendix gives the first IFA as 1, though module 2 comes first and is defective.
    assert [each["IFA"] for each in values] == [0, 0, 1]
    assert [each["PII@20%"] for each in values] == [3 / 8, 2 / 8, 4 / 8]
    assert [each["CostEffort@20%"] for each in values] == [2 / 3] * 3


def test_only_the_paper_protocol_inspects_the_module_that_crosses_the_budget():
    target, prediction = release([9, 19, 69], [0, 1, 1]), by_probability([0.9, 0.8, 0.7])

    standard, paper = (cpdp.measure(prediction, target, protocol) for protocol in cpdp.PROTOCOLS)

    assert (standard["PII@20%"], standard["CostEffort@20%"]) == (1 / 3, 0)
    assert (paper["PII@20%"], paper["CostEffort@20%"]) == (2 / 3, 1 / 2)


@pytest.mark.parametrize("protocol", cpdp.PROTOCOLS)
def test_a_module_that_uses_up_the_budget_exactly_is_the_last_inspected(protocol):
    values = cpdp.measure(by_probability([0.9, 0.8]), release([19, 79], [1, 1]), protocol)

    assert values["PII@20%"] == 1 / 2


def test_the_paper_protocol_counts_only_defects_that_were_predicted():
    target, prediction = release([9, 9, 9], [1, 0, 0]), by_probability([0.4, 0.3, 0.2])

    standard, paper = (cpdp.measure(prediction, target, protocol) for protocol in cpdp.PROTOCOLS)

    assert (standard["IFA"], standard["CostEffort@1000"]) == (0, 1)
    assert (paper["IFA"], paper["CostEffort@1000"]) == (3, 0)


def test_an_undefined_measure_is_empty_or_zero_by_protocol():
    target, prediction = release([9, 9, 9], [1, 0, 0]), by_probability([0.4, 0.3, 0.2])

    standard, paper = (cpdp.measure(prediction, target, protocol) for protocol in cpdp.PROTOCOLS)

    assert [name for name, value in standard.items() if isnan(value)] == ["MCC", "precision"]
    assert (paper["MCC"], paper["precision"], paper["Popt"]) == (0, 0, 0)


def test_ties_fall_by_the_seed_whatever_the_file_order_but_clean_first_in_the_paper():
    labels = [1] * 5 + [0] * 15
    tied = by_probability([0.9] * 20)

    def false_alarms(labels, protocol="standard"):
        return [cpdp.measure(tied, release([9] * 20, labels), protocol, seed)["IFA"] for seed in range(200)]

    assert false_alarms(labels) == false_alarms(labels[::-1])
    assert np.mean(false_alarms(labels)) == pytest.approx(15 / 6, abs=0.5)
    assert set(false_alarms(labels, "paper")) == {15}


def test_popt_runs_from_the_worst_order_to_the_optimal_one():
    target = release([9, 29, 19, 39], [1, 1, 0, 0])

    assert cpdp.measure(by_probability([0.9, 0.8, 0.2, 0.1]), target)["Popt"] == pytest.approx(1)
    assert cpdp.measure(by_probability([0.1, 0.2, 0.8, 0.9]), target)["Popt"] == pytest.approx(0)
    # The areas are 0.75 for this order, 0.85 for the optimal one and 0.15 for the worst.
    assert cpdp.measure(by_probability([0.9, 0.2, 0.8, 0.1]), target)["Popt"] == pytest.approx(0.6 / 0.7)


def test_the_effort_curve_gives_the_defects_found_at_each_share_of_effort():
    curve = effort_curve(by_probability([0.9, 0.8, 0.1]), release([9, 39, 49], [1, 0, 1]))

    assert curve[[0, 5, 25, 50]] == pytest.approx([0, 0.5, 0.5, 1])


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0.1, 0.3, 0.7, 0.9]), st.integers(0, 900))))
def test_classification_measures_agree_with_scikit_learn(rows):
    labels, scores, loc = map(np.array, zip(*rows, (True, 0.7, 5), (False, 0.3, 0), strict=True))

    values = cpdp.measure(by_probability(scores), release(loc, labels))

    assert values["AUC"] == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert values["F1"] == pytest.approx(metrics.f1_score(labels, scores > 0.5))
    assert values["MCC"] == pytest.approx(metrics.matthews_corrcoef(labels, scores > 0.5))
    assert values["PF"] == pytest.approx(1 - metrics.recall_score(~labels, scores < 0.5))
    assert -1e-9 <= values["Popt"] <= 1 + 1e-9


def test_a_group_goes_first_and_keeps_its_ties():
    priority = group_first(np.array([False, True, True, True]), np.array([1e30, 1e-30, 2e-30, 2e-30]))

    assert priority[2] == priority[3] > priority[1] > priority[0]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_mcc_is_scikit_learns_but_undefined_for_a_single_label(pairs):
    first, second = zip(*pairs, strict=True)
    found = mcc(*map(pairs.count, [(True, True), (True, False), (False, True), (False, False)]))
    defined = len(set(first)) == len(set(second)) == 2
    assert found == (pytest.approx(matthews_corrcoef(first, second)) if defined else None)
