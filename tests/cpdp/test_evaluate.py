import json

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cpdp
import labelkit
from cpdp.methods import prepared


def first_releases(frames, count):
    return dict(list(frames.items())[:count])


def spy_on_sizes():
    """A method that notes how many rows it is fitted on and shown."""
    sizes = {"fit": [], "predict": []}

    class Spy(cpdp.ManualDown):
        def fit(self, training):
            sizes["fit"].append((sum(map(len, training)), sum(int(each.labels.sum()) for each in training)))
            return self

        def predict(self, target):
            sizes["predict"].append(len(target))
            return super().predict(target)

    return Spy(), sizes


def test_the_command_finds_planted_noise_and_says_so(cli, write_releases, audited, tmp_path):
    run = cli("evaluate", write_releases(audited), "--methods", "lr", "-o", "out")

    results = pd.read_csv(tmp_path / "out/results.csv")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert run.exit_code == 0
    assert list(results) == ["train", "test", "regime", "view", "method", *cpdp.MEASURES]
    assert len(results) == 7 * 4 * 2
    assert results.loc[0, ["train", "test"]].tolist() == ["shop/shop-1.0.csv", "shop/shop-1.1.csv"]
    assert "Noisy test labels understate F1" in run.stdout
    assert summary["verdicts"]["F1"]["NC against NN"] == {"lr": "better"}
    assert summary["warnings"] == []


def test_no_test_row_reaches_smote_cfs_or_scaling(write_releases, audited, monkeypatch):
    frames = first_releases(audited, 2)
    frames["shop/shop-1.1.csv"][["loc", "wmc", "noise"]] += 1e9
    largest = {}

    def watch(owner, name, position):
        original = getattr(owner, name)

        def watched(*arguments, **options):
            largest[name] = max(largest.get(name, 0), np.max(arguments[position]))
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(SMOTE, "fit_resample", 1)
    watch(prepared, "select_features", 0)
    watch(prepared, "medians", 0)
    watch(StandardScaler, "fit", 1)

    labelkit.evaluate(write_releases(frames), methods="lr,nb,svm,mlp", jobs=1)

    assert set(largest) == {"fit_resample", "select_features", "medians", "fit"}
    assert max(largest.values()) < np.log(1e6)


def test_no_column_derived_from_the_label_becomes_a_feature(write_releases, audited):
    frames = {
        path: frame.assign(bugDensity=frame["bug"] / frame["loc"], RealBugCount=frame["bug"] * 2)
        for path, frame in first_releases(audited, 3).items()
    }

    leaky = labelkit.evaluate(write_releases(frames, "leaky"), methods="lr", label="bug")
    honest = labelkit.evaluate(write_releases(first_releases(audited, 3)), methods="lr")

    assert leaky.summary["features"]["used"] == ["loc", "wmc", "noise"]
    assert {"bugDensity", "RealBugCount", "isInconsistentLabel"} <= set(leaky.summary["features"]["left_out"])
    pd.testing.assert_frame_equal(leaky.results, honest.results)


def test_each_version_of_the_training_set_is_fitted_once_without_its_na_rows(write_releases, audited):
    frames = first_releases(audited, 2)
    train = frames["shop/shop-1.0.csv"]
    train.loc[train.query("isInconsistentLabel == 'NO' and bug == 0").index[:3], "isInconsistentLabel"] = "NA"
    spy, sizes = spy_on_sizes()

    result = labelkit.evaluate(write_releases(frames), methods=[spy], jobs=1)

    noisy, cleaned, control = sizes["fit"]
    assert (noisy, cleaned) == ((57, 13), (49, 13))
    assert control[0] == 49
    assert control[1] < 13
    assert sorted(sizes["predict"]) == [52, 52, 52, 60]
    assert result.summary["skipped"]["rows"] == {"the verdict is NA": 3}


def test_a_training_set_without_inconsistencies_is_fitted_once_for_all_regimes(write_releases, audited):
    frames = first_releases(audited, 2)
    frames["shop/shop-1.0.csv"]["isInconsistentLabel"] = "NO"
    spy, sizes = spy_on_sizes()

    result = labelkit.evaluate(write_releases(frames), methods=[spy], jobs=1)

    assert len(sizes["fit"]) == 1
    assert "no training set has an inconsistent label" in result.headline
    assert "1 pair is too few" in result.headline


def test_the_changed_view_leaves_out_rows_that_a_forest_could_remember(write_releases, audited):
    train, test = first_releases(audited, 2).values()
    repeated = train[train["isInconsistentLabel"] == "NO"]
    new = test.assign(module="new/" + test["module"], bug=1 - test["bug"])[:12]
    frames = {"shop/shop-1.0.csv": train, "shop/shop-1.1.csv": pd.concat([repeated, new])}

    result = labelkit.evaluate(write_releases(frames), methods="rf")

    area = result.results.set_index(["regime", "view"])["AUC"]["CC"]
    assert result.pairs[["test_rows", "changed_rows"]].to_numpy().tolist() == [[64, 12]]
    assert area["all"] > 0.7 > 0.4 > area["changed"]


def test_code_hashes_decide_what_changed_where_they_are_known(make_release):
    before, consistent = make_release(1, rows=4), np.zeros(4, dtype=bool)
    after = cpdp.Release(before.features + np.array([[1], [0], [1], [0]]), before.loc, before.labels)
    train = cpdp.Audited("1.0", before, consistent, ["a", "b", "c", None])
    test = cpdp.Audited("1.1", after, consistent, ["a", "x", None, None])

    assert cpdp.Split("1.0", [train], [test]).changed_rows()[0].tolist() == [False, True, True, False]


