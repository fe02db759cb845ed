"""Audit an existing data set against a repository, or against a folder of releases."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from labelkit.audit.causes import explain_groups
from labelkit.audit.findings import Background, Findings, describe_audit, describe_background
from labelkit.audit.locating import Located, Wanted, count_modules, locate, source_texts
from labelkit.audit.release_folder import ReleaseFolder
from labelkit.audit.tsili import Cause, Found, Row, find_inconsistencies, slashed
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.fixes.finding import FixSources, find_fixes
from labelkit.history import Repository
from labelkit.history.aliases import Aliases
from labelkit.history.log import History, Timeline
from labelkit.history.releases import ReleaseCommit, at_candidates, refuse_shared_commits, release_notes
from labelkit.mining.coverage import WEAKER_EVIDENCE, Gaps
from labelkit.mining.options import Options, Scope
from labelkit.mining.project import Past
from labelkit.runtime.cache import Cache
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.lengths import day
from labelkit.runtime.versions import version_key
from labelkit.source import SOURCE_SUFFIXES
from labelkit.source.analysis import Analyser, Reader

_NO_HISTORY = (
    "Causes need the project's history. Scan a full clone to get them; "
    "`git fetch --unshallow --tags` completes a shallow one."
)


@dataclass(frozen=True)
class Scan:
    dataset: Dataset
    """With a verdict on each row."""
    findings: Findings
    background: Background
    fix_counts: dict[str, Any]
    fixes_from: str | None
    watched_until: str | None
    """The date of the last commit. Both are None if no fixes were looked for."""
    tracker: dict[str, Any] | None
    releases_at_candidates: dict[str, str]
    gaps: Gaps | None
    """None where there is no history."""
    unfound: dict[str, dict[str, list[str]]]
    """The modules of the NA rows, by reason and release."""
    notes: list[str]


class _Code(NamedTuple):
    """The lists have an item for each of the data set's releases."""

    releases: list[ReleaseCommit]
    trees: list[dict[str, str]]
    analyser: Analyser
    read: Reader


def scan_dataset(
    place: Repository | ReleaseFolder,
    dataset: Dataset,
    options: Options,
    labelled_by: str | None,
    *,
    follow_moves: bool,
    jobs: int | None,
) -> Scan:
    scope, history, sources = options.scope, None, FixSources()
    dataset = _scannable(dataset, scope).to_write(scope.keep_young)
    if isinstance(place, ReleaseFolder):
        code = _code_in_folder(place, dataset, scope, jobs)
    else:
        code = _code_in_repository(place, dataset, scope, jobs)
    refuse_shared_commits(code.releases, scope.release or ())
    if isinstance(place, Repository) and not place.location.shallow:
        sources = options.fix_sources(place)
        # The last part of a class name looks like a suffix too.
        suffixes = _suffixes(dataset) & {_suffix(path) for tree in code.trees for path in tree}
        history = History(
            place, Timeline(code.releases), sorted(suffixes) or [".java"], tips=sources.commits, jobs=jobs
        )
    past, stories = None, []
    with history or nullcontext():
        located, rows, unfound = _locate_rows(dataset, code)
        audit = find_inconsistencies(rows, [own.present for own in located], follow_moves)
        if history and (audit.groups or any(sources)):
            linked = sources.link(history)
            past = Past(history, find_fixes(history, linked, audit.paths), code.analyser, options.rules)
            stories = explain_groups(audit, past, code.trees, labelled_by, mined=False)
    for group in () if history else audit.groups:
        group.causes.append(Cause("unexplained", (), _NO_HISTORY))

    if options.rows.with_code:
        units = {row.found for own in rows for row in own if row.found}
        texts = source_texts(units, code.analyser, code.read)
        dataset = dataset.with_releases(
            release.with_code(texts[row.found] if row.found else None for row in own)
            for release, own in zip(dataset.releases, rows, strict=True)
        )
    findings = describe_audit(audit, rows, code.releases, labelled_by)
    for facts, release in zip(findings.releases, dataset.releases, strict=True):
        if release.young:
            facts["young"], facts["file"] = True, release.path
    fixes = {row.module: story.fixes for story in stories for row in story.group.rows}
    moves = Aliases(audit.moves)
    names = {name: moves.of(slashed(name)) for name in {row.name for own in rows for row in own}}
    gaps = Gaps.of(past, {}) if past else Gaps(code.analyser.skipped_files) if history else None
    return Scan(
        dataset=dataset.with_releases(
            release.with_verdicts(verdicts, [row.found and row.found.hash for row in own])
            for release, verdicts, own in zip(dataset.releases, audit.verdicts, rows, strict=True)
        ),
        findings=findings,
        background=describe_background(past, [findings], fixes, names),
        fix_counts=past.fixes.counts if past and any(sources) else {"issues": 0},
        fixes_from=sources.name if past else None,
        watched_until=day(max(commit.committed for commit in past.history.graph.values())) if past else None,
        tracker=sources.issues.summary if sources.issues else None,
        releases_at_candidates=at_candidates(code.releases),
        gaps=gaps,
        unfound=unfound,
        notes=[
            *dataset.warnings,
            *(gaps.notes if gaps else ()),
            *_notes(findings, code, sources, bool(history)),
        ],
    )


