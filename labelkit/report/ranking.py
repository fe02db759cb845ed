"""The page of `predict`."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import PurePosixPath

from labelkit.datasets.tables import Table
from labelkit.report.bars import bars
from labelkit.report.drawing import percent
from labelkit.report.page import MOST_ENTRIES, Figure, Page, Section, cut_short
from labelkit.report.plots import Point, effort_curves
from labelkit.results.predict import PredictResult, RankedFile
from labelkit.results.predict_wording import MEANINGS

_MOST_BARS = 8
_MOST_POINTS = 300


def predict_page(result: PredictResult) -> Page:
    counts, model = result.details["counts"], result.details["model"]
    introduction = model["probability"] * result.supervised + cut_short(len(result.ranked), "ranking.csv")
    sections = [
        Section("Files in the order of review", introduction, listing=_ranking(result)),
        Section("What the budget buys", figures=[_curves(result), *_chosen_files(result.within_budget)]),
    ]
    if releases := model["releases"]:
        table = Table(list(releases[0]), [list(release.values()) for release in releases])
        sections.append(Section("Training releases", tables=[table]))
    key_figures = {
        "files to review": f"{counts['within_budget']:,}",
        "lines to review": f"{counts['loc_within_budget']:,}",
        "files ranked": f"{counts['ranked']:,}",
    }
    return Page("What to review first", sections, key_figures)


def _ranking(result: PredictResult) -> Table:
    columns = ["rank", "module", "probability", "loc", "code read", "in budget", "why"]
    rows = [
        [
            *(rank, file.module, file.probability, file.loc, percent(file.cumulative_effort)),
            *("yes" if file.within_budget else "no", file.why),
        ]
        for rank, file in enumerate(result.ranked[:MOST_ENTRIES], 1)
    ]
    shown = [index for index, name in enumerate(columns) if result.supervised or name != "probability"]
    return Table([columns[index] for index in shown], [[row[index] for index in shown] for row in rows])


def _curves(result: PredictResult) -> Figure:
    files = result.ranked
    curves, caption = {}, "Files are read in the order of the ranking."
    if result.supervised:
        curves["the model's probabilities, summed"] = _curve(files, [file.probability or 0 for file in files])
        caption += " The probabilities are the model's own estimate, not defects that were found."
    curves["files opened"] = _curve(files, [1] * len(files))
    budget = min(1, result.details["counts"]["budget_lines"] / sum(file.loc + 1 for file in files))
    return Figure("Effort curve", caption, effort_curves(curves, "Share of the total", budget))


def _curve(files: Sequence[RankedFile], gains: Sequence[float]) -> list[Point]:
    total = sum(gains) or 1
    points = [
        (file.cumulative_effort, gain / total) for file, gain in zip(files, accumulate(gains), strict=True)
    ]
    return [(0, 0), *points[:: 1 + len(points) // _MOST_POINTS], points[-1]]


def _chosen_files(chosen: Sequence[RankedFile]) -> list[Figure]:
    reasons = Counter(
        MEANINGS.get(reason.feature, reason.feature) for file in chosen for reason in file.reasons
    )
    folders = Counter(str(PurePosixPath(file.module).parent) for file in chosen)
    figures = []
    for title, counts in (("Main reasons", reasons), ("Folders", folders)):
        if top := dict(counts.most_common(_MOST_BARS)):
            drawing = bars(list(top), {"files": list(top.values())}, "Files to review")
            figures.append(Figure(title, "The commonest among the files within the budget.", drawing))
    return figures
