"""Charts as matplotlib figures, and a figure as SVG. matplotlib is imported only when one is drawn."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under every common kind of colour blindness.
BLUE, VERMILION, SKY, INK = "#0072b2", "#d55e00", "#56b4e9", "#1d2329"
MUTED, _RULE = "#5b6670", "#e1e5e9"
_COLOURS = (BLUE, VERMILION, "#009e73", "#e69f00", "#cc79a7", SKY, INK)
_DASHES = ("-", "--", ":", "-.")

# Text is measured in the first font, which matplotlib ships. It is the widest, so it fits in the others too.
FONTS = ("DejaVu Sans", "Helvetica", "Arial")
FONT_SIZE = 11
_WIDTH = 460  # In points, which a report shows as pixels: one column of a paper, or a phone.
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
    "grid.color": _RULE,
    "legend.frameon": False,
}
_NOT_IN_XML = dict.fromkeys([*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], " ")

Point = tuple[float, float]
Series = Mapping[str, Sequence[float | None]]
"""By name, a value for each category."""


class Chart(NamedTuple):
    title: str
    caption: str
    figure: "Figure"


@contextmanager
def _styled() -> Iterator[None]:
    """Our style whatever the user's, which is put back afterwards."""
    from matplotlib import style

    with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        # SVG keeps text as text, and the viewer has fonts for other scripts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@_styled()
def columns(
    releases: Sequence[str], series: Series, colours: Sequence[str], title: str, shares: bool = False
) -> "Figure":
    """A column per release, with the series stacked."""
    figure = _figure(270)
    axes, totals = figure.subplots(), [0.0] * len(releases)
    for own, colour in zip(series.values(), colours, strict=True):
        values = [value or 0 for value in own]
        top = axes.bar(range(len(releases)), values, 0.72, totals, color=colour)
        totals = [total + value for total, value in zip(totals, values, strict=True)]
    step, written = (
        (_WIDTH - 100) / len(releases),
        [(percent if shares else _number)(total) for total in totals],
    )
    if max(map(text_width, written)) < step:
        axes.bar_label(top, written, padding=2)
    shown = range(0, len(releases), math.ceil(16 / step))
    names = [shortened(releases[index], 100) for index in shown]
    slant: dict[str, Any] = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(shown, names, **slant if max(map(text_width, names)) + 6 > step else {})
    axes.set(xlabel="Release", ylim=(0, 1.1 * max(totals) or 1))
    _value_axis(axes.yaxis, title, shares)
    _legend(figure, axes.containers, list(series))
    return figure


@_styled()
def bars(categories: Sequence[str], series: Series, title: str, shares: bool = False) -> "Figure":
    """A row per category, with a bar for each series."""
    figure = _figure(60 + len(categories) * (16 + 15 * len(series)))
    axes, thickness = figure.subplots(), 0.75 / len(series)
    for index, values in enumerate(series.values()):
        rows = [row + thickness * (index + 0.5 - len(series) / 2) for row in range(len(categories))]
        drawn = axes.barh(rows, [value or 0 for value in values], thickness, color=_colour(index))
        written = ["" if value is None else (percent if shares else _number)(value) for value in values]
        axes.bar_label(drawn, written, padding=4)
    axes.set_xlim(0, 1.15 * axes.dataLim.xmax or 1)
    _name_rows(axes, categories)
    _value_axis(axes.xaxis, title, shares)
    _legend(figure, axes.containers, list(series))
    return figure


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
    figure = _figure(230 * rows, _WIDTH / 2 * min(2, len(panels)))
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
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family=FONTS[0], style="normal", weight="normal", size=FONT_SIZE)
    with warnings.catch_warnings(action="ignore"):
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def printable(text: str) -> str:
    return text.translate(_NOT_IN_XML)


def shortened(text: str, width: float) -> str:
    """As much of its end as fits, since the end is what tells paths apart."""
    text = printable(text)
    while (own := text_width(text)) > width:
        text = "…" + text[max(2, int(len(text) * (1 - width / own))) :]
    return text


def _figure(height: float, width: float = _WIDTH) -> "Figure":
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
        across = int((_WIDTH - 20) // (max(map(text_width, names)) + 55))
        figure.legend(list(handles), names, loc="outside upper left", ncols=across)
        figure.set_figheight(figure.get_figheight() + (10 + 17 * math.ceil(len(names) / across)) / 72)


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _number(value: float) -> str:
    return f"{value:,.0f}"
