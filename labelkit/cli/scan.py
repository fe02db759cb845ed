import sys
from pathlib import Path
from typing import Any

import click

import labelkit
from labelkit.cli import mining_options, options
from labelkit.cli.running import run
from labelkit.cli.tracker_options import tracker_options


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[REPO]")
@click.option(
    "--dataset",
    type=click.Path(),
    multiple=True,
    metavar="DATASET",
    help="The files to audit, or their folder. Repeatable.",
)
@click.option("--no-renames", is_flag=True, help="Know a module by its name only, as the paper does.")
@click.option(
    "--labelled-by", type=mining_options.labeller_name, help="The approach that made the data set's labels."
)
@click.option(
    "--fail-above",
    type=lambda text: click.FloatRange(0, 100)(text.removesuffix("%")),
    metavar="PERCENT",
    help="Exit with status 1 if more of the labels than this are inconsistent.",
)
@options.columns
@tracker_options
@mining_options.labeller("Without a data set: only this labeller.")
@mining_options.scope
@mining_options.until
@options.keep_young
@mining_options.rules
@mining_options.with_code
@options.jobs
@options.output
def scan(paths: tuple[str, ...], dataset: tuple[str, ...], fail_above: float | None, **chosen: Any) -> None:
    """Find and explain inconsistent labels: the same code, labelled differently.

    With --dataset, audit that data set against REPO, which may also be a folder with a source tree or
    archive per release. Without it, label REPO with every labeller that applies, and compare them.

    \b
    Example:
      labelkit scan path/to/repository
      labelkit scan path/to/activemq --dataset JIRA-2019/activemq --label RealBug
    """
    # The shell turns `--dataset *.csv` into one value and further arguments.
    more_files = [path for path in paths if dataset and Path(path).is_file()]
    repo, *extra = [path for path in paths if path not in more_files] or ["."]
    if extra:
        raise click.UsageError(f"Got a second REPO, {extra[0]}. Put --dataset before a data set's folder.")
    result = run(labelkit.scan, repo, [*dataset, *more_files] or None, **chosen)
    if fail_above is not None and result.percent_inconsistent > fail_above:
        message = f"{result.percent_inconsistent:.2f}% of the labels are inconsistent, above {fail_above:g}%."
        click.echo(f"Failed: {message}", err=True)
        sys.exit(1)
