"""Measures of a confusion matrix. This module imports nothing heavy."""

from math import sqrt


def mcc(both: int, first_only: int, second_only: int, neither: int) -> float | None:
    """Matthews' correlation of two labellings, from how many rows each calls defective.

    None if either gives all rows the same label.
    """
    margins = (both + first_only) * (both + second_only) * (neither + first_only) * (neither + second_only)
    return (both * neither - first_only * second_only) / sqrt(margins) if margins else None