def _code_in_repository(repository: Repository, dataset: Dataset, scope: Scope, jobs: int | None) -> _Code:
    by_release = {release.name: release for release in dataset.releases}
    revisions = scope.release or {}
    given = set(map(version_key, revisions))
    remembered = {
        name: commit
        for name, commit in dataset.commits.items()
        if name in by_release and version_key(name) not in given
    }
    finder = replace(scope, release={**remembered, **revisions}).finder(repository)
    found = finder.find(list(by_release), lambda name, files: count_modules(_wanted(by_release[name]), files))
    by_name = {release.name: release for release in found}
    releases = [by_name[own.name] for own in dataset.releases]
    folder = repository.location.folder
    listings = (repository.files(release.commit).items() for release in releases)
    trees = [{path: blob for path, blob in files if path.startswith(folder)} for files in listings]
    return _Code(
        releases,
        trees,
        Analyser(repository.blobs.read, repository.cache, jobs, with_tests=scope.include_tests),
        repository.blobs.read,
    )


def _code_in_folder(folder: ReleaseFolder, dataset: Dataset, scope: Scope, jobs: int | None) -> _Code:
    if scope.tags or scope.every:
        raise InputError(
            "--tags and --every need a repository, and this is a folder of releases. Leave them out."
        )
    entries = [folder.entry_for(release.name, scope.release or {}) for release in dataset.releases]
    releases = [
        ReleaseCommit(own.name, entry.name, "", 0)
        for own, entry in zip(dataset.releases, entries, strict=True)
    ]
    suffixes = (".java", *_suffixes(dataset))
    trees = [folder.files(entry, suffixes) for entry in entries]
    return _Code(
        releases,
        trees,
        Analyser(folder.blobs, Cache(None), jobs, with_tests=scope.include_tests),
        folder.blobs,
    )


def _suffixes(dataset: Dataset) -> set[str]:
    modules = {name for release in dataset.releases for name in release.modules or ()}
    suffixes = {_suffix(slashed(name)) for name in modules}
    # A function's qualified name does not tell its language.
    if dataset.level == "method" and not suffixes.issubset(SOURCE_SUFFIXES):
        return set(SOURCE_SUFFIXES)
    return suffixes


def _suffix(path: str) -> str:
    """A file's suffix, or its name if it has none."""
    name = path.rpartition("/")[2]
    return name[max(0, name.rfind(".")) :]


def _wanted(release: ReleaseTable) -> list[Wanted]:
    start, none = release.roles.start, [""] * len(release)
    starts = release.cells(start) if start is not None and release.functions else none
    lines = (
        int(cell) - 1 if (cell := text.strip().removesuffix(".0")).isdecimal() else None for text in starts
    )
    return list(
        map(Wanted, release.modules or (), release.declarations or none, release.functions or none, lines)
    )


