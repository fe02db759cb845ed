import os
import pickle
import subprocess
import sys
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpdp
import labelkit
from labelkit.audit.findings import Findings
from labelkit.audit.proofs import LabelRow, by_unit
from labelkit.datasets.tables import Table
from labelkit.mining.labellers.registry import LABELLERS
from labelkit.report import render_report
from labelkit.report.drawing import chart_svg
from labelkit.report.grid import timelines
from labelkit.report.terms import TERMS
from labelkit.results.base import Result
from labelkit.results.charts import Bars, Chart, Columns, box_plots, shortened, svg, text_width


def test_a_page_is_the_same_in_another_process_and_needs_neither_pandas_nor_matplotlib(results, tmp_path):
    (tmp_path / "result").write_bytes(pickle.dumps(results["mine"]))
    program = (
        "import pickle, sys; from labelkit.report import render_report;"
        "sys.stdout.buffer.write(render_report(pickle.load(open(sys.argv[1], 'rb'))).encode());"
        "assert not {'pandas', 'matplotlib'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "result"]
    page = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert page.decode() == render_report(results["mine"])


def test_a_result_without_a_page_of_its_own_gets_the_plain_one():
    @dataclass(kw_only=True)
    class Counted(Result):
        command = "count"
        headline = "There are <b>two</b>."

        def overview(self):
            return [Table(("thing", "share"), [("cart", 0.25)])]

        def files(self):
            return iter(())

        def own_summary(self):
            return {"skipped": {"files": {"a.bin": "not text"}}}

    page = render_report(Counted(project="shop", warnings=["Mind the gap."]))
    for text in ("There are &lt;b&gt;two&lt;/b&gt;.", "0.250", "Mind the gap.", "a.bin: not text"):
        assert text in page


def test_cleaning_a_scan_takes_one_call_and_has_no_page(results):
    cleaned = labelkit.clean(results["scan"])
    assert cleaned.data["isInconsistentLabel"].tolist() == ["NA", "NO", "NA", "NA"]
    assert render_report(cleaned) is None


def test_every_labeller_method_and_learner_is_explained():
    assert {*LABELLERS, *cpdp.METHODS, *cpdp.LEARNERS} - TERMS.keys() == set()


def test_a_moved_module_keeps_one_row_of_the_grid():
    rows = [("1", "old/A", 1, "x"), ("2", "old/A", 0, "y"), ("4", "new/A", 0, "x")]
    members = [
        {"release": "1", "module": "old/A", "label": 1},
        {"release": "4", "module": "new/A", "label": 0},
    ]
    group = {"group": 1, "rows": members, "causes": [{"cause": "rollback"}]}
    findings = Findings(None, [{"release": name} for name in "1234"], [group])
    labelled = [LabelRow(release, module, "", code, (label,)) for release, module, label, code in rows]
    [timeline] = timelines(findings, by_unit(labelled, [["new/A", "old/A"]]))
    assert (timeline.module, timeline.note) == ("new/A", "rollback")
    assert [cell and cell.inconsistent for cell in timeline.cells] == [True, False, None, True]


def test_columns_are_stacked_and_as_tall_as_their_values():
    plot = Columns(
        ["1.0", "1.1"], {"buggy": [10, 40], "clean": [5, None]}, "Modules", colours=["red", "blue"]
    )
    boxes = ElementTree.fromstring(chart_svg(Chart("", "", plot))).iter("{http://www.w3.org/2000/svg}rect")
    first, second, above = (
        [float(box.get(name)) for name in ("y", "height")]
        for box in boxes
        if box.get("fill") in plot.colours and box.get("width") != "11"
    )
    assert (second[1], above[1], sum(above)) == pytest.approx((4 * first[1], first[1] / 2, first[0]), abs=0.3)
    figure = plot.figure()
    assert [(bar.get_y(), bar.get_height()) for bar in figure.axes[0].patches] == [
        (0, 10),
        (0, 40),
        (10, 5),
        (40, 0),
    ]


def test_a_box_plot_leaves_out_missing_values_and_marks_outliers():
    lines = box_plots({"nb": [1, 2, 3, 4, 50, float("nan")], "lr": []}, "IFA").axes[0].lines
    marked = {line.get_marker(): list(line.get_xdata()) for line in reversed(lines)}
    assert (marked["D"], marked["o"]) == ([12], [50])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", [chart_svg, lambda chart: svg(chart.figure)])
def test_names_in_a_chart_stay_text(draw):
    names = ["$x^2$", r"$\nosuch$", "_hidden", "<b>&amp;", "模块", "a\x00\udcffb", '<g id="x" 1pt"']
    plot = Bars(names, {name: [1] * len(names) for name in names}, "Files")
    drawn = ElementTree.fromstring(draw(Chart("", "", plot)))
    texts = [text.text for text in drawn.iter("{http://www.w3.org/2000/svg}text")]
    assert [texts.count(name.replace("\x00\udcff", "  ")) for name in names] == [2] * len(names)


@settings(max_examples=30)
@given(st.text("Wi./模", max_size=200))
def test_a_long_name_keeps_the_end_that_fits(name):
    short = shortened(name, 100)
    assert text_width(short) <= 100
    assert name.endswith(short.removeprefix("…"))
    assert (short == name) == (text_width(name) <= 100)


def test_the_users_matplotlib_settings_neither_change_a_page_nor_are_changed(results):
    page = render_report(results["noise"])
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        before = dict(matplotlib.rcParams.copy())
        assert render_report(results["noise"]) == page
        assert dict(matplotlib.rcParams.copy()) == before


@pytest.mark.parametrize("kind", ["mine", "scan", "labellers", "noise", "benchmark", "evaluate", "predict"])
def test_a_result_gives_each_chart_as_a_figure(results, kind, tmp_path):
    result = replace(results[kind])
    assert isinstance(result, getattr(labelkit.results, type(result).__name__))
    first, *_ = result.figures.values()
    assert first._repr_svg_().startswith("<svg")
    first.savefig(tmp_path / "figure.pdf")
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_light_result_types_and_mcc_import_nothing_heavy():
    program = (
        "import sys, cpdp.confusion; from labelkit.results import CleanResult, ExplainResult, MineResult;"
        "assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
