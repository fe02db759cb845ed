"""`--fixes`: the user's own list of fixes."""

import pytest

import labelkit
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE, bugs_of, issue_list


@pytest.fixture
def silent_fix(repo):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    fix = repo.commit("Rework the loop", {CART: FIXED})
    repo.commit("SHOP-2 Fix the crash", {TAX: TAX_CODE.replace("20", "21")}, tag="v1.1")
    return fix


@pytest.mark.parametrize(
    "text",
    [
        "commit\n{id}\n",
        "Our links\n\nIssue;Fix commit\nSHOP-1; {id:.8}\n\n",
        "SHA\nhttps://example.org/c/{id}\n",
    ],
)
def test_exactly_these_are_the_fixes(text, repo, silent_fix, tmp_path):
    (file := tmp_path / "fixes.csv").write_text(text.format(id=silent_fix))
    result = labelkit.mine(repo, fixes=file)
    assert (bugs_of(result), bugs_of(result, "Tax.java")) == ({"1.0": 1, "1.1": 0}, {"1.0": 0, "1.1": 0})
    assert result.summary["fixes_from"] == "list"
    assert list(labelkit.scan(repo, fixes=file, labeller="szz").labels["szz"]) == [1, 0, 0, 0]
    assert labelkit.predict(repo, fixes=file).summary["counts"]["fix_commits"] == 1


def test_mines_own_table_gives_the_same_labels(repo, silent_fix, tmp_path):
    first = labelkit.mine(repo, output=tmp_path / "out")
    again = labelkit.mine(repo, fixes=tmp_path / "out/fixes.csv")
    assert again.data.equals(first.data) and first.data["bug"].any()


def test_a_tracker_only_adds_dates_and_versions(repo, silent_fix, tmp_path):
    (file := tmp_path / "fixes.csv").write_text(f"issue,commit\nshop-1,{silent_fix}\n")
    issues = issue_list(tmp_path, "SHOP-1", "SHOP-2", affected="1.1")
    result = labelkit.mine(repo, fixes=file, issues=issues, labeller="affected-version")
    assert result.bugs[["release", "module", "issue"]].to_numpy().tolist() == [["1.1", CART, "SHOP-1"]]


def test_a_fix_that_no_branch_reaches_counts(repo, silent_fix, tmp_path):
    repo.git("checkout", "-q", "--detach", "v1.0")
    loose = repo.commit("Rework", {CART: FIXED})
    repo.checkout("main")
    (file := tmp_path / "fixes.csv").write_text(f"commit\n{loose}\n")
    assert bugs_of(labelkit.mine(repo, fixes=file)) == {"1.0": 1, "1.1": 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("commit\n1.23E+07\n", "line 2: `1.23E.07` names no single commit"),
        ("commit\n", "lists no fix"),
        ("a,b\n1,2\n", "`commit` column"),
    ],
)
def test_a_bad_list_is_refused(text, message, repo, silent_fix, tmp_path):
    (file := tmp_path / "fixes.csv").write_text(text)
    with pytest.raises(labelkit.InputError, match=message):
        labelkit.mine(repo, fixes=file)
