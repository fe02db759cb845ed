from typing import Any

import click

import labelkit
from labelkit.cli import options
from labelkit.cli.running import run


@click.command()
@click.argument("dataset", nargs=-1, required=True, type=click.Path())
@click.option(
    "--strategy",
    type=click.Choice(["drop", "buggy"], case_sensitive=False),
    default="drop",
    show_default=True,
    help="Remove the inconsistent rows, or label all of them buggy.",
)
@options.columns
@options.keep_young
@options.output
def clean(dataset: tuple[str, ...], **chosen: Any) -> None:
    """Write a data set without its inconsistent labels.

    DATASET is an output folder of scan or mine, or any files with an isInconsistentLabel column.
    Every removed or relabelled row is listed in changes.csv.

    \b
    Example:
      labelkit scan path/to/repository --dataset path/to/data -o audited
      labelkit clean audited -o cleaned
    """
    run(labelkit.clean, dataset, **chosen)
