import pytest

import labelkit
from labelkit import InputError
from labelkit.trackers.github import GitHub
from tests.support.cart import CART, FAULTY, FIXED
from tests.support.github_server import GitHubServer, github_issue, github_pull
from tests.support.jira_server import JiraServer, jira_record
from tests.support.loopback import Reply
from tests.support.tracker_cases import load


@pytest.fixture
def github(serve, monkeypatch):
    def start(*records):
        server = serve(GitHubServer(records, cap=3))
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        return server

    return start


def fixed_bugs(**options):
    return [issue.key for issue in load(github="acme/shop", **options).issues if issue.is_fixed_bug]


def test_a_bug_has_the_type_or_a_bug_label(github):
    bug_labels = ["bug", "Type: Bug", "kind/bug", "C-bug", "\N{BUG} Bug", ":bug: bug", "type:bug"]
    bug_labels += ["00 - Bug", "a:bug", "Issue Type: Bug Report", "Bug: crash", "confirmed-bug"]
    others = ["not a bug", "debug", "bug?", "bugzilla", "enhancement"]
    others += ["Status: not-a-bug", "non-bug", "upstream: bug", "area: bug tracker", "no bug"]
    labelled = [github_issue(number, label) for number, label in enumerate(bug_labels + others, start=2)]
    github(github_issue(1, type={"name": "Bug"}), *labelled)
    assert fixed_bugs() == [f"#{number}" for number in range(1, 14)]
    assert fixed_bugs(bug_types="Debug") == ["#15"]


def test_a_bug_is_fixed_when_closed_unless_as_not_planned_or_duplicate(github):
    reasons = ["completed", None, "not_planned", "duplicate"]
    closed = [github_issue(number, "bug", reason=reason) for number, reason in enumerate(reasons, start=1)]
    github(*closed, github_issue(5, "bug", state="open"), github_pull(6, "", "bug"))
    assert fixed_bugs() == ["#1", "#2"]


def test_merged_pull_requests_are_tied_to_the_issues_that_they_close(github):
    github(
        github_pull(1, "Closes #2"),
        github_issue(2, "bug", milestone={"title": "1.1"}),
        github_pull(3, "Fixes #2", merged=False),
        github_pull(4, "<!-- Write, for example: Fixes #2 -->\nSee #2. `fixes #2`"),
        github_pull(5, "Fixes acme/other#2"),
        github_pull(6, "resolves: Acme/Shop#2 and fixes #99"),
    )
    [issue] = load(github="acme/shop").issues
    assert (issue.pull_requests, issue.fix_versions) == ((1, 6), ("1.1",))


def test_a_pull_request_that_does_not_say_whether_it_was_merged_is_asked(github):
    server = github(github_issue(1, "bug"), github_issue(2, body="Fixes #1", pull_request={}))
    server.mishaps = {2: Reply({"merged_at": "2019-03-20T09:00:00Z"})}
    assert load(github="acme/shop").issues[0].pull_requests == (2,)
    assert server.requests[1].path == "/repos/acme/shop/pulls/2"


def test_a_secondary_rate_limit_without_a_time_costs_a_minute_and_then_more(github, waits):
    limited = Reply({"message": "You have exceeded a secondary rate limit."}, 403)
    github(github_issue(1, "bug")).mishaps = {1: limited, 2: limited}
    assert fixed_bugs() == ["#1"]
    assert waits == [60, 120]


def test_an_unknown_repository_or_one_without_issues_is_an_error(github):
    github(github_pull(1, "Tidy up"))
    with pytest.raises(InputError, match=r"404.*Check --github"):
        load(github="acme/ship")
    with pytest.raises(InputError, match="no issues for acme/shop"):
        load(github="acme/shop")


