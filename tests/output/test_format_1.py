"""Output folders that labelkit 0.1.0 wrote open in every command that reads such folders."""

import json
import shutil
from pathlib import Path

import pytest

import labelkit
from labelkit.example import build_example

FOLDERS = Path(__file__).parents[2] / "fixtures/format-1"
ROWS = {"mine": 180, "scan": 180, "clean": 167, "corpus": 120}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    build_example(folder / "shop.git", folder / "issues.csv")
    return folder / "shop.git"


@pytest.mark.parametrize("name", [*ROWS, "scan-labellers"])
def test_the_fixtures_are_still_of_format_1(name):
    summary = json.loads((FOLDERS / name / "summary.json").read_bytes())
    assert (summary["format"], summary["version"]) == (1, "0.1.0")


@pytest.mark.parametrize("name", ["mine", "scan", "scan-labellers"])
def test_explain(name):
    story = labelkit.explain(FOLDERS / name, "CartService.java")
    assert list(story.timeline["release"]) == ["1.1", "1.1.1", "1.2"]
    assert list(story.timeline["szz" if name == "scan-labellers" else "label"]) == [1, 0, 0]
    assert "rollback" in story.headline


@pytest.mark.parametrize(("name", "kept"), [("mine", 167), ("scan", 167), ("clean", 167), ("corpus", 120)])
def test_clean(name, kept):
    assert len(labelkit.clean(FOLDERS / name).data) == kept


@pytest.mark.parametrize("name", ROWS)
def test_noise(name):
    assert len(labelkit.noise(FOLDERS / name).flags) == ROWS[name]


@pytest.mark.parametrize("name", ["mine", "scan"])
def test_evaluate(name):
    counts = labelkit.evaluate(FOLDERS / name, methods=["nb"]).summary["counts"]
    assert counts == {"pairs": 2, "releases": 3, "rows": 180, "inconsistent": 13}


@pytest.mark.parametrize("name", ["mine", "scan", "clean"])
def test_benchmark(name):
    counts = labelkit.benchmark([FOLDERS / name, FOLDERS / "corpus"], methods=["triage"]).summary["counts"]
    assert (counts["projects"], counts["modules"]) == (3, ROWS[name] + ROWS["corpus"])


@pytest.mark.parametrize("name", ROWS)
def test_predict_trains_on_it(name, shop):
    releases = labelkit.predict(shop, train=FOLDERS / name).summary["model"]["releases"]
    assert sum(release["rows"] for release in releases) == ROWS[name]


@pytest.mark.parametrize(("name", "inconsistent"), [("mine", 13), ("scan", 13), ("clean", 0)])
def test_scan(name, inconsistent, shop):
    counts = labelkit.scan(shop, FOLDERS / name).summary["counts"]
    assert (counts["rows"], counts["inconsistent"]) == (ROWS[name], inconsistent)


def test_mine_reads_the_saved_issues_and_replaces_the_folder(shop, tmp_path):
    folder = shutil.copytree(FOLDERS / "mine", tmp_path / "mine")
    issues = FOLDERS / "mine/issues.json"
    result = labelkit.mine(shop, issues=issues, releases=["1.0"], output=folder, overwrite=True)
    assert result.summary["counts"]["linked_bugs"] == 82
    assert [file.name for file in (folder / "data").iterdir()] == ["shop-1.0.csv"]
