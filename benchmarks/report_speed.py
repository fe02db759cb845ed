"""How long a report of `mine` or `scan` takes in Chromium to open, search, sort and show a proof."""

import argparse
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.support.browser import launch

_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def _browsers_cpu() -> float:
    return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    report = parser.parse_args().report.resolve()
    print(f"{report.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        # The browser's own start is no part of it.
        page.wait_for_timeout(10_000)
        steps = {
            "open": lambda: page.goto(report.as_uri()),
            "first search": lambda: page.fill(".explorer input", "e"),
            "next search": lambda: page.fill(".explorer input", "er"),
            "sort": lambda: page.locator(".explorer th button").first.dispatch_event("click"),
            "choose": lambda: page.locator(".explorer td a").first.dispatch_event("click"),
            "show more": lambda: page.locator(".explorer .more").dispatch_event("click"),
        }
        for name, step in steps.items():
            start, before = time.perf_counter(), _browsers_cpu()
            step()
            page.evaluate(_PAINTED)
            print(f"{name}: {time.perf_counter() - start:.2f} s, {_browsers_cpu() - before:.2f} s of CPU")


if __name__ == "__main__":
    main()
