"""One module's story across releases."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.audit.explanation import Explanation
from labelkit.datasets.tables import Table
from labelkit.results.base import Result

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False)
class ExplainResult(Result):
    command = "explain"

    explanation: Explanation

    @cached_property
    def timeline(self) -> "pd.DataFrame":
        """A row per release. Releases with the same letter under `code` have the same code."""
        return self._table("timeline").frame()

    @property
    def headline(self) -> str:
        module, causes = self.explanation.module, self.explanation.causes
        if not causes:
            return f"{module} has no inconsistent label in its {len(self.explanation.timeline)} releases."
        names = ", ".join(dict.fromkeys(cause.cause for cause in causes))
        return f"{module} has the same code under different labels. Cause: {names}."

    def overview(self) -> list[Table]:
        titles = {"timeline": self.explanation.module, "commits": "Fixes and evidence", "causes": "Causes"}
        return [self._table(name, title) for name, title in titles.items() if getattr(self.explanation, name)]

    def own_summary(self) -> dict[str, Any]:
        timeline = [
            {"release": row.release, "date": row.date, "module": row.module, "code": row.code}
            | row.labels
            | {"inconsistent": row.inconsistent}
            for row in self.explanation.timeline
        ]
        return asdict(self.explanation) | {"timeline": timeline}

    def files(self) -> Iterator[tuple[str, bytes]]:
        return iter(())

    def _table(self, name: str, title: str = "") -> Table:
        records = self.own_summary()[name]
        columns = [column for column in records[0] if any(record[column] is not None for record in records)]
        rows = [[_cell(column, record[column]) for column in columns] for record in records]
        return Table(columns, rows, title)


def _cell(column: str, value: object) -> object:
    values = value if isinstance(value, list) else [value]
    if column in ("commit", "evidence"):
        return " ".join(str(id)[:8] for id in values)
    return " ".join(value) if isinstance(value, list) else value
