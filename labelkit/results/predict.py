"""The files of a revision in the order in which to review them, with reasons in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.mining.coverage import Coverage
from labelkit.prediction.ranking import RankedFile
from labelkit.prediction.reasons import MEANINGS
from labelkit.prediction.review import ModelFacts, RevisionFacts
from labelkit.results.base import Result
from labelkit.results.charts import Bars, Chart, Point, effort_curves

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("rank", "module", "probability", "loc", "cumulative_effort", "reasons")
_FILES_SHOWN = 15
_MOST_BARS = 8
_MOST_POINTS = 300


@dataclass(kw_only=True, repr=False)
class PredictResult(Result):
    command = "predict"

    ranked: list[RankedFile]
    """Every file, the first to review first."""
    options: dict[str, Any]
    revision: RevisionFacts
    model: ModelFacts
    features: list[str]
    budget_lines: int
    coverage: Coverage
    skipped_releases: dict[str, str]
    skipped_training_files: dict[str, str]
    skipped_training_columns: dict[str, str]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "ranked": len(self.ranked),
            "loc": sum(file.loc for file in self.ranked),
            "budget_lines": self.budget_lines,
            "within_budget": len(self.within_budget),
            "loc_within_budget": sum(file.loc for file in self.within_budget),
        }

    def own_summary(self) -> dict[str, Any]:
        coverage = self.coverage
        return {
            **self._fields("options", "revision"),
            "releases_at_candidates": coverage.releases_at_candidates,
            **self._fields("model", "features"),
            "counts": {**coverage.fix_counts, **self.counts, "files": coverage.file_kinds},
            "fixes_from": coverage.fixes_from,
            "tracker": coverage.tracker,
            "skipped": {
                "tags": coverage.skipped_tags,
                "paths": coverage.skipped_paths,
                "releases": self.skipped_releases,
                "training_files": self.skipped_training_files,
                "training_columns": self.skipped_training_columns,
                **asdict(coverage.gaps),
            },
        }

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """The rows of `ranking.csv`."""
        return self.ranking_table.frame().astype({"probability": float})

    @property
    def ranking_table(self) -> Table:
        rows = []
        for rank, file in enumerate(self.ranked, 1):
            reasons = ";".join(reason.feature for reason in file.reasons)
            rows.append((rank, file.module, file.probability, file.loc, file.cumulative_effort, reasons))
        return Table(_COLUMNS, rows)

    @property
    def within_budget(self) -> list[RankedFile]:
        return [file for file in self.ranked if file.within_budget]

    @property
    def supervised(self) -> bool:
        return not self.model.why_unsupervised

    @property
    def headline(self) -> str:
        return f"{self._advice} {self._basis}"

    @property
    def _advice(self) -> str:
        counts, budget = self.counts, self.options["budget"]
        files = f"{counted(counts['ranked'], 'file')} at {self.revision.name}"
        if not counts["within_budget"]:
            return f"The first of the {files} is larger than the budget of {budget}."
        return (
            f"Review {counts['within_budget']:,} of the {files} first: {counts['loc_within_budget']:,} of "
            f"{counts['loc']:,} lines of code, within the budget of {budget}."
        )

    @property
    def _basis(self) -> str:
        model = self.model
        if not self.supervised:
            return (
                "With nothing to train on, the ranking is unsupervised: by size, changes and earlier fixes."
            )
        releases = model.releases
        buggy, rows = (sum(release[count] for release in releases) for count in ("buggy", "rows"))
        source = counted(len(releases), "release" if model.dataset else "earlier release")
        source += f" of {model.dataset}" if model.dataset else ""
        return f"The model learnt from {source}, where {buggy:,} of {rows:,} files were buggy."

    def overview(self) -> list[Table]:
        chosen = self.within_budget
        shown = chosen[:_FILES_SHOWN] or self.ranked[:1]
        title = "Review first"
        if len(chosen) > len(shown):
            title += f" ({len(shown)} of the {len(chosen):,} files within the budget)"
        if self.supervised:
            rows = [
                (rank, one.module, one.probability, one.loc, one.why) for rank, one in enumerate(shown, 1)
            ]
            return [Table(("rank", "module", "probability", "loc", "why"), rows, title)]
        plain = [(rank, one.module, one.loc, one.why) for rank, one in enumerate(shown, 1)]
        return [Table(("rank", "module", "loc", "why"), plain, title)]

    def charts(self) -> list[Chart]:
        return [_curves(self), *_chosen_files(self.within_budget)]

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "ranking.csv", self.ranking_table.csv()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _curves(result: PredictResult) -> Chart:
    files = result.ranked
    curves, caption = {}, "Files are read in the order of the ranking."
    if result.supervised:
        curves["the model's probabilities, summed"] = _curve(files, [file.probability or 0 for file in files])
        caption += " The probabilities are the model's own estimate, not defects that were found."
    curves["files opened"] = _curve(files, [1] * len(files))
    budget = min(1, result.budget_lines / sum(file.loc + 1 for file in files))
    return Chart("Effort curve", caption, effort_curves(curves, "Share of the total", budget))


def _curve(files: Sequence[RankedFile], gains: Sequence[float]) -> list[Point]:
    total = sum(gains) or 1
    points = [
        (file.cumulative_effort, gain / total) for file, gain in zip(files, accumulate(gains), strict=True)
    ]
    return [(0, 0), *points[:: 1 + len(points) // _MOST_POINTS], points[-1]]


def _chosen_files(chosen: Sequence[RankedFile]) -> list[Chart]:
    reasons = Counter(
        MEANINGS.get(reason.feature, reason.feature) for file in chosen for reason in file.reasons
    )
    folders = Counter(str(PurePosixPath(file.module).parent) for file in chosen)
    charts = []
    for title, counts in (("Main reasons", reasons), ("Folders", folders)):
        if top := dict(counts.most_common(_MOST_BARS)):
            figure = Bars(list(top), {"files": list(top.values())}, "Files to review")
            charts.append(Chart(title, "The commonest among the files within the budget.", figure))
    return charts
