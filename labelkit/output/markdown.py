"""Users' text in Markdown, where it must stay text."""

import re

_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&#!$]|(?<=\w):(?=//)|(?<=www)\.")


def as_text(text: object) -> str:
    """On one line, and with no markup, link or mention."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return _SYNTAX.sub(r"\\\g<0>", plain).replace("@", "@&#8203;")


def as_code(text: str) -> str:
    """A block, in a fence that is longer than any that it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
