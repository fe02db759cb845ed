"""`clean`: a data set without its inconsistent labels."""

from labelkit.audit.cleaning import STRATEGIES, change_table, cleaned, release_counts
from labelkit.commands.publishing import Destination, Output
from labelkit.datasets import DatasetSource, input_paths, read_dataset
from labelkit.results.clean import CleanResult
from labelkit.runtime.arguments import checked
from labelkit.runtime.errors import check_choice


@checked()
def clean(
    dataset: DatasetSource,
    *,
    strategy: str = "drop",
    label: str | None = None,
    module: str | None = None,
    effort: str | None = None,
    keep_young: bool = False,
    output: Output = None,
    overwrite: bool = False,
) -> CleanResult:
    """Remove (`drop`) the rows that `scan` found inconsistent, or label all of them buggy (`buggy`).

    Parameters
    ----------
    dataset : path, list of paths, DataFrame, mapping of DataFrames, or result
        A result or output folder of `scan` or `mine`, or any data with an `isInconsistentLabel` column.
    strategy : {"drop", "buggy"}
        What to do with the inconsistent rows.
    label, module, effort : str, optional
        The columns of the label, the module's name and its lines of code, if they have unusual names.
    keep_young : bool
        Whether to put the rows of `young/` in `data/`. They are cleaned either way.
    output : path or True, optional
        The folder to write, or True for one under `labelkit-out`. By default nothing is written.
    overwrite : bool
        Whether to replace an earlier output in that folder.

    Returns
    -------
    CleanResult
        With the DataFrames `data`, `young` and `changes`. Any function takes it as its `dataset`.

    Examples
    --------
    >>> len(labelkit.clean("demo/szz").changes)
    42
    """
    destination = Destination("clean", output, overwrite, input_paths(dataset))
    check_choice("--strategy", strategy, STRATEGIES)
    original = read_dataset(dataset, label=label, module=module, effort=effort).to_write(keep_young)
    result = CleanResult(
        project=original.name,
        strategy=strategy,
        dataset=cleaned(original, strategy),
        original=original,
        change_table=change_table(original, strategy),
        releases=[release_counts(release, strategy) for release in original.releases],
        warnings=list(original.warnings),
    )
    return destination.publish(result)
