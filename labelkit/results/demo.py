"""The results of the whole chain on the built-in example."""

from collections.abc import Iterator
from dataclasses import dataclass

from labelkit.datasets.tables import Table
from labelkit.results.base import Result


@dataclass(kw_only=True, repr=False)
class DemoResult(Result):
    command = "demo"

    contents: list[tuple[str, bytes]]
    """The example's repository and issues, and each step's output folder."""

    @property
    def headline(self) -> str:
        counts = self.details["counts"]
        return (
            f"Labelled by dates, the example has {counts['inconsistent_by_szz']} inconsistent labels; "
            f"labelled by content, {counts['inconsistent_by_content']}. Next, try `labelkit scan` on a "
            "repository of your own."
        )

    def overview(self) -> list[Table]:
        return []

    def files(self) -> Iterator[tuple[str, bytes]]:
        return iter(self.contents)
