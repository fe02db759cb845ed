"""A token goes to the server that the user named, and nowhere else."""

import logging
import traceback
from base64 import b64encode

import pytest

from labelkit import InputError
from labelkit.runtime.cache import cache_folder
from labelkit.trackers.bugzilla import bugzilla_address
from labelkit.trackers.github import github_address
from labelkit.trackers.jira import APACHE_JIRA, jira_address
from tests.support.loopback import LoopbackServer, Reply
from tests.support.tracker_cases import KINDS, Project, load

TOKEN = "made-up-token-123"
VARIABLES = {"github": "GITHUB_TOKEN", "gitlab": "GITLAB_TOKEN"}
BASIC = b64encode(f"me@example.org:{TOKEN}".encode()).decode()


@pytest.fixture(params=["data center", "cloud", "github", "gitlab"])
def private(request, serve, monkeypatch):
    project = Project.of(request.param, size=25, cap=10).start(serve, monkeypatch)
    monkeypatch.setenv(VARIABLES.get(project.kind, "JIRA_TOKEN"), TOKEN + "\n")
    project.server.authorization = f"Bearer {TOKEN}"
    if project.kind == "cloud":
        monkeypatch.setenv("JIRA_EMAIL", "me@example.org")
        project.server.authorization = f"Basic {BASIC}"
    return project


def holds_secret(text):
    return TOKEN in text or BASIC in text


def test_a_token_opens_a_private_project_and_is_in_no_output_or_log(private, caplog):
    caplog.set_level(logging.DEBUG)
    found = private.load()
    assert len(found.issues) == 25
    assert not holds_secret(f"{found!r}{found.dump()}{caplog.text}")


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_token_that_the_server_echoes_is_in_no_error_or_cache(private, status):
    private.server.fail_from(3, lambda request: Reply({"message": request.headers["Authorization"]}, status))
    with pytest.raises(InputError, match=r"\*\*\*") as raised:
        private.load()
    assert not holds_secret("".join(traceback.format_exception(raised.value)))
    cached = [file.name + file.read_text() for file in cache_folder("issues").iterdir()]
    assert cached or status != 500
    assert not holds_secret("".join(cached))


def test_a_wrong_token_is_an_error_even_with_status_200(private):
    private.server.authorization = "Bearer another"
    with pytest.raises(InputError, match=r"Set \w+_TOKEN to a valid token"):
        private.load()


def test_a_private_project_without_a_token_says_so(private, monkeypatch):
    monkeypatch.delenv(VARIABLES.get(private.kind, "JIRA_TOKEN"))
    with pytest.raises(InputError, match=r"needs \w+_TOKEN"):
        private.load()


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_to_a_second_server_is_not_followed(private, serve, status):
    second = serve(LoopbackServer())
    private.server.mishaps = {2: Reply(status=status, headers={"Location": f"{second.url}/?t={TOKEN}"})}
    with pytest.raises(InputError, match=f"another server, {second.url},") as raised:
        private.load()
    assert second.requests == []
    assert not holds_secret(str(raised.value))


@pytest.mark.parametrize("private", ["github"], indirect=True)
def test_a_paging_link_to_a_second_server_is_not_followed(private, serve):
    second = serve(LoopbackServer())
    link = {"Link": f'<{second.url}/issues>; rel="next"'}
    private.server.mishaps = {1: Reply(private.server.records[:10], headers=link)}
    with pytest.raises(InputError, match="another server"):
        private.load()
    assert second.requests == []


@pytest.mark.parametrize("private", ["github"], indirect=True)
def test_a_renamed_repository_is_followed_with_its_token(private):
    private.server.mishaps = {1: Reply(status=301, headers={"Location": "/repositories/1/issues?state=all"})}
    assert len(private.numbers()) == 25


def test_a_proxy_never_sees_a_token_meant_for_loopback(private, serve, monkeypatch):
    proxy = serve(LoopbackServer())
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert len(private.numbers()) == 25
    assert proxy.requests == []


