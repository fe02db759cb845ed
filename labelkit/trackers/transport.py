"""The one way to a tracker. Every request passes through it, redirects and paging links too."""

import json
import math
import re
import time
from collections import Counter
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import urllib3
from requests import PreparedRequest, RequestException, Response, exceptions
from requests.adapters import HTTPAdapter

from labelkit.runtime.about import VERSION
from labelkit.runtime.progress import track
from labelkit.trackers.dates import in_utc
from labelkit.trackers.tracker import Refused, Tracker, Unavailable, is_loopback, origin

MAX_ANSWER_BYTES = 256 * 2**20
LONGEST_WAIT = 65 * 60
_ATTEMPTS = {"fault": 5, "stall": 2, "rate limit": 8}
_PASSING_STATUSES = frozenset({408, 500, 502, 503, 504})
_SILENCES_PER_ANSWER = 10


class _Setback(Exception):
    def __init__(self, kind: str, cause: str, wait: float | None = None) -> None:
        self.kind, self.cause, self.wait = kind, cause, wait


class Transport(HTTPAdapter):
    """Keeps to one server, adds its credentials, retries, and hands on only whole JSON answers."""

    def __init__(self, tracker: Tracker) -> None:
        super().__init__()
        self.tracker = tracker
        tracker.session.headers.update(
            {
                "User-Agent": f"labelkit/{VERSION}",
                "Accept": tracker.accept,
                "Content-Type": "application/json",
                **tracker.headers,
            }
        )
        tracker.session.adapters.clear()
        tracker.session.mount("", self)

    def send(self, request: PreparedRequest, *args: Any, **settings: Any) -> Response:
        url = str(request.url)
        self._check_destination(url)
        # requests takes credentials from .netrc unasked, and again after each redirect.
        request.headers.pop("Authorization", None)
        if self.tracker.address.authorization:
            request.headers["Authorization"] = self.tracker.address.authorization
        settings |= {"timeout": self.tracker.longest_silence, "stream": True}
        if is_loopback(url):
            settings["proxies"] = {}
        setbacks: Counter[str] = Counter()
        while True:
            try:
                return self._checked(self._exchange(request, settings))
            except _Setback as setback:
                setbacks[setback.kind] += 1
                self._wait_to_retry(setback, setbacks[setback.kind])

    def _check_destination(self, url: str) -> None:
        own = origin(self.tracker.address.url)
        upgraded = ("https", own[1], 443) if own[::2] == ("http", 80) else own
        if origin(url) not in (own, upgraded):
            parts = urlsplit(url)
            elsewhere = self.tracker.scrub(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
            raise Refused(
                f"{self.tracker} points to another server, {elsewhere}, which was not contacted. "
                f"If the tracker has moved, give its new address. "
                f"For a login page: {self.tracker.check_login}"
            )

    def _exchange(self, request: PreparedRequest, settings: dict[str, Any]) -> Response:
        try:
            response = super().send(request, **settings)
            with response:
                response._content = self._read(response)
            return response
        except exceptions.SSLError:
            raise Refused(
                f"No secure connection to {self.tracker} could be made. Check the address. If its "
                "certificate comes from your own authority, name that authority's file in REQUESTS_CA_BUNDLE."
            ) from None
        except (exceptions.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise _Setback("stall", f"sent nothing for {self.tracker.longest_silence:g} seconds") from None
        except (RequestException, urllib3.exceptions.HTTPError):
            raise _Setback("fault", "cannot be reached, or broke off the connection") from None

    def _read(self, response: Response) -> bytes:
        """A timeout alone would never end an answer that trickles in."""
        deadline = time.monotonic() + self.tracker.longest_silence * _SILENCES_PER_ANSWER
        body = bytearray()
        while chunk := response.raw.read1(2**20, decode_content=True):
            body += chunk
            if len(body) > MAX_ANSWER_BYTES:
                limit = MAX_ANSWER_BYTES // 2**20
                raise Refused(
                    f"{self.tracker} sent a page over the limit of {limit} MB. {self.tracker.check_address}"
                )
            if time.monotonic() > deadline:
                raise _Setback("stall", "is too slow to finish its answer")
        return bytes(body)

    def _checked(self, response: Response) -> Response:
        self.tracker.check(response)
        status = response.status_code
        if response.is_redirect:
            return response
        if status == 429 or (status == 403 and self._is_rate_limit(response)):
            raise _Setback("rate limit", self.tracker.describe(response), asked_wait(response))
        if status in _PASSING_STATUSES:
            raise _Setback("fault", self.tracker.describe(response), asked_wait(response))
        if status != 200:
            raise self.tracker.refusal(response)
        if not re.match(rb"(?:\xef\xbb\xbf)?\s*[{\[]", response.content):
            sent = "a web page, probably a login page," if response.content.strip() else "an empty answer"
            raise Refused(
                f"{self.tracker} sent {sent} instead of issues. "
                f"{self.tracker.check_address} {self.tracker.check_login}"
            )
        try:
            content = json.loads(response.content)
        except (ValueError, RecursionError):
            raise _Setback("fault", "sent an answer that is cut off or damaged") from None
        # Parsing is most of a download's work, so the client is spared a second one.
        response.json = lambda **_: content  # type: ignore[method-assign]
        return response

    def _is_rate_limit(self, response: Response) -> bool:
        return asked_wait(response) is not None or "rate limit" in self.tracker.describe(response).lower()

    def _wait_to_retry(self, setback: _Setback, attempt: int) -> None:
        limited = setback.kind == "rate limit"
        backoff = 0.5 * 2 ** (attempt - 1)
        if setback.wait is not None:
            wait = max(setback.wait, backoff)
        else:
            wait = (
                min(self.tracker.first_rate_limit_wait * 2 ** (attempt - 1), LONGEST_WAIT)
                if limited
                else backoff
            )
        if wait > LONGEST_WAIT:
            problem = f"and asks for a wait of {wait / 60:.0f} minutes"
        elif attempt >= _ATTEMPTS[setback.kind]:
            problem = f"{attempt} times in a row"
        else:
            pause(
                wait,
                f"Waiting for {self.tracker.title}'s rate limit"
                if limited
                else f"Trying {self.tracker.title} again",
            )
            return
        raise Unavailable(
            f"{self.tracker} {setback.cause}, {problem}. "
            "Run the command again once the server can be reached, or give an export with --issues."
        ) from None


def asked_wait(response: Response) -> float | None:
    """Seconds, from `Retry-After` in either form, or else from the time at which GitHub's limit resets."""
    headers = response.headers
    retry_after = headers.get("Retry-After", "").strip()
    if retry_after.isdecimal():
        return float(retry_after)
    until = _timestamp(retry_after)
    if until is None and headers.get("X-RateLimit-Remaining") == "0":
        reset = headers.get("X-RateLimit-Reset", "")
        until = float(reset) if reset.isdecimal() else None
    if until is None:
        return None
    # The server's clock counts, as ours may differ.
    return max(0, until - (_timestamp(headers.get("Date", "")) or time.time()))


def pause(seconds: float, why: str) -> None:
    steps = math.ceil(seconds)
    for _ in track(range(steps), why):
        time.sleep(seconds / steps)


def _timestamp(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return in_utc(parsedate_to_datetime(http_date)).timestamp()
    return None
