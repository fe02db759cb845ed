from typing import Any

import click

import labelkit
from labelkit.cli import options
from labelkit.cli.running import run


@click.command()
@click.argument("out", type=click.Path())
@click.argument("module")
@click.option("--release", metavar="NAME", help="The release to prove. By default, the last buggy one.")
@options.repo_for_code
@options.printing
def explain(out: str, module: str, **chosen: Any) -> None:
    """Show one module's labels across releases, and the proof of one of them.

    OUT is an output folder of mine or scan. MODULE is a path or a class name, or its ending. Where rows are
    functions, it may also be FUNCTION or PATH::FUNCTION. Where they are commits, it is a commit's id.

    \b
    Example:
      labelkit explain labelkit-out/tika-scan XPathParser.java
    """
    run(labelkit.explain, out, module, **chosen)