@pytest.mark.parametrize("kind", KINDS)
def test_an_anonymous_run_sends_nothing_from_netrc_even_after_a_redirect(kind, serve, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password made-up\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    project = Project.of(kind, size=5, cap=10).start(serve, monkeypatch)
    project.server.mishaps = {1: lambda request: Reply(status=302, headers={"Location": request.target})}
    assert len(project.numbers()) == 5
    assert not any("Authorization" in request.headers for request in project.server.requests)


def test_the_token_of_jira_url_does_not_go_to_another_jira(serve, monkeypatch):
    project, usual = Project.of("data center", 5, 10).start(serve, monkeypatch), serve(LoopbackServer())
    monkeypatch.setenv("JIRA_URL", usual.url)
    monkeypatch.setenv("JIRA_TOKEN", TOKEN)
    assert "was not sent" in project.load().warnings[0]
    assert "Authorization" not in project.server.requests[0].headers


@pytest.mark.parametrize(
    "origin",
    [
        "https://github.com/apache/shiro.git",
        "git@github.com:apache/shiro",
        "ssh://git@github.com/Apache/shiro",
        "https://gitbox.apache.org/repos/asf/shiro.git",
    ],
)
def test_an_apache_repository_defaults_to_the_public_jira_without_the_token(origin, monkeypatch):
    monkeypatch.setenv("JIRA_TOKEN", TOKEN)
    address = jira_address("shiro", None, origin)
    assert (address.url, address.project, address.authorization) == (APACHE_JIRA, "SHIRO", None)


@pytest.mark.parametrize(
    "origin",
    [
        None,
        "https://github.com/apache-fan/shiro",
        "https://github.com/me/apache/",
        "https://apache.org.example.org/shiro",
        "https://notapache.org/shiro",
        "https://apache.org:x@example.org/shiro",
        "/home/me/apache.org/shiro",
    ],
)
def test_no_other_repository_has_a_default(origin):
    assert jira_address("SHIRO", None, origin) is None


def test_a_project_without_an_address_asks_for_one():
    with pytest.raises(InputError, match="--jira-url URL"):
        load(jira_project="SHIRO")


def test_a_token_is_not_for_plain_http(monkeypatch):
    monkeypatch.setenv("JIRA_TOKEN", TOKEN)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GITHUB_API_URL", "http://github.example.org/api/v3")
    with pytest.raises(InputError, match="plain HTTP"):
        jira_address("SHOP", "http://jira.example.org", None)
    with pytest.raises(InputError, match="plain HTTP"):
        github_address("acme/shop")


@pytest.mark.parametrize("url", [f"https://me:{TOKEN}@example.org", f"https://example.org/?token={TOKEN}"])
def test_a_secret_in_an_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="address alone") as raised:
        jira_address("SHOP", url, None)
    assert not holds_secret(str(raised.value))


def test_a_token_with_a_line_break_in_it_is_refused_and_not_repeated(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", f"{TOKEN}\nmore")
    with pytest.raises(InputError, match="Copy it again") as raised:
        github_address("acme/shop")
    assert not holds_secret(str(raised.value))


def test_addresses_are_taken_as_users_paste_them():
    for pasted in ("example.org/jira/", "https://example.org/jira/browse/SHOP-1", "https://Example.org/jira"):
        assert jira_address("SHOP", pasted, None).url == "https://example.org/jira"
    assert (
        jira_address("SHOP", "https://a.example/jira/software/projects/SHOP", None).url == "https://a.example"
    )
    assert bugzilla_address("Shop", "https://example.org/bugs/index.cgi").url == "https://example.org/bugs"
    for pasted in ("acme/shop.js", "https://github.com/acme/shop.js.git", "github.com/acme/shop.js/issues"):
        assert github_address(pasted).project == "acme/shop.js"


@pytest.mark.parametrize("repository", ["shop", "acme/..", "acme/shop?x=1", "acme/shop/../other", ""])
def test_a_repository_name_cannot_become_another_path(repository):
    with pytest.raises(InputError, match="OWNER/NAME"):
        github_address(repository)
