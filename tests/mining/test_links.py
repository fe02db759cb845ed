import pytest

from labelkit import InputError
from labelkit.fixes.finding import find_fixes, link_issues
from labelkit.fixes.links import IssueLinker
from labelkit.fixes.messages import fix_evidence
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.log import History, Timeline
from labelkit.source import SOURCE_SUFFIXES
from labelkit.trackers import Issue, TrackerOptions, load_issues
from tests.support.cart import CART, FAULTY, FIXED, extended, issue_list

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
    "message",
    [
        "fix: stay in bounds",
        "fix(parser)!: keep comments",
        'Stay in bounds\n\nFixes: 0123456789ab ("Add the loop")',
        "Stay in bounds\n\nFixes #12",
        "Fixed a crash on comments",
        "SHOP-3 NPE when the cart is empty",
        "Fix the node test in XPath",
        "Plug a memory leak",
    ],
)
def test_messages_of_fixes(message):
    assert fix_evidence(message)


@pytest.mark.parametrize(
    "message",
    [
        "Fix typo",
        "fix: typo in a name",
        "fix(docs): dead link",
        "Add a prefix",
        "Update the fixture",
        "Add debug output",
        "feat: fix the order of columns",
        "Fix failing tests",
        "Fixing a bunch of checkstyle violations",
        "Fixed the redirect spec",
        "fix(deps): update the parser",
        "Now working on version 1.2\n\nFixes: #3",
        "Added support for coupons. Fixes #4",
        "Fix checkstyle warnings",
        "Add logistic regression",
        "Add fixed-point numbers",
        'Revert "Fix a crash"',
        "Add a cart\n\nWhat is this? [Bug Fix | Feature]\nCloses #12",
    ],
)
def test_messages_of_other_commits(message):
    assert fix_evidence(message) is None


@pytest.mark.parametrize(
    "piece", ["SHOP-3 ", "[a] ", "Revert ", "fix ", " ", "version 1.", "\n", "Merge into "]
)
def test_a_long_repetitive_message_is_read(piece):
    message = piece * 20_000 + "\n\nSHOP-12"
    assert linked(message) == linked(message, parents=2) == ["SHOP-12"]
    assert fix_evidence(message) == ("key-word" if piece == "fix " else None)


def fixes_of(repo, issues=None):
    tracker = issues and load_issues(TrackerOptions(issues=issues), None)
    with History(Repository(repo), Timeline([]), SOURCE_SUFFIXES) as history:
        return find_fixes(history, tracker and link_issues(history, tracker))


def test_without_a_tracker_copies_of_a_fix_are_one_bug(repo):
    start = repo.commit("Start", {CART: FAULTY})
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    repo.branch("maintenance", start)
    repo.commit("Add size", {CART: extended(FAULTY)})
    copy = repo.commit("Bug: one too many", {CART: extended(FIXED)})
    assert [(link.issue, link.commit.id) for link in fixes_of(repo).links] == [(fix, fix), (fix, copy)]


def test_without_a_tracker_a_pull_request_speaks_for_a_silent_branch(repo):
    repo.commit("Start", {CART: FAULTY})
    repo.branch("bounds")
    repo.commit("Change the loop", {CART: FIXED})
    repo.checkout("main")
    merge = repo.merge("bounds", message="Merge pull request #3 from fork/bounds\n\nFix a crash")
    repo.branch("size")
    own = repo.commit("Fix the size", {CART: extended(FIXED)})
    repo.checkout("main")
    repo.merge("size", message="Merge pull request #4 from fork/size\n\nFix the size")
    assert [link.commit.id for link in fixes_of(repo).links] == [merge, own]


def test_only_a_tracker_can_make_a_sweep_a_fix(repo, tmp_path):
    repo.commit("Start", {f"Cart{number}.java": FAULTY for number in range(51)})
    sweep = repo.commit("SHOP-1 More fixes", {f"Cart{number}.java": FIXED for number in range(51)})
    by_message = fixes_of(repo)
    assert (by_message.links, list(by_message.skipped)) == ([], [sweep])
    assert len(fixes_of(repo, issue_list(tmp_path)).links) == 1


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
