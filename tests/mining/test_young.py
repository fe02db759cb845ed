"""Releases too recent to have revealed their bugs are set aside, and nothing learns from them unasked."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit import InputError
from labelkit.example import build_example
from labelkit.mining.maturity import last_active
from tests.support import predict_project
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1"
DAY = 86_400


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The demo's shop, mined by dates. Of its nine releases of 60 rows, 2.2 is young."""
    folder = tmp_path_factory.mktemp("example")
    build_example(folder / "shop.git", folder / "issues.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(folder / "cache"))
        for name in ("shop", "mill"):
            mine_example(folder, project=name, output=folder / "mined" / name)
    return folder


def mine_example(folder, **options):
    return labelkit.mine(folder / "shop.git", issues=folder / "issues.csv", labeller="szz", jobs=1, **options)


def files_in(folder):
    return sorted(file.name for file in folder.glob("*.csv"))


def young_of(result):
    return [release["release"] for release in result.summary["releases"] if release.get("young")]


def issue_file(folder, *rows):
    lines = [f"SHOP-{number},{row}" for number, row in enumerate(rows, 1)]
    (folder / "issues.csv").write_text("\n".join(["Key,Type,Resolution,Created,Resolved", *lines]))
    return folder / "issues.csv"


def test_young_rows_have_their_own_folder_and_frame(example):
    out, result = example / "mined/shop", mine_example(example)
    assert (len(files_in(out / "data")), files_in(out / "young")) == (8, ["shop-2.2.csv"])
    assert (len(result.data), set(result.young["release"])) == (480, {"2.2"})
    assert "60 rows of 1 young release are in young/" in result.headline
    for name in ("bugs.csv", "code.csv"):
        assert "2.2" in set(pd.read_csv(out / name, dtype=str)["release"])
    assert list(labelkit.explain(out, "CartService").timeline["release"])[-1] == "2.2"


@pytest.mark.parametrize(
    "options", [{"keep_young": True}, {"releases": ["1.0", "2.2"]}, {"release": {"2.2": "v2.2"}}]
)
def test_a_young_release_that_was_asked_for_stays_in_data_and_is_marked(example, tmp_path, options):
    result = mine_example(example, output=tmp_path / "out", **options)
    assert "shop-2.2.csv" in files_in(tmp_path / "out/data")
    assert not (tmp_path / "out/young").exists()
    assert (young_of(result), len(result.young), list(result.young)) == (["2.2"], 0, list(result.data))
    assert "2.2" not in set(labelkit.noise(tmp_path / "out").flags["release"])


@pytest.mark.parametrize("keep_young", [False, True])
def test_only_keep_young_lets_a_command_learn_from_them(example, keep_young):
    out, options, rows = example / "mined/shop", {"keep_young": keep_young, "jobs": 1}, 480 + 60 * keep_young
    noise = labelkit.noise(out, **options)
    assert len(noise.flags) == rows
    assert any("--keep-young" in warning for warning in noise.warnings) != keep_young
    assert labelkit.evaluate(out, methods="nb", **options).counts.rows == rows
    assert labelkit.benchmark(example / "mined", methods="manual-down", **options).counts.modules == 2 * rows
    for source in ({"train": out}, {"issues": example / "issues.csv"}):
        model = labelkit.predict(example / "shop.git", **source, **options).summary["model"]
        assert ("2.2" in [release["release"] for release in model["releases"]]) == keep_young


def test_scan_and_clean_carry_them_through(example, tmp_path):
    scanned = labelkit.scan(example / "shop.git", example / "mined/shop", jobs=1, output=tmp_path / "scanned")
    assert (len(scanned.data), len(scanned.young), young_of(scanned)) == (480, 60, ["2.2"])
    cleaned = labelkit.clean(tmp_path / "scanned", strategy="buggy", output=tmp_path / "cleaned")
    assert (len(cleaned.data), files_in(tmp_path / "cleaned/young")) == (480, ["shop-2.2.csv"])
    kept = labelkit.clean(tmp_path / "cleaned", keep_young=True, output=tmp_path / "kept")
    assert (len(kept.data), len(kept.young)) == (540, 0)
    assert len(labelkit.noise(kept).flags) == len(labelkit.noise(tmp_path / "kept").flags) == 480


def test_a_corpus_keeps_each_projects_young_rows(example, tmp_path):
    (tmp_path / "projects.csv").write_text(
        "name,repository,issues\n"
        + "".join(f"{name},{example}/shop.git,{example}/issues.csv\n" for name in ("data", "young"))
    )
    mined = labelkit.mine_corpus(tmp_path / "projects.csv", jobs=1, output=tmp_path / "corpus")
    assert mined.young.groupby("project").size().to_dict() == {
        "data": mined.counts["young_rows"] / 2,
        "young": mined.counts["young_rows"] / 2,
    }
    labelkit.clean(tmp_path / "corpus", output=tmp_path / "cleaned")
    again = labelkit.clean(tmp_path / "cleaned")
    assert again.young.equals(mined.young)
    assert all(release.hashes for release in again.dataset.releases)
    assert len(labelkit.mine_corpus(tmp_path / "projects.csv", jobs=1, keep_young=True).data) == 1080


def test_the_folders_of_rows_may_be_named_themselves(example):
    out = example / "mined/shop"
    both = labelkit.clean([out / "data", out / "young"])
    assert (list(both.dataset.projects()), set(both.young["release"])) == (["shop"], {"2.2"})
    with pytest.raises(InputError, match=r"All releases .* too young.*--keep-young"):
        labelkit.noise(out / "young")


def test_a_release_in_both_folders_is_refused(example, tmp_path):
    out = shutil.copytree(example / "mined/shop", tmp_path / "out")
    shutil.copy(out / "young/shop-2.2.csv", out / "data")
    with pytest.raises(InputError, match="in several files"):
        labelkit.clean(out)


def test_the_marks_of_format_1_count(tmp_path):
    out = shutil.copytree(FORMAT_1 / "mine", tmp_path / "out")
    summary = json.loads((out / "summary.json").read_bytes())
    summary["releases"][-1]["young"], summary["options"]["releases"] = True, None
    (out / "summary.json").write_text(json.dumps(summary))
    assert [len(labelkit.noise(out, keep_young=keep).flags) for keep in (False, True)] == [120, 180]
    assert set(labelkit.clean(out).young["release"]) == {"1.2"}


@pytest.fixture
def outlived(repo):
    """A history that goes on for years after its first fix, and then cites that bug again."""
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, date="2020-01-01", tag="v1.0")
    fix = repo.commit("SHOP-1 Fix the bounds", {CART: FIXED}, date="2020-03-01")
    repo.commit("Release", date="2021-01-01", tag="v2.0")
    repo.commit("SHOP-1 Say why", {"README": "Why."}, date="2023-01-01")
    return repo, fix


