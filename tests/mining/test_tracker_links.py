"""Which commits are linked to which bugs, how surely, and which lists of issues are refused."""

import random
from datetime import UTC, datetime, timedelta

import pytest

import labelkit
from labelkit import InputError
from labelkit.fixes.finding import find_fixes, link_issues
from labelkit.fixes.holes import find_holes
from labelkit.fixes.links import IssueLinker
from labelkit.fixes.screening import _is_maintained
from labelkit.history import Commit, CommitGraph, Repository
from labelkit.history.log import History, Timeline
from labelkit.source import SOURCE_SUFFIXES
from labelkit.trackers import Issue
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE, bugs_of, extended, issue_list
from tests.support.jira_server import JiraServer, jira_record
from tests.support.tracker_cases import load

START = datetime(2020, 1, 1, tzinfo=UTC)


def bug(key, created=None, resolved=None, **fields):
    tracker = "github" if key[0] == "#" else "bugzilla" if key.startswith("bug") else "jira"
    created, resolved = (None if day is None else START + timedelta(day) for day in (created, resolved))
    return Issue(key, tracker, True, key, created, resolved, is_fixed=True, **fields)


def graph_of(*messages):
    """Each is a text, or a day and a text."""
    dated = [one if isinstance(one, tuple) else (0, one) for one in messages]
    times = [int((START + timedelta(day)).timestamp()) for day, _ in dated]
    return CommitGraph(
        Commit(f"{at:040}", (), "a", times[at], times[at], text) for at, (_, text) in enumerate(dated)
    )


def confidences(issues, *messages):
    return {link.issue: link.confidence for link in IssueLinker(issues, graph_of(*messages)).link()[0]}


SQUASH = "Closes #9 from fork/topic and squashes the following commits:\n\n"


@pytest.mark.parametrize(
    ("message", "confidence"),
    [
        ("Stay in bounds\n\nFixes SHOP-3, SHOP-4 and SHOP-1.", 0.95),
        ("Stay in bounds\n\nThis will fix SHOP-1.", 0.95),
        ("Rework the view\n\nI will fix SHOP-1 in a follow-up.", None),
        ("[SHOP-1] Stay in bounds", 0.9),
        ("[SHOP-2][SHOP-1] Stay in bounds and rework the view", 0.9),
        ("Stay in bounds when the cart is\nempty, as asked for in SHOP-1", 0.9),
        ("Stay in bounds\n\nIssue: https://jira.example.org/browse/SHOP-1", 0.85),
        ("SHOP-2: Rework the view\nSHOP-1: stay in bounds of the cart", 0.9),
        ("SHOP-2 Rework the view\n\nThis also fixes SHOP-1.", 0.8),
        ("Stay in bounds\n\nThis applies the patch that was attached to SHOP-1.", 0.6),
        ("Merged from 1.2.x\n\nSHOP-1: Stay in bounds of the cart\nSHOP-3: Round the tax as we should", 0.5),
        ("[SHOP-2] Rework the view\n\nLater this should make SHOP-1 easier to solve.", None),
        ("Rework the view\n\nI plan to add a policy (SHOP-1).", None),
        ("Rework the view\nLater this should make SHOP-1 easier to solve.", None),
        ("SHOP-2 Rework the view\n\nIt uses the helper that we have from SHOP-1.", None),
        ("SHOP-2 Rework the view in the way of SHOP-1", None),
        ("Rework the view\n\nThis does not fix SHOP-1.", None),
        ("Rework the view\n\nSee also SHOP-1", None),
        ("Fix a regression caused by SHOP-1", None),
        (f"SHOP-2 Rework\n\n{SQUASH}abc1234 [A] [SHOP-1] Fix", None),
        ("Update\n\n" + "".join(f"* SHOP-{n} Mend one more of the things\n" for n in range(1, 9)), None),
        ("Use Maven\n\ngit-svn-id: https://svn.example.org/branches/shop-1@12 13f7", None),
    ],
)
def test_where_and_how_an_issue_is_named(message, confidence):
    assert confidences([bug("SHOP-1")], message).get("SHOP-1") == confidence


