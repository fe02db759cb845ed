"""The file formats of data sets. Each is read through its library, and written back as it came."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TextIO

from labelkit.datasets.cells import as_text, typed_like
from labelkit.datasets.columns import CODE_COLUMN, VERDICT_COLUMN
from labelkit.datasets.source_table import Edits, SourceTable, TextColumn, TextTable, split_suffix
from labelkit.datasets.tables.reading import MAX_LINES_ABOVE_HEADER, no_header, stream_table
from labelkit.datasets.tables.table import csv_text
from labelkit.datasets.tables.text import COMPRESSIONS, MAX_FILE_BYTES, File, open_text, read_bytes
from labelkit.runtime.errors import InputError

FORMATS = "CSV, TSV, ARFF, JSON Lines, Parquet and .xlsx"
_JSON_LINES = (".jsonl", ".ndjson")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".arff", *_JSON_LINES)
_SUFFIXES = {
    ".parquet",
    ".xlsx",
    *(text + packed for text in _TEXT_SUFFIXES for packed in ("", *COMPRESSIONS)),
}

_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{.*\}|\w+)""", re.IGNORECASE)
_MISSING = "?"


def is_table(name: str) -> bool:
    return split_suffix(name)[1].lower() in _SUFFIXES


def read_file(
    file: File, is_header: Callable[[list[str]], bool], expected: str, *, own: bool
) -> dict[str, SourceTable | None]:
    """The file's table under "", or a workbook's by sheet, with None for a sheet that lacks the header."""
    suffix = split_suffix(file.name)[1].lower()
    table: SourceTable
    if suffix == ".xlsx":
        return _read_workbook(file, is_header, expected)
    if suffix == ".parquet":
        from labelkit.datasets.parquet import ParquetTable

        table = ParquetTable(str(file), read_bytes(file, own=own))
    else:
        table = _read_text(file, suffix, is_header, expected, own)
    if not is_header(list(table.columns)):
        raise no_header(str(file), expected, [table.columns])
    return {"": table}


def _read_text(
    file: File, suffix: str, is_header: Callable[[list[str]], bool], expected: str, own: bool
) -> SourceTable:
    with open_text(file, own=own) as stream:
        if suffix.startswith(".arff"):
            table = _read_arff(stream, str(file))
        elif suffix.startswith((*_JSON_LINES, ".json")):
            table = _JsonLines(stream, str(file))
        else:
            header, lines, rows = stream_table(stream, str(file), is_header, expected)
            tabs = suffix.startswith(".tsv") or (suffix.startswith(".txt") and header.delimiter == "\t")
            table = TextTable(
                str(file), header.names, rows, lines, header.delimiter, _tsv_text if tabs else None
            )
        table.encoding = "utf-8" if stream.encoding.startswith("utf") else stream.encoding
        table.errors = "surrogateescape" if stream.errors == "surrogateescape" else table.errors
    table.compression = COMPRESSIONS.get(file.suffix.lower())
    return table


