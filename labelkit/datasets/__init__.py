"""Reading and writing data sets and output folders."""

from labelkit.datasets.dataset import Dataset
from labelkit.datasets.reading import DatasetSource, input_paths, read_dataset
from labelkit.datasets.release_table import ReleaseTable

__all__ = ["Dataset", "DatasetSource", "ReleaseTable", "input_paths", "read_dataset"]
