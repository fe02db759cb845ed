"""The `labelkit` command: parse, call the function of the same name, print."""

from importlib import import_module
from typing import Any

import click

from labelkit import __version__
from labelkit.runtime.errors import without_credentials

_COMMANDS = (
    "demo",
    "mine",
    "scan",
    "explain",
    "validate",
    "clean",
    "noise",
    "szz",
    "affected",
    "evaluate",
    "benchmark",
    "predict",
)


class _Commands(click.Group):
    """Each command lives in the module of its name, and is listed in the order of use."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"labelkit.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.message = without_credentials(error.message)  # type: ignore[misc]
            raise


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="labelkit")
def main() -> None:
    """Mine, audit and clean defect data sets, and measure defect predictors on them.

    \b
    Example:
      labelkit demo
      labelkit scan path/to/repository
    """
