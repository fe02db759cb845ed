"""The one way to a tracker. Every request passes through it, redirects and paging links too."""

import json
import re
import time
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

import urllib3
from requests import PreparedRequest, RequestException, Response, Session, exceptions
from requests.adapters import HTTPAdapter

from labelkit.runtime.about import VERSION
from labelkit.runtime.errors import InputError
from labelkit.trackers.addresses import Address, is_loopback, origin
from labelkit.trackers.servers.waiting import asked_wait, pause

MAX_ANSWER_BYTES = 256 * 2**20
LONGEST_WAIT = 65 * 60
_ATTEMPTS = {"fault": 5, "stall": 2, "rate limit": 8}
_PASSING_STATUSES = frozenset({408, 500, 502, 503, 504})
_SILENCES_PER_ANSWER = 10


class Refused(InputError):
    """The server answered with an error that asking again will not cure."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(InputError):
    """The server failed again and again. It may do better later."""


class _Setback(Exception):
    def __init__(self, kind: str, cause: str, wait: float | None = None) -> None:
        self.kind, self.cause, self.wait = kind, cause, wait


class Channel(HTTPAdapter):
    """Keeps to one server, adds its credentials, retries, and hands on only whole JSON answers."""

    tracker: str
    check_address: str
    check_login: str
    longest_silence: float = 30
    first_rate_limit_wait: float = 2

    def __init__(self, address: Address) -> None:
        super().__init__()
        self.address = address
        self.name = f"{self.tracker} at {address.url}"

    def attach(self, session: Session) -> Session:
        session.headers["User-Agent"] = f"labelkit/{VERSION}"
        session.adapters.clear()
        session.mount("", self)
        return session

    def send(self, request: PreparedRequest, *args: Any, **settings: Any) -> Response:
        url = str(request.url)
        self._check_destination(url)
        # requests takes credentials from .netrc unasked, and again after each redirect.
        request.headers.pop("Authorization", None)
        if self.address.authorization:
            request.headers["Authorization"] = self.address.authorization
        settings |= {"timeout": self.longest_silence, "stream": True}
        if is_loopback(url):
            settings["proxies"] = {}
        setbacks: Counter[str] = Counter()
        while True:
            try:
                return self._judge(self._exchange(request, settings))
            except _Setback as setback:
                setbacks[setback.kind] += 1
                self._sit_out(setback, setbacks[setback.kind])

    def check(self, response: Response) -> None:
        """Refuse an answer for a reason that is particular to the tracker."""

    def refusal(self, response: Response) -> Refused:
        advice = self.check_login if response.status_code in (401, 403) else self.check_address
        return Refused(f"{self.name} {self._describe(response)}. {advice}", response.status_code)

    def _check_destination(self, url: str) -> None:
        own = origin(self.address.url)
        upgraded = ("https", own[1], 443) if own[::2] == ("http", 80) else own
        if origin(url) not in (own, upgraded):
            parts = urlsplit(url)
            elsewhere = self.scrub(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
            raise Refused(
                f"{self.name} points to another server, {elsewhere}, which was not contacted. "
                f"If the tracker has moved, give its new address. For a login page: {self.check_login}"
            )

    def _exchange(self, request: PreparedRequest, settings: dict[str, Any]) -> Response:
        try:
            response = super().send(request, **settings)
            with response:
                response._content = self._read(response)
            return response
        except exceptions.SSLError:
            raise Refused(
                f"No secure connection to {self.name} could be made. Check the address. If its certificate "
                "comes from your own authority, name that authority's file in REQUESTS_CA_BUNDLE."
            ) from None
        except (exceptions.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise _Setback("stall", f"sent nothing for {self.longest_silence:g} seconds") from None
        except (RequestException, urllib3.exceptions.HTTPError):
            raise _Setback("fault", "cannot be reached, or broke off the connection") from None

    def _read(self, response: Response) -> bytes:
        """A timeout alone would never end an answer that trickles in."""
        deadline = time.monotonic() + self.longest_silence * _SILENCES_PER_ANSWER
        body = bytearray()
        while chunk := response.raw.read1(2**20, decode_content=True):
            body += chunk
            if len(body) > MAX_ANSWER_BYTES:
                limit = MAX_ANSWER_BYTES // 2**20
                raise Refused(f"{self.name} sent a page over the limit of {limit} MB. {self.check_address}")
            if time.monotonic() > deadline:
                raise _Setback("stall", "is too slow to finish its answer")
        return bytes(body)

    def _judge(self, response: Response) -> Response:
        self.check(response)
        status = response.status_code
        if response.is_redirect:
            return response
        if status == 429 or (status == 403 and _is_rate_limit(response)):
            raise _Setback("rate limit", self._describe(response), asked_wait(response))
        if status in _PASSING_STATUSES:
            raise _Setback("fault", self._describe(response), asked_wait(response))
        if status != 200:
            raise self.refusal(response)
        if not re.match(rb"(?:\xef\xbb\xbf)?\s*[{\[]", response.content):
            sent = "a web page, probably a login page," if response.content.strip() else "an empty answer"
            raise Refused(
                f"{self.name} sent {sent} instead of issues. {self.check_address} {self.check_login}"
            )
        try:
            content = json.loads(response.content)
        except (ValueError, RecursionError):
            raise _Setback("fault", "sent an answer that is cut off or damaged") from None
        # Parsing is most of a download's work, so the client is spared a second one.
        response.json = lambda **_: content  # type: ignore[method-assign]
        return response

    def _sit_out(self, setback: _Setback, attempt: int) -> None:
        limited = setback.kind == "rate limit"
        backoff = 0.5 * 2 ** (attempt - 1)
        if setback.wait is not None:
            wait = max(setback.wait, backoff)
        else:
            wait = min(self.first_rate_limit_wait * 2 ** (attempt - 1), LONGEST_WAIT) if limited else backoff
        if wait > LONGEST_WAIT:
            problem = f"and asks for a wait of {wait / 60:.0f} minutes"
        elif attempt >= _ATTEMPTS[setback.kind]:
            problem = f"{attempt} times in a row"
        else:
            pause(
                wait,
                f"Waiting for {self.tracker}'s rate limit" if limited else f"Trying {self.tracker} again",
            )
            return
        raise Unavailable(
            f"{self.name} {setback.cause}, {problem}. "
            "Run the command again once the server can be reached, or give an export with --issues."
        ) from None

    def _describe(self, response: Response) -> str:
        said = " ".join(self.scrub(_explanation(response)).split())[:300].rstrip(".")
        return f"answered with status {response.status_code}" + (f" ({said})" if said else "")

    def scrub(self, text: str) -> str:
        for secret in self.address.secrets:
            text = re.sub(re.escape(secret), "***", text, flags=re.IGNORECASE)
        return text


def _is_rate_limit(response: Response) -> bool:
    return asked_wait(response) is not None or "rate limit" in _explanation(response).lower()


def _explanation(response: Response) -> str:
    """The server's own words: `message` on GitHub and Bugzilla, and mostly `errorMessages` on Jira."""
    try:
        error = json.loads(response.content)
        return str(error.get("message") or " ".join(error["errorMessages"]))
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        return ""
