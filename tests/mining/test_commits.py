"""`mine --level commit`: which commits get rows, their features and their labels."""

import json
import random

import pandas as pd
import pytest

import labelkit
from labelkit import InputError
from labelkit.history import Repository
from labelkit.mining.commits.ancestry import _difference
from labelkit.mining.commits.features import FEATURES
from tests.support import random_history
from tests.support.repos import RepoBuilder

TILL = "def total(prices):\n    amount = sum(prices)\n{}    return round(amount, 2)\n"
WRONG = TILL.format("    if amount > 100:\n        amount = discount(amount, 90)\n")
RIGHT = WRONG.replace("90", "10")
FIX = "Fix the wrong discount in total"


def mine(repo, **options):
    return labelkit.mine(repo, **{"level": "commit", "keep_young": True, "jobs": 1, **options})


def rows(repo, **options):
    return mine(repo, **options).data.set_index("commit")


def lines(name, count):
    return "".join(f"{name}_{number} = load({number})\n" for number in range(count))


@pytest.fixture
def shop(repo):
    """No tags. The second commit brings in a bug, which the last one fixes."""
    repo.start = repo.commit("Start", {"shop/till.py": TILL.format(""), "shop/stock.py": lines("stock", 5)})
    repo.cause = repo.commit("Give a discount", {"shop/till.py": WRONG, "tests/test_till.py": "pass\n"})
    repo.commit("Describe it", {"README.md": "A shop\n", "tests/test_till.py": "assert total([])\n"})
    repo.other = repo.commit("Stock more", {"shop/stock.py": lines("stock", 6)})
    repo.fix = repo.commit(FIX, {"shop/till.py": RIGHT})
    return repo


def test_the_commit_that_wrote_the_fault_is_buggy(shop, cli, tmp_path):
    assert cli("mine", shop, "--level", "commit", "--jobs", 1, "-o", "out").exit_code == 0
    out = tmp_path / "out"
    data, young = (pd.read_csv(out / folder / "shop-commits.csv") for folder in ("data", "young"))
    assert list(data.columns) == ["commit", "date", *FEATURES, "bug", "known_since"]
    assert data[["commit", "bug"]].to_numpy().tolist() == [[shop.start, 0], [shop.cause, 1]]
    assert data.iloc[1][["date", "known_since"]].tolist() == ["2020-01-03T12:00:00Z", "2020-01-06T12:00:00Z"]
    assert young.commit.tolist() == [shop.other, shop.fix]
    [bug] = pd.read_csv(out / "bugs.csv").to_dict("records")
    assert (bug["commit"], bug["fix"], bug["module"]) == (shop.cause, shop.fix, "shop/till.py")
    summary = json.loads((out / "summary.json").read_text())
    assert summary["options"]["level"] == "commit"
    assert summary["counts"]["commits"]["no_product_code"] == 1
    assert shop.cause[:10] in (out / "report.html").read_text()
    assert len(labelkit.load(out, keep_young=True)) == 4


def test_features_by_their_definitions(repo):
    repo.commit("Start", {"a/x.py": lines("x", 10), "b/y.py": lines("y", 4)}, date="2020-01-01")
    repo.commit("Fix a crash", {"a/x.py": lines("x", 12)}, date="2021-06-01", author="author-b")
    repo.commit("Move", {"b/y.py": None, "b/sub/y.py": lines("y", 4)}, date="2021-06-11")
    repo.commit("Elsewhere", {"c/z.py": "z = 1"}, date="2021-06-12")
    added = "# A comment\n\nif ready(x) and x:\n    stop()\n"
    files = {"a/x.py": lines("x", 10) + added, "b/sub/y.py": lines("y", 6), "tests/test_x.py": "pass\n"}
    last = repo.commit("Check readiness", files, date="2021-06-21")
    assert rows(repo).loc[last, list(FEATURES)].to_dict() == {
        **{"ns": 2, "nd": 2, "nf": 2, "entropy": 0.8113, "la": 6, "ld": 2, "lt": 8, "fix": 0},
        **{"ndev": 2, "age": 15, "nuc": 3, "exp": 3, "rexp": 2.5, "sexp": 2},
        **{"new_code": 4, "new_calls": 4, "new_branches": 1, "code_files": 2, "test_files": 1},
        **{"recent_changes": 2, "earlier_fixes": 1},
    }


