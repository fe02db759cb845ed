import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jira import JIRA

from labelkit import InputError
from labelkit.trackers.jira import FIELDS
from tests.support.jira_server import JiraServer, jira_record
from tests.support.loopback import Reply
from tests.support.tracker_cases import load

both_kinds = pytest.mark.parametrize("cloud", [False, True])


def bugs(count, project="SHOP"):
    return [jira_record(f"{project}-{number}") for number in range(1, count + 1)]


def keys(server, project="SHOP"):
    return [issue.key for issue in load(jira_project=project, jira_url=server.url).issues]


@settings(max_examples=25)
@given(
    count=st.integers(1, 60),
    sizes=st.lists(st.integers(1, 10), min_size=1, max_size=4),
    window=st.integers(10, 70),
    cloud=st.booleans(),
)
def test_short_pages_and_any_result_window_lose_nothing(count, sizes, window, cloud):
    with JiraServer(bugs(count), cloud=cloud, cap=10, short_pages=sizes, window=window) as server:
        assert keys(server) == [f"SHOP-{number}" for number in range(1, count + 1)]


def test_the_result_window_costs_one_request_however_often_it_is_reached(serve, waits):
    server = serve(JiraServer(bugs(100), cap=10, window=20))
    assert len(keys(server)) == 100
    assert (len(server.requests), waits) == (11, [])


def test_a_window_that_shows_as_empty_pages_is_passed_too(serve):
    server = serve(JiraServer(bugs(50), cap=10))
    server.mishaps = {3: Reply({"startAt": 20, "maxResults": 10, "total": 50, "issues": []})}
    assert len(keys(server)) == 50


def test_fewer_issues_than_the_total_is_an_error(serve):
    server = serve(JiraServer(bugs(50), cap=10))
    server.fail_from(3, Reply({"startAt": 20, "maxResults": 10, "total": 50, "issues": []}))
    with pytest.raises(InputError, match="counted 50 issues but gave 20"):
        keys(server)


def test_an_empty_cloud_page_is_not_the_end(serve):
    assert len(keys(serve(JiraServer(bugs(25), cloud=True, short_pages=[10, 0, 0])))) == 25


@pytest.mark.parametrize(
    "page",
    [
        lambda number: {"issues": [jira_record(f"SHOP-{number}")], "nextPageToken": "same", "isLast": False},
        lambda number: {"issues": bugs(2), "nextPageToken": f"fresh-{number}", "isLast": False},
        lambda number: {"issues": [], "nextPageToken": f"fresh-{number}"},
        lambda number: {"issues": bugs(2), "isLast": False},
    ],
)
def test_cloud_paging_that_leads_nowhere_is_an_error(serve, page):
    server = serve(JiraServer([], cloud=True))
    server.fail_from(2, lambda request: Reply(page(len(server.requests))))
    with pytest.raises(InputError, match="would be missing"):
        keys(server)


def test_issues_without_their_type_are_not_taken_for_bugs(serve):
    server = serve(JiraServer([]))
    server.mishaps = {1: Reply({"total": 1, "issues": [{"id": "1", "key": "SHOP-1", "fields": {}}]})}
    with pytest.raises(InputError, match="'issuetype' is missing"):
        keys(server)


def test_a_token_that_jira_ignores_is_an_error_though_public_issues_come(serve, monkeypatch):
    monkeypatch.setenv("JIRA_TOKEN", "made-up")
    server = serve(JiraServer(bugs(3)))
    server.fail_from(1, lambda request: replace(server.answer(request), headers={"X-AUSERNAME": "anonymous"}))
    with pytest.raises(InputError, match="did not accept the login"):
        keys(server)


@both_kinds
def test_an_unknown_project_is_named(serve, cloud):
    with pytest.raises(InputError, match=r"SHIP.*Check --jira-project"):
        keys(serve(JiraServer(bugs(3), cloud=cloud)), "SHIP")


