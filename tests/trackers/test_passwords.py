"""A password in an address is never shown or written, however it is mistyped and wherever it is put."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelkit import InputError
from labelkit.runtime.errors import without_credentials
from tests.support.loopback import LoopbackServer
from tests.support.shop import contents

ADDRESSES = [
    "http://me:s3cret@{}/shop.git",
    "HTTP://me@example.org:s3cret@{}/shop.git",
    "http://s3cret@{}/shop.git",
    "http://me:a@s3cret/b#s3cret?s3cret@{}/shop.git",
    "http://me:12/s3cret@{}/shop.git",
    "http://first.last:12/s3cret@{}/shop.git",
    "http://me:s3cret and s3cret@{}/shop.git",
    "http://{}/shop.git?token=s3cret",
    " http://me:s3cret@{}/shop.git",
    "http:/me:s3cret@{}/shop.git",
    "http//s3cret@{}/shop.git",
    "http:\\\\me:s3cret@{}\\shop.git",
    "htp://me:s3cret@{}/shop.git",
    "git+ssh://me:s3cret@{}/shop.git",
    "me:s3cret@{}/shop.git",
    "me:s3cret@127.0.0.1:shop.git",
]
COMMANDS = [
    "mine URL",
    "mine . URL",
    "URL",
    "mine --jobs URL",
    "mine --corpus URL",
    "mine REPO --jira-project SHOP --jira-url URL",
    "mine REPO --bugzilla-product Shop --bugzilla-url URL",
    "mine REPO --github URL",
    "mine REPO --issues URL",
    "mine REPO --until URL",
    "clean URL",
    "explain URL a.py",
    "szz REPO --fixes URL",
]


@pytest.fixture
def host(serve, monkeypatch):
    """A server that has nothing."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return serve(LoopbackServer()).url.removeprefix("http://")


@pytest.fixture
def project(repo):
    repo.commit("Start", {"a.py": "a = 1\n"}, tag="v1.0")
    return repo.path


def refused_in_secret(run):
    return run.exit_code == 2 and "s3cret" not in run.output.lower()


@pytest.mark.parametrize("command", COMMANDS)
def test_an_argument(command, host, project, cli):
    for address in ADDRESSES:
        run = cli(
            *({"URL": address.format(host), "REPO": project}.get(word, word) for word in command.split())
        )
        assert refused_in_secret(run), (address, run.output)


@pytest.mark.parametrize(
    ("variable", "options"), [("GITHUB_API_URL", ["--github", "a/b"]), ("JIRA_URL", ["--jira-project", "A"])]
)
def test_a_variable(variable, options, host, project, cli, monkeypatch):
    for address in ADDRESSES:
        monkeypatch.setenv(variable, address.format(host))
        run = cli("mine", project, *options)
        assert refused_in_secret(run), (address, run.output)


@pytest.mark.parametrize(
    "proxy", ["http://me:s3cret@{}", "me:s3cret@{}", "htp://me:s3cret@{}", "http://me:s3cret@{}x"]
)
def test_a_proxy(proxy, host, cli, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.format(host))
    run = cli("mine", f"http://{host}/shop.git")
    assert refused_in_secret(run), run.output


def test_a_scheduler(host, project, cli, tmp_path):
    (tmp_path / "projects.csv").write_text(f"repository\n{project}\n")
    run = cli("mine", "--corpus", "projects.csv", "--scheduler", f"tcp://me:s3cret@{host}")
    assert refused_in_secret(run) and "no user name or password" in run.output


@pytest.mark.parametrize("column", ["repository", "tracker", "tracker url", "issues", "project key"])
def test_a_corpus_cell(column, host, project, cli, tmp_path):
    # Rows that get past the file's checks fail one by one, and so reach the summary and the report.
    for number, address in enumerate(ADDRESSES):
        row = {"name": "shop", "repository": "missing", column: address.format(host)}
        (tmp_path / "projects.csv").write_text(f"{','.join(row)}\n{','.join(row.values())}\n")
        run = cli("mine", "--corpus", "projects.csv", "-j1", "-o", f"out/{number}")
        assert run.exit_code in (1, 2) and "s3cret" not in run.output.lower(), (address, run.output)
    assert [name for name, text in contents(tmp_path / "out").items() if b"s3cret" in text] == []


@given(
    st.sampled_from(["me", "first.last", "me@example.org"]),
    st.from_regex(r"([0-9]{1,4}/)?[!-~]{1,20}", fullmatch=True).filter(lambda password: "." not in password),
)
def test_any_password_is_left_out_of_an_error(user, password):
    error = InputError(f"There is no https://{user}:{password}@example.org/a.git. Ask admin@example.org.")
    assert str(error) == "There is no https://example.org/a.git. Ask admin@example.org."


@pytest.mark.parametrize(
    "text",
    [
        "http://127.0.0.1:8080 said: ask admin@example.org: it is down",
        "http://jira:8080 said ask admin@example.org: it is down",
        "http://jira.example.org:8080 said ask admin@example.org: it is down",
        "C:\\Users\\me@example.org\\shop",
        "node_modules/@acme/shop@1.0/icon@2x.png",
        "git@example.org:acme/shop@2.git",
        "--release is `shop@1.0=main@{1}`",
    ],
)
def test_other_text_stays_as_it_is(text):
    assert without_credentials(text) == text
