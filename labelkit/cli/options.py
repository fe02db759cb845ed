"""Options that several commands share. Each is named as the Python functions name it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


class WithLists(click.Command):
    """Reads `--fix A B` as `--fix A --fix B`, which click cannot; and `--ratings` likewise."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for word in args:
            flag = "".join(spelled_out[-2:-1])
            if flag in ("--fix", "--ratings") and not word.startswith("-") and not _is_argument(word, flag):
                spelled_out.append(flag)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def _is_argument(word: str, flag: str) -> bool:
    """A branch may be called like a folder, so after `--fix` only a repository ends the list."""
    is_repository = "://" in word or any(Path(word).glob(".git")) or any(Path(word).glob("HEAD"))
    return is_repository or (flag == "--ratings" and Path(word).is_dir())


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def comma_list(context: click.Context, option: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [part.strip() for part in value.split(",") if part.strip()]


def own_code(value: str | None) -> str | None:
    # `mine:Model` should find ./mine.py, as it does under `python -m`. Last, so that it hides nothing.
    if value and ":" in value:
        sys.path.append(str(Path.cwd()))
    return value


printing = together(
    click.option("--quiet", "-q", is_flag=True, help="Print no progress, tables or warnings."),
    click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, and nothing else."),
)
output = together(
    click.option(
        "--output",
        "-o",
        type=click.Path(),
        metavar="DIR",
        help="The output folder.  [default: labelkit-out/<project>-<command>]",
    ),
    click.option("--overwrite", is_flag=True, help="Replace what labelkit wrote in the output folder."),
    printing,
)
jobs = click.option("--jobs", "-j", type=int, metavar="N", help="Processes to use.  [default: all cores]")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Seed of all random choices."
)
repo_for_code = click.option(
    "--repo", metavar="REPO", help="The repository, for the code. By default, where it was last read from."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
label = click.option("--label", metavar="COLUMN", help="The column that holds the label.")
module = click.option("--module", metavar="COLUMN", help="The column that names the module.")
effort = click.option("--effort", metavar="COLUMN", help="The column that holds the lines of code.")
columns = together(label, module, effort)
use_young = click.option(
    "--keep-young", is_flag=True, help="Also use the releases that are too young to have revealed their bugs."
)
keep_young = click.option(
    "--keep-young", is_flag=True, help="Put the rows of young releases in data/, instead of young/."
)
