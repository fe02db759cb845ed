"""`predict`: which files of a revision to review first."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Unpack

from labelkit.commands.describing import WEAKER_EVIDENCE, day, describe_gaps
from labelkit.commands.labelling import FileName, Scope, TrackerFlags, inputs_of, issues_of
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import Dataset, DatasetSource, input_paths, read_dataset
from labelkit.history import Repository
from labelkit.history.releases import at_candidates, release_notes
from labelkit.prediction.as_of import Moment
from labelkit.prediction.budget import Budget
from labelkit.prediction.experiments import check_seed
from labelkit.prediction.ranking import features_of, rank
from labelkit.prediction.training import Training, gather, shared_columns
from labelkit.results.predict import PredictResult
from labelkit.results.predict_wording import NO_PROBABILITY, PROBABILITY
from labelkit.runtime.errors import InputError, some_of
from labelkit.trackers import TrackerOptions


def predict(
    repo: FileName = ".",
    *,
    train: "DatasetSource | None" = None,
    rev: str | None = None,
    budget: str | int = "20%",
    releases: str | Sequence[str] | None = None,
    release: Mapping[str, str] | None = None,
    tags: str | None = None,
    every: str | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    include_tests: bool = False,
    until: str | date | None = None,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
    **tracker: Unpack[TrackerFlags],
) -> PredictResult:
    """Rank the source files at HEAD, or at `rev`, for a review of `budget` ("20%", or a number of lines).

    The model learns from the repository's earlier releases, or from the data set `train`. With `rev`,
    nothing later than that commit is used unless `until` says so. With nothing to learn from, the ranking
    is unsupervised. The result's `ranking` is the DataFrame.
    """
    allowance, scope = (
        Budget.parse(budget),
        Scope(releases, release, include_tests, until, include, exclude, tags, every),
    )
    check_seed(seed)
    sources, repository = TrackerOptions(**tracker), Repository(repo)
    inputs = inputs_of(repository, sources) + ([] if train is None else input_paths(train))
    destination = Destination(output, overwrite, inputs)
    dataset = _read_training(train, label, module, effort)
    moment = Moment(repository, rev, scope)
    issues = issues_of(repository, sources)
    material = gather(moment, issues, dataset, files=scope.files, jobs=jobs)
    target, training = material.target, material.training
    budget_lines = allowance.lines(int(target.modules.effort.sum()))
    ranked = rank(training, target, budget_lines, seed)

    skipped, warnings = describe_gaps(material.study)
    warnings += [*release_notes(moment.releases, moment.skipped_tags), *material.modules.notes]
    warnings += issues.warnings if issues else [] if dataset else [WEAKER_EVIDENCE]
    warnings += dataset.warnings if dataset else []
    chosen = [file for file in ranked if file.within_budget]
    columns = dataset.options if dataset else {}
    details = {
        "options": {"rev": rev, "budget": str(allowance), **scope.options, **columns, "seed": seed},
        "revision": _describe_revision(moment),
        "releases_at_candidates": at_candidates(moment.releases),
        "model": _describe_model(training, dataset),
        "features": features_of(training),
        "counts": {
            **material.study.fixes.counts,
            "ranked": len(ranked),
            "loc": sum(file.loc for file in ranked),
            "budget_lines": budget_lines,
            "within_budget": len(chosen),
            "loc_within_budget": sum(file.loc for file in chosen),
            "files": dict(material.modules.kinds),
        },
        "fixes_from": "tracker" if issues else "commit messages",
        "tracker": issues.summary if issues else None,
        "skipped": {
            "tags": moment.skipped_tags,
            "paths": material.modules.left_out,
            "releases": training.left_out,
            "training_files": dataset.skipped if dataset else {},
            "training_columns": training.unused_columns,
            **skipped,
        },
    }
    warnings += _training_notes(training, dataset, moment)
    result = PredictResult(project=repository.name, ranked=ranked, details=details, warnings=warnings)
    return destination.publish(result)


def _read_training(
    train: "DatasetSource | None", label: str | None, module: str | None, effort: str | None
) -> Dataset | None:
    if train is None:
        if label or module or effort:
            raise InputError("--label, --module and --effort name columns of --train. Give it, or drop them.")
        return None
    dataset = read_dataset(train, label=label, module=module, effort=effort)
    # A data set that cannot serve is refused before the repository is mined.
    shared_columns(dataset)
    return dataset


def _describe_revision(moment: Moment) -> dict[str, Any]:
    return {
        "name": moment.revision.name,
        "commit": moment.revision.commit,
        "date": day(moment.revision.date),
        "previous_release": moment.previous.name if moment.previous else None,
        "known_until": None if moment.until is None else day(moment.until),
    }


def _describe_model(training: Training, dataset: Dataset | None) -> dict[str, Any]:
    trained = not training.obstacle
    return {
        "method": "triage" if trained else "unsupervised",
        "why_unsupervised": training.obstacle,
        "dataset": dataset.name if dataset else None,
        "columns": training.columns if dataset and trained else None,
        "releases": [
            {"project": one.project, "release": one.name, "rows": len(one), "buggy": int(one.labels.sum())}
            for one in (training.releases if trained else [])
        ],
        "probability": PROBABILITY if trained else NO_PROBABILITY,
    }


def _training_notes(training: Training, dataset: Dataset | None, moment: Moment) -> list[str]:
    if training.obstacle:
        return [
            f"{training.obstacle} So the ranking is unsupervised. To train a model, give a data set with "
            "--train, releases with `--every 6m` or --release NAME=REV, or bug reports with --issues."
        ]
    if dataset is None:
        return []
    names = [
        feature if feature == column else f"{feature} (its {column})"
        for feature, column in training.columns.items()
    ]
    notes = [f"Features shared with {dataset.name}, and used: {some_of(names, 15)}."]
    if moment.until is not None:
        notes.append(f"{dataset.name} is used whole: its labels may rest on fixes after {day(moment.until)}.")
    return notes
