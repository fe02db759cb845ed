import pytest

import labelkit
from labelkit import InputError
from labelkit.corpus.file import read_corpus
from labelkit.trackers.gitlab import GitLab, gitlab_address
from tests.support.cart import CART, FAULTY, FIXED, TAX, TAX_CODE
from tests.support.github_server import GitHubServer, github_issue
from tests.support.gitlab_server import GitLabServer, gitlab_issue, merge_request
from tests.support.loopback import Reply
from tests.support.tracker_cases import load


@pytest.mark.parametrize("keyset", [False, True])
def test_a_closed_bug_is_fixed_unless_it_was_moved_or_is_a_duplicate(serve, keyset, tmp_path):
    issues = [
        gitlab_issue(1, "type::bug", milestone={"title": "1.1"}),
        gitlab_issue(2, "bug", state="opened"),
        gitlab_issue(3, "bug", moved_to_id=77),
        gitlab_issue(4, "bug", _links={"closed_as_duplicate_of": "https://git.example.org/1"}),
        gitlab_issue(5, "type::feature"),
        gitlab_issue(6, "1. Bug"),
    ]
    requests = [merge_request(1, "Closes #6, #1 and other/shop#5"), merge_request(2, "Closes #1", "opened")]
    found = load(gitlab=serve(GitLabServer(issues, requests, cap=2, keyset=keyset)).project_url)
    assert {issue.key: issue.pull_requests for issue in found.issues if issue.is_fixed_bug} == {
        "#1": (1,),
        "#6": (1,),
    }
    assert (len(found.issues), found.issues[0].fix_versions, found.issues[4].pull_requests) == (
        6,
        ("1.1",),
        (),
    )
    (tmp_path / "issues.json").write_bytes(found.dump())
    assert load(issues=tmp_path / "issues.json").dump() == found.dump()


def test_merged_and_fast_forwarded_merge_requests_are_linked(serve, repo):
    repo.commit("Start", {CART: FAULTY, TAX: TAX_CODE}, tag="v1.0")
    repo.branch("topic")
    repo.commit("Change the loop", {CART: FIXED})
    repo.checkout("main")
    merge = repo.merge(
        "topic", message="Merge branch 'topic' into 'main'\n\nSee merge request acme/tools/shop!7"
    )
    rebased = repo.commit("Change the rate", {TAX: TAX_CODE.replace("20", "21")}, tag="v1.1")
    requests = [merge_request(7, "Fixing #1"), merge_request(8, "Resolves issue #2")]
    server = serve(GitLabServer([gitlab_issue(1, "bug"), gitlab_issue(2, "bug")], requests))
    server.commits[8] = [
        {"id": "a" * 40, "authored_date": repo.now.isoformat(), "message": "Change the rate\n"}
    ]
    fixes = labelkit.mine(repo, gitlab=server.project_url).fixes
    assert dict(zip(fixes["issue"], fixes["commit"], strict=True)) == {"#1": merge, "#2": rebased}
    assert not any("/7" in request.path for request in server.requests)


def test_hidden_merge_requests_get_a_note(serve):
    server = serve(GitLabServer([gitlab_issue(1, "bug")]))
    server.mishaps = {2: Reply(status=403)}
    assert "does not show merge requests" in load(gitlab=server.project_url).warnings[0]


def test_fewer_issues_than_the_total_are_refused(serve):
    server = serve(GitLabServer([]))
    server.mishaps = {1: Reply([gitlab_issue(1, "bug")], headers={"X-Total": 3})}
    with pytest.raises(InputError, match="counted 3 but gave 1"):
        load(gitlab=server.project_url)


@pytest.mark.parametrize(
    ("typed", "server", "project"),
    [
        (
            "https://git.example.org/acme/tools/shop/-/issues/?state=all",
            "https://git.example.org",
            "acme/tools/shop",
        ),
        ("git.example.org/acme/shop.git", "https://git.example.org", "acme/shop"),
        ("git@git.example.org:acme/shop.git", "https://git.example.org", "acme/shop"),
        ("https://example.org/lab/api/v4/projects/acme%2Fshop", "https://example.org/lab", "acme/shop"),
        ("acme/shop", "https://gitlab.com", "acme/shop"),
    ],
)
def test_addresses_as_people_paste_them(typed, server, project):
    address = gitlab_address(typed)
    assert (address.url, address.project) == (server, project)


@pytest.mark.parametrize(
    "typed", ["https://git.example.org", "https://me:pw@git.example.org/a/b", "a.org/a/../b", ""]
)
def test_a_bad_address_is_refused(typed):
    with pytest.raises(InputError, match="--gitlab") as raised:
        gitlab_address(typed)
    assert "pw" not in str(raised.value)


def test_the_token_goes_only_to_its_own_server_and_never_over_plain_http(monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "made-up")
    with pytest.raises(InputError, match="plain HTTP"):
        gitlab_address("http://git.example.org/acme/shop")
    monkeypatch.setenv("GITLAB_HOST", "git.example.org")
    assert gitlab_address("acme/shop").authorization == "Bearer made-up"
    other = gitlab_address("https://other.example.org/acme/shop")
    assert other.authorization is None and "GITLAB_HOST" in other.notes[0]


@pytest.mark.parametrize(
    "row",
    [
        "shop,gitlab https://gitlab.example.org/acme/tools/shop,",
        "shop,https://gitlab.example.org/acme/tools/shop,",
        "shop,gitlab https://gitlab.example.org,acme/tools/shop",
        "https://me:pw@gitlab.example.org/acme/tools/shop,gitlab,",
        "git@gitlab.example.org:fork/shop.git,GitLab,acme/tools/shop",
    ],
)
def test_a_corpus_row(row, tmp_path):
    (file := tmp_path / "projects.csv").write_text(f"repository,tracker,project key\n{row}\n")
    assert read_corpus(file, {})[0][0].tracker == {"gitlab": "https://gitlab.example.org/acme/tools/shop"}


def test_a_corpus_does_not_send_one_token_to_several_servers(repo, serve, monkeypatch, tmp_path):
    repo.commit("Start", {CART: FAULTY}, tag="v1.0")
    servers = [serve(GitLabServer([gitlab_issue(1, "bug")])) for _ in range(2)]
    rows = "".join(f"p{at},{repo},gitlab {server.project_url}\n" for at, server in enumerate(servers))
    (file := tmp_path / "projects.csv").write_text(f"name,repository,tracker\n{rows}")
    monkeypatch.setenv("GITLAB_TOKEN", "made-up")
    assert "Set GITLAB_HOST" in labelkit.mine_corpus(file, jobs=1).failed["p0"]
    assert not any(server.requests for server in servers)


def test_one_closing_word_serves_for_a_list():
    text = "Fix #20, Closes acme/shop#22 and #23. It is related to #17.\nFixes https://h.org/acme/shop/-/issues/24"
    assert GitLab.closed_by(text, "acme/shop") == ["#20", "#22", "#23", "#24"]


def test_github_and_gitlab_cannot_share_a_number(serve, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", serve(GitHubServer([github_issue(1, "bug")])).url)
    with pytest.raises(InputError, match="Two issues are called #1"):
        load(github="acme/shop", gitlab=serve(GitLabServer([gitlab_issue(1, "bug")])).project_url)
