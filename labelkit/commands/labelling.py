"""The steps that `mine` and a `scan` without a data set share: open, label, audit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, TypedDict

from labelkit.audit.causes import explain_groups
from labelkit.audit.tsili import Audit, Found, Row, find_inconsistencies
from labelkit.commands.describing import (
    WEAKER_EVIDENCE,
    day,
    describe_audit,
    describe_background,
    describe_gaps,
)
from labelkit.history import Repository
from labelkit.history.releases import (
    Release,
    ReleaseFinder,
    at_candidates,
    refuse_shared_commits,
    release_notes,
)
from labelkit.mining.labellers import Labels, Rules, bug_count, label
from labelkit.mining.maturity import days_to_fix, is_young
from labelkit.mining.modules import Modules
from labelkit.mining.study import Study
from labelkit.results.findings import Background, Findings
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.lengths import parse_length
from labelkit.runtime.versions import version_key
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.selection import FileFilter
from labelkit.trackers import IssueSet, TrackerOptions, load_issues

FileName = str | os.PathLike[str]


class TrackerFlags(TypedDict, total=False):
    """Where the issues are. With none of these, fixes come from commit messages."""

    jira_project: str | None
    jira_url: str | None
    github: str | None
    bugzilla_url: str | None
    bugzilla_product: str | None
    issues: FileName | Sequence[FileName] | None
    bug_types: str | Sequence[str] | None
    fixed_resolutions: str | Sequence[str] | None
    date_format: str | None


@dataclass(frozen=True)
class Scope:
    """Which releases and files to label, and as of when."""

    releases: str | Sequence[str] | None = None
    release: Mapping[str, str] | None = None
    include_tests: bool = False
    until: str | date | None = None
    include: str | Sequence[str] | None = None
    exclude: str | Sequence[str] | None = None
    tags: str | None = None
    every: str | None = None

    def __post_init__(self) -> None:
        self.files  # noqa: B018 (a bad pattern is refused before any work)
        if self.every is not None:
            parse_length("--every", self.every)
            if self.tags is not None:
                raise InputError("--tags and --every are two ways to choose the releases. Give one of them.")

    @property
    def files(self) -> FileFilter:
        include, exclude = (
            [given] if isinstance(given, str) else list(given or ()) for given in (self.include, self.exclude)
        )
        return FileFilter(include, exclude, self.include_tests)

    def finder(self, repository: Repository) -> ReleaseFinder:
        return ReleaseFinder(
            repository, self.release or {}, SOURCE_SUFFIXES, tags=self.tags, every=self.every
        )

    @property
    def names(self) -> list[str]:
        names = self.releases.split(",") if isinstance(self.releases, str) else self.releases or []
        return [name.strip() for name in names]

    @property
    def end(self) -> int | None:
        """The last second of the `until` day, in UTC."""
        if self.until is None:
            return None
        try:
            last_day = date.fromisoformat(self.until.strip()) if isinstance(self.until, str) else self.until
        except ValueError:
            raise InputError(f"--until is `{self.until}`. Give a date as YYYY-MM-DD.") from None
        return int(datetime.combine(last_day, time.max, UTC).timestamp())

    @property
    def options(self) -> dict[str, Any]:
        return {
            "releases": self.names or None,
            "release": dict(self.release or {}),
            "tags": self.tags,
            "every": self.every,
            "include": self.files.include or None,
            "exclude": self.files.exclude or None,
            "include_tests": self.include_tests,
            "until": None if self.end is None else day(self.end),
        }


@dataclass(frozen=True)
class Labelled:
    labels: Labels
    rows: list[list[Row]]
    audit: Audit
    findings: Findings
    days_to_fix: int | None


def inputs_of(repository: Repository, tracker: TrackerOptions) -> list[Path]:
    return [repository.location.git_dir, *map(Path, tracker.files)]


def issues_of(repository: Repository, tracker: TrackerOptions) -> IssueSet | None:
    return load_issues(tracker, repository.location.origin_url) if tracker.given else None


def choose_releases(
    repository: Repository, scope: Scope
) -> tuple[list[Release], list[Release], dict[str, str]]:
    """The releases to label, the project's other releases, and the tags that were skipped, with reasons."""
    finder = scope.finder(repository)
    known, skipped = finder.discover()
    chosen = known
    if scope.names:
        chosen = finder.find(
            list({version_key(name): name for name in [*(scope.release or ()), *scope.names]}.values())
        )
        skipped = {}
    if not chosen:
        raise finder.none_found()
    keys = {version_key(release.name) for release in chosen}
    others = [release for release in known if version_key(release.name) not in keys]
    if (end := scope.end) is not None:
        skipped |= {
            release.revision: "it was released after --until" for release in chosen if release.date > end
        }
        first = min(chosen, key=lambda release: release.date)
        chosen, others = (
            [release for release in releases if release.date <= end] for releases in (chosen, others)
        )
        if not chosen:
            raise InputError(
                f"The first release, {first.name}, dates from {day(first.date)}. Give a later --until."
            )
    return chosen, others, skipped


