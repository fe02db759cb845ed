"""Charts, and their matplotlib figures.

Bars and columns are only described here. A report draws them itself, since importing matplotlib would take
longer than all the rest of the page.
"""

import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under every common kind of colour blindness.
BLUE, VERMILION, SKY, INK = "#0072b2", "#d55e00", "#56b4e9", "#1d2329"
MUTED, RULE = "#5b6670", "#e1e5e9"
_COLOURS = (BLUE, VERMILION, "#009e73", "#e69f00", "#cc79a7", SKY, INK)
_DASHES = ("-", "--", ":", "-.")

# Text is measured in the first font, which matplotlib ships. It is the widest, so text fits in the others.
FONTS = ("DejaVu Sans", "Helvetica", "Arial")
FONT_SIZE = 11
WIDTH = 460  # In points, which a report shows as pixels: one column of a paper, or a phone.
_STYLE = {
    "font.sans-serif": FONTS,
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "labelkit",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
}
_WIDTHS = {
    **dict.fromkeys(map(chr, range(0x530)), 0.64),
    **dict.fromkeys(map(chr, [*range(65, 91), *range(0xC0, 0xDF), *range(0x400, 0x430)]), 0.79),
    **dict.fromkeys(" ',./:;IJ\\ijl|", 0.34),
    **dict.fromkeys("!()-[]frt", 0.42),
    **dict.fromkeys("#%&+<=>@MW^mw~", 1.0),
}
"""Of the font's size, at most. Other characters are as wide as they are high."""
_NOT_IN_XML = dict.fromkeys([*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], " ")

Point = tuple[float, float]
Series = Mapping[str, Sequence[float | None]]
"""By name, a value for each category."""


@contextmanager
def _styled() -> Iterator[None]:
    """Our style whatever the user's, which is put back afterwards."""
    from matplotlib import style

    with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        # SVG keeps text as text, and the viewer has fonts for other scripts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@dataclass(frozen=True)
class Bars:
    """A row per category, with a bar for each series."""

    categories: Sequence[str]
    series: Series
    title: str
    shares: bool = False
    colours: Sequence[str] = _COLOURS

    def written(self, value: float | None) -> str:
        return "" if value is None else percent(value) if self.shares else f"{value:,.0f}"

    def colour(self, index: int) -> str:
        return self.colours[index % len(self.colours)]

    @_styled()
    def figure(self) -> "Figure":
        count, series = len(self.categories), self.series
        figure = _figure(60 + count * (16 + 15 * len(series)))
        axes, thickness = figure.subplots(), 0.75 / len(series)
        for index, values in enumerate(series.values()):
            rows = [row + thickness * (index + 0.5 - len(series) / 2) for row in range(count)]
            drawn = axes.barh(rows, [value or 0 for value in values], thickness, color=self.colour(index))
            axes.bar_label(drawn, list(map(self.written, values)), padding=4)
        axes.set_xlim(0, 1.15 * axes.dataLim.xmax or 1)
        _name_rows(axes, self.categories)
        _value_axis(axes.xaxis, self.title, self.shares)
        _legend(figure, axes.containers, list(series))
        return figure


@dataclass(frozen=True)
class Columns(Bars):
    """A column per category, with the series stacked."""

    across: str = "Release"

    @property
    def totals(self) -> list[float]:
        return [sum(filter(None, values)) for values in zip(*self.series.values(), strict=True)]

    def stacked(self) -> Iterator[tuple[list[float], list[float], str]]:
        """For each series, its heights, where they start, and its colour."""
        bottoms = [0.0] * len(self.categories)
        for index, values in enumerate(self.series.values()):
            heights = [value or 0 for value in values]
            yield heights, bottoms, self.colour(index)
            bottoms = [bottom + height for bottom, height in zip(bottoms, heights, strict=True)]

    def names(self) -> tuple[dict[int, str], bool]:
        """The categories that there is room to name, by column, and whether the names must slant."""
        shown = range(0, len(self.categories), math.ceil(16 / self._room))
        names = {index: shortened(self.categories[index], 100) for index in shown}
        return names, max(map(text_width, names.values())) + 6 > self._room

    def written_totals(self) -> list[str]:
        """All empty unless all fit."""
        written = list(map(self.written, self.totals))
        return written if max(map(text_width, written)) < self._room else [""] * len(written)

    @property
    def _room(self) -> float:
        return (WIDTH - 100) / len(self.categories)

    @_styled()
    def figure(self) -> "Figure":
        figure = _figure(270)
        axes = figure.subplots()
        for heights, bottoms, colour in self.stacked():
            top = axes.bar(range(len(heights)), heights, 0.72, bottoms, color=colour)
        axes.bar_label(top, self.written_totals(), padding=2)
        names, slanted = self.names()
        slant: dict[str, Any] = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(list(names), names.values(), **slant if slanted else {})
        axes.set(xlabel=self.across, ylim=(0, 1.1 * max(self.totals) or 1))
        _value_axis(axes.yaxis, self.title, self.shares)
        _legend(figure, axes.containers, list(self.series))
        return figure


class Chart(NamedTuple):
    title: str
    caption: str
    plot: "Bars | Figure"

    @property
    def figure(self) -> "Figure":
        return self.plot.figure() if isinstance(self.plot, Bars) else self.plot


