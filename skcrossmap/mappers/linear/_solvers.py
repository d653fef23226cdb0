"""Linear maps in closed form, as pure functions of the pairs' moments."""

from typing import NamedTuple

import numpy as np

from ..._utils.parallel import thread_map
from ..._utils.types import Array
from ._moments import Moments, SideMoments

# The ridge penalties tried: a grid that runs well past both ends of the eigenvalues.
_PENALTY_RANGE = (1e-6, 1e2)
_N_PENALTIES = 200
# Cross-validation judges a fit by what it leaves unexplained. If that is under this share of the
# pairs, a few near copies among them decide it. Chosen on sentence vectors with planted copies.
_MIN_RESIDUAL_SHARE = 0.1
# A fit that leaves less than this share of the targets' energy has found an exact map.
_EXACT_FIT = 1e-6
# Eigenvalues under this share of the largest are rounding errors of float64.
_RANK_TOLERANCE = 1e-12
# CCA needs no regularisation from this many pairs a dimension. Chosen on held-out word pairs.
_AMPLE_PAIRS_PER_DIMENSION = 10
# Correlations come from their squares, which float64 resolves down to about this one.
_MIN_CORRELATION = 1e-6
# Scales the damping of an inverse. Chosen by the precision of held-out words in the raw space.
_DAMPING = 0.3


class Solution(NamedTuple):
    """An affine map for each side. None stands for the identity, or for no offset."""

    source_map: Array
    target_map: Array | None = None
    source_offset: Array | None = None
    target_offset: Array | None = None


class CanonicalMaps(NamedTuple):
    """The result of `canonical_maps`. Components beyond the data's rank are zero."""

    source_map: Array
    target_map: Array
    correlations: Array


def solve_procrustes(moments: Moments) -> Array:
    """The W with all singular values 1 that maximises ``trace(Wᵀ XᵀZ)`` (Schönemann 1966).

    In the directions that the pairs leave free, it is as close to the identity as it can be.
    """
    left, values, right = np.linalg.svd(moments.cross())
    right, width = right.T, len(values)
    source_error = moments.source.rounding_error(left[:, :width])
    target_error = moments.target.rounding_error(right[:, :width])
    fixed = np.flatnonzero(values > np.sqrt(source_error * target_error))
    rotation = left[:, fixed] @ right[:, fixed].T
    if len(fixed) < width:
        left, right = np.delete(left, fixed, axis=1), np.delete(right, fixed, axis=1)
        u, _, vt = np.linalg.svd(left[:width].T @ right[:width], full_matrices=False)
        rotation += left @ u @ vt @ right.T
    return rotation


def solve_ridge(
    moments: Moments,
    n_pairs: float,
    alpha: float | None = None,
    *,
    centered: bool = True,
    prior: Array | None = None,
) -> tuple[Array, float]:
    """The W of least ``|X W - Z|² + alpha |W - prior|²``, and alpha. The prior is zero by default.

    With ``alpha=None``, generalised cross-validation chooses it, for ``n_pairs`` distinct pairs.
    """
    values, vectors = moments.source.spectrum(centered)
    cross = vectors.T @ moments.cross(centered)
    if alpha is None:
        explained = np.sum(cross**2, axis=1) / values
        degrees_of_freedom = n_pairs - 1 if centered else n_pairs
        total = moments.target.energy(centered)
        alpha = _cross_validated_alpha(values, explained, total, degrees_of_freedom)
    if prior is not None:
        cross -= values[:, np.newaxis] * (vectors.T @ prior)
    cross /= (values + alpha)[:, np.newaxis]
    matrix = vectors @ cross
    return (matrix if prior is None else matrix + prior), float(alpha)


def _cross_validated_alpha(
    values: Array, explained: Array, total: float, degrees_of_freedom: float
) -> float:
    """Minimise the squared error over the square of the residual degrees of freedom.

    This is the criterion of Golub, Heath and Wahba (1979). ``explained`` is the target energy
    that each eigenvector of the sources explains, out of ``total``.
    """
    if not len(values):
        return 0.0
    low, high = _PENALTY_RANGE[0] * values.min(), _PENALTY_RANGE[1] * values.max()
    alphas = np.geomspace(low, high, _N_PENALTIES)
    shrinkage = alphas[:, np.newaxis] / (values + alphas[:, np.newaxis])
    unexplained = max(total - explained.sum(), 0)
    errors = unexplained + shrinkage**2 @ explained
    residual_freedom = degrees_of_freedom - len(values) + shrinkage.sum(axis=1)
    is_exact = degrees_of_freedom >= len(values) + 1 and unexplained <= _EXACT_FIT * total
    least = 1 if is_exact else max(1, _MIN_RESIDUAL_SHARE * degrees_of_freedom)
    usable = residual_freedom >= least
    if not usable.any():
        return float(alphas[-1])
    return alphas[usable][np.argmin(errors[usable] / residual_freedom[usable] ** 2)]


def auto_regularization(width: int, n_pairs: float) -> float:
    """The share of a side's mean variance to add to each of its variances before whitening."""
    return max(width / n_pairs - 1 / _AMPLE_PAIRS_PER_DIMENSION, 0)


