"""How `benchmark` and `evaluate` write and word their statistics."""

import io
from collections.abc import Iterable, Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from cpdp.latex import latex_table
from labelkit.datasets.tables import Table
from labelkit.datasets.tables.table import csv_text, guarded

# Six decimals say all that a measure can, and hide last-bit differences between machines.
_DECIMALS = 6
_P_VALUES = ("p", "p_adjusted")
_ROWS_AT_ONCE = 50_000


def csv_of(frame: pd.DataFrame) -> bytes:
    rounded = frame.copy()
    for name in frame.select_dtypes(float):
        if name in _P_VALUES:
            rounded[name] = [float(f"{p:.{_DECIMALS}g}") for p in frame[name]]
        else:
            # Adding 0 turns -0.0 into 0.0.
            rounded[name] = frame[name].round(_DECIMALS) + 0.0
    return Table.of(rounded).csv()


def exact_csv(frame: pd.DataFrame) -> bytes:
    """With every digit, since rounding would tie scores, and in pieces, since there may be millions."""
    content = io.BytesIO()
    content.write(Table(list(frame.columns), []).csv())
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = (_cells(column) for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items())
        content.write(csv_text(zip(*columns, strict=True)).encode("utf-8", "backslashreplace"))
    return content.getvalue()


def _cells(column: pd.Series) -> list[str]:
    """Each distinct value is written once."""
    codes, values = column.factorize()
    text = (
        map(str, values.tolist())
        if pd.api.types.is_numeric_dtype(column)
        else map(guarded, map(str, values.tolist()))
    )
    return np.array([*text, ""], dtype=object)[codes].tolist()


def plain(values: pd.Series) -> dict[str, float | None]:
    """For JSON, which has no NaN."""
    return {str(name): None if isnan(value) else round(value, _DECIMALS) for name, value in values.items()}


def p_text(p: float) -> str:
    return "" if isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def record(row: Any) -> str:
    return f"{row.wins}/{row.ties}/{row.losses}"


def in_words(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def statistics_latex(comparison: pd.DataFrame, keys: Sequence[str], caption: str) -> str:
    table = comparison[list(keys)].rename(columns=str.capitalize)
    table["Median 1st"], table["Median 2nd"] = comparison["median_first"], comparison["median_second"]
    table["W/T/L"] = [record(row) for row in comparison.itertuples()]
    table["p"] = [p_text(p) for p in comparison["p_adjusted"]]
    table["Delta"], table["r"] = comparison["cliffs_delta"], comparison["r"]
    explanation = "Wilcoxon signed-rank p after Benjamini-Hochberg correction, Cliff's delta, and r."
    return latex_table(table, f"{caption} {explanation}")


def tests_table(comparison: pd.DataFrame, keys: Sequence[str]) -> Table:
    """Each comparison that has any pairs."""
    rows = [
        (
            *(getattr(row, key) for key in keys),
            *(row.median_first, row.median_second, record(row), p_text(row.p_adjusted)),
            *(row.cliffs_delta, row.r, row.verdict),
        )
        for row in comparison.itertuples()
        if row.pairs
    ]
    columns = (*keys, "median 1st", "median 2nd", "win/tie/loss", "p", "delta", "r", "verdict")
    return Table(columns, rows)
