import sys
from typing import Any

import click

import labelkit
from labelkit.cli import mining_options, options
from labelkit.cli.running import run
from labelkit.cli.tracker_options import tracker_options
from labelkit.trackers.registry import PROJECT_KEYWORDS

_OF_ONE_PROJECT = (*PROJECT_KEYWORDS, "project")


@click.command(cls=options.WithLists)
@click.argument("repo", required=False, type=click.Path())
@click.option(
    "--corpus",
    type=click.Path(),
    metavar="FILE",
    help="Mine each project of this CSV file: repository, tracker, project key, releases.",
)
@tracker_options
@mining_options.labeller("How to label.", default="content", show_default=True)
@mining_options.rows
@mining_options.scope
@mining_options.until
@options.keep_young
@mining_options.rules
@click.option(
    "--project", metavar="NAME", help="The name in the output's files.  [default: the repository's]"
)
@click.option(
    "--ratings",
    multiple=True,
    type=click.Path(),
    metavar="FILE...",
    help="Apply ratings from validate.",
)
@options.jobs
@options.scheduler
@options.output
def mine(repo: str | None, corpus: str | None, scheduler: str | None, **chosen: Any) -> None:
    """Build a labelled defect data set from a repository and its issues.

    REPO is a work tree, a bare repository or a git URL, by default the current folder. With no tracker,
    fixes come from commit messages.

    With --corpus, each project gets a folder, and the same command again does only what is missing.
    The exit status is 1 if a project failed.

    \b
    Example:
      labelkit mine https://github.com/apache/shiro --jira-project SHIRO
      labelkit mine . --issues export.csv --releases 1.0,1.1,2.0 -o data
      labelkit mine --corpus projects.csv -o corpus
    """
    if corpus is not None:
        _mine_corpus(corpus, repo, scheduler=scheduler, **chosen)
    elif scheduler:
        raise click.UsageError("--scheduler shares out whole projects. List them in a file for --corpus.")
    else:
        run(labelkit.mine, repo or ".", **chosen)


def _mine_corpus(corpus: str, repo: str | None, **chosen: Any) -> None:
    if chosen.pop("ratings"):
        raise click.UsageError("--ratings is about one project's labels. Mine that project on its own.")
    misplaced = ["REPO"] if repo else []
    misplaced += [f"--{name.replace('_', '-')}" for name in _OF_ONE_PROJECT if chosen.pop(name)]
    if misplaced:
        raise click.UsageError(f"{misplaced[0]} is about one project. With --corpus, put it in its row.")
    result = run(labelkit.mine_corpus, corpus, **chosen)
    if result.kept and not chosen["quiet"]:
        click.echo(f"Note: Projects that an earlier run had finished: {len(result.kept):,}.", err=True)
    for project, cause in result.failed.items():
        click.echo(f"Failed: {project}: {''.join(c if c.isprintable() else ' ' for c in cause)}", err=True)
    if result.failed:
        sys.exit(1)
