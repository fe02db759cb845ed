"""An interrupted download goes on, and ends as a fresh one would."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from labelkit import InputError
from labelkit.runtime.cache import cache_folder
from labelkit.trackers import download
from tests.support.github_server import GitHubServer, github_issue, github_pull
from tests.support.loopback import Reply
from tests.support.tracker_cases import KINDS, Project, load


@pytest.fixture(params=KINDS)
def interrupted(request, serve, monkeypatch):
    project = Project.of(request.param, size=100, cap=10).start(serve, monkeypatch)
    project.server.fail_from(9, Reply(status=503))
    with pytest.raises(InputError, match="kept for the next run"):
        project.load()
    project.server.recover()
    return project


def journals():
    return list(cache_folder("issues").iterdir())


def full_pages(server):
    """Bugzilla's count takes requests too, but for ids alone, and so do GitLab's merge requests."""
    return sum(
        request.get("include_fields") != "id" and "merge_" not in request.path for request in server.requests
    )


def test_the_next_run_fetches_only_the_rest(interrupted):
    resumed = interrupted.load()
    assert full_pages(interrupted.server) <= 6
    assert journals() == []
    assert resumed == interrupted.load()


def test_an_issue_changed_in_between_is_fetched_again(interrupted):
    interrupted.reopen(1)
    resumed = interrupted.load()
    assert full_pages(interrupted.server) <= 8
    assert not resumed.issues[1].is_fixed_bug
    assert resumed == interrupted.load()


@pytest.mark.parametrize("index", [1, 69, 72, 79])
def test_an_issue_deleted_in_between_is_gone(interrupted, index):
    del interrupted.server.records[index]
    assert interrupted.numbers() == [number for number in range(1, 101) if number != index + 1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b'"2019-01-10', b'"2011-01-10'),
        lambda content: b"\n".join(line for at, line in enumerate(content.split(b"\n")) if at != 2),
        lambda content: b"\xff\x00 junk",
    ],
)
def test_a_damaged_journal_changes_nothing(interrupted, damage):
    [file] = journals()
    file.write_bytes(damage(file.read_bytes()))
    assert interrupted.load() == interrupted.load()


def test_an_old_journal_is_not_used(interrupted, monkeypatch):
    later = time.time() + download.LONGEST_LIFE + 1
    monkeypatch.setattr(download.time, "time", lambda: later)
    assert len(interrupted.numbers()) == 100
    assert full_pages(interrupted.server) >= 10


def test_two_runs_at_once_both_get_everything(interrupted):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: interrupted.load(), range(2))
    assert first == second == interrupted.load()


def test_a_cache_that_cannot_be_written_does_not_stop_a_download(serve, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LABELKIT_CACHE", str(tmp_path / "file"))
    assert len(Project.of("data center", size=25, cap=10).start(serve, monkeypatch).numbers()) == 25


def test_ctrl_c_in_a_second_source_keeps_both_and_the_links_of_pull_requests(serve, monkeypatch):
    jira = Project.of("data center", size=100, cap=10).start(serve, monkeypatch)
    records = [github_pull(1, "Fixes #4"), *(github_issue(number, "bug") for number in (2, 3, 4))]
    github = serve(GitHubServer(records, cap=1))
    monkeypatch.setenv("GITHUB_API_URL", github.url)
    github.mishaps = {4: Reply(status=429)}

    def press_ctrl_c(seconds, why):
        raise KeyboardInterrupt

    monkeypatch.setattr("labelkit.trackers.transport.pause", press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        load(github="acme/shop", **jira.options)
    jira.server.recover()
    found = load(github="acme/shop", **jira.options)
    assert len(jira.server.requests) == 3
    assert len(found.issues) == 103
    assert {issue.key: issue.pull_requests for issue in found.issues}["#4"] == (1,)
