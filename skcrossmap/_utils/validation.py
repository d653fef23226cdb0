"""Checks of arguments, with messages that name the argument."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from .types import Array

_ROWS_AT_A_TIME = 4096  # Bounds memory. It does not change the result.


def check_number(
    value: Any, name: str, low: float = 0, high: float = np.inf, *, whole: bool = False
) -> None:
    """Refuse anything but a finite number from ``low`` to ``high``."""
    kind = Integral if whole else Real
    typed = isinstance(value, kind) and not isinstance(value, bool)
    if not (typed and low <= value <= high and value != np.inf):
        span = f"of at least {low}" if high == np.inf else f"from {low} to {high}"
        noun = "whole number" if whole else "number"
        raise ValueError(f"{name} must be a {noun} {span}, got {value!r}.")


def check_depths(k: Any) -> list[int]:
    """One rank or several, as an ascending list."""
    depths = list(k) if isinstance(k, Iterable) else [k]
    for depth in depths or [k]:
        check_number(depth, "k", 1, whole=True)
    return sorted(set(map(int, depths)))


def check_weights(sample_weight: Any, n_rows: int) -> Array:
    """One finite weight of at least zero for each row, not all of them zero."""
    weights = np.asarray(sample_weight, np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one non-zero weight.")
    return weights


def require_finite(rows: Array, name: str) -> None:
    """Refuse NaN and infinity."""
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        if not np.isfinite(rows[start : start + _ROWS_AT_A_TIME]).all():
            raise ValueError(f"{name} contains NaN or infinity: drop or repair those vectors.")


def zero_rows(rows: Array) -> Array:
    """The mask of the rows that are all zeros, which stand for missing vectors.

    In a single column, zero is a number like any other.
    """
    if rows.shape[1] == 1:
        return np.zeros(len(rows), bool)
    mask = rows[:, 0] == 0  # This settles nearly every row without reading it.
    mask[mask] = ~rows[mask].any(axis=1)
    return mask
