"""`labelkit benchmark`: compare defect predictors under the strict cross-project protocol."""

from collections.abc import Sequence

from cpdp.methods.registry import Methods
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths, read_dataset
from labelkit.prediction.benchmarking import compare_methods
from labelkit.prediction.experiments import (
    Experiment,
)
from labelkit.results.benchmark import BenchmarkResult
from labelkit.runtime.arguments import checked


@checked()
def benchmark(
    dataset: DatasetSource,
    *,
    methods: Methods | None = None,
    protocol: str = "standard",
    features: Sequence[str] | None = None,
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    keep_young: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> BenchmarkResult:
    """Make each release the target in turn, train on all other projects, and compare the methods.

    Parameters
    ----------
    dataset : path, list of paths, DataFrame, mapping of DataFrames, or result
        The releases of two or more projects.
    methods : str, list or mapping, optional
        Names (`easc`, `easc:rf`, `package.module:Class`, `all`), scikit-learn classifiers and
        `cpdp.Method`s. A mapping's keys name them in the results. The default is `all`.
    protocol : {"standard", "paper"}
        The standard definitions of the measures, or those behind Ni et al.'s tables.
    features : list of str, optional
        The columns to learn from. The default is every numeric one that all releases share.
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
    BenchmarkResult
        With the DataFrames `results`, `means`, `comparison` and `curves`.

    Examples
    --------
    >>> result = labelkit.benchmark("PROMISE", methods=["triage", "easc"])  # doctest: +SKIP
    >>> result.figures["Effort curves"].savefig("curves.pdf")  # doctest: +SKIP
    """
    destination = Destination("benchmark", output, overwrite, input_paths(dataset))
    experiment = Experiment("all" if methods is None else methods, protocol, seed, jobs, scheduler)
    data = read_dataset(dataset, label=label, module=module, effort=effort).to_learn_from(keep_young)
    outcome = compare_methods(data, experiment, features)
    return destination.publish(BenchmarkResult(**vars(outcome)))
