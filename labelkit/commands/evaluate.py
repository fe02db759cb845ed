"""`labelkit evaluate`: what inconsistent labels do to a defect predictor, and to its evaluation."""

import os
from pathlib import Path

import cpdp
from cpdp.methods.registry import Methods
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths, read_dataset
from labelkit.prediction.evaluation import evaluate_cleaning
from labelkit.prediction.experiments import Experiment
from labelkit.results.evaluate import EvaluateResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError

_LEARNERS = ("lr", "nb", "rf", "mlp", "adt", "svm")
_CROSS_PROJECT_METHODS = ("triage", "easc", "camargo-cruz09", "watanabe08")


@checked()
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
    keep_young: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> EvaluateResult:
    """Train and test on cleaned (C) and noisy (N) data: CC against NC, and NC against NN.

    Parameters
    ----------
    dataset : path, DataFrame, result, or a list or mapping of them
        Releases with an `isInconsistentLabel` column.
    methods : str, list or mapping, optional
        As in `benchmark`, but a bare learner or classifier gets logarithms, SMOTE and CFS first.
    pairs : path, optional
        A table of `train,test` pairs. By default each release trains for the next.
    cross_project : bool
        Whether the other projects train for each release.
    protocol : {"standard", "paper"}
        The standard definitions of the measures, or those behind Ni et al.'s tables.
    label, module, effort : str, optional
        The columns of the label, the module's name and its lines of code, if they have unusual names.
    keep_young : bool
        Whether to use the releases that are too young to have revealed their bugs.
    seed : int
        Fixes every random choice.
    jobs : int, optional
        How many processes to use.
    scheduler : str, optional
        The address of a Dask scheduler that runs the work.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.

    Returns
    -------
    EvaluateResult
        With the DataFrames `results`, `comparison`, `pairs`, `importance` and `shift`.

    Examples
    --------
    >>> labelkit.evaluate("demo/szz", methods="nb").counts.pairs
    7
    """
    file = Path(pairs) if pairs else None
    destination = Destination("evaluate", output, overwrite, input_paths(dataset) + ([file] if file else []))
    if pairs and cross_project:
        raise InputError("--pairs and --cross-project both say what trains for what. Give one of them.")
    if methods is None:
        methods = _CROSS_PROJECT_METHODS if cross_project else _LEARNERS
    everything = _LEARNERS + cpdp.METHODS
    experiment = Experiment(
        methods, protocol, seed, jobs, scheduler, everything=everything, around_learner=cpdp.Prepared
    )
    data = read_dataset(dataset, label=label, module=module, effort=effort).to_learn_from(keep_young)
    outcome = evaluate_cleaning(data, experiment, file, cross_project)
    return destination.publish(EvaluateResult(**vars(outcome)))
