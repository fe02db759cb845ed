"""The options that say where the issues are, as the trackers declare them."""

from typing import Any

import click

from labelkit.cli.options import comma_list, together
from labelkit.trackers.registry import OPTIONS

_PARSING: dict[str, dict[str, Any]] = {
    "text": {},
    "names": {"callback": comma_list},
    "flag": {"is_flag": True},
    "files": {"type": click.Path(), "multiple": True},
}

tracker_options = together(
    *(click.option(o.flag, metavar=o.metavar or None, help=o.help, **_PARSING[o.takes]) for o in OPTIONS)
)
