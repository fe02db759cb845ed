"""What a tracker's module declares, and the checks of addresses and tokens that all share.

`--help` imports every tracker's module, so none may import `requests` when it loads.
"""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple
from urllib.parse import urlsplit

from labelkit.runtime.errors import InputError
from labelkit.trackers.issue import Issue, Source
from labelkit.trackers.translations import in_english

if TYPE_CHECKING:
    from requests import Response, Session


class Mention(NamedTuple):
    """A place where a commit message names an issue, which need not be in the list."""

    key: str
    how: str
    start: int
    end: int


Mentions = Callable[[str], Iterable[Mention]]


class Option(NamedTuple):
    """A keyword in Python, and the flag of the same name."""

    name: str
    metavar: str
    help: str
    shared: bool = False
    """Whether it can hold for all the projects of a corpus."""
    takes: Literal["text", "names", "files", "flag"] = "text"

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Address:
    """A project on a server, and the way in."""

    url: str
    project: str
    authorization: str | None = field(default=None, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Page:
    issues: list[Issue]
    position: str
    """From where a later run can go on."""
    total: int | None = None
    closings: dict[str, list[str]] = field(default_factory=dict)
    """For each merged pull request's number, the keys of the issues that it closes."""


class Refused(InputError):
    """The server answered with an error that asking again will not cure."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(InputError):
    """The server failed again and again. It may do better later."""


class Tracker(ABC):
    """The class describes a kind of tracker. An instance downloads one project."""

    name: str
    """As `Issue.tracker` and a corpus row spell it."""
    title: str
    key_pattern: str
    """Its issues' keys, which end in their number."""
    options: tuple[Option, ...]
    corpus_columns: ClassVar[Mapping[str, str]] = {}
    """Its own headers for a corpus file's `url` and `key` columns."""
    check_address: str
    check_login: str
    accept = "application/json"
    longest_silence: float = 30
    first_rate_limit_wait: float = 2
    headers: ClassVar[Mapping[str, str]] = {}
    names_its_resolutions = True
    """Whether a project can have resolutions of its own, which `--fixed-resolutions` chooses from."""

    @staticmethod
    @abstractmethod
    def locate(options: Mapping[str, Any], origin_url: str | None, files: Sequence[Source]) -> Address | None:
        """Called if any of its options is given. None if the files serve instead of a server."""

    @classmethod
    @abstractmethod
    def mentions(cls, issues: Sequence[Issue]) -> Mentions:
        """How commit messages name these issues, which are all its own."""

    @staticmethod
    @abstractmethod
    def likeness(url: str, key: str) -> int:
        """How surely a corpus row that names no tracker means this one: from 0 (not) to 3 (its own host)."""

    @staticmethod
    @abstractmethod
    def row_options(key: str, url: str, repository: str) -> dict[str, str]:
        """Its options, from a corpus row's cells."""

    @staticmethod
    def means_bug(kind: str) -> bool:
        """Whether this type or label means a bug, if `--bug-types` does not say."""
        return in_english(kind) in ("bug", "defect")

    def __init__(self, address: Address, session: Session) -> None:
        self.address, self.session = address, session
        self.notes = list(address.notes)

    def __str__(self) -> str:
        return f"{self.title} at {self.address.url}"

    @abstractmethod
    def pages(self, position: str | None = None, since: datetime | None = None) -> Iterator[Page]:
        """All the issues, oldest first; or those from `position` on; or those changed `since`."""

    @abstractmethod
    def count(self) -> int:
        """How many issues there are now, at less cost than downloading them."""

    def why_empty(self) -> str:
        """What to check when no issue came."""
        return self.check_address

    def check(self, response: Response) -> None:  # noqa: B027
        """Refuse an answer for a reason that is particular to the tracker."""

    def incomplete(self, cause: str) -> Refused:
        return Refused(
            f"{self} {cause}, so some issues of {self.address.project} would be missing. "
            "Run the command again, or give an export with --issues."
        )

    def refusal(self, response: Response) -> Refused:
        advice = self.check_login if response.status_code in (401, 403) else self.check_address
        return Refused(f"{self} {self.describe(response)}. {advice}", response.status_code)

    def describe(self, response: Response) -> str:
        """With the server's own words: mostly `message`, and `errorMessages` on Jira."""
        try:
            error = json.loads(response.content)
            said = str(error.get("message") or " ".join(error["errorMessages"]))
        except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
            said = ""
        said = " ".join(self.scrub(said).split())[:300].rstrip(".")
        return f"answered with status {response.status_code}" + (f" ({said})" if said else "")

    def scrub(self, text: str) -> str:
        for secret in self.address.secrets:
            text = re.sub(re.escape(secret), "***", text, flags=re.IGNORECASE)
        return text


def origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def server_url(text: str, name: str, page: re.Pattern[str] | None = None) -> str:
    """The server's own address. No message repeats the text, which may hold a secret."""
    text = text.strip()
    if re.search("[@?#]", text):
        raise InputError(
            f"{name} takes the server's address alone, without a user name, password or query. "
            "Credentials go in JIRA_TOKEN, GITHUB_TOKEN or GITLAB_TOKEN."
        )
    url = text if "://" in text else f"https://{text}"
    try:
        scheme, host, _ = origin(url)
    except ValueError:
        scheme, host = "", None
    if scheme not in ("http", "https") or not host or re.search(r"[\s\\]", url):
        raise InputError(f"{name} is not a web address. Give one such as https://issues.example.org.")
    parts = urlsplit(url)
    path = page.sub("", parts.path) if page else parts.path
    return f"{scheme}://{parts.netloc.lower()}{path.rstrip('/')}"


def read_token(name: str) -> str:
    token = os.environ.get(name, "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise InputError(f"{name} holds a space or another character that no token has. Copy it again.")
    return token


def with_token(url: str, project: str, variable: str, user: str = "", bound_by: str = "") -> Address:
    """An address that is sent the token in this environment variable, if there is one.

    `bound_by` is the variable that may name the only server to get the token.
    """
    if not (token := read_token(variable)):
        return Address(url, project)
    if (own := os.environ.get(bound_by, "").strip()) and origin(server_url(own, bound_by)) != origin(url):
        note = f"{variable} belongs to the server in {bound_by}, and was not sent to {url}."
        return Address(url, project, notes=(note,))
    if not url.startswith("https://") and not is_loopback(url):
        raise InputError(
            f"{variable} is not sent over plain HTTP to {url}. Use https://, or unset {variable}."
        )
    if not user:
        return Address(url, project, f"Bearer {token}", (token,))
    basic = b64encode(f"{user}:{token}".encode()).decode()
    return Address(url, project, f"Basic {basic}", (basic, token))


def without_query(url: str) -> str:
    """Users paste the address of the page that they are looking at, with its query."""
    if "@" in url:
        raise InputError(
            "The tracker's address holds a user name or password. Tokens go in JIRA_TOKEN or GITLAB_TOKEN."
        )
    try:
        return urlsplit(url)._replace(query="", fragment="").geturl()
    except ValueError:
        raise InputError("The tracker's address is not a web address. Give one with https://.") from None
