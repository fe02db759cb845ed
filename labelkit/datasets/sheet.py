"""One file or frame of a data set, as text cells, whatever its format."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from labelkit.datasets.columns import is_identifier
from labelkit.datasets.numbers import Notation
from labelkit.datasets.tables import read_table
from labelkit.datasets.tables.table import encode_csv

if TYPE_CHECKING:
    import pandas as pd

Rows = Sequence[Sequence[str]]
Encoder = Callable[[Sequence[str], Rows], bytes]


def _encode_tsv(columns: Sequence[str], rows: Rows) -> bytes:
    return encode_csv(columns, rows, "\t")


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    origin: str
    """What messages call it."""
    columns: Sequence[str]
    rows: Rows
    lines: Sequence[int] | None = None
    delimiter: str = ","
    encode: Encoder = encode_csv
    """Writes rows back in the format in which these came."""
    frame: "pd.DataFrame | None" = None
    """The user's own frame, if the sheet was made from one."""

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
        measures = [index for index, name in enumerate(self.names) if not is_identifier(name)]
        return Notation(self.rows, measures, self.delimiter)

    def cells(self, column: int) -> list[str]:
        return list(map(itemgetter(column), self.rows))

    def where(self, row: int) -> str:
        return f"{self.origin}, line {self.lines[row]}" if self.lines else f"{self.origin}, row {row + 1}"


def read_csv_sheet(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Sheet:
    table = read_table(path, is_header, expected)
    encode = _encode_tsv if path.suffix.lower() == ".tsv" else encode_csv
    return Sheet(str(path), table.columns, table.rows, table.lines, table.delimiter, encode)