def _tsv_text(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return csv_text([columns, *rows], "\t")


class _JsonLines(TextTable):
    """An object on each line. A key that a line lacks is a missing value."""

    guards_text = False

    def __init__(self, stream: TextIO, path: str) -> None:
        numbered = {number: line.strip() for number, line in enumerate(stream, 1) if line.strip()}
        records = []
        for number, line in numbered.items():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(
                    f"{path}, line {number} is not a JSON object. Write one object on each line."
                )
            records.append(record)
        self._texts = list(numbered.values())
        self._keys = list(dict.fromkeys(key for record in records for key in record))
        self._nested = {key for record in records for key in record if isinstance(record[key], list | dict)}
        rows = ([as_text(record.get(key)) for key in self._keys] for record in records)
        super().__init__(path, self._keys, rows, list(numbered))

    def nested(self, column: int) -> list[Any] | None:
        key = self._keys[column]
        return [json.loads(text).get(key) for text in self._texts] if key in self._nested else None

    def text(self, rows: Sequence[int], edits: Edits, texts: Sequence[TextColumn]) -> str:
        lines = []
        for index, row in enumerate(rows):
            line, record = self._texts[row], json.loads(self._texts[row])
            new = {
                self._keys[at]: typed_like(record.get(self._keys[at]), cell)
                for at, cell in edits.get(row, {}).items()
            }
            new |= {name if at is None else self._keys[at]: cells[index] for name, at, cells in texts}
            if any(record.get(key, value) != value for key, value in new.items()):
                line = json.dumps(record | new, ensure_ascii=line.isascii())
            elif added := {key: value for key, value in new.items() if key not in record}:
                line = f"{line[:-1]}, {json.dumps(added)[1:]}"
            lines.append(line + "\n")
        return "".join(lines)


class _Sheet(TextTable):
    guards_text = False

    def __init__(self, origin: str, title: str, names: list[str], rows: dict[int, tuple]) -> None:
        self._title, self._values = title, list(rows.values())
        super().__init__(origin, names, (list(map(as_text, row)) for row in self._values), list(rows))

    def encode(self, rows: Sequence[int], edits: Edits, texts: Sequence[TextColumn]) -> bytes:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet(self._title)

        def cell(value: Any) -> Any:
            if not isinstance(value, str):
                return value
            if len(value) > 32_767 or ILLEGAL_CHARACTERS_RE.search(value):
                raise InputError(
                    f"Some source code does not fit a cell of {self.origin}. "
                    "Save that as CSV, or leave out --with-code."
                )
            text = WriteOnlyCell(sheet, value)
            text.data_type = "s"  # Never a formula.
            return text

        columns = [
            [
                typed_like(self._values[row][at], edits[row][at])
                if at in edits.get(row, ())
                else self._values[row][at]
                for row in rows
            ]
            for at in range(len(self.columns))
        ]
        names, columns = self.with_texts(columns, texts)
        for cells in [list(map(cell, row)) for row in [names, *zip(*columns, strict=True)]]:
            sheet.append(cells)
        workbook.save(content := io.BytesIO())
        return content.getvalue()


def _read_workbook(
    file: File, is_header: Callable[[list[str]], bool], expected: str
) -> dict[str, SourceTable | None]:
    tables: dict[str, SourceTable | None] = {}
    tops = []
    for title, rows in _sheets(file).items():
        top = [[as_text(value).strip() for value in row] for row in rows[: MAX_LINES_ABOVE_HEADER + 1]]
        for cells in top:
            while cells and not cells[-1]:
                cells.pop()
        tops += top
        # A title may hold a column's name too, but is narrower than the header.
        if not (names := max(filter(is_header, top), key=len, default=None)):
            tables |= {title: None} if any(top) else {}
            continue
        below = {
            number: (*row, *[None] * len(names))[: len(names)]
            for number, row in enumerate(rows, 1)
            if number > top.index(names) + 1 and any(as_text(value).strip() for value in row)
        }
        tables[title] = _Sheet(f"{file}, sheet {title}", title, names, below)
    if not any(table is not None for table in tables.values()):
        raise no_header(str(file), expected, tops)
    return tables


def _sheets(file: File) -> dict[str, list[tuple[Any, ...]]]:
    from openpyxl import load_workbook

    content = io.BytesIO(read_bytes(file))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise InputError(
                f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MB unpacked. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            sheets = load_workbook(content, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs state a wrong size.
            return {sheet.title: list(sheet.values) for sheet in sheets}
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError):
        raise InputError(
            f"{file} is not an .xlsx workbook, or has a password. Save it again, or as CSV."
        ) from None


def _read_arff(stream: TextIO, path: str) -> TextTable:
    import arff

    text = io.StringIO(stream.read(), newline=None).read()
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
    return TextTable(path, columns, rows, numbers, write=partial(_arff_text, header))


def _as_text_attribute(line: str) -> str:
    """The library would turn numbers into floats, and 7 would come back as 7.0."""
    found = _ATTRIBUTE.match(line)
    if found is None:
        return "@relation data" if line.lstrip().lower().startswith("@relation") else line.strip()
    return f"@attribute {found[1]} {found[2] if found[2].startswith('{') else 'string'}"


def _arff_text(header: list[str], columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    import arff

    lines = list(header)
    attributes = [index for index, line in enumerate(lines) if _ATTRIBUTE.match(line)]
    declared = {
        VERDICT_COLUMN: f"@attribute {VERDICT_COLUMN} {{YES,NO,NA}}",
        CODE_COLUMN: "@attribute code string",
    }
    if VERDICT_COLUMN in columns[: len(attributes)]:
        lines[attributes[columns.index(VERDICT_COLUMN)]] = declared[VERDICT_COLUMN]
    lines[attributes[-1] + 1 : attributes[-1] + 1] = map(declared.__getitem__, columns[len(attributes) :])
    lines.append("@data")
    lines += [",".join(_quoted(cell, arff.encode_string(cell)) for cell in row) for row in rows]
    return "\n".join(lines) + "\n"


def _quoted(cell: str, encoded: str) -> str:
    # The library leaves braces bare, which it cannot read back.
    return f"'{cell}'" if encoded == cell and ("{" in cell or "}" in cell) else encoded or _MISSING
