"""What a run read, and all that it left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from labelkit.fixes.finding import FixSources
from labelkit.fixes.messages import names_an_issue
from labelkit.history.aliases import unit_name
from labelkit.history.commits import long_message_notes
from labelkit.history.releases import at_candidates, release_notes
from labelkit.mining.features import files_with_parse_errors
from labelkit.mining.project import Past, Project
from labelkit.mining.units import Modules, Unit
from labelkit.runtime.errors import some_of

WEAKER_EVIDENCE = (
    "With no tracker, fixes were found from the commits' messages and changes, which is the weaker evidence. "
    "Give --jira-project, --github, --gitlab or --issues to use the project's bug reports."
)
LOW_LINKED_SHARE = 0.5


@dataclass(frozen=True)
class Gaps:
    """What could not be analysed, each with the reason."""

    files: dict[str, str] = field(default_factory=dict)
    untraced_fixes: dict[str, str] = field(default_factory=dict)
    undecided_rows: dict[str, dict[str, str]] = field(default_factory=dict)
    """By release and path. They are left out, since they are not known to be clean."""

    @classmethod
    def of(cls, past: Past, undecided: Mapping[Unit, str]) -> "Gaps":
        """Ask once all the work is done."""
        rows: dict[str, dict[str, str]] = {}
        for unit in sorted(undecided, key=lambda unit: (past.releases.index(unit.revision), *unit[1:])):
            rows.setdefault(unit.revision.name, {})[unit_name(*unit[1:])] = undecided[unit]
        untraced = sorted((file.fix.commit.id, reason) for file, reason in past.origins.untraced.items())
        return cls(past.analyser.skipped_files, dict(untraced), rows)

    @property
    def notes(self) -> list[str]:
        rows = sum(map(len, self.undecided_rows.values()))
        counted = [
            f"Files that could not always be analysed: {len(self.files):,} ({some_of(self.files, 2)})."
            * bool(self.files),
            f"Fixes whose origins could not be traced: {len(self.untraced_fixes):,}."
            * bool(self.untraced_fixes),
            f"Rows left out because their label could not be decided: {rows:,}." * bool(rows),
        ]
        return [" ".join([*filter(None, counted), "The summary names them under `skipped`."])] * any(counted)


@dataclass(frozen=True)
class Coverage:
    """Of a run that labels a repository."""

    fixes_from: str
    fix_counts: dict[str, Any]
    tracker: dict[str, Any] | None
    """What the issues were read from."""
    file_kinds: dict[str, int]
    releases_at_candidates: dict[str, str]
    skipped_tags: dict[str, str]
    skipped_paths: dict[str, dict[str, int]]
    skipped_fixes: dict[str, str]
    gaps: Gaps
    notes: list[str]

    @classmethod
    def of(cls, project: Project, sources: FixSources, undecided: Mapping[Unit, str]) -> "Coverage":
        timeline, modules, gaps = project.history.timeline, project.modules, Gaps.of(project, undecided)
        issues = sources.issues
        notes = [*gaps.notes, *release_notes(timeline.releases, timeline.skipped_tags), *modules.notes]
        notes += long_message_notes(project.history.graph.values())
        return cls(
            fixes_from=sources.name,
            fix_counts=project.fixes.counts,
            tracker=issues.summary if issues else None,
            file_kinds=dict(modules.kinds),
            releases_at_candidates=at_candidates(timeline.releases),
            skipped_tags=dict(timeline.skipped_tags),
            skipped_paths=modules.left_out,
            skipped_fixes=project.fixes.skipped,
            gaps=gaps,
            notes=[*notes, *project.fixes.notes, *(issues.warnings if issues else ()), *few_links(project)],
        )

    @property
    def sentence(self) -> str:
        counts = self.fix_counts
        if (share := counts["linked_share"]) is None:
            bugs = f"Fixed bugs, from the {self.fixes_from}: {counts['linked_bugs']:,}."
        else:
            linked = f"Linked to a commit: {counts['linked_bugs']:,} ({share:.0%})."
            bugs = f"Fixed bugs: {counts['fixed_bugs']:,}. {linked}"
        return f"{bugs} Behind a label: {counts['labelled_bugs']:,}."


def misparse_notes(modules: Modules, level: str = "file") -> list[str]:
    paths = files_with_parse_errors(modules)
    loss = (
        "Their rows have empty cells for the metrics that need a syntax tree."
        if level == "file"
        else "Their functions have no rows in the releases where that is so."
    )
    counted = f"Files that the parser could not wholly read: {len(paths):,} ({some_of(paths, 2)})."
    return [f"{counted} {loss}"] * bool(paths)


def few_links(past: Past) -> list[str]:
    counts = past.fixes.counts
    if (share := counts["linked_share"]) is None or share >= LOW_LINKED_SHARE:
        return []
    return [
        f"Only {counts['linked_bugs']:,} of the {counts['fixed_bugs']:,} fixed bugs ({share:.0%}) link to a "
        f"commit, and the code that the others were in is labelled clean. {_why_few_links(past)}"
    ]


def _why_few_links(past: Past) -> str:
    commits = past.history.graph.values()
    linked = {link.bug for link in past.fixes.links}
    unlinked = [own for own in past.fixes.issues or () if own.is_fixed_bug and own.bug not in linked]
    times = [date.timestamp() for issue in unlinked if (date := issue.resolved or issue.created)]
    first, last = (end(commit.committed for commit in commits) for end in (min, max))
    if 2 * sum(time < first for time in times) > len(unlinked):
        return "Most of them are older than the repository's first commit, so its releases may not hold them."
    if 2 * sum(time > last for time in times) > len(unlinked):
        return "Most of them were resolved after the repository's last commit. Fetch its later history."
    if folder := past.history.repository.location.folder:
        return f"The likely cause is that they were fixed outside {folder}."
    naming = {link.commit.id for link in past.fixes.links} | {
        c.id for c in commits if names_an_issue(c.message)
    }
    if 2 * len(naming) < len(commits):
        return (
            "The likely cause is that most commit messages name no issue. Give the fixes with --fixes, or "
            "leave the tracker options out to find them from the commits."
        )
    return (
        "The likely cause is that they were fixed in other repositories, or in pull requests that the "
        "commits name instead. Give only this repository's issues, or the fixes with --fixes."
    )
