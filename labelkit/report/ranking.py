"""The page of `predict`, on which the budget can be changed."""

from typing import TYPE_CHECKING

from labelkit.datasets.tables import Table
from labelkit.report.explorer import Numbering, as_script_data
from labelkit.report.rendering import Page, Section, figures_of

if TYPE_CHECKING:
    from labelkit.results import PredictResult

MOST_ROWS = 20_000
_ORDER = (
    "Why this order: the budget is filled with the {0}s that promise the most bugs for the lines to read, so "
    "a small one can get in where a likelier, larger one does not. Those are listed with the likeliest "
    "first. The rest follow, the best buy first. "
)
_SPREAD = "Each further function of a file counts for less, so that no file takes the whole budget. "


def ranking_page(result: "PredictResult") -> Page:
    counts, model, noun = result.counts, result.model, result.noun
    introduction = _ORDER.format(noun) + _SPREAD * (noun == "function")
    terms = {"probability": model.probability} if result.supervised else {}
    sections = [
        Section(
            f"{noun.title()}s in the order of review", introduction, budget=_budget_data(result), terms=terms
        ),
        Section(
            "Likeliest files and back-test" if result.trials else "Likeliest files",
            tables=result.overview()[1:],
        ),
        Section(f"What a budget of {result.options['budget']} buys", figures=figures_of(result)),
    ]
    if releases := model.releases:
        table = Table(list(releases[0]), [list(release.values()) for release in releases])
        sections.append(Section("Training releases", tables=[table]))
    key_figures = {
        f"{noun}s to review": f"{counts['within_budget']:,}",
        "lines to review": f"{counts['loc_within_budget']:,}",
        f"{noun}s ranked": f"{counts['ranked']:,}",
    }
    return Page("What to review first", sections, key_figures, ["budget"])


def _budget_data(result: "PredictResult") -> str:
    """Rows that tie keep the order that they have in the ranking."""
    ranked, texts = result.ranked, Numbering()
    by_worth, by_chance = (
        sorted(range(len(ranked)), key=lambda at: -getattr(ranked[at], field))
        for field in ("worth", "expected")
    )
    likeliness = {at: place for place, at in enumerate(by_chance)}
    rows = [
        (
            texts[one.module],
            one.function,
            f"{one.start}-{one.end}",
            one.loc,
            one.probability,
            likeliness[at],
            texts[one.why],
        )
        for at in by_worth[:MOST_ROWS]
        for one in [ranked[at]]
    ]
    effort = sum(one.loc + 1 for one in ranked)
    totals = {"noun": result.noun, "ranked": len(ranked), "effort": effort, "budget": result.budget_lines}
    return as_script_data({**totals, "rows": rows, "texts": list(texts)})
