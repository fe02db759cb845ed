"""Run a command's function, and print its result or its error."""

import json
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from labelkit import InputError, show_progress
from labelkit.runtime.errors import without_credentials

if TYPE_CHECKING:
    from labelkit.results.base import Result

R = TypeVar("R", bound="Result")

# Paths and messages come from repositories and trackers, and must not steer the terminal.
_CONTROL_CHARACTERS = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0xD800, 0xE000)], "?"
)


def run(function: Callable[..., R], *arguments: Any, quiet: bool, as_json: bool, **options: Any) -> R:
    if "output" in options:
        options["output"] = options["output"] or True
    if sys.stdout is None and (as_json or not quiet):
        _stop("Standard output is closed, so no result can be printed. Add --quiet, or redirect it.", 2)
    sys.unraisablehook = _repeat_lost_ctrl_c
    try:
        with show_progress() if sys.stderr and sys.stderr.isatty() and not quiet else nullcontext():
            result = function(*arguments, **options)
        _print(result, quiet, as_json)
    except InputError as error:
        _stop(str(error), 2)
    except BrokenPipeError:
        raise  # The reader has seen enough, and click ends quietly.
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        _stop(f"{error.strerror or error}{place}. Put that right and run the command again.", 2)
    except MemoryError:
        _stop("This ran past the memory limit. Run it with more memory, or with fewer --jobs.", 2)
    except KeyboardInterrupt:
        _stop("Interrupted.", 130)
    return result


def _repeat_lost_ctrl_c(event: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that lands in a finalizer, and would run on."""
    if event.exc_type is KeyboardInterrupt:
        again = threading.Timer(0.01, signal.raise_signal, [signal.SIGINT])
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(event)


def _print(result: "Result", quiet: bool, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(result.summary, indent=2))
    elif not quiet:
        _show(result)
    if not quiet:
        for warning in result.warnings:
            click.echo(f"Note: {_printable(warning)}", err=True)
        if result.next_step and not as_json:
            click.echo(f"\n{_printable(result.next_step)}")


def _stop(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {_printable(without_credentials(message))}", err=True)
    sys.exit(status)


def _show(result: "Result") -> None:
    from labelkit.cli.tables import at_spaces, table_lines, wrapped

    width = shutil.get_terminal_size().columns

    def say(text: str, **style: Any) -> None:
        # In a pipe or a log, a sentence stays one line.
        for line in _printable(text).split("\n"):
            click.secho("\n".join(at_spaces(line, width)) if sys.stdout.isatty() else line, **style)

    for number, (heading, step) in enumerate(result.steps, 1):
        say(f"{number}. {heading}", bold=True, fg="cyan")
        click.echo()
        _show(step)
        click.echo("\n")
    for table in result.overview():
        if table.title:
            click.secho("\n".join(wrapped(_printable(table.title), width)), bold=True)
        numeric = [
            any(isinstance(row[at], int | float) for row in table.rows) for at in range(len(table.columns))
        ]
        rows = [list(map(_cell, row)) for row in (table.columns, *table.rows)]
        click.echo("\n".join(table_lines(rows, numeric, width)) + "\n")
    for heading, text in result.passages():
        say(heading, bold=True)
        click.echo(_printable(text) + "\n")
    say(result.headline, bold=True)
    if result.output:
        click.echo(f"Written to {_printable(without_credentials(str(result.output)))}")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else _printable(str(value)).expandtabs(4)


def _printable(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)
