from typing import Any

import click

import labelkit
from labelkit.cli import options
from labelkit.cli.running import run


@click.command(cls=options.WithLists)
@click.argument("out", type=click.Path())
@click.option("--sample", type=int, metavar="N", help="How many labels to draw.  [default: 100]")
@click.option("--seed", type=int, metavar="N", help="Which labels to draw.  [default: 0]")
@options.repo_for_code
@click.option("--ratings", multiple=True, type=click.Path(), metavar="FILE...", help="The raters' files.")
@options.output
def validate(out: str, ratings: tuple[str, ...], **chosen: Any) -> None:
    """Draw labels for people to rate, or report precision and agreement from their ratings.

    OUT is an output folder of mine. The raters get one offline page, report.html.

    \b
    Example:
      labelkit validate study -o to-rate
      labelkit validate study --ratings first.csv second.csv
    """
    run(labelkit.validate, out, ratings=ratings or None, **chosen)
