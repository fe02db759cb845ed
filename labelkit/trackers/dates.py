"""Dates as trackers, spreadsheets and scripts spell them. One without a zone is taken as UTC."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from labelkit.runtime.errors import InputError
from labelkit.trackers.translations import date_in_english

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_SPELLED = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (\d{1,4}|[a-z]{3,9}) [-/.\s]{1,2} (\d{1,2}|[a-z]{3,9}) (?:st|nd|rd|th)? [-/.,\s]{1,3} (\d{1,4})
    (?: (?:,?\s+(?:at\s)?|t)
        (?P<hour>\d{1,2}) [:.] (?P<minute>\d\d) (?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?
        \s? (?:(?P<half>[ap])\.?m\.?)? \s? (?:z|utc|gmt)? (?P<zone>[-+]\d\d:?\d\d)? )?""",
    re.VERBOSE,
)
_SHORT_YEAR = re.compile(r"\d\d\D\d\d?\D\d\d?\b")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3})?(?:[.,]\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NO_DATE = frozenset({"", "-", "na", "n/a", "nan", "nat", "none", "null"})
_ORDERS = ("dmy", "mdy", "ymd")
_ADVICE = "Give --date-format dmy, mdy or ymd, or a pattern such as '%d/%m/%Y %H:%M'."


def iso_date(text: str | None) -> datetime | None:
    return in_utc(datetime.fromisoformat(text)) if text else None


def in_utc(moment: datetime) -> datetime:
    """To the second, which is all that git records."""
    if moment.microsecond:
        moment = moment.replace(microsecond=0)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass(frozen=True)
class DateFormat:
    """What `--date-format` says: the order of day, month and year, and perhaps a whole pattern."""

    order: str | None = None
    pattern: str | None = None

    @classmethod
    def of(cls, text: str | None) -> "DateFormat":
        if text is None:
            return cls()
        order = "".join(dict.fromkeys(re.findall("[dmy]", text.lower().replace("%b", "m"))))
        if "%" in text:
            return cls(order if order in _ORDERS else None, text)
        if order not in _ORDERS:
            raise InputError(f"--date-format {text!r} is not understood. {_ADVICE}")
        return cls(order)


# A date as read: None if absent, itself if it has one reading, else its reading in each possible order.
_Readings = datetime | dict[str, datetime] | None


def read_date_columns(
    columns: Mapping[str, Sequence[str]], places: Sequence[str], date_format: DateFormat
) -> dict[str, list[datetime | None]]:
    """Read a file's date columns, deciding day against month once for each. `places` names the rows.

    A column that cannot tell follows the file's other columns.
    """
    readings = {
        name: [_read_cell(text, date_format, name, place) for text, place in zip(cells, places, strict=True)]
        for name, cells in columns.items()
    }
    orders = {name: _possible_orders(name, readings[name], columns[name], places) for name in columns}
    if not date_format.order:
        for name, column in readings.items():
            _check_year_is_last(name, column, columns[name], orders[name], places)
    common = set(_ORDERS).intersection(*orders.values())
    dates: dict[str, list[datetime | None]] = {name: [] for name in columns}
    for name, column in readings.items():
        for reading, text, place in zip(column, columns[name], places, strict=True):
            if isinstance(reading, dict):
                meanings = {reading[order] for order in common or orders[name]}
                if len(meanings) > 1:
                    raise InputError(
                        f"{place}: the {name} date {text!r} may have the day or the month first, "
                        f"and no other date in the file tells which. {_ADVICE}"
                    )
                reading = meanings.pop()
            dates[name].append(reading)
    return dates


def _possible_orders(
    name: str, column: Sequence[_Readings], cells: Sequence[str], places: Sequence[str]
) -> set[str]:
    orders = set(_ORDERS)
    for reading, text, place in zip(column, cells, places, strict=True):
        if isinstance(reading, dict):
            orders &= reading.keys()
            if not orders:
                raise InputError(
                    f"{place}: the {name} date {text!r} has day and month in another order than the dates "
                    "above it. A spreadsheet may have changed some of them: use the file as it was exported."
                )
    return orders


def _check_year_is_last(
    name: str, column: Sequence[_Readings], cells: Sequence[str], orders: set[str], places: Sequence[str]
) -> None:
    """19/01/10 mostly ends with the year. Days taken for years show, as they scatter over decades."""
    rows = {row: reading for row, reading in enumerate(column) if isinstance(reading, dict)}
    if not rows or "dmy" not in orders or not all(_SHORT_YEAR.match(cells[row]) for row in rows):
        return
    year_last = [reading["dmy"] for reading in rows.values()]
    with suppress(ValueError):
        year_first = [datetime(2000 + date.day, date.month, date.year % 100) for date in year_last]
        if max(year_first) - min(year_first) < max(year_last) - min(year_last):
            row = min(rows)
            raise InputError(
                f"{places[row]}: the {name} date {cells[row]!r} may have the day or the year first. {_ADVICE}"
            )


def _read_cell(text: str, date_format: DateFormat, name: str, place: str) -> _Readings:
    plain = " ".join(text.lower().split())
    if plain in _NO_DATE:
        return None
    with suppress(ValueError, OverflowError, re.error):
        if date_format.pattern:
            return in_utc(datetime.strptime(text.strip(), date_format.pattern))
    with suppress(ValueError, OverflowError):
        if readings := _readings(date_in_english(plain), date_format.order):
            return readings
    raise InputError(f"{place}: the {name} date {text[:60]!r} cannot be read. Correct it. Or: {_ADVICE}")


def _readings(text: str, given_order: str | None) -> _Readings:
    if match := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(match[1]), UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    match = _SPELLED.fullmatch(text)
    if not match:
        return iso_date(text.upper())
    if match[1].isalpha():
        return _assemble(match, "mdy")
    if len(match[1]) == 4:
        return _assemble(match, "ymd")
    if match[2].isalpha():
        return _assemble(match, "ymd" if given_order == "ymd" and len(match[3]) < 4 else "dmy")
    readings = {}
    for order in [given_order] if given_order else ["dmy", "mdy"]:
        with suppress(ValueError):
            readings[order] = _assemble(match, order)
    return readings


def _assemble(match: re.Match[str], order: str) -> datetime:
    day, month, year = (match[1 + order.index(part)] for part in "dmy")
    if len(year) not in (2, 4):
        raise ValueError(year)
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "p" or hour > 12 else 0)
    zone = datetime.strptime(match["zone"], "%z").tzinfo if match["zone"] else UTC
    minute, second = int(match["minute"] or 0), int(match["second"] or 0)
    return in_utc(datetime(int(year), _month(month), int(day), hour, minute, second, tzinfo=zone))


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    return [name.startswith(text) for name in _MONTHS].index(True) + 1
