"""Whatever a server does, a download gives all the issues or a clear error."""

import gzip
import json
import threading
from contextlib import contextmanager

import pytest

from labelkit import InputError
from labelkit.runtime import progress
from labelkit.trackers import download, transport
from labelkit.trackers.bugzilla import Bugzilla
from labelkit.trackers.tracker import Tracker
from labelkit.trackers.transport import pause
from tests.support.loopback import Reply
from tests.support.tracker_cases import KINDS, Project

ALL = list(range(1, 26))
NOON = "Wed, 20 Mar 2019 12:00:00 GMT"
PASSING = {
    "500": (Reply(b"<html>Oops</html>", 500), "status 500"),
    "502": (Reply(status=502), "status 502"),
    "503": (Reply({"message": "Down for repairs"}, 503), r"status 503 \(Down for repairs\)"),
    "429": (Reply(status=429), "status 429"),
    "dropped": (Reply(delivery="dropped"), "broke off"),
    "cut": (Reply({"issues": []}, delivery="cut"), "broke off"),
    "damaged": (Reply(b'{"issues": [{"id": 1}'), "cut off or damaged"),
}
FINAL = {
    "login page": (Reply(b"<!DOCTYPE html><title>Log in</title>"), "login page"),
    "empty": (Reply(b""), "empty answer"),
    "401": (Reply(status=401), "status 401"),
    "403": (Reply({"message": "Forbidden"}, 403), "status 403"),
    "other JSON": (Reply({"hello": "world"}), "does not answer as"),
    "list of other things": (Reply([1, 2]), "does not answer as"),
    "redirect loop": (lambda request: Reply(status=302, headers={"Location": request.path}), "leads nowhere"),
}


@pytest.fixture(params=KINDS)
def project(request, serve, monkeypatch):
    return Project.of(request.param, size=25, cap=10).start(serve, monkeypatch)


def test_a_capped_page_size_loses_nothing(project):
    assert project.numbers() == ALL
    # Cloud first answers 410 to the old search, Bugzilla ends with an empty page, GitLab has merge requests.
    assert len(project.server.requests) == {"cloud": 4, "bugzilla": 4, "gitlab": 4}.get(project.kind, 3)


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(project, fault):
    project.server.mishaps = {3: PASSING[fault][0], 4: PASSING[fault][0]}
    assert project.numbers() == ALL


@pytest.mark.parametrize("fault", PASSING | FINAL)
def test_a_tracker_that_fails_half_way_gives_an_error(project, fault, waits):
    reply, message = (PASSING | FINAL)[fault]
    project.server.fail_from(3, reply)
    with pytest.raises(InputError, match=message):
        project.load()
    assert bool(waits) == (fault in PASSING)


@pytest.mark.parametrize("delivery", ["stalled", "trickled"])
def test_a_server_that_hangs_is_given_up(serve, monkeypatch, delivery):
    project = Project.of("data center", size=25, cap=10).start(serve, monkeypatch)
    monkeypatch.setattr(Tracker, "longest_silence", 0.05)
    project.server.fail_from(1, Reply(b" " * 10**6, delivery=delivery))
    with pytest.raises(InputError, match=r"sent nothing|too slow"):
        project.load()


def test_one_stall_is_retried(project, monkeypatch):
    for kind in (Tracker, Bugzilla):
        monkeypatch.setattr(kind, "longest_silence", 0.5)
    project.server.mishaps = {3: Reply(delivery="stalled")}
    assert project.numbers() == ALL


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, {"Retry-After": "150"}),
        (429, {"Retry-After": "Wed, 20 Mar 2019 12:02:30 GMT", "Date": NOON}),
        (503, {"Retry-After": "150"}),
        (403, {"Retry-After": "150", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1553083350", "Date": NOON}),
    ],
)
def test_a_rate_limit_is_waited_out_for_as_long_as_asked(project, waits, status, headers):
    project.server.mishaps = {2: Reply(status=status, headers=headers)}
    assert project.numbers() == ALL
    assert waits == [150]


def test_a_wait_of_hours_is_left_to_the_user(project, waits):
    project.server.mishaps = {2: Reply(status=429, headers={"Retry-After": "7200"})}
    with pytest.raises(InputError, match="120 minutes"):
        project.load()
    assert waits == []


def test_a_pause_lasts_as_long_as_asked(monkeypatch):
    slept = []
    monkeypatch.setattr(transport.time, "sleep", slept.append)
    pause(2.5, "Waiting")
    assert sum(slept) == pytest.approx(2.5)


def test_a_server_that_repeats_a_page_is_found_out(project):
    kept = []

    def same_page(request):
        kept.append(kept[0] if kept else project.server.answer(request))
        return kept[0]

    project.server.fail_from(2 if project.kind == "cloud" else 1, same_page)
    with pytest.raises(InputError, match="would be missing"):
        project.load()


@pytest.mark.parametrize("project", ["data center", "github", "gitlab", "bugzilla"], indirect=True)
def test_an_issue_deleted_meanwhile_hides_no_other(project):
    def delete_one(request):
        del project.server.records[2]

    project.server.mishaps = {2: delete_one}
    assert project.numbers() == ALL


def test_compressed_pages_come_over_one_connection(project):
    connections = set()

    def compressed(request):
        connections.add(threading.current_thread())
        reply = project.server.answer(request)
        body = gzip.compress(json.dumps(reply.content).encode())
        return Reply(body, reply.status, reply.headers | {"Content-Encoding": "gzip"})

    project.server.fail_from(1, compressed)
    assert project.numbers() == ALL
    assert len(connections) == 1


def test_limits(project, monkeypatch):
    monkeypatch.setattr(download, "MAX_ISSUES", 20)
    with pytest.raises(InputError, match="limit of 20 issues"):
        project.load()
    monkeypatch.setattr(transport, "MAX_ANSWER_BYTES", 1000)
    with pytest.raises(InputError, match="page over the limit"):
        project.load()


def test_progress_counts_every_issue_once(project):
    steps = []

    @contextmanager
    def listen(description, total):
        yield lambda count=1, total=None: steps.append(count)

    token = progress._listener.set(listen)
    try:
        project.load()
    finally:
        progress._listener.reset(token)
    assert len(list(filter(None, steps))) == 3
    assert sum(steps) == 25
