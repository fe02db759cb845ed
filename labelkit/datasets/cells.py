"""What a cell means: numbers as spreadsheets in any locale write them, labels, verdicts and dates."""

import json
import math
import re
from array import array
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from labelkit.runtime.lengths import DAY

MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"})

_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:{point}\d+)?"
_GROUPED_BY_COMMAS = re.compile(_GROUPED.format(group=",", point=r"\."))
_GROUPED_BY_POINTS = re.compile(_GROUPED.format(group=r"\.", point=","))
_GROUPED_BY_SPACES = re.compile(_GROUPED.format(group="[ \xa0\u202f'\u2019]", point="[.,]"))
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"[+-]?(?:\d+|\d{1,3}(?:[.,]\d{3})+)([.,])\d+(?:[eE][+-]?\d+)?")


YES, NO, NA = "YES", "NO", "NA"

_BUGGY_FOR_CLEAN = {
    "n": "y",
    "no": "yes",
    "f": "t",
    "false": "true",
    "clean": "buggy",
    "non-buggy": "buggy",
    "non-defective": "defective",
    "nondefective": "defective",
    "not defective": "defective",
    # What spreadsheets in other languages make of TRUE and FALSE.
    "falsch": "wahr",
    "faux": "vrai",
    "falso": "verdadero",
    "onwaar": "waar",
}
_BUGGY_WORDS = frozenset({*_BUGGY_FOR_CLEAN.values(), "vero", "verdadeiro"})
TRUTH = {
    word: value
    for pair in _BUGGY_FOR_CLEAN.items()
    if pair[0] in ("no", "false", "falsch", "faux", "falso", "onwaar")
    for value, word in enumerate(pair)
}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d\d")
_SPREADSHEET_DAYS_TO_1970 = 25_569
_COUNT = re.compile(r"(\d{1,9})(?:[.,]0+)?")


class AmbiguousNumber(ValueError):
    """A cell such as 1,234 in a file that shows neither way of writing decimals."""


class Notation:
    """Reads one file's numbers. Only 1,234 and 1.234 depend on the file's other cells."""

    def __init__(self, measures: Sequence[str] = (), delimiter: str = ",") -> None:
        """`measures` are cells joined by NUL: the quantities, which a version such as 1.3 is not."""
        self._measures = measures
        self._delimiter = delimiter

    def column(self, cells: Sequence[str]) -> "array[float]":
        """Missing values become NaN. Raises ValueError if a cell is no number."""
        if self._points_are_plain:
            try:
                values = array("d", map(float, cells))
                if math.isfinite(sum(values)):
                    return values
            except ValueError:
                pass
        known = {cell: self.number(cell) for cell in dict.fromkeys(cells)}
        return array("d", map(known.__getitem__, cells))

    def number(self, cell: str) -> float:
        text = cell.strip().replace("\u2212", "-")
        if text.lower() in MISSING:
            return math.nan
        if text.lower() in TRUTH:
            return TRUTH[text.lower()]
        if _EITHER_WAY.fullmatch(text):
            mark = "." if "." in text and self._points_are_plain else self._decimal_mark
            if mark is None:
                raise AmbiguousNumber(text)
            if text[-4] != mark:
                text = text[:-4] + text[-3:]
        elif _GROUPED_BY_COMMAS.fullmatch(text):
            text = text.replace(",", "")
        elif _GROUPED_BY_POINTS.fullmatch(text):
            text = text.replace(".", "")
        elif _GROUPED_BY_SPACES.fullmatch(text):
            text = re.sub(r"[^\d.,+-]", "", text)
        value = float(text.replace(",", "."))
        return value if math.isfinite(value) else math.nan

    def format(self, value: float) -> str:
        return f"{value:.15g}".replace(".", self._decimal_mark or ".")

    @cached_property
    def _points_are_plain(self) -> bool:
        if self._delimiter != ";" and not self._has_commas:
            return True
        return self._decimal_mark == "." or (self._delimiter != ";" and "," not in self._marks)

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in cells for cells in self._measures)

    @cached_property
    def _decimal_mark(self) -> str | None:
        return next(iter(self._marks)) if len(self._marks) == 1 else None

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks of the cells that can be read in only one way."""
        cells = {cell.strip() for cells in self._measures for cell in cells.split("\0")}
        return set(filter(None, map(_decimal_mark_of, cells)))


def _decimal_mark_of(text: str) -> str | None:
    found = _FRACTION.fullmatch(text)
    if found is None or _EITHER_WAY.fullmatch(text) or text.count(found[1]) > 1:
        return None
    return found[1]


def label_count(cell: str) -> int | None:
    """The number of bugs that the cell stands for, or None if it is no label."""
    text = cell.strip().lower()
    if found := _COUNT.fullmatch(text):
        return int(found[1])
    if text in _BUGGY_FOR_CLEAN:
        return 0
    return 1 if text in _BUGGY_WORDS else None


def buggy_cell_like(clean: str) -> str:
    """The label for one bug, written like this clean label."""
    text = clean.strip()
    word = _BUGGY_FOR_CLEAN.get(text.lower())
    if word is None:
        return "1" + text.lstrip("0")
    if text.isupper():
        return word.upper()
    return word.capitalize() if text[0].isupper() else word


def verdict(cell: str) -> str | None:
    """YES, NO or NA, or None if the cell is no verdict. pandas and R save NA as a missing value."""
    if cell.strip().lower() in MISSING:
        return NA
    return {0: NO, 1: YES, None: None}.get(label_count(cell))


def as_text(value: Any) -> str:
    """A typed value, as from Parquet, JSON or a workbook, as a cell."""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def typed_like(old: Any, cell: str) -> Any:
    """An edited cell, in the type of the value that it replaces."""
    if isinstance(old, str | bytes):
        return cell if isinstance(old, str) else cell.encode()
    if not cell:
        return None
    if isinstance(old, bool):
        return bool(label_count(cell))
    return type(old)(cell) if old is not None and cell.isdigit() else float(cell)


def day_comes_first(cells: Sequence[str]) -> bool | None:
    """Whether dates such as 01/02/2024 start with the day, or None if no cell shows it."""
    found = list(filter(None, map(_DAY_AND_MONTH.match, cells)))
    first = any(int(date[1]) > 12 or date[2] == "." for date in found)
    return None if first == any(int(date[3]) > 12 for date in found) else first


def timestamp(cell: str, day_first: bool | None = None) -> float | None:
    """Seconds since 1970, NaN for a missing value, or None if the cell is no certain date."""
    text = cell.strip()
    if text.lower() in MISSING:
        return math.nan
    if re.fullmatch(r"\d{5}(?:\.\d+)?", text):
        return (float(text) - _SPREADSHEET_DAYS_TO_1970) * DAY
    if re.fullmatch(r"\d{9,13}(?:\.\d+)?", text):
        return float(text) / (1000 if float(text) > 1e11 else 1)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

        either_way = bool(_DAY_AND_MONTH.match(text))
        if either_way and day_first is None:
            return None
        try:
            # Two defaults give two dates if the cell lacks a part.
            moment, other = (
                parser.parse(text, default=default, dayfirst=either_way and day_first)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
        except (ValueError, OverflowError):
            return None
        if moment != other:
            return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
