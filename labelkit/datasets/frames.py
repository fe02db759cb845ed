"""DataFrames in and out. Only this module of the package needs pandas."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from labelkit.datasets.cells import label_count
from labelkit.datasets.columns import VERDICT_COLUMN, is_identifier
from labelkit.datasets.features import is_numeric
from labelkit.datasets.release_table import ReleaseTable
from labelkit.datasets.source_table import SourceTable
from labelkit.runtime.errors import InputError


def frame_table(origin: str, frame: Any) -> SourceTable:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{origin} is a {type(frame).__name__}. Give a DataFrame.")
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame.copy()
    columns = [_as_text(frame.iloc[:, index]) for index in range(frame.shape[1])]
    names = [str(name).strip() for name in frame.columns]
    return SourceTable(origin, names, list(zip(*columns, strict=True)), frame=frame)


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
    # SciPy's ARFF reader gives nominal values as bytes.
    return ["" if gap else cell.decode() if isinstance(cell, bytes) else str(cell) for cell, gap in cells]


def _put_first(frame: pd.DataFrame, name: str, value: str) -> None:
    if name in frame.columns:
        frame[name] = value
    else:
        frame.insert(0, name, value)


def _parsed(release: ReleaseTable) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for index, name in enumerate(release.source.names):
        if index == release.roles.label:
            columns[name] = pd.Series(release.labels, dtype="int64")
        elif index == release.roles.module:
            columns[name] = pd.Series(release.modules, dtype=str)
        elif not is_identifier(name) and index != release.roles.verdict and is_numeric(name, [release]):
            values = pd.Series(release.numbers(name), dtype=float)
            whole = ((values % 1 == 0) & (values.abs() < 2**53)).all()
            columns[name] = values.astype("int64") if whole else values
        else:
            columns[name] = pd.Series(release.cells(index), dtype=str)
    return pd.DataFrame(columns).copy()


def _own_rows(release: ReleaseTable, original: pd.DataFrame) -> pd.DataFrame:
    """The user's rows with their own types, and the edits in those types."""
    frame = original.iloc[list(release.positions)].copy()
    if len(set(frame.columns)) < frame.shape[1]:
        frame.columns = release.source.names
    for column in sorted({column for edits in release.edits.values() for column in edits}):
        values = frame.iloc[:, column].tolist()
        for row, position in enumerate(release.positions):
            if (cell := release.edits.get(position, {}).get(column)) is not None:
                values[row] = _like(values[row], cell)
        edited, kind = pd.Series(values, index=frame.index), frame.dtypes.iloc[column]
        fits = not edited.hasnans and (
            not isinstance(kind, pd.CategoricalDtype) or edited.isin(kind.categories).all()
        )
        frame.isetitem(column, edited.astype(kind) if fits else edited)
    return frame


def _like(old: Any, cell: str) -> Any:
    if isinstance(old, str | bytes):
        return cell if isinstance(old, str) else cell.encode()
    if not cell:
        return None
    return bool(label_count(cell)) if isinstance(old, bool) else type(old)(float(cell))
