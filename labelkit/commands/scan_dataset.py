"""`scan` of an existing data set, against a repository or a folder of releases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import nullcontext

from labelkit.audit.causes import explain_groups
from labelkit.audit.locating import Located, locate
from labelkit.audit.release_folder import ReleaseFolder
from labelkit.audit.tsili import Cause, Row, find_inconsistencies
from labelkit.commands.describing import WEAKER_EVIDENCE, describe_audit, describe_background, describe_gaps
from labelkit.commands.labelling import FileName, Scope, inputs_of
from labelkit.commands.publishing import Destination, Output
from labelkit.commands.scan_sources import ReleasedCode, code_in_folder, code_in_repository
from labelkit.datasets import Dataset, DatasetSource, input_paths, read_dataset
from labelkit.history import Repository
from labelkit.history.aliases import Aliases
from labelkit.history.releases import Release, at_candidates, refuse_shared_commits, release_notes
from labelkit.mining.labellers import Rules
from labelkit.results.findings import Findings
from labelkit.results.scan import ScanResult
from labelkit.runtime.errors import InputError, some_of
from labelkit.runtime.versions import version_key
from labelkit.trackers import TrackerOptions

_NO_HISTORY = (
    "Causes need the project's history. Scan a full clone to get them; "
    "`git fetch --unshallow --tags` completes a shallow one."
)


def scan_dataset(
    repo: FileName,
    data: DatasetSource,
    columns: Mapping[str, str | None],
    scope: Scope,
    tracker: TrackerOptions,
    labelled_by: str | None,
    rules: Rules,
    *,
    follow_moves: bool,
    jobs: int | None,
    output: Output,
    overwrite: bool,
) -> ScanResult:
    place = ReleaseFolder.at(repo) or Repository(repo)
    inputs = inputs_of(place, tracker) if isinstance(place, Repository) else place.entries
    destination = Destination(output, overwrite, [*inputs, *input_paths(data)])
    dataset = _scannable(read_dataset(data, **columns), scope)
    if isinstance(place, Repository):
        source = code_in_repository(place, dataset, scope, tracker, jobs)
    elif scope.tags or scope.every:
        raise InputError(
            "--tags and --every need a repository, and this is a folder of releases. Leave them out."
        )
    else:
        source = code_in_folder(place, dataset, scope.release or {}, jobs)
    refuse_shared_commits(source.releases, scope.release or ())
    study = source.study
    with study.reading_ahead() if study else nullcontext():
        located, rows = _locate_rows(dataset, source)
        audit = find_inconsistencies(rows, [own.present for own in located], follow_moves)
        if study:
            stories = explain_groups(audit, study, source.trees, labelled_by, rules, mined=False)
        else:
            stories = []
            for group in audit.groups:
                group.causes.append(Cause("unexplained", (), _NO_HISTORY))
    findings = describe_audit(audit, rows, source.releases, labelled_by)
    fixes = {row.module: story.fixes for story in stories for row in story.group.rows}
    names = (row.module for own in rows for row in own)
    skipped, gaps = describe_gaps(study) if study else ({}, [])
    result = ScanResult(
        project=dataset.name,
        dataset=dataset.with_releases(
            release.with_verdicts(verdicts, [row.found and row.found.hash for row in own])
            for release, verdicts, own in zip(dataset.releases, audit.verdicts, rows, strict=True)
        ),
        findings=findings,
        background=describe_background(study, [findings], fixes, names, Aliases(audit.moves)),
        details={
            "options": {
                **dataset.options,
                "no_renames": not follow_moves,
                "labelled_by": labelled_by,
                "release": {**dataset.commits, **(scope.release or {})},
                "tags": scope.tags,
                "every": scope.every,
                "window": rules.window,
                "affected": rules.affected,
            },
            "releases": findings.releases,
            "releases_at_candidates": at_candidates(source.releases),
            "counts": {
                **(study.fixes.counts if study and source.issues else {"issues": 0}),
                **findings.counts,
            },
            "causes": findings.causes,
            "tracker": source.issues.summary if source.issues else None,
            "skipped": {**skipped, "data": dataset.skipped, "rows": _unfound(located, source.releases)},
        },
        warnings=[*dataset.warnings, *gaps, *_warnings(findings, source)],
    )
    return destination.publish(result)


def _locate_rows(dataset: Dataset, source: ReleasedCode) -> tuple[list[Located], list[list[Row]]]:
    modules = [release.modules or [] for release in dataset.releases]
    located = locate(modules, source.trees, source.blobs)
    _require_code(located, source.releases, modules)
    rows = []
    for index, release in enumerate(dataset.releases):
        labelled = zip(modules[index], release.labels, strict=True)
        rows.append([Row(index, name, bugs, located[index].found.get(name)) for name, bugs in labelled])
    return located, rows


def _warnings(findings: Findings, source: ReleasedCode) -> Iterator[str]:
    yield from release_notes(source.releases, {})
    if source.issues:
        yield from source.issues.warnings
    elif findings.groups:
        yield WEAKER_EVIDENCE if source.study else _NO_HISTORY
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
    wanted = set(map(version_key, scope.names)) or names.keys()
    return dataset.with_releases(
        release for release in dataset.releases if version_key(release.name) in wanted
    )


def _require_code(located: list[Located], releases: list[Release], modules: list[list[str]]) -> None:
    for own, release, names in zip(located, releases, modules, strict=True):
        if names and not own.found:
            raise InputError(
                f"No module of release {release.name} has code in {release.revision}: for `{names[0]}`, "
                f"{own.unfound[names[0]]}. Check that this is a full clone of the data set's project, and "
                "name the right column with --module or the right revision with `--release "
                f"{release.name}=REV`."
            )


def _unfound(located: list[Located], releases: list[Release]) -> dict[str, dict[str, list[str]]]:
    """The modules of the NA rows, by reason and release."""
    by_reason: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for own, release in zip(located, releases, strict=True):
        for name, reason in own.unfound.items():
            by_reason[reason][release.name].append(name)
    return {reason: dict(by_release) for reason, by_release in by_reason.items()}
