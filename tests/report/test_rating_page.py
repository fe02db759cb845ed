"""The page of `validate`, in a browser. The ratings are made up."""

import csv

import pytest

import labelkit
from tests.support.repos import RepoBuilder
from tests.support.shop import java

HOSTILE = "</script><img src=x onerror=alert(1)>&amp;<!--"
FOLDER = '=cmd,"é" <img src=x onerror=alert(1)>'


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    """By level. At the file level, one bug is in six releases."""
    folder = tmp_path_factory.mktemp("rating")
    repo, path = RepoBuilder(folder / "shop"), f"{FOLDER}/Cart.java"
    padding = "// a line\n" * 200
    repo.commit("Start", {path: padding + java("Cart", f'x - "{HOSTILE}".length()')}, tag="v1.0")
    for minor in range(1, 6):
        repo.commit("Release", tag=f"v1.{minor}")
    repo.commit(f"SHOP-1 Fix the total\n\n{HOSTILE}", {path: padding + java("Cart", "x + 1")}, tag="v2.0")
    (folder / "issues.csv").write_text(
        f"Issue key,Summary,Issue Type,Resolution\nSHOP-1,{HOSTILE},Bug,Fixed\n"
    )
    options = {"issues": folder / "issues.csv", "jobs": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(folder / "cache"))
        levels = ("file", "method", "commit")
        outs = {
            level: labelkit.mine(repo, level=level, output=folder / level, **options).output
            for level in levels
        }
    return repo, options, outs


@pytest.fixture
def drawn(mined, tmp_path):
    def draw(level="file", **options):
        options = {"repo": mined[0], "output": tmp_path / "rate", "overwrite": True} | options
        return labelkit.validate(mined[2][level], **options).output / "report.html"

    return draw


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, folder):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as(file := folder / download.value.suggested_filename)
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return file, list(csv.DictReader(stream))


def test_hostile_text_stays_text_and_the_faulty_line_is_in_view(opened, drawn):
    with opened(drawn()) as page:
        assert HOSTILE in page.inner_text(".issue") and HOSTILE in page.inner_text(".message")
        assert FOLDER in page.inner_text("#card > p") and page.locator("img").count() == 0
        assert HOSTILE in page.inner_text('[data-mark="-"]') and "x + 1" in page.inner_text('[data-mark="+"]')
        line, pane = page.locator('[data-mark=">"]'), page.locator(".pane").last.bounding_box()
        assert HOSTILE in line.inner_text() and line.get_attribute("data-line") == "218"
        assert 0 < line.bounding_box()["y"] - pane["y"] < pane["height"]
        page.locator(".pane").last.evaluate("pane => pane.scrollTop = 0")
        press(page, "f")
        assert 0 < line.bounding_box()["y"] - pane["y"] < pane["height"]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert "confidence" not in page.content()


def test_ratings_by_keyboard_survive_a_reload_and_reach_validate_and_mine(opened, drawn, mined, tmp_path):
    with opened(drawn()) as page:
        page.fill("#rater", "=Zoë, 2nd")
        press(page, "Enter", "1", "2", "n")
        page.keyboard.type('=1+2 "s", 5')
        press(page, "Escape", "3")
        page.reload()
        assert "Label 4 of 6" in page.inner_text("#card") and "3 of 6 rated" in page.inner_text("#progress")
        press(page, "4", "5", "ArrowLeft")
        assert page.inner_text("[aria-pressed=true]").endswith("unsure")
        file, rows = saved(page, tmp_path)
        assert "Saved as CSV" in page.inner_text("#progress")
    assert [row["rating"] for row in rows] == [
        *("right", "not a bug fix", "not this module's fault", "not in this release", "unsure", "")
    ]
    assert (rows[2]["note"], rows[0]["rater"]) == ('\'=1+2 "s", 5', "'=Zoë, 2nd")
    assert rows[0]["module"] == f"./{FOLDER}/Cart.java"
    counts = labelkit.validate(mined[2]["file"], ratings=file).summary["counts"]
    assert [counts[name] for name in ("rated", "right", "wrong", "unsure")] == [5, 1, 3, 1]
    record = labelkit.mine(mined[0], ratings=file, **mined[1]).summary["ratings"]
    assert (record["stale"], len(record["disputed"])) == ([], 3)


def test_a_rating_can_be_changed_or_taken_back_and_stray_keys_rate_nothing(opened, drawn, tmp_path):
    with opened(drawn()) as page:
        page.keyboard.down("1")
        page.keyboard.down("1")
        page.keyboard.up("1")
        press(page, "Alt+2", "6", "Control+5")
        assert "1 of 6 rated" in page.inner_text("#progress")
        page.get_by_role("button", name="unsure").click()
        press(page, "ArrowLeft", "Backspace", "ArrowLeft", "ArrowLeft", "4")
        assert "Label 2 of 6" in page.inner_text("#card")
        page.locator("#items button").last.click()
        press(page, "1")
        rows = saved(page, tmp_path)[1]
        assert [row["rating"] for row in rows] == ["not in this release", "", "", "", "", "right"]
        page.reload()
        assert saved(page, tmp_path)[1][0]["rater"] == rows[0]["rater"] != ""


def test_a_second_tab_and_a_larger_sample_keep_the_ratings_and_another_seed_does_not(opened, drawn):
    with opened(drawn(sample=2)) as page:
        press(page, "1")
        other = page.context.new_page()
        other.goto(page.url)
        press(other, "2")
        page.locator("#progress", has_text="2 of 2 rated. Press s").wait_for()
        page.goto(drawn(sample=4).as_uri())
        assert "2 of 4 rated" in page.inner_text("#progress")
        page.goto(drawn(seed=1).as_uri())
        assert "0 of 6 rated" in page.inner_text("#progress")


def test_starting_over_asks_first(opened, drawn):
    with opened(drawn()) as page:
        press(page, "1")
        for answer, left in (("false", "1 of 6"), ("true", "0 of 6")):
            page.evaluate(f"void (window.confirm = () => {answer})")
            page.click("#clear")
            page.reload()
            assert left in page.inner_text("#progress")


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(opened, drawn, tmp_path):
    with opened(drawn()) as page:
        assert page.is_hidden("#forgetful")
        page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('full') }")
        page.reload()
        press(page, "1", "2")
        assert page.is_visible("#forgetful")
        assert [row["rating"] for row in saved(page, tmp_path)[1]][:2] == ["right", "not a bug fix"]


@pytest.mark.parametrize(
    ("level", "question", "answer"),
    [
        ("method", "Cart.total", "not this module's fault"),
        ("commit", "bring in this bug", "not this commit's fault"),
    ],
)
def test_other_levels(level, question, answer, opened, drawn, mined, tmp_path):
    with opened(drawn(level, sample=1)) as page:
        assert question in page.inner_text("h2") and HOSTILE in page.locator(".pane").last.inner_text()
        assert page.locator("#answers button").count() == (4 if level == "commit" else 5)
        press(page, "3")
        file, [row] = saved(page, tmp_path)
    assert row["rating"] == answer
    assert labelkit.mine(mined[0], level=level, ratings=file, **mined[1]).bugs.empty


def test_a_page_without_code_says_how_to_get_it(opened, drawn):
    with opened(drawn(repo=None)) as page:
        assert "--repo" in page.inner_text(".warnings:visible") and "git show" in page.inner_text(".pane")
        assert "Fix the total" in page.inner_text(".message")
