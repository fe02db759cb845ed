"""What every page has: its finding, contents, tables, figures and terms."""

import csv
import io
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.charts import Bars, Chart

KINDS = ["mine", "scan", "labellers", "noise", "benchmark", "evaluate", "predict"]


@dataclass(kw_only=True)
class Made(Result):
    command = "count"
    headline = "Made for a test."
    table: Table
    names: tuple = ("cart",)

    def overview(self):
        return [self.table]

    def charts(self):
        return [Chart("Things", "", Bars(self.names, {"things": [1] * len(self.names)}, "Count"))]

    def files(self):
        return iter(())

    def own_summary(self):
        return {}


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_opens_offline_leads_with_its_finding_and_fits_a_phone(opened, results, kind):
    with opened(kind) as page:
        finding = " ".join(page.locator(".finding").all_inner_texts())
        assert finding.split() == results[kind].headline.replace("`", "").split()
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        clipped = page.evaluate(
            """[...document.querySelectorAll("svg text")].filter((text) => {
                const [own, frame] = [text, text.ownerSVGElement].map((e) => e.getBoundingClientRect());
                return own.left < frame.left - 1 || own.right > frame.right + 1
                    || own.top < frame.top - 1 || own.bottom > frame.bottom + 1;
            }).map((text) => text.textContent)"""
        )
        assert page.locator("figure svg").count() >= 2
        assert clipped == []

        rows = page.locator(".searchable").first.locator("tbody tr:visible")
        assert rows.count() > 0
        page.locator("input[type=search]").first.fill("no such words")
        assert rows.count() == 0


def test_the_contents_lead_to_each_section(opened):
    with opened("labellers") as page:
        assert page.locator("nav a").all_inner_texts() == page.locator("h2").all_inner_texts()
        page.click("nav >> text=In numbers")
        heading, contents = (page.locator(part).bounding_box() for part in ("#in-numbers h2", "nav"))
        assert contents["y"] == 0
        assert contents["height"] < heading["y"] < 150


def test_a_page_is_dark_on_a_dark_screen_and_light_on_paper(opened):
    with opened("mine", color_scheme="dark") as page:
        colour = "getComputedStyle(document.body).backgroundColor"
        assert page.evaluate(colour) == "rgb(20, 20, 20)"
        page.emulate_media(media="print")
        assert page.evaluate(colour) == "rgb(255, 255, 255)"


@pytest.mark.parametrize(
    ("kind", "section", "terms"),
    [
        ("labellers", "labellers-side-by-side", {"content", "szz", "rollback"}),
        ("benchmark", "methods", {"manual-up", "nb"}),
        ("scan", "labels-by-release", {"rollback", "unexplained"}),
    ],
)
def test_terms_are_explained_where_they_appear(opened, kind, section, terms):
    with opened(kind) as page:
        assert terms <= set(page.locator(f"#{section} .terms dt:visible").all_inner_texts())


def test_a_long_table_shows_its_first_rows_until_asked_and_prints_them_all(opened):
    with opened("benchmark") as page:
        rows, count = page.locator(".searchable tbody tr"), page.locator("output")
        total = int(count.inner_text().removeprefix("Showing 10 of ").split()[0])
        assert rows.count() == 10 < total
        printed = "".join(
            sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())
        )
        assert f"Showing {total} of {total} rows" in printed
        assert rows.count() == 10
        page.click(".more")
        assert rows.filter(visible=True).count() == total


def test_after_back_the_search_still_applies(opened, tmp_path):
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    with opened("mine") as page:
        page.fill("input[type=search]", "till")
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        page.wait_for_selector("text=Showing 1 of 1 row that match")
        assert page.input_value("input[type=search]") == "till"


def test_a_table_sorts_by_the_keyboard_and_keeps_its_header_in_view(opened):
    rows = [(f"1.{minor}", 1000 * minor if minor else None) for minor in range(60)]
    with opened(Made(project="shop", table=Table(("release", "rows"), rows))) as page:
        first_cells = page.locator("tbody td:first-child")
        page.press("th >> text=rows", "Enter")
        assert first_cells.all_inner_texts() == [release for release, _ in reversed(rows)]
        page.press("th >> text=rows", "Enter")
        assert first_cells.all_inner_texts() == [release for release, _ in [*rows[1:], rows[0]]]
        page.click("th >> text=release")
        assert first_cells.all_inner_texts() == [release for release, _ in rows]
        first_cells.last.scroll_into_view_if_needed()
        frame, header = (page.locator(part).first.bounding_box() for part in (".table .scroll", "th"))
        assert first_cells.first.bounding_box()["y"] < frame["y"] - 100
        assert header["y"] == pytest.approx(frame["y"], abs=2)


def test_a_table_is_saved_as_csv_and_latex_with_its_text_as_text(opened):
    rows = [('=a/b,"c".py', 12345, -0.12345, "-0.500"), ("\\input{x} 5% & $_#", None, 0.5, "+0.250")]
    with opened(Made(project="shop", table=Table(("module", "loc", "delta", "r"), rows, "Sizes"))) as page:
        name, content = saved(page, page.locator("[data-save=csv]"))
        assert name == "shop-sizes.csv"
        assert list(csv.reader(io.StringIO(content.decode()))) == [
            ["module", "loc", "delta", "r"],
            ['./=a/b,"c".py', "12345", "-0.12345", "-0.500"],
            [rows[1][0], "", "0.5", "+0.250"],
        ]
        lines = saved(page, page.locator("[data-save=tex]"))[1].decode().splitlines()
    assert r"\begin{longtable}{lrrr}" in lines
    assert r"\textbackslash{}input\{x\} 5\% \& \$\_\# &  & $0.500$ & +0.250 \\" in lines


def test_a_figure_is_saved_as_svg(opened):
    with opened("scan", color_scheme="dark") as page:
        name, content = saved(page, page.locator("[data-save=svg]").first)
    assert name.endswith("inconsistent-labels-by-release.svg")
    texts = ElementTree.fromstring(content).iter("{http://www.w3.org/2000/svg}text")
    assert "labelled buggy" in [text.text for text in texts]


@pytest.mark.parametrize(("kind", "figures"), [("scan", [0, 1, 2]), ("benchmark", [0, 1]), ("evaluate", [0])])
def test_a_figure_saved_as_pdf_has_its_text_and_looks_the_same(opened, kind, figures):
    with opened(kind) as page:
        page.set_viewport_size({"width": 1100, "height": 900})
        for figure in map(page.locator("figure").nth, figures):
            [sheet] = pypdfium2.PdfDocument(saved(page, figure.locator("[data-save=pdf]"))[1])
            text = sheet.get_textpage().get_text_range()
            assert figure.locator("text").last.text_content().replace("\N{MINUS SIGN}", "-") in text
            pictures = sheet.render(2).to_pil(), Image.open(io.BytesIO(figure.locator("svg").screenshot()))
            ours, theirs = (
                np.ravel(one.convert("RGB").resize((24, 16), Image.Resampling.BOX)) for one in pictures
            )
            assert np.corrcoef(ours, theirs)[0, 1] > 0.85


def test_a_pdf_keeps_text_in_any_script(opened):
    made = Made(project="shop", table=Table(("a",), []), names=("Корзина",))
    darkness = []
    for result in (made, replace(made, names=(" " * 14,))):
        with opened(result) as page:
            [sheet] = pypdfium2.PdfDocument(saved(page, page.locator("[data-save=pdf]"))[1])
        darkness.append((np.array(sheet.render(2).to_pil().convert("L"))[:60, :90] < 128).sum())
    assert darkness[0] > 100 > darkness[1]


def test_the_demos_page_leads_to_its_parts(opened, demo):
    with opened(demo.output / "report.html") as page:
        links = page.locator("a.button").evaluate_all(
            "links => links.map((link) => link.getAttribute('href'))"
        )
        assert {f"./{part}/report.html" for part in ("szz", "evaluate", "content", "predict")} <= set(links)
        assert all((demo.output / link).is_file() for link in links)
        page.click("text=Open the report")
        page.wait_for_selector(".proof .verdict")
