"""`affected`: one fix against every release and branch tip."""

import pytest

import labelkit
from tests.support.cart import BEFORE_THE_LOOP, CART, FAULTY, FIXED, commented, extended

MOVED = "core/src/main/java/shop/Basket.java"


@pytest.fixture
def fix(repo):
    repo.commit("Start", {CART: BEFORE_THE_LOOP}, tag="v1.0")
    repo.commit("Simplify the loop", {CART: FAULTY}, tag="v1.1")
    repo.commit("Add size", {CART: extended(FAULTY)}, tag="v1.2")
    repo.commit("Move", {CART: None, MOVED: extended(FAULTY)}, tag="v2.0")
    fix = repo.commit("Stay in bounds", {MOVED: extended(FIXED)}, tag="v2.1")
    repo.branch("1.1.x", "v1.1")
    repo.branch("1.2.x", "v1.2")
    repo.commit("A backport by other words", {CART: extended(FIXED)}, tag="v1.2.1")
    repo.checkout("main")
    return fix


def test_releases_and_branches_through_a_move_and_a_backport(repo, fix):
    result = labelkit.affected(repo, fix=fix)
    assert result.revisions[["revision", "state", "module", "lines"]].fillna("").to_numpy().tolist() == [
        ["1.0", "not-introduced", "", ""],
        ["1.1", "affected", CART, "6"],
        ["1.2", "affected", CART, "10"],
        ["1.2.1", "fixed", "", ""],
        ["2.0", "affected", MOVED, "10"],
        ["2.1", "fixed", "", ""],
        ["1.1.x", "affected", CART, "6"],
        ["1.2.x", "fixed", "", ""],
        ["main", "fixed", "", ""],
    ]
    assert result.headline.endswith("3 releases: 1.1 to 1.2, 2.0. It is still at the tip of 1.1.x.")


@pytest.mark.parametrize("message", ["This reverts commit {}.", "Go back to the old loop"])
def test_it_agrees_with_mine_also_on_a_rollback(repo, fix, tmp_path, message):
    repo.commit(message.format(fix), {MOVED: extended(FAULTY)})
    repo.commit("Remark", {MOVED: extended(extended(FAULTY), "count")}, tag="v2.2")
    (file := tmp_path / "fixes.csv").write_text(f"commit\n{fix}\n")
    mined = labelkit.mine(repo, fixes=file).bugs[["release", "module", "lines", "confidence"]]
    found = labelkit.affected(repo, fix=fix).revisions.query(
        "state == 'affected' and revision.str[-1] != 'x'"
    )
    assert found.iloc[:, [1, 3, 4, 5]].to_numpy().tolist()[:-1] == mined.to_numpy().tolist()
    assert list(found["revision"])[-2:] == ["2.2", "main"]


def test_the_command_writes_its_table(repo, fix, cli, tmp_path):
    done = cli("affected", repo, "--fix", fix, "v1.2.1", "-o", "out")
    assert done.exit_code == 0 and "1.1 to 1.2" in done.stdout and "Basket.java:10" in done.stdout
    lines = (tmp_path / "out/affected.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("fix,revision,state,module,lines,confidence", 19)


def test_without_tags_the_branches_are_judged(repo):
    repo.commit("Start", {CART: FAULTY})
    repo.git("branch", "old")
    result = labelkit.affected(repo, fix=repo.commit("Fix", {CART: FIXED}))
    assert result.revisions[["revision", "state"]].to_numpy().tolist() == [
        ["main", "fixed"],
        ["old", "affected"],
    ]
    assert "No tag names a release" in result.warnings[0]


def test_what_is_no_fix_is_refused(repo, fix):
    remark = repo.commit("Remark", {MOVED: commented(extended(FIXED))})
    for given, message in (
        (remark, "mends no statement"),
        ("absent", "names no single commit"),
        ([], "Name the fix"),
    ):
        with pytest.raises(labelkit.InputError, match=message):
            labelkit.affected(repo, fix=given)
