"""All of a project's issues from a server, going on from an interrupted download where that is safe."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from requests import RequestException, Session

from labelkit.runtime.about import VERSION
from labelkit.runtime.cache import cache_folder
from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import Advance, task
from labelkit.trackers import saved
from labelkit.trackers.issue import Issue, Source, expecting, with_pull_requests
from labelkit.trackers.tracker import Address, Page, Refused, Tracker, Unavailable
from labelkit.trackers.transport import Transport

LONGEST_LIFE = 12 * 60 * 60
MAX_ISSUES = 2_000_000
# Covers a server whose clock or search index lags behind.
_MARGIN = timedelta(hours=1)


@contextmanager
def download(
    kind: type[Tracker], address: Address, complete: Callable[[Tracker, list[Issue]], list[Issue]]
) -> Iterator[Source]:
    """The pages stay in the cache until the block ends well, since a later source may yet fail.

    `complete` may ask the server for more about the issues.
    """
    tracker = kind(address, Session())
    cache = _PageCache(tracker)
    with closing(Transport(tracker)), task(f"Downloading {address.project} from {kind.title}") as advance:
        found = _Found(tracker, cache, advance)
        try:
            with expecting(f"{tracker} does not answer as {kind.title} does", kind.check_address):
                if not found.resume():
                    found = _Found(tracker, cache, advance)
                    found.add(cache.keep(tracker.pages()))
            if not found.issues:
                raise InputError(f"{tracker} shows no issues for {address.project}. {tracker.why_empty()}")
            issues = complete(tracker, with_pull_requests(found.issues.values(), found.closings))
        except Unavailable as error:
            kept = f" The {len(found.issues)} issues that came are kept for the next run."
            raise InputError(f"{error}{kept if found.issues else ''}") from None
        except InputError as error:
            cache.discard()
            raise InputError(tracker.scrub(" ".join([str(error), *address.notes]))) from None
        except RequestException as error:
            cache.discard()
            raise InputError(
                f"{tracker} leads nowhere ({type(error).__name__}). {kind.check_address}"
            ) from None
    name, notes = f"{address.project} at {address.url}", tuple(dict.fromkeys(tracker.notes))
    yield Source(kind.name, name, issues, notes, downloaded={kind.name: len(issues)})
    cache.discard()


class _Found:
    """The issues so far. A later copy replaces an earlier one."""

    def __init__(self, tracker: Tracker, cache: "_PageCache", advance: Advance) -> None:
        self._tracker, self._cache, self._advance = tracker, cache, advance
        self.issues: dict[str, Issue] = {}
        self.closings: dict[str, list[str]] = {}

    def resume(self) -> bool:
        """Complete an earlier run's pages, and bring them up to date. False if they cannot be trusted."""
        tracker, cache = self._tracker, self._cache
        earlier = cache.take_over()
        if not earlier:
            return False
        self.add(earlier)
        with suppress(Refused):
            self.add(cache.keep(tracker.pages(position=earlier[-1].position)))
            self.add(tracker.pages(since=cache.started - _MARGIN))
            # An issue that was deleted or moved away shows only in the count.
            if tracker.count() == len(self.issues):
                return True
        self._advance(-len(self.issues))
        cache.start()
        return False

    def add(self, pages: Iterable[Page]) -> None:
        for page in pages:
            before = len(self.issues)
            self.issues |= {issue.key: issue for issue in page.issues}
            self.closings |= page.closings
            self._advance(len(self.issues) - before, total=page.total and max(page.total, len(self.issues)))
            if max(page.total or 0, len(self.issues) + len(self.closings)) > MAX_ISSUES:
                raise InputError(
                    f"{self._tracker} has more than the limit of {MAX_ISSUES:,} issues. "
                    "Export the fixed bugs, and give them with --issues."
                )


class _PageCache:
    """The pages of an unfinished download. If it cannot be read or written, a download only cannot resume.

    A file has one writer, so runs need no lock. Each line's checksum covers the lines before it, so what is
    read back is always an undamaged beginning of what was written.
    """

    def __init__(self, tracker: Tracker) -> None:
        # Another login may see other issues.
        address = tracker.address
        identity = (VERSION, tracker.name, address.url, address.project, address.authorization)
        self._name = sha256(repr(identity).encode()).hexdigest()[:32]
        self._file: Path | None = None
        self._checksum = b""
        self.started = datetime.now(UTC)

    def take_over(self) -> list[Page]:
        """The pages that an earlier run left, which this run now continues."""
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

    def keep(self, pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            rows = [saved.values(issue) for issue in page.issues]
            self._append(saved.encode([rows, page.position, page.closings]).encode())
            yield page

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
