"""Canonical correlation analysis in closed form (Faruqui and Dyer 2014)."""

from collections.abc import Sequence

import numpy as np

from ..._pairs import auto_or_number
from ..._utils.types import Array
from ..._utils.validation import check_number
from .._linear import ClosedFormMapper, Maps
from ._moments import Moments


def solve_cca(
    moments: Moments,
    n_components: int | None,
    alpha: float | None,
    reweight: float,
    *,
    centered: bool,
    dewhiten: bool,
) -> tuple[Array, Array, Array]:
    """Whiten both sides and rotate them onto each other: two maps and their correlations.

    ``alpha`` times a side's mean variance is added to each of its variances. Components beyond
    the data's rank are zero.
    """
    widths = [len(moments.mean[side]) for side in "xy"]
    if n_components is None:
        n_components = min(widths)
    check_number(n_components, "n_components", 1, min(widths), whole=True)
    check_number(reweight, "reweight")
    if alpha is None:
        alpha = max(max(widths) / moments.n_rows - 0.1, 0)

    roots, bases = [], []
    for side, width in zip("xy", widths, strict=True):
        values, vectors = moments.spectrum(side, centered)
        roots.append(np.sqrt((values + alpha * values.sum() / width) / moments.weight)[:, None])
        bases.append(vectors)
    cross = bases[0].T @ moments.gram("xy", centered) @ bases[1] / moments.weight
    left, values, right = np.linalg.svd(cross / roots[0] / roots[1].T, full_matrices=False)
    k = min(n_components, int(np.count_nonzero(values > moments.eps)))
    left, values, right = left[:, :k], np.minimum(values[:k], 1), right[:k].T
    weights = bases[0] @ left
    signs = np.sign(weights[np.abs(weights).argmax(axis=0), np.arange(k)])

    maps = []
    for basis, root, turn in zip(bases, roots, (left * signs, right * signs), strict=True):
        matrix = basis @ (turn / root) * values**reweight
        if dewhiten:
            matrix = matrix @ (turn.T @ (root * turn))
        maps.append(np.pad(matrix, ((0, 0), (0, n_components - k))))
    return maps[0], maps[1], np.pad(values, (0, n_components - k))


class CCAMapper(ClosedFormMapper):
    """Project both sides so that each is white and their covariance is largest.

    This is canonical correlation analysis, from one SVD. ``CCAMapper(n, alpha=0, reweight=0,
    normalize="unit")`` is the method of Faruqui and Dyer (2014).

    Parameters
    ----------
    n_components : int, default=None
        Dimensions to keep, the most correlated first. By default the width of the narrower side.
    alpha : float or "auto", default="auto"
        Regularisation: this share of a side's mean variance is added to all its variances.
        ``"auto"`` is zero from ten pairs a dimension upward, and grows as pairs get fewer.
    reweight : float, default=1.0
        Each component is multiplied by its correlation to this power.
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides.

    Attributes
    ----------
    canonical_correlations_ : ndarray of shape (n_components,)
        In descending order. ``alpha`` shrinks them.

    Examples
    --------
    >>> from skcrossmap import CCAMapper
    >>> X, y = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [[2, 1], [2, -1], [-2, -1], [-2, 1]]
    >>> CCAMapper(alpha=0).fit(X, y).canonical_correlations_.round(6)
    array([1., 0.])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float | str = "auto",
        reweight: float = 1.0,
        normalize: Sequence[str] | str | None = ("unit", "center"),
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.reweight = reweight
        self.normalize = normalize

    def _solve(self, moments: Moments) -> Maps:
        alpha = auto_or_number(self.alpha, "alpha")
        source, target, self.canonical_correlations_ = solve_cca(
            moments, self.n_components, alpha, self.reweight, centered=True, dewhiten=False
        )
        return Maps(source, target, -moments.mean["x"] @ source, -moments.mean["y"] @ target)
