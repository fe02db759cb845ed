import json
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import cpdp
import labelkit


def test_the_command_writes_results_statistics_and_a_summary(cli, write_releases, projects, tmp_path):
    run = cli("benchmark", write_releases(projects), "--methods", "triage,manual-up,EASC:lr", "-o", "out")

    results = pd.read_csv(tmp_path / "out/results.csv", dtype={"release": str})
    comparison = pd.read_csv(tmp_path / "out/comparison.csv")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert run.exit_code == 0
    assert "standard protocol" in run.stdout
    assert list(results) == ["project", "release", "method", *cpdp.MEASURES]
    assert results["release"][:6].tolist() == ["1.9"] * 3 + ["1.10"] * 3
    assert results["method"][:3].tolist() == ["triage", "manual-up", "easc:lr"]
    assert (
        comparison.query("measure == 'AUC' and first == 'triage' and second == 'manual-up'")["wins"].item()
        == 6
    )
    assert summary["features"]["used"] == ["loc", "wmc", "noise"]
    assert r"CostEffort@20\%" in (tmp_path / "out/comparison.tex").read_text()


def test_only_other_projects_train_once_each_and_a_target_comes_without_labels(write_releases, projects):
    trained_on, targets = [], []

    class Spy(cpdp.ManualDown):
        def fit(self, training):
            trained_on.append([release.project for release in training])
            return self

        def predict(self, target):
            targets.append(target)
            return super().predict(target)

    labelkit.benchmark(write_releases(projects), methods=[Spy()], jobs=1)

    assert trained_on == [
        ["bee", "bee", "cat", "cat"],
        ["ant", "ant", "cat", "cat"],
        ["ant", "ant", "bee", "bee"],
    ]
    assert [hasattr(target, "labels") for target in targets] == [False] * 6


def test_a_release_with_few_defects_is_left_out_and_named(write_releases, projects):
    projects["cat/cat-1.9.csv"]["bug"] = [1] * 4 + [0] * 36

    result = labelkit.benchmark(write_releases(projects), methods="manual-up,manual-down")

    assert len(result.results) == 2 * 5
    assert result.summary["skipped"]["releases"]["cat 1.9"].startswith("4 defective and 36 clean")
    assert "under 6 releases" in result.headline


def test_any_classifier_joins_the_comparison_as_its_subject(write_releases, projects):
    own = make_pipeline(StandardScaler(), LogisticRegression())

    result = labelkit.benchmark(write_releases(projects), methods={"manual-up": "manual-up", "own": own})

    against = result.against(result.reference).set_index("measure").loc["AUC"]
    assert (against["first"], against["wins"], against["verdict"]) == ("own", 6, "better")
    assert against["r"] > 0
    assert not hasattr(own[-1], "coef_")


def test_a_class_in_the_current_folder_is_named_on_the_command_line(
    cli, write_releases, projects, monkeypatch
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    folder = write_releases(projects)
    (folder.parent / "own_tree.py").write_text("from sklearn.tree import DecisionTreeClassifier as Tree\n")

    run = cli("benchmark", folder, "--methods", "own_tree:Tree,easc:own_tree:Tree", "--json")

    assert list(json.loads(run.stdout)["means"]) == ["own_tree:Tree", "easc:own_tree:Tree"]


def test_a_failing_classifier_is_named_with_its_error(write_releases, projects):
    with pytest.raises(labelkit.InputError, match=r"LogisticRegression failed on the project ant .*'C'"):
        labelkit.benchmark(write_releases(projects), methods=[LogisticRegression(C=-1)])


def test_a_method_that_cannot_be_copied_is_told_why(write_releases, projects):
    class Renaming(cpdp.ManualUp):
        def __init__(self, depth=1):
            self.levels = depth

    with pytest.raises(labelkit.InputError, match="Renaming cannot be copied"):
        labelkit.benchmark(write_releases(projects), methods=Renaming())


def test_a_method_that_alters_its_input_spoils_nothing_for_the_next(write_releases, projects):
    class Careless(cpdp.ManualUp):
        def fit(self, training):
            for release in training:
                release.features[:], release.labels[:] = 0, False
            return self

    folder = write_releases(projects)

    after, alone = (labelkit.benchmark(folder, methods=each).means for each in ([Careless(), "lr"], ["lr"]))

    assert after.loc["lr"].to_dict() == pytest.approx(alone.loc["lr"].to_dict())


def test_only_shared_columns_are_features_and_gaps_are_counted(write_releases, projects):
    projects["ant/ant-1.9.csv"]["extra"] = 1
    projects["bee/bee-1.9.csv"]["wmc"] = np.nan

    result = labelkit.benchmark(write_releases(projects), methods="triage,lr", features=["WMC", "loc"])

    assert result.summary["features"]["used"] == ["loc", "wmc"]
    assert result.summary["counts"]["missing_values"] == 40
    assert "extra" in result.warnings[0]
    assert (result.means["AUC"] > 0.75).all()


def test_undefined_measures_are_counted_and_left_out_of_the_means(write_releases, projects):
    flat = {path: frame.assign(noise=1) for path, frame in projects.items()}

    result = labelkit.benchmark(write_releases(flat), methods="lr", features=["noise"])

    assert result.summary["undefined"] == {"lr": {"MCC": 6, "precision": 6}}
    assert json.loads(json.dumps(result.summary))["means"]["lr"]["MCC"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods", "eask"], "no method or learner 'eask'"),
        (["--methods", "triage:rf"], "triage takes no learner"),
        (["--methods", "absent.module:Net"], "cannot be imported"),
        (["--methods", "json:loads"], "is not a classifier"),
        (["--methods", "sklearn.ensemble:VotingClassifier"], "without arguments"),
        (["--methods", ","], "No method is named"),
        (["--features", "bug"], "cannot be a feature (the label)"),
        (["--features", "size"], "no such column"),
    ],
)
def test_a_bad_option_gets_one_clear_message(options, message, cli, write_releases, projects):
    run = cli("benchmark", write_releases(projects), *options)

    assert run.exit_code == 2
    assert message in run.stderr


