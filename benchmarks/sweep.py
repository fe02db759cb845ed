"""Run the default commands on many real repositories, and list every item that a failure cost."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import LABELKIT, parser
from labelkit.runtime.processes import OUT_OF_TIME, OWN_FAULT

PROJECTS = [
    *("apache/kafka", "apache/ant", "eclipse-emf/org.eclipse.emf", "tokio-rs/tracing", "BurntSushi/ripgrep"),
    *("rust-lang/cargo", "gin-gonic/gin", "open-telemetry/opentelemetry-go", "pallets/click", "psf/requests"),
    *("encode/httpx", "libexpat/libexpat", "madler/zlib", "fmtlib/fmt", "serilog/serilog", "square/okio"),
    *("square/kotlinpoet", "changesets/changesets"),
]
_FAILURES = (OWN_FAULT, OUT_OF_TIME, "worker process died")


def lost_items(skipped: object, place: str = "") -> list[str]:
    if isinstance(skipped, dict):
        return [item for key, value in skipped.items() for item in lost_items(value, f"{place} {key}")]
    return [f"{place}: {skipped}"] if any(failure in str(skipped) for failure in _FAILURES) else []


def run(name: str, repository: Path, commands: list[str], jobs: int | None) -> bool:
    """The commands share a cache, as a user's would."""
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"LABELKIT_CACHE": scratch, "PYTHONPATH": str(Path(__file__).parents[1])}
        for command in commands:
            started, options = time.monotonic(), ["--json", *(["--jobs", str(jobs)] if jobs else [])]
            more: list[str] = []
            while True:
                call = [*LABELKIT, command, str(repository), *options, *more]
                done = subprocess.run(call, cwd=scratch, env=environment, capture_output=True, text=True)
                # A project without releases is refused, with the option that it needs.
                advice = re.search(r"`(--every \w+)`", done.stderr)
                if done.returncode != 2 or not advice or advice[1].split() == more:
                    break
                more = advice[1].split()
            summary = {} if done.returncode else json.loads(done.stdout)
            lost, counts = lost_items(summary.get("skipped")), summary.get("counts", {})
            facts = ", ".join(
                f"{counts[key]} {key}" for key in ("releases", "rows", "buggy") if key in counts
            )
            heading = " ".join([name, command, *more])
            seconds = time.monotonic() - started
            print(f"{heading}: status {done.returncode}, {seconds:.0f} s, {len(lost)} lost. {facts}")
            for line in done.stderr.splitlines()[-3:] if done.returncode else lost:
                print(f"    {line}")
            sys.stdout.flush()
            passed = passed and not done.returncode and not lost
    return passed


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", help="only these repositories, as OWNER/NAME")
    arguments.add_argument("--jobs", type=int)
    options = arguments.parse_args()
    oracle = {item["repo_name"] for item in json.loads((options.data / "szz/oracle.json").read_bytes())}
    passed = [
        run(
            name,
            options.repos / name,
            ["mine", "scan", "predict"] if name in PROJECTS else ["mine"],
            options.jobs,
        )
        for name in options.names or [*PROJECTS, *sorted(oracle)]
    ]
    print(f"{sum(passed)} of {len(passed)} repositories ended with status 0 and lost nothing.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
