import sys
from typing import Any

import click

import labelkit
from labelkit.cli import mining_options, options
from labelkit.cli.running import run
from labelkit.cli.tracker_options import tracker_options


@click.command()
@click.argument("repo", default=".", type=click.Path())
@click.option(
    "--rev",
    metavar="REV",
    help="Rank this tag, branch or commit, and use nothing later. With BASE..HEAD, score that "
    "change.  [default: HEAD]",
)
@click.option(
    "--fail-above", metavar="P", type=float, help="Exit with 1 if a change's risk is above this, as in 0.4."
)
@click.option(
    "--budget",
    metavar="SIZE",
    default="20%",
    show_default=True,
    help="How much can be reviewed: a share of the code, or a number of lines.",
)
@click.option(
    "--level",
    type=click.Choice(["method", "file"], case_sensitive=False),
    help="What is ranked.  [default: method, or the level of --train]",
)
@click.option("--backtest", is_flag=True, help="Measure how the list would have done on earlier releases.")
@click.option(
    "--train",
    metavar="DATASET",
    type=click.Path(),
    multiple=True,
    help="Learn from this data set instead of the repository's earlier releases. Repeatable.",
)
@options.columns
@tracker_options
@mining_options.scope
@mining_options.until
@options.use_young
@options.seed
@options.jobs
@options.output
def predict(repo: str, train: tuple[str, ...], **chosen: Any) -> None:
    """Rank a repository's functions or files for review, with the reasons for each.

    The model learns from the repository's earlier releases, or from --train. With nothing to learn from,
    it gives no probabilities, and says so.

    \b
    Example:
      labelkit predict --backtest
      labelkit predict . --issues export.csv --rev v2.1 --budget 3000
      labelkit predict . --rev origin/main..HEAD --fail-above 0.4
      labelkit predict . --train labelkit-out/shiro-mine
    """
    result = run(labelkit.predict, repo, train=train or None, **chosen)
    if getattr(result, "fails", False):
        sys.exit(1)
