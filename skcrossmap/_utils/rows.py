"""Row-wise array helpers that stay right from 1e-30 to 1e30, and make no needless copy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .parallel import blocks, thread_map
from .types import Array
from .validation import require_finite, zero_rows

_BLOCK_ENTRIES = 2**19  # 2 MB of float32, which fits in a core's cache.
_MIN_BLOCK_ROWS = 1024  # Enough for a matrix product to run at full speed.
# A sum of squares between these has neither underflowed nor overflowed in float32.
_MIN_SQUARE, _MAX_SQUARE = 1e-30, 1e30


def float_type(*arrays: Array) -> np.dtype[Any]:
    """float32 if that holds all of ``arrays``, else float64."""
    narrow = np.result_type(*arrays, np.float32) == np.float32
    return np.dtype(np.float32 if narrow else np.float64)


def row_blocks(rows: Array) -> list[slice]:
    """Slices of ``rows`` that fit in cache, yet are tall enough for a fast product."""
    return blocks(len(rows), max(_BLOCK_ENTRIES // rows.shape[1], _MIN_BLOCK_ROWS))


def map_rows(function: Callable[[Array], Array], rows: Array) -> Array:
    """Apply a row-wise ``function`` block by block on all cores, into one new array."""
    parts = row_blocks(rows)
    if len(parts) < 2:
        return function(rows)
    probe = function(rows[:1])
    result = np.empty((len(rows), *probe.shape[1:]), probe.dtype)
    thread_map(lambda part: np.copyto(result[part], function(rows[part])), parts)
    return result


def row_dots(a: Array, b: Array) -> Array:
    """The dot product of each row of ``a`` with the same row of ``b``."""
    return np.vecdot(a, b)


def inverse_lengths(rows: Array, name: str = "The input") -> Array:
    """One over each row's length, and zero for a zero row."""
    rows = np.asarray(rows, float_type(rows))
    with np.errstate(all="ignore"):
        squares = row_dots(rows, rows)
        inverse = 1 / np.sqrt(squares)
    odd = ~((squares > _MIN_SQUARE) & (squares < _MAX_SQUARE))
    if odd.any():  # Their squares left the range of the type: measure them rescaled.
        wide = rows[odd].astype(np.float64)
        require_finite(wide, name)
        peak = np.abs(wide).max(axis=1)
        peak[peak < np.finfo(rows.dtype).tiny] = np.inf
        wide /= peak[:, None]
        inverse[odd] = 1 / peak / np.sqrt(np.maximum(row_dots(wide, wide), 1))
    return inverse


def row_lengths(rows: Array, name: str = "The input") -> Array:
    """Each row's length, even where its square would overflow. NaN and infinity are refused."""
    inverse = map_rows(lambda block: inverse_lengths(block, name), rows)
    with np.errstate(over="ignore"):
        return np.divide(1, inverse, out=np.zeros_like(inverse), where=inverse > 0)


def unit(rows: Array, name: str = "The input") -> Array:
    """The rows at length one. Zero rows stay zero."""
    return map_rows(lambda block: block * inverse_lengths(block, name)[:, None], rows)


def normalize_in_place(rows: Array) -> Array:
    """`unit`, for a float array that is the caller's to overwrite."""

    def scale(part: slice) -> None:
        rows[part] *= inverse_lengths(rows[part])[:, None]

    thread_map(scale, row_blocks(rows))
    return rows


def centered_directions(rows: Array, name: str = "The input") -> Array:
    """Each unit row's direction from the mean of all, so that a shared offset is no likeness."""
    directions = unit(rows, name)
    return unit(directions - directions.mean(axis=0))


def without_zero_rows(vectors: Array) -> Array:
    """The rows that hold a vector. They are copied only if there are others."""
    missing = zero_rows(vectors)
    return vectors[~missing] if missing.any() else vectors


def read_only(vectors: Array) -> Array:
    """A view that makes a step such as ``StandardScaler(copy=False)`` work on a copy."""
    view = vectors.view()
    view.flags.writeable = False
    return view
