"""One module's story across releases."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelkit.datasets.tables import Table
from labelkit.results.base import Result

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class ExplainResult(Result):
    command = "explain"

    @cached_property
    def timeline(self) -> "pd.DataFrame":
        """A row per release. Releases with the same letter under `code` have the same code."""
        return self._table("timeline").frame()

    @property
    def headline(self) -> str:
        module, causes = self.details["module"], self.details["causes"]
        if not causes:
            return f"{module} has no inconsistent label in its {len(self.details['timeline'])} releases."
        names = ", ".join(dict.fromkeys(cause["cause"] for cause in causes))
        return f"{module} has the same code under different labels. Cause: {names}."

    def overview(self) -> list[Table]:
        titles = {"timeline": self.details["module"], "commits": "Fixes and evidence", "causes": "Causes"}
        return [self._table(name, title) for name, title in titles.items() if self.details[name]]

    def files(self) -> Iterator[tuple[str, bytes]]:
        return iter(())

    def _table(self, name: str, title: str = "") -> Table:
        records = self.details[name]
        columns = [column for column in records[0] if any(record[column] is not None for record in records)]
        rows = [[_cell(column, record[column]) for column in columns] for record in records]
        return Table(columns, rows, title)


def _cell(column: str, value: object) -> object:
    values = value if isinstance(value, list) else [value]
    if column in ("commit", "evidence"):
        return " ".join(str(id)[:8] for id in values)
    return " ".join(value) if isinstance(value, list) else value
