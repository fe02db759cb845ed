import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from labelkit.datasets.tables import Table, table

CELLS = st.sampled_from([None, 0, 1, 1.0, True, 2.5, "", "1", "=A1", 'a,"b"\n'])


@given(rows=st.lists(st.tuples(CELLS, st.integers(0, 2) | st.none()), max_size=12))
def test_cells_are_written_as_each_would_be_alone(rows):
    assert Table(("a", "b"), rows).text_rows() == [tuple(map(table._as_text, row)) for row in rows]


def test_a_long_table_is_written_whole():
    rows = [(str(number), "x") for number in range(25_000)]
    written = csv.reader(io.StringIO(Table(("a", "b"), rows).csv().decode()))
    assert list(map(tuple, written)) == [("a", "b"), *rows]
