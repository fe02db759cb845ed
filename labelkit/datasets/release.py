"""One release of a data set: some rows of a sheet, and what they mean."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.datasets.columns import Roles
from labelkit.datasets.numbers import AmbiguousNumber
from labelkit.datasets.sheet import Sheet
from labelkit.runtime.errors import InputError, some_of

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Release:
    """Every list has one entry per row, in the input's order."""

    project: str
    name: str
    path: str
    """The file's path inside the data set. Releases that came in one file share it."""
    modules: list[str] | None
    labels: list[int]
    """Numbers of bugs; 0 or 1 where the data set only says whether."""
    verdicts: list[str] | None = None
    """`YES`, `NO` or `NA`."""
    hashes: list[str | None] | None = None
    """Of each module's normalised code."""

    sheet: Sheet
    roles: Roles
    positions: Sequence[int]
    """Which of the sheet's rows these are."""
    edits: dict[int, dict[int, str]] = field(default_factory=dict)
    """Cells that differ from the sheet's, by position and column."""

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Release {self.project} {self.name}: {len(self)} rows>"

    @property
    def label_column(self) -> str:
        return self.sheet.names[self.roles.label]

    @property
    def effort_column(self) -> str | None:
        return None if self.roles.effort is None else self.sheet.names[self.roles.effort]

    def where(self, row: int) -> str:
        """The file and line of a row, for messages."""
        return self.sheet.where(self.positions[row])

    @cached_property
    def effort(self) -> list[float] | None:
        """Lines of code, or None if there is no such column."""
        if self.effort_column is None:
            return None
        values = list(self.numbers(self.effort_column))
        for row, value in enumerate(values):
            if math.isnan(value) or value < 0:
                raise InputError(
                    f"{self.where(row)}: the effort {self.effort_column} is empty or below zero. "
                    "Correct it, or name another column with --effort."
                )
        return values

    def column(self, name: str) -> int:
        """The position of a column, in any letter case."""
        if name.casefold() not in self._columns:
            listed = some_of(self.sheet.names, 30)
            raise InputError(f"{self.sheet.origin} has no column {name!r}. Its columns are {listed}.")
        return self._columns[name.casefold()]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def numbers(self, name: str) -> Sequence[float]:
        """A column as numbers, with NaN for missing values."""
        column = self.column(name)
        if column not in self._numbers:
            cells = self.cells(column)
            try:
                self._numbers[column] = self.sheet.notation.column(cells)
            except ValueError:
                raise self._not_numeric(name, cells) from None
        return self._numbers[column]

    def matrix(self, names: Sequence[str]) -> "np.ndarray":
        """Floats, with a row per module and a column per name."""
        import numpy as np

        columns = np.array([self.numbers(name) for name in names], dtype=float)
        return np.ascontiguousarray(columns.reshape(len(names), len(self)).T)

    def with_verdicts(self, verdicts: Iterable[str], hashes: Iterable[str | None] | None = None) -> "Release":
        """The same rows with these verdicts, and with these hashes if they are given."""
        audited = replace(
            self, verdicts=list(verdicts), hashes=self.hashes if hashes is None else list(hashes)
        )
        if any(
            values is not None and len(values) != len(self) for values in (audited.verdicts, audited.hashes)
        ):
            raise ValueError(f"{self!r} needs one verdict and one hash for each row")
        return audited

    def keeping(self, rows: Sequence[int]) -> "Release":
        """Only these rows."""

        def kept(values: Sequence) -> list:
            return [values[row] for row in rows]

        return replace(
            self,
            modules=self.modules and kept(self.modules),
            labels=kept(self.labels),
            verdicts=self.verdicts and kept(self.verdicts),
            hashes=self.hashes and kept(self.hashes),
            positions=kept(self.positions),
        )

    @cached_property
    def rows(self) -> list[Sequence[str]]:
        """The cells as they were read, but for the edits."""
        rows = [self.sheet.rows[position] for position in self.positions]
        for row, position in enumerate(self.positions if self.edits else ()):
            if edits := self.edits.get(position):
                rows[row] = [edits.get(column, cell) for column, cell in enumerate(rows[row])]
        return rows

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name.casefold(): index for index, name in enumerate(self.sheet.names)}

    @cached_property
    def _numbers(self) -> dict[int, Sequence[float]]:
        return {}

    def _not_numeric(self, name: str, cells: list[str]) -> InputError:
        for row, cell in enumerate(cells):
            try:
                self.sheet.notation.number(cell)
            except AmbiguousNumber:
                return InputError(
                    f"{self.where(row)}: {name} is {cell!r}, which may be a decimal or a number in the "
                    "thousands. Save the file with commas between cells and without digit grouping."
                )
            except ValueError:
                break
        return InputError(
            f"{self.where(row)}: {name} is {cell[:60]!r}, which is not a number. Correct or empty the cell."
        )