def test_the_importance_ranking_shifts_to_the_feature_that_cleaning_reveals(write_releases, make_frame):
    frames = {}
    for minor in range(2):
        frame = make_frame(minor, rows=300)
        wrong = frame.index >= 60
        frame.loc[wrong, "bug"] = (frame["noise"] > 0.5) * 1
        frames[f"shop/shop-1.{minor}.csv"] = frame.assign(isInconsistentLabel=np.where(wrong, "YES", "NO"))

    result = labelkit.evaluate(write_releases(frames), methods="lr,manual-up")

    ranks = result.importance.set_index("feature")
    assert (ranks["rank_NC"].idxmin(), ranks["rank_CC"].idxmin()) == ("noise", "wmc")
    assert result.mean_shift[["method", "regime", "top_changed"]].to_numpy().tolist() == [
        ["lr", "CC", 1],
        ["lr", "control", 0],
    ]


def test_a_pair_that_cannot_be_evaluated_is_named_with_the_reason(write_releases, audited):
    audited["shop/shop-1.0.csv"]["bug"] = 0
    audited["shop/shop-1.7.csv"].pop("isInconsistentLabel")

    result = labelkit.evaluate(write_releases(audited), methods="nb")

    assert len(result.pairs) == 5
    assert result.summary["skipped"]["pairs"] == {
        "shop/shop-1.6.csv -> shop/shop-1.7.csv": "the test release has no isInconsistentLabel column",
        "shop/shop-1.0.csv -> shop/shop-1.1.csv": "the cleaned training set has 0 defective and 52 clean "
        "modules, and needs 2 of each",
    }


def test_a_pairs_file_is_read_as_people_type_it(write_releases, audited, tmp_path):
    pairs = tmp_path / "pairs.csv"
    pairs.write_text("Test;Train\n shop\\shop-1.3.csv ;./shop/shop-1.0.csv\n\n1.5;shop-1.0\n1.5;1.0\n")

    result = labelkit.evaluate(write_releases(audited), methods="nb", pairs=pairs)

    assert result.pairs["train"].tolist() == ["shop/shop-1.0.csv"] * 2
    assert result.pairs["test"].tolist() == ["shop/shop-1.3.csv", "shop/shop-1.5.csv"]

    pairs.write_text("train,test\n1.0,9.9\n")
    with pytest.raises(labelkit.InputError, match=r"line 2: '9\.9' is not in the data set"):
        labelkit.evaluate(tmp_path / "set", pairs=pairs)


def test_cross_project_runs_the_regimes_on_the_other_projects(write_releases, audited):
    frames = {
        f"{'ab'[at % 2]}/r-1.{at}.csv": frame for at, frame in enumerate(first_releases(audited, 4).values())
    }
    spy, sizes = spy_on_sizes()

    result = labelkit.evaluate(
        write_releases(frames), methods=["triage", "turhan09", spy], cross_project=True
    )

    assert [rows for rows, _ in sizes["fit"]] == [120, 104, 104] * 2
    assert set(result.results["train"]) == {"other projects"}
    assert len(result.results) == 4 * 4 * 2 * 3


def test_learners_run_without_lines_of_code_but_effort_aware_methods_do_not(write_releases, audited):
    folder = write_releases(
        {path: frame.drop(columns="loc") for path, frame in first_releases(audited, 2).items()}
    )

    results = labelkit.evaluate(folder, methods="nb").results

    assert results["AUC"].notna().all()
    assert results["Popt"].isna().all()
    with pytest.raises(labelkit.InputError, match="--effort"):
        labelkit.evaluate(folder, methods="easc")


def test_data_with_nothing_to_compare_points_the_way(cli, write_releases, audited, projects):
    cleaned = {path: frame.query("isInconsistentLabel == 'NO'") for path, frame in audited.items()}

    no_yes = cli("evaluate", write_releases(cleaned))
    unaudited = cli("evaluate", write_releases(projects, "unaudited"))

    assert no_yes.exit_code == unaudited.exit_code == 2
    assert all(hint in no_yes.stderr for hint in ("--labeller szz", "uncleaned", "benchmark"))
    assert "labelkit scan" in unaudited.stderr


def test_the_files_are_the_same_on_two_cores_and_for_rows_in_another_order(write_releases, audited):
    frames = first_releases(audited, 3)
    backwards = {path: frame[::-1] for path, frame in frames.items()}

    first = labelkit.evaluate(write_releases(frames, "a/set"), jobs=1)
    second = labelkit.evaluate(write_releases(backwards, "b/set"), jobs=2)

    assert dict(first.files()) == dict(second.files())
    assert first.summary | {"inputs": None} == second.summary | {"inputs": None}


def test_a_pipeline_may_ask_for_a_column_that_cfs_would_drop(write_releases, audited):
    own = make_pipeline(make_column_transformer(("passthrough", ["twin"])), LogisticRegression())

    frames = {path: rows.assign(twin=rows["wmc"]) for path, rows in first_releases(audited, 2).items()}

    result = labelkit.evaluate(write_releases(frames), methods=["lr", own])

    used = result.importance.dropna(subset="rank_CC").groupby("method")["feature"].agg(set)
    assert used["Pipeline"] == {"twin"}
    assert "twin" not in used["lr"]
