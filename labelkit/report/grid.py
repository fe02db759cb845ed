"""The grid of modules by releases: where code stayed the same, and how it was labelled."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby
from typing import NamedTuple

from labelkit.audit.findings import Findings, cause_names
from labelkit.audit.proofs import LabelRow, code_letters, row_keys
from labelkit.report.drawing import SLANT, Drawing, slanted_height
from labelkit.results.charts import INK, MUTED, shortened, text_width

_BUGGY = "#b84a00"
_SAME_CODE, _INCONSISTENT = "#dfe4e8", "#ffd966"
_ROW, _MARK = 24, 16
_FULL_WIDTH = 940
MODULES_SHOWN = 20


class Cell(NamedTuple):
    label: int
    letter: str | None
    inconsistent: bool


class Timeline(NamedTuple):
    module: str
    function: str
    cells: Sequence[Cell | None]
    """One for each release; None where the module has no row."""
    note: str


def timelines(findings: Findings, units: Sequence[Sequence[LabelRow]], labeller: int = 0) -> list[Timeline]:
    """Of the modules with the most inconsistent labels or, where there is none, the most bugs."""
    causes = {key: cause_names(group) for group in findings.groups for key in row_keys(group)}

    def timeline(rows: Sequence[LabelRow], note: str) -> Timeline:
        letters = code_letters(rows)
        # A release may hold two of a module's names. The row at fault is the one to show.
        cells = {
            row.release: Cell(row.labels[labeller], letters.get(row.hash), row[:3] in causes)
            for row in sorted(rows, key=lambda row: row[:3] in causes)
        }
        return Timeline(
            rows[-1].module, rows[-1].function, list(map(cells.get, findings.release_names)), note
        )

    if causes:
        return [timeline(*case) for case in _largest_cases(units, causes)]
    bugs = ((rows, max(row.labels[labeller] for row in rows)) for rows in units)
    most = nlargest(MODULES_SHOWN, bugs, key=lambda pair: pair[1])
    return [timeline(rows, f"up to {count} bugs" * (count > 1)) for rows, count in most if count]


def _largest_cases(
    units: Sequence[Sequence[LabelRow]], causes: dict[tuple[str, str, str], list[str]]
) -> list[tuple[Sequence[LabelRow], str]]:
    """Of each cause in turn, so that a common cause does not crowd out the others."""
    cases = [(rows, own) for rows in units if (own := [causes[r[:3]] for r in rows if r[:3] in causes])]
    turns, taken = [], Counter[str]()
    for rows, own in sorted(cases, key=lambda case: -len(case[1])):
        note = ", ".join(dict.fromkeys(name for names in own for name in names))
        turns.append((taken[note], rows, note))
        taken[note] += 1
    chosen = [(rows, note) for _, rows, note in sorted(turns, key=lambda turn: turn[0])[:MODULES_SHOWN]]
    return sorted(chosen, key=lambda case: (-taken[case[1]], case[1]))


def grid(releases: Sequence[str], timelines: Sequence[Timeline]) -> tuple[str, int]:
    """An `svg` element, and its width."""
    names = [
        shortened(each.function or each.module.replace("\\", "/").rpartition("/")[2], 240)
        for each in timelines
    ]
    left = max(map(text_width, names)) + 16
    right = max(text_width(timeline.note) for timeline in timelines) + 24
    step = min(44, max(_MARK + 6, (_FULL_WIDTH - left - right) / len(releases)))
    drawing = Drawing()
    key_width = _draw_key(
        drawing, any(cell and cell.inconsistent for each in timelines for cell in each.cells)
    )
    top = _name_releases(drawing, releases, left, step)
    for row, timeline in enumerate(timelines):
        y = top + _ROW * (row + 0.5)
        drawing.text(names[row], left - 10, y + 4, "end", tip=timeline.module)
        _draw_timeline(drawing, timeline, left, step, y)
        drawing.text(timeline.note, left + step * len(releases) + 10, y + 4, fill=MUTED)
    # The last release's name slants to the right.
    width = round(max(key_width, left + step * len(releases) + max(right, 50)))
    return drawing.svg(width, top + _ROW * len(timelines) + 4), width


def _draw_key(drawing: Drawing, inconsistent: bool) -> float:
    """Returns its width."""
    key = ["buggy", "clean", "same code (same letter)"] + ["same code, different labels"] * inconsistent
    x = 0.0
    for index, name in enumerate(key):
        if index < 2:
            _mark(drawing, x + 13, 11, buggy=index == 0)
        else:
            _draw_band(drawing, x - 4, 11, 26, inconsistent=index == 3)
        drawing.text(name, x + 28, 15)
        x += 44 + text_width(name)
    return x


def _name_releases(drawing: Drawing, releases: Sequence[str], left: float, step: float) -> float:
    """Returns the height at which the rows start."""
    names = [shortened(release, 100) for release in releases]
    widest = max(map(text_width, names))
    upright = widest + 6 < step
    bottom = 52 if upright else 40 + slanted_height(widest)
    for index, name in enumerate(names):
        x = left + step * (index + 0.5)
        drawing.text(name, x, bottom - 6, "middle" if upright else "start", 0 if upright else SLANT)
    return bottom


def _draw_timeline(drawing: Drawing, timeline: Timeline, left: float, step: float, y: float) -> None:
    start, gap = left, min(6, (step - _MARK) / 4)
    for (letter, inconsistent), run in groupby(
        timeline.cells, lambda cell: cell[1:] if cell else (None, False)
    ):
        width = step * len(list(run))
        if letter and (inconsistent or width > step):
            _draw_band(drawing, start + gap, y, width - 2 * gap, inconsistent)
        start += width
    for index, cell in enumerate(timeline.cells):
        if cell:
            _mark(drawing, left + step * (index + 0.5), y, cell.label > 0, cell.letter or "?")


def _draw_band(drawing: Drawing, x: float, y: float, width: float, inconsistent: bool) -> None:
    outline = {"stroke": INK, "stroke_width": 0.6} if inconsistent else {}
    drawing.box(x, y - 10, width, 20, _INCONSISTENT if inconsistent else _SAME_CODE, rx=10, **outline)


def _mark(drawing: Drawing, x: float, y: float, buggy: bool, letter: str = "") -> None:
    fill, outline, ink = (_BUGGY, _BUGGY, "white") if buggy else ("white", MUTED, INK)
    drawing.add("circle", cx=x, cy=y, r=_MARK / 2 - 0.5, fill=fill, stroke=outline)
    drawing.text(letter, x, y + 3.5, "middle", fill=ink, font_size=10 if len(letter) < 2 else 8)
