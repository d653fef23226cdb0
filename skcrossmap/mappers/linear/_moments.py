"""The weighted means and sums of products of paired rows, from which linear maps are solved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil
from operator import add

import numpy as np

from ..._utils.parallel import blocks, n_threads, thread_map
from ..._utils.types import Array

# A block stays in cache, but has several rows a dimension, or adding up the blocks' matrices
# would cost as much as multiplying them.
_MIN_BLOCK_ROWS = 2048
_BLOCK_ROWS_PER_DIMENSION = 4
# Products are taken in float32 only if the squared lengths are well inside its range, and if there
# are enough rows a dimension to keep the smallest eigenvalues far above its rounding error.
_FLOAT32_RANGE = (1e-20, 1e20)
_FLOAT32_ROWS_PER_DIMENSION = 2
# A column is centred before it is multiplied if its mean makes up over this share of its squares.
# Below that, cancellation costs at most one decimal digit.
_FAR_FROM_ORIGIN = 0.9
# Rounding error grows with the width. This much more covers the long sums of narrow data.
_ROUNDING_ALLOWANCE = 30


@dataclass(frozen=True)
class SideMoments:
    """The moments of one side's rows, in float64."""

    weight: float  # the total weight of the rows
    mean: Array
    scatter: Array  # the sum of products about the mean, or only its diagonal
    eps: float  # the precision in which the products were taken

    @property
    def has_matrix(self) -> bool:
        """Whether the whole of ``scatter`` was gathered."""
        return self.scatter.ndim == 2

    def gram(self, centered: bool = False) -> Array:
        """``XᵀX``, about zero or about the mean."""
        if centered:
            return self.scatter
        return self.scatter + np.outer(self.weight * self.mean, self.mean)

    def squares(self, centered: bool = False) -> Array:
        """The sum of squares of each column."""
        spread = np.maximum(np.diagonal(self.scatter) if self.has_matrix else self.scatter, 0)
        return spread if centered else spread + self.weight * self.mean**2

    def energy(self, centered: bool = False) -> float:
        """The sum of the rows' squared lengths."""
        return float(self.squares(centered).sum())

    def rounding_error(self, directions: Array) -> Array:
        """For each unit column of ``directions``, the energy that rounding alone could explain."""
        columns = self.eps * (self.squares(centered=True) + self.eps * self.squares())
        decomposition = np.finfo(np.float64).eps * self.energy()
        return (len(directions) + _ROUNDING_ALLOWANCE) * (columns @ directions**2 + decomposition)

    def spectrum(self, centered: bool) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors of `gram`, without those that are rounding error."""
        values, vectors = np.linalg.eigh(self.gram(centered))
        real = values > self.rounding_error(vectors)
        return (values, vectors) if real.all() else (values[real], vectors[:, real])

    def __add__(self, other: SideMoments) -> SideMoments:
        weight, gap = self.weight + other.weight, other.mean - self.mean
        scaled_gap = self.weight * other.weight / weight * gap
        scatter = np.outer(scaled_gap, gap) if self.has_matrix else scaled_gap * gap
        scatter += self.scatter
        scatter += other.scatter
        mean = self.mean + other.weight / weight * gap
        return SideMoments(weight, mean, scatter, max(self.eps, other.eps))


@dataclass(frozen=True)
class Moments:
    """The moments of paired rows. Those of two batches add up to those of all their rows."""

    source: SideMoments
    target: SideMoments
    cross_scatter: Array  # the sum of products of the two sides, about their means

    @classmethod
    def of(cls, X: Array, y: Array, weights: Array | None = None) -> Moments:
        """All the moments of two float arrays."""
        return gather_moments(lambda rows: (X[rows], y[rows]), len(X), weights)

    @property
    def weight(self) -> float:
        """The total weight of the pairs."""
        return self.source.weight

    def cross(self, centered: bool = False) -> Array:
        """``XᵀZ``, about zero or about the means."""
        if centered:
            return self.cross_scatter
        return self.cross_scatter + np.outer(self.weight * self.source.mean, self.target.mean)

    def shifted(self, source_center: Array | float, target_center: Array | float) -> Moments:
        """The moments after subtracting a vector from the rows of each side."""
        source = replace(self.source, mean=self.source.mean - source_center)
        target = replace(self.target, mean=self.target.mean - target_center)
        return Moments(source, target, self.cross_scatter)

    def projected(self, basis: Array) -> Moments:
        """The moments of ``(X @ basis, Z)``."""
        mean, scatter = self.source.mean @ basis, basis.T @ self.source.scatter @ basis
        source = replace(self.source, mean=mean, scatter=scatter)
        return Moments(source, self.target, basis.T @ self.cross_scatter)

    def __add__(self, other: Moments) -> Moments:
        """The update of Chan, Golub and LeVeque (1983), which is accurate far from the origin."""
        factor = self.weight * other.weight / (self.weight + other.weight)
        cross = np.outer(
            factor * (other.source.mean - self.source.mean), other.target.mean - self.target.mean
        )
        cross += self.cross_scatter
        cross += other.cross_scatter
        return Moments(self.source + other.source, self.target + other.target, cross)


def gather_moments(
    read: Callable[[slice], tuple[Array, Array]],
    n_rows: int,
    weights: Array | None = None,
    *,
    source_matrix: bool = True,
    target_matrix: bool = True,
) -> Moments:
    """Sum the moments of the blocks ``read(rows)``, which are float arrays of the two sides.

    Without ``source_matrix`` or ``target_matrix``, only that side's diagonal is gathered.
    """

    widths = [side.shape[1] for side in read(slice(1))]
    has_ample_rows = n_rows >= _FLOAT32_ROWS_PER_DIMENSION * max(widths)

    def of_block(rows: slice) -> Moments:
        block_weights = None if weights is None else weights[rows]
        source, target = (_Block(side, block_weights, has_ample_rows) for side in read(rows))
        return Moments(
            source.moments(source_matrix), target.moments(target_matrix), source.scatter(target)
        )

    # Each thread adds up the blocks of one run of rows, so only one sum a thread is in memory.
    block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_ROWS_PER_DIMENSION * max(widths))

    def of_run(run: slice) -> Moments:
        parts = blocks(run.stop - run.start, block_rows)
        shifted = (slice(run.start + part.start, run.start + part.stop) for part in parts)
        return reduce(add, map(of_block, shifted))

    runs = blocks(n_rows, max(block_rows, ceil(n_rows / n_threads())))
    return reduce(add, thread_map(of_run, runs))


class _Block:
    """One side of some rows, made safe to multiply in their own precision.

    Rows far from the origin are moved close to it, or their products would cancel. Whatever mean
    remains is removed from the products, in float64.
    """

    def __init__(self, rows: Array, weights: Array | None, has_ample_rows: bool) -> None:
        n_rows = len(rows)
        self.eps = float(np.finfo(rows.dtype).eps)
        self.weight = float(n_rows if weights is None else weights.sum())
        with np.errstate(all="ignore"):
            squares = _column_squares(rows)
        in_range = _FLOAT32_RANGE[0] < squares.sum() / n_rows < _FLOAT32_RANGE[1]
        if rows.dtype == np.float32 and not (in_range and has_ample_rows):
            rows = rows.astype(np.float64)
            squares = _column_squares(rows)
        shares = np.full(n_rows, 1 / n_rows) if weights is None else weights / self.weight
        shares = shares.astype(rows.dtype)
        rough_mean = shares @ rows
        self.mean = self.remainder = rough_mean.astype(np.float64)
        if weights is not None or np.any(n_rows * self.mean**2 > _FAR_FROM_ORIGIN * squares):
            rows = rows - rough_mean
            self.remainder = (shares @ rows).astype(np.float64)
            self.mean = rough_mean + self.remainder
            if weights is not None:
                rows *= np.sqrt(n_rows * shares)[:, np.newaxis]
            squares = _column_squares(rows)
        self.rows, self.squares = rows, squares

    def scatter(self, other: _Block) -> Array:
        """The weighted sum of products with another side of the same rows, about the means."""
        products = np.multiply(self.rows.T @ other.rows, self.weight / len(self.rows), dtype=float)
        products -= np.outer(self.weight * self.remainder, other.remainder)
        return products

    def moments(self, whole_matrix: bool) -> SideMoments:
        if whole_matrix:
            scatter = self.scatter(self)
        else:
            scatter = self.weight * (self.squares / len(self.rows) - self.remainder**2)
        return SideMoments(self.weight, self.mean, scatter, self.eps)


def _column_squares(rows: Array) -> Array:
    return np.einsum("ij,ij->j", rows, rows).astype(np.float64)
