"""`load`: any data set that labelkit reads, as a DataFrame."""

import warnings
from typing import TYPE_CHECKING

from labelkit.datasets import DatasetSource, read_dataset
from labelkit.runtime.arguments import checked

if TYPE_CHECKING:
    import pandas as pd


@checked()
def load(
    dataset: DatasetSource, *, label: str | None = None, module: str | None = None, keep_young: bool = False
) -> "pd.DataFrame":
    """Read a data set into one DataFrame. Files that are skipped and rows that are left out raise a warning.

    Parameters
    ----------
    dataset : path, list of paths, DataFrame, mapping of DataFrames, or result
        Files in any format that labelkit reads, a folder of them, or an output folder.
    label, module : str, optional
        The columns of the label and of the module's name, if they have unusual names.
    keep_young : bool
        Whether to include the rows that are too young to have revealed their bugs.

    Returns
    -------
    pandas.DataFrame
        The data set's own columns, with the label as a number of bugs. In front are `release`, as text,
        and `project` where there are several.

    Examples
    --------
    >>> list(labelkit.load("demo/content").columns[:2])
    ['release', 'module']
    """
    data = read_dataset(dataset, label=label, module=module).to_learn_from(keep_young)
    for warning in data.warnings:
        warnings.warn(warning, stacklevel=3)
    return data.frame(young=None)
