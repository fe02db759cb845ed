import os
import pickle
import subprocess
import sys
from dataclasses import dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelkit
from labelkit.datasets.tables import Table
from labelkit.report import render_report
from labelkit.report.bars import columns
from labelkit.report.drawing import round_ticks
from labelkit.report.plots import box_plots
from labelkit.report.timelines import timelines
from labelkit.results.base import Result
from labelkit.results.findings import Background, Findings


def test_a_page_is_the_same_in_another_process_and_needs_no_heavy_library(results, tmp_path):
    (tmp_path / "result").write_bytes(pickle.dumps(results["mine"]))
    program = (
        "import pickle, sys; from labelkit.report import render_report;"
        "sys.stdout.buffer.write(render_report(pickle.load(open(sys.argv[1], 'rb'))).encode());"
        "assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "result"]
    page = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert page.decode() == render_report(results["mine"])


def test_only_web_addresses_become_links(results):
    scan = results["scan"]
    issues = {"SHOP-1": {"title": "Total is wrong", "url": "javascript:alert(1)"}}
    page = render_report(replace(scan, background=replace(scan.background, issues=issues)))
    assert "Total is wrong" in page
    assert "javascript:" not in page


def test_a_result_without_a_page_of_its_own_gets_the_plain_one():
    @dataclass(kw_only=True)
    class Counted(Result):
        command = "count"
        headline = "There are <b>two</b>."

        def overview(self):
            return [Table(("thing", "share"), [("cart", 0.25)])]

        def files(self):
            return iter(())

    details = {"skipped": {"files": {"a.bin": "not text"}}}
    page = render_report(Counted(project="shop", details=details, warnings=["Mind the gap."]))
    for text in ("There are &lt;b&gt;two&lt;/b&gt;.", "0.250", "Mind the gap.", "a.bin: not text"):
        assert text in page


def test_cleaning_a_scan_takes_one_call_and_has_no_page(results):
    cleaned = labelkit.clean(results["scan"])
    assert cleaned.data["isInconsistentLabel"].tolist() == ["NA", "NO", "NA", "NA"]
    assert render_report(cleaned) is None


def test_a_moved_module_keeps_one_row_of_the_grid():
    rows = [("1", "old/A", 1, "x"), ("2", "old/A", 0, "y"), ("4", "new/A", 0, "x")]
    members = [
        {"release": "1", "module": "old/A", "label": 1},
        {"release": "4", "module": "new/A", "label": 0},
    ]
    group = {"group": 1, "rows": members, "causes": [{"cause": "rollback"}]}
    findings = Findings(None, [{"release": name} for name in "1234"], [group])
    [timeline] = timelines(findings, Background({}, {}, {}, [["new/A", "old/A"]]), rows)
    assert (timeline.name, timeline.note) == ("new/A", "rollback")
    assert [cell and cell.inconsistent for cell in timeline.cells] == [True, False, None, True]


def test_columns_are_as_tall_as_their_values():
    drawing = columns(["1.0", "1.1"], {"buggy": [10, 40]}, ["red"], "Modules")
    small, large = (float(shape.attributes["height"]) for shape in drawing.shapes if shape.tag == "rect")
    assert large == pytest.approx(4 * small)


def test_a_box_plot_leaves_out_missing_values_and_marks_outliers():
    shapes = box_plots({"nb": [1, 2, 3, 4, 50, float("nan")], "lr": []}, "IFA").shapes
    assert "median 3.000, mean 12.000, 5 values" in [shape.tip for shape in shapes]
    assert [shape.tag for shape in shapes].count("circle") == 1


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6))
def test_ticks_are_few_and_cover_the_values(low, spread):
    ticks = round_ticks(low, low + spread)
    assert 2 <= len(set(ticks)) == len(ticks) <= 8
    slack = (ticks[1] - ticks[0]) / 4
    assert ticks[0] - slack <= low <= low + spread <= ticks[-1] + slack