def regularized_axes(side: SideMoments, alpha: float, centered: bool) -> tuple[Array, Array]:
    """A side's principal axes and deviations, with ``alpha`` times the mean variance added."""
    values, vectors = side.spectrum(centered)
    return vectors, np.sqrt((values + alpha * values.sum() / len(side.mean)) / side.weight)


def canonical_maps(
    moments: Moments,
    n_pairs: float,
    *,
    n_components: int | None = None,
    alpha: float | None = None,
    reweight: float,
    centered: bool,
    dewhiten: bool,
) -> CanonicalMaps:
    """Whiten both sides and rotate them onto each other: canonical correlation analysis.

    ``alpha`` times a side's mean variance is added to each of its variances. With None, it is
    `auto_regularization`. Each component is multiplied by its correlation to the
    power ``reweight``. ``dewhiten`` then gives each side back its own variances.
    """
    sides = moments.source, moments.target
    widths = [len(side.mean) for side in sides]
    n_components = n_components or min(widths)
    if alpha is None:
        alpha = auto_regularization(max(widths), n_pairs)

    axes = thread_map(lambda side: regularized_axes(side, alpha, centered), sides)
    bases = [basis for basis, _ in axes]
    deviations = [deviation[:, np.newaxis] for _, deviation in axes]
    white_cross = bases[0].T @ moments.cross(centered) @ bases[1]
    white_cross /= moments.weight * deviations[0]
    white_cross /= deviations[1].T
    floor = max(moments.source.eps, moments.target.eps, _MIN_CORRELATION)
    left, correlations, right = _leading_singular_vectors(white_cross, n_components, floor)
    correlations = np.minimum(correlations, 1)

    # The products that remain are no more precise than the data, and float32 halves their time.
    dtype = np.float32 if min(side.eps for side in sides) > np.finfo(np.float64).eps else np.float64
    bases = [basis.astype(dtype, copy=False) for basis in bases]
    # A component's sign is arbitrary. Making its largest source weight positive fixes it.
    weights = bases[0] @ left.astype(dtype)
    signs = np.sign(weights[np.abs(weights).argmax(axis=0), np.arange(len(correlations))])
    padding = (0, n_components - len(correlations))
    maps = []
    for basis, deviation, rotation in zip(bases, deviations, (left, right), strict=True):
        rotation = rotation * signs
        matrix = (rotation / deviation * correlations**reweight).astype(dtype, copy=False)
        if dewhiten:
            scaled = (np.sqrt(deviation) * rotation).astype(dtype, copy=False)
            matrix = matrix @ (scaled.T @ scaled)
        maps.append(np.pad(basis @ matrix, ((0, 0), padding)))
    return CanonicalMaps(maps[0], maps[1], np.pad(correlations, padding))


def multi_step_maps(
    moments: Moments,
    n_pairs: float,
    *,
    n_components: int | None = None,
    alpha: float | None = None,
    reweight: float = 0.5,
    dewhiten: bool = True,
) -> CanonicalMaps:
    """`canonical_maps` with the settings of Artetxe, Labaka and Agirre (2018)."""
    return canonical_maps(
        moments,
        n_pairs,
        n_components=n_components,
        alpha=alpha,
        reweight=reweight,
        centered=False,
        dewhiten=dewhiten,
    )


def _leading_singular_vectors(matrix: Array, most: int, floor: float) -> tuple[Array, Array, Array]:
    """``U, s, V`` for at most ``most`` singular values above ``floor``, the largest first.

    They come from the eigenvectors of ``MᵀM``, in under half the time of an SVD.
    """
    if matrix.shape[0] < matrix.shape[1]:
        right, values, left = _leading_singular_vectors(matrix.T, most, floor)
        return left, values, right
    squares, right = np.linalg.eigh(matrix.T @ matrix)
    kept = np.flatnonzero(squares > floor**2)[::-1][:most]
    values, right = np.sqrt(squares[kept]), right[:, kept]
    return matrix @ right / values, values, right


def damped_inverse(source_map: Array, target_map: Array, moments: Moments) -> Array:
    """The way back from the shared space to the target: a damped pseudo-inverse of ``target_map``.

    With ``B = target_map`` and the target's scatter C, it is ``(BᵀCB + λI)⁺ BᵀC``. λ grows with the
    disagreement between the mapped pairs, because a plain inverse would blow up a mapped source's
    error in the directions that B shrinks.
    """
    source_map, target_map = source_map.astype(np.float64), target_map.astype(np.float64)
    projected = target_map.T @ moments.target.scatter
    gram = projected @ target_map
    agreement = np.vdot(source_map, moments.cross_scatter @ target_map)
    if not agreement > 0:
        return np.zeros_like(projected)
    source_energy = np.vdot(source_map, moments.source.scatter @ source_map)
    # One over the squared correlation of the two mapped sides, less one: noise over signal.
    noise_ratio = max(source_energy / agreement * np.trace(gram) / agreement - 1, 0)
    gram += _DAMPING * noise_ratio * np.trace(gram) / len(gram) * np.eye(len(gram))
    return np.linalg.pinv(gram, rtol=_RANK_TOLERANCE, hermitian=True) @ projected
