"""ARFF files, read with every cell's own spelling and written back under their own header."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from labelkit.datasets.columns import VERDICT_COLUMN
from labelkit.datasets.sheet import Rows, Sheet
from labelkit.datasets.tables import read_text
from labelkit.runtime.errors import InputError

_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{.*\}|\w+)""", re.IGNORECASE)
_MISSING = "?"


def read_arff_sheet(path: Path) -> Sheet:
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
    return Sheet(str(path), columns, rows, numbers, encode=partial(_encode, header))


def _as_text_attribute(line: str) -> str:
    """The library would turn numbers into floats, and 7 would come back as 7.0."""
    found = _ATTRIBUTE.match(line)
    if found is None:
        return "@relation data" if line.lstrip().lower().startswith("@relation") else line.strip()
    return f"@attribute {found[1]} {found[2] if found[2].startswith('{') else 'string'}"


def _encode(header: list[str], columns: Sequence[str], rows: Rows) -> bytes:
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
