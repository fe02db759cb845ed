"""All of a project's issues from a server, going on from an interrupted download where that is safe."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from requests import RequestException

from labelkit.runtime.errors import InputError
from labelkit.runtime.progress import Advance, task
from labelkit.trackers.issue import Issue, Source
from labelkit.trackers.servers.channel import Refused, Unavailable
from labelkit.trackers.servers.journal import Journal
from labelkit.trackers.servers.server import Incomplete, Page, Server
from labelkit.trackers.shapes import expecting

MAX_ISSUES = 2_000_000
# Covers a server whose clock or search index lags behind.
_MARGIN = timedelta(hours=1)


@contextmanager
def download(server: Server) -> Iterator[Source]:
    """The pages stay in the cache until the block ends well, since a later source may yet fail."""
    channel, journal = server.channel, Journal(server.channel)
    project = channel.address.project
    with closing(channel), task(f"Downloading {project} from {channel.tracker}") as advance:
        tally = _Tally(server, journal, advance)
        try:
            with expecting(
                f"{channel.name} does not answer as {channel.tracker} does", channel.check_address
            ):
                if not tally.resume():
                    tally = _Tally(server, journal, advance)
                    tally.add(_recorded(server.pages(), journal))
        except Unavailable as error:
            kept = f" The {len(tally.issues)} issues that came are kept for the next run."
            raise InputError(f"{error}{kept if tally.issues else ''}") from None
        except InputError as error:
            journal.discard()
            raise InputError(channel.scrub(" ".join([str(error), *channel.address.notes]))) from None
        except RequestException as error:
            journal.discard()
            raise InputError(
                f"{channel.name} leads nowhere ({type(error).__name__}). {channel.check_address}"
            ) from None
        if not tally.issues:
            journal.discard()
            message = f"{channel.name} shows no issues for {project}. {server.why_empty()}"
            raise InputError(" ".join([message, *channel.address.notes]))
    yield Source(
        channel.tracker.lower(), f"{project} at {channel.address.url}", tally.result(), channel.address.notes
    )
    journal.discard()


class _Tally:
    """The issues so far. A later copy replaces an earlier one."""

    def __init__(self, server: Server, journal: Journal, advance: Advance) -> None:
        self._server, self._journal, self._advance = server, journal, advance
        self.issues: dict[str, Issue] = {}
        self._closings: dict[str, list[int]] = {}

    def resume(self) -> bool:
        """Complete an earlier run's pages, and bring them up to date. False if they cannot be trusted."""
        server, journal = self._server, self._journal
        earlier = journal.take_over()
        if not earlier:
            return False
        self.add(earlier)
        with suppress(Refused, Incomplete):
            self.add(_recorded(server.pages(position=earlier[-1].position), journal))
            self.add(server.pages(since=journal.started - _MARGIN))
            # An issue that was deleted or moved away shows only in the count.
            if server.count() == len(self.issues):
                return True
        self._advance(-len(self.issues))
        journal.start()
        return False

    def add(self, pages: Iterable[Page]) -> None:
        for page in pages:
            before = len(self.issues)
            self.issues |= {issue.key: issue for issue in page.issues}
            self._closings |= page.closings
            self._advance(len(self.issues) - before, total=page.total and max(page.total, len(self.issues)))
            if max(page.total or 0, len(self.issues) + len(self._closings)) > MAX_ISSUES:
                raise InputError(
                    f"{self._server.channel.name} has more than the limit of {MAX_ISSUES:,} issues. "
                    "Export the fixed bugs, and give them with --issues."
                )

    def result(self) -> list[Issue]:
        pulls = defaultdict(list)
        for pull, closed in self._closings.items():
            for number in closed:
                pulls[f"#{number}"].append(int(pull))
        return [
            replace(issue, pull_requests=tuple(sorted(pulls[key]))) if key in pulls else issue
            for key, issue in self.issues.items()
        ]


def _recorded(pages: Iterable[Page], journal: Journal) -> Iterator[Page]:
    for page in pages:
        journal.add(page)
        yield page
