"""Reading and writing data sets and output folders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelkit.datasets.dataset import Dataset
    from labelkit.datasets.reading import DatasetSource, input_paths, read_dataset
    from labelkit.datasets.release_table import ReleaseTable

__all__ = ["Dataset", "DatasetSource", "ReleaseTable", "input_paths", "read_dataset"]

_MODULE_OF = {"Dataset": "dataset", "ReleaseTable": "release_table"}


def __getattr__(name: str) -> Any:
    """Commands that only write tables start sooner without these."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF.get(name, 'reading')}"), name)
