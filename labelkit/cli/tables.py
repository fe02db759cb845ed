"""Tables that fit the terminal. Prose is wrapped, and a path is never broken."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

_GAP = "  "
_BELOW = "    "
_NARROWEST_PROSE = 24


def table_lines(rows: Sequence[Sequence[str]], numeric: Sequence[bool], width: int) -> Iterator[str]:
    """The first row is the header. The widest columns go below each row, until the others fit."""
    columns = [[line for cell in column for line in cell.split("\n")] for column in zip(*rows, strict=True)]
    widths = {at: max(map(cell_len, column)) for at, column in enumerate(columns)}
    longest_word = [
        max((cell_len(word) for line in column for word in line.split()), default=0) for column in columns
    ]
    least = {at: min(own, max(_NARROWEST_PROSE, longest_word[at])) for at, own in widths.items()}

    def spare(widths: dict[int, int]) -> int:
        return width - sum(widths.values()) - len(_GAP) * (len(widths) - 1)

    while len(least) > 1 and spare(least) < 0:
        del least[max(least, key=lambda at: (widths[at], at))]
    kept, below = dict(least), [at for at in widths if at not in least]
    for at in sorted(kept, key=widths.__getitem__):
        kept[at] = min(widths[at], kept[at] + spare(kept))
    for number, row in enumerate(rows):
        cells = {at: wrapped(row[at], own) for at, own in kept.items()}
        for line in range(max(map(len, cells.values()))):
            texts = ((at, "".join(cell[line : line + 1])) for at, cell in cells.items())
            yield _GAP.join(_padded(text, kept[at], numeric[at]) for at, text in texts).rstrip()
        for at in below if number else ():
            # A path or a sentence speaks for itself, and a number needs its column's name.
            text = f"{rows[0][at]}: {row[at]}" if row[at] and widths[at] < _NARROWEST_PROSE else row[at]
            yield from (_BELOW + line for line in wrapped(text, width - len(_BELOW)) if line)
        if not number:
            yield "─" * (width if below else width - spare(kept))


def wrapped(text: str, width: int) -> list[str]:
    """A path that is too long loses folders from its middle."""
    lines = []
    for line in text.split("\n"):
        if cell_len(line) > width:
            line = " ".join(_shortened(word, width) for word in line.split(" "))
        fits = cell_len(line) <= width
        lines += [line] if fits else at_spaces(line, width)
    return lines or [""]


def at_spaces(line: str, width: int) -> list[str]:
    return textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)


def _shortened(path: str, width: int) -> str:
    first, *rest = re.split(r"(?=[/\\])", path)
    forms = [f"{first}{rest[0][0]}…{''.join(rest[cut:])}" for cut in range(1, len(rest))]
    shortest = f"…{rest[-1]}" if rest else path
    return next((form for form in (path, *forms) if cell_len(form) <= width), shortest)


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding
