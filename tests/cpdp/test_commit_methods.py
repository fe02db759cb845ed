"""The methods for commits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import cpdp
import labelkit
from cpdp.commit_risk import CommitRisk, scaled

NAMES = ["la", "ld", "nf", "nuc", "exp"]


def commits(seed, count=600):
    """Large changes by newcomers bring the bugs in."""
    dice = np.random.default_rng(seed)
    features = np.floor(dice.lognormal([3, 2, 1, 2, 3], 1.2, (count, len(NAMES))))
    log_odds = np.log1p(features[:, 0]) - 1.2 * np.log1p(features[:, 4]) - 1
    labels = dice.random(count) < 1 / (1 + np.exp(-log_odds))
    return cpdp.Release(features, features[:, :2].sum(axis=1), labels, feature_names=NAMES)


def predicted(name, training, target):
    return cpdp.make_method(name, level="commit").fit([training]).predict(target.without_labels())


def test_triage_learns_what_lines_added_cannot_tell():
    training, target = commits(0), commits(1)
    made = {name: predicted(name, training, target) for name in cpdp.COMMIT_METHODS}
    scores = {name: cpdp.measure(prediction, target) for name, prediction in made.items()}
    assert (np.diff(target.column("la")[made["lapredict"].order]) <= 0).all()
    assert scores["triage"]["AUC"] > scores["lapredict"]["AUC"] + 0.04
    assert scores["ealr"]["CostEffort@20%"] > scores["lapredict"]["CostEffort@20%"]
    assert made["triage"].probability.mean() == pytest.approx(target.labels.mean(), abs=0.04)


def test_ealr_does_not_see_the_lines_changed_and_columns_go_by_name():
    training, target = commits(0), commits(1)
    resized = replace(target, features=target.features * [7, 3, 1, 1, 1])
    np.testing.assert_array_equal(
        predicted("ealr", training, target).score, predicted("ealr", training, resized).score
    )
    theirs = [
        replace(one, features=one.features[:, ::-1], feature_names=[f"kamei_{name}" for name in NAMES[::-1]])
        for one in (training, target)
    ]
    for name in cpdp.COMMIT_METHODS:
        assert predicted(name, *theirs).score == pytest.approx(predicted(name, training, target).score)


def test_with_plenty_of_commits_the_fit_is_plain_logistic_regression():
    data = commits(2, 2000)
    plain = LogisticRegression(C=1e9, tol=1e-8, max_iter=1000).fit(scaled(data.features), data.labels)
    ours = CommitRisk.fit(data.features, NAMES, data.labels, importance=1e5)
    assert [*ours.weights, ours.intercept] == pytest.approx([*plain.coef_[0], *plain.intercept_], abs=0.01)


def test_benchmark_takes_them_for_commits_and_refuses_them_for_files(make_release):
    data = commits(0, 300)
    frame = pd.DataFrame(data.features, columns=NAMES).assign(
        commit=[f"{n:040x}" for n in range(300)],
        date=pd.date_range("2020-01-01", periods=300),
        bug=data.labels,
    )
    result = labelkit.benchmark(frame, jobs=1)
    assert list(result.means.index[:3]) == ["triage", "lapredict", "ealr"]
    assert isinstance(cpdp.make_method("triage", level="commit"), cpdp.CommitTriage)
    with pytest.raises(cpdp.CpdpError, match="lapredict is for commits"):
        cpdp.make_method("lapredict").fit([make_release(1)])
