from typing import Any

import click

import labelkit
from labelkit.cli import options
from labelkit.cli.running import run


@click.command()
@click.argument("dataset", nargs=-1, required=True, type=click.Path())
@options.label
@options.module
@options.use_young
@options.seed
@options.jobs
@options.output
def noise(dataset: tuple[str, ...], **chosen: Any) -> None:
    """Flag suspect labels without the source code.

    Runs the detectors smi, clni and confident on DATASET: CSV or ARFF files, a folder of them, or an
    output folder. Where the data set has verdicts from scan, each detector is scored against them.

    \b
    Example:
      labelkit noise path/to/data
    """
    run(labelkit.noise, dataset, **chosen)