class Labelling:
    """A repository's releases and fixes, ready for any labeller."""

    def __init__(
        self,
        repository: Repository,
        scope: Scope,
        tracker: TrackerOptions,
        *,
        features: bool,
        jobs: int | None,
        is_audit: bool = False,
    ) -> None:
        repository.require_history()
        releases, others, self._skipped_tags = choose_releases(repository, scope)
        if is_audit:
            refuse_shared_commits(releases, scope.release or ())
        self.issues = issues_of(repository, tracker)
        self.study = Study(
            repository,
            releases,
            self.issues,
            other_releases=others,
            until=scope.end,
            count_lines=features,
            jobs=jobs,
        )
        if self.issues:
            self.study.fixes  # noqa: B018 (another project's issues are refused before the long work)
        with self.study.reading_ahead():
            self.modules = Modules(self.study, scope.files, measure=features)
            self.study.history  # noqa: B018 (read before reading ahead stops)
        self._groups = 0

    def run(self, labeller: str, rules: Rules, follow_moves: bool = True) -> Labelled:
        study, modules = self.study, self.modules
        labels = label(labeller, study, modules, rules)
        bugs = {place: bug_count(evidence) for place, evidence in labels.items()}
        rows = [
            [
                Row(index, path, bugs.get((index, path), 0), Found(path, blobs[path], source.hash))
                for path, source in own.items()
            ]
            for index, (own, blobs) in enumerate(zip(modules.rows, modules.blobs, strict=True))
        ]
        audit = find_inconsistencies(rows, modules.blobs, follow_moves)
        explain_groups(audit, study, modules.blobs, labeller, rules, mined=True)
        findings = describe_audit(audit, rows, study.releases, labeller, first_group=self._groups + 1)
        self._groups += len(audit.groups)
        wait = days_to_fix(study, labels)
        for facts, release in zip(findings.releases, study.releases, strict=True):
            facts["young"] = is_young(release, study, wait)
        return Labelled(labels, rows, audit, findings, wait)

    def background(self, labellings: Sequence[Findings]) -> Background:
        modules = self.modules
        fixes = {
            path: fixed for module, fixed in modules.fixed_files.items() for _, path in modules.places[module]
        }
        names = (path for rows in modules.rows for path in rows)
        return describe_background(self.study, labellings, fixes, names, modules.aliases)

    def describe(self, labelled: Labelled) -> tuple[dict[str, Any], list[str]]:
        """The summary's details and the warnings, once all the work is done."""
        findings = labelled.findings
        skipped, warnings = describe_gaps(self.study)
        warnings += [*release_notes(self.study.releases, self._skipped_tags), *self.modules.notes]
        warnings += self.issues.warnings if self.issues else [WEAKER_EVIDENCE]
        if not self.study.fixes.links:
            warnings.append("No commit message looks like a fix's, so every module is labelled clean.")
        wait = labelled.days_to_fix
        if young := [release["release"] for release in findings.releases if release["young"]]:
            warnings.append(
                f"These releases are too young to have revealed their bugs, and look cleaner than they are: "
                f"{some_of(young)}. The median time from a release to a fix is {wait} days."
            )
        details = {
            "releases": findings.releases,
            "releases_at_candidates": at_candidates(self.study.releases),
            "counts": {**self.study.fixes.counts, **findings.counts, "files": dict(self.modules.kinds)},
            "fixes_from": "tracker" if self.issues else "commit messages",
            "tracker": self.issues.summary if self.issues else None,
            "median_days_to_fix": wait,
            "skipped": {
                "tags": self._skipped_tags,
                "paths": self.modules.left_out,
                "fixes": self.study.fixes.skipped,
                **skipped,
            },
        }
        return details, warnings
