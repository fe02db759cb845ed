"""One file or frame of a data set as text cells, and how CSV and ARFF files are read and written back."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from labelkit.datasets.cells import Notation
from labelkit.datasets.columns import VERDICT_COLUMN, is_identifier
from labelkit.datasets.tables import read_table, read_text
from labelkit.datasets.tables.table import encode_csv
from labelkit.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Rows = Sequence[Sequence[str]]
Encoder = Callable[[Sequence[str], Rows], bytes]


_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{.*\}|\w+)""", re.IGNORECASE)
_MISSING = "?"


def _encode_tsv(columns: Sequence[str], rows: Rows) -> bytes:
    return encode_csv(columns, rows, "\t")


@dataclass(frozen=True, eq=False, repr=False)
class SourceTable:
    origin: str
    """What messages call it."""
    columns: Sequence[str]
    rows: Rows
    lines: Sequence[int] | None = None
    delimiter: str = ","
    encode: Encoder = encode_csv
    """Writes rows back in the format in which these came."""
    frame: "pd.DataFrame | None" = None
    """The user's own frame, if the source table was made from one."""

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


def read_csv(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> SourceTable:
    table = read_table(path, is_header, expected)
    encode = _encode_tsv if path.suffix.lower() == ".tsv" else encode_csv
    return SourceTable(str(path), table.columns, table.rows, table.lines, table.delimiter, encode)


def read_arff(path: Path) -> SourceTable:
    import arff

    text = io.StringIO(read_text(path), newline=None).read()
    marker = _DATA.search(text)
    if marker is None:
        raise InputError(f"{path} has no @data line, so it is not ARFF. If it is CSV, name it .csv.")
    header = text[: marker.start()].split("\n")[:-1]
    line = 0

    def lines() -> Iterator[str]:
        nonlocal line
        for content in [*map(_as_text_attribute, header), "@data", *text[marker.end() :].split("\n")]:
            line += 1
            yield content

    rows, numbers = [], []
    try:
        decoded = arff.load(lines(), return_type=arff.DENSE_GEN)
        for row in decoded["data"]:
            rows.append([_MISSING if cell is None else cell for cell in row])
            numbers.append(line)
    except (arff.ArffException, ValueError) as error:
        causes = {
            arff.BadDataFormat: "it does not have one value for each attribute",
            arff.BadNominalValue: "it holds a value that its attribute does not declare",
            arff.BadAttributeName: "it repeats an attribute's name",
        }
        cause = causes.get(type(error), "it is not valid ARFF")
        raise InputError(f"Cannot read {path}, line {line}: {cause}. Correct that line.") from None
    columns = [name for name, _ in decoded["attributes"]]
    return SourceTable(str(path), columns, rows, numbers, encode=partial(_encode_arff, header))


def _as_text_attribute(line: str) -> str:
    """The library would turn numbers into floats, and 7 would come back as 7.0."""
    found = _ATTRIBUTE.match(line)
    if found is None:
        return "@relation data" if line.lstrip().lower().startswith("@relation") else line.strip()
    return f"@attribute {found[1]} {found[2] if found[2].startswith('{') else 'string'}"


def _encode_arff(header: list[str], columns: Sequence[str], rows: Rows) -> bytes:
    import arff

    lines = list(header)
    attributes = [index for index, line in enumerate(lines) if _ATTRIBUTE.match(line)]
    if len(columns) > len(attributes):
        lines.insert(attributes[-1] + 1, f"@attribute {VERDICT_COLUMN} {{YES,NO,NA}}")
    elif VERDICT_COLUMN in columns:
        lines[attributes[columns.index(VERDICT_COLUMN)]] = f"@attribute {VERDICT_COLUMN} {{YES,NO,NA}}"
    lines.append("@data")
    lines += [",".join(_quoted(cell, arff.encode_string(cell)) for cell in row) for row in rows]
    return "\n".join(lines).encode() + b"\n"


def _quoted(cell: str, encoded: str) -> str:
    # The library leaves braces bare, which it cannot read back.
    return f"'{cell}'" if encoded == cell and ("{" in cell or "}" in cell) else encoded or _MISSING
