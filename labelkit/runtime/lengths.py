"""Lengths of time as users type them, and days as they read them."""

import re
from datetime import UTC, datetime

from dateutil.relativedelta import relativedelta

from labelkit.runtime.errors import InputError

DAY = 86_400

_LENGTH = re.compile(
    r"([1-9]\d{0,2}|[1-9]\d{3}(?= *d)) *(?:(d)(?:ays?)?|(w)(?:eeks?)?|(m)(?:o|onths?)?|(y)(?:ears?)?)"
)


def parse_length(option: str, text: str, alternative: str = "") -> relativedelta:
    found = _LENGTH.fullmatch(str(text).strip().lower())
    if not found:
        raise InputError(f"{option} is `{text}`. Give a length such as 90d, 8w, 6m or 1y{alternative}.")
    days, weeks, months, years = (int(found[1]) if unit else 0 for unit in found.groups()[1:])
    return relativedelta(years=years, months=months, weeks=weeks, days=days)


def instant(time: float) -> str:
    # Importers have written dates that no calendar holds.
    return datetime.fromtimestamp(min(time, 2**37), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def day(time: float) -> str:
    return instant(time).partition("T")[0]
