"""Time every command on real projects, through the command line and through Python, each from an empty cache.

`git log --numstat`, which no miner can do without, is the yardstick.
"""

import csv
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import LABELKIT, parser, time_process

PROJECTS = ["sindresorhus/ky", "com-lihaoyi/os-lib", "guzzle/guzzle", "rack/rack", "rust-lang/cargo"]

Call = tuple[str, list[str], dict[str, str]]
"""A command, its arguments and its options."""


def calls(repository: str, scratch: Path) -> Iterator[Call]:
    """The later ones read what the earlier ones wrote."""
    mined, by_dates = str(scratch / "mined"), str(scratch / "by-dates")
    yield "mine", [repository], {"output": mined}
    yield "mine", [repository], {"labeller": "szz", "output": by_dates}
    yield "mine", [repository], {"level": "method"}
    yield "mine", [repository], {"level": "commit"}
    yield "scan", [repository], {}
    yield "scan", [repository], {"dataset": by_dates}
    yield "predict", [repository], {}
    yield "szz", [repository], {"fixes": f"{mined}/fixes.csv"}
    with Path(mined, "bugs.csv").open(encoding="utf-8") as file:
        *_, bug = csv.DictReader(file)
    yield "szz", [repository], {"fix": bug["fix"]}
    yield "affected", [repository], {"fix": bug["fix"]}
    yield "predict", [repository], {"rev": f"{bug['fix']}~..{bug['fix']}"}
    yield "explain", [mined, bug["module"]], {"repo": repository}
    yield "validate", [mined], {"repo": repository}
    yield "clean", [by_dates], {}
    yield "noise", [by_dates], {}
    yield "evaluate", [by_dates], {}
    yield "benchmark", [mined], {"split": "release"}


def by_command_line(command: str, arguments: list[str], options: dict[str, str]) -> list[str]:
    return [*LABELKIT, command, *arguments, *(f"--{name}={value}" for name, value in options.items())]


def by_python(command: str, arguments: list[str], options: dict[str, str]) -> list[str]:
    """It writes nothing."""
    keywords = {name: value for name, value in options.items() if name != "output"}
    return [sys.executable, "-c", f"import labelkit; labelkit.{command}(*{arguments}, **{keywords})"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("projects", nargs="*", default=PROJECTS, help="as OWNER/NAME")
    arguments.add_argument("--no-python", action="store_true", help="time the command line alone")
    given = arguments.parse_args()
    for project in given.projects:
        repository = str(given.repos / project)
        git = time_process(["git", "-C", repository, "log", "--all", "--numstat", "--", "*.[a-z]*"])
        print(f"{project}: git {git}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for call in calls(repository, Path(scratch)):
                words = [
                    f"--{key} {value}" if value.isalpha() else f"--{key}" for key, value in call[2].items()
                ]
                ways = [by_command_line] if given.no_python else [by_command_line, by_python]
                try:
                    times = "; Python ".join(str(time_process(way(*call))) for way in ways)
                except SystemExit as refusal:
                    times = str(refusal).splitlines()[-1]
                print(f"  {' '.join([call[0], *words])}: {times}", flush=True)


if __name__ == "__main__":
    main()
