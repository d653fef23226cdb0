"""Least squares and ridge regression (Mikolov, Le and Sutskever 2013)."""

from collections.abc import Sequence

from ..._utils.parameters import auto_or, flag, is_auto, number
from ...base import Pairs
from ...preprocessing import parse_steps
from ..linear import Moments, Prediction, RidgeProblem, Solution, solve_ridge
from ._base import ClosedFormMapper


class LeastSquaresMapper(ClosedFormMapper):
    """Minimise ``|X W + b - Z|² + alpha |W|²``, for the normalised pairs X and Z.

    ``predict`` is the same regression on the raw vectors, so without a ``"unit"`` step it is that
    of scikit-learn's ``Ridge``. ``alpha=0, fit_intercept=False, normalize=None`` is the method of
    Mikolov et al. (2013).

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        The ridge penalty. ``"auto"`` minimises the generalised cross-validation error, in closed
        form. For that choice, pairs that repeat or nearly repeat count once.
    fit_intercept : bool, default=True
        Whether to fit the offset b.
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides: see `VectorNormalizer`.

    Attributes
    ----------
    alpha_ : float
        The penalty that was used on the normalised pairs.
    source_map_ : ndarray of shape (n_features, n_target_features)
        The matrix W.
    target_map_, source_offset_, target_offset_ : ndarray or None
    source_normalizer_, target_normalizer_ : VectorNormalizer
    n_components_, prediction_, prediction_normalizer_
        The rest of the two sides' maps, and the regression behind ``predict``: see `LinearMapper`.
    sums_, n_batches_
        What ``partial_fit`` adds to, and how often it was called.
    n_features_in_, n_target_features_, target_ndim_, pair_fingerprints_
        The record of the training data: see `BaseMapper`.

    References
    ----------
    Mikolov, Le and Sutskever (2013). Exploiting similarities among languages for machine
    translation. arXiv:1309.4168.

    Golub, Heath and Wahba (1979). Generalized cross-validation as a method for choosing a good
    ridge parameter. Technometrics.

    Examples
    --------
    >>> from skcrossmap import LeastSquaresMapper
    >>> X, y = [[0, 0], [1, 0], [0, 1]], [[1, 1], [3, 1], [1, 4]]
    >>> LeastSquaresMapper(alpha=0, normalize=None).fit(X, y).predict([[1, 1]]).round(6)
    array([[3., 4.]])
    """

    parameter_rules = {
        "alpha": auto_or(number()),
        "fit_intercept": flag,
        "normalize": parse_steps,
    }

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

    def _needs_matrices(self, pairs: Pairs) -> tuple[bool, bool]:
        return True, False

    def _solve(self, moments: Moments, n_pairs: float) -> Solution:
        alpha = None if is_auto(self.alpha) else float(self.alpha)
        matrix, self.alpha_ = solve_ridge(moments, n_pairs, alpha, centered=self.fit_intercept)
        if not self.fit_intercept:
            return Solution(matrix)
        return Solution(matrix, source_offset=moments.target.mean - moments.source.mean @ matrix)

    def _plan_prediction(self, raw: Moments, n_pairs: float) -> Prediction | RidgeProblem:
        steps = self.source_normalizer_.steps_
        if "unit" in steps:
            # Unit rows have a squared length of one, so a given penalty grows with the raw rows'.
            alpha = None if is_auto(self.alpha) else self.alpha_ * raw.source.energy() / raw.weight
            return RidgeProblem(
                raw,
                n_pairs,
                self.source_map_,
                target_map=None,
                shrink_to_map=False,
                alpha=alpha,
                centered=self.fit_intercept or "center" in steps,
            )
        # No length was lost, so the map only needs its means back.
        if self.fit_intercept:
            return Prediction.of(self.source_map_, raw)
        source_center = self.source_normalizer_.means_.sum(axis=0)
        target_center = self.target_normalizer_.means_.sum(axis=0)
        return Prediction.of(
            self.source_map_, raw, target_center - source_center @ self.source_map_
        )
