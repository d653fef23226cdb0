"""Least squares and ridge (Mikolov, Le and Sutskever 2013)."""

from collections.abc import Sequence

import numpy as np

from ..._pairs import auto_or_number, check_flag
from ..._utils.types import Array
from .._linear import ClosedFormMapper, Maps
from ._moments import Moments


def solve_ridge(moments: Moments, alpha: float | None, centered: bool) -> tuple[Array, float]:
    """The minimum-norm W of least ``|X W - Z|² + alpha |W|²``, and alpha.

    ``alpha=None`` takes the value of least generalised cross-validation error.
    """
    values, vectors = moments.spectrum("x", centered)
    cross = vectors.T @ moments.gram("xy", centered)
    if alpha is None:
        explained = np.sum(cross**2, axis=1) / values
        freedom = moments.n_rows - centered
        alpha = _best_alpha(values, explained, moments.energy("y", centered), freedom)
    return vectors @ (cross / (values + alpha)[:, None]), float(alpha)


def _best_alpha(values: Array, explained: Array, total: float, freedom: float) -> float:
    if not len(values):
        return 0.0
    alphas = np.geomspace(1e-6 * values.min(), 1e2 * values.max(), 200)
    shrunk = alphas[:, None] / (values + alphas[:, None])
    residual = max(total - explained.sum(), 0) + shrunk**2 @ explained
    spare = freedom - len(values) + shrunk.sum(axis=1)
    # The criterion is 0 / 0 for a fit that interpolates, so keep clear of those.
    usable = spare >= min(1, spare[-1])
    return alphas[usable][np.argmin(residual[usable] / spare[usable] ** 2)]


class LeastSquaresMapper(ClosedFormMapper):
    """Minimise ``|X W + b - Z|² + alpha |W|²`` (Mikolov, Le and Sutskever 2013).

    ``alpha=0, fit_intercept=False, normalize=None`` is the paper's minimum-norm solution. Without
    a ``"unit"`` step, ``predict`` is that of scikit-learn's ``Ridge``.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        The ridge penalty. ``"auto"`` minimises the generalised cross-validation error, in closed
        form, counting weights as repeated rows.
    fit_intercept : bool, default=True
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides.

    Attributes
    ----------
    alpha_ : float
        The penalty that was used.

    Examples
    --------
    >>> from skcrossmap import LeastSquaresMapper
    >>> X, y = [[0, 0], [1, 0], [0, 1]], [[1, 1], [3, 1], [1, 4]]
    >>> LeastSquaresMapper(alpha=0, normalize=None).fit(X, y).predict([[1, 1]]).round(6)
    array([[3., 4.]])
    """

    _products = ("xx", "xy")

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        fit_intercept: bool = True,
        normalize: Sequence[str] | str | None = ("unit", "center"),
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.normalize = normalize

    def _solve(self, moments: Moments) -> Maps:
        alpha = auto_or_number(self.alpha, "alpha")
        matrix, self.alpha_ = solve_ridge(moments, alpha, check_flag(self, "fit_intercept"))
        offset = moments.mean["y"] - moments.mean["x"] @ matrix if self.fit_intercept else None
        return Maps(matrix, source_offset=offset)

    def _adopt(self, maps: Maps, moments: Moments) -> None:
        super()._adopt(maps, moments)
        if "unit" not in self.steps_:  # No length was lost, so the estimate needs no new scale.
            self.scale_, self.offset_ = 1.0, self.target_means_.sum(axis=0)