def test_cutting_history_after_a_commit_does_not_change_its_features(shop, tmp_path):
    shop.commit("Add a page", {"docs/page.py": lines("page", 3), "api/x.py": "x = 1\n"}, author="author-b")
    shop.branch("side")
    shop.commit("Extend the till", {"shop/till.py": RIGHT + lines("till", 2)})
    shop.checkout("main")
    cut = shop.commit(
        "SHOP-1 Stock less", {"shop/stock.py": lines("stock", 3), "shop/till.py": "import os\n" + RIGHT}
    )
    # Each of these would tell an earlier commit something: of people, of product code, of names, of fixes.
    shop.merge("side")
    shop.commit("Join", {".mailmap": "<author-a@example.org> <author-b@example.org>\n"})
    shop.commit("Declare", {".gitattributes": "api/** linguist-vendored\n", "docs/__init__.py": ""})
    shop.commit("Swap", {"shop/till.py": None, "shop/stock.py": None, "shop/cash.py": RIGHT})
    last = shop.commit("More", {"shop/cash.py": RIGHT + "x = 1\n", "api/x.py": "x = 2\n"}, author="author-b")
    issues = tmp_path / "issues.csv"
    issues.write_text("Issue key,Issue Type,Status,Resolution\nSHOP-1,Bug,Closed,Fixed\n")
    whole = rows(shop, issues=issues, project="whole")
    assert whole.loc[last, ["nf", "exp"]].tolist() == [1, 11]
    shop.git("reset", "-q", "--hard", cut)
    shop.git("branch", "-D", "side")
    short = rows(shop, project="short")
    assert len(short) == 6
    pd.testing.assert_frame_equal(
        short[list(FEATURES)], whole.loc[short.index, list(FEATURES)], check_dtype=False
    )


