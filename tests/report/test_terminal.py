from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from labelkit.audit.findings import Findings
from labelkit.cli.tables import table_lines
from tests.support.cart import CART, FAULTY, FIXED

NAME = st.text("abc-_.", min_size=1, max_size=18)
PATH = st.lists(NAME, min_size=1, max_size=9).map("/".join)
PROSE = st.lists(NAME, max_size=30).map(" ".join)


@given(st.lists(st.tuples(st.integers(0, 10**6).map(str), PATH, PROSE, PATH), min_size=1, max_size=4))
def test_a_table_fits_and_breaks_no_path(rows):
    lines = list(table_lines([("rank", "module", "why", "was"), *rows], [True, False, False, False], 80))
    assert max(map(cell_len, lines)) <= 80
    words = " ".join(lines).split()
    for row in rows:
        for word in " ".join(row).split():
            kept = (own.split("…") for own in words if "…" in own and len(word) > 76)
            assert word in words or any(word.startswith(start) and word.endswith(end) for start, end in kept)


def test_numbers_line_up_beside_wide_characters():
    lines = table_lines([("module", "loc"), ("模块.py", "7"), ("a.py", "120")], [False, True], 80)
    assert list(lines) == ["module   loc", "─" * 12, "模块.py    7", "a.py     120"]


def test_many_releases_are_summed_up():
    counts = {"revision": "", "date": None, "rows": 10, "buggy": 2, "inconsistent": 0, "unknown": 0}
    findings = Findings(None, [{"release": f"1.{minor}", **counts} for minor in range(70)], [])
    [table] = findings.overview()
    assert (len(table.rows), table.rows[5]) == (16, ["55 more", None, 550, 110, 0, 0])
    assert len(findings.release_table().rows) == 70


def test_explain_joins_the_releases_that_agree_and_fits_80_columns(repo, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    path = "a-long-name-for-a-folder/" * 3 + CART
    repo.commit("Start", {path: FAULTY})
    for minor in range(25):
        repo.commit(
            "Fix the bounds" + ", and so on" * 9, {path: FIXED} if minor == 9 else {}, tag=f"v1.{minor}"
        )
    cli("mine", repo, "--jobs", 1, "-o", "out")
    lines = cli("explain", "out", "Cart", "--release", "1.24").stdout.splitlines()
    assert [line.split("  ")[0] for line in lines[3:6]] == ["1.0 to 1.8", "1.9 to 1.19", "1.20 to 1.24"]
    assert lines[5].endswith("YES"), "the young ones stand apart"
    assert max(map(len, lines[:-1])) <= 80
