"""How far to trust a run's labels, read from its summary."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from labelkit.mining.coverage import WEAKER_EVIDENCE
from labelkit.report.rendering import Check, Section
from labelkit.report.terms import LABELLERS
from labelkit.results.base import Result
from labelkit.runtime.errors import some_of

_Summary = Mapping[str, Any]
_WELL_LINKED = 0.8
_FEW_LINKS = "Only "
_TOLD = (
    WEAKER_EVIDENCE,
    _FEW_LINKS,
    "These releases are too young",
    "Files that could not always be analysed",
    "Files that the parser could not",
    "Fixes whose origins",
    "Rows left out because",
)
"""How the warnings start that a check says again. Any other is shown as it is."""


def trust_section(result: Result) -> Section:
    summary = result.summary
    checks = [check for part in (_labels, _fixes, _releases, _files) for check in part(summary)]
    checks += [Check("Note", warning, doubt=True) for warning in result.warnings if not _is_told(warning)]
    return Section("How far to trust it", checks=checks)


def _is_told(warning: str) -> bool:
    if warning.startswith(_FEW_LINKS):
        return "link to a commit" in warning
    return warning.startswith(_TOLD) or "to compare, and are NA" in warning


def _labels(summary: _Summary) -> Iterator[Check]:
    counts, labeller = summary["counts"], summary["options"].get("labeller")
    if labeller in LABELLERS:
        advice = (
            "" if labeller == "content" else "It gives the same code different labels; `content` does not."
        )
        yield Check("Labels", f"By `{labeller}`. {LABELLERS[labeller]}", advice, bool(advice))
    if causes := summary.get("causes"):
        unexplained = causes.get("unexplained", {}).get("rows", 0)
        finding = (
            f"Evidence that was checked explains {counts['inconsistent'] - unexplained:,} of the "
            f"{counts['inconsistent']:,} inconsistent labels."
        )
        lacking = [
            *["the project's tracker"] * (not summary.get("tracker", True)),
            *["`--labelled-by`"] * (summary["options"].get("labelled_by", "") is None),
        ]
        advice = f"Give {' and '.join(lacking)} to check more. " * bool(lacking)
        advice += "`labelkit clean` removes inconsistent labels, explained or not."
        yield Check("Causes", finding, advice * bool(unexplained), bool(unexplained))


def _fixes(summary: _Summary) -> Iterator[Check]:
    counts, source, tracker = summary["counts"], summary.get("fixes_from"), summary.get("tracker", {})
    if not source:
        return
    until = f", up to {summary['watched_until']}"
    origin = "the list given with `--fixes`" if source == "list" else "the commits' messages and changes"
    if source == "tracker":
        origin = f"{tracker['issues']:,} issues in {some_of((one['name'] for one in tracker['sources']), 3)}"
    commits = f"{counts['fix_commits']:,} commits, from" if "fix_commits" in counts else "From"
    finding = f"{commits} {origin}{until}."
    if source == "commit messages":
        advice = (
            "That is weaker evidence than a tracker. Give --jira-project, --github, --gitlab or --issues to "
            "use the project's bug reports."
        )
        yield Check("Fixes", finding, advice, doubt=True)
    else:
        yield Check("Fixes", finding, "A bug that was fixed later, or never, is not known.")
    if (share := counts.get("linked_share")) is not None:
        linked, fixed = counts["linked_bugs"], counts["fixed_bugs"]
        finding = f"{linked:,} of the {fixed:,} fixed bugs ({share:.0%}) link to a commit."
        why = [
            note.partition(". ")[2]
            for note in summary["warnings"]
            if _is_told(note) and note.startswith(_FEW_LINKS)
        ]
        advice = "Code that held the others passes for clean. " + "".join(
            why or ["If you know their commits, give all fixes with --fixes."]
        )
        yield Check("Links", finding, advice * (share < 1), share < _WELL_LINKED)


def _releases(summary: _Summary) -> Iterator[Check]:
    releases, counts = summary.get("releases", ()), summary["counts"]
    wait = summary.get("median_days_to_fix")
    because = f" The median bug is fixed after {wait:,} days." if wait else ""
    advice = (
        "They look cleaner than they are, so do not train or test on them. Later issues would let them age."
    )
    too_young = "Too young to have revealed their bugs"
    young = [release for release in releases if release.get("young")]
    if summary["options"].get("level") == "commit":
        if rows := counts.get("young_rows", sum(part["rows"] for part in young)):
            yield Check(
                "Young commits", f"{too_young}: {rows:,} of {counts['rows']:,}.{because}", advice, True
            )
    elif young:
        names = some_of((release["release"] for release in young), 5)
        finding = f"{too_young}: {len(young):,} of {len(releases):,} ({names}).{because}"
        yield Check("Young releases", finding, advice, doubt=True)
    elif releases and "median_days_to_fix" in summary:
        yield Check("Young releases", f"None of the {len(releases):,}.{because}")
    if tags := summary["skipped"].get("tags"):
        reasons = "; ".join(
            f"{reason} ({some_of((tag for tag in tags if tags[tag] == reason), 2)})"
            for reason, _ in Counter(tags.values()).most_common(3)
        )
        finding = f"Not taken as releases: {len(tags):,}. Why: {reasons}."
        yield Check("Left-out tags", finding, "If one was a release, add it with `--release NAME=TAG`.")


def _files(summary: _Summary) -> Iterator[Check]:
    skipped, counts = summary["skipped"], summary["counts"]
    kinds = {kind: sum(folders.values()) for kind, folders in skipped.get("paths", {}).items()}
    if kinds:
        listed = ", ".join(
            f"{count:,} {kind}" for kind, count in sorted(kinds.items(), key=lambda one: -one[1])
        )
        advice = "If some are product code, name them with --include."
        yield Check("Left-out files", f"These have no rows: {listed}.", advice)
    gaps = {
        "Files that could not always be analysed": len(skipped.get("files", ())),
        "Files that the parser could not wholly read, whose metrics are empty": counts.get("parse_errors"),
        "Fixes whose origins could not be traced": len(skipped.get("untraced_fixes", ())),
        "Rows left out because their label could not be decided": sum(
            map(len, skipped.get("undecided_rows", {}).values())
        ),
        "Rows with no code to compare, which are NA": counts.get("unknown") if "rows" in skipped else 0,
    }
    found = " ".join(f"{what}: {count:,}." for what, count in gaps.items() if count)
    advice = (
        "summary.json names each. Check that the clone is whole, and report their number with your results."
    )
    yield Check(
        "Gaps",
        found or "Every file and fix that was needed could be read.",
        advice * bool(found),
        bool(found),
    )
