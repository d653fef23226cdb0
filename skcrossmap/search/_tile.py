"""A tile: the approximate scores of a band of queries with a block of candidates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._utils.types import Array

ALL = slice(None)
READING_COST = 12  # As timed, reading a candidate takes as long as multiplying it by 12 queries.


@dataclass(frozen=True)
class Tile:
    """What a kernel hands to the selection. Subclasses hold integers, or values on a device.

    Attributes
    ----------
    values : array of shape (n_rows, n_columns)
        Contiguous by rows or by columns. They may be overwritten, and must not be kept.
    error : ndarray of shape (n_rows,)
        No value in a row is further than this from the exact score.
    refine : callable or None
        ``refine(rows, columns)`` computes that part again in floating point, as a new tile.
        None if the values are in floating point already.
    """

    values: Any
    error: Array
    refine: Callable[[Any, Any], Tile] | None = None

    def to_numpy(self, values: Any) -> Array:
        """Some of the values, as scores in a NumPy array."""
        return values

    def from_numpy(self, values: Array) -> Any:
        """Send an array to the tile's device."""
        return values

    def in_units(self, scores: Array) -> Any:
        """Scores in the form in which the tile holds its values."""
        return self.from_numpy(scores)

    def group_maxima(self, n_groups: int) -> Array:
        """Each row's maximum in each group. Column j belongs to group ``j % n_groups``."""
        return group_maxima(self.values, n_groups)

    def group_members(self, rows: Array, groups: Array, n_groups: int) -> Array:
        """The scores in one group of each of ``rows``, of shape (group size, len(rows)).

        Where a group is one member short, the last score is arbitrary.
        """
        row_step, column_step = (stride // self.values.itemsize for stride in self.values.strides)
        members = np.arange(0, self.values.shape[1], n_groups)[:, None] * column_step
        positions = members + (rows * row_step + groups * column_step)  # faster than two indices
        return self.to_numpy(self.values.ravel(order="K").take(positions, mode="clip"))

    def scores(self, rows: slice | Array) -> Array:
        """The scores of whole rows."""
        return self.to_numpy(
            self.values[rows if isinstance(rows, slice) else self.from_numpy(rows)]
        )

    def log_sum_exp(self) -> Array:
        """``log(sum(exp(row)))`` for each row, without overflow. It overwrites the values."""
        return log_sum_exp(self.values)

    def transposed(self) -> Self:
        """The same scores with a row for each candidate."""
        error, refine = np.full(self.values.shape[1], self.error.max()), self.refine
        if refine is None:
            return replace(self, values=self.values.T, error=error)
        return replace(
            self,
            values=self.values.T,
            error=error,
            refine=lambda rows, columns: refine(columns, rows).transposed(),
        )

    def minus(self, penalties: Array) -> Tile:
        """Subtract a penalty from each column, in place."""
        values, refine = self.values, self.refine
        values -= self.in_units(penalties)
        error = self.error + 2 * np.finfo(penalties.dtype).eps * np.abs(penalties).max()
        if refine is None:
            return replace(self, error=error)
        return replace(
            self,
            error=error,
            refine=lambda rows, columns: refine(rows, columns).minus(penalties[columns]),
        )


def group_maxima(values: Any, n_groups: int, module: Any = np) -> Any:
    """`Tile.group_maxima` of an array of NumPy, or of torch as ``module``.

    The groups interleave, so this is an element-wise maximum of long runs, which is fast.
    """
    n_rows, n_columns = values.shape
    size, left_over = divmod(n_columns, n_groups)
    if size == 1 and not left_over:
        return values
    maxima = module.amax(values[:, : size * n_groups].reshape(n_rows, size, n_groups), axis=1)
    if left_over:
        maxima[:, :left_over] = module.maximum(maxima[:, :left_over], values[:, -left_over:])
    return maxima


def log_sum_exp(values: Array) -> Array:
    """`Tile.log_sum_exp` of a NumPy array. Unlike SciPy's, it makes no copy."""
    peaks = values.max(axis=1)
    values -= peaks[:, None]
    with np.errstate(under="ignore"):
        return peaks + np.log(np.exp(values, out=values).sum(axis=1), dtype=np.float64)


def true_positions(mask: Array) -> tuple[Array, Array]:
    """``np.nonzero`` of a 2-D mask in no promised order, several times faster."""
    if mask.flags.c_contiguous:
        return np.divmod(np.flatnonzero(mask), mask.shape[1])
    columns, rows = np.divmod(np.flatnonzero(mask.T), mask.shape[0])
    return rows, columns
