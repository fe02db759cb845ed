"""The pages of `mine` and `scan`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from labelkit.audit.findings import Background, CauseFacts, Findings, RowFacts
from labelkit.datasets.tables import Table
from labelkit.report.grid import LabelledRow, grid, timelines
from labelkit.report.rendering import (
    MOST_ENTRIES,
    Entry,
    Evidence,
    Figure,
    Page,
    Section,
    cut_short,
    figures_of,
)
from labelkit.results.mine import MineResult
from labelkit.results.scan import AuditedResult, ComparisonResult

_CAUSES = {
    "rollback": "The module was changed and changed back, or deleted and restored.",
    "branch": "A fix reached one release's line of history and not the other's.",
    "non-code-change": "The fix or origin changed only comments or layout here.",
    "mixed-purpose-fix": "A fix of several files only refactored this one, or its imports.",
    "time-window": "The fix fell inside one release's window and outside the other's.",
    "affected-version": "The issue's affected versions were ignored, missing or wrong.",
    "dormant": "This very code holds a fault that a later fix removed.",
    "unexplained": "Nothing in the history accounts for it.",
}


def scan_page(result: AuditedResult) -> Page:
    findings, counts = result.findings, result.findings.counts
    rows = (
        (release.name, *row)
        for release in result.dataset.releases
        for row in zip(
            release.modules or (), release.labels, release.hashes or [None] * len(release), strict=True
        )
    )
    mined = isinstance(result, MineResult)
    sections = [
        Section("Labels by release", figures=figures_of(result) + _grid(findings, result.background, rows)),
        *_groups_section([findings], result.background),
        *(_bugs_section(result) if isinstance(result, MineResult) else ()),
        Section("In numbers", tables=[_release_table(findings), *_cause_table([findings])]),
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
    return Page("Mined data set" if mined else "Label audit", sections, key_figures)


def comparison_page(result: ComparisonResult) -> Page:
    labellings = result.labellings
    worst = max(labellings, key=lambda findings: findings.counts["inconsistent"])
    column = 2 + labellings.index(worst)
    rows = (
        (labels[0], labels[1], labels[column], code[2])
        for labels, code in zip(result.label_table.rows, result.code_table.rows, strict=True)
    )
    sections = [
        Section("Labellers side by side", figures=figures_of(result) + _grid(worst, result.background, rows)),
        *_groups_section(labellings, result.background),
        Section("In numbers", tables=[*result.overview(), _release_table(worst), *_cause_table(labellings)]),
    ]
    key_figures = {"releases": f"{worst.counts['releases']:,}", "labels": f"{worst.counts['rows']:,}"}
    key_figures |= {
        f"inconsistent by {each.labeller}": f"{each.counts['inconsistent']:,}" for each in labellings
    }
    return Page("Labellers compared", sections, key_figures)


def _grid(findings: Findings, background: Background, rows: Iterable[LabelledRow]) -> list[Figure]:
    shown = timelines(findings, background, rows)
    if not shown:
        return []
    which = "the largest cases of each cause" if findings.groups else "the modules with the most bugs"
    caption = (
        f"The rows are {which}. Within a row, one letter is one version of the code, "
        "whatever its comments and layout."
    )
    return [
        Figure(
            findings.titled("Code and labels across releases"), caption, *grid(findings.release_names, shown)
        )
    ]


def _groups_section(labellings: Sequence[Findings], background: Background) -> list[Section]:
    entries = [
        Entry(
            f"{group['group']} {findings.labeller}" if len(labellings) > 1 else str(group["group"]),
            group["rows"],
            group["causes"],
        )
        for findings in labellings
        for group in findings.groups
    ]
    introduction = "A group is one module's rows that have the same code and different labels."
    introduction += cut_short(len(entries), "inconsistent.csv")
    evidence = Evidence("Group", entries[:MOST_ENTRIES], background)
    return [Section("Inconsistent groups", introduction, evidence=evidence)] if entries else []


def _bugs_section(result: MineResult) -> list[Section]:
    releases: dict[str, dict[str, None]] = {}
    issues: dict[str, set[str]] = {}
    fixes: dict[str, dict[str, None]] = {}
    for release, module, issue, fix, *_ in result.bug_table.rows:
        releases.setdefault(module, {})[release] = None
        issues.setdefault(module, set()).add(issue)
        fixes.setdefault(module, {})[fix] = None
    entries = [
        Entry(
            str(len(issues[module])),
            [RowFacts(release=release, module=module, label=1) for release in releases[module]],
            [CauseFacts(cause="", detail="", evidence=list(fixes[module]))],
        )
        for module in sorted(issues, key=lambda module: (-len(issues[module]), module))[:MOST_ENTRIES]
    ]
    introduction = "Each module that is buggy in some release, with the fixes that its labels rest on."
    introduction += cut_short(len(issues), "bugs.csv")
    evidence = Evidence("Bugs", entries, result.background)
    return [Section("Buggy modules", introduction, evidence=evidence)] if entries else []


def _release_table(findings: Findings) -> Table:
    table = findings.overview()[0]
    dated = [
        (*row[:2], facts["date"], *row[2:]) for row, facts in zip(table.rows, findings.releases, strict=True)
    ]
    header = (*table.columns[:2], "date", *table.columns[2:])
    return replace(table, columns=header, rows=dated, title=findings.titled("Releases"))


def _cause_table(labellings: Sequence[Findings]) -> list[Table]:
    counts: dict[str, Counter[str]] = {}
    for findings in labellings:
        for name, count in findings.causes.items():
            counts.setdefault(name, Counter()).update(count)
    rows = [(name, _CAUSES.get(name), count["groups"], count["rows"]) for name, count in counts.items()]
    return [Table(("cause", "meaning", "groups", "rows"), rows, "Causes")] if rows else []
