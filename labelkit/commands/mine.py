"""`mine`: a labelled data set from a repository and its issues."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Unpack

from labelkit.commands.describing import fix_table
from labelkit.commands.labelling import FileName, Labelled, Labelling, Scope, TrackerFlags, inputs_of
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import Dataset
from labelkit.datasets.tables import Table
from labelkit.history import Repository
from labelkit.mining.features import FEATURES, files_with_parse_errors, release_features
from labelkit.mining.labellers import LABELLERS, Rules
from labelkit.results.mine import MineResult
from labelkit.runtime.errors import check_choice
from labelkit.runtime.versions import version_key
from labelkit.trackers import TrackerOptions


def mine(
    repo: FileName = ".",
    *,
    labeller: str = "content",
    releases: str | Sequence[str] | None = None,
    release: Mapping[str, str] | None = None,
    tags: str | None = None,
    every: str | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    include_tests: bool = False,
    until: str | date | None = None,
    window: str = "6m",
    affected: str = "earliest",
    project: str | None = None,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **tracker: Unpack[TrackerFlags],
) -> MineResult:
    """Build a defect data set: a row per source file and release, with features and a number of bugs.

    Fixes come from the issues (`jira_project`, `github`, `issues` and so on), or else from commit
    messages. `releases` picks releases by name, and `release` maps a name to its tag or commit.
    `tags` picks a series of tags, and `every` ("6m") takes the main line at that interval instead.
    `include` and `exclude` are patterns as in `.gitignore`, for the files that get rows.
    The result's `data` is the DataFrame, and `bugs` holds the evidence for each buggy label.
    """
    check_choice("--labeller", labeller, LABELLERS)
    rules, scope, sources = (
        Rules(window, affected),
        Scope(releases, release, include_tests, until, include, exclude, tags, every),
        TrackerOptions(**tracker),
    )
    repository = Repository(repo, name=project)
    destination = Destination(output, overwrite, inputs_of(repository, sources))
    labelling = Labelling(repository, scope, sources, features=True, jobs=jobs)
    labelled = labelling.run(labeller, rules)
    given = set(map(version_key, release or ()))
    commits = {
        own.name: own.commit
        for own in labelling.study.releases
        if tags or every or version_key(own.name) in given
    }
    dataset = replace(_dataset(labelling, labelled), commits=commits)
    details, warnings = labelling.describe(labelled)
    with_errors = files_with_parse_errors(labelling.modules)
    details["counts"]["parse_errors"] = len(with_errors)
    result = MineResult(
        project=repository.name,
        dataset=dataset,
        findings=labelled.findings,
        background=labelling.background([labelled.findings]),
        fix_table=fix_table(labelling.study),
        bug_table=_bug_table(labelling, labelled),
        saved_issues=labelling.issues.dump() if labelling.issues else None,
        details={
            "options": {"labeller": labeller, **scope.options, "window": rules.window, "affected": affected},
            **details,
            "causes": labelled.findings.causes,
            "features": list(FEATURES),
            "parse_errors": with_errors,
        },
        warnings=warnings,
    )
    return destination.publish(result)


def _dataset(labelling: Labelling, labelled: Labelled) -> Dataset:
    study = labelling.study
    tables = {}
    for release, rows, features in zip(
        study.releases, labelled.rows, release_features(study, labelling.modules), strict=True
    ):
        cells = [(row.module, *values, row.label) for row, values in zip(rows, features, strict=True)]
        tables[release.name] = Table(("module", *FEATURES, "bug"), cells)
    dataset = Dataset.of_tables(study.repository.name, tables)
    return dataset.with_releases(
        release.with_verdicts(verdicts, [source.hash for source in sources.values()])
        for release, verdicts, sources in zip(
            dataset.releases, labelled.audit.verdicts, labelling.modules.rows, strict=True
        )
    )


def _bug_table(labelling: Labelling, labelled: Labelled) -> Table:
    rows = [
        (labelling.study.releases[release].name, path, link.issue, link.commit.id, ";".join(introduced_by))
        for (release, path), evidence in sorted(labelled.labels.items())
        for link, introduced_by in dict.fromkeys(evidence)
    ]
    return Table(("release", "module", "issue", "fix", "introduced_by"), rows)
