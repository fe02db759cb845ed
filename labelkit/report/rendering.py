"""What a page is made of, and how it becomes one self-contained HTML file."""

import math
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from labelkit.datasets.tables import Table
from labelkit.report.drawing import chart_svg
from labelkit.report.terms import TERMS
from labelkit.results.base import Result
from labelkit.runtime.about import VERSION

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_SKIPPED_LINES = 100
_CODE_IN_PROSE = re.compile(r"(`[^`]+`|(?<![\w-])--[a-z][a-z-]*)")
_TEXT_IN_SVG = re.compile(r">([^<]+)</text>")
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


class Check(NamedTuple):
    """One thing that decides how far a result can be trusted."""

    topic: str
    finding: str
    advice: str = ""
    doubt: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str = ""
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    listing: Table | None = None
    """A long table, shown with a search box."""
    checks: Sequence[Check] = ()
    """They take the place of the result's warnings."""
    command: str = ""
    links: Mapping[str, str] = field(default_factory=dict)
    """Paths in the output folder, by the text of their links."""
    explorer: str = ""
    budget: str = ""
    """Both are data for the page's own scripts."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """Meanings to give besides those that `TERMS` has for the names in the tables and figures."""


@dataclass(frozen=True)
class Page:
    subject: str
    sections: Sequence[Section]
    key_figures: dict[str, str] = field(default_factory=dict)
    """Values by what they count."""
    scripts: Sequence[str] = ()
    """The names of its own scripts in `templates/`, each with the style sheet of that name, if any."""


def figures_of(result: Result) -> list[Figure]:
    return [Figure(chart.title, chart.caption, chart_svg(chart)) for chart in result.charts()]


def cut_short(count: int, file: str) -> str:
    """A sentence for a table that cannot show all its rows."""
    return f" These are the first {MOST_ENTRIES:,} of {count:,}; {file} has them all." * (
        count > MOST_ENTRIES
    )


def render_page(result: Result, page: Page) -> str:
    summary = result.own_summary()
    skipped = {kind: list(_lines(listed)) for kind, listed in summary.get("skipped", {}).items()}
    options = {name: _as_text(value) for name, value in summary.get("options", {}).items()}
    return render_template(
        "page.html",
        ["tables", "figures", *page.scripts],
        page.scripts,
        result=result,
        page=page,
        finding=[_lead_and_rest(line) for line in result.headline.splitlines()],
        warnings=[] if any(section.checks for section in page.sections) else result.warnings,
        terms_by_section=list(_terms(page.sections)),
        options={name: value for name, value in options.items() if value},
        skipped={kind: lines for kind, lines in skipped.items() if lines},
        most_skipped=_MOST_SKIPPED_LINES,
        version=VERSION,
    )


def render_template(name: str, scripts: Sequence[str], styles: Sequence[str], **values: Any) -> str:
    """With these scripts and style sheets of `templates/`, after those that every page has."""
    script, style = _joined(["common", *scripts], "js"), _joined(["report", *styles], "css")
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    return (
        _environment()
        .get_template(name)
        .render(style=style, script=script, script_hash=script_hash, **values)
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
        prose_parts=_CODE_IN_PROSE.split,
        cell=_cell,
        kinds=_column_kinds,
        folder_and_name=_folder_and_name,
        anchor=lambda title: "-".join(re.findall(r"\w+", title.lower())),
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
        if table.columns[index] == "module":
            kinds.append("module")
        elif (index or not texts) and all(map(_NUMBER_AS_TEXT.fullmatch, texts)):
            kinds.append("number")
        else:
            kinds.append("long" if max(map(len, texts), default=0) > 32 else "")
    return kinds


def _folder_and_name(path: str) -> tuple[str, str]:
    name = re.split(r"[/\\]", path)[-1]
    return path.removesuffix(name), name


def _terms(sections: Sequence[Section]) -> Iterator[tuple[dict[str, str], bool]]:
    """For each section, the meanings of its terms, and whether any is new on the page."""
    seen: set[str] = set()
    for section in sections:
        tables = filter(None, [*section.tables, section.listing])
        texts = [text for figure in section.figures for text in _TEXT_IN_SVG.findall(figure.svg)]
        texts += [cell for table in tables for row in (table.columns, *table.rows) for cell in row]
        names = (name.strip() for text in dict.fromkeys(texts) for name in re.split("[,:]", str(text)))
        meanings = {name: TERMS[name] for name in names if name in TERMS} | dict(section.terms)
        yield meanings, not seen >= meanings.keys()
        seen |= meanings.keys()


def _joined(names: Sequence[str], suffix: str) -> str:
    files = (_TEMPLATES / f"{name}.{suffix}" for name in names)
    return "\n".join(file.read_text("utf-8") for file in files if file.exists())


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
