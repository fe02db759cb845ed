"""The pages of `mine` and `scan`."""

from collections import Counter
from collections.abc import Sequence

from labelkit.audit.findings import Findings
from labelkit.audit.proofs import LabelRow, by_unit, compared_rows, dataset_rows, proofs_in
from labelkit.datasets.tables import Table
from labelkit.report.explorer import explorer_data
from labelkit.report.grid import grid, timelines
from labelkit.report.rendering import Figure, Page, Section, figures_of
from labelkit.report.terms import CAUSES
from labelkit.report.trust import trust_section
from labelkit.results.mine import MineResult
from labelkit.results.scan import AuditedResult, ComparisonResult

_CHOOSE = "Choose a {} to see all its releases, and a release to see what its label rests on."
_NO_CODE = " With --with-code, this page also shows the faulty lines and the fix's change."


def scan_page(result: AuditedResult) -> Page:
    findings, counts = result.findings, result.findings.counts
    units = by_unit(dataset_rows(result.dataset, findings.groups), result.background.moved)
    bugs = result.bug_table if isinstance(result, MineResult) else None
    sections = [
        trust_section(result),
        _proofs(result, [findings], units, bugs),
        Section("Labels by release", figures=figures_of(result) + _grid(findings, units)),
        Section("In numbers", tables=[findings.release_table(), *_cause_table([findings])]),
    ]
    key_figures = {
        "releases": f"{counts['releases']:,}",
        "labels": f"{counts['rows']:,}",
        "buggy": f"{counts['buggy']:,}",
        "inconsistent": f"{counts['inconsistent']:,}",
    }
    if findings.groups:
        disputed = sum(row["label"] > 0 for group in findings.groups for row in group["rows"])
        key_figures["of buggy labels are contradicted"] = f"{disputed / counts['buggy']:.0%}"
    return Page("Mined data set" if bugs else "Label audit", sections, key_figures, ["proofs", "releases"])


def comparison_page(result: ComparisonResult) -> Page:
    labellings = result.labellings
    worst = max(labellings, key=lambda findings: findings.counts["inconsistent"])
    units = by_unit(compared_rows(result.label_table, result.code_table), result.background.moved)
    sections = [
        trust_section(result),
        Section("What to do next", result.recommendation, command=result.next_command(with_folders=False)),
        Section(
            "Labellers side by side",
            figures=figures_of(result) + _grid(worst, units, labellings.index(worst)),
        ),
        _proofs(result, labellings, units, result.bug_table),
        Section("In numbers", tables=[*result.overview(), worst.release_table(), *_cause_table(labellings)]),
    ]
    key_figures = {"releases": f"{worst.counts['releases']:,}", "labels": f"{worst.counts['rows']:,}"}
    key_figures |= {
        f"inconsistent by {each.labeller}": f"{each.counts['inconsistent']:,}" for each in labellings
    }
    return Page("Labellers compared", sections, key_figures, ["proofs", "releases"])


def _proofs(
    result: AuditedResult | ComparisonResult,
    labellings: Sequence[Findings],
    units: Sequence[Sequence[LabelRow]],
    bugs: Table | None,
) -> Section:
    introduction = _CHOOSE.format("function" if labellings[0].of_functions else "module")
    data = explorer_data(labellings, units, proofs_in(bugs) if bugs else None, result.background, result.code)
    terms = {
        "confidence": "From 0 to 1: how sure it is that the commit fixes a bug, that this file was at fault, "
        "and that this release holds the fault.",
        "introduced by": "The commit that SZZ, which follows the faulty lines back, takes for their origin.",
    }
    return Section(
        "Labels and their proof",
        introduction + _NO_CODE * (result.code is None),
        explorer=data,
        terms=terms if bugs else {},
    )


def _grid(findings: Findings, units: Sequence[Sequence[LabelRow]], labeller: int = 0) -> list[Figure]:
    if not (shown := timelines(findings, units, labeller)):
        return []
    which = "the largest cases of each cause" if findings.groups else "those with the most bugs"
    caption = (
        f"The rows are {which}. Within a row, one letter is one version of the code, "
        "whatever its comments and layout."
    )
    title = findings.titled("Code and labels across releases")
    return [Figure(title, caption, *grid(findings.release_names, shown))]


def _cause_table(labellings: Sequence[Findings]) -> list[Table]:
    counts: dict[str, Counter[str]] = {}
    for findings in labellings:
        for name, count in findings.causes.items():
            counts.setdefault(name, Counter()).update(count)
    rows = [(name, CAUSES.get(name), count["groups"], count["rows"]) for name, count in counts.items()]
    return [Table(("cause", "meaning", "groups", "rows"), rows, "Causes")] if rows else []
