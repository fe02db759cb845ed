"""Tables in and out: the one CSV reader, and the one form in which results are held and written."""

from labelkit.datasets.tables.reading import FileTable, NoHeader, read_table
from labelkit.datasets.tables.table import Table
from labelkit.datasets.tables.text import read_text

__all__ = ["FileTable", "NoHeader", "Table", "read_table", "read_text"]
