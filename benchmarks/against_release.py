"""The CPU time of default `mine`: against an earlier release, and again with nothing new."""

import json
import tempfile
from pathlib import Path

from benchmarks.timing import LABELKIT, parser, time_process

# The share of 0.1.0's time that is aimed at.
GOALS = {
    "gin-gonic/gin": 0.4,
    "pallets/click": 0.4,
    "BurntSushi/ripgrep": 0.4,
    "fmtlib/fmt": 0.4,
    "codemirror/CodeMirror": 0.2,
    "apache/maven": 0.5,
    "apache/kafka": 0.5,
}
GOAL_AGAIN = 0.1


def share(seconds: float, of: float, goal: float) -> str:
    verdict = "met" if seconds <= goal * of else "missed"
    return f"{seconds:.1f} s, {seconds / of:.0%} (goal {goal:.0%}: {verdict})"


def cpu_seconds_unless_it_fails(command: list[object], checkout: Path) -> float | None:
    try:
        return time_process(command, checkout=checkout).cpu_seconds
    except SystemExit as failure:
        print(str(failure).strip().splitlines()[-1])
        return None


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--earlier", type=Path, required=True, help="a checkout of the earlier release")
    arguments.add_argument("--record", type=Path, help="a file that keeps its times, so that it runs once")
    arguments.add_argument("projects", nargs="*", default=GOALS, help="by default, all")
    options = arguments.parse_args()
    earlier = json.loads(options.record.read_text()) if options.record and options.record.exists() else {}
    for project in options.projects:
        command = [*LABELKIT, "mine", options.repos / project]
        if project not in earlier:
            earlier[project] = cpu_seconds_unless_it_fails(command, options.earlier.absolute())
            if options.record:
                options.record.write_text(json.dumps(earlier))
        with tempfile.TemporaryDirectory() as cache:
            first, again = (time_process(command, cache=Path(cache)) for _ in range(2))
        comparison = f"earlier failed; now {first.cpu_seconds:.1f} s"
        if before := earlier[project]:
            comparison = (
                f"earlier {before:.1f} s; now {share(first.cpu_seconds, before, GOALS.get(project, 0.5))}"
            )
        print(
            f"{project}: {comparison}, "
            f"{first.peak_megabytes:.0f} MB; again {share(again.cpu_seconds, first.cpu_seconds, GOAL_AGAIN)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
