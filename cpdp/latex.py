"""Tables for a paper."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import pandas as pd

from cpdp.measures import LOWER_IS_BETTER

_COMPACT = r"\footnotesize\setlength{\tabcolsep}{3pt}"
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # At the start of a row, these would be read as arguments of the line break before it.
    | {"[": "{[}", "*": "{*}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def latex_table(table: pd.DataFrame, caption: str) -> str:
    """A table that may run over several pages, with all its text escaped."""
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        "{" + _COMPACT,
        rf"\begin{{longtable}}{{{alignment}}}",
        rf"\caption{{{_cell(caption)}}} \\",
        r"\toprule",
        _row(list(table.columns)),
        r"\midrule",
        r"\endhead",
        *map(_row, table.itertuples(index=False)),
        r"\bottomrule",
        r"\end{longtable}}",
    ]
    return "\n".join(lines) + "\n"


def means_table(ranks: pd.DataFrame, measures: Sequence[str], caption: str) -> str:
    """A float of `ranked_means`, with each measure's best value in bold."""
    cells = ranks.set_index(["method", "measure"])
    methods = list(dict.fromkeys(ranks["method"]))
    heads = [
        _cell(name) + (r"$\downarrow$" if name in LOWER_IS_BETTER else r"$\uparrow$") for name in measures
    ]
    columns = [_mean_cells(cells.xs(name, level="measure").loc[methods], name) for name in measures]
    body = []
    for method, *own in zip(methods, *columns, strict=True):
        means, intervals = zip(*own, strict=True)
        body += [" & ".join([_cell(method), *means]) + r" \\", " & ".join(["", *intervals]) + r" \\[2pt]"]
    legend = "Bold: the best mean. Superscript: Scott-Knott ESD rank. Brackets: 95% confidence interval."
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}",
        r"\centering" + _COMPACT,
        rf"\caption{{{_cell(f'{caption} {legend}')}}}",
        r"\label{tab:benchmark}",
        rf"\begin{{tabular}}{{l{'c' * len(measures)}}}",
        r"\toprule",
        " & ".join(["Method", *heads]) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _mean_cells(rows: pd.DataFrame, measure: str) -> list[tuple[str, str]]:
    """Each method's mean and interval. Means that print the same are equally good."""
    decimals = 1 if measure == "IFA" else 3
    means = rows["mean"].round(decimals) + 0.0
    best = means.min() if measure in LOWER_IS_BETTER else means.max()
    cells = []
    for mean, low, high, rank in zip(means, rows["low"], rows["high"], rows["rank"], strict=True):
        number = rf"\mathbf{{{mean:.{decimals}f}}}" if mean == best else f"{mean:.{decimals}f}"
        ranked = number if pd.isna(rank) else f"{number}^{{{rank}}}"
        interval = rf"{{\tiny $[{low:z.{decimals}f}, {high:z.{decimals}f}]$}}"
        cells.append(("--" if isnan(mean) else f"${ranked}$", "" if isnan(low) else interval))
    return cells


def _row(cells: Sequence[Any]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "--" if isnan(value) else f"${value:.3f}$"
    return str(value).translate(_ESCAPES)
