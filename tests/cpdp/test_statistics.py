import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cpdp import MEASURES
from cpdp.experiments.importance import ranking_shift
from cpdp.latex import latex_table, means_table
from cpdp.statistics import (
    cliffs_delta,
    compare_pairs,
    confidence_interval,
    judged,
    ranked_means,
    scott_knott_esd,
    wilcoxon,
)

small_numbers = st.lists(st.integers(-4, 4), min_size=2, max_size=7).map(np.array)


@given(small_numbers.filter(lambda values: np.count_nonzero(values) > 1))
def test_the_exact_test_agrees_with_scipy_on_ties_and_zeros(differences):
    assert wilcoxon(differences)[0] == pytest.approx(stats.wilcoxon(differences).pvalue)


@pytest.mark.parametrize(("pairs", "decimals"), [(30, 9), (200, 1)])
def test_larger_samples_agree_with_scipy(pairs, decimals):
    differences = np.random.default_rng(0).normal(0.3, 1, pairs).round(decimals)

    p, z = wilcoxon(differences)

    assert p == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert z == pytest.approx(-stats.wilcoxon(differences, method="asymptotic").zstatistic)


@given(small_numbers, small_numbers)
def test_cliffs_delta_is_the_mean_sign_over_all_pairs(first, second):
    assert cliffs_delta(first, second) == pytest.approx(np.sign(first[:, None] - second).mean())


def test_a_lower_ifa_wins_and_an_unknown_value_drops_its_pair():
    row = compare_pairs([1, 2, 3, np.nan], [5, 2, 4, 9], "IFA")

    assert (row["pairs"], row["wins"], row["ties"], row["losses"]) == (3, 2, 1, 0)


def test_verdicts_follow_the_corrected_p_and_say_when_pairs_are_too_few():
    six, five = np.arange(1.0, 7), np.arange(1.0, 6)
    rows = [
        compare_pairs(six, 0 * six, "F1"),
        compare_pairs(six, 0 * six, "PF"),
        compare_pairs(five, 0 * five, "AUC"),
        compare_pairs([], [], "Popt"),
        compare_pairs(six, 0 * six, "MCC"),
        compare_pairs(six, six, "MCC"),
    ]

    table = judged(rows, keys=["measure"], family=["measure"])

    assert table["p_adjusted"][[0, 4]].tolist() == [2 / 64, 4 / 64]
    assert table["verdict"].tolist() == [
        "better",
        "worse",
        *["too few pairs"] * 2,
        *["no significant difference"] * 2,
    ]


def test_latex_keeps_names_as_text():
    text = latex_table(pd.DataFrame({"PII@20%": [0.5], "name": ["[my_net] & \\input{x}"]}), "50% off")

    assert r"PII@20\% & name \\" in text
    assert r"$0.500$ & {[}my\_net] \& \textbackslash{}input\{x\} \\" in text
    assert r"\caption{50\% off}" in text


def test_a_reversed_ranking_of_features_is_the_largest_shift():
    before = np.array([4.0, 3, 2, 1, 0])

    assert ranking_shift(before, before) == pytest.approx(
        {"top_changed": 0, "top3_kept": 1, "rank_correlation": 1}
    )
    assert ranking_shift(before, np.array([1.0, 2, 3, 4, 0])) == pytest.approx(
        {"top_changed": 1, "top3_kept": 2 / 3, "rank_correlation": -1}
    )


@pytest.mark.parametrize(
    ("shifts", "ranks"),
    [
        ([0, 0.3, 0.7, 0.9, 1.4, 5], [4, 4, 3, 3, 2, 1]),
        ([0, 0.1, 0.2, 2, 2.4, 2.5], [3, 3, 3, 2, 1, 1]),
        ([0, 0.44, 0.89], [2, 2, 1]),
    ],
)
def test_scott_knott_ranks_are_those_of_the_authors_r_package(shifts, ranks):
    found = scott_knott_esd({shift: np.array([-3, -1, 0, 1, 3]) + shift for shift in shifts})

    assert [found[shift] for shift in shifts] == ranks


def test_an_interval_counts_projects_where_there_are_several():
    values = np.random.default_rng(0).random((4, 5))

    def student(sample):
        return pytest.approx(tuple(stats.ttest_1samp(sample, 0).confidence_interval()))

    assert confidence_interval(values.ravel(), np.repeat(list("abcd"), 5)) == student(values.mean(axis=1))
    assert confidence_interval(values[0], ["a"] * 5) == student(values[0])


def test_the_paper_table_marks_the_best_mean_whichever_way_is_better():
    results = pd.DataFrame(
        {"project": "p", "method": ["a_1"] * 2 + ["b"] * 2} | dict.fromkeys(MEASURES, (0.9, 1, 0.1, 0.1))
    )
    results["MCC"] = np.nan

    text = means_table(ranked_means(results), ["AUC", "PF", "MCC"], "Means.")

    assert r"a\_1 & $\mathbf{0.950}^{1}$ & $0.950^{2}$ & -- \\" in text
    assert r"b & $0.100^{2}$ & $\mathbf{0.100}^{1}$ & -- \\" in text
    assert "[0.315, 1.000]" in text
