"""What a download needs from each tracker."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from labelkit.runtime.errors import InputError
from labelkit.trackers.issue import Issue
from labelkit.trackers.servers.channel import Channel


@dataclass(frozen=True)
class Page:
    issues: list[Issue]
    position: str
    """From where a later run can go on."""
    total: int | None = None
    closings: dict[str, list[int]] = field(default_factory=dict)
    """For each merged pull request's number, the issues that it closes."""


class Server(Protocol):
    channel: Channel

    def pages(self, position: str | None = None, since: datetime | None = None) -> Iterator[Page]:
        """All the issues, oldest first; or those from `position` on; or those changed `since`."""

    def count(self) -> int:
        """How many issues there are now, at less cost than downloading them."""

    def why_empty(self) -> str:
        """What to check when no issue came."""


class Incomplete(InputError):
    """The pages do not add up to all the issues."""


def incomplete(channel: Channel, cause: str) -> Incomplete:
    return Incomplete(
        f"{channel.name} {cause}, so some issues of {channel.address.project} would be missing. "
        "Run the command again, or give an export with --issues."
    )
