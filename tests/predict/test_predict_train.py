import pytest

import labelkit
from tests.support import predict_project as shop
from tests.support.repos import RepoBuilder


@pytest.fixture
def untagged(repo):
    shop.start(repo, tag=None)
    return repo


def data_set(folder, header, row):
    """Twenty rows, of which the last ten are buggy."""
    path = folder / "other-1.0.csv"
    path.write_text("\n".join([header, *(row(number, int(number >= 10)) for number in range(20))]))
    return path


def test_an_output_folder_of_mine_trains_a_model_for_another_repository(untagged, tmp_path, cli):
    other = RepoBuilder(tmp_path / "other")
    shop.grow(other)
    labelkit.mine(other, jobs=1, output=tmp_path / "mined")

    result = labelkit.predict(untagged, train=tmp_path / "mined", jobs=1)

    assert {file.module for file in result.ranked[:6]} == set(shop.TANGLED)
    assert {"WMC", "commits"} <= set(result.summary["features"])
    assert "1 release of other" in result.headline
    assert cli("predict", untagged, "--train", "mined", "-o", "mined/out").exit_code == 2


def test_columns_match_in_any_letter_case_and_the_rest_are_named(untagged, tmp_path):
    train = data_set(
        tmp_path,
        "name,wmc,dit,lcom,CountLineCode,bug,bugDensity",
        lambda n, bug: f"C{n},{n},{n % 3},{n % 5},{50 + n % 2},{bug},{bug / 50}",
    )

    result = labelkit.predict(untagged, train=train, jobs=1)

    assert result.summary["model"]["columns"] == {"loc": "CountLineCode", "WMC": "wmc"}
    assert {"dit", "lcom", "bugDensity"} <= set(result.summary["skipped"]["training_columns"])
    assert any("loc (its CountLineCode), WMC (its wmc)" in warning for warning in result.warnings)
    assert result.ranked[0].module in shop.TANGLED


@pytest.mark.parametrize("column", ["halstead", "DIT"])
def test_a_data_set_that_shares_no_feature_with_the_files_is_refused(untagged, tmp_path, column):
    train = data_set(tmp_path, f"name,{column},bug", lambda n, bug: f"C{n},{n},{bug}")
    with pytest.raises(labelkit.InputError, match=f"shares no feature .* It has {column}"):
        labelkit.predict(untagged, train=train, jobs=1)


def test_a_data_set_without_bugs_falls_back(untagged, tmp_path):
    train = data_set(tmp_path, "name,loc,bug", lambda n, bug: f"C{n},{n},0")
    assert (
        "0 buggy and 20 clean" in labelkit.predict(untagged, train=train).summary["model"]["why_unsupervised"]
    )


@pytest.mark.parametrize(
    ("folder", "label", "shared"),
    [
        ("labelled/MA-SZZ-2020/shiro", None, 44),
        ("labelled/IND-JLMIV+R-2020/santuario-java", None, 44),
        ("labelled/JIRA-2019/activemq/activemq-5.3.0.csv", "RealBug", 10),
        ("cpdp/PROMISE/ivy", None, 7),
        ("cpdp/NASA/mw", None, 1),
    ],
)
def test_published_sets_train_on_what_they_share(repo, public_data, folder, label, shared):
    repo.commit("Start", {"Cart.java": "class Cart { int total() { return 1; } }\n"})
    result = labelkit.predict(repo, train=public_data / folder, label=label, jobs=1)
    assert (result.supervised, len(result.summary["features"])) == (True, shared)
