"""DataFrames in and out. Only this module of the package needs pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from labelkit.datasets.cells import TRUTH, as_text, typed_like
from labelkit.datasets.columns import CODE_COLUMN, VERDICT_COLUMN, is_identifier
from labelkit.datasets.features import is_numeric
from labelkit.datasets.release_table import ReleaseTable
from labelkit.datasets.source_table import SourceTable, TextTable
from labelkit.runtime.errors import InputError


def frame_table(origin: str, frame: Any) -> SourceTable:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{origin} is a {type(frame).__name__}. Give a DataFrame.")
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame.copy()
    columns = [_as_text(frame.iloc[:, index]) for index in range(frame.shape[1])]
    names = [str(name).strip() for name in frame.columns]
    table = TextTable(origin, names, zip(*columns, strict=True))
    table.frame = frame
    return table


def check_release_names(releases: Sequence[ReleaseTable]) -> None:
    """As numbers, 1.1 and 1.10 are the same. That is in doubt only where a project got as far as 1.9."""
    first = releases[0]
    if first.roles.release is None or first.source.frame is None:
        return
    if pd.api.types.is_float_dtype(first.source.frame.dtypes.iloc[first.roles.release]):
        minors = [release.name.partition(".")[2] for release in releases]
        if "1" in minors and any(minor.isdigit() and int(minor) >= 9 for minor in minors):
            column = first.source.names[first.roles.release]
            raise InputError(
                f"The column {column} holds numbers, so 1.10 cannot be told from 1.1. "
                f"Keep it as text: pd.read_csv(..., dtype={{{column!r}: str}})."
            )


def releases_frame(releases: Sequence[ReleaseTable], *, several_projects: bool) -> pd.DataFrame:
    frames = []
    for release in releases:
        frame = _parsed(release) if release.source.frame is None else _own_rows(release, release.source.frame)
        if release.verdicts is not None:
            verdict = release.roles.verdict
            frame[VERDICT_COLUMN if verdict is None else frame.columns[verdict]] = release.verdicts
        if release.new_code is not None:
            code = release.roles.code
            frame[CODE_COLUMN if code is None else frame.columns[code]] = release.new_code
        if release.source.frame is None or release.roles.release is None:
            _put_first(frame, "release", release.name)
        if several_projects and (release.source.frame is None or release.roles.project is None):
            _put_first(frame, "project", release.project)
        frames.append(frame)
    joined = pd.concat(frames)
    if len({release.source for release in releases}) > 1 or releases[0].source.frame is None:
        return joined.reset_index(drop=True)
    # One frame came in, so its rows go back in its order and under its index.
    positions = pd.Series([position for release in releases for position in release.positions])
    return joined.iloc[positions.argsort()]


def _as_text(column: pd.Series) -> list[str]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if gap else as_text(cell) for cell, gap in cells]


def _put_first(frame: pd.DataFrame, name: str, value: str) -> None:
    if name in frame.columns:
        frame[name] = value
    else:
        frame.insert(0, name, value)


def _parsed(release: ReleaseTable) -> pd.DataFrame:
    names = release.source.names
    return pd.DataFrame({name: _series(release, column) for column, name in enumerate(names)}).copy()


def _series(release: ReleaseTable, column: int) -> pd.Series:
    roles, name = release.roles, release.source.names[column]
    if column == roles.label:
        return pd.Series(release.labels, dtype="int64")
    texts = {roles.module: release.modules, roles.function: release.functions, roles.commit: release.commits}
    if column in texts or column == roles.code:
        return pd.Series(texts.get(column) or release.code or [], dtype=str)
    if (nested := release.source.nested(column)) is not None:
        return pd.Series([nested[position] for position in release.positions], dtype=object)
    if release.level == "commit" and column in (roles.date, roles.known_since):
        seconds = pd.Series(release.dates if column == roles.date else release.known_since, dtype=float)
        return pd.to_datetime(seconds, unit="s", utc=True).dt.as_unit("s")
    is_measure = not is_identifier(name) or column in (roles.start, roles.end)
    if is_measure and column != roles.verdict and is_numeric(name, [release]):
        values = pd.Series(np.asarray(release.numbers(name)), dtype=float)
        if not ((values % 1 == 0) & (values.abs() < 2**53)).all():
            return values
        is_flag = len(values) and values.max() < 2 and release.cells(column)[0].strip().lower() in TRUTH
        return values.astype(bool if is_flag else "int64")
    return pd.Series(release.cells(column), dtype=str)


def _own_rows(release: ReleaseTable, original: pd.DataFrame) -> pd.DataFrame:
    """The user's rows with their own types, and the edits in those types."""
    frame = original.iloc[list(release.positions)].copy()
    if len(set(frame.columns)) < frame.shape[1]:
        frame.columns = release.source.names
    for column in sorted({column for edits in release.edits.values() for column in edits}):
        values = frame.iloc[:, column].tolist()
        for row, position in enumerate(release.positions):
            if (cell := release.edits.get(position, {}).get(column)) is not None:
                values[row] = typed_like(values[row], cell)
        edited, kind = pd.Series(values, index=frame.index), frame.dtypes.iloc[column]
        fits = not edited.hasnans and (
            not isinstance(kind, pd.CategoricalDtype) or edited.isin(kind.categories).all()
        )
        frame.isetitem(column, edited.astype(kind) if fits else edited)
    return frame
