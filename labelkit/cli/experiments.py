"""The options that `benchmark` and `evaluate` share."""

import click

from labelkit.cli import options


def method_list(context: click.Context, option: click.Parameter, value: str | None) -> list[str] | None:
    return options.comma_list(context, option, options.own_code(value))


dataset = click.argument("dataset", nargs=-1, required=True, type=click.Path())
protocol = click.option(
    "--protocol",
    type=click.Choice(["standard", "paper"], case_sensitive=False),
    default="standard",
    show_default=True,
    help="The measures' usual definitions, or those behind Ni et al.'s tables.",
)
common = options.together(
    options.columns, options.use_young, options.seed, options.jobs, options.scheduler, options.output
)
