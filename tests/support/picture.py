"""`python -m tests.support.picture` makes the README's picture: a label of the demo, with its proof."""

import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

import labelkit
from labelkit.example import build_example, class_path
from tests.support.browser import launch

PICTURE = Path(__file__).parents[2] / "docs/report.png"
LABEL = {"module": class_path("StockService"), "release": "1.3"}


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        repo, issues, out = (Path(scratch, name) for name in ("shop.git", "issues.csv", "out"))
        build_example(repo, issues)
        labelkit.mine(repo, issues=issues, with_code=True, output=out)
        page = launch(playwright).new_page(viewport={"width": 900, "height": 1200}, device_scale_factor=1.5)
        page.goto(f"{(out / 'report.html').as_uri()}#{urlencode(LABEL)}")
        page.locator(".proof").screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
