"""Methods trained and tested on a data set with and without its inconsistent labels."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import cpdp
from labelkit.datasets import Dataset, ReleaseTable
from labelkit.datasets.features import Features
from labelkit.prediction.experiments import (
    WITHOUT_EFFORT,
    Experiment,
    has_effort,
    input_errors,
    own_split,
    require_effort,
)
from labelkit.prediction.past import known_since, released
from labelkit.prediction.splits import Pairing
from labelkit.runtime.errors import InputError, some_of


@dataclass(frozen=True)
class EvaluateCounts:
    pairs: int
    releases: int
    rows: int
    inconsistent: int


@dataclass(frozen=True)
class EvaluateSkipped:
    """Files, releases and pairs with the reason, and numbers of rows by reason."""

    files: dict[str, str]
    releases: dict[str, str]
    pairs: dict[str, str]
    rows: dict[str, int]


@dataclass(kw_only=True, repr=False)
class Evaluation:
    project: str
    warnings: list[str]
    protocol: str
    options: dict[str, object]
    counts: EvaluateCounts
    features: Features
    undefined: dict[str, int]
    """By measure: in how many rows of `results` it is undefined."""
    skipped: EvaluateSkipped
    results: pd.DataFrame
    """`train`, `test`, `regime`, `view`, `method` and a column per measure."""
    comparison: pd.DataFrame
    """The statistics of a `first` against a `second` regime, by `view`, `measure` and `method`."""
    pairs: pd.DataFrame
    """For each pair, the inconsistent rows on either side, and how many test rows are changed."""
    importance: pd.DataFrame
    """Each feature's rank by importance under NC, CC and the control, by pair and method."""
    shift: pd.DataFrame
    """How far that ranking moves from NC to each other `regime`, by pair and method."""


def evaluate_cleaning(
    data: Dataset, experiment: Experiment, pairs: Path | None, cross_project: bool
) -> Evaluation:
    methods, protocol = experiment.methods, experiment.protocol
    _require_inconsistent(data, data.releases, "The data set")

    pairing = Pairing(data)
    with input_errors():
        if cross_project:
            splits = pairing.across_projects()
        else:
            splits = pairing.listed(pairs) if pairs else pairing.successive()
        _require_inconsistent(data, pairing.releases, "What these pairs hold")
        measures = _measures(pairing.releases, methods)
        rows = sum(map(len, pairing.releases))
        outcome = cpdp.compare_regimes(splits, measures=measures, **experiment.keywords(rows))

    skipped = {f"{train} -> {test}": why for train, test, why in pairing.skipped_pairs + outcome.left_out}
    if not outcome.pairs[["train_inconsistent", "test_inconsistent"]].any(axis=None):
        pair, reason = next(iter((skipped | pairing.skipped_releases).items()))
        raise InputError(
            f"No pair with an inconsistent label can be evaluated ({pair}: {reason}). "
            "Give releases with more modules of each class."
        )
    verdicts = Counter(verdict for release in pairing.releases for verdict in release.verdicts or ())
    undefined = outcome.results[list(measures)].isna().sum()
    options = {"methods": list(methods), "pairs": pairs and pairs.name, "cross_project": cross_project}
    warnings = data.warnings + _named("Not evaluated", skipped) + _named("Left out", pairing.skipped_releases)
    if len(measures) < len(cpdp.MEASURES):
        warnings.append("With no column of lines of code, the effort-aware measures are empty. See --effort.")
    unknown = {"the verdict is NA": verdicts["NA"]} if verdicts["NA"] else {}
    return Evaluation(
        project=data.name,
        options={**options, "protocol": protocol, "seed": experiment.seed, **data.options},
        counts=EvaluateCounts(len(outcome.pairs), len(pairing.releases), verdicts.total(), verdicts["YES"]),
        features=pairing.features,
        undefined=undefined[undefined > 0].to_dict(),
        skipped=EvaluateSkipped(data.skipped, pairing.skipped_releases, skipped, unknown),
        warnings=warnings if cross_project else warnings + _hindsight(pairing, outcome.pairs),
        protocol=protocol,
        results=outcome.results,
        comparison=outcome.comparison,
        pairs=outcome.pairs,
        importance=outcome.importance,
        shift=outcome.shift,
    )


def _require_inconsistent(data: Dataset, releases: Sequence[ReleaseTable], subject: str) -> None:
    if any("YES" in (release.verdicts or ()) for release in releases):
        return
    if data.level == "commit":
        problem, advice = "has a row per commit, and so no inconsistent label", ""
    elif all(release.verdicts is None for release in releases):
        problem = "has no isInconsistentLabel column"
        advice = " To audit it, run `labelkit scan REPO --dataset DATASET`, and evaluate that output."
    else:
        problem = "has no inconsistent label (no YES row)"
        advice = " To study inconsistent labels, give uncleaned data, or mine with `--labeller szz`."
    raise InputError(
        f"{subject} {problem}, so there is no cleaning to evaluate. To train and test predictors on it, run "
        f"`{_benchmark_command(data)}`.{advice}"
    )


def _benchmark_command(data: Dataset) -> str:
    words = ["labelkit", "benchmark", *([str(path) for path in data.inputs] or ["DATASET"])]
    if len(data.projects()) == 1:
        is_alone = len(data.releases) == 1 and own_split(data) == "release"
        words += ["--train", "OTHER_PROJECTS"] if is_alone else ["--split", own_split(data)]
    words += [word for name, column in data.options.items() if column for word in (f"--{name}", column)]
    return shlex.join(words + ["--keep-young"] * any(release.young for release in data.releases))


def _hindsight(pairing: Pairing, pairs: pd.DataFrame) -> list[str]:
    """A note if the dates show that training labels rest on fixes made after the test release."""
    by_name, late = {name: release for release, name in pairing.names.items()}, 0
    for train, test in zip(pairs["train"], pairs["test"], strict=True):
        known, day = known_since(by_name[train]), released(by_name[test])
        if known is not None and day is not None:
            late += bool(((known > day) & (np.array(by_name[train].labels) > 0)).any())
    note = (
        f"In {late:,} of {len(pairs):,} pairs, the training labels know of bugs that were fixed after the "
        "test release. `labelkit benchmark --split release` trains only on the labels known by then."
    )
    return [note] * bool(late)


def _measures(releases: Sequence[ReleaseTable], methods: Mapping[str, cpdp.Method]) -> Sequence[str]:
    """Learners can do without lines of code, and then so must the measures."""
    if not all(isinstance(method, cpdp.Prepared) for method in methods.values()):
        require_effort(releases)
    return cpdp.MEASURES if has_effort(releases) else WITHOUT_EFFORT


def _named(what: str, reasons: Mapping[str, str]) -> list[str]:
    listed = some_of((f"{name} ({reason})" for name, reason in reasons.items()), 3)
    return [f"{what}: {listed}."] if reasons else []
