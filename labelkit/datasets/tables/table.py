"""Rows held plainly, so that commands that need no pandas never wait for its import."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers or None (empty)."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""

    @classmethod
    def of(cls, frame: "pd.DataFrame", title: str = "") -> "Table":
        cells = frame.astype(object).where(frame.notna(), None)
        return cls([str(column) for column in frame.columns], cells.to_numpy().tolist(), title)

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.columns))

    def text_rows(self) -> list[tuple[str, ...]]:
        """The cells as text that no spreadsheet can take for a formula."""
        return list(zip(*map(_column_as_text, zip(*self.rows, strict=True)), strict=True))

    def csv(self) -> bytes:
        starts = range(0, len(self.rows), _ROWS_AT_ONCE)
        parts = (Table(self.columns, self.rows[start : start + _ROWS_AT_ONCE]) for start in starts)
        return encode_csv(self.columns, map(Table.text_rows, parts))


def encode_csv(columns: Sequence[str], batches: Iterable[Iterable[Sequence[str]]]) -> bytes:
    """UTF-8 CSV of these very cells. Only one batch of rows is text at a time."""
    content = BytesIO()
    for rows in chain([[columns]], batches):
        content.write(csv_text(rows).encode("utf-8", "backslashreplace"))
    return content.getvalue()


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    """The rows as lines of CSV.

    The csv module's writer is several times slower, and leaves a lone carriage return unquoted.
    """

    def quoted(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if delimiter in cell or _has_quote_or_break(cell) else cell

    lines = []
    for row in rows:
        line = delimiter.join(row)
        if line.count(delimiter) >= len(row) or _has_quote_or_break(line):
            line = delimiter.join(map(quoted, row))
        lines.append(line + "\n")
    return "".join(lines)


def _has_quote_or_break(text: str) -> bool:
    return '"' in text or "\n" in text or "\r" in text


def plain_name(text: str) -> str:
    """A header or a word as it is compared: without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKC", text).casefold())


def guarded(text: str) -> str:
    """With `./` in front, if a spreadsheet would take the text for a formula; for code, an empty line."""
    if not text.lstrip("\n").startswith(_FORMULA_STARTS):
        return text
    return ("\n" if "\n" in text else "./") + text


def unguarded(text: str) -> str:
    mark = "\n" if "\n" in text else "./"
    bare = text.removeprefix(mark)
    return bare if bare.lstrip("\n").startswith(_FORMULA_STARTS) else text


def _column_as_text(cells: Sequence[Any]) -> Iterable[str]:
    # 1, 1.0 and True are one key, but not one text.
    if len(set(map(type, cells)) - {type(None)}) > 1:
        return map(_as_text, cells)
    return map({cell: _as_text(cell) for cell in set(cells)}.__getitem__, cells)


def _as_text(cell: Any) -> str:
    if type(cell) is str:
        return guarded(cell)
    return "" if cell is None else str(cell)
