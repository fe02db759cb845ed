"""What a cell means: numbers as spreadsheets in any locale write them, labels and verdicts."""

import math
import re
from array import array
from collections.abc import Sequence
from functools import cached_property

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
_COUNT = re.compile(r"(\d{1,9})(?:[.,]0+)?")


class AmbiguousNumber(ValueError):
    """A cell such as 1,234 in a file that shows neither way of writing decimals."""


class Notation:
    """Reads one file's numbers. Only 1,234 and 1.234 depend on the file's other cells."""

    def __init__(self, rows: Sequence[Sequence[str]], measures: Sequence[int], delimiter: str) -> None:
        """`measures` are the columns whose cells are quantities, which a version such as 1.3 is not."""
        self._rows = rows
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
        if _EITHER_WAY.fullmatch(text):
            if self._decimal_mark is None and not ("." in text and self._points_are_plain):
                raise AmbiguousNumber(text)
            if text[-4] != (self._decimal_mark or "."):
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
        return any("," in "".join(row) for row in self._rows)

    @cached_property
    def _decimal_mark(self) -> str | None:
        return next(iter(self._marks)) if len(self._marks) == 1 else None

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks of the cells that can be read in only one way."""
        cells = {row[column].strip() for row in self._rows for column in self._measures}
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
