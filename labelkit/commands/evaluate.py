"""`labelkit evaluate`: what inconsistent labels do to a defect predictor, and to its evaluation."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import cpdp
from cpdp.measures import check_protocol
from cpdp.methods.registry import Methods
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, ReleaseTable, input_paths, read_dataset
from labelkit.prediction.experiments import check_seed, input_errors, mapper_for, require_effort
from labelkit.prediction.splits import Pairing
from labelkit.results.evaluate import EvaluateResult
from labelkit.runtime.errors import InputError, some_of

_LEARNERS = ("lr", "nb", "rf", "mlp", "adt", "svm")
_CROSS_PROJECT_METHODS = ("triage", "easc", "camargo-cruz09", "watanabe08")
_WITHOUT_EFFORT = [name for name in cpdp.MEASURES if "@" not in name and name != "Popt"]
_HINDSIGHT = (
    "Mined labels use all later fixes, so a training release knows of bugs that were found after the test "
    "release. For labels as they stood on a given day, use `labelkit mine --until DATE`."
)


def evaluate(
    dataset: DatasetSource,
    *,
    methods: Methods | None = None,
    pairs: str | os.PathLike[str] | None = None,
    cross_project: bool = False,
    protocol: str = "standard",
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> EvaluateResult:
    """Train and test on cleaned (C) and noisy (N) data: CC against NC, and NC against NN.

    Each release trains for the next, unless `pairs` names a `train,test` file or `cross_project` is set.
    `methods` is as in `benchmark`, but a bare learner or classifier gets logarithms, SMOTE and CFS first.
    """
    destination = Destination(output, overwrite, input_paths(dataset) + ([Path(pairs)] if pairs else []))
    if pairs and cross_project:
        raise InputError("--pairs and --cross-project both say what trains for what. Give one of them.")
    check_seed(seed)
    if methods is None:
        methods = _CROSS_PROJECT_METHODS if cross_project else _LEARNERS
    with input_errors():
        check_protocol(protocol)
        chosen = cpdp.make_methods(
            methods,
            everything=_LEARNERS + cpdp.METHODS,
            seed=seed,
            protocol=protocol,
            around_learner=cpdp.Prepared,
        )
    data = read_dataset(dataset, label=label, module=module, effort=effort)
    _require_inconsistent(data.releases, "The data set")

    pairing = Pairing(data)
    with input_errors():
        if cross_project:
            splits = pairing.across_projects()
        else:
            splits = pairing.listed(Path(pairs)) if pairs else pairing.successive()
        _require_inconsistent(pairing.releases, "What these pairs hold")
        measures = _measures(pairing.releases, chosen)
        mapper = mapper_for(sum(map(len, pairing.releases)), jobs, scheduler)
        outcome = cpdp.compare_regimes(
            splits, chosen, measures=measures, protocol=protocol, seed=seed, mapper=mapper
        )

    skipped = {f"{train} -> {test}": why for train, test, why in pairing.skipped_pairs + outcome.left_out}
    if not outcome.pairs[["train_inconsistent", "test_inconsistent"]].any(axis=None):
        pair, reason = next(iter((skipped | pairing.skipped_releases).items()))
        raise InputError(
            f"No pair with an inconsistent label can be evaluated ({pair}: {reason}). "
            "Give releases with more modules of each class."
        )
    verdicts = Counter(verdict for release in pairing.releases for verdict in release.verdicts or ())
    undefined = outcome.results[list(measures)].isna().sum()
    options = {"methods": list(chosen), "pairs": pairs and Path(pairs).name, "cross_project": cross_project}
    details = {
        "protocol": protocol,
        "options": options | {"protocol": protocol, "seed": seed} | data.options,
        "counts": {
            "pairs": len(outcome.pairs),
            "releases": len(pairing.releases),
            "rows": verdicts.total(),
            "inconsistent": verdicts["YES"],
        },
        "features": pairing.features,
        "undefined": undefined[undefined > 0].to_dict(),
        "skipped": {
            "files": data.skipped,
            "releases": pairing.skipped_releases,
            "pairs": skipped,
            "rows": {"the verdict is NA": verdicts["NA"]} if verdicts["NA"] else {},
        },
    }
    warnings = data.warnings + _named("Not evaluated", skipped) + _named("Left out", pairing.skipped_releases)
    if len(measures) < len(cpdp.MEASURES):
        warnings.append("With no column of lines of code, the effort-aware measures are empty. See --effort.")
    result = EvaluateResult(
        project=data.name,
        details=details,
        warnings=[*warnings, _HINDSIGHT],
        protocol=protocol,
        results=outcome.results,
        comparison=outcome.comparison,
        pairs=outcome.pairs,
        importance=outcome.importance,
        shift=outcome.shift,
    )
    return destination.publish(result)


def _require_inconsistent(releases: Sequence[ReleaseTable], subject: str) -> None:
    if all(release.verdicts is None for release in releases):
        raise InputError(
            f"{subject} has no isInconsistentLabel column, so there is nothing to compare. Audit it with "
            "`labelkit scan REPO --dataset DATASET` and evaluate that output, or use `labelkit benchmark`."
        )
    if not any("YES" in (release.verdicts or ()) for release in releases):
        raise InputError(
            f"{subject} has no inconsistent label (no YES row), so there is nothing to compare. Give the "
            "uncleaned data, mine with `--labeller szz`, or compare methods with `labelkit benchmark`."
        )


def _measures(releases: Sequence[ReleaseTable], methods: Mapping[str, cpdp.Method]) -> Sequence[str]:
    """Learners can do without lines of code, and then so must the measures."""
    if not all(isinstance(method, cpdp.Prepared) for method in methods.values()):
        require_effort(releases)
    return cpdp.MEASURES if all(release.effort_column for release in releases) else _WITHOUT_EFFORT


def _named(what: str, reasons: Mapping[str, str]) -> list[str]:
    listed = some_of((f"{name} ({reason})" for name, reason in reasons.items()), 3)
    return [f"{what}: {listed}."] if reasons else []
