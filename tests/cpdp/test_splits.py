"""`benchmark` within a project's past, and with `--train`."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import cpdp
import labelkit
from tests.support.repos import RepoBuilder
from tests.support.shop import java

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1"


def training_of(dataset, **options):
    """All that each fit was given, by the name of the release that it was then asked about."""
    seen = {}

    class Spy(cpdp.ManualDown):
        def fit(self, training):
            self.rows_ = pd.concat(each.frame().assign(size=each.loc, bug=each.labels) for each in training)
            return self

        def predict(self, target):
            seen[target.index[0][1]] = self.rows_
            return super().predict(target)

    result = labelkit.benchmark(dataset, methods=[Spy()], jobs=1, **options)
    return seen, result


def buggy(rows, release):
    own = rows.xs(release, level="release")
    return sorted(
        int(name.split("Part")[1].split(".")[0]) for name in own[own["bug"]].index.get_level_values("module")
    )


def parts(numbers, body):
    return {f"src/Part{n}.java": java(f"Part{n}", body.format(n + 2)) for n in numbers}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """All bugs are there from 1.0 on. Six are fixed before each later release, and six after the last."""
    repo = RepoBuilder(tmp_path_factory.mktemp("past") / "shop")
    repo.commit("Start", parts(range(30), "x / ({} - x)"), tag="v1.0")
    for step in range(3):
        for n in range(6 * step, 6 * step + 6):
            repo.commit(f"Fix the crash in part {n}", parts([n], "x / ({} + x)"))
        repo.commit("Describe it", {"README": str(step)}, tag=f"v1.{step + 1}" if step < 2 else None)
    repo.commit("Describe it again", {"README": "A shop."}, date="2022-01-01")
    return repo


@pytest.fixture(scope="module")
def mined(shop, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return labelkit.mine(shop, jobs=1, output=tmp_path_factory.mktemp("out") / "shop")


def test_earlier_releases_train_with_the_labels_known_when_the_target_was_released(mined):
    seen, result = training_of(mined.output)

    assert mined.data.query("release == '1.0'")["bug"].sum() == 18
    assert list(seen) == ["1.1", "1.2"]
    assert buggy(seen["1.1"], "1.0") == list(range(6))
    assert (buggy(seen["1.2"], "1.0"), buggy(seen["1.2"], "1.1")) == (list(range(12)), list(range(6, 12)))
    assert result.predictions.groupby("release")["bug"].sum().to_dict() == {"1.1": 12, "1.2": 6}
    assert (result.split, result.hindsight, result.warnings) == ("release", [], [])
    assert "labels known by then" in result.headline


def test_training_gets_just_what_mining_on_that_day_would_have_given(shop, mined):
    then = labelkit.mine(shop, until="2020-01-08", keep_young=True, jobs=1).data.set_index("module")

    rows = training_of(mined)[0]["1.1"].droplevel(["project", "release"]).loc[then.index]

    features = list(rows.columns.drop(["size", "bug"]))
    np.testing.assert_array_equal(rows[features], then[features].astype(float))
    assert rows["bug"].tolist() == (then["bug"] > 0).tolist()


def test_no_label_or_feature_from_after_a_release_reaches_its_training(mined, tmp_path):
    altered = shutil.copytree(mined.output, tmp_path / "shop")
    bugs = pd.read_csv(altered / "bugs.csv", dtype=str)
    known = bugs[bugs["fixed"] < "2020-01-09"]
    # Every other module turns out to be buggy on the very day of 1.1, and all later rows change.
    late = pd.DataFrame(
        {"release": "1.0", "module": list(parts(range(30), "")), "fix": "f", "fixed": "2020-01-09"}
    )
    pd.concat([known, late]).to_csv(altered / "bugs.csv", index=False)
    for file in (altered / "data").iterdir():
        rows = pd.read_csv(file)
        later = rows.assign(loc=rows["loc"] * 7, commits=99, bug=(rows["bug"] == 0) * 1)
        (rows.assign(bug=1) if "1.0" in file.name else later).to_csv(file, index=False)

    pd.testing.assert_frame_equal(training_of(altered)[0]["1.1"], training_of(mined.output)[0]["1.1"])


def test_releases_follow_their_dates_and_not_their_versions(mined, tmp_path):
    folder = shutil.copytree(mined.output, tmp_path / "shop")
    summary = json.loads((folder / "summary.json").read_text())
    summary["releases"][1]["date"] = "2021-01-01"
    (folder / "summary.json").write_text(json.dumps(summary))

    seen, _ = training_of(folder)

    trained = {target: set(rows.index.get_level_values("release")) for target, rows in seen.items()}
    assert trained == {"1.2": {"1.0"}, "1.1": {"1.0", "1.2"}}


def test_a_folder_of_format_1_has_its_dates_in_the_evidence(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "mine", tmp_path / "shop")
    dates = json.loads((folder / "evidence.json").read_text())["commits"]
    bugs = pd.read_csv(folder / "bugs.csv", dtype=str)
    known = bugs[[dates[fix]["date"] < "2021-09-13" for fix in bugs["fix"]]]

    seen, result = training_of(folder)

    rows = seen["1.2"].query("bug").reset_index()
    assert set(zip(rows["release"], rows["module"], strict=True)) == set(
        zip(known["release"], known["module"], strict=True)
    )
    assert 0 < len(known) < len(bugs.query("release != '1.2'"))
    assert result.hindsight == []


def test_data_without_dates_trains_on_final_labels_and_says_so_once(write_releases, projects):
    seen, result = training_of(write_releases(projects), split="release")

    assert result.results[["project", "release"]].to_numpy().tolist() == [
        [p, "1.10"] for p in ("ant", "bee", "cat")
    ]
    assert seen["1.10"]["bug"].sum() == projects["cat/cat-1.9.csv"]["bug"].sum()
    assert len(result.warnings) == 1
    assert "ant, bee, cat does not say when each bug was fixed" in result.warnings[0]
    assert "their final labels" in result.headline


def test_a_buggy_row_without_a_date_never_trains_as_buggy(mined, tmp_path):
    folder = shutil.copytree(mined.output, tmp_path / "shop")
    bugs = pd.read_csv(folder / "bugs.csv", dtype=str)
    bugs[bugs["module"] != "src/Part0.java"].to_csv(folder / "bugs.csv", index=False)

    seen, result = training_of(folder)

    assert buggy(seen["1.1"], "1.0") == [1, 2, 3, 4, 5]
    assert "count as clean in training: 1." in result.warnings[0]


def test_evaluate_names_a_command_that_works_on_consistent_data(cli, mined):
    refusal = cli("evaluate", mined.output)

    command = shlex.split(refusal.stderr.split("`")[1])
    assert refusal.exit_code == 2
    assert command[-2:] == ["--split", "release"]
    assert cli(*command[1:], "--methods", "triage").exit_code == 0


def test_evaluate_speaks_of_hindsight_only_where_the_dates_show_it(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "mine", tmp_path / "shop")
    late = labelkit.evaluate(folder, methods="nb").warnings
    pd.read_csv(folder / "bugs.csv", dtype=str).assign(fixed="2021-06-01").to_csv(
        folder / "bugs.csv", index=False
    )

    assert "In 2 of 2 pairs" in late[-1]
    assert labelkit.evaluate(folder, methods="nb").warnings == []


def commits(seed, count=400):
    """Two commits a day. A bug shows itself within 40 days."""
    random = np.random.default_rng(seed)
    added, dates = (
        np.ceil(random.lognormal(3, 1, count)),
        pd.date_range("2020-01-01 06:00", periods=count, freq="12h", tz="UTC"),
    )
    bug = np.log(added) + random.normal(0, 0.7, count) > 3.5
    known = pd.Series(dates + pd.to_timedelta(random.integers(1, 960, count), "h")).where(bug)
    ids = [random.bytes(20).hex() for _ in range(count)]
    columns = {"commit": ids, "date": dates, "la": added, "ld": random.integers(9, size=count), "nf": 1}
    return pd.DataFrame(columns | {"bug": bug * 1, "known_since": known})


def test_commits_are_tested_period_by_period_on_what_was_known_before(write_releases):
    history = commits(0)

    seen, result = training_of(
        write_releases({"shop/shop-commits.csv": history.sample(frac=1, random_state=0)})
    )

    assert result.split == "time"
    assert list(seen) == ["2020-02-20..2020-04-09", "2020-04-10..2020-05-29", "2020-05-30..2020-07-18"]
    for period, rows in seen.items():
        earlier = history[history["date"] < period[:10]].set_index("commit")
        labels = rows["bug"].droplevel(["project", "release"])
        assert labels.to_dict() == (earlier["known_since"] < period[:10]).to_dict()
        assert labels.sum() < earlier["bug"].sum()
    tested = result.predictions.merge(history, on="commit")
    assert len(tested) == 300
    assert (tested["effort"] == tested["la"] + tested["ld"] + 1).all()
    assert result.features.used == ["la", "ld", "nf"]
    assert "20% of the changed lines" in result.headline


@pytest.mark.parametrize("seed", range(3))
def test_no_label_or_feature_from_after_a_period_began_reaches_its_training(seed, write_releases):
    history, other, start = commits(seed), commits(seed + 9), "2020-04-10"
    altered = history.copy()
    later, unknown = history["date"] >= start, ~(history["known_since"] < start)
    altered.loc[later, ["commit", "la", "ld"]] = other.loc[later, ["commit", "la", "ld"]]
    altered.loc[unknown, "bug"] = other["bug"]
    altered.loc[unknown, "known_since"] = pd.Timestamp(start, tz="UTC")

    first, second = (
        training_of(write_releases({"shop/shop-commits.csv": rows}, name))[0][f"{start}..2020-05-29"]
        for name, rows in (("a", history), ("b", altered))
    )

    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("set/ant", {"split": "project"}, "only ant.*--split release"),
        ("set/ant/ant-1.9.csv", {}, "nothing earlier.*--train"),
        ("set", {"split": "time"}, "`date` column.*--split release"),
        ("set", {"split": "releases"}, "Choose one of project, release, time"),
        ("commits", {"split": "release"}, "Use --split time"),
        ("gap", {}, "line 3 has no date"),
        ("set", {"seeds": 0}, "--seeds is 0"),
        ("set", {"train": "set", "split": "release"}, "Give one of them"),
        ("set/ant", {"train": "set"}, "never tested on a project that it was trained on"),
        ("set", {"train": "commits"}, "share no name.*--features"),
        ("set", {"train": "commits", "features": "loc"}, "--train has no feature 'loc'"),
        ("set", {"train": "commits", "features": "loc=bug"}, "cannot be a feature of --train"),
        ("set", {"train": "commits", "train_label": "fault"}, "--train: .*--train-label"),
    ],
)
def test_what_cannot_be_split_names_the_way_forward(
    source, options, message, write_releases, projects, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    history = commits(0, 50)
    write_releases(projects)
    write_releases({"shop-commits.csv": history}, "commits")
    write_releases(
        {"shop-commits.csv": history.assign(date=history["date"].where(history.index != 1))}, "gap"
    )

    with pytest.raises(labelkit.InputError, match=message):
        labelkit.benchmark(source, methods="manual-up", **options)


def test_another_set_trains_once_and_its_projects_are_not_tested(write_releases, projects, make_frame):
    # bee is there under its name, and cat under another, with other paths.
    cat = projects["cat/cat-1.10.csv"] = projects["cat/cat-1.9.csv"]
    theirs = {
        "BEE/bee-1.0.csv": make_frame(7),
        "feline/feline-2.csv": cat.assign(module="core\\" + cat["module"]),
    }
    theirs = {
        path: rows.rename(columns={"wmc": "WMC."}).drop(columns="noise") for path, rows in theirs.items()
    }

    seen, result = training_of(write_releases(projects), train=write_releases(theirs, "theirs"))

    assert set(result.results["project"]) == {"ant"}
    assert set(seen["1.9"].index.get_level_values("project")) == {"BEE", "feline"}
    assert list(seen["1.9"]) == ["loc", "wmc", "size", "bug"]
    assert result.summary["skipped"]["projects"] == {
        "bee": "the training set has this project too",
        "cat": "40 of its modules are in the training set's feline",
    }
    assert result.summary["training"]["columns"] == {"loc": "loc", "wmc": "WMC."}
    assert "2 of 3" in result.warnings[1] and "'wmc' with its 'WMC.'" in result.warnings[1]


def test_features_of_other_names_are_paired_by_the_user(cli, write_releases, projects, make_frame):
    names = {"loc": "size", "wmc": "SumCyclomatic", "noise": "wmc", "bug": "faults found"}
    theirs = write_releases({"dog/dog-1.csv": make_frame(7, 200).rename(columns=names)}, "theirs")
    columns = ["--train-label", "faults found", "--train-effort", "size", "--features", "wmc = sumcyclomatic"]

    run = cli("benchmark", write_releases(projects), "--train", theirs, *columns, "--methods", "lr", "--json")

    summary = json.loads(run.stdout)
    assert summary["training"]["columns"] == {"wmc": "SumCyclomatic"}
    assert summary["means"]["lr"]["AUC"] > 0.9


def test_seeds_repeat_the_single_runs_and_count_each_release_once(write_releases, projects):
    folder = write_releases(projects)

    both = labelkit.benchmark(folder, methods="rf,manual-up", seed=3, seeds=2)
    singles = [labelkit.benchmark(folder, methods="rf,manual-up", seed=seed).results for seed in (3, 4)]

    assert not singles[0].equals(singles[1])
    pd.testing.assert_frame_equal(
        both.runs.query("seed == 4").drop(columns="seed").reset_index(drop=True), singles[1]
    )
    assert both.results["AUC"].tolist() == pytest.approx((singles[0]["AUC"] + singles[1]["AUC"]) / 2)
    assert both.comparison["pairs"].max() == 6
    assert both.predictions["seed"].value_counts().to_dict() == {3: 240, 4: 240}
    assert "runs.csv" in dict(both.files())


def test_the_written_predictions_give_the_written_auc(write_releases, projects, tmp_path):
    projects["ant/ant-1.9.csv"].loc[0, "module"] = '=cmd|"a,b"'

    result = labelkit.benchmark(write_releases(projects), methods="nb,manual-up", output=tmp_path / "out")

    written = pd.read_csv(tmp_path / "out/predictions.csv", dtype={"release": str})
    assert list(written) == ["project", "release", "module", "effort", "bug", "nb", "manual-up"]
    assert written.loc[0, "module"] == './=cmd|"a,b"'
    own = written.query("project == 'bee' and release == '1.9'").merge(
        projects["bee/bee-1.9.csv"], on="module"
    )
    assert (own["bug_x"] == own["bug_y"]).all() and (own["manual-up"] == -own["loc"] - 1).all()
    for row in result.results.itertuples():
        own = written[(written["project"] == row.project) & (written["release"] == row.release)]
        assert roc_auc_score(own["bug"], own[row.method]) == pytest.approx(row.AUC)


def test_a_large_training_set_is_sampled_evenly_and_every_target_row_is_tested(write_releases, projects):
    seen, result = training_of(write_releases(projects), train_rows=100)

    assert seen["1.9"].groupby(["project", "release"]).size().tolist() == [25] * 4
    assert len(result.predictions) == 240
    assert "3 of 3 training sets have over 100 rows (up to 160)" in result.warnings[-1]


def test_lists_and_dicts_of_results_are_data_sets(mined, write_releases, projects, tmp_path):
    ant = write_releases(projects) / "ant"

    listed = labelkit.benchmark([mined, ant], methods="manual-up", split="release")
    named = labelkit.clean({"one": mined, "two": mined}, output=tmp_path / "both")

    assert (listed.results["project"].tolist(), listed.hindsight) == (["ant", "shop", "shop"], ["ant"])
    assert named.data.groupby("project").size().to_dict() == {"one": 90, "two": 90}
    assert set(labelkit.load(tmp_path / "both")["project"]) == {"one", "two"}
    with pytest.raises(labelkit.InputError, match=r"hold a project shop.*dict"):
        labelkit.benchmark([mined, mined])
    with pytest.raises(labelkit.InputError, match="inside the input"):
        labelkit.benchmark([mined, ant], output=ant / "out")


def test_functions_are_dated_one_by_one(shop):
    seen, result = training_of(labelkit.mine(shop, level="method", jobs=1))

    known = seen["1.1"].query("bug").reset_index()
    assert sorted(known["function"]) == [f"Part{n}.total" for n in range(6)]
    assert list(result.predictions)[:4] == ["project", "release", "module", "function"]
    assert "defective functions" in result.headline


def test_a_mined_release_without_rows_is_passed_over(mined, write_releases, projects, tmp_path):
    folder = shutil.copytree(mined.output, tmp_path / "shop")
    file = folder / "data/shop-1.1.csv"
    file.write_text(file.read_text().partition("\n")[0] + "\n")

    for options in ({}, {"train": write_releases(projects)}):
        result = labelkit.benchmark(
            folder, methods="triage,lr", output=tmp_path / "out", overwrite=True, **options
        )

        assert result.summary["skipped"]["releases"]["shop 1.1"].startswith("0 defective and 0 clean")
        assert result.results["release"].iloc[-1] == "1.2"
