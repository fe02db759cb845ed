"""docs/commands.md, from the commands' own help. Run this module to rewrite it."""

from pathlib import Path

import click

from labelkit.cli import main

PAGE = Path(__file__).parents[2] / "docs/commands.md"
_OPENING = """\
# Command reference

`REPO` is a work tree, a bare repository or a git URL, and defaults to the current folder. `DATASET` is \
[files, a folder or an output folder](datasets.md). [formats.md](formats.md) lists the output files \
and exit statuses.

| Environment variable | Meaning |
|---|---|
| `LABELKIT_CACHE` | Where caches and clones live, instead of the user's cache folder |
| `JIRA_URL`, `JIRA_TOKEN`, `JIRA_EMAIL`, `GITHUB_TOKEN`, `GITHUB_API_URL` | See [trackers.md](trackers.md) |
| `GITLAB_TOKEN`, `GITLAB_HOST` | See [trackers.md](trackers.md) |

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


def reference():
    parts = [_OPENING]
    for name, command in commands().items():
        context = click.Context(
            command, info_name=f"labelkit {name}", terminal_width=110, max_content_width=110
        )
        parts.append(f"## {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference())
