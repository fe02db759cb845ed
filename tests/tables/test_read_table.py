import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelkit import InputError
from labelkit.datasets.tables import read_table, text

CLEAN = "module,loc,bug\nGröße.java,10,1\nB.java,20,0\n"
ROWS = [("Größe.java", "10", "1"), ("B.java", "20", "0")]


def read(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, lambda cells: "bug" in cells, "a bug column")


SAVED = {
    "plain": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "declared delimiter": "sep=|\n" + CLEAN.replace(",", "|"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n , ,\n"),
    "title": 'The "shop" data, 2024\n\n' + CLEAN,
    "title in another delimiter": "Bugs, by file, for the shop, 2024\n" + CLEAN.replace(",", ";"),
    "title that names a column": "bug,,\n" + CLEAN,
    "title with an open quote": '"Draft\n' + CLEAN,
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "spaces after delimiters": 'module, loc, bug\nGröße.java, "10", 1\nB.java, 20, 0',
    "two files joined": CLEAN.replace("B.java", "module,loc,bug\nB.java"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    table = read(tmp_path, SAVED[form])
    assert (table.columns, table.rows) == (["module", "loc", "bug"], ROWS)


def test_rows_know_their_lines_past_titles_gaps_and_long_cells(tmp_path):
    table = read(tmp_path, 'Title\nname,name,bug\n"two\nlines",x,1\n\nb,y,0\n')
    assert table.columns == ["name", "name", "bug"]
    assert table.rows[0][0] == "two\nlines"
    assert list(table.lines) == [3, 6]
    assert table.where(1).endswith("table.csv, line 6")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "C.java,3\n", "line 4 has 2 cells, but the header has 3"),
        (CLEAN + "C.java,3,5,1\n", "line 4 has 4 cells"),
        (CLEAN.replace("Größe", '"A'), "line 2 has a quote that is not closed"),
        ('module,bug\n"A,1\n"B",0\n', "line 2 has a quote that is not closed"),
        ("a,b\n1,2\n", "no header with a bug column. Its widest row has: a, b"),
        (" \n", "is empty"),
        (b"PK\x03\x04\x00\x00\x81\x8d\xff", "save its table as CSV"),
        ("bug" + ",x" * 20_000, "limit of 20,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILE_BYTES", "MB a file"), ("MAX_LINES", "lines a file")]
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(text, limit, 2)
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN)


def test_valid_utf8_is_never_taken_for_cp1252(tmp_path):
    assert read(tmp_path, "note,bug\r\na€,1\r\n").rows == [("a€", "1")]


@given(
    st.text(' ab,"#\né€ßÃ\u2019', max_size=12), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
)
def test_any_text_is_decoded_as_it_was_saved(tmp_path, saved, encoding):
    # "é " keeps the Windows-1252 bytes from being valid UTF-8 too.
    saved += "é coding: cp1252"
    (tmp_path / "text").write_bytes(saved.encode(encoding))
    assert text.read_text(tmp_path / "text") == saved


def test_a_cell_may_be_longer_than_the_csv_module_allows(tmp_path):
    assert len(read(tmp_path, f"text,bug\n{'word ' * 50_000},1\n").rows[0][0]) == 250_000


@given(
    st.lists(st.text(' ab,;\t"\r\né€', max_size=8), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cells_survive_any_dialect(tmp_path, cells, delimiter, encoding):
    rows = [("x", cell, "1") for cell in cells]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows([("module", "note", "bug"), *rows])
    assert read(tmp_path, saved.getvalue().encode(encoding)).rows == rows
