"""Changes of scale that several methods share. Missing values stay missing until `filled`."""

import numpy as np


def signed_log(values: np.ndarray) -> np.ndarray:
    """ln(1 + x), mirrored for negative values so that it stays finite and keeps their order."""
    sizes = np.abs(values)
    return np.copysign(np.log1p(sizes, out=sizes), values, out=sizes)


def percentiles(features: np.ndarray) -> np.ndarray:
    """Where each value stands among the known values of its column, between 0 and 1."""
    # Metrics have few distinct values, so this is twice as fast as ranking the rows.
    standing = np.empty(features.shape)
    for at, column in enumerate(features.T.copy()):
        values, counts = np.unique(column, return_counts=True)
        middles = np.where(np.isnan(values), np.nan, counts.cumsum() - counts / 2)
        standing[:, at] = (middles / counts[~np.isnan(values)].sum())[np.searchsorted(values, column)]
    return standing


def medians(features: np.ndarray) -> np.ndarray:
    """The median of each column's known values, or 0 if it has none."""
    # Several times faster than nanmedian. NaN sorts last.
    columns = features.T.copy()
    columns.sort(axis=1)
    known, each = (~np.isnan(columns)).sum(axis=1), np.arange(len(columns))
    return np.nan_to_num((columns[each, (known - 1) // 2] + columns[each, known // 2]) / 2)


def means(features: np.ndarray) -> np.ndarray:
    """The mean of each column's known values, or 0 if it has none."""
    return np.nansum(features, axis=0) / np.maximum((~np.isnan(features)).sum(axis=0), 1)


def filled(features: np.ndarray, stand_ins: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(features), stand_ins, features)
