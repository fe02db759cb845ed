"""Parquet files. Only this module of the package needs pyarrow."""

import sys
from array import array
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from labelkit.datasets.cells import as_text, timestamp, typed_like
from labelkit.datasets.source_table import Edits, SourceTable, TextColumn
from labelkit.datasets.tables import Table
from labelkit.runtime.errors import InputError

_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_OWN_TYPES: dict[str, type] = {
    **dict.fromkeys(("project", "release", "module", "function", "commit", "code"), str),
    **dict.fromkeys(("start", "end", "bug"), int),
    **dict.fromkeys(("date", "known_since"), datetime),
}
_BATCH_ROWS = 2_000


class ParquetTable(SourceTable):
    """Holds the file's bytes, which are compact, and decodes a column when it is asked for."""

    def __init__(self, origin: str, content: bytes) -> None:
        self._content = content
        try:
            file = self._file()
            self._schema = file.schema_arrow
        except (pa.ArrowException, OSError):
            raise _damaged(origin) from None
        if len(set(self._schema.names)) < len(self._schema):
            raise InputError(f"{origin} has two columns of one name. Rename one.")
        super().__init__(origin, self._schema.names, file.metadata.num_rows)

    @classmethod
    def of(cls, origin: str, table: Table, types: Mapping[str, type]) -> "ParquetTable":
        """A column's type follows from its name, never from its values, which may all be missing."""
        types = {**_OWN_TYPES, **types}
        columns = zip(*table.rows, strict=True) if table.rows else [()] * len(table.columns)
        arrays = [
            _typed(own, types.get(name, float)) for name, own in zip(table.columns, columns, strict=True)
        ]
        return cls(origin, _written(pa.table(arrays, names=list(table.columns))))

    def holds_numbers(self, column: int) -> bool:
        kind = self._schema.types[column]
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)

    def numbers(self, column: int, rows: Sequence[int], edits: Edits) -> Sequence[float]:
        if edits or self._kept is not None or not self.holds_numbers(column):
            return super().numbers(column, rows, edits)
        values = self._read([column])[0].cast(pa.float64(), safe=False).to_numpy()
        values = values if len(rows) == len(values) else values[np.asarray(rows, int)]
        return array("d", np.where(np.isfinite(values), values, np.nan).tobytes())

    def nested(self, column: int) -> list[Any] | None:
        return self._read([column])[0].to_pylist() if pa.types.is_nested(self._schema.types[column]) else None

    def encode(self, rows: Sequence[int], edits: Edits, texts: Sequence[TextColumn]) -> bytes:
        table = self._read(range(len(self.columns)))
        if len(rows) < len(self):
            kept = np.zeros(len(self), bool)
            kept[np.asarray(rows, int)] = True
            table = table.filter(kept)
        for at in {at for cells in edits.values() for at in cells}:
            values = [
                typed_like(old, edits[row][at]) if at in edits.get(row, ()) else old
                for row, old in zip(rows, table[at].to_pylist(), strict=True)
            ]
            table = table.set_column(
                at, table.field(at), pa.array(values).cast(table.field(at).type, safe=False)
            )
        for name, place, cells in texts:
            if place is None:
                table = table.append_column(name, _typed(cells, str))
            elif list(cells) != table[place].to_pylist():
                table = table.set_column(place, name, _typed(cells, str))
        return _written(table)

    def _file(self) -> Any:
        return pq.ParquetFile(pa.BufferReader(self._content))

    def _read(self, columns: Sequence[int]) -> Any:
        try:
            return self._file().read([self.columns[at] for at in columns], use_threads=False)
        except (pa.ArrowException, OSError):
            raise _damaged(self.origin) from None

    def _unpack(self, column: int) -> list[str]:
        values = self._read([column])[0]
        batches = (values[start : start + _BATCH_ROWS] for start in range(0, len(values), _BATCH_ROWS))
        return [sys.intern(as_text(value)) for batch in batches for value in batch.to_pylist()]


def _typed(values: Sequence[Any], kind: type) -> Any:
    if kind is datetime:
        seconds = [timestamp(as_text(value)) for value in values]
        return (
            pa.array(seconds, pa.float64(), from_pandas=True)
            .cast(pa.int64(), safe=False)
            .cast(pa.timestamp("s", "UTC"))
        )
    if kind is str:
        # As in CSV, a byte that is not UTF-8 is written as an escape.
        values = [
            text if not text or text.isascii() else text.encode(errors="backslashreplace") for text in values
        ]
        return pa.array(values, pa.string())
    return pa.array([None if value is None else kind(value) for value in values], _ARROW_TYPES[kind])


def _written(table: Any) -> bytes:
    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd", row_group_size=50_000)
    return sink.getvalue().to_pybytes()


def _damaged(origin: str) -> InputError:
    return InputError(f"{origin} is not a whole Parquet file. Download or write it again.")