def test_a_project_that_changed_tracker_is_read_in_one_run_and_again_offline(github, serve, tmp_path):
    github(github_issue(1, "bug"), github_pull(2, "Fixes #1"))
    jira = serve(JiraServer([jira_record("SHOP-1", "Bogue", "Corrigé")]))
    names = {"bug_types": ["Bogue", "bug"], "fixed_resolutions": ["corrigé"]}
    found = load(github="acme/shop", jira_project="SHOP", jira_url=jira.url, **names)
    assert [(issue.key, issue.is_fixed_bug) for issue in found.issues] == [("#1", True), ("SHOP-1", True)]
    assert b"reporter" not in found.dump().lower()

    (tmp_path / "issues.json").write_bytes(found.dump())
    again = load(issues=tmp_path / "issues.json")
    assert (again.issues, again.dump()) == (found.issues, found.dump())


def test_a_repository_without_bugs_beside_a_jira_project_with_some_gets_a_note(github, serve):
    github(github_issue(1, "crash"))
    found = load(
        github="acme/shop", jira_project="SHOP", jira_url=serve(JiraServer([jira_record("SHOP-1")])).url
    )
    assert "crash (1)" in found.warnings[0]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Fixes #1, closes #2 and RESOLVED: #3; fix #1", [1, 2, 3]),
        ("Fixes #1, #2", [1]),
        ("fixed GH-4", [4]),
        ("Close acme/SHOP#5, close acme/other#6", [5]),
        ("Fixes https://github.com/acme/shop/issues/7.", [7]),
        ("Fixes https://github.com/acme/other/issues/7", []),
        ("Fix the total (#8)", []),
        ("prefix #9, unresolved #9, fixing #9, fix #9a", []),
        ("A quick fix\n#10 is next", []),
    ],
)
def test_closing_words(text, numbers):
    assert GitHub.closed_by(text, "acme/shop") == [f"#{number}" for number in numbers]


def test_without_a_repository_only_bare_numbers_count():
    assert GitHub.closed_by("Fixes #1, fixes acme/shop#2", None) == ["#1"]


def links(result):
    return dict(zip(result.fixes["issue"], result.fixes["commit"], strict=True))


def test_a_rebased_pull_request_is_found_by_its_commits_also_offline(github, repo, tmp_path):
    repo.commit("Correct the sign", {CART: FAULTY}, tag="v1.0")
    squashed = repo.commit("Correct the sum (#11)")
    rebased = repo.commit("Correct the sign", {CART: FIXED})
    bugs = [github_issue(number, "bug") for number in (1, 2, 3)]
    server = github(*bugs, *(github_pull(10 + number, f"Fixes #{number}") for number in (1, 2, 3)))
    commit = {"author": {"date": repo.now.isoformat()}, "message": "Correct the sign"}
    server.commits[12] = [{"sha": "a" * 40, "commit": commit}]
    result = labelkit.mine(repo, github="acme/shop", output=tmp_path / "out")
    assert links(result) == {"#1": squashed, "#2": rebased}
    assert any("pull requests 13," in warning for warning in result.summary["warnings"])
    assert not any("/pulls/11" in request.path for request in server.requests)
    assert links(labelkit.mine(repo, issues=tmp_path / "out/issues.json")) == links(result)


def test_a_pull_request_that_was_linked_by_hand_needs_a_token(github, repo, monkeypatch):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    named, by_hand = repo.commit("Fixes #1"), repo.commit("Correct the sign (#5)", {CART: FIXED})
    server = github(*(github_issue(number, "bug") for number in (1, 2, 3)))
    server.closers = {
        number: {"number": 5, "url": f"https://github.com/{owner}/shop/pull/5"}
        for number, owner in ((2, "acme"), (3, "other"))
    }
    assert any("GITHUB_TOKEN" in note for note in labelkit.mine(repo, github="acme/shop").summary["warnings"])
    monkeypatch.setenv("GITHUB_TOKEN", "made-up")
    assert links(labelkit.mine(repo, github="acme/shop")) == {"#1": named, "#2": by_hand}
