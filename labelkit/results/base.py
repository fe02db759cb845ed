"""What every command's result offers to the terminal, a notebook and an output folder."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from labelkit.datasets.tables import Table
from labelkit.results.charts import Chart
from labelkit.runtime.about import OUTPUT_FORMAT, VERSION

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(kw_only=True, repr=False)
class Result(ABC):
    command: ClassVar[str]

    project: str
    warnings: list[str] = field(default_factory=list)
    steps: list[tuple[str, "Result"]] = field(default_factory=list)
    """The results that led to this one, each with a heading."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """The tips of the history that was read, and the digest of each input file."""
    output: Path | None = None
    """The folder that was written, if any."""

    @property
    @abstractmethod
    def headline(self) -> str:
        """The finding, in a sentence or a few."""

    @abstractmethod
    def overview(self) -> list[Table]:
        """A few short tables, for the terminal and for notebooks."""

    @abstractmethod
    def files(self) -> Iterator[tuple[str, bytes]]:
        """The output folder's files by relative path, apart from the summary and the report."""

    @abstractmethod
    def own_summary(self) -> dict[str, Any]:
        """The command's part of the summary, built from its fields. Reports show `options` and `skipped`."""

    def passages(self) -> Iterable[tuple[str, str]]:
        """Text that follows the overview and keeps its lines, each piece with a heading."""
        return ()

    @property
    def next_step(self) -> str:
        """What the terminal ends with."""
        return ""

    def charts(self) -> list[Chart]:
        """The report's charts, drawn anew."""
        return []

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The report's charts by title, as matplotlib figures."""
        return {chart.title: chart.figure for chart in self.charts()}

    @property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        return {
            "format": OUTPUT_FORMAT,
            "version": VERSION,
            "command": self.command,
            "project": self.project,
            "finding": self.headline,
            **self.own_summary(),
            "warnings": self.warnings,
            "inputs": self.inputs,
        }

    def _fields(self, *names: str) -> dict[str, Any]:
        """These fields for `own_summary`, with each dataclass as a dict."""
        values = {name: getattr(self, name) for name in names}
        return {name: asdict(each) if is_dataclass(type(each)) else each for name, each in values.items()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline}>"

    def _repr_html_(self) -> str:
        parts = [f"<h4>{escape(heading)}</h4>{step._repr_html_()}" for heading, step in self.steps]
        parts.append(f"<p><strong>{escape(self.headline)}</strong></p>")
        for table in self.overview():
            parts += [f"<p>{escape(table.title)}</p>", table.frame().to_html(index=False, na_rep="")]
        parts += [f"<h5>{escape(heading)}</h5><pre>{escape(text)}</pre>" for heading, text in self.passages()]
        return "".join(parts + [f"<p><em>{escape(warning)}</em></p>" for warning in self.warnings])
