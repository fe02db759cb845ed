from typing import Any

import click

import labelkit
from labelkit.cli import options
from labelkit.cli.running import run


@click.command()
@click.argument("out", type=click.Path())
@click.argument("more", nargs=-1, type=click.Path(), metavar="")
@click.option("--sample", type=int, metavar="N", help="How many labels to draw.  [default: 100]")
@options.seed
@options.repo_for_code
@click.option("--ratings", multiple=True, type=click.Path(), metavar="FILE...", help="The raters' files.")
@options.output
@click.pass_context
def validate(
    context: click.Context,
    out: str,
    more: tuple[str, ...],
    ratings: tuple[str, ...],
    seed: int,
    **chosen: Any,
) -> None:
    """Draw labels for people to rate, or report precision and agreement from their ratings.

    OUT is an output folder of mine. The raters get one offline page, report.html.

    \b
    Example:
      labelkit validate study -o to-rate
      labelkit validate study --ratings first.csv second.csv
    """
    # click has no option with any number of values, so those after the first arrive as arguments.
    if more and not ratings:
        raise click.UsageError(f"Got a second argument, {more[0]}. Put --ratings before the raters' files.")
    is_seeded = context.get_parameter_source("seed") is not click.core.ParameterSource.DEFAULT
    run(labelkit.validate, out, ratings=[*ratings, *more] or None, seed=seed if is_seeded else None, **chosen)
