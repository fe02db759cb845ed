"""How long a server asks to be left alone, and the wait itself."""

import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from requests import Response

from labelkit.runtime.progress import track
from labelkit.trackers.dates import in_utc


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
