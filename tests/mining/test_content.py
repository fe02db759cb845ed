"""Histories whose true labels are known."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labelkit
from tests.support.cart import (
    BEFORE_THE_LOOP,
    CART,
    FAULTY,
    FIXED,
    TAX,
    TAX_CODE,
    bugs_of,
    commented,
    extended,
    issue_list,
)
from tests.support.repos import RepoBuilder

CHECKED = FAULTY.replace(
    "        return name",
    '        if (name == null) {\n            return "";\n        }\n        return name',
)


@pytest.fixture
def mine(repo, tmp_path):
    def run(*bugs, created="2020-06-01", **options):
        result = labelkit.mine(repo, issues=issue_list(tmp_path, *bugs, created=created), jobs=1, **options)
        assert result.findings.groups == []
        return result

    return run


def test_a_release_is_buggy_from_the_fault_to_its_fix(repo, mine):
    repo.commit("Start", {CART: BEFORE_THE_LOOP, TAX: TAX_CODE}, tag="v1.0")
    origin = repo.commit("Simplify the loop", {CART: FAULTY}, tag="v1.1")
    repo.commit("Add size", {CART: extended(FAULTY)}, tag="v1.2")
    fix = repo.commit("SHOP-1 Stay in bounds", {CART: extended(FIXED)}, tag="v1.3")
    result = mine()
    assert bugs_of(result) == {"1.0": 0, "1.1": 1, "1.2": 1, "1.3": 0}
    assert set(bugs_of(result, "Tax.java").values()) == {0}
    assert result.bugs.drop(columns="confidence").values.tolist() == [
        [name, CART, "SHOP-1", fix, origin, line, "Cart.total", "2020-01-05"]
        for name, line in (("1.1", "6"), ("1.2", "10"))
    ]
    assert result.bugs["confidence"].between(0.7, 1).all()


def test_a_rollback_brings_the_bug_back(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    fix = repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, tag="v1.1")
    repo.commit("SHOP-1 That broke the build", {CART: FAULTY}, tag="v1.2")
    repo.commit("Add size", {CART: extended(FAULTY)}, tag="v1.3")
    result = mine()
    assert bugs_of(result) == {"1.0": 1, "1.1": 0, "1.2": 1, "1.3": 1}
    assert result.fixes["commit"].tolist() == [fix]


def test_a_maintenance_release_is_buggy_until_a_backport_that_names_no_issue(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, tag="v1.1")
    repo.branch("maintenance", "v1.0")
    repo.commit("Add size", {CART: extended(FAULTY)}, tag="v1.0.1")
    repo.commit("Backport", {CART: extended(FIXED)}, tag="v1.0.2")
    assert bugs_of(mine()) == {"1.0": 1, "1.0.1": 1, "1.0.2": 0, "1.1": 0}


def test_copies_of_a_fix_are_one_bug_and_two_issues_are_two(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED})
    repo.commit("SHOP-2 Allow no name", {CART: CHECKED.replace("<=", "<")}, tag="v1.1")
    repo.branch("maintenance", "v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, tag="v1.0.1")
    assert bugs_of(mine("SHOP-1", "SHOP-2")) == {"1.0": 2, "1.0.1": 1, "1.1": 0}


def test_a_fix_lost_in_a_merge_leaves_the_bug(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.branch("fix")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED})
    repo.checkout("main")
    repo.merge("fix", options=["-s", "ours"], tag="v1.1")
    assert bugs_of(mine()) == {"1.0": 1, "1.1": 1}


def test_reformatting_hides_neither_the_fault_nor_its_origin(repo, mine):
    origin = repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit(
        "Reformat", {CART: FAULTY.replace("    ", "\t").replace(" {", "\n{")}, date="2020-07-01", tag="v1.1"
    )
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED.replace("\n", "\r\n")}, tag="v1.2")
    result = mine()
    assert bugs_of(result) == {"1.0": 1, "1.1": 1, "1.2": 0}
    assert set(result.bugs["introduced_by"]) == {origin}


def test_a_module_is_followed_through_a_move(repo, mine):
    moved = "core/src/main/java/store/Cart.java"
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("Move", {CART: None, moved: FAULTY.replace("package shop", "package store")}, tag="v1.1")
    repo.commit("SHOP-1 Stay in bounds", {moved: FIXED.replace("package shop", "package store")}, tag="v1.2")
    assert bugs_of(mine()) == {"1.0": 1, "1.1": 1, "1.2": 0}


def test_a_missing_check_is_a_bug_and_a_reworded_check_is_not_missing(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Allow no name", {CART: CHECKED}, tag="v1.1")
    reworded = CHECKED.replace("name == null", "isBlank(name)").replace('return ""', "return NONE")
    repo.commit("Tidy", {CART: reworded}, tag="v1.2")
    assert bugs_of(mine()) == {"1.0": 1, "1.1": 0, "1.2": 0}


def test_a_reworded_check_that_follows_a_block_is_not_missing(repo, mine):
    def with_check(condition):
        return FAULTY.replace(
            "        return sum;", f"        if ({condition}) {{\n {condition[:3]}();\n }}\n return sum;"
        )

    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Catch overflow", {CART: with_check("sum < 0")})
    repo.commit("Tidy", {CART: with_check("overflowed(sum)")}, tag="v1.1")
    assert bugs_of(mine()) == {"1.0": 1, "1.1": 0}


def test_a_fix_that_is_later_reworded_stays_a_fix(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED})
    repo.commit("Tidy", {CART: BEFORE_THE_LOOP}, tag="v1.1")
    assert bugs_of(mine()) == {"1.0": 1, "1.1": 0}


def test_a_fix_blames_no_file_for_comments_imports_renamings_or_helpers(repo, mine):
    others = {
        name: f"src/main/java/shop/{name}.java"
        for name in ("Remarked", "Importing", "Renamed", "Helping", "Gone")
    }
    code = {name: TAX_CODE.replace("Tax", name) for name in others}
    repo.commit("Start", {CART: FAULTY} | {others[name]: code[name] for name in others}, tag="v1.0")
    changed = {
        "Remarked": commented(code["Remarked"]),
        "Importing": code["Importing"].replace("shop;", "shop;\nimport java.util.List;"),
        "Renamed": code["Renamed"].replace("rate", "percent"),
        "Helping": extended(code["Helping"]).replace("int size", "public int size"),
        "Gone": None,
    }
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED} | {others[name]: changed[name] for name in others})
    assert mine().bugs["module"].tolist() == [CART]


def test_a_missing_method_is_the_bug_when_adding_it_is_the_whole_fix(repo, mine):
    repo.commit("Start", {CART: FIXED}, tag="v1.0")
    repo.commit("SHOP-1 Override hashCode", {CART: extended(FIXED, "hashCode")}, tag="v1.1")
    assert bugs_of(mine()) == {"1.0": 1, "1.1": 0}


def test_a_python_fix_that_changes_only_indentation(repo, mine):
    faulty = (
        "def total(prices):\n    sum = 0\n    for price in prices:\n        sum += price\n       "
        " return sum\n"
    )
    fixed = faulty.replace("        return", "    return")
    other = "LIMIT = 3\n\n"
    repo.commit("Start", {"cart.py": faulty}, tag="v1.0")
    repo.commit("Indent by two", {"cart.py": other + faulty.replace("    ", "  ")}, tag="v1.1")
    repo.commit("Indent by four", {"cart.py": faulty})
    repo.commit("SHOP-1 Sum all the prices", {"cart.py": fixed}, tag="v1.2")
    repo.commit("Add a limit", {"cart.py": other + fixed}, tag="v1.3")
    assert bugs_of(mine(), "cart.py") == {"1.0": 1, "1.1": 1, "1.2": 0, "1.3": 0}


def test_code_written_after_the_report_is_not_its_cause(repo, mine):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    repo.commit("Raise the rate", {TAX: TAX_CODE.replace("20", "21")}, date="2020-07-01", tag="v1.1")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED, TAX: TAX_CODE.replace("20", "22")})
    assert mine().bugs[["release", "module"]].values.tolist() == [["1.0", CART], ["1.1", CART]]
    assert bugs_of(mine(created="2020-07-02"), "Tax.java") == {"1.0": 0, "1.1": 1}


def test_until_uses_only_what_was_known(repo, mine):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, date="2020-07-01", tag="v1.1")
    repo.commit("SHOP-2 Allow no name", {CART: CHECKED.replace("<=", "<")}, date="2020-09-01", tag="v1.2")
    assert bugs_of(mine("SHOP-1", "SHOP-2")) == {"1.0": 2, "1.1": 1, "1.2": 0}
    early = mine("SHOP-1", "SHOP-2", until="2020-08-31")
    assert bugs_of(early) == {"1.0": 1, "1.1": 0}
    assert early.summary["skipped"]["tags"] == {"v1.2": "it was released after --until"}


STEPS = st.tuples(
    st.sampled_from(["edit", "fix", "move", "branch", "comment"]), st.integers(0, 3), st.integers(0, 1)
)


@settings(max_examples=12)
@given(st.lists(STEPS, min_size=4, max_size=9))
def test_no_history_gives_the_same_code_two_labels(tmp_path_factory, steps):
    repo = RepoBuilder(tmp_path_factory.mktemp("random") / "shop")
    path, values, remark = "cart.py", [0, 0, 0, 0], ""
    for number, (step, line, value) in enumerate([("edit", 0, 0), *steps]):
        if step == "branch":
            repo.branch(f"branch-{number}", f"v1.{line % number}")
        values[line] = value
        path = f"part{value}/cart.py" if step == "move" else path
        remark = f"# {number}\n" if step == "comment" else remark
        files = {str(old.relative_to(repo.path)): None for old in repo.path.rglob("cart.py")}
        files[path] = remark + "".join(f"step{index}({value})\n" for index, value in enumerate(values))
        repo.commit("Fix a crash" if step == "fix" else "Work", files, tag=f"v1.{number}")
    mined = labelkit.mine(repo, jobs=1)
    assert labelkit.scan(repo, mined, jobs=1).findings.groups == []
    last = mined.dataset.releases[-1].name
    assert bugs_of(labelkit.mine(repo, releases=[last], jobs=1), "cart.py") == {
        last: bugs_of(mined, "cart.py")[last]
    }


@pytest.mark.parametrize(("include_tests", "expected"), [(False, [3, 0]), (True, [10, 1])])
def test_rusts_inline_tests_are_tests(include_tests, expected, repo):
    code = "fn add(a: i32) -> i32 {\n    a + 1\n}\n"
    code += "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n%s\n    }\n}\n"
    repo.commit("Start", {"src/lib.rs": code % "        check(add(1), 3);"}, tag="v1.0")
    repo.commit("Fix the crash", {"src/lib.rs": code % "        check(add(1), 2);"})
    assert list(labelkit.mine(repo, include_tests=include_tests).data.loc[0, ["loc", "bug"]]) == expected


def test_the_code_of_a_first_commit_may_be_older_than_any_report(repo, mine):
    repo.commit("Import", {CART: FAULTY}, date="2020-07-01", tag="v1.0")
    repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, date="2020-08-01", tag="v1.1")
    assert bugs_of(mine(created="2020-06-01")) == {"1.0": 1, "1.1": 0}
