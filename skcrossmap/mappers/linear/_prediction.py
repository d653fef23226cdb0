"""The affine map from raw source vectors to raw target vectors, which ``predict`` applies.

A linear mapper is fitted on normalised rows, which may have lost their lengths, and its shared
space need not be the target's. So the estimate of a raw target is a regression of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._utils.types import Array
from ._moments import Moments
from ._solvers import solve_ridge

# Ridge shrinks towards this share of the mapper's own map. That map has seen the same pairs, so
# all of it would count them twice. On held-out words, a larger share ranks better, and this one
# keeps R² within 0.01 of plain ridge's.
_PRIOR_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Prediction:
    """``X @ matrix + offset``, with what its reverse needs."""

    matrix: Array
    offset: Array
    source_mean: Array
    noise_ratio: float  # the variance of a residual's entry, over that of a source's entry

    @classmethod
    def of(cls, matrix: Array, raw: Moments, offset: Array | None = None) -> Prediction:
        """Complete a matrix. By default the offset takes the mean source to the mean target."""
        if offset is None:
            offset = raw.target.mean - raw.source.mean @ matrix
        # For a fit by least squares, the residual energy is the target's less this covariance.
        residual = max(raw.target.energy(centered=True) - np.vdot(matrix, raw.cross_scatter), 0)
        n_sources, n_targets = matrix.shape
        source_variance = raw.source.energy(centered=True) / n_sources
        noise_ratio = residual / n_targets / source_variance if source_variance else 0.0
        return cls(matrix, offset, raw.source.mean, float(noise_ratio))

    @cached_property
    def reverse(self) -> tuple[Array, Array]:
        """The matrix and the offset that estimate a source from its target.

        With ``W = matrix``, this is ``Wᵀ (W Wᵀ + noise_ratio I)⁺``: the best linear estimate if
        the sources, and the residuals, vary equally in every direction.
        """
        left, values, right = np.linalg.svd(self.matrix.astype(np.float64), full_matrices=False)
        real = values > values[0] * np.finfo(self.matrix.dtype).eps * max(self.matrix.shape)
        gains = values[real] / (values[real] ** 2 + self.noise_ratio)
        inverse = right[real].T * gains @ left[:, real].T
        target_mean = self.source_mean @ self.matrix + self.offset
        return inverse.astype(self.matrix.dtype), self.source_mean - target_mean @ inverse


@dataclass(frozen=True, eq=False)
class RidgeProblem:
    """A `Prediction` that is solved at first use, since translating words never needs it.

    With ``shrink_to_map``, ridge falls back on the mapper's own map where the pairs say little.
    """

    raw: Moments
    n_pairs: float
    source_map: Array
    target_map: Array | None
    shrink_to_map: bool = True
    alpha: float | None = None
    centered: bool = True

    @cached_property
    def solved(self) -> Prediction:
        raw, prior, basis = self.raw, None, None
        if self.shrink_to_map:
            prior = self.source_map.astype(np.float64)
            if self.target_map is not None:
                prior = prior @ self.target_map.T  # x A Bᵀ ranks targets z as x A ranks z B.
            prior *= _PRIOR_SHARE * best_scale(prior, raw)
            # A mapper that keeps only some components predicts from those alone.
            if self.source_map.shape[1] < min(prior.shape):
                basis = np.linalg.qr(self.source_map.astype(np.float64)).Q
                raw, prior = raw.projected(basis), basis.T @ prior
        matrix, _ = solve_ridge(raw, self.n_pairs, self.alpha, centered=self.centered, prior=prior)
        if basis is not None:
            matrix = basis @ matrix
        offset = None if self.centered else np.zeros(matrix.shape[1])
        return Prediction.of(matrix.astype(self.source_map.dtype), self.raw, offset)


def affine(rows: Array, matrix: Array | None, offset: Array | None) -> Array:
    """``rows @ matrix + offset`` as a new array, in the precision of ``rows``."""
    result = rows.copy() if matrix is None else rows @ matrix.astype(rows.dtype, copy=False)
    if offset is not None:
        result += offset.astype(rows.dtype, copy=False)
    return result


def best_scale(matrix: Array, raw: Moments) -> float:
    """The s of least ``|s X W - Z|²`` about the means.

    If the source's moments hold only a diagonal, W must keep lengths.
    """
    if raw.source.has_matrix:
        energy = float(np.vdot(matrix, raw.source.scatter @ matrix))
    else:
        energy = raw.source.energy(centered=True)
    return float(np.vdot(matrix, raw.cross_scatter)) / energy if energy > 0 else 0.0
