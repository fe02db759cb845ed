"""`labelkit szz`."""

from typing import Any

import click

import labelkit
from labelkit.cli import options
from labelkit.cli.running import run
from labelkit.cli.tracker_options import tracker_options
from labelkit.szz.variants import VARIANTS


@click.command(cls=options.WithLists)
@click.argument("repo", required=False)
@click.option("--fix", multiple=True, metavar="REV...", help="The commits that fixed the bugs.")
@click.option(
    "--fixes",
    type=click.Path(),
    metavar="FILE",
    help="A table with a `commit` column, or JSON in PySZZ's format.",
)
@click.option("--repos", type=click.Path(), metavar="DIR", help="The folder of clones, as OWNER/NAME.")
@click.option(
    "--variant",
    type=click.Choice(list(VARIANTS), case_sensitive=False),
    default="ranked",
    show_default=True,
    help="b: git blame. ag: past comments and layout. ma: also past merges and copies. "
    "ra: also past refactorings. r, l: the latest or largest of ma. ranked: the likeliest one.",
)
@click.option(
    "--ignore-named", is_flag=True, help="Do not use a commit that the fix's message or issue names."
)
@tracker_options
@options.jobs
@options.output
def szz(repo: str | None, **settings: Any) -> None:
    """Find the commits that introduced each bug.

    REPO is a work tree, a bare repository or a git URL. It defaults to the current folder.

    \b
    Example:
      labelkit szz --fix HEAD
      labelkit szz --fixes fixes.json --repos clones --variant ma
    """
    run(labelkit.szz, repo, **settings)
