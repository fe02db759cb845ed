"""The results of the whole chain on the built-in example."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from labelkit.datasets.tables import Table
from labelkit.results.base import Result


@dataclass(frozen=True)
class DemoCounts:
    inconsistent_by_szz: int
    inconsistent_by_content: int


@dataclass(kw_only=True, repr=False)
class DemoResult(Result):
    command = "demo"

    counts: DemoCounts
    contents: list[tuple[str, bytes]]
    """The example's repository and issues, and each step's output folder."""

    @property
    def headline(self) -> str:
        return (
            f"Labelled by dates, the example has {self.counts.inconsistent_by_szz} inconsistent labels; "
            f"labelled by content, {self.counts.inconsistent_by_content}. Next, try `labelkit scan` on a "
            "repository of your own."
        )

    def overview(self) -> list[Table]:
        return []

    def own_summary(self) -> dict[str, Any]:
        steps = {title: step.headline for title, step in self.steps}
        return {"options": {}, **self._fields("counts"), "steps": steps, "skipped": {}}

    def files(self) -> Iterator[tuple[str, bytes]]:
        return iter(self.contents)
