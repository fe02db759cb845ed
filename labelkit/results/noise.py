"""The result of `noise`."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from labelkit.audit.noise import Noise, Score
from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.charts import Bars, Chart, box_plots, percent

if TYPE_CHECKING:
    import pandas as pd

_SCORE_COLUMNS = ("detector", "rows", "flagged", "precision", "recall", "F1")


@dataclass(kw_only=True, repr=False)
class NoiseResult(Result):
    command = "noise"

    dataset: Dataset
    """The data set as it was read: flags never become verdicts."""
    seed: int
    found: Noise

    @cached_property
    def flags(self) -> "pd.DataFrame":
        """Every row of the data set, with YES or NO from each detector that ran on it."""
        return self.found.flags.frame()

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """Each detector's flags, precision, recall and F1, by project."""
        return self.score_table.frame()

    @property
    def score_table(self) -> Table:
        rows = [(part.project, *row) for part in self.found.projects for row in _scores(part.detectors)]
        return Table(("project", *_SCORE_COLUMNS), rows, "Scores by project")

    @property
    def headline(self) -> str:
        counts, detectors = self.found.counts, self.found.detectors
        flagged = ", ".join(f"{name} flags {found.flagged:,}" for name, found in detectors.items())
        finding = f"Of {counts.rows:,} rows, {flagged}."
        scored = {name: found for name, found in detectors.items() if found.f1}
        if not counts.with_verdict:
            return f"{finding} With the verdicts of `labelkit scan`, the detectors can be scored."
        if not counts.inconsistent:
            return f"{finding} No row's verdict is inconsistent, so there is nothing to score them on."
        if not scored:
            return f"{finding} None finds any of the {counts.inconsistent:,} inconsistent labels."
        best = max(scored, key=lambda name: scored[name].f1 or 0)
        precision, recall = scored[best].precision, scored[best].recall
        return (
            f"{finding} Against the {counts.inconsistent:,} inconsistent labels, {best} does best, "
            f"with a precision of {precision:.2f} and a recall of {recall:.2f}."
        )

    def overview(self) -> list[Table]:
        width = len(_SCORE_COLUMNS) if self.found.counts.inconsistent else 3
        return [Table(_SCORE_COLUMNS[:width], [row[:width] for row in _scores(self.found.detectors)])]

    def own_summary(self) -> dict[str, Any]:
        found = self.found
        return {
            "options": {**self.dataset.options, "seed": self.seed},
            "counts": asdict(found.counts),
            "detectors": {name: asdict(score) for name, score in found.detectors.items()},
            "projects": [asdict(project) for project in found.projects],
            "skipped": {
                "files": self.dataset.skipped,
                "detectors": [each._asdict() for each in found.skipped],
            },
        }

    def charts(self) -> list[Chart]:
        counts, detectors, projects = self.found.counts, self.found.detectors, self.found.projects
        shares = {"flagged": [score.flagged / score.rows for score in detectors.values()]}
        charts = [
            Chart("Share of rows flagged", "", Bars(list(detectors), shares, "Rows flagged", shares=True))
        ]
        if not counts.inconsistent:
            return charts
        scores = {
            name: [getattr(score, name) for score in detectors.values()] for name in ("precision", "recall")
        }
        chance = percent(counts.inconsistent / counts.with_verdict)
        caption = f"Flagging at random would have a precision of {chance}."
        charts.append(
            Chart("Flags against verdicts", caption, Bars(list(detectors), scores, "Score", shares=True))
        )
        for measure in scores if len(projects) > 2 else ():
            samples: dict[str, list[float]] = {name: [] for name in detectors}
            for project in projects:
                for name, score in project.detectors.items():
                    if (value := getattr(score, measure)) is not None:
                        samples[name].append(value)
            title = measure.capitalize()
            charts.append(
                Chart(f"{title} across projects", "A diamond marks the mean.", box_plots(samples, title))
            )
        return charts

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "flags.csv", self.found.flags.csv()
        yield "scores.csv", self.score_table.csv()


def _scores(detectors: dict[str, Score]) -> list[tuple]:
    return [(name, *astuple(score)) for name, score in detectors.items()]