@_styled()
def effort_curves(curves: Mapping[str, Sequence[Point]], found: str, budget: float) -> "Figure":
    """An Alberg diagram: the share found against the share of the code inspected."""
    figure = _figure(330)
    axes = figure.subplots(subplot_kw={"xlim": (0, 1), "ylim": (0, 1.01)})
    for index, points in enumerate(curves.values()):
        # Lines differ in dashes too, so that they can be told apart in grey.
        axes.plot(*zip(*points, strict=True), color=_colour(index), linestyle=_DASHES[index % len(_DASHES)])
    _legend(figure, axes.lines, list(curves), fewest=1)
    axes.plot([0, 1], [0, 1], ":", [budget, budget], [0, 1], "-", color=MUTED, linewidth=1)
    axes.text(budget + (0.015 if budget < 0.8 else -0.125), 0.95, "budget", color=MUTED)
    _value_axis(axes.xaxis, "Code inspected", shares=True)
    _value_axis(axes.yaxis, found, shares=True)
    return figure


@_styled()
def box_plots(samples: Mapping[str, Sequence[float]], title: str, span: Sequence[float] = ()) -> "Figure":
    """A row per sample, on an axis that also covers `span`. Missing values are left out."""
    figure = _figure(56 + 30 * len(samples))
    axes = figure.subplots()
    drawn = axes.boxplot(
        [[value for value in values if not math.isnan(value)] for values in samples.values()],
        positions=range(len(samples)),
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        showcaps=False,
        showmeans=True,
        medianprops={"color": INK, "linewidth": 2},
        meanprops={"marker": "D", "markersize": 5, "markerfacecolor": "white", "markeredgecolor": INK},
        flierprops={"markersize": 4, "markeredgecolor": MUTED},
    )
    for index, box in enumerate(drawn["boxes"]):
        box.set(facecolor=(_colour(index), 0.3), edgecolor=_colour(index))
    if span:
        axes.update_datalim([(min(span), 0), (max(span), 0)])
        axes.axvline(0, color=MUTED, linewidth=1)
        axes.autoscale_view()
    _name_rows(axes, list(samples))
    axes.set_xlabel(title)
    axes.locator_params("x", nbins=5)
    axes.grid(axis="x")
    return figure


@_styled()
def paired_plots(panels: Mapping[str, Sequence[Point]], across: str, up: str) -> "Figure":
    """A panel of points between 0 and 1 for each method, two to a row."""
    rows = math.ceil(len(panels) / 2)
    figure = _figure(230 * rows, WIDTH / 2 * min(2, len(panels)))
    for index, (method, points) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, min(2, len(panels)), index, xlabel=across, ylabel=up)
        axes.set_title(shortened(method, 150), fontsize=FONT_SIZE, fontweight="bold")
        axes.set(xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1)
        colours = [BLUE if y > x else VERMILION if y < x else MUTED for x, y in points]
        axes.scatter([x for x, _ in points], [y for _, y in points], 30, colours, alpha=0.6, linewidths=0)
        axes.grid()
    return figure


@_styled()
def svg(figure: "Figure") -> str:
    """An `svg` element, the same for the same figure, with a pixel for each point."""
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    element = "<svg" + file.getvalue().partition("<svg")[2].replace('pt"', '"', 2)
    # Every figure gives its groups the same ids, and a page holds several figures.
    return re.sub(r'<g id="[^"]*"', "<g", element)


def percent(value: float) -> str:
    return f"{round(100 * value, 1):g}%"


def text_width(text: str) -> float:
    return FONT_SIZE * sum(_WIDTHS.get(character, 1.0) for character in text)


def printable(text: str) -> str:
    return text.translate(_NOT_IN_XML)


def shortened(text: str, width: float) -> str:
    """As much of its end as fits, since the end is what tells paths apart."""
    text = printable(text)
    while (own := text_width(text)) > width:
        text = "…" + text[max(2, int(len(text) * (1 - width / own))) :]
    return text


def _figure(height: float, width: float = WIDTH) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((width / 72, height / 72), layout="constrained")
    # Without this, a notebook shows a figure only once pyplot is in use.
    vars(figure)["_repr_svg_"] = partial(svg, figure)
    return figure


def _value_axis(axis: Any, title: str, shares: bool) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=not shares, min_n_ticks=2))
    axis.set_major_formatter(_percent_tick if shares else "{x:,.0f}")
    axis.set_label_text(title)
    axis.grid()


def _percent_tick(value: float, position: int) -> str:
    return percent(value)


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [shortened(name, 210) for name in names])
    axes.tick_params("y", length=0, labelcolor=INK)
    axes.invert_yaxis()


def _legend(figure: "Figure", handles: Sequence[Any], names: Sequence[str], fewest: int = 2) -> None:
    if len(names) >= fewest:
        names = [shortened(name, 300) for name in names]
        across = int((WIDTH - 20) // (max(map(text_width, names)) + 55))
        figure.legend(list(handles), names, loc="outside upper left", ncols=across)
        figure.set_figheight(figure.get_figheight() + (10 + 17 * math.ceil(len(names) / across)) / 72)


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]
