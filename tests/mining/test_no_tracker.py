"""Which commits are taken for fixes when there is no tracker."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.fixes import by_message, commit_features, fix_model
from labelkit.fixes.changelog import line_kinds
from labelkit.fixes.commit_change import read_changes
from labelkit.fixes.finding import find_fixes
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.log import History, Timeline
from labelkit.source import SOURCE_SUFFIXES
from tests.support.cart import CART, FAULTY, FIXED, commented, extended
from tests.support.repos import RepoBuilder

FIXES = [
    "Fix wrong sum",
    "Fix the limit",
    "fix: stay in bounds",
    "fix(parser)!: keep comments",
    'Stay in bounds\n\nFixes: 0123456789ab ("Add the loop")',
    "Stay in bounds\n\nFixes #12",
    "Fixed a crash on comments",
    "SHOP-3 NPE when the cart is empty",
    "Fix the node test in XPath",
    "Plug a memory leak",
    "Prevent an overflow when the cart is empty (#14)",
    "Limit the index (CVE-2020-12345)",
    "Merge pull request from GHSA-abcd-efgh-jkmp",
]
OTHERS = [
    "Rework add",
    "Give a discount",
    "Run the formatter",
    "Drop support for the old system",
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
    "Upgrade the parser to 2.1 to fix CVE-2020-12345",
    "Now working on version 1.2\n\nFixes: #3",
    "Added support for coupons. Fixes #4",
    "Add a --json flag\n\nFixes #12",
    "cargo fix --edition",
    "Run `ruff check --fix`",
    "Add logistic regression",
    "Add fixed-point numbers",
    'Revert "Fix a crash"',
    "Add a cart\n\nWhat is this? [Bug Fix | Feature]\nCloses #12",
]
CHANGELOG = "# Changes\n\n## Unreleased\n\n### Added\n\n- Carts.\n{}\n### Fixed\n\n- Sums.\n{}"


def fixes_of(repo, suffixes=SOURCE_SUFFIXES, until=None, **options):
    with (
        Repository(repo) as repository,
        History(repository, Timeline([], until=until), suffixes, **options) as history,
    ):
        return find_fixes(history, None)


def found(repo, **options):
    return {link.commit.id: link.how for link in fixes_of(repo, **options).links}


@pytest.fixture(scope="module")
def one_edit(tmp_path_factory):
    """A repository in which each message comes with the same small edit to a file of its own."""
    repo = RepoBuilder(tmp_path_factory.mktemp("messages") / "shop")
    files = {message: f"shop/Cart{number}.java" for number, message in enumerate(FIXES + OTHERS)}
    repo.commit("Start", dict.fromkeys(files.values(), FAULTY))
    for message, file in files.items():
        repo.commit(message, {file: FIXED})
    return repo


def test_messages_of_fixes_and_of_other_work(one_edit):
    links = fixes_of(one_edit).links
    assert [link.commit.message.strip() for link in links] == FIXES
    assert all(fix_model.LEAST_CONFIDENCE <= link.confidence < 1 for link in links)
    assert {link.how for link in links} == {"key-word", "conventional-commit", "trailer", "model", "advisory"}


def test_the_prefilter_and_the_cache_change_no_verdict(one_edit):
    model = fix_model.shipped_model()._replace(least_message_score=-99)
    with Repository(one_edit) as repository:
        commits = list(repository.graph().values())
        plain = {
            commit.id: confidence
            for commit, change in zip(commits, read_changes(repository, commits), strict=True)
            if (confidence := model.confidence(model.message_score(commit.message), change)) >= 0.6
        }
    for options in ({}, {}, {"suffixes": [".py"], "count_lines": True}):
        assert {link.commit.id: link.confidence for link in fixes_of(one_edit, **options).links} == plain


def test_the_change_counts_too(repo):
    repo.commit("Start", {CART: FAULTY})
    fix = repo.commit("Stay in bounds\n\nFixes #12", {CART: FIXED})
    feature = repo.commit(
        "Count the items\n\nFixes #13",
        {CART: extended(FIXED), "shop/Count.java": FAULTY, "docs/counting.md": "How to count."},
    )
    repo.commit("Fix wrong advice", {"README.md": "Advice."})
    repo.commit("Fix wrong sum", {"src/test/java/CartTest.java": FAULTY})
    fixes = fixes_of(repo)
    assert [link.commit.id for link in fixes.links] == [fix]
    assert list(fixes.skipped) == [feature]
    assert "confidence is only" in fixes.skipped[feature]


@pytest.mark.parametrize(
    ("added", "fixed", "how"), [("", "- Bounds.\n", "changelog"), ("- Bounds.\n", "", None)]
)
def test_the_heading_above_a_changelog_entry_tells(repo, added, fixed, how):
    repo.commit("Start", {CART: FAULTY, "CHANGELOG.md": CHANGELOG.format("", "")})
    commit = repo.commit("Stay in bounds", {CART: FIXED, "CHANGELOG.md": CHANGELOG.format(added, fixed)})
    assert found(repo).get(commit) == how


def test_a_later_changelog_tells_once_it_is_known(repo):
    repo.commit("Start", {CART: FAULTY, "CHANGELOG.md": CHANGELOG.format("", "")})
    fix = repo.commit("Stay in bounds (#7)", {CART: FIXED})
    repo.commit("Count the items (#8)", {CART: extended(FIXED)})
    before = int(repo.now.timestamp())
    repo.commit("Notes", {"CHANGELOG.md": CHANGELOG.format("- Counts. (#8)\n", "- Bounds (#7), since #8.\n")})
    assert found(repo, until=before) == {}
    assert found(repo) == {fix: "changelog"}


def test_a_release_that_lists_a_fix_is_none(repo):
    repo.commit("Start", {"shop/about.py": '__version__ = "1.0"\n', "CHANGELOG.md": CHANGELOG.format("", "")})
    files = {"shop/about.py": '__version__ = "1.0.1"\n', "CHANGELOG.md": CHANGELOG.format("", "- A crash.\n")}
    repo.commit("Ship the fix for the crash", files)
    assert found(repo) == {}


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("HISTORY.rst", "1.1 (2020-01-01)\n---\n\n**Bugfixes**\n\n- One\n  more line", "fix"),
        ("WHATSNEW", "Fixed bugs:\n-----------\n * One\n\nOther additions:\n * Two", "other"),
        ("Changes", "Release 2.0\n        Security fixes:\n   #12  One", "fix"),
        ("CHANGELOG.md", "### Fixed\n- One\n## 1.0\n- Two", "unknown"),
        ("CHANGELOG.md", "### Fixes and improvements\n- One", "unknown"),
        ("CHANGELOG.md", "## 1.0\n * New: One\n * Fix: Two,\n   at length", "fix"),
        ("CHANGELOG.md", "## 1.0\r\n\r\n### Bug Fixes\r\n\r\n* One\r", "fix"),
        ("src/changes/changes.xml", '<action type="fix">One</action>\n<action type="add">\nTwo', "other"),
        ("changelog.d/12.bugfix.rst", "One", "fix"),
    ],
)
def test_the_kind_of_a_changelogs_last_line(path, text, kind):
    assert list(line_kinds(path, text.split("\n")))[-1] == kind


@pytest.mark.parametrize(
    "piece", ["SHOP-3 ", "[a] ", "[a|", "Revert ", "fix ", " ", "version 1.", "\n", "a: ", "<"]
)
def test_a_long_repetitive_message_is_read(piece):
    score = fix_model.shipped_model().message_score
    assert score(piece * 20_000 + "x") == score(piece * 30_000 + "x")


def test_copies_of_a_fix_are_one_bug(repo):
    start = repo.commit("Start", {CART: FAULTY})
    fix = repo.commit("Fix the bounds", {CART: FIXED})
    repo.branch("maintenance", start)
    repo.commit("Add size", {CART: extended(FAULTY)})
    copy = repo.commit("Bug: one too many", {CART: extended(FIXED)}, tag="v1.0.1")
    assert [(link.issue, link.commit.id) for link in fixes_of(repo).links] == [(fix, fix), (fix, copy)]


@pytest.mark.parametrize(
    "subject", ["Merge pull request #3 from fork/bounds", "Auto merge of #3 - fork:bounds"]
)
def test_a_pull_request_speaks_for_a_silent_branch(repo, subject):
    repo.commit("Start", {CART: FAULTY})
    repo.branch("bounds")
    repo.commit("Change the loop", {CART: FIXED})
    repo.checkout("main")
    merge = repo.merge("bounds", message=f"{subject}\n\nFix a crash")
    repo.branch("size")
    own = repo.commit("Fix the size", {CART: extended(FIXED)})
    repo.commit("Remark", {CART: commented(extended(FIXED))})
    repo.checkout("main")
    for number in range(3):
        repo.commit("Plan", {"README": str(number)})
    repo.merge("size", message="Merge pull request #4 from fork/size\n\nFix the size")
    assert list(found(repo)) == [merge, own]


@given(st.lists(st.lists(st.integers(0, 99), min_size=1, max_size=3), min_size=2, max_size=25))
def test_a_merges_branch_is_what_its_first_parent_lacks(choices):
    graph, ancestors = CommitGraph([Commit("0", (), "", 0, 0, "")]), {"0": {"0"}}
    for number, chosen in enumerate(choices, 1):
        parents = tuple(dict.fromkeys(str(choice % number) for choice in chosen))
        graph[str(number)] = Commit(str(number), parents, "", 0, 0, "")
        ancestors[str(number)] = {str(number)}.union(*(ancestors[parent] for parent in parents))
    for merge in (commit for commit in graph.values() if len(commit.parents) > 1):
        brought = ancestors[merge.id] - ancestors[merge.parents[0]]
        expected = sorted(id for id in brought if len(graph[id].parents) == 1)
        assert sorted(commit.id for commit in by_message.branch_of(merge, graph)) == expected


def test_a_sweep_is_no_fix(repo):
    repo.commit("Start", {f"Cart{number}.java": FAULTY for number in range(51)})
    sweep = repo.commit("SHOP-1 Fix a crash", {f"Cart{number}.java": FIXED for number in range(51)})
    fixes = fixes_of(repo)
    assert (fixes.links, list(fixes.skipped)) == ([], [sweep])
    assert "51 source files" in fixes.skipped[sweep]


def test_mine_gives_the_confidence(repo):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.commit("Fix a crash when the cart is empty", {CART: FIXED})
    repo.commit("Fix it", {CART: extended(FIXED)})
    sure, unsure = labelkit.mine(repo, jobs=1).fixes["confidence"]
    assert 1 >= sure > 0.9 > unsure >= 0.6


TERMS = (
    "fix bug work around off-by-one out of range does not isn't can't not being don't do make sure needs to"
    " corner case dead code lock type hints go vet auto-fix ValueError javadoc pep 8 null pointer the a , . -"
)


@given(st.lists(st.sampled_from(TERMS.split()), max_size=12), st.integers(0, len(TERMS.split())))
def test_classes_found_word_by_word_are_those_of_the_whole_text(words, start):
    text = " ".join([*words, *TERMS.split()[start : start + 4]])
    patterns = commit_features._CLASS_PATTERNS.items()
    assert commit_features._classes(text) == [name for name, one in patterns if one.search(text.lower())]
