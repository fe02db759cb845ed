"""Which page a result gets, and the pages of `noise`, `benchmark`, `evaluate` and `predict`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from labelkit.datasets.tables import Table
from labelkit.report.commits import commits_page
from labelkit.report.labels import comparison_page, scan_page
from labelkit.report.ranking import ranking_page
from labelkit.report.rendering import MOST_ENTRIES, Page, Section, cut_short, figures_of
from labelkit.report.trust import trust_section
from labelkit.results.mine_commits import CommitsResult
from labelkit.results.scan import AuditedResult, ComparisonResult
from labelkit.results.scan_commits import CommitScanResult

if TYPE_CHECKING:
    from labelkit.results import (
        BenchmarkResult,
        CorpusResult,
        DemoResult,
        EvaluateResult,
        NoiseResult,
    )

_DETECTORS = (
    "`smi` flags a module that has the same feature values in two releases and different labels. "
    "`clni` flags a row whose nearest neighbours mostly have the other label. "
    "`confident` flags a row that a model, not having seen it, is sure belongs to the other class. "
    "A flag is a suspicion; only the source code gives a verdict."
)
_BOXES = "A box spans the quartiles, with a line at the median and a diamond at the mean."
_STATISTICS = (
    "p is from Wilcoxon's signed-rank test after Benjamini-Hochberg correction, "
    "delta is Cliff's, and r is Z/√N."
)
_REGIMES = (
    "The first letter is the training set and the second the test set: C is cleaned of inconsistent labels, "
    "and N is noisy, as collected. CC against NC shows what the noise does to a model, and NC against NN "
    "what it does to the model's evaluation. Only pairs that cleaning changes are shown."
)


def page_for(result: Any) -> Page:
    """A result without a page of its own gets its charts and its overview."""
    if isinstance(result, AuditedResult):
        return scan_page(result)
    if isinstance(result, ComparisonResult):
        return comparison_page(result)
    if isinstance(result, CommitsResult):
        return commits_page(result)
    if isinstance(result, CommitScanResult):
        return Page("Label audit", [trust_section(result), Section("In numbers", tables=result.overview())])
    if hasattr(result, "review"):
        return Page("The risk of a change", [Section("Hunks", tables=result.overview())])
    # These are told by name, since some of their types need pandas.
    pages: dict[str, Any] = {
        "noise": _noise,
        "benchmark": _benchmark,
        "evaluate": _evaluate,
        "predict": ranking_page,
        "demo": _demo,
        "mine": _corpus,
    }
    if result.command in pages:
        return pages[result.command](result)
    return Page(result.command.capitalize(), [Section("Overview", "", figures_of(result), result.overview())])


def _corpus(result: "CorpusResult") -> Page:
    links = {own.project: f"{own.project}/report.html" for own in result.facts if own.status == "mined"}
    sections = [Section("Overview", tables=result.overview())]
    return Page("Mined corpus", sections + [Section("Each project's report", links=links)] * bool(links))


def _demo(result: "DemoResult") -> Page:
    files, sections = [name for name, _ in result.contents], []
    for heading, step in result.steps:
        title, _, command = heading.partition(": ")
        folder = command.partition(" -o ")[2]
        texts = {"Open the report": "report.html", "summary.json": "summary.json"}
        links = {text: path for text, name in texts.items() if (path := f"{folder}/{name}") in files}
        tables = [] if "Open the report" in links else step.overview()
        sections.append(Section(title, step.headline, tables=tables, command=command, links=links))
    return Page("Demo", sections)


def _noise(result: "NoiseResult") -> Page:
    found = result.found
    key_figures = {"rows": f"{found.counts.rows:,}"}
    key_figures |= {f"flagged by {name}": f"{score.flagged:,}" for name, score in found.detectors.items()}
    if found.counts.inconsistent:
        key_figures["inconsistent"] = f"{found.counts.inconsistent:,}"
    sections = [
        Section("Detectors", _DETECTORS, figures_of(result)),
        *_flagged_rows(found.flags, list(found.detectors)),
        Section("In numbers", tables=result.overview() + [result.score_table] * (len(found.projects) > 1)),
    ]
    return Page("Label noise", sections, key_figures)


def _flagged_rows(table: Table, detectors: list[str]) -> list[Section]:
    at = {name: index for index, name in enumerate(table.columns)}
    flagged = [(row, [name for name in detectors if row[at[name]] == "YES"]) for row in table.rows]
    flagged = sorted((pair for pair in flagged if pair[1]), key=lambda pair: -len(pair[1]))
    shown = ("project", "release", "row", "module", "label")
    rows = [
        (*(row[at[name]] for name in shown), ", ".join(by), row[-1]) for row, by in flagged[:MOST_ENTRIES]
    ]
    introduction = "Rows that more detectors flag come first." + cut_short(len(flagged), "flags.csv")
    listing = Table((*shown, "flagged by", "verdict"), rows)
    return [Section("Flagged rows", introduction, listing=listing)] if rows else []


def _benchmark(result: "BenchmarkResult") -> Page:
    introduction = f"Tested on {result.setting}. {_BOXES}"
    sections = [Section("Methods", introduction, figures_of(result)), *_statistics(result)]
    key_figures = {key: f"{getattr(result.counts, key):,}" for key in ("projects", "releases", "modules")}
    key_figures |= {"methods": str(len(result.means)), "protocol": result.protocol}
    return Page("Defect predictors compared", sections, key_figures)


def _evaluate(result: "EvaluateResult") -> Page:
    sections = [
        Section("Cleaned against noisy", f"{_REGIMES} {_BOXES}", figures_of(result)),
        *_statistics(result),
    ]
    key_figures = {key: f"{count:,}" for key, count in asdict(result.counts).items()}
    return Page("What inconsistent labels do", sections, key_figures | {"protocol": result.protocol})


def _statistics(result: "BenchmarkResult | EvaluateResult") -> list[Section]:
    sections, tests = [Section("Statistics", _STATISTICS, tables=result.overview())], result.tests
    if tests.rows:
        note = "Each verdict is on the first against the second." + cut_short(
            len(tests.rows), "comparison.csv"
        )
        sections.append(
            Section("Comparisons in full", note, listing=replace(tests, rows=tests.rows[:MOST_ENTRIES]))
        )
    return sections