def _locate_rows(
    dataset: Dataset, code: _Code
) -> tuple[list[Located], list[list[Row]], dict[str, dict[str, list[str]]]]:
    """With the names of the rows that were not found, by reason and release."""
    wanted = list(map(_wanted, dataset.releases))
    located = locate(wanted, code.trees, code.analyser)
    rows: list[list[Row]] = []
    unfound: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for index, (release, asked, own) in enumerate(zip(dataset.releases, wanted, located, strict=True)):
        _require_code(own, code.releases[index], asked)
        found = list(map(own.found.get, asked))
        _refuse_repeats(release, found)
        whole_files = not any(unit.function or unit.declaration for unit in own.found.values())
        parts = [] if whole_files else release.identifiers.get("function", [])
        names = list(zip_longest(release.modules or (), parts, fillvalue=""))
        uses = Counter(names)
        rows.append([])
        for (module, part), one, bugs, unit in zip(names, asked, release.labels, found, strict=True):
            # Namesakes that only their lines tell apart must not be taken for one another.
            row = Row(index, module, bugs, unit, unit.function if unit and uses[module, part] > 1 else part)
            rows[-1].append(row)
            if unit is None:
                name = module if part == module else row.name
                unfound[own.unfound[one]].setdefault(release.name, []).append(name)
    return located, rows, dict(unfound)


def _refuse_repeats(release: ReleaseTable, found: list[Found | None]) -> None:
    """Rows that are finer than what their names lead to would all pass for inconsistent."""
    first_of: dict[Found, int] = {}
    for row, unit in enumerate(found):
        if unit and (first := first_of.setdefault(unit, row)) != row:
            raise InputError(
                f"{release.where(first)} and {release.where(row)} both stand for `{unit.name}` in release "
                f"{release.name}, so they cannot be judged. If a row is a function or a class, call the "
                "column that names it `function` or `class`, and that of its first line `start`. Otherwise "
                "keep one row for each."
            )


def _notes(findings: Findings, code: _Code, sources: FixSources, has_history: bool) -> Iterator[str]:
    yield from release_notes(code.releases, {})
    if sources.issues:
        yield from sources.issues.warnings
    elif findings.groups and not sources.listed:
        yield WEAKER_EVIDENCE if has_history else _NO_HISTORY
    if unknown := findings.counts["unknown"]:
        yield f"{unknown:,} rows have no code to compare, and are NA. The summary names them under `skipped`."
    if len(findings.releases) < 2:
        yield "The data set has one release, so no two can disagree. Give the files of all releases."


def _scannable(dataset: Dataset, scope: Scope) -> Dataset:
    if len(projects := dataset.projects()) > 1:
        raise InputError(
            f"The data set holds {len(projects)} projects ({some_of(projects)}), and a repository holds one. "
            "Give --dataset that project's folder or files."
        )
    names = {version_key(release.name): release.name for release in dataset.releases}
    for name in [*scope.names, *(scope.release or ())]:
        if version_key(name) not in names:
            raise InputError(
                f"The data set has no release {name}. Its releases are {some_of(names.values(), 30)}."
            )
    for release in dataset.releases:
        if release.modules is None:
            raise InputError(
                f"{release.path} has no column that names each row's file or class, so its code cannot be "
                "found. If it has one, name it with --module."
            )
    wanted = set(map(version_key, scope.names))
    return dataset.with_releases(
        replace(release, set_aside=False) if wanted else release
        for release in dataset.releases
        if not wanted or version_key(release.name) in wanted
    )


def _require_code(located: Located, release: ReleaseCommit, rows: list[Wanted]) -> None:
    if rows and not located.found:
        name = " ".join(dict.fromkeys(filter(None, rows[0][:3])))
        raise InputError(
            f"No module of release {release.name} has code in {release.revision}: for `{name}`, "
            f"{located.unfound[rows[0]]}. Check that this is a full clone of the data set's project, and "
            "name the right column with --module or the right revision with `--release "
            f"{release.name}=REV`."
        )
