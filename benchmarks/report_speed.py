"""How long a report of `mine` or `scan` takes in Chromium to open, search, sort and show a proof."""

import argparse
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.browser import launch

_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    report = parser.parse_args().report.resolve()
    print(f"{report.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        steps = {
            "open": lambda: page.goto(report.as_uri()),
            "first search": lambda: page.fill(".explorer input", "e"),
            "next search": lambda: page.fill(".explorer input", "er"),
            "sort": lambda: page.locator(".explorer th button").first.dispatch_event("click"),
            "choose": lambda: page.locator(".explorer td a").first.dispatch_event("click"),
            "show more": lambda: page.locator(".explorer .more").dispatch_event("click"),
        }
        busy = 0.0
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            page.evaluate(_PAINTED)
            seconds, before = time.perf_counter() - start, busy
            metrics = session.send("Performance.getMetrics")["metrics"]
            busy = next(one["value"] for one in metrics if one["name"] == "TaskDuration")
            print(f"{name}: {seconds:.2f} s, {busy - before:.2f} s of the page's CPU")


if __name__ == "__main__":
    main()
