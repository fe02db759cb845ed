"""The grid of modules by releases: where code stayed the same, and how it was labelled."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from labelkit.audit.explanation import code_letter
from labelkit.audit.findings import Background, Findings, cause_names
from labelkit.results.charts import FONT_SIZE, FONTS, INK, MUTED, printable, shortened, text_width

_BUGGY = "#b84a00"
_SAME_CODE, _INCONSISTENT = "#dfe4e8", "#ffd966"
_ROW, _MARK = 24, 16
_FULL_WIDTH = 940
MODULES_SHOWN = 20

LabelledRow = tuple[str, str, int, str | None]
"""Release, module, label and code hash."""


@dataclass(frozen=True)
class Cell:
    module: str
    label: int
    code: str | None
    inconsistent: bool


@dataclass(frozen=True)
class Timeline:
    name: str
    cells: Sequence[Cell | None]
    """One for each release; None where the module has no row."""
    note: str


def grid(releases: Sequence[str], timelines: Sequence[Timeline]) -> tuple[str, int]:
    """An `svg` element, and its width."""
    names = [shortened(timeline.name.replace("\\", "/").rpartition("/")[2], 200) for timeline in timelines]
    left = max(map(text_width, names)) + 16
    right = max(text_width(timeline.note) for timeline in timelines) + 24
    step = min(44, max(_MARK + 6, (_FULL_WIDTH - left - right) / len(releases)))
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", fill=INK)
    svg.set("style", f"font: {FONT_SIZE}px {', '.join(FONTS)}, sans-serif")
    key_width = _draw_key(svg, any(cell and cell.inconsistent for each in timelines for cell in each.cells))
    top = _name_releases(svg, releases, left, step)
    for row, timeline in enumerate(timelines):
        y = top + _ROW * (row + 0.5)
        _add(svg, "text", names[row], timeline.name, x=left - 10, y=y + 4, text_anchor="end")
        _draw_timeline(svg, releases, timeline, left, step, y)
        _add(svg, "text", timeline.note, x=left + step * len(releases) + 10, y=y + 4, fill=MUTED)
    # The last release's name slants to the right.
    width = math.ceil(max(key_width, left + step * len(releases) + max(right, 50)))
    height = math.ceil(top + _ROW * len(timelines) + 4)
    svg.attrib.update(width=str(width), height=str(height), viewBox=f"0 0 {width} {height}")
    return tostring(svg, encoding="unicode"), width


def _add(svg: Element, tag: str, text: str = "", tip: str = "", **attributes: Any) -> None:
    element = SubElement(svg, tag)
    element.text = text
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else str(value))
    if tip:
        SubElement(element, "title").text = printable(tip)


def _draw_key(svg: Element, inconsistent: bool) -> float:
    """Returns its width."""
    key = ["buggy", "clean", "same code (same letter)"] + ["same code, different labels"] * inconsistent
    x = 0.0
    for index, name in enumerate(key):
        if index < 2:
            _mark(svg, x + 13, 10, buggy=index == 0)
        else:
            _draw_band(svg, x - 4, 10, 26, inconsistent=index == 3)
        _add(svg, "text", name, x=x + 28, y=14)
        x += 44 + text_width(name)
    return x


def _name_releases(svg: Element, releases: Sequence[str], left: float, step: float) -> float:
    """Returns the height at which the rows start."""
    names = [shortened(release, 100) for release in releases]
    widest = max(map(text_width, names))
    upright = widest + 6 < step
    bottom = 52 if upright else 40 + math.sin(math.radians(60)) * widest
    for index, name in enumerate(names):
        x, y = left + step * (index + 0.5), bottom - 6
        place = {"text_anchor": "middle"} if upright else {"transform": f"rotate(-60 {x:.1f} {y:.1f})"}
        _add(svg, "text", name, x=x, y=y, **place)
    return bottom


def _draw_timeline(
    svg: Element, releases: Sequence[str], timeline: Timeline, left: float, step: float, y: float
) -> None:
    start, gap = left, min(6, (step - _MARK) / 4)
    runs = groupby(timeline.cells, lambda cell: (cell.code, cell.inconsistent) if cell else (None, False))
    for (code, inconsistent), run in runs:
        width = step * len(list(run))
        if code and (inconsistent or width > step):
            _draw_band(svg, start + gap, y, width - 2 * gap, inconsistent)
        start += width
    codes = list(dict.fromkeys(cell.code for cell in timeline.cells if cell and cell.code))
    for index, cell in enumerate(timeline.cells):
        if cell:
            letter = code_letter(codes.index(cell.code)) if cell.code else "?"
            tip = f"{releases[index]}: {'buggy' if cell.label else 'clean'}"
            _mark(svg, left + step * (index + 0.5), y, cell.label > 0, letter, tip)


def _draw_band(svg: Element, x: float, y: float, width: float, inconsistent: bool) -> None:
    fill = _INCONSISTENT if inconsistent else _SAME_CODE
    _add(svg, "rect", x=x, y=y - 10, width=width, height=20, rx=10, fill=fill)


def _mark(svg: Element, x: float, y: float, buggy: bool, letter: str = "", tip: str = "") -> None:
    fill, outline, ink = (_BUGGY, _BUGGY, "white") if buggy else ("white", MUTED, INK)
    _add(svg, "circle", tip=tip, cx=x, cy=y, r=_MARK / 2 - 0.5, fill=fill, stroke=outline)
    if letter:
        _add(
            svg,
            "text",
            letter,
            x=x,
            y=y + 3.5,
            text_anchor="middle",
            fill=ink,
            font_size=10,
            pointer_events="none",
        )


def timelines(findings: Findings, background: Background, rows: Iterable[LabelledRow]) -> list[Timeline]:
    """Of the modules with the most inconsistent labels or, where there is none, the most bugs."""
    first_name = {name: names[0] for names in background.moved for name in names}
    named = [(first_name.get(row[1], row[1]), row) for row in rows]
    notes = _by_cause(findings, first_name) if findings.groups else _by_bugs(named)
    inconsistent = {(row["release"], row["module"]) for group in findings.groups for row in group["rows"]}
    cells: dict[str, dict[str, Cell]] = {name: {} for name in notes}
    for name, (release, module, label, code) in named:
        # A release may hold two of a module's names. The row at fault is the one to show.
        if name in cells and (release not in cells[name] or (release, module) in inconsistent):
            cells[name][release] = Cell(module, label, code, (release, module) in inconsistent)
    return [
        Timeline(
            name=list(cells[name].values())[-1].module,
            cells=[cells[name].get(release["release"]) for release in findings.releases],
            note=note,
        )
        for name, note in notes.items()
    ]


def _by_cause(findings: Findings, first_name: dict[str, str]) -> dict[str, str]:
    """The largest cases of each cause in turn, so that a common cause does not crowd out the others."""
    sizes: Counter[str] = Counter()
    causes: dict[str, dict[str, None]] = {}
    for group in findings.groups:
        module = group["rows"][0]["module"]
        name = first_name.get(module, module)
        sizes[name] += len(group["rows"])
        causes.setdefault(name, {}).update(dict.fromkeys(cause_names(group)))
    notes = {name: ", ".join(causes[name]) for name in sizes}
    turns, taken = {}, Counter[str]()
    for name, _ in sizes.most_common():
        turns[name] = taken[notes[name]]
        taken[notes[name]] += 1
    chosen = sorted(turns, key=turns.__getitem__)[:MODULES_SHOWN]
    return {name: notes[name] for name in sorted(chosen, key=lambda name: (-taken[notes[name]], notes[name]))}


def _by_bugs(named: list[tuple[str, LabelledRow]]) -> dict[str, str]:
    most: Counter[str] = Counter()
    for name, (_, _, label, _) in named:
        if label > most[name]:
            most[name] = label
    return {name: f"up to {bugs} bugs" if bugs > 1 else "" for name, bugs in most.most_common(MODULES_SHOWN)}
