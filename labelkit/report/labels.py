"""The pages of `mine` and `scan`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from labelkit.datasets.tables import Table
from labelkit.report.bars import bars, columns
from labelkit.report.drawing import BLUE, SKY, VERMILION, percent
from labelkit.report.grid import grid
from labelkit.report.page import MOST_ENTRIES, Entry, Evidence, Figure, Page, Section, cut_short
from labelkit.report.timelines import LabelledRow, timelines
from labelkit.results.comparison import ComparisonResult
from labelkit.results.findings import Background, CauseFacts, Findings, RowFacts
from labelkit.results.mine import MineResult
from labelkit.results.scan import ScanResult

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
_OVERLAP = "A group with several causes counts under each."


def scan_page(result: ScanResult) -> Page:
    findings, counts = result.findings, result.findings.counts
    rows = (
        (release.name, *row)
        for release in result.dataset.releases
        for row in zip(
            release.modules or (), release.labels, release.hashes or [None] * len(release), strict=True
        )
    )
    mined = isinstance(result, MineResult)
    figures = [_inconsistent_by_release(findings), _by_cause([findings])] if findings.groups else []
    if mined or not findings.groups:
        figures += _buggy_by_release(findings)
    sections = [
        Section("Labels by release", figures=figures + _grid(findings, result.background, rows)),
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
    totals = {key: [findings.counts[key] for findings in labellings] for key in ("inconsistent", "buggy")}
    by_labeller = bars([str(findings.labeller) for findings in labellings], totals, "Labels")
    figures = [
        Figure("Inconsistent and buggy labels by labeller", "All label the same modules.", by_labeller)
    ]
    if worst.groups:
        figures.append(_by_cause(labellings))
        figures += [_inconsistent_by_release(findings) for findings in labellings if findings.groups]
    sections = [
        Section("Labellers side by side", figures=figures + _grid(worst, result.background, rows)),
        *_groups_section(labellings, result.background),
        Section("In numbers", tables=[*result.overview(), _release_table(worst), *_cause_table(labellings)]),
    ]
    key_figures = {"releases": f"{worst.counts['releases']:,}", "labels": f"{worst.counts['rows']:,}"}
    key_figures |= {
        f"inconsistent by {each.labeller}": f"{each.counts['inconsistent']:,}" for each in labellings
    }
    return Page("Labellers compared", sections, key_figures)


def _titled(title: str, findings: Findings) -> str:
    return f"{title} ({findings.labeller} labels)" if findings.labeller else title


def _release_names(findings: Findings) -> list[str]:
    return [release["release"] for release in findings.releases]


def _inconsistent_by_release(findings: Findings) -> Figure:
    counts = Counter((row["release"], row["label"] > 0) for group in findings.groups for row in group["rows"])
    names = _release_names(findings)
    series = {
        "labelled buggy": [counts[name, True] for name in names],
        "labelled clean": [counts[name, False] for name in names],
    }
    return Figure(
        _titled("Inconsistent labels by release", findings),
        "Each of these modules has the opposite label in another release with the same code.",
        columns(names, series, [VERMILION, SKY], "Inconsistent labels"),
    )


def _by_cause(labellings: Sequence[Findings]) -> Figure:
    title = "Inconsistent labels by cause"
    faulty = [findings for findings in labellings if findings.groups]
    causes = {str(findings.labeller): findings.causes for findings in faulty}
    names = list(dict.fromkeys(name for own in causes.values() for name in own))

    def counted(labeller: str, unit: str) -> list[int]:
        return [causes[labeller].get(name, {}).get(unit, 0) for name in names]

    if len(faulty) > 1:
        series = {labeller: counted(labeller, "rows") for labeller in causes}
        return Figure(title, _OVERLAP, bars(names, series, "Inconsistent labels"))
    [labeller] = causes
    series = {"labels": counted(labeller, "rows"), "groups": counted(labeller, "groups")}
    return Figure(_titled(title, faulty[0]), _OVERLAP, bars(names, series, "Number"))


def _buggy_by_release(findings: Findings) -> list[Figure]:
    releases, names = findings.releases, _release_names(findings)
    sizes = {
        "buggy": [release["buggy"] for release in releases],
        "clean": [release["rows"] - release["buggy"] for release in releases],
    }
    shares: dict[str, list[float]] = {"mature release": [0] * len(releases)}
    for index, release in enumerate(releases):
        age = "young release" if release.get("young") else "mature release"
        shares.setdefault(age, [0] * len(releases))[index] = release["buggy"] / max(1, release["rows"])
    young = "A young release has not had the time to reveal its bugs." if len(shares) > 1 else ""
    return [
        Figure("Modules by release", "", columns(names, sizes, [VERMILION, SKY], "Modules")),
        Figure(
            "Share of buggy modules by release",
            young,
            columns(names, shares, [BLUE, SKY][: len(shares)], "Buggy modules", percent),
        ),
    ]


def _grid(findings: Findings, background: Background, rows: Iterable[LabelledRow]) -> list[Figure]:
    shown = timelines(findings, background, rows)
    if not shown:
        return []
    which = "the largest cases of each cause" if findings.groups else "the modules with the most bugs"
    caption = (
        f"The rows are {which}. Within a row, one letter is one version of the code, "
        "whatever its comments and layout."
    )
    drawing = grid(_release_names(findings), shown)
    return [Figure(_titled("Code and labels across releases", findings), caption, drawing, wide=True)]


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
    return replace(table, columns=header, rows=dated, title=_titled("Releases", findings))


def _cause_table(labellings: Sequence[Findings]) -> list[Table]:
    counts: dict[str, Counter[str]] = {}
    for findings in labellings:
        for name, count in findings.causes.items():
            counts.setdefault(name, Counter()).update(count)
    rows = [(name, _CAUSES.get(name), count["groups"], count["rows"]) for name, count in counts.items()]
    return [Table(("cause", "meaning", "groups", "rows"), rows, "Causes")] if rows else []