@both_kinds
@pytest.mark.parametrize("word", ["IF", "IN", "AS", "set"])
def test_a_key_may_be_a_word_of_jql(serve, cloud, word):
    assert keys(serve(JiraServer(bugs(1, word.upper()), cloud=cloud)), word) == [f"{word.upper()}-1"]


@pytest.mark.parametrize("key", ['SHOP" OR project = "X', "SHOP-12", "My shop", ""])
def test_what_is_not_a_key_never_reaches_the_query(serve, key):
    server = serve(JiraServer(bugs(1)))
    with pytest.raises(InputError, match="one project key"):
        keys(server, key)
    assert server.requests == []


def test_the_address_may_come_from_the_environment(serve, monkeypatch):
    monkeypatch.setenv("JIRA_URL", serve(JiraServer(bugs(2))).url + "/")
    assert len(load(jira_project="SHOP").issues) == 2


def test_an_address_without_a_project_asks_for_one(serve):
    with pytest.raises(InputError, match="Add --jira-project"):
        load(jira_url=serve(JiraServer([])).url)


@pytest.mark.parametrize("project", ["shiro", "flume", "mahout", "zeppelin"])
def test_a_published_list_and_a_server_of_it_agree(serve, public_data, project):
    path = public_data / "issues" / f"{project}.csv"
    server = serve(JiraServer.from_csv(path, cap=500, short_pages=[499, 123]))
    downloaded = load(jira_project=project, jira_url=server.url).issues
    assert tuple(replace(issue, id=None, url=None) for issue in downloaded) == load(issues=path).issues


def test_the_clients_load_only_for_a_server():
    check = "import sys, labelkit.trackers; sys.exit(bool({'jira', 'requests', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@both_kinds
def test_searches_are_those_of_the_jira_client(serve, cloud):
    server = serve(JiraServer(bugs(3), cloud=cloud))
    keys(server)
    ours = server.requests[-1]
    client = JIRA(server.url)
    search = client.enhanced_search_issues if cloud else client.search_issues
    search(ours.get("jql"), maxResults=5000, fields=list(FIELDS), json_result=True)
    theirs = server.requests[-1]
    theirs.query.pop("validateQuery", None)  # The client spells out Jira's default.
    assert (ours.path, ours.query) == (theirs.path, theirs.query)


def test_english_names_are_asked_for_and_translated_ones_understood(serve):
    record = jira_record(
        "SHOP-1", resolution="Fertig", issuetype={"name": "Virhe", "untranslatedName": "Bug"}
    )
    server = serve(JiraServer([record]))
    assert load(jira_project="SHOP", jira_url=server.url).issues[0].is_fixed_bug
    headers = server.requests[0].headers
    assert (headers["Accept-Language"], headers["X-Force-Accept-Language"]) == ("en", "true")


def test_a_token_with_scopes_goes_to_the_gateway_once_the_site_refuses_it(serve, monkeypatch):
    cloud_id = "00000000-0000-4000-8000-000000000001"
    site = serve(JiraServer([], cloud=True, authorization="Another"))
    gateway = serve(JiraServer([jira_record("SHOP-1")], cloud=True, authorization="Bearer scoped"))
    site.mishaps = {3: Reply({"cloudId": cloud_id})}
    gateway.fail_from(
        1, lambda request: gateway.answer(replace(request, path=request.path.partition(cloud_id)[2]))
    )
    monkeypatch.setattr("labelkit.trackers.jira._GATEWAY", f"{gateway.url}/ex/jira/")
    monkeypatch.setenv("JIRA_TOKEN", "scoped")
    with pytest.raises(InputError, match="did not accept the login"):
        load(jira_project="SHOP", jira_url=site.url)
    assert not gateway.requests

    site.requests.clear()
    monkeypatch.setattr("labelkit.trackers.jira._CLOUD_SITE", re.compile(re.escape(site.url)))
    assert load(jira_project="SHOP", jira_url=site.url).issues[0].url == f"{site.url}/browse/SHOP-1"
    assert (site.requests[2].path, site.requests[2].headers["Authorization"]) == ("/_edge/tenant_info", None)
