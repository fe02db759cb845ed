"""For each cause, a history that shows it and one that must not."""

import pytest

import labelkit
from labelkit.audit.findings import Findings
from tests.support.cart import (
    BEFORE_THE_LOOP,
    CART,
    FAULTY,
    FIXED,
    TAX,
    TAX_CODE,
    commented,
    data_set,
    extended,
    issue_list,
)


@pytest.fixture
def causes(repo, tmp_path):
    """Scan Cart's labels, given by release, and return the one group's evidence by cause."""
    folders = (tmp_path / str(number) for number in range(9))

    def scan(labels, **options):
        data = data_set(next(folders), {release: {CART: bugs} for release, bugs in labels.items()})
        (group,) = labelkit.scan(repo, data, jobs=1, **options).findings.groups
        scan.details = " ".join(cause["detail"] for cause in group["causes"])
        scan.guesses = {guess["cause"]: guess["evidence"] for guess in group.get("guesses", ())}
        return {cause["cause"]: cause["evidence"] for cause in group["causes"]}

    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    return scan


def test_a_fix_that_was_rolled_back(repo, causes):
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    back = repo.commit("That broke the build", {CART: commented(FAULTY)}, tag="v1.1")
    assert causes({"1.0": 1, "1.1": 0}) == {"rollback": [fix, back]}


def test_a_file_that_was_deleted_and_restored(repo, causes):
    gone = repo.commit("Drop the cart", {CART: None})
    back = repo.commit("Restore the cart", {CART: FAULTY}, tag="v1.1")
    assert causes({"1.0": 0, "1.1": 1}) == {"rollback": [gone, back]}


def test_no_rollback_by_a_move_or_between_releases_that_agree(repo, causes):
    repo.commit("Move away", {CART: None, "old/" + CART: FAULTY})
    repo.commit("Move back", {CART: FAULTY, "old/" + CART: None}, tag="v1.1")
    repo.commit("Try", {CART: extended(FAULTY)})
    repo.commit("Undo", {CART: FAULTY}, tag="v1.2")
    assert causes({"1.0": 1, "1.1": 0}) == {"unexplained": []}


def test_a_fix_on_another_branch(repo, causes):
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    repo.branch("maintenance", "v1.0")
    repo.commit("Release", tag="v1.0.1")
    assert causes({"1.0": 1, "1.0.1": 0}) == {"branch": [fix]}


def test_a_fix_that_precedes_another_buggy_release_is_no_evidence(repo, causes):
    repo.commit("Fix the bounds", {CART: FIXED})
    repo.branch("maintenance", "v1.0")
    repo.commit("Release", tag="v1.0.1")
    repo.checkout("main")
    fix = repo.commit("Fix the label", {CART: FIXED.replace("trim", "strip")})
    repo.checkout("maintenance")
    repo.commit("Release", tag="v1.0.2")
    assert causes({"1.0": 1, "1.0.1": 1, "1.0.2": 0}) == {"branch": [fix]}
    assert causes.details.count("The fix") == 1


def test_an_origin_on_another_branch(repo, causes):
    origin = repo.commit("Rework the loop", {CART: BEFORE_THE_LOOP})
    repo.branch("maintenance", "v1.0")
    repo.commit("Release", tag="v1.0.1")
    repo.checkout("main")
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    assert causes({"1.0": 0, "1.0.1": 1}) == {"branch": [fix, origin]}


def test_a_fix_lost_in_a_merge(repo, causes):
    repo.branch("bounds")
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    repo.checkout("main")
    merge = repo.merge("bounds", options=["-s", "ours"], tag="v1.1")
    assert causes({"1.0": 1, "1.1": 0}) == {"branch": [fix, merge]}


def test_no_branch_where_the_other_branch_has_no_fix(repo, causes):
    repo.commit("Add size", {CART: extended(FAULTY)})
    repo.branch("maintenance", "v1.0")
    repo.commit("Release", tag="v1.0.1")
    assert causes({"1.0": 1, "1.0.1": 0}) == {"unexplained": []}


