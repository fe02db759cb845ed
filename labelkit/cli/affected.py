from typing import Any

import click

import labelkit
from labelkit.cli import mining_options, options
from labelkit.cli.running import run


@click.command(cls=options.WithLists)
@click.argument("repo", default=".")
@click.option("--fix", multiple=True, metavar="REV...", help="The commits that fixed the bugs.")
@mining_options.releases
@mining_options.include_tests
@options.jobs
@options.output
def affected(repo: str, **chosen: Any) -> None:
    """Find the releases and branches that hold the bug which a fix mends.

    It goes by the code, so it sees backports, rollbacks and moved files. It shows version ranges, and the
    branches that still need the fix, with the lines.

    \b
    Example:
      labelkit affected --fix HEAD
      labelkit affected path/to/repository --fix 2ba6c76f -o affected
    """
    run(labelkit.affected, repo, **chosen)
