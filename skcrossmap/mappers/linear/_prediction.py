"""The affine map from raw source vectors to raw target vectors, which ``predict`` applies.

A linear mapper is fitted on normalised rows, which may have lost their lengths, and its shared
space need not be the target's. So the estimate of a raw target is a regression of its own.
"""

from typing import NamedTuple

import numpy as np

from ..._utils.types import Array
from ._moments import Moments
from ._solvers import Solution, solve_ridge

# Ridge shrinks towards this share of the mapper's own map. That map has seen the same pairs, so
# all of it would count them twice. On held-out words, a larger share ranks better, and this one
# keeps R² within 0.01 of plain ridge's.
_PRIOR_SHARE = 0.5


class Prediction(NamedTuple):
    """``X @ matrix + offset``, with what `reverse_prediction` needs."""

    matrix: Array
    offset: Array
    source_mean: Array
    noise_ratio: float  # the variance of a residual's entry, over that of a source's entry


def affine(rows: Array, matrix: Array | None, offset: Array | None) -> Array:
    """``rows @ matrix + offset`` as a new array, in the precision of ``rows``."""
    result = rows.copy() if matrix is None else rows @ matrix.astype(rows.dtype, copy=False)
    if offset is not None:
        result += offset.astype(rows.dtype, copy=False)
    return result


def predict_by_matrix(matrix: Array, raw: Moments, offset: Array | None = None) -> Prediction:
    """Complete a matrix. By default the offset takes the mean source to the mean target."""
    if offset is None:
        offset = raw.target.mean - raw.source.mean @ matrix
    # For a fit by least squares, the residual energy is the target's less this covariance.
    residual = max(raw.target.energy(centered=True) - np.vdot(matrix, raw.cross_scatter), 0)
    n_sources, n_targets = matrix.shape
    source_variance = raw.source.energy(centered=True) / n_sources
    noise_ratio = residual / n_targets / source_variance if source_variance else 0.0
    return Prediction(matrix, offset, raw.source.mean, float(noise_ratio))


def best_scale(matrix: Array, raw: Moments) -> float:
    """The s of least ``|s X W - Z|²`` about the means.

    If the source's moments hold only a diagonal, W must keep lengths.
    """
    if raw.source.has_matrix:
        energy = float(np.vdot(matrix, raw.source.scatter @ matrix))
    else:
        energy = raw.source.energy(centered=True)
    return float(np.vdot(matrix, raw.cross_scatter)) / energy if energy > 0 else 0.0


def predict_by_ridge(solution: Solution, raw: Moments, n_pairs: float) -> Prediction:
    """Ridge regression that falls back on the mapper's own map where the pairs say little."""
    own = solution.source_map
    if solution.target_map is not None:
        own = own @ solution.target_map.T  # x A Bᵀ ranks targets z as x A ranks z B.
    prior = _PRIOR_SHARE * best_scale(own, raw) * own
    if solution.source_map.shape[1] >= min(own.shape):
        return predict_by_matrix(solve_ridge(raw, n_pairs, prior=prior)[0], raw)
    # A mapper that keeps only some components predicts from those alone.
    basis = np.linalg.qr(solution.source_map).Q
    matrix = solve_ridge(raw.projected(basis), n_pairs, prior=basis.T @ prior)[0]
    return predict_by_matrix(basis @ matrix, raw)


def reverse_prediction(prediction: Prediction) -> tuple[Array, Array]:
    """The matrix and offset that estimate a source from its target.

    With ``W = matrix``, this is ``Wᵀ (W Wᵀ + noise_ratio I)⁺``: the best linear estimate if the
    sources, and the residuals, vary equally in every direction.
    """
    matrix = prediction.matrix.astype(np.float64)
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    real = values > values[0] * np.finfo(prediction.matrix.dtype).eps * max(matrix.shape)
    gains = values[real] / (values[real] ** 2 + prediction.noise_ratio)
    inverse = right[real].T * gains @ left[:, real].T
    target_mean = prediction.source_mean @ matrix + prediction.offset
    return inverse.astype(prediction.matrix.dtype), prediction.source_mean - target_mean @ inverse
