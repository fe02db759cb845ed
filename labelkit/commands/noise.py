"""`noise`: suspect labels, found without the source code."""

from labelkit.audit.noise import find_noise
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths, read_dataset
from labelkit.results.noise import NoiseResult
from labelkit.runtime.arguments import checked


@checked()
def noise(
    dataset: DatasetSource,
    *,
    label: str | None = None,
    module: str | None = None,
    keep_young: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    output: Output = None,
    overwrite: bool = False,
) -> NoiseResult:
    """Flag suspect labels with `smi`, `clni` and `confident`, and score those where verdicts exist.

    Parameters
    ----------
    dataset : path, list of paths, DataFrame, mapping of DataFrames, or result
        The releases to examine. No source code is needed.
    label, module : str, optional
        The columns of the label and of the module's name, if they have unusual names.
    keep_young : bool
        Whether to use the releases that are too young to have revealed their bugs.
    seed : int
        Fixes every random choice.
    jobs : int, optional
        How many processes to use.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.

    Returns
    -------
    NoiseResult
        With the DataFrames `flags` and `scores`.

    Examples
    --------
    >>> list(labelkit.noise("demo/szz").scores["detector"])
    ['smi', 'clni', 'confident']
    """
    destination = Destination("noise", output, overwrite, input_paths(dataset))
    data = read_dataset(dataset, label=label, module=module).to_learn_from(keep_young)
    found = find_noise(data, seed, jobs)
    warnings = data.warnings + found.warnings
    return destination.publish(
        NoiseResult(project=data.name, dataset=data, seed=seed, found=found, warnings=warnings)
    )