def test_a_fix_that_changed_only_a_comment(repo, causes):
    fix = repo.commit(
        "Fix the rate", {CART: commented(FAULTY), TAX: TAX_CODE.replace("20", "21")}, tag="v1.1"
    )
    assert causes({"1.0": 1, "1.1": 0}) == {"non-code-change": [fix]}


def test_a_reformatting_taken_for_the_origin(repo, causes):
    origin = repo.commit("Use tabs", {CART: FAULTY.replace("    ", "\t")}, tag="v1.1")
    fix = repo.commit("Fix the bounds", {CART: FIXED.replace("    ", "\t")})
    assert causes({"1.0": 0, "1.1": 1}) == {"non-code-change": [origin, fix]}


def test_a_comment_that_nobody_took_for_fix_or_origin_leaves_the_bug_dormant(repo, causes):
    repo.commit("Remark", {CART: commented(FAULTY)}, tag="v1.1")
    fix = repo.commit("Fix the bounds", {CART: commented(FIXED)})
    assert causes({"1.0": 0, "1.1": 1}) == {"dormant": [fix]}


def test_nothing_is_dormant_in_code_that_never_held_the_fault(repo, causes):
    repo.commit("Release", tag="v1.1")
    repo.commit("Add size", {CART: extended(FAULTY)})
    repo.commit("Fix the size", {CART: extended(FAULTY).replace('count("size")', "count()")})
    assert causes({"1.0": 0, "1.1": 1}) == {"unexplained": []}


@pytest.mark.parametrize(
    "cart", [FAULTY.replace("sum", "amount"), FAULTY.replace("shop;", "shop;\nimport a.B;")]
)
def test_a_fix_of_another_file_that_only_refactors_this_one(repo, causes, cart):
    repo.commit("Release", tag="v1.1")
    fix = repo.commit("Fix the rate", {CART: cart, TAX: TAX_CODE.replace("20", "21")})
    assert causes({"1.0": 0, "1.1": 1}) == {"mixed-purpose-fix": [fix]}


def test_a_fix_that_mends_both_files_has_one_purpose(repo, causes):
    repo.commit("Release", tag="v1.1")
    fix = repo.commit("Fix bounds and rate", {CART: FIXED, TAX: TAX_CODE.replace("20", "21")})
    assert causes({"1.0": 0, "1.1": 1}) == {"dormant": [fix]}


def test_a_window_that_is_too_short(repo, causes):
    repo.commit("Release", date="2020-12-01", tag="v1.1")
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    labels = {"1.0": 0, "1.1": 1}
    assert causes(labels, labelled_by="time-window") == {"time-window": [fix]}
    assert causes(labels, labelled_by="time-window", window="2y") == {"dormant": [fix]}
    assert causes(labels) == {"dormant": [fix]}


@pytest.mark.parametrize(("versions", "detail"), [("1.0,1.1", "was ignored"), ("1.0", "is missing")])
def test_affected_versions(repo, causes, tmp_path, versions, detail):
    repo.commit("Release", tag="v1.1")
    fix = repo.commit("SHOP-1 Stay in bounds", {CART: FIXED})
    labels, issues = {"1.0": 1, "1.1": 0}, issue_list(tmp_path, affected=versions)
    assert causes(labels, issues=issues, labelled_by="affected-version") == {"affected-version": [fix]}
    assert detail in causes.details
    assert causes(labels, issues=issues) == {"dormant": [fix]}


def test_an_issue_may_list_the_release_that_its_fix_went_into(repo, causes):
    fix = repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}, tag="v1.1")
    repo.commit("Release", tag="v1.2")
    repo.commit("SHOP-2 Add size", {CART: extended(FIXED)}, date="2027-01-01")
    assert causes({"1.1": 1, "1.2": 0}, labelled_by="affected-version") == {"unexplained": []}
    assert causes.guesses == {"affected-version": [fix]}


