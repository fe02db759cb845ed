"""One result of each kind, from a project whose every name and message is markup."""

import csv
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import labelkit
from labelkit.report import render_report
from tests.support.browser import PROGRAM, launch
from tests.support.repos import RepoBuilder

MARKUP = "<img src=x onerror=alert(1)>&amp;"
CART = f"src/{MARKUP}/Cart.java"
FAULTY = f"class Cart {{\n  int total(int a, int b) {{\n    return a - b; // </script>{MARKUP}\n  }}\n}}\n"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A fix to the cart ships in 1.1 and is rolled back before 1.2."""
    repo = RepoBuilder(tmp_path_factory.mktemp("report") / "shop")
    repo.git("remote", "add", "origin", "https://github.com/example/shop.git")
    repo.commit("Start", {CART: FAULTY, "src/Till.java": "class Till { int open; }\n"}, tag="v1.0")
    repo.commit(f"SHOP-1 </script>{MARKUP} in a message", {CART: FAULTY.replace("-", "+")}, tag="v1.1")
    repo.commit("Go back", {CART: FAULTY}, tag="v1.2")
    with (repo.path.parent / "issues.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("Issue key", "Summary", "Issue Type", "Resolution", "Created"),
                ("SHOP-1", f"{MARKUP} in a title", "Bug", "Fixed", "2020-01-02 18:00"),
            ]
        )
    return repo


@pytest.fixture(scope="session")
def measured():
    """Two projects of three releases, in which large modules tend to be buggy."""
    random = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product(
        [[MARKUP, "till"], ["1", "2", "3"], [f"{MARKUP}{n}" for n in range(40)]],
        names=["project", "release", "module"],
    ).to_frame(index=False)
    frame["loc"], frame["wmc"] = random.integers(1, 500, (2, len(frame)))
    frame["bug"] = frame["loc"] + random.normal(0, 120, len(frame)) > 300
    frame["isInconsistentLabel"] = np.where(random.random(len(frame)) < 0.1, "YES", "NO")
    return frame


@pytest.fixture(scope="session")
def results(shop, measured, tmp_path_factory):
    options = {"issues": shop.path.parent / "issues.csv", "jobs": 1}
    with_code = options | {"with_code": True}
    labels = {
        release: pd.DataFrame({"module": [CART, "src/Till.java", MARKUP], "bug": [bugs, int(not bugs), 0]})
        for release, bugs in {"1.0": 1, "1.1": 0, "1.2": 0}.items()
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return {
            "mine": labelkit.mine(shop, **with_code),
            "scan": labelkit.scan(shop, dataset=labels, **with_code),
            "labellers": labelkit.scan(shop, **with_code),
            "predict": labelkit.predict(shop, budget="100%", **options),
            "noise": labelkit.noise(measured),
            "benchmark": labelkit.benchmark(measured, methods=["manual-up", "nb"], jobs=1),
            "evaluate": labelkit.evaluate(measured, methods=["nb"], jobs=1),
        }


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABELKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return labelkit.demo(jobs=1, output=tmp_path_factory.mktemp("example") / "demo")


@pytest.fixture(scope="module")
def browser():
    if PROGRAM is None:
        pytest.skip("no Chromium is on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def opened(browser, request, tmp_path):
    """Open a report, and fail on any console message, dialog or request for more than a page.

    It takes a result, the name of one of `results`, or a file.
    """

    @contextmanager
    def open_report(shown, **settings):
        file = shown
        if not isinstance(shown, Path):
            result = request.getfixturevalue("results")[shown] if isinstance(shown, str) else shown
            (file := tmp_path / "report.html").write_text(render_report(result), "utf-8")
        events = []
        with browser.new_context(viewport={"width": 390, "height": 800}, offline=True, **settings) as context:
            page = context.new_page()
            page.on("request", lambda asked: asked.is_navigation_request() or events.append(asked.url))
            page.on("console", lambda message: events.append(message.text))
            page.on("pageerror", lambda error: events.append(error.message))
            page.on("dialog", lambda dialog: (events.append("a dialog"), dialog.dismiss()))
            page.goto(file.as_uri())
            yield page
        assert events == []

    return open_report