def test_data_that_cannot_be_benchmarked_is_refused_with_the_cause(write_releases, projects):
    without_size = {path: frame.drop(columns="loc") for path, frame in projects.items()}
    unlike = projects | {"dog/dog-1.csv": pd.DataFrame({"CountLineCode": [3], "bug": [1]})}

    with pytest.raises(labelkit.InputError, match=r"needs two projects.*only ant"):
        labelkit.benchmark(
            write_releases({p: rows if "ant" in p else rows[:4] for p, rows in projects.items()})
        )
    with pytest.raises(labelkit.InputError, match="--effort"):
        labelkit.benchmark(write_releases(without_size, "without-size"), methods="easc")
    with pytest.raises(labelkit.InputError, match="share no numeric column"):
        labelkit.benchmark(write_releases(unlike, "unlike"))


def test_without_sizes_the_measures_that_need_none_are_given(write_releases, projects, tmp_path):
    folder = write_releases({path: rows.drop(columns="loc") for path, rows in projects.items()})
    result = labelkit.benchmark(folder, methods="nb,lr,manual-up", output=tmp_path / "out")

    assert (result.means["AUC"] > 0.7).to_dict() == {"nb": True, "lr": True}
    assert result.results["Popt"].isna().all() and "manual-up cannot run" in result.warnings[0]
    assert "20%" not in result.headline + (tmp_path / "out/means.tex").read_text()


def test_the_files_are_the_same_whatever_the_order_of_rows(write_releases, projects):
    by_label = {path: frame.sort_values("bug") for path, frame in projects.items()}

    first = labelkit.benchmark(write_releases(projects, "a/set"), methods="c45,rf,manual-up")
    second = labelkit.benchmark(write_releases(by_label, "b/set"), methods="c45,rf,manual-up")

    assert dict(first.files()) == dict(second.files())


def test_the_files_are_the_same_on_one_core_on_two_and_on_a_cluster(write_releases, projects):
    distributed = pytest.importorskip("distributed")
    folder = write_releases(projects)

    def files(**where):
        return dict(labelkit.benchmark(folder, methods="triage,rf,turhan09", **where).files())

    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, dashboard_address=None
    ) as cluster:
        assert files(jobs=1) == files(jobs=2) == files(scheduler=cluster.scheduler_address)


def test_the_published_means_on_aeeem_are_reproduced(public_data):
    published = pd.read_csv(public_data / "cpdp/published-means.csv")
    cells = published.query("dataset == 'AEEEM' and target == 'yes' and method != 'menzies11'")

    result = labelkit.benchmark(
        public_data / "cpdp/AEEEM", methods=cells["method"].unique(), protocol="paper", jobs=1
    )

    ours = [result.means.loc[cell.method, cell.measure] for cell in cells.itertuples()]
    assert ours == pytest.approx(cells["mean"].tolist(), abs=0.03)


@pytest.mark.parametrize("around", [cpdp.Plain, cpdp.EASC, cpdp.Watanabe08, cpdp.Turhan09, cpdp.Menzies11])
def test_a_pipeline_picks_columns_and_joins_rows_by_name(around, write_releases, projects):
    answers = pd.concat(
        frame.assign(project=path[:3], release=path[8:-4]) for path, frame in projects.items()
    ).set_index(["project", "release", "module"])[["bug"]]
    own = make_pipeline(
        FunctionTransformer(lambda features: features.join(answers)),
        make_column_transformer(("passthrough", ["noise", "bug"])),
        LogisticRegression(C=100),
    )

    result = labelkit.benchmark(write_releases(projects), methods=[around(own)], jobs=1)

    assert result.means["F1"].item() > (0.8 if around is cpdp.Menzies11 else 0.99)


def test_a_method_sees_names_and_a_bare_classifier_an_array(write_releases, projects):
    class ByComplexity(cpdp.ManualDown):
        def predict(self, target):
            frame = target.frame()
            project, release, _ = frame.index[0]
            written = projects[f"{project}/{project}-{release}.csv"].set_index("module")["wmc"]
            assert frame["wmc"].tolist() == written[frame.index.get_level_values("module")].tolist()
            return cpdp.Prediction.by_probability(target.column("WMC"))

    class ByPosition(LogisticRegression):
        def predict_proba(self, X):
            return np.column_stack([-X[:, 1], X[:, 1]])

    means = labelkit.benchmark(write_releases(projects), methods=[ByComplexity(), ByPosition()]).means

    assert means.loc["ByComplexity", "AUC"] == means.loc["ByPosition", "AUC"] > 0.9


def test_targets_that_are_sent_in_parts_get_the_same_predictions(write_releases, projects, monkeypatch):
    folder = write_releases(projects)
    whole = labelkit.benchmark(folder, methods="rf,triage")
    monkeypatch.setattr("cpdp.experiments.benchmark._TARGET_ROWS_IN_A_TASK", 30)

    assert dict(labelkit.benchmark(folder, methods="rf,triage").files()) == dict(whole.files())