@pytest.mark.parametrize(
    ("message", "is_linked"),
    [
        ("gh-4: Correct the sign (#14)", True),
        ("Correct the sign, issue #4", True),
        ("Auto merge of #40 - dev:side, r=reviewer", True),
        ("Merge #39 #40", True),
        ("Correct the sign\n\nPR-URL: https://github.com/acme/shop/pull/40", True),
        ("Correct the sign\n\nPR-URL: https://github.com/other/shop/pull/40", False),
        ('Revert "Correct the sign (#40)" (#41)', False),
        ("Add a view\n\nRefs #4", False),
        ("Bump the parser\n\n* Correct the sign of its totals (#4)", False),
        ("Correct the sign, fixes other/shop#4", False),
    ],
)
def test_github_s_ways(message, is_linked):
    issue = bug("#4", -300, 100, pull_requests=(40,), url="https://github.com/acme/shop/issues/4")
    assert bool(confidences([issue], message)) == is_linked
    merge = CommitGraph(commit._replace(parents=("a", "b")) for commit in graph_of(message).values())
    assert [link.how for link in IssueLinker([issue], merge).link()[0]] == ["merge"] * is_linked


def test_dates_rule_out_a_commit_years_late_or_long_before_the_report():
    issues = [bug(f"SHOP-{number}", 0, 10) for number in range(1, 5)]
    commits = (5, "SHOP-1 A"), (400, "SHOP-1 B"), (1500, "SHOP-3 C"), (-400, "SHOP-4 D")
    links, left_out = IssueLinker(issues, graph_of(*commits)).link()
    assert [(link.issue, link.confidence) for link in links] == [("SHOP-1", 0.9), ("SHOP-1", 0.72)]
    assert [reason for _, reason in left_out] == [
        "it was made 1,490 days after SHOP-3 was resolved",
        "it was made 400 days before SHOP-4 was reported",
    ]


def test_a_loose_mention_gives_way_to_the_bug_s_own_fix():
    graph = graph_of((0, "Rework\n\nThis uses the helper that was sent in with SHOP-1."), (10, "SHOP-1 Mend"))
    links, left_out = IssueLinker([bug("SHOP-1", 0, 10)], graph).link()
    assert [link.commit.message for link in links] == ["SHOP-1 Mend"]
    assert "has a fix of its own" in left_out[0].reason


def test_an_earlier_pointer_does_not_hide_the_merge_that_closes_an_issue():
    graph = graph_of(
        "Add a test\n\nSee #4", (50, "Auto merge of #9 - dev:side\n\nMend\n\nCloses #3, closes #4")
    )
    last = list(graph)[-1]
    graph[last] = graph[last]._replace(parents=("a", "b"))
    assert [link.commit.id for link in IssueLinker([bug("#4", 0, 50)], graph).link()[0]] == [last]


def test_the_date_of_an_import_rules_nothing_out():
    issues = [bug(f"SHOP-{number}", 900 if number < 30 else number, 1000) for number in range(1, 90)]
    assert len(confidences(issues, *((number, f"SHOP-{number} A") for number in range(1, 90)))) == 89


def test_each_of_five_spellings_is_learned_from_a_single_commit():
    spellings = ["Bug 40001 - A", "[40002] A", "A, PR 40003", "A. Bugzilla Report 40004", "40005: A"]
    assert len(confidences([bug(f"bug-{40_001 + at}", 0, 1) for at in range(5)], *spellings)) == 5


