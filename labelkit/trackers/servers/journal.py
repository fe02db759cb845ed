"""The pages of an unfinished download, kept in the cache so that the next run can go on from there.

A file has one writer, so runs need no lock. Each line's checksum covers the lines before it, so what is
read back is always an undamaged beginning of what was written.
"""

import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from labelkit.runtime.about import VERSION
from labelkit.runtime.cache import cache_folder
from labelkit.trackers import saved
from labelkit.trackers.servers.channel import Channel
from labelkit.trackers.servers.server import Page

LONGEST_LIFE = 12 * 60 * 60


class Journal:
    """A cache that cannot be read or written costs the means to resume, and nothing else."""

    def __init__(self, channel: Channel) -> None:
        # Another login may see other issues.
        address = channel.address
        identity = (VERSION, channel.tracker, address.url, address.project, address.authorization)
        self._name = sha256(repr(identity).encode()).hexdigest()[:32]
        self._file: Path | None = None
        self._checksum = b""
        self.started = datetime.now(UTC)

    def take_over(self) -> list[Page]:
        """The pages that an earlier run left, which this journal now continues."""
        lines: list[bytes] = []
        with suppress(OSError):
            for file in cache_folder("issues").iterdir():
                if file.name.startswith(self._name):
                    lines = max(lines, self._sound_lines(file), key=len)
                if file.name.startswith(self._name) or time.time() - file.stat().st_mtime > LONGEST_LIFE:
                    file.unlink(missing_ok=True)
        if not lines or not 0 <= time.time() - float(lines[0]) <= LONGEST_LIFE:
            self.start()
            return []
        self.start(datetime.fromtimestamp(float(lines[0]), UTC))
        for line in lines[1:]:
            self._append(line)
        return [_page(line) for line in lines[1:]]

    def start(self, started: datetime | None = None) -> None:
        self.discard()
        self.started, self._checksum = started or datetime.now(UTC), self._name.encode()
        with suppress(OSError):
            self._file = cache_folder("issues") / f"{self._name}-{uuid4().hex}"
        self._append(str(self.started.timestamp()).encode())

    def add(self, page: Page) -> None:
        rows = [saved.values(issue) for issue in page.issues]
        self._append(saved.encode([rows, page.position, page.closings]).encode())

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.unlink()

    def _append(self, line: bytes) -> None:
        self._checksum = _checksum(self._checksum, line)
        if self._file:
            with suppress(OSError), self._file.open("ab") as file:
                file.write(b"%s %s\n" % (self._checksum, line))

    def _sound_lines(self, file: Path) -> list[bytes]:
        lines, checksum = [], self._name.encode()
        for stored in file.read_bytes().split(b"\n"):
            claimed, _, line = stored.partition(b" ")
            checksum = _checksum(checksum, line)
            if claimed != checksum:
                break
            lines.append(line)
        return lines


def _checksum(before: bytes, line: bytes) -> bytes:
    return sha256(before + line).hexdigest().encode()


def _page(line: bytes) -> Page:
    rows, position, closings = json.loads(line)
    return Page([saved.restore(saved.as_record(row)) for row in rows], position, closings=closings)
