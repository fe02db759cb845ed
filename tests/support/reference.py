"""docs/commands.md, from the commands' own help. Run this module to rewrite it."""

from collections import defaultdict
from pathlib import Path

import click

from labelkit.cli import main

PAGE = Path(__file__).parents[2] / "docs/commands.md"
_OPENING = """\
# Command reference

`REPO` is a work tree, a bare repository or a git URL, and defaults to the current folder. `DATASET` is \
[files, a folder or an output folder](datasets.md). [formats.md](formats.md) lists the output files \
and exit statuses. Options that several commands take are [listed once](#shared-options), at the end.

`LABELKIT_CACHE` moves the caches and clones from the user's cache folder, \
and `LABELKIT_CACHE_GB` limits them. \
[trackers.md](trackers.md#addresses-and-credentials) lists the variables for servers and tokens.

## Shell completion

Add the line for your shell to its start-up file.

```sh
eval "$(_LABELKIT_COMPLETE=bash_source labelkit)"   # ~/.bashrc
eval "$(_LABELKIT_COMPLETE=zsh_source labelkit)"    # ~/.zshrc
_LABELKIT_COMPLETE=fish_source labelkit | source    # ~/.config/fish/config.fish
```
"""


def commands():
    context = click.Context(main)
    return {name: main.get_command(context, name) for name in main.list_commands(context)}


def options_of(command):
    """Each option's flags and help, as `--help` prints them."""
    context = click.Context(command)
    return [option.get_help_record(context) for option in command.params if isinstance(option, click.Option)]


def reference():
    takers = defaultdict(list)
    for name, command in commands().items():
        for option in options_of(command):
            takers[option].append(name)
    shared = defaultdict(list)
    for option, names in takers.items():
        if len(names) > 1:
            shared[tuple(names)].append(option)
    parts = [_OPENING]
    for name, command in commands().items():
        context, text = click.Context(command, info_name=f"labelkit {name}"), click.HelpFormatter(width=110)
        command.format_usage(context, text)
        command.format_help_text(context, text)
        if own := [option for option in options_of(command) if takers[option] == [name]]:
            with text.section("Options"):
                text.write_dl(own)
        parts.append(f"## {name}\n\n{_block(text)}")
    parts.append("## Shared options\n")
    for names, options in sorted(shared.items(), key=lambda group: -len(group[0])):
        text, rest = click.HelpFormatter(width=110), [name for name in commands() if name not in names]
        text.write_dl(options)
        whose = ", ".join(names) if len(rest) > 3 else "all" + f" but {', '.join(rest)}" * bool(rest)
        parts.append(f"For {whose}:\n\n{_block(text)}")
    return "\n".join(parts)


def _block(text):
    return f"```text\n{text.getvalue()}```\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
