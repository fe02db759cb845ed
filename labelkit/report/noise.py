"""The page of `noise`."""

from labelkit.datasets.tables import Table
from labelkit.report.bars import bars
from labelkit.report.drawing import percent
from labelkit.report.page import MOST_ENTRIES, Figure, Page, Section, cut_short
from labelkit.report.plots import box_plots
from labelkit.results.noise import NoiseResult

_DETECTORS = (
    "`smi` flags a module that has the same feature values in two releases and different labels. "
    "`clni` flags a row whose nearest neighbours mostly have the other label. "
    "`confident` flags a row that a model, not having seen it, is sure belongs to the other class. "
    "A flag is a suspicion; only the source code gives a verdict."
)


def noise_page(result: NoiseResult) -> Page:
    counts, detectors = result.details["counts"], result.details["detectors"]
    key_figures = {"rows": f"{counts['rows']:,}"}
    key_figures |= {f"flagged by {name}": f"{found['flagged']:,}" for name, found in detectors.items()}
    shares = {"flagged": [found["flagged"] / found["rows"] for found in detectors.values()]}
    figures = [Figure("Share of rows flagged", "", bars(list(detectors), shares, "Rows flagged", percent))]
    if counts["inconsistent"]:
        key_figures["inconsistent"] = f"{counts['inconsistent']:,}"
        figures += _score_figures(result)
    tables = result.overview() + [result.score_table] * (len(result.details["projects"]) > 1)
    sections = [
        Section("Detectors", _DETECTORS, figures),
        _suspects(result),
        Section("In numbers", tables=tables),
    ]
    return Page("Label noise", [section for section in sections if section], key_figures)


def _score_figures(result: NoiseResult) -> list[Figure]:
    counts, detectors, projects = (result.details[key] for key in ("counts", "detectors", "projects"))
    measures = ("precision", "recall")
    scores = {name: [found[name] for found in detectors.values()] for name in measures}
    chance = percent(counts["inconsistent"] / counts["with_verdict"])
    caption = f"Flagging at random would have a precision of {chance}."
    figures = [Figure("Flags against verdicts", caption, bars(list(detectors), scores, "Score", percent))]
    for measure in measures if len(projects) > 2 else ():
        samples: dict[str, list[float]] = {name: [] for name in detectors}
        for project in projects:
            for name, found in project["detectors"].items():
                if found[measure] is not None:
                    samples[name].append(found[measure])
        title = measure.capitalize()
        figures.append(
            Figure(f"{title} across projects", "A diamond marks the mean.", box_plots(samples, title))
        )
    return figures


def _suspects(result: NoiseResult) -> Section | None:
    table, detectors = result.flag_table, list(result.details["detectors"])
    at = {name: index for index, name in enumerate(table.columns)}
    flagged = [(row, [name for name in detectors if row[at[name]] == "YES"]) for row in table.rows]
    flagged = sorted((pair for pair in flagged if pair[1]), key=lambda pair: -len(pair[1]))
    shown = ("project", "release", "row", "module", "label")
    rows = [
        (*(row[at[name]] for name in shown), ", ".join(by), row[-1]) for row, by in flagged[:MOST_ENTRIES]
    ]
    introduction = "Rows that more detectors flag come first." + cut_short(len(flagged), "flags.csv")
    listing = Table((*shown, "flagged by", "verdict"), rows)
    return Section("Flagged rows", introduction, listing=listing) if rows else None