@pytest.mark.parametrize("seed", range(4))
def test_features_in_random_histories_need_only_the_ancestors(repo, seed, monkeypatch):
    monkeypatch.setattr(
        random_history, "PATHS", [path.replace(".txt", ".c") for path in random_history.PATHS]
    )
    dice = random.Random(seed)
    branches = list(random_history.build_history(dice, repo))
    for number, branch in enumerate(branches):
        repo.git("branch", "-m", branch, f"1.{number}.x")
    with Repository(repo) as repository:
        graph = repository.graph()
    for _ in range(20):
        old, new = (dice.sample(sorted(graph), dice.randint(1, 2)) for _ in "ab")
        before, after = (set(repo.git("rev-list", *tips).split()) for tips in (old, new))
        assert dict(_difference(graph, old, new)) == {id: id in after for id in before ^ after}
    whole = rows(repo, project="whole")
    tip = whole.index[len(whole) * 2 // 3]
    assert whole.loc[tip, "exp"] == len(repo.git("rev-list", "--no-merges", tip).split()) - 1
    repo.git("branch", "main", tip)
    repo.git("branch", "-D", *(f"1.{number}.x" for number in range(len(branches))))
    short = rows(repo, project="short")
    pd.testing.assert_frame_equal(
        short[list(FEATURES)], whole.loc[short.index, list(FEATURES)], check_dtype=False
    )


def test_copies_share_a_label_and_abandoned_commits_get_no_row(shop):
    shop.branch("1.x", shop.start)
    shop.git("cherry-pick", shop.cause)
    picked = shop.git("rev-parse", "HEAD")
    shop.branch("2.x", shop.start)
    by_hand = shop.commit("Backport", {"shop/till.py": WRONG}, author="author-b")
    shop.branch("try-this", shop.start)
    abandoned = shop.commit("Try", {"shop/stock.py": lines("other", 2)})
    shop.checkout("main")
    result = mine(shop)
    assert set(result.data.query("bug > 0").commit) == {shop.cause, picked, by_hand}
    assert set(result.bugs.introduced_by) == {shop.cause}
    assert abandoned not in set(result.data.commit)
    assert result.summary["counts"]["commits"]["never_merged"] == 1


def test_until_fixes_and_patterns(shop, tmp_path):
    assert rows(shop, until="2020-01-05").bug.to_dict() == {shop.start: 0, shop.cause: 0, shop.other: 0}
    assert list(rows(shop, include="stock.py").index) == [shop.start, shop.other]
    assert rows(shop, exclude="stock.py").loc[shop.start, "nf"] == 1
    assert rows(shop, include_tests=True).loc[shop.cause, "nf"] == 2
    assert any("matches no source file" in note for note in mine(shop, exclude="nowhere/").warnings)
    quiet = shop.commit("Adjust", {"shop/stock.py": lines("stock", 6).replace("load(5)", "load(50)")})
    (tmp_path / "fixes.csv").write_text(f"commit\n{quiet}\n")
    assert list(rows(shop, fixes=tmp_path / "fixes.csv").query("bug > 0").index) == [shop.other]


def test_a_fix_that_labels_nothing_is_listed_with_the_reason(shop, tmp_path):
    of_a_test = shop.commit("Mend the test", {"tests/test_till.py": "assert not total([])\n"})
    (tmp_path / "fixes.csv").write_text(f"commit\n{of_a_test}\n{shop.fix}\n")
    skipped = mine(shop, fixes=tmp_path / "fixes.csv").summary["skipped"]["fixes"]
    assert skipped == {of_a_test: "it mends no fault in product code"}


def test_generated_code_and_changes_of_mode_are_no_change(shop):
    generated = shop.commit("Generate", {"shop/api.py": "# @generated\nx = 1\n"})
    (shop.path / "shop/till.py").chmod(0o755)
    mode = shop.commit("Make it run")
    assert not {generated, mode} & set(rows(shop).index)


def test_code_is_the_patch_of_product_code_in_parquet_too(shop, tmp_path):
    odd = shop.commit("Add", {'shop/caf\u00e9 "a".py': "x = 1\n", "shop/test_odd.py": "y = 2\n"})
    mine(shop, with_code=True, format="parquet", output=tmp_path / "out")
    data = pd.read_parquet(tmp_path / "out/data").set_index("commit")
    assert data.loc[shop.cause, "code"].strip() == shop.git("show", "--format=", shop.cause, "--", "shop")
    assert "+x = 1" in data.loc[odd, "code"] and "y = 2" not in data.loc[odd, "code"]
    assert "code" not in rows(shop)


def test_a_commit_that_cannot_be_read_is_named_and_gets_no_row(shop):
    blob = shop.git("rev-parse", f"{shop.other}:shop/stock.py")
    (shop.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = mine(shop)
    assert shop.other not in set(result.data.commit)
    assert list(result.summary["skipped"]["undecided_rows"]) == [shop.other]


def test_a_corpus_of_commits(shop, tmp_path):
    RepoBuilder(tmp_path / "bank").commit("Start", {"bank.py": "x = 1\n"})
    (tmp_path / "projects.csv").write_text("repository\nshop\nbank\n")
    result = labelkit.mine_corpus(tmp_path / "projects.csv", level="commit", format="parquet", jobs=1)
    assert result.data.groupby("project").bug.sum().to_dict() == {"bank": 0, "shop": 1}
    assert "1 of 5 commits are buggy" in result.headline


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"releases": "1.0"}, "--releases has no meaning"),
        ({"every": "6m"}, "--every has no meaning"),
        ({"labeller": "time-window"}, "--labeller time-window has no meaning"),
        ({"until": "2019-01-01"}, "no commit by 2019-01-01"),
        ({"include": "nowhere/"}, "No commit of shop changes product code"),
    ],
)
def test_refusals(shop, options, message):
    with pytest.raises(InputError, match=message):
        mine(shop, **options)
