"""One file or frame of a data set: its cells by column, and how it is written back."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from labelkit.datasets.cells import Notation
from labelkit.datasets.columns import is_identifier
from labelkit.datasets.tables.table import csv_text, guarded
from labelkit.datasets.tables.text import COMPRESSIONS

if TYPE_CHECKING:
    import pandas as pd

Edits = Mapping[int, Mapping[int, str]]
"""New cells, by row and column."""

_BATCH_ROWS = 2_000
_SHORT_CELL = 24


class TextColumn(NamedTuple):
    """A column of labelkit's own, which takes the place `at`, or else goes last."""

    name: str
    at: int | None
    cells: Sequence[str]


def split_suffix(path: str) -> tuple[str, str]:
    """A file's name in two: `ant-1.3` and `.csv.gz`."""
    name = PurePosixPath(path)
    stem = PurePosixPath(name.stem).stem if name.suffix.lower() in COMPRESSIONS else name.stem
    return stem, name.name.removeprefix(stem)


class SourceTable:
    """What all formats offer. Cells are text, whatever their type in the file."""

    lines: Sequence[int] | None = None
    delimiter = ","
    guards_text = False
    """Whether a spreadsheet may open it, and take a cell of text for a formula."""
    frame: "pd.DataFrame | None" = None
    """The user's own frame, if the source table was made from one."""

    def __init__(self, origin: str, columns: Sequence[str], row_count: int) -> None:
        """`origin` is what messages call it."""
        self.origin, self.columns, self._row_count = origin, columns, row_count
        self._kept: dict[int, list[str]] | None = None

    def __len__(self) -> int:
        return self._row_count

    @cached_property
    def names(self) -> list[str]:
        """The columns, with repeats numbered as pandas does it: `name`, `name.1`."""
        seen: Counter[str] = Counter()
        names = []
        for column in self.columns:
            repeats = seen[column.casefold()]
            names.append(f"{column}.{repeats}" if repeats else column)
            seen[column.casefold()] += 1
        return names

    @cached_property
    def notation(self) -> Notation:
        return Notation()

    def where(self, row: int) -> str:
        return f"{self.origin}, line {self.lines[row]}" if self.lines else f"{self.origin}, row {row + 1}"

    def cells(self, column: int) -> list[str]:
        if self._kept is None:
            return self._unpack(column)
        if column not in self._kept:
            self._kept[column] = list(map(sys.intern, self._unpack(column)))
        return self._kept[column]

    def keep_cells(self) -> None:
        """Unpack no column twice from now on: many releases are going to ask for their part of it."""
        self._kept = {}

    def edited(self, column: int, rows: Sequence[int], edits: Edits) -> list[str]:
        """The cells of these rows, which are in order."""
        cells = self.cells(column)
        if any(column in own for own in edits.values()):
            return [edits.get(row, {}).get(column, cells[row]) for row in rows]
        return cells if len(rows) == len(cells) else [cells[row] for row in rows]

    def numbers(self, column: int, rows: Sequence[int], edits: Edits) -> Sequence[float]:
        """Missing values become NaN. Raises ValueError if a cell is no number."""
        return self.notation.column(self.edited(column, rows, edits))

    def holds_numbers(self, column: int) -> bool:
        """Whether the format itself says so."""
        return False

    def nested(self, column: int) -> list[Any] | None:
        """The values of a column of lists or objects, or None for any other."""
        return None

    def encode(self, rows: Sequence[int], edits: Edits, texts: Sequence[TextColumn]) -> bytes:
        """These rows, in the format in which they came."""
        raise NotImplementedError

    def with_texts(self, columns: Iterable[Any], texts: Iterable[TextColumn]) -> tuple[list[str], list[Any]]:
        names, columns = list(self.columns), list(columns)
        for name, at, cells in texts:
            place = slice(len(names), None) if at is None else slice(at, at + 1)
            names[place], columns[place] = [name], [cells]
        return names, columns

    def _unpack(self, column: int) -> list[str]:
        raise NotImplementedError


class TextTable(SourceTable):
    """Takes no more memory than its file: short cells are joined, and equal long ones are one string."""

    encoding, errors = "utf-8", "backslashreplace"
    compression: Any = None
    guards_text = True

    def __init__(
        self,
        origin: str,
        columns: Sequence[str],
        rows: Iterable[Sequence[str]],
        lines: Sequence[int] | None = None,
        delimiter: str = ",",
        write: Callable[[Sequence[str], Iterable[Sequence[str]]], str] | None = None,
    ) -> None:
        """`write` makes text of a header and rows, in another form than CSV."""
        self.lines, self.delimiter, self._write = lines, delimiter, write
        self._parts: list[list[str | list[str]]] = [[] for _ in columns]
        rows, count = iter(rows), 0
        while batch := list(islice(rows, _BATCH_ROWS)):
            count += len(batch)
            for parts, cells in zip(self._parts, zip(*batch, strict=True), strict=True):
                joined = "\0".join(cells)
                is_short = len(joined) <= _SHORT_CELL * len(cells) and joined.count("\0") < len(cells)
                parts.append(joined if is_short else list(map(sys.intern, cells)))
        super().__init__(origin, columns, count)

    @cached_property
    def notation(self) -> Notation:
        measures = (own for name, own in zip(self.names, self._parts, strict=True) if not is_identifier(name))
        return Notation([part for part in chain(*measures) if isinstance(part, str)], self.delimiter)

    def encode(self, rows: Sequence[int], edits: Edits, texts: Sequence[TextColumn]) -> bytes:
        # Which code page a file is in cannot be known, so only its own gives back its bytes.
        content = self.text(rows, edits, texts).encode(self.encoding, self.errors)
        if self.compression is COMPRESSIONS[".gz"]:
            return self.compression.compress(content, 6, mtime=0)
        return self.compression.compress(content) if self.compression else content

    def text(self, rows: Sequence[int], edits: Edits, texts: Sequence[TextColumn]) -> str:
        own = (self.edited(column, rows, edits) for column in range(len(self.columns)))
        safe = (text._replace(cells=list(map(guarded, text.cells))) for text in texts)
        names, columns = self.with_texts(own, safe)
        cells = zip(*columns, strict=True)
        return self._write(names, cells) if self._write else csv_text(chain([names], cells))

    def _unpack(self, column: int) -> list[str]:
        cells: list[str] = []
        for part in self._parts[column]:
            cells += part.split("\0") if isinstance(part, str) else part
        return cells
