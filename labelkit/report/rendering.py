"""What a page is made of, and how it becomes one self-contained HTML file."""

import math
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from labelkit.audit.findings import Background, CauseFacts, RowFacts
from labelkit.datasets.tables import Table
from labelkit.results.base import Result
from labelkit.results.charts import svg
from labelkit.runtime.about import VERSION

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_SKIPPED_LINES = 100
_CODE_IN_PROSE = re.compile(r"(`[^`]+`|(?<![\w-])--[a-z][a-z-]*)")
_NUMBER_AS_TEXT = re.compile(r"[<+-]?\d\.\d{3}\*?|\d+/\d+/\d+|[\d.]+%|")

MOST_ENTRIES = 3000
"""In a searchable table. With more, a page is slow to open, and the CSV file serves better."""


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    svg: str
    width: int | None = None
    """Given for a figure that takes the whole width of the page."""


@dataclass(frozen=True)
class Entry:
    """A row of the evidence table."""

    name: str
    rows: Sequence[RowFacts]
    causes: Sequence[CauseFacts]


@dataclass(frozen=True)
class Evidence:
    kind: str
    """What an entry's name is: a group's number, or a count of bugs."""
    entries: Sequence[Entry]
    background: Background


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str = ""
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    evidence: Evidence | None = None
    listing: Table | None = None
    """A long table, shown with a search box."""


@dataclass(frozen=True)
class Page:
    subject: str
    sections: Sequence[Section]
    key_figures: dict[str, str] = field(default_factory=dict)
    """Values by what they count."""


def figures_of(result: Result) -> list[Figure]:
    return [Figure(chart.title, chart.caption, svg(chart.figure)) for chart in result.charts()]


def cut_short(count: int, file: str) -> str:
    """A sentence for a table that cannot show all its rows."""
    return f" These are the first {MOST_ENTRIES:,} of {count:,}; {file} has them all." * (
        count > MOST_ENTRIES
    )


def render_page(result: Result, page: Page) -> str:
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    summary = result.own_summary()
    skipped = {kind: list(_lines(listed)) for kind, listed in summary.get("skipped", {}).items()}
    options = {name: _as_text(value) for name, value in summary.get("options", {}).items()}
    return (
        _environment()
        .get_template("page.html")
        .render(
            result=result,
            page=page,
            finding=[_lead_and_rest(line) for line in result.headline.splitlines()],
            options={name: value for name, value in options.items() if value},
            skipped={kind: lines for kind, lines in skipped.items() if lines},
            most_skipped=_MOST_SKIPPED_LINES,
            version=VERSION,
            style=(_TEMPLATES / "report.css").read_text("utf-8"),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        prose_parts=_CODE_IN_PROSE.split, cell=_cell, kinds=_column_kinds, path_parts=_path_parts
    )
    environment.tests["web_address"] = lambda url: (
        bool(url) and url.lower().startswith(("https://", "http://"))
    )
    return environment


def _lead_and_rest(line: str) -> tuple[str, str]:
    lead, *rest = re.split(r"(?<=[.?]) (?=[A-Z\d])", line, maxsplit=1)
    return lead, "".join(rest)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.3f}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def _column_kinds(table: Table) -> list[str]:
    """Numbers line up on the right, and only long text may wrap."""
    kinds = []
    for index in range(len(table.columns)):
        texts = [row[index] for row in table.rows if isinstance(row[index], str)]
        if index and all(map(_NUMBER_AS_TEXT.fullmatch, texts)):
            kinds.append("number")
        else:
            kinds.append("long" if max(map(len, texts), default=0) > 32 else "")
    return kinds


def _path_parts(path: str) -> list[str]:
    """Each with its separator, after which a line may break."""
    return re.split(r"(?<=[/\\])", path)


def _lines(listed: Any, prefix: str = "") -> Iterator[str]:
    """A summary's nested lists and mappings, as a line for each thing in them."""
    if isinstance(listed, Mapping):
        for key, value in listed.items():
            yield from _lines(value, f"{prefix}{key}: ")
    elif isinstance(listed, list | tuple):
        yield from (prefix + _as_text(item) for item in listed)
    elif listed:
        yield f"{prefix}{listed}"


def _as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_as_text(inner)}" for key, inner in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    return "" if value is None or value is False else "yes" if value is True else str(value)
