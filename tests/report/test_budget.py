import csv
import io

import pytest

import labelkit
from labelkit.report import ranking


@pytest.fixture(params=["method", "file"])
def predict(request, demo):
    options = {"issues": demo.output / "issues.csv", "level": request.param, "jobs": 1}
    return lambda budget: labelkit.predict(demo.output / "shop.git", budget=budget, **options)


def listed(page):
    with page.expect_download() as download:
        page.click(".budget [data-save=csv]")
    return list(csv.DictReader(io.StringIO(download.value.path().read_text())))


def assert_the_same_list(page, result):
    """Rows that tie may change places, so they are compared by their scores."""
    rows, of = listed(page), {(one.module, one.function): one for one in result.ranked}
    shown = [of[row["module"], row.get("function")] for row in rows]
    count = result.counts["within_budget"]
    assert sorted(one.worth for one in shown[:count]) == sorted(one.worth for one in result.within_budget)
    assert [one.expected for one in shown[:count]] == [one.expected for one in result.within_budget]
    assert [one.worth for one in shown[count:]] == [one.worth for one in result.ranked[count:]]
    assert [row["in budget"] == "yes" for row in rows] == [one.within_budget for one in result.ranked]
    assert f"buys {count} of the" in page.inner_text("[role=status]")


def test_the_page_at_another_budget_gives_what_predict_gives_at_it(opened, predict):
    first = predict("20%")
    with opened(first) as page:
        assert "Why this order" in page.inner_text("section >> nth=0")
        assert_the_same_list(page, first)
        page.fill("[type=range]", "54")
        page.press("[type=range]", "ArrowRight")
        assert_the_same_list(page, predict("55%"))
        page.fill("[type=number]", "90")
        assert_the_same_list(page, predict(90))


def test_a_page_says_when_a_budget_needs_more_rows_than_it_holds(opened, demo, monkeypatch):
    monkeypatch.setattr(ranking, "MOST_ROWS", 3)
    with opened(next(step for _, step in demo.steps if step.command == "predict")) as page:
        assert "holds only 3" in page.inner_text("[role=status]")


def test_markup_in_a_path_stays_text(opened, markup):
    with opened("predict") as page:
        assert f"src/{markup}/" in page.inner_text(".budget table")
