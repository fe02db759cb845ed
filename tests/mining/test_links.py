import pytest

from labelkit import InputError
from labelkit.fixes.finding import find_fixes, link_issues
from labelkit.fixes.links import IssueLinker
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.log import History, Timeline
from labelkit.source import SOURCE_SUFFIXES
from labelkit.trackers import Issue, TrackerOptions, load_issues
from tests.support.cart import CART, FAULTY, FIXED, issue_list

ISSUES = [
    *(Issue(key, "jira", is_fixed_bug=True, bug=key) for key in ("SHOP-1", "SHOP-2", "SHOP-12")),
    Issue("SHOP-5", "jira", is_fixed_bug=False, bug="SHOP-5"),
    Issue(
        "#7",
        "github",
        is_fixed_bug=True,
        bug="#7",
        pull_requests=(40,),
        url="https://github.com/acme/shop/issues/7",
    ),
    Issue("bug-12345", "bugzilla", is_fixed_bug=True, bug="bug-12345"),
]


def linked(*messages, parents=0):
    """The issues that the last of these commits fixes."""
    commits = [Commit(str(n) * 40, ("0",) * parents, "a", n, n, text) for n, text in enumerate(messages, 1)]
    links, _ = IssueLinker(ISSUES, CommitGraph(commits)).link()
    return [link.issue for link in links if link.commit is commits[-1]]


@pytest.mark.parametrize(
    ("message", "issues"),
    [
        ("SHOP-12. Stay in bounds", ["SHOP-12"]),
        ("Stay in bounds\n\nSee https://tracker.example/browse/shop-12", ["SHOP-12"]),
        ("[SHOP 12] Stay in bounds", ["SHOP-12"]),
        ("Shop 12: stay in bounds", ["SHOP-12"]),
        ("SHOP-1,SHOP-2 Both", ["SHOP-1", "SHOP-2"]),
        ("SHOP-123 Another", []),
        ("WORKSHOP-12 Another project", []),
        ("Release shop-1.2 and shop-2.x", []),
        ("Open the shop 2 days earlier", []),
        ("SHOP-5 An improvement", []),
        ("Stay in bounds, fixes #7", ["#7"]),
        ("Like #7, but fixes other/project#7", []),
        ("Stay in bounds (#40)", ["#7"]),
        ("Bug 12345 - Stay in bounds", ["bug-12345"]),
        ("debug 12345", []),
        ('Revert "SHOP-1 Stay in bounds"', []),
        ("SHOP-2: Revert SHOP-1", ["SHOP-2"]),
        ('Revert "SHOP-5 An improvement"\n\nIt caused SHOP-2.', ["SHOP-2"]),
        ('Revert "Revert "SHOP-1 Stay in bounds""', ["SHOP-1"]),
        ("SHOP-1 Rollback the transaction on errors", ["SHOP-1"]),
    ],
)
def test_keys_in_a_message(message, issues):
    assert linked(message) == issues


def test_a_revert_is_known_by_the_commit_that_it_names():
    revert = f"SHOP-1 Not yet\n\nThis reverts commit {'1' * 40}."
    assert linked("SHOP-1 Stay in bounds", revert) == []
    assert linked("SHOP-1 Stay in bounds", revert, f"SHOP-1 Now\n\nThis reverts commit {'2' * 40}.") == [
        "SHOP-1"
    ]


@pytest.mark.parametrize(
    ("message", "issues"),
    [
        ("Merge branch 'bugfix/SHOP-1_bounds'", ["SHOP-1"]),
        ("Merge pull request #3 from fork/shop-2", ["SHOP-2"]),
        ("Merge pull request #40 from fork/bounds", ["#7"]),
        ("Merge branch 'main' into SHOP-1", []),
        ("Merge branch 'origin/SHOP-1' into SHOP-1", []),
    ],
)
def test_keys_in_a_merge(message, issues):
    assert linked(message, parents=2) == issues


@pytest.mark.parametrize(
    "piece", ["SHOP-3 ", "[a] ", "Revert ", "fix ", " ", "version 1.", "\n", "Merge into "]
)
def test_a_long_repetitive_message_is_read(piece):
    message = piece * 20_000 + "\n\nSHOP-12"
    assert linked(message) == linked(message, parents=2) == ["SHOP-12"]


def fixes_of(repo, issues=None):
    tracker = issues and load_issues(TrackerOptions(issues=issues), None)
    with History(Repository(repo), Timeline([]), SOURCE_SUFFIXES) as history:
        return find_fixes(history, tracker and link_issues(history, tracker))


def test_pull_request_refs_are_not_history(repo, tmp_path):
    start = repo.commit("SHOP-2 Start", {CART: FAULTY})
    repo.git("update-ref", "refs/pull/1/head", repo.commit("SHOP-1 Stay in bounds", {CART: FIXED}))
    repo.git("reset", "--hard", start)
    assert [link.issue for link in fixes_of(repo, issue_list(tmp_path, "SHOP-1", "SHOP-2")).links] == [
        "SHOP-2"
    ]


def test_issues_of_another_project_are_refused(repo, tmp_path):
    repo.commit("STORE-1 Start", {CART: FAULTY})
    with pytest.raises(InputError, match="another project"):
        fixes_of(repo, issue_list(tmp_path))
