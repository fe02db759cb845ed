import socket
from contextlib import ExitStack

import pytest

from labelkit.trackers import transport


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that a download would have made, in seconds."""
    made = []
    monkeypatch.setattr(transport, "pause", lambda seconds, why: made.append(seconds))
    return made


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield servers.enter_context
