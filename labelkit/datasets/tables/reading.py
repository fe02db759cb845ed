"""The one CSV reader: files as spreadsheets and people save them."""

import csv
import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from labelkit.datasets.tables.table import Table
from labelkit.datasets.tables.text import open_text
from labelkit.runtime.errors import InputError, some_of

MAX_LINES_ABOVE_HEADER = 100
MAX_COLUMNS = 20_000
_DELIMITERS = ",;\t"
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_MOST_HEADER_LINES = 10


@dataclass(frozen=True, kw_only=True)
class FileTable(Table):
    """Every row has one text cell per column, as it was in the file. Column names may repeat."""

    rows: Sequence[Sequence[str]]
    path: str
    lines: Sequence[int]
    """The line on which each row starts."""
    delimiter: str

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"


class NoHeader(InputError):
    """No line near the top is the header that was looked for."""

    def __init__(self, message: str, widest_row: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.widest_row = widest_row


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    spaced: bool
    """Whether a space follows each delimiter, as in a typed file."""


def read_table(
    path: str | os.PathLike[str],
    is_header: Callable[[list[str]], bool],
    expected: str = "the expected columns",
) -> FileTable:
    """Read the rows below the first line whose stripped cells `is_header` accepts.

    `expected` completes the message "FILE has no header with ...".
    """
    with open_text(Path(path)) as stream:
        header, lines, rows = stream_table(stream, str(path), is_header, expected)
        cells = list(map(tuple, rows))  # The garbage collector walks lists, but forgets tuples of text.
    return FileTable(header.names, rows=cells, path=str(path), lines=lines, delimiter=header.delimiter)


def stream_table(
    stream: Iterable[str], path: str, is_header: Callable[[list[str]], bool], expected: str
) -> tuple[Header, Sequence[int], Iterator[list[str]]]:
    """The header, the line on which each row read so far starts, and the rows."""
    top = list(islice(stream, MAX_LINES_ABOVE_HEADER + _MOST_HEADER_LINES))
    if not any(map(str.strip, top)):
        raise InputError(f"{path} is empty. Give a table with {expected}.")
    csv.field_size_limit(2**31 - 1)
    declared = _DECLARED_DELIMITER.match(top[0])
    delimiters = declared[1] if declared else _DELIMITERS
    if any(top[0].count(mark) >= MAX_COLUMNS for mark in delimiters):
        raise InputError(f"{path} is over the limit of {MAX_COLUMNS:,} columns. Is it a table?")
    header = _find_header(top, delimiters, is_header)
    if header is None:
        raise no_header(path, expected, (_reading(top, at, delimiters).names for at in range(len(top))))
    lines = array("L")
    return header, lines, _read_rows(chain(top, stream), header, path, lines)


def no_header(path: str, expected: str, rows: Iterable[Sequence[str]]) -> NoHeader:
    widest = max(rows, key=len, default=())
    found = some_of((cell[:40] for cell in widest), 30)
    return NoHeader(f"{path} has no header with {expected}. Its widest row has: {found}.", widest)


def _find_header(top: list[str], delimiters: str, is_header: Callable[[list[str]], bool]) -> Header | None:
    """A title may hold a column's name too, but is narrower than the lines below it."""
    best = None
    for at in range(min(len(top), MAX_LINES_ABOVE_HEADER + 1)):
        reading = _reading(top, at, delimiters)
        # A row's cell of source code may hold more of another delimiter.
        if best and any(
            1 < len(row.names) <= len(best.names) for row in (reading, _reading(top, at, best.delimiter))
        ):
            break
        if reading.names and (not best or len(reading.names) > len(best.names)) and is_header(reading.names):
            best = reading
    return best


def _reading(top: list[str], at: int, delimiters: str) -> Header:
    """The line as a header, split by the delimiter that makes the most of it."""
    readings = []
    for delimiter in delimiters:
        record = top[at : at + _MOST_HEADER_LINES]
        cells = next(csv.reader(record, delimiter=delimiter, skipinitialspace=True))
        names = [cell.strip() for cell in cells]
        while names and not names[-1]:
            names.pop()
        readings.append(Header(at, delimiter, names, spaced=f"{delimiter} " in top[at]))
    return max(readings, key=lambda reading: len(reading.names))


def _read_rows(stream: Iterable[str], header: Header, path: str, lines: "array[int]") -> Iterator[list[str]]:
    reader = csv.reader(
        islice(stream, header.line, None),
        delimiter=header.delimiter,
        skipinitialspace=header.spaced,
        strict=True,
    )
    width = len(header.names)
    next_line = header.line + 1
    try:
        header_row = next(reader)
        next_line = header.line + reader.line_num + 1
        for row in reader:
            line, next_line = next_line, header.line + reader.line_num + 1
            # Files that were joined end to end repeat their header.
            if not any(map(str.strip, row)) or row == header_row:
                continue
            if len(row) != width:
                if len(row) < width or any(map(str.strip, row[width:])):
                    raise InputError(
                        f"{path}, line {line} has {len(row)} cell{'s' * (len(row) > 1)}, but the header has "
                        f"{width}. Complete or remove the line, and put quotes around any cell that holds "
                        f"{header.delimiter!r}."
                    )
                del row[width:]
            lines.append(line)
            yield row
    except csv.Error:
        raise InputError(
            f"{path}, line {next_line} has a quote that is not closed where its cell ends. "
            'Close it, and double any quote inside a cell ("").'
        ) from None
