"""`labelkit benchmark`: compare defect predictors across projects, or within each project's past."""

from collections.abc import Sequence

from cpdp.experiments.benchmark import MOST_TRAINING_ROWS
from cpdp.methods.registry import COMMIT_METHODS, METHODS, Methods
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths, read_dataset
from labelkit.prediction.benchmarking import choose_split, compare_methods
from labelkit.prediction.experiments import Experiment
from labelkit.prediction.transfer import read_training_set
from labelkit.results.benchmark import BenchmarkResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import InputError

# The other methods adapt one project's data to another's, and are slow to fit anew for each release.
_WITHIN_A_PROJECT = ("triage", "easc", "lr", "manual-down", "manual-up")
_FOR_COMMITS = (*COMMIT_METHODS, "manual-down", "manual-up")


@checked()
def benchmark(
    dataset: DatasetSource,
    *,
    methods: Methods | None = None,
    split: str | None = None,
    train: "DatasetSource | None" = None,
    train_label: str | None = None,
    train_effort: str | None = None,
    train_rows: int = MOST_TRAINING_ROWS,
    protocol: str = "standard",
    features: Sequence[str] | None = None,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    keep_young: bool = False,
    seed: int = 0,
    seeds: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> BenchmarkResult:
    """Train and test defect predictors, and compare them.

    Parameters
    ----------
    dataset : path, DataFrame, result, or a list or mapping of them
        What is tested. A mapping names DataFrames by release, and results by project.
    methods : str, list or mapping, optional
        Names (`easc`, `easc:rf`, `package.module:Class`, `all`), scikit-learn classifiers and
        `cpdp.Method`s. A mapping's keys name them in the results. Across projects the default is `all`.
    split : {"project", "release", "time"}, optional
        What trains: the other projects, or the project's earlier releases or commits with the labels known
        by then. The default is `project` where there are several.
    train : data set, optional
        What trains instead. A project that it has is not tested.
    train_label, train_effort : str, optional
        The columns of `train`, if they have unusual names.
    train_rows : int
        A larger training set is sampled down to this many rows.
    protocol : {"standard", "paper"}
        The standard definitions of the measures, or those behind Ni et al.'s tables.
    features : list of str, optional
        The columns to learn from. The default is every numeric one that all releases share.
        `A=B` pairs the data set's column A with the column B of `train`.
    label, module, effort : str, optional
        The columns of the label, the module's name and its lines of code, if they have unusual names.
    keep_young : bool
        Whether to use the releases that are too young to have revealed their bugs.
    seed : int
        Fixes every random choice.
    seeds : int
        Repeat with this many seeds, and average each release's measures.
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
    BenchmarkResult
        With the DataFrames `results`, `runs`, `means`, `ranks`, `comparison`, `curves` and `predictions`.

    Examples
    --------
    >>> labelkit.benchmark("demo/szz", methods="triage").split
    'release'
    >>> result = labelkit.benchmark("PROMISE", methods=["triage", "easc"])  # doctest: +SKIP
    >>> result.figures["Effort curves"].savefig("curves.pdf")  # doctest: +SKIP
    """
    inputs = input_paths(dataset) + ([] if train is None else input_paths(train))
    destination = Destination("benchmark", output, overwrite, inputs)
    if train is None and (train_label or train_effort):
        raise InputError("--train-label and --train-effort name columns of --train. Give that too.")
    if train_rows < 100:
        raise InputError(f"--train-rows is {train_rows}. Give 100 or more.")
    data = read_dataset(dataset, label=label, module=module, effort=effort).to_learn_from(keep_young)
    split = choose_split(data, split, has_training_set=train is not None)
    of_commits = data.level == "commit"
    if methods is None:
        methods = _FOR_COMMITS if of_commits else "all" if split == "project" else _WITHIN_A_PROJECT
    everything = COMMIT_METHODS * of_commits + METHODS
    experiment = Experiment(
        methods, protocol, seed, jobs, scheduler, seeds, everything=everything, level=data.level
    )
    other = None if train is None else read_training_set(train, train_label, train_effort, keep_young)
    outcome = compare_methods(
        data, experiment, features=features, split=split, train=other, most_rows=train_rows
    )
    return destination.publish(BenchmarkResult(**vars(outcome)))
