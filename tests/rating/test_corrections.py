"""`mine --ratings`, with made-up ratings."""

import json
import shlex

import pytest

import labelkit
from labelkit import InputError, Label
from labelkit.mining.labels import Undecided
from tests.support.rated import CART, TAX, TILL, filled_in, write_ratings
from tests.support.shop import java

AS_MINED = {CART: [1, 1, 1, 0], TAX: [1, 1, 1, 0], TILL: [0, 1, 1, 0]}


@pytest.fixture
def corrected(shop, tmp_path):
    """Mine with a file for each rater, who gives (release, module, fix, rating)."""

    def mine(*raters, repo=shop, columns=("release", "module", "fix", "rating"), **options):
        files = [
            write_ratings(tmp_path / f"rater-{n}.csv", [dict(zip(columns, row, strict=True)) for row in rows])
            for n, rows in enumerate(raters)
        ]
        return labelkit.mine(repo, issues=shop.issues, keep_young=True, jobs=1, ratings=files, **options)

    return mine


def labels(result):
    rows = result.data.query("function.str.contains('total')") if "function" in result.data else result.data
    return rows.groupby("module")["bug"].agg(list).to_dict()


def test_right_and_unsure_change_nothing(shop, corrected):
    result = corrected([("1.0", CART, shop.total, "right"), ("1.1", TILL, shop.crash, "unsure")])
    assert labels(result) == labels(corrected()) == AS_MINED
    assert (result.summary["ratings"]["removed_labels"], result.summary["ratings"]["stale"]) == (0, [])
    assert "ratings" not in corrected().summary


def test_not_a_bug_fix_removes_the_fix_and_its_backport_everywhere(shop, corrected, tmp_path):
    result = corrected([("1.0", TAX, shop.total, "not a bug fix")])
    assert labels(result) == {CART: [0] * 4, TAX: [0] * 4, TILL: AS_MINED[TILL]}
    assert set(result.summary["ratings"]["removed_fixes"]) == {shop.total, shop.backport}
    assert result.summary["skipped"]["fixes"][shop.backport] == "it was rated as not a bug fix"
    # The features, too, are those of a project that never had this fix.
    (tmp_path / "fixes.csv").write_text(f"issue,commit\nSHOP-2,{shop.crash}\n")
    assert result.data.equals(corrected(fixes=tmp_path / "fixes.csv").data)
    assert list(result.fixes["commit"]) == [shop.crash]


@pytest.mark.parametrize("labeller", ["content", "szz"])
def test_not_this_modules_fault_clears_it_in_every_release(labeller, shop, corrected):
    result = corrected([("1.1", CART, shop.total, "not this module's fault")], labeller=labeller)
    assert labels(result) == labels(corrected(labeller=labeller)) | {CART: [0] * 4}


def test_not_in_this_release_clears_the_same_code_and_no_other(shop, corrected):
    result = corrected([("1.1", CART, shop.backport, "not in this release")])
    assert labels(result) == AS_MINED | {CART: [0, 0, 1, 0]}
    assert result.inconsistent.empty
    assert set(result.bugs.query("module == @CART")["release"]) == {"1.2"}


def test_a_correction_follows_a_move(repo, corrected):
    repo.commit("Start", {"a/Cart.java": java("Cart", "x - 1")}, tag="v1.0")
    repo.commit("Move", {"a/Cart.java": None, "b/Cart.java": java("Cart", "x - 1")}, tag="v1.1")
    fix = repo.commit("SHOP-1 Fix the total", {"b/Cart.java": java("Cart", "x + 1")}, tag="v1.2")
    assert corrected(repo=repo).data["bug"].sum() == 2
    assert corrected([("1.0", "a/Cart.java", fix, "4")], repo=repo).data["bug"].sum() == 0


@pytest.mark.parametrize(
    ("answers", "cart", "tax", "applied"),
    [
        (["not a bug fix", "right"], [1, 1, 1, 0], [1, 1, 1, 0], [False]),
        (["not a bug fix", "unsure"], [0, 0, 0, 0], [0, 0, 0, 0], []),
        (["not a bug fix", "not a bug fix", "right"], [0, 0, 0, 0], [0, 0, 0, 0], [True]),
        (["not a bug fix", "not in this release"], [0, 0, 1, 0], [1, 1, 1, 0], [False]),
    ],
)
def test_only_what_most_raters_agree_on_is_applied(answers, cart, tax, applied, shop, corrected):
    result = corrected(*([("1.0", CART, shop.total, answer)] for answer in answers))
    assert labels(result) == AS_MINED | {CART: cart, TAX: tax}
    assert [dispute["applied"] for dispute in result.summary["ratings"]["disputed"]] == applied
    assert any("ratings differ" in note for note in result.warnings) == bool(applied)


