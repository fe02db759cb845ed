from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cpdp
from cpdp.contract import pooled
from cpdp.learners import FittedLearner
from cpdp.methods.local import Where
from cpdp.transforms import medians, percentiles, signed_log

EVERY_METHOD = [
    *cpdp.METHODS,
    *cpdp.LEARNERS,
    "easc:rf",
    cpdp.Prepared("lr"),
    make_pipeline(StandardScaler(), RidgeClassifier()),
]


@pytest.fixture
def training(make_release):
    return [make_release(1, "ant"), make_release(2, "bee")]


@pytest.mark.parametrize("wanted", EVERY_METHOD, ids=lambda wanted: str(wanted)[:20])
def test_changing_the_targets_labels_changes_no_prediction(wanted, make_release, training):
    target = make_release(3, "cat")
    target = target.take([*range(40), *range(10)])
    relabelled = replace(target, labels=np.random.default_rng(0).permutation(~target.labels))

    def predictions_for(target):
        made = []

        def recording(function, tasks):
            made.extend(map(function, tasks))
            return made

        cpdp.cross_project([target, *training], cpdp.make_methods([wanted]), mapper=recording)
        return made[0][0][0]

    first, second = predictions_for(target), predictions_for(relabelled)

    assert len(first.order) == len(target)
    for part in ("score", "defective", "order"):
        np.testing.assert_array_equal(getattr(first, part), getattr(second, part))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wanted", EVERY_METHOD, ids=lambda wanted: str(wanted)[:20])
def test_awkward_columns_still_give_a_sound_prediction(wanted, make_release):
    def awkward(release):
        features = release.features.copy()
        features[::7, 1], features[3, 2], features[4, 2] = np.nan, 1e300, np.inf
        empty, constant, negative = np.full(40, np.nan), np.ones(40), -release.features[:, 1]
        loc = np.where(release.loc == release.loc.min(), 0, release.loc)
        return replace(release, features=np.column_stack([features, empty, constant, negative]), loc=loc)

    *training, target = (awkward(make_release(seed, f"p{seed}")) for seed in range(4))

    prediction = clone(cpdp.make_method(wanted)).fit(training).predict(target.without_labels())

    area = cpdp.measure(prediction, target)["AUC"]
    assert np.isfinite(prediction.score).all()
    assert area < 0.3 if wanted == "manual-up" else area > 0.65


def test_one_overflowed_value_does_not_flatten_naive_bayes(make_release, training):
    target = make_release(3)
    training[0].features[0, 2] = 2**32

    assert cpdp.measure(cpdp.EASC().fit(training).predict(target), target)["F1"] > 0.6


def test_medians_pass_over_gaps_and_logarithms_keep_the_sign():
    features = np.array([[1, 9, np.nan], [2, np.nan, np.nan], [7, 1, np.nan], [4, 5, np.nan]])

    assert medians(features).tolist() == [3, 5, 0]
    assert signed_log(np.array([1 - np.e, 0, np.e - 1])) == pytest.approx([-1, 0, 1])


def test_the_manual_methods_call_half_defective_rounded_down():
    target = cpdp.Modules(np.zeros((5, 0)), [30, 10, 50, 20, 40])

    assert cpdp.ManualDown().fit().predict(target).defective.tolist() == [0, 0, 1, 0, 1]
    assert cpdp.ManualUp().fit().predict(target).defective.tolist() == [0, 1, 0, 1, 0]


def test_tuned_manual_up_takes_the_defective_group_first_and_each_from_the_smallest(make_release, training):
    target = make_release(3)

    prediction = cpdp.TunedManualUp().fit(training).predict(target)

    inspected = list(zip(~prediction.defective[prediction.order], target.loc[prediction.order], strict=True))
    assert inspected == sorted(inspected)
    assert 0 < prediction.defective.sum() < len(target)


def test_camargo_cruz_equals_a_tree_fitted_to_training_data_moved_to_the_target(make_release, training):
    target = make_release(3)
    target = replace(target, features=target.features * 3.3)
    features, labels = pooled(training)
    features, wanted = signed_log(features), signed_log(target.features)
    moved = features + np.median(wanted, axis=0) - np.median(features, axis=0)

    score = cpdp.CamargoCruz09().fit(training).predict(target).score

    np.testing.assert_allclose(score, FittedLearner("c45", moved, labels, 0).probability(wanted))


@pytest.mark.parametrize("scales", [(2, 3, 5), (1, 0, 1), (1, -2, 1)])
def test_watanabe_equals_a_tree_fitted_to_releases_scaled_to_the_target(scales, make_release, training):
    target = make_release(3)
    target = replace(target, features=target.features * scales)
    scaled = [each.features * target.features.mean(axis=0) / each.features.mean(axis=0) for each in training]
    tree = FittedLearner("c45", np.concatenate(scaled), pooled(training)[1], 0)

    score = cpdp.Watanabe08().fit(training).predict(target).score

    np.testing.assert_allclose(score, tree.probability(target.features))