@pytest.mark.parametrize("seed", range(5))
def test_numbers_of_other_things_are_not_taken_for_bugs(seed):
    draw = random.Random(seed)
    numbers = sorted(draw.sample(range(1000, 9000), 800))
    issues = [bug(f"bug-{number}", number // 4 - 20, number // 4) for number in numbers]
    fixes = {number: (number // 4, f"Mend it (case {number})") for number in draw.sample(numbers, 60)}
    # Builds and pull requests are numbered in step with the bugs, so one in ten of them fits by chance.
    noise = [(n // 4, f"Build {n}, from r{n + 1} (#{n + 2})") for n in draw.sample(range(1000, 9000), 300)]
    assert confidences(issues, *fixes.values(), *noise).keys() == {f"bug-{number}" for number in fixes}


def holes(listed, named, spelling="SHOP-{}"):
    issues, graph = (
        [bug(spelling.format(n)) for n in listed],
        graph_of(*(f"Fixes {spelling.format(n)}" for n in named)),
    )
    return [
        (hole.first, hole.last) for hole in find_holes(issues, graph, IssueLinker(issues, graph).mentions)
    ]


@pytest.mark.parametrize("spelling", ["SHOP-{}", "#{}", "bug-{}"])
@pytest.mark.parametrize("seed", range(5))
def test_an_honest_list_has_no_hole_and_one_without_a_quarter_has(seed, spelling):
    draw = random.Random(seed)
    named = draw.sample(range(1, 801), 500)
    for listed in (list(range(1, 801)), sorted(draw.sample(range(1, 801), 350))):
        quarter = len(listed) // 4
        assert holes(listed, named, spelling) == holes(listed[:-quarter], named, spelling) == []
        assert holes(listed[quarter:], named, spelling) == [
            (spelling.format(1), spelling.format(listed[quarter] - 1))
        ]
        assert len(holes(listed[:quarter] + listed[2 * quarter :], named, spelling)) == 1


def test_deleted_issues_and_numbers_that_start_high_are_no_hole():
    listed = [*range(5000, 5100), *range(5400, 5500)]
    assert holes(listed, [*listed, 1, 5200, 5201]) == []


def test_a_small_gap_among_shared_numbers_is_only_doubtful():
    listed = range(10_000, 20_000, 10)
    issues, graph = (
        [bug(f"bug-{n}") for n in listed],
        graph_of(*(f"Bug {n}" for n in [*range(1, 41), *listed])),
    )
    [hole] = find_holes(issues, graph, IssueLinker(issues, graph).mentions)
    assert (hole.named, hole.is_doubtful) == (40, True)


def test_a_hole_is_refused_unless_asked_for_or_the_tracker_s_own(repo, tmp_path):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    for first in range(1, 41, 4):
        repo.commit("Fixes " + ", ".join(f"SHOP-{first + n}" for n in range(4)), {CART: FIXED})
    keys = [f"SHOP-{number}" for number in range(1, 41) if not 10 < number <= 20]
    with pytest.raises(InputError, match=r"from SHOP-11 to SHOP-20.*--partial-issues"):
        labelkit.mine(repo, issues=issue_list(tmp_path, *keys))
    partial = labelkit.mine(repo, issues=issue_list(tmp_path, *keys), partial_issues=True)
    with JiraServer(list(map(jira_record, keys))) as jira:
        labelkit.mine(repo, jira_url=jira.url, jira_project="SHOP", output=tmp_path / "out")
    for result in (partial, labelkit.mine(repo, issues=tmp_path / "out/issues.json")):
        assert any("SHOP-11 to SHOP-20" in warning for warning in result.summary["warnings"])


def fixes_of(repo, issues, until=None):
    timeline = Timeline([], until=until and int(until.timestamp()))
    with History(Repository(repo), timeline, SOURCE_SUFFIXES) as history:
        return find_fixes(history, link_issues(history, load(issues=issues)))


@pytest.mark.parametrize("is_cut_off", [False, True])
def test_only_commits_on_a_maintained_line_are_fixes(repo, tmp_path, is_cut_off):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    made = {}
    for number, branch in enumerate(["1.0.x", "experiment", "main"], start=1):
        repo.checkout(branch) if branch == "main" else repo.branch(branch, "v1.0")
        made[branch] = repo.commit(f"SHOP-{number} Mend", {CART: FIXED})
    until = repo.now if is_cut_off else None
    for branch in ("1.0.x", "main", "experiment"):
        repo.checkout(branch)
        repo.commit("Go on")
    if is_cut_off:
        repo.checkout("main")
        repo.merge("experiment")
    fixes = fixes_of(repo, issue_list(tmp_path, "SHOP-1", "SHOP-2", "SHOP-3", created="2020-01-01"), until)
    assert [link.commit.id for link in fixes.links] == [made["1.0.x"], made["main"]]
    assert fixes.skipped == {made["experiment"]: "it reached neither a release nor a maintained branch"}


def test_an_unmerged_fix_counts_only_if_it_is_listed(repo, tmp_path):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    repo.branch("experiment")
    loose = repo.commit("Fix the crash in the loop", {CART: FIXED})
    repo.checkout("main")
    repo.commit("Fix the crash in the tax", {TAX: TAX_CODE.replace("20", "21")}, tag="v1.1")
    assert bugs_of(labelkit.mine(repo))["1.0"] == 0
    (file := tmp_path / "fixes.csv").write_text(f"commit\n{loose}\n")
    assert bugs_of(labelkit.mine(repo, fixes=file))["1.0"] == 1


def test_a_branch_with_a_release_of_its_own_is_maintained(repo, tmp_path):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    repo.branch("walnut")
    repo.commit("Add size", {CART: extended(FAULTY)}, tag="v1.0.1")
    repo.commit("SHOP-1 Mend", {CART: extended(FIXED)})
    until = repo.now.date()
    repo.commit("Go on")
    repo.checkout("main")
    issues = issue_list(tmp_path, created="2020-01-01")
    assert [len(labelkit.mine(repo, issues=issues, until=day).fixes) for day in (None, until)] == [1, 1]


def test_names_of_maintained_branches():
    lines = "trunk 1.2.x branch-0.8 release/1.2 shop-1.2 SHOP_12_BRANCH R2_5_maintenance stable v2 8.x-dev"
    topics = "experiment SHOP-12 fix-1.2 123-crash dependabot/npm/lodash-4.1 fix-release-script 460"
    assert list(filter(_is_maintained, f"{lines} {topics}".split())) == lines.split()


def test_a_sweep_that_is_filed_as_a_bug_is_left_out_and_a_large_fix_is_less_sure(repo, tmp_path):
    names = [f"Cart{number}.java" for number in range(30)]
    repo.commit("Start", dict.fromkeys(names, FAULTY))
    sweep = repo.commit("SHOP-1 Increase logging", dict.fromkeys(names, extended(FAULTY)))
    repo.commit("SHOP-2 Stay in bounds", dict.fromkeys(names, extended(FIXED)))
    fixes = fixes_of(repo, issue_list(tmp_path, "SHOP-1", "SHOP-2"))
    assert [(link.issue, link.confidence < 0.6) for link in fixes.links] == [("SHOP-2", True)]
    assert "sweep through 30" in fixes.skipped[sweep]


def test_as_of_a_date_an_undated_bug_is_resolved_by_its_fix(repo, tmp_path):
    repo.commit("Bug 1 - Mend", {CART: FAULTY})
    until = repo.now
    repo.commit("Bug 2 - Mend", {CART: FIXED})
    (file := tmp_path / "bugs.csv").write_text(
        "Bug ID,Resolution,Changed\n1,FIXED,2021-01-01\n2,FIXED,2021-01-01\n"
    )
    assert [issue.is_fixed_bug for issue in fixes_of(repo, file, until).issues] == [True, False]


def test_the_causes_that_an_issue_names_are_resolved_to_earlier_commits(repo, tmp_path):
    start = repo.commit("Start", {CART: FIXED})
    feature = repo.commit("SHOP-2 Add a loop", {CART: FAULTY})
    repo.commit("Tidy up\n\nSee also SHOP-2")
    repo.commit("SHOP-1 Mend", {CART: FIXED})
    later = repo.commit("SHOP-2 Document the loop")
    (file := tmp_path / "issues.csv").write_text(
        "Key,Type,Resolution,Inward issue link (Problem/Incident),Description\n"
        f"SHOP-1,Bug,Fixed,SHOP-2,Introduced in {start[:8]}. Caused by {later}. Caused by 0a0a0a0a.\n"
    )
    assert set(fixes_of(repo, file).links[0].named_causes) == {start, feature}