def test_one_rater_who_rates_the_same_code_both_ways_changes_nothing(shop, corrected):
    result = corrected([("1.0", CART, shop.total, "4"), ("1.1", CART, shop.total, "right")])
    assert labels(result) == AS_MINED
    assert result.summary["ratings"]["disputed"][0]["ratings"] == [
        "rater-0.csv, line 2",
        "rater-0.csv, line 3",
    ]


def test_stale_ratings_are_named_and_the_others_still_apply(shop, corrected):
    rows = [("1.0", CART, shop.total, "4"), ("1.0", TAX, shop.total, "3"), ("1.1", TILL, shop.rounding, "2")]
    result = corrected(rows, releases=["1.1", "1.2"])
    assert labels(result) == {CART: [1, 1], TAX: [0, 0], TILL: [1, 1]}
    assert result.summary["ratings"]["stale"] == ["rater-0.csv, line 2", "rater-0.csv, line 4"]
    assert any("does not have: 2" in note for note in result.warnings)
    with pytest.raises(InputError, match="None of the 1 ratings names a commit of shop"):
        corrected([("1.0", CART, "0" * 40, "2")])


def test_a_cleared_row_that_another_fix_leaves_undecided_is_not_written_as_clean(shop, corrected):
    def doubtful(project):
        [file] = [file for file in project.fixed_files if file.fix.commit.id == shop.crash]
        for unit in project.units_of(file):
            yield from (Label(unit, file.fix), Undecided(unit, "another fix cannot be read"))

    result = corrected([("1.1", TILL, shop.crash, "4")], labeller=doubtful)
    assert list(result.data.query("module == @TILL")["release"]) == ["1.0", "2.0"]
    assert result.summary["ratings"]["rows_made_clean"] == 0


def test_a_function_is_cleared_wherever_its_own_code_is_the_same(shop, corrected, tmp_path):
    corrected(level="method", output=tmp_path / "out")
    sample = labelkit.validate(tmp_path / "out").sample
    file = filled_in(
        tmp_path / "a.csv", sample, lambda row: "4" * ((row["release"], row["module"]) == ("1.0", CART))
    )
    options = {"issues": shop.issues, "keep_young": True, "jobs": 1, "ratings": file}
    result = labelkit.mine(shop, level="method", **options)
    assert labels(result) == AS_MINED | {CART: [0] * 4}
    assert result.inconsistent.empty
    # That a function lacks the fault does not clear its file.
    result = labelkit.mine(shop, **options)
    assert (labels(result), len(result.summary["ratings"]["stale"])) == (AS_MINED, 2)


@pytest.mark.parametrize(("answer", "is_a_fix"), [("not this commit's fault", 1), ("not a bug fix", 0)])
def test_a_commit_is_cleared(answer, is_a_fix, shop, corrected):
    before = corrected(level="commit").data.set_index("commit")
    result = corrected(
        [(shop.rounding, shop.crash, answer)], columns=("commit", "fix", "rating"), level="commit"
    )
    after = result.data.set_index("commit")
    assert (before["bug"] - after["bug"]).loc[lambda lost: lost != 0].to_dict() == {shop.rounding: 1}
    assert (shop.crash in set(result.fixes["commit"])) == is_a_fix
    assert result.corrections.removed.rows == [(shop.rounding, shop.crash, answer)]


def test_the_output_records_the_corrections_and_its_command_repeats_them(shop, corrected, cli, tmp_path):
    out = corrected([("1.1", TILL, shop.crash, "3")], output=tmp_path / "out").output
    assert (out / "corrections.csv").read_text().splitlines() == [
        "release,module,fix,rating",
        *(f"{release},{TILL},{shop.crash},not this module's fault" for release in ("1.1", "1.2")),
    ]
    sheet = (out / "README.md").read_text()
    assert "(raters: 1; rated labels: 1)" in sheet and "Rows made clean: 2." in sheet
    assert "rater-0.csv" in [
        one["name"] for one in json.loads((out / "summary.json").read_text())["inputs"]["files"]
    ]
    [command] = [line for line in sheet.splitlines() if line.strip().startswith("labelkit mine")]
    words = [
        {"REPO": shop, "issues.json": out / "issues.json"}.get(word, word) for word in shlex.split(command)
    ]
    assert cli(*words[1:], "-j1", "-o", "again").exit_code == 0
    assert (tmp_path / "again/bugs.csv").read_bytes() == (out / "bugs.csv").read_bytes()
    assert "on its own" in cli("mine", "--corpus", "projects.csv", "--ratings", "rater-0.csv").stderr