def test_watching_ends_where_the_issue_list_does(outlived, tmp_path):
    rows = ["Bug,Fixed,2020-02-01,2020-03-01", *(f"Task,,2020-0{month}-01," for month in range(3, 8))]
    issues = issue_file(tmp_path, *rows, "Task,Done,2022-12-01,2022-12-02")
    result = labelkit.mine(outlived[0], issues=issues, jobs=1)
    assert (result.summary["watched_until"], young_of(result)) == ("2020-07-01", ["2.0"])
    skipped = labelkit.predict(outlived[0], issues=issues, jobs=1).summary["skipped"]["releases"]
    assert "known until 2020-07-01" in skipped["2.0"]


def test_watching_ends_with_the_history_or_the_last_listed_fix(outlived, tmp_path):
    repo, fix = outlived
    (tmp_path / "fixes.csv").write_text(f"commit\n{fix}\n")
    issues = issue_file(tmp_path, "Bug,Fixed,2020-02-01,2020-03-01", "Task,,2024-01-01,")
    for options, end, young in [
        ({}, "2023-01-01", []),
        ({"issues": issues}, "2023-01-01", []),
        ({"until": "2021-02-01"}, "2021-01-01", ["2.0"]),
        ({"fixes": tmp_path / "fixes.csv"}, "2020-03-01", ["2.0"]),
    ]:
        result = labelkit.mine(repo, jobs=1, **options)
        assert (result.summary["watched_until"], young_of(result)) == (end, young)


@given(st.lists(st.integers(0, 30), min_size=4, max_size=300), st.integers(200, 5000))
def test_a_stray_date_does_not_move_the_end(gaps, late):
    opened = [sum(gaps[: index + 1]) * DAY for index in range(len(gaps))]
    stray = opened[-1] + late * DAY
    assert last_active(opened, []) == last_active([*opened, stray], [stray]) == opened[-1]


def test_when_all_releases_are_young_the_user_is_told_what_to_do(repo, cli, tmp_path):
    predict_project.start(repo)
    predict_project.fix(repo, 0, date="2020-06-01")
    issues = issue_file(tmp_path, "Bug,Fixed,2020-01-03,2020-04-01")
    done = cli("mine", repo, "--issues", issues, "-j1", "-o", "out")
    assert "all rows are in young/ and none in data/" in done.stdout
    assert "--keep-young" in done.stdout
    refused = cli("noise", "out")
    assert (refused.exit_code, "--keep-young" in refused.stderr) == (2, True)
    assert len(labelkit.clean(tmp_path / "out").young) == 30
    assert any("old enough" in note for note in labelkit.predict(repo, issues=issues, jobs=1).warnings)
