"""SVG drawn directly: the shapes, and the charts of bars and columns."""

import math
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from labelkit.results.charts import (
    FONT_SIZE,
    FONTS,
    INK,
    MUTED,
    RULE,
    WIDTH,
    Bars,
    Chart,
    Columns,
    printable,
    shortened,
    svg,
    text_width,
)

SLANT = 60
_BAR, _PLOT_HEIGHT, _LINE = 15, 190, 17


class Drawing:
    def __init__(self) -> None:
        self._svg = Element("svg", xmlns="http://www.w3.org/2000/svg", fill=INK)
        self._svg.set("style", f"font: {FONT_SIZE}px {', '.join(FONTS)}, sans-serif")

    def add(self, tag: str, text: str = "", tip: str = "", **attributes: Any) -> None:
        element = SubElement(self._svg, tag)
        element.text = printable(text)
        for name, value in attributes.items():
            element.set(name.replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else str(value))
        if tip:
            SubElement(element, "title").text = printable(tip)

    def text(self, text: str, x: float, y: float, anchor: str = "start", turn: int = 0, **rest: Any) -> None:
        """`turn` is in degrees, anticlockwise."""
        if turn:
            rest["transform"] = f"rotate({-turn} {x:.1f} {y:.1f})"
        if text:
            self.add("text", text, x=x, y=y, text_anchor=anchor, **rest)

    def box(self, x: float, y: float, width: float, height: float, fill: str, **rest: Any) -> None:
        if width and height:
            self.add("rect", x=x, y=y, width=width, height=height, fill=fill, **rest)

    def svg(self, width: float, height: float) -> str:
        width, height = math.ceil(width), math.ceil(height)
        self._svg.attrib.update(width=str(width), height=str(height), viewBox=f"0 0 {width} {height}")
        return tostring(self._svg, encoding="unicode")


def chart_svg(chart: Chart) -> str:
    if isinstance(chart.plot, Columns):
        return _columns(chart.plot)
    return _bars(chart.plot) if isinstance(chart.plot, Bars) else svg(chart.plot)


def slanted_height(width: float) -> float:
    return math.sin(math.radians(SLANT)) * width


def _bars(plot: Bars) -> str:
    drawing = Drawing()
    top = _legend(drawing, plot)
    names = [shortened(name, 210) for name in plot.categories]
    largest = max((value or 0 for values in plot.series.values() for value in values), default=0)
    ticks = _ticks(largest, plot.shares)
    left, row = max(map(text_width, names)) + 10, 14 + _BAR * len(plot.series)
    length = WIDTH - left - 12 - max(text_width(plot.written(largest)), 34)
    scale, bottom = length / ticks[-1], top + row * len(names)
    crowded = text_width(plot.written(ticks[-1])) + 8 > length / (len(ticks) - 1)
    for tick in ticks[:: 1 + crowded]:
        drawing.box(left + tick * scale - 0.5, top, 1, bottom - top, RULE if tick else MUTED)
        drawing.text(plot.written(tick), left + tick * scale, bottom + 14, "middle", fill=MUTED)
    for place, name in enumerate(names):
        drawing.text(name, left - 7, top + row * (place + 0.5) + 4, "end")
        for index, values in enumerate(plot.series.values()):
            y, width = top + row * place + 7 + _BAR * index, (values[place] or 0) * scale
            drawing.box(left, y, width, _BAR - 1, plot.colour(index))
            drawing.text(plot.written(values[place]), left + width + 4, y + 11)
    drawing.text(plot.title, left + length / 2, bottom + 31, "middle")
    return drawing.svg(WIDTH, bottom + 37)


def _columns(plot: Columns) -> str:
    drawing = Drawing()
    top = _legend(drawing, plot) + 12
    ticks, (names, slanted) = _ticks(max(plot.totals), plot.shares), plot.names()
    left, bottom = max(56, 28 + max(text_width(plot.written(tick)) for tick in ticks)), top + _PLOT_HEIGHT
    step, scale = (WIDTH - left - 6) / len(plot.categories), _PLOT_HEIGHT / ticks[-1]
    for tick in ticks:
        drawing.box(left, bottom - tick * scale, WIDTH - left - 6, 1, RULE if tick else MUTED)
        drawing.text(plot.written(tick), left - 6, bottom - tick * scale + 4, "end", fill=MUTED)
    for heights, starts, colour in plot.stacked():
        for place, (height, start) in enumerate(zip(heights, starts, strict=True)):
            y = bottom - (start + height) * scale
            drawing.box(left + step * (place + 0.14), y, step * 0.72, height * scale, colour)
    for place, (total, written) in enumerate(zip(plot.totals, plot.written_totals(), strict=True)):
        drawing.text(written, left + step * (place + 0.5), bottom - total * scale - 4, "middle")
    for place, name in names.items():
        x = left + step * (place + 0.5)
        if slanted:
            drawing.text(name, x + 3, bottom + 9, "end", SLANT, fill=MUTED)
        else:
            drawing.text(name, x, bottom + 15, "middle", fill=MUTED)
    below = bottom + (12 + slanted_height(max(map(text_width, names.values()))) if slanted else 17)
    drawing.text(plot.across, (left + WIDTH) / 2, below + 15, "middle")
    drawing.text(plot.title, 12, top + _PLOT_HEIGHT / 2, "middle", 90)
    return drawing.svg(WIDTH, below + 21)


def _legend(drawing: Drawing, plot: Bars) -> float:
    """Returns the height at which the plot starts."""
    if len(plot.series) < 2:
        return 4
    x, y = 2.0, 4
    for index, name in enumerate(shortened(name, 300) for name in plot.series):
        if x + 18 + text_width(name) > WIDTH:
            x, y = 2.0, y + _LINE
        drawing.box(x, y, 11, 11, plot.colour(index))
        drawing.text(name, x + 16, y + 10)
        x += 32 + text_width(name)
    return y + _LINE + 4


def _ticks(largest: float, shares: bool) -> Sequence[float]:
    """Up to six round steps, from 0 to the largest value or beyond."""
    largest = largest or 1
    unit = 10.0 ** math.floor(math.log10(largest / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 6 * unit * factor >= largest)
    step = max(step, 0.001 if shares else 1)
    return [step * index for index in range(1 + max(1, math.ceil(round(largest / step, 6))))]
