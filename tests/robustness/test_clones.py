"""A URL's clone in the cache: always current, never holding a password, and safe to damage."""

import os
import shutil
import signal
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest

from labelkit.history import Repository
from labelkit.history.clones import cached_clone
from labelkit.runtime import progress
from labelkit.runtime.errors import InputError, without_credentials
from tests.support.loopback import LoopbackServer, Reply
from tests.support.runs import Machine, ended, wait_until
from tests.support.shop import contents


class GitServer(LoopbackServer):
    """Serves a repository's files to `reader`, who has a password."""

    def __init__(self, repo, password="s3cret", user="reader"):
        super().__init__()
        self._login = f"{user}:{password}".encode()
        repo.git("update-server-info")
        self._files = repo.path / ".git"

    def address(self, password):
        return self.with_login(f"reader:{password}")

    def with_login(self, login):
        return self.url.replace("://", f"://{login}@") + "/shop.git"

    def answer(self, request):
        if request.headers["Authorization"] != "Basic " + b64encode(self._login).decode():
            return Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        file = self._files / request.path.removeprefix("/shop.git/")
        return Reply(file.read_bytes()) if file.is_file() else Reply(status=404)


@pytest.fixture(autouse=True)
def no_stored_logins(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def holding(secret, *folders):
    return [
        name
        for folder in folders
        for name, text in contents(folder).items()
        if secret in name.encode() + text
    ]


def test_a_password_is_used_and_kept_nowhere(shop, cli, tmp_path):
    with GitServer(shop) as server:
        (tmp_path / "projects.csv").write_text(
            f"name,repository\ngood,{server.address('s3cret')}\nbad,{server.address('s3cret-not')}\n"
        )
        runs = [cli(name, server.address("s3cret"), "-j1", "-o", f"out/{name}") for name in ("mine", "scan")]
        runs.append(cli("szz", server.address("s3cret"), "--fix", "v2.0", "-o", "out/szz"))
        runs.append(cli("mine", server.address("s3cret-not")))
        runs.append(cli("mine", "--corpus", "projects.csv", "-o", "out/corpus"))
    assert [run.exit_code for run in runs] == [0, 0, 0, 2, 1]
    assert f"{server.url}/shop.git could not be cloned" in runs[3].stderr
    assert not any("s3cret" in run.output for run in runs)
    assert holding(b"s3cret", tmp_path / "out", os.environ["LABELKIT_CACHE"]) == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:s3cret@example.org/a.git", "https://example.org/a.git"),
        ("https://s3cret@example.org:8443/a@b.git", "https://example.org:8443/a@b.git"),
        ("https://me:s3@cret@example.org/a.git", "https://example.org/a.git"),
        ("https://me:s3/cret@example.org/a.git", "https://example.org/a.git"),
        ("https://example.org/a.git?token=s3cret", "https://example.org/a.git"),
        ("https://example.org:8443/a@b.git", "https://example.org:8443/a@b.git"),
        ("https://first.last:123/s3cret@host", "https://host"),
        ("https://first.last:123/s3cret@example.org:8443/a.git", "https://example.org:8443/a.git"),
        ("https://first.last:123/@example.org/a.git", "https://example.org/a.git"),
        ("https://me@example.org:123/s3cret@example.org/a.git", "https://example.org/a.git"),
        ("https://first.last:123 s3cret@example.org/a.git", "https://example.org/a.git"),
        ("first.last:123/s3cret@example.org/a.git", "example.org/a.git"),
        ("me@example.org:s3/cret@example.org/a.git", "example.org/a.git"),
        ("https://example.org:8443/@acme/shop@1.0/a.git", "https://example.org:8443/@acme/shop@1.0/a.git"),
        ("git@example.org:a/b.git", "git@example.org:a/b.git"),
    ],
)
def test_what_is_shown_of_a_url(url, shown):
    assert without_credentials(f"cannot reach '{url}' now") == f"cannot reach '{shown}' now"


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stalled_clone_ends_with_the_run(stop, shop, tmp_path):
    machine = Machine(tmp_path / "machine")
    with GitServer(shop) as server:
        server.fail_from(4, Reply(b"slow" * 99, delivery="stalled"))
        run = machine.start("mine", server.address("s3cret"))
        wait_until(lambda: len(server.requests) >= 4 or run.poll() is not None)
        assert run.poll() is None, ended(run)
        assert machine.processes("remote-http")
        assert [process.pid for process in machine.processes("s3cret")] == [run.pid]
        run.send_signal(stop)
        ended(run)
        assert machine.strays() == []
        assert holding(b"s3cret", machine.folder) == []
        server.recover()
        assert machine.run("szz", server.address("s3cret"), "--fix", "v2.0")[0] == 0
    assert not list(machine.cache.glob("clones/*.partial"))


@pytest.mark.parametrize(
    ("password", "typed"),
    [("s3/c@r#e?t", "s3/c@r#e?t"), ("s3/c%t", "s3%2Fc%25t"), ("$HOME 'a\\n", "$HOME 'a\\n"), ("", "")],
)
def test_a_password_may_hold_any_character(password, typed, shop):
    with GitServer(shop, password) as server:
        assert "v1.1" in Repository(server.address(typed)).tags


