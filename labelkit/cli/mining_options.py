"""The options that say which releases and files to label, and how."""

from typing import Any

import click

from labelkit.cli.options import Decorator, comma_list, own_code, together
from labelkit.mining.labellers.registry import FORMATS, LABELLERS, LEVELS

labeller_name = click.Choice(list(LABELLERS), case_sensitive=False)


def labeller(help: str, **settings: Any) -> Decorator:
    def chosen(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
        return (
            own_code(value)
            if value is None or ":" in value
            else labeller_name.convert(value, option, context)
        )

    return click.option(
        "--labeller",
        metavar=f"[{'|'.join(LABELLERS)}]",
        callback=chosen,
        shell_complete=lambda context, option, start: labeller_name.shell_complete(context, option, start),
        help=f"{help} Your own is package.module:function.",
        **settings,
    )


def _revisions(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    revisions = {}
    for value in values:
        name, _, revision = value.partition("=")
        if not (name and revision):
            raise click.BadParameter(f"`{value}` is not NAME=REV, as in 1.9=1.9-rc2.")
        revisions[name] = revision
    return revisions


releases = together(
    click.option(
        "--releases", metavar="A,B,...", callback=comma_list, help="Only these releases.  [default: all]"
    ),
    click.option(
        "--release",
        metavar="NAME=REV",
        multiple=True,
        callback=_revisions,
        help="The tag, branch or commit of a release. Repeatable.",
    ),
    click.option("--tags", metavar="GLOB", help="The series of tags that are the releases, as in 'sdk/v*'."),
)
include_tests = click.option("--include-tests", is_flag=True, help="Take test files too.")
scope = together(
    click.option(
        "--fixes",
        type=click.Path(),
        metavar="FILE",
        help="Exactly these fixes: a table with a commit column and, if wanted, an issue column.",
    ),
    releases,
    click.option(
        "--every",
        metavar="LENGTH",
        help="Take the main line's state at this interval, such as 6m, as the releases.",
    ),
    click.option(
        "--include",
        metavar="GLOB",
        multiple=True,
        help="Only these paths get rows, as in .gitignore. Name a folder of examples or the like to get "
        "rows for it. Repeatable.",
    ),
    click.option("--exclude", metavar="GLOB", multiple=True, help="These paths get no rows. Repeatable."),
    include_tests,
)
until = click.option("--until", metavar="YYYY-MM-DD", help="Use only what was known on this day.")
with_code = click.option(
    "--with-code", is_flag=True, help="Add each row's source text, and the faulty lines to the report."
)
rows = together(
    click.option(
        "--level",
        type=click.Choice(LEVELS, case_sensitive=False),
        default="file",
        show_default=True,
        help="What a row is.",
    ),
    with_code,
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        default="csv",
        show_default=True,
        help="The format of the data files.",
    ),
)
rules = together(
    click.option(
        "--window",
        metavar="LENGTH",
        default="6m",
        show_default=True,
        help="For time-window: a length such as 90d or 1y, or `next` for until the next release.",
    ),
    click.option(
        "--affected",
        type=click.Choice(["earliest", "listed", "range"], case_sensitive=False),
        default="earliest",
        show_default=True,
        help="For affected-version: which of an issue's releases are buggy.",
    ),
)
