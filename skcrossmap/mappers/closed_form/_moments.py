"""The weighted second moments that every closed form starts from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..._utils.parallel import blocks, n_threads, thread_map
from ..._utils.rows import row_dots
from ..._utils.types import Array


@dataclass(frozen=True)
class Moments:
    """Sums over weighted pairs of rows, in float64.

    ``scatter`` maps two side letters to the sum of products about the means. ``"xx"`` is the
    whole matrix if it was asked for, and otherwise only its diagonal.
    """

    count: int
    weight: float
    mean: dict[str, Array]
    scatter: dict[str, Array]
    eps: float

    def __add__(self, other: "Moments") -> "Moments":
        """Chan's pairwise update, which does not cancel however far the means are from zero."""
        weight = self.weight + other.weight
        gap = {side: other.mean[side] - mean for side, mean in self.mean.items()}
        share = other.weight / weight
        scatter = {
            key: value + other.scatter[key] + self.weight * share * _product(gap, key, value.ndim)
            for key, value in self.scatter.items()
        }
        mean = {side: mean + share * gap[side] for side, mean in self.mean.items()}
        return Moments(self.count + other.count, weight, mean, scatter, max(self.eps, other.eps))

    @property
    def n_rows(self) -> float:
        """The sample size: weights count as repeats, but small ones do not shrink the sample."""
        return max(self.weight, self.count)

    def gram(self, key: str, centered: bool = False) -> Array:
        """The sum of products about zero, or about the means."""
        value = self.scatter[key]
        return value if centered else value + self.weight * _product(self.mean, key, value.ndim)

    def energy(self, side: str, centered: bool = False) -> float:
        """The sum of squared lengths of one side."""
        return float(self._squares(side, centered).sum())

    def _squares(self, side: str, centered: bool) -> Array:
        value = self.scatter[2 * side]
        spread = np.maximum(value if value.ndim == 1 else np.diagonal(value), 0)
        return spread + (not centered) * self.weight * self.mean[side] ** 2

    def noise(self, side: str, directions: Array) -> Array:
        """The energy below which each unit column of ``directions`` is only rounding error."""
        growth = len(directions) + 30
        columns = self.eps * (self._squares(side, True) + self.eps * self._squares(side, False))
        return growth * (columns @ directions**2 + np.finfo(np.float64).eps * self.energy(side))

    def spectrum(self, side: str, centered: bool) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors of one side, less those that are rounding error."""
        values, vectors = np.linalg.eigh(self.gram(2 * side, centered))
        real = values > self.noise(side, vectors)
        return values[real], vectors[:, real]

    def weighing(self, weight: float, count: int | None = None) -> "Moments":
        """The same distribution of pairs, with another total weight."""
        scatter = {key: value * (weight / self.weight) for key, value in self.scatter.items()}
        return replace(self, count=count or self.count, weight=weight, scatter=scatter)

    def shifted(self, **centers: Array) -> "Moments":
        """The moments after taking ``centers`` off the rows of the sides they name."""
        mean = {side: mean - centers.get(side, 0) for side, mean in self.mean.items()}
        return replace(self, mean=mean)


def _product(vectors: dict[str, Array], key: str, ndim: int) -> Array:
    a, b = vectors[key[0]], vectors[key[1]]
    return np.outer(a, b) if ndim == 2 else a * b


def gather_moments(
    read: Callable[[slice], dict[str, Array]],
    n_rows: int,
    products: Collection[str],
    weights: Array | None = None,
) -> Moments:
    """Sum the moments of ``read(rows)``, a block of each side by letter, over all the rows.

    ``products`` names the matrices to keep, such as ``"xy"``. Weights must be positive.
    """

    def of_block(rows: slice) -> Moments:
        return _block_moments(read(rows), products, None if weights is None else weights[rows])

    parts = blocks(n_rows, max(2048, 4 * max(side.shape[1] for side in read(slice(1)).values())))
    shares = [parts[share] for share in blocks(len(parts), -(-len(parts) // n_threads()))]
    totals = thread_map(lambda share: reduce(Moments.__add__, map(of_block, share)), shares)
    return reduce(Moments.__add__, totals)


def moments_of(X: Array, y: Array, weights: Array | None = None) -> Moments:
    """All the moments of paired rows that are normalised already."""
    return gather_moments(
        lambda rows: {"x": X[rows], "y": y[rows]}, len(X), ("xx", "xy", "yy"), weights
    )


def _block_moments(
    sides: dict[str, Array], products: Collection[str], weights: Array | None
) -> Moments:
    n = len(sides["x"])
    weight = float(n if weights is None else weights.sum())
    shares = np.full(n, 1 / n) if weights is None else weights / weight
    eps = max(float(np.finfo(rows.dtype).eps) for rows in sides.values())
    mean, centered, scatter, shift = {}, {}, {}, {}
    for side, rows in sides.items():
        with np.errstate(all="ignore"):
            size = row_dots(rows, rows).max()
        if not 1e-20 < size < 1e20 or n < 2 * rows.shape[1]:
            rows = rows.astype(np.float64)  # Out of float32's range, or close to singular.
        # Products are taken about a rough mean; its error is then removed in float64.
        rough = shares.astype(rows.dtype) @ rows
        rows = rows - rough
        shift[side] = (shares.astype(rows.dtype) @ rows).astype(np.float64)
        mean[side] = rough + shift[side]
        if weights is not None:
            rows *= np.sqrt(n * shares).astype(rows.dtype)[:, None]
        centered[side] = rows
        if 2 * side not in products:
            scatter[2 * side] = np.einsum("ij,ij->j", rows, rows).astype(np.float64)
    for key in products:
        scatter[key] = (centered[key[0]].T @ centered[key[1]]).astype(np.float64)
    for key, value in scatter.items():
        scatter[key] = weight * (value / n - _product(shift, key, value.ndim))
    return Moments(n, weight, mean, scatter, eps)