def test_the_users_credential_store_does_not_get_the_password(shop, monkeypatch, tmp_path):
    (tmp_path / "config").write_text(f"[credential]\nhelper = store --file {tmp_path}/logins\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    with GitServer(shop) as server:
        assert "v1.1" in Repository(server.address("s3cret")).tags
    assert not (tmp_path / "logins").exists()


@pytest.fixture
def started(tmp_path, monkeypatch):
    """A file with the arguments of all that git starts. It includes those of an askpass program."""
    (tmp_path / "ask").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/started\necho asked\n')
    (tmp_path / "ask").chmod(0o755)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").write_text(
        f'#!/bin/sh\nGIT_TRACE={tmp_path}/started exec {shutil.which("git")} "$@"\n'
    )
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_ASKPASS", str(tmp_path / "ask"))
    return tmp_path / "started"


def test_a_token_as_the_user_name_is_in_no_arguments_and_is_not_stored(shop, started, monkeypatch, tmp_path):
    (tmp_path / "config").write_text(f"[credential]\nhelper = store --file {tmp_path}/logins\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    with GitServer(shop, "", user="s3cret") as server:
        for _ in ("clone", "fetch"):
            assert "v1.1" in Repository(server.with_login("s3cret")).tags
        for address in (server.with_login("s3cret-expired"), f"{server.url}/shop.git?token=s3cret"):
            with pytest.raises(InputError, match="could not be cloned") as refusal:
                Repository(address)
            assert "s3cret" not in str(refusal.value)
        with pytest.raises(InputError, match="cannot take that login"):
            Repository(server.with_login("s3cret").replace("http", "htp"))
    assert "remote-http" in started.read_text() and "Password" in started.read_text()
    assert "s3cret" not in started.read_text()
    assert holding(b"s3cret", tmp_path, os.environ["LABELKIT_CACHE"]) == []


@pytest.mark.parametrize("password", ["stored", "asked"])
def test_a_user_name_alone_still_gets_the_users_own_password(password, shop, started, monkeypatch, tmp_path):
    with GitServer(shop, password) as server:
        logins = ["other:wrong", "reader:stored"] if password == "stored" else []
        (tmp_path / "logins").write_text(
            "".join(server.url.replace("//", f"//{one}@") + "\n" for one in logins)
        )
        (tmp_path / "config").write_text(f"[credential]\nhelper = store --file {tmp_path}/logins\n")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
        assert "v1.1" in Repository(server.with_login("reader")).tags


def test_a_login_that_reads_as_a_host_and_port_is_sent_nowhere_until_it_is_escaped(shop):
    with GitServer(shop, "123/s3cret", user="first.last") as server:
        with pytest.raises(InputError, match="as %2F"):
            Repository(server.with_login("first.last:123/s3cret"))
        assert server.requests == []
        assert "v1.1" in Repository(server.with_login("first.last:123%2Fs3cret")).tags


def test_the_users_hooks_and_git_variables_have_no_effect(shop, monkeypatch, tmp_path):
    hook = tmp_path / "reference-transaction"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    (tmp_path / "config").write_text(f"[core]\nhooksPath = {tmp_path}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert list(cached_clone(f"file://{shop}").glob("objects/pack/*.pack"))
    assert not (tmp_path / "ran").exists()
    assert "clone" not in "".join(file.read_text() for file in tmp_path.glob("trace"))


def test_a_clone_shows_how_many_objects_have_come(shop):
    states = [(0, None)]

    @contextmanager
    def listen(description, total):
        yield lambda steps=1, total=None: states.append((states[-1][0] + steps, total))

    token = progress._listener.set(listen)
    try:
        cached_clone(f"file://{shop}")
    finally:
        progress._listener.reset(token)
    objects = len(shop.git("rev-list", "--objects", "--all").splitlines())
    assert (objects, objects) in states
    assert any(0 < done < objects == total for done, total in states)


def test_a_clone_follows_its_origin(shop):
    assert "v1.1" in Repository(f"file://{shop}").tags
    shop.git("tag", "-d", "v1.1")
    shop.git("tag", "-f", "v1.0", "v2.0")
    shop.branch("next")
    shop.commit("Go on", tag="v3.0")
    assert Repository(f"file://{shop}").location.refs == Repository(shop).location.refs


def test_a_clone_that_others_may_be_reading_is_kept_whatever_head_is(shop):
    clone = Repository(f"file://{shop}").location.git_dir
    (clone / "in use").touch()
    shop.git("checkout", "-q", "--detach")
    shop.commit("Work on no branch")
    assert Repository(f"file://{shop}").location.refs == Repository(shop).location.refs
    shop.git("symbolic-ref", "HEAD", "refs/heads/unborn")
    assert Repository(f"file://{shop}").location.refs == Repository(shop).location.refs
    assert (clone / "in use").exists()


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[-40] ^= 0xFF
    file.chmod(0o644)
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("objects/pack/*.pack", flip_a_byte),
        ("objects/pack/*.idx", Path.unlink),
        ("config", lambda file: file.write_text("")),
        ("HEAD", Path.unlink),
        ("packed-refs", lambda file: file.write_text("rubbish")),
        ("HEAD", lambda file: file.with_name("HEAD.lock").touch()),
    ],
)
def test_a_damaged_clone_is_made_again(pattern, damage, shop):
    def read():
        repository = Repository(f"file://{shop}")
        blobs = {blob for commit in repository.graph() for blob in repository.files(commit).values()}
        return repository.location, dict(repository.blobs.read(blobs))

    expected = read()
    damage(next(expected[0].git_dir.glob(pattern)))
    assert read() == expected
