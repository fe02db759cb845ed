"""What `predict` does: rank a revision's functions or files for review, and say what the ranking rests on."""

from dataclasses import dataclass
from typing import Any

from labelkit.datasets import Dataset, DatasetSource, read_dataset
from labelkit.mining.levels import LEVELS, MethodLevel
from labelkit.prediction.as_of import Moment
from labelkit.prediction.ranking import reasons_of_files
from labelkit.prediction.reasons import Reason, reasons_of_functions, with_their_fixes
from labelkit.prediction.training import Material, Training, shared_columns
from labelkit.runtime.errors import InputError, check_choice, some_of
from labelkit.runtime.lengths import day

PROBABILITY = (
    "The estimated chance that a row holds a bug which will later be fixed, supposing that such rows are "
    "as common as in the training releases."
)
NO_PROBABILITY = "Empty, since there were no labels to estimate it from."
_METHODS = {
    (False, True): "triage",
    (False, False): "unsupervised",
    (True, True): "poisson",
    (True, False): "pretrained",
}
"""By whether it is the model for functions, and whether there was anything to train on."""


@dataclass(frozen=True)
class RevisionFacts:
    name: str
    commit: str
    date: str
    previous_release: str | None
    known_until: str | None


@dataclass(frozen=True)
class ModelFacts:
    method: str
    why_unsupervised: str | None
    dataset: str | None
    columns: dict[str, str] | None
    releases: list[dict[str, Any]]
    probability: str
    """What the ranking's probabilities mean."""


def read_training(
    train: "DatasetSource | None", label: str | None, module: str | None, effort: str | None, keep_young: bool
) -> Dataset | None:
    if train is None:
        if label or module or effort:
            raise InputError("--label, --module and --effort name columns of --train. Give it, or drop them.")
        return None
    return read_dataset(train, label=label, module=module, effort=effort).to_learn_from(keep_young)


def level_to_rank(level: str | None, dataset: Dataset | None) -> str | None:
    """A data set that cannot serve is refused here, before the repository is mined."""
    if level is not None:
        check_choice("--level", level, list(LEVELS))
    if dataset is None:
        return level
    if dataset.level not in LEVELS or level not in (None, dataset.level):
        raise InputError(
            f"--train {dataset.name} has a row per {dataset.level}, and cannot teach how to rank a "
            f"{level or 'file'}. Train on the output of `labelkit mine --level {level or 'file'}`."
        )
    shared_columns(dataset, LEVELS[dataset.level].features)
    return dataset.level


def reasons_for(material: Material) -> list[list[Reason]]:
    level, target = material.record.level, material.target
    if isinstance(level, MethodLevel):
        return reasons_of_functions(level, target)
    return with_their_fixes(level.project, target, reasons_of_files(material.training, target))


def describe_revision(moment: Moment) -> RevisionFacts:
    return RevisionFacts(
        name=moment.revision.name,
        commit=moment.revision.commit,
        date=day(moment.revision.date),
        previous_release=moment.previous.name if moment.previous else None,
        known_until=None if moment.until is None else day(moment.until),
    )


def describe_model(training: Training, dataset: Dataset | None) -> ModelFacts:
    trained = not training.obstacle
    return ModelFacts(
        method=_METHODS[training.of_functions, trained],
        why_unsupervised=training.obstacle,
        dataset=dataset.name if dataset else None,
        columns=training.columns if dataset and trained else None,
        releases=[
            {"project": one.project, "release": one.name, "rows": len(one), "buggy": int(one.labels.sum())}
            for one in (training.releases if trained else [])
        ],
        probability=PROBABILITY if trained else NO_PROBABILITY,
    )


def training_notes(training: Training, dataset: Dataset | None, moment: Moment) -> list[str]:
    if training.obstacle:
        basis = "rests on weights from other projects alone" if training.of_functions else "is unsupervised"
        return [
            f"{training.obstacle} So the ranking {basis}. To train a model, give a data set with "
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
