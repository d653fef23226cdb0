"""A cheap, fixed rotation that spreads a vector's length evenly over its coordinates."""

from math import ceil, log2

import numpy as np

from ..._utils.random import make_rng
from ..._utils.types import Array


class Rotation:
    """Keeps dot products, and evens out the few large dimensions that would set a coarse step.

    It flips fixed signs, lays the vector out as a nearly square matrix, padded with zeros, and
    applies a Hartley transform along each of its axes. That takes about 2 d sqrt(d) products for
    d dimensions, where a general rotation would take d * d.
    """

    def __init__(self, n_features: int) -> None:
        width = 2 ** round(log2(n_features) / 2)
        height = ceil(n_features / width)
        self.n_outputs = height * width
        self._signs = make_rng(0).choice(np.array([-1, 1], np.float32), n_features)
        self._down, self._across = _hartley(height), _hartley(width)

    def apply(self, rows: Array, out: Array | None = None) -> Array:
        """The rotated float32 rows, of shape (n_rows, n_outputs)."""
        n_rows, n_features = rows.shape
        padded = np.empty((n_rows, self.n_outputs), np.float32) if out is None else out
        np.multiply(rows, self._signs, out=padded[:, :n_features])
        padded[:, n_features:] = 0
        # Row by row, the products are too small for BLAS to wake its own threads.
        matrices = padded.reshape(n_rows, len(self._down), len(self._across))
        np.matmul(self._down, matrices @ self._across, out=matrices)
        return padded


def _hartley(n: int) -> Array:
    """An orthogonal matrix of any size, none of whose entries exceeds sqrt(2 / n)."""
    angles = 2 * np.pi / n * np.outer(np.arange(n), np.arange(n))
    return ((np.cos(angles) + np.sin(angles)) / np.sqrt(n)).astype(np.float32)
