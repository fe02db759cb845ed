"""`scan` without a data set: every labeller that applies, side by side."""

from itertools import combinations
from math import sqrt
from typing import Any

from labelkit.commands.describing import fix_table
from labelkit.commands.labelling import FileName, Labelled, Labelling, Scope, inputs_of
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets.tables import Table
from labelkit.history import Repository
from labelkit.mining.labellers import LABELLERS, Rules
from labelkit.mining.labellers.by_records import why_no_affected_versions
from labelkit.results.comparison import ComparisonResult
from labelkit.trackers import TrackerOptions


def scan_repository(
    repo: FileName,
    scope: Scope,
    tracker: TrackerOptions,
    labeller: str | None,
    rules: Rules,
    *,
    follow_moves: bool,
    jobs: int | None,
    output: Output,
    overwrite: bool,
) -> ComparisonResult:
    repository = Repository(repo)
    destination = Destination(output, overwrite, inputs_of(repository, tracker))
    labelling = Labelling(repository, scope, tracker, features=False, jobs=jobs, is_audit=True)
    reason = None if labeller else why_no_affected_versions(labelling.study)
    left_out = {"affected-version": reason} if reason else {}
    names = [labeller] if labeller else [name for name in LABELLERS if name not in left_out]
    runs = {name: labelling.run(name, rules, follow_moves) for name in names}
    labellings = [run.findings for run in runs.values()]
    details, warnings = labelling.describe(runs[names[0]])
    details["skipped"]["labellers"] = left_out
    # These differ by labeller, and stand under `labellers`.
    details["counts"] = {
        key: n for key, n in details["counts"].items() if key not in ("buggy", "inconsistent", "groups")
    }
    if len(labelling.study.releases) < 2:
        warnings.append(
            "There is only one release, so no two labels can disagree. Add one with --release NAME=REV."
        )
    warnings += [f"The labeller {name} was left out: {why}." for name, why in left_out.items()]
    release_names = [release.name for release in labelling.study.releases]
    rows = [[row for release in run.rows for row in release] for run in runs.values()]
    result = ComparisonResult(
        project=repository.name,
        labellings=labellings,
        background=labelling.background(labellings),
        label_table=Table(
            ("release", "module", *names),
            [
                (release_names[same[0].release], same[0].module, *(row.label for row in same))
                for same in zip(*rows, strict=True)
            ],
        ),
        code_table=Table(
            ("release", "module", "hash"),
            [(release_names[row.release], row.module, row.found and row.found.hash) for row in rows[0]],
        ),
        fix_table=fix_table(labelling.study),
        saved_issues=labelling.issues.dump() if labelling.issues else None,
        details={
            "options": {
                **scope.options,
                "no_renames": not follow_moves,
                "window": rules.window,
                "affected": rules.affected,
            },
            **details,
            "labellers": {
                name: {**run.findings.counts, "causes": run.findings.causes} for name, run in runs.items()
            },
            "agreement": [
                _agreement(runs[first], runs[second], len(rows[0]))
                for first, second in combinations(names, 2)
            ],
        },
        warnings=warnings,
    )
    return destination.publish(result)


def _agreement(first: Labelled, second: Labelled, rows: int) -> dict[str, Any]:
    one, other = len(first.labels), len(second.labels)
    both = len(first.labels.keys() & second.labels.keys())
    spread = sqrt(one * other * (rows - one) * (rows - other))
    return {
        "first": first.findings.labeller,
        "second": second.findings.labeller,
        "both buggy": both,
        "first only": one - both,
        "second only": other - both,
        "MCC": round((both * rows - one * other) / spread, 4) if spread else None,
    }