def test_a_fix_outside_every_window_made_no_label(repo, causes):
    repo.commit("Release", tag="v1.1")
    repo.commit(
        "Fix the rate", {CART: commented(FAULTY), TAX: TAX_CODE.replace("20", "21")}, date="2022-01-01"
    )
    assert causes({"1.0": 1, "1.1": 0}, labelled_by="time-window") == {"unexplained": []}


def test_without_a_tracker_affected_versions_are_only_a_guess(repo, causes):
    repo.commit("Release", tag="v1.1")
    labels = {"1.0": 1, "1.1": 0}
    assert (causes(labels, labelled_by="affected-version"), causes.guesses) == ({"unexplained": []}, {})
    change = repo.commit("Stay in bounds", {CART: FIXED})
    assert causes(labels, labelled_by="affected-version") == {"unexplained": []}
    assert causes.guesses == {"affected-version": [change]}


def test_a_commit_in_the_window_that_is_no_known_fix_is_only_a_guess(repo, causes):
    repo.commit("Release", date="2020-12-01", tag="v1.1")
    change = repo.commit("Add size", {CART: extended(FAULTY)})
    assert causes({"1.0": 0, "1.1": 1}, labelled_by="time-window") == {"unexplained": []}
    assert causes.guesses == {"time-window": [change]}


@pytest.mark.parametrize("mends_this_code", [True, False])
def test_a_commit_that_only_names_an_issue_must_have_mended_this_code(repo, causes, mends_this_code):
    start = FAULTY if mends_this_code else extended(FAULTY)
    repo.commit("Go on", {CART: start})
    changed = FIXED if mends_this_code else start.replace('count("size")', "count()")
    commit = repo.commit("SHOP-1 Count again", {CART: changed})
    repo.branch("maintenance", "v1.0")
    repo.commit("Release", tag="v1.0.1")
    found = causes({"1.0": 1, "1.0.1": 0})
    assert (found if mends_this_code else causes.guesses) == {"branch": [commit]}
    assert ("unexplained" in found) != mends_this_code


def test_a_revert_that_calls_itself_a_fix_finds_no_fault_in_the_fixed_code(repo, causes):
    repo.commit("Fix the bounds", {CART: FIXED}, tag="v1.1")
    repo.commit("Release", tag="v1.2")
    repo.commit("Fix the build", {CART: FAULTY})
    assert causes({"1.1": 1, "1.2": 0}) == {"unexplained": []}


def test_no_fault_is_in_a_file_whose_members_a_fix_only_moved_away(repo, causes):
    repo.commit("Add size", {CART: extended(FAULTY)}, tag="v1.1")
    repo.commit("Release", tag="v1.2")
    base = extended(FAULTY).replace("class Cart", "class Base")
    files = {CART: FAULTY, CART.replace("Cart", "Base"): base, TAX: TAX_CODE.replace("20", "21")}
    fix = repo.commit("Fix the rate", files)
    assert causes({"1.1": 1, "1.2": 0}) == {"mixed-purpose-fix": [fix]}


@pytest.mark.parametrize(
    ("names", "sentence"),
    [
        ("unexplained unexplained", "All are unexplained."),
        (
            "unexplained unexplained branch",
            "Most are unexplained (4). Of the rest, the commonest cause is branch (2).",
        ),
        ("branch branch unexplained", "Unexplained: 2. Of the rest, the commonest cause is branch (4)."),
        ("branch rollback branch", "another. The commonest cause is branch (4)."),
    ],
)
def test_the_finding_says_how_much_is_unexplained(names, sentence):
    groups = [{"rows": [{}, {}], "causes": [{"cause": name}]} for name in names.split()]
    release = {"rows": 50, "buggy": 9, "inconsistent": 2 * len(groups), "unknown": 0}
    assert Findings(None, [release], groups).sentence.endswith(sentence)