def test_turhan_learns_from_the_neighbours_alone():
    near, far = np.arange(10.0), np.arange(1000.0, 1100)
    training = cpdp.Release(np.append(near, far)[:, None], np.ones(110), [1] * 10 + [0] * 100)

    prediction = cpdp.Turhan09("lr").fit([training]).predict(cpdp.Modules([[4.0]], [1]))

    assert prediction.score.tolist() == [1]


def test_where_sends_a_training_row_to_its_own_cluster_and_an_outlier_to_the_nearest():
    points = np.random.default_rng(0).lognormal(size=(900, 4))

    clusters = Where(points, seed=0)

    assert len(clusters.members) > 3
    assert min(map(len, clusters.members)) >= 5
    kept = np.concatenate(clusters.members)
    own = np.repeat(range(len(clusters.members)), list(map(len, clusters.members)))
    assert (clusters.assign(points[kept]) == own).mean() > 0.95
    assert clusters.assign(np.array([[1e6, -1e6, 0, 0]]))[0] in own


def test_menzies_gives_hard_scores_only_under_the_paper_protocol(make_release, training):
    def scores(protocol):
        return set(
            cpdp.make_method("menzies11", protocol=protocol).fit(training).predict(make_release(3)).score
        )

    assert scores("paper") == {0, 1}
    assert len(scores("standard")) > 2


@pytest.mark.parametrize("budget", [0.2, 0.5])
def test_triage_opens_its_budget_with_the_likeliest_modules(budget, make_release, training):
    target = make_release(3, rows=200)

    prediction = cpdp.Triage(budget).fit(training).predict(target)

    within = prediction.order[target.effort[prediction.order].cumsum() <= budget * target.effort.sum()]
    assert len(within) > 10
    assert (np.diff(prediction.probability[within]) <= 0).all()


def test_triage_explains_itself_after_training_on_one_project_with_gaps(make_release):
    young = make_release(2, name="1.1")
    earlier = [make_release(1, rows=200), replace(young, labels=np.zeros(40))]
    target = make_release(3)
    target.features[0, 1] = np.nan

    triage = cpdp.Triage().fit(earlier)
    contributions, probability = triage.contributions(target), triage.predict(target).probability

    np.testing.assert_allclose(
        contributions.sum(axis=1) + triage.intercept_, np.log(probability / (1 - probability))
    )
    assert contributions[0, 1] == 0
    assert np.abs(contributions).mean(axis=0).argmin() == 2


def test_triage_is_blind_to_the_units_of_a_release(make_release, training):
    target, triage = make_release(3), cpdp.Triage().fit(training)

    in_other_units = replace(target, features=target.features**2 * 1000)

    np.testing.assert_array_equal(triage.predict(target).score, triage.predict(in_other_units).score)


def test_triage_refuses_training_data_without_a_defect(make_release):
    with pytest.raises(cpdp.CpdpError, match="both defective and clean"):
        cpdp.Triage().fit([replace(make_release(1), labels=np.zeros(40))])


@given(
    st.lists(
        st.lists(st.sampled_from([-2.5, -1, -0.0, 0, 1e-9, 3, np.nan]), min_size=4, max_size=4), min_size=1
    )
)
def test_the_blind_order_shuffles_the_rows_as_sorted_column_by_column(rows):
    cells = np.array(rows)
    release = cpdp.Release(cells[:, :2], cells[:, 2] > 0, cells[:, 3] > 0)

    by_content = np.lexsort((release.labels, release.loc, *release.features.T))

    assert release.blind_order(5).tolist() == np.random.default_rng(5).permutation(by_content).tolist()


@given(st.lists(st.lists(st.sampled_from([-1, 0, 0.5, 3, np.nan]), min_size=2, max_size=2), min_size=1))
def test_percentiles_are_mean_ranks_among_the_known_values(rows):
    features = np.array(rows, dtype=float)

    ranks = rankdata(features, axis=0, nan_policy="omit")

    np.testing.assert_array_equal(percentiles(features), (ranks - 0.5) / (~np.isnan(features)).sum(axis=0))


def test_methods_that_share_a_task_give_what_they_give_apart(monkeypatch):
    random = np.random.default_rng(0)
    releases = [
        cpdp.Release(random.random((30, 3)), random.integers(1, 99, 30), np.arange(30) % 3 == 0, project)
        for project in "abc"
    ]
    methods = cpdp.make_methods("triage,nb,manual-down")
    apart = cpdp.cross_project(releases, methods)
    monkeypatch.setattr("cpdp.experiments.benchmark._FOLDS_THAT_FILL_THE_WORKERS", 1)
    assert cpdp.cross_project(releases, methods).predictions.equals(apart.predictions)
