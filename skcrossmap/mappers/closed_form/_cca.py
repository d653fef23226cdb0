"""Canonical correlation analysis in closed form (Faruqui and Dyer 2014)."""

from collections.abc import Sequence

from ..._utils.parameters import auto_or, is_auto, none_or, number, whole_number
from ...preprocessing import parse_steps
from ..linear import Moments, Solution, canonical_maps
from ._base import ClosedFormMapper


class CCAMapper(ClosedFormMapper):
    """Project both sides so that each is white and their covariance is largest.

    This is canonical correlation analysis (CCA). A side is *white* if its components are
    uncorrelated and have variance one. ``CCAMapper(n, alpha=0, reweight=0, normalize="unit")`` is
    the projection of Faruqui and Dyer (2014).

    Parameters
    ----------
    n_components : int, default=None
        Dimensions to keep, the most correlated first. By default the width of the narrower side.
    alpha : float or "auto", default="auto"
        Regularisation: this share of a side's mean variance is added to all its variances.
        ``"auto"`` is ``width / n_pairs - 0.1``, or zero from ten pairs a dimension upward. Pairs
        that repeat or nearly repeat count once.
    reweight : float, default=1.0
        Each component is multiplied by its correlation to this power.
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides: see `VectorNormalizer`.

    Attributes
    ----------
    canonical_correlations_ : ndarray of shape (n_components,)
        In descending order. ``alpha`` shrinks them.
    source_map_ : ndarray of shape (n_features, n_components)
        The projection of the source side.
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
    Faruqui and Dyer (2014). Improving vector space word representations using multilingual
    correlation. EACL.

    Examples
    --------
    >>> from skcrossmap import CCAMapper
    >>> X, y = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [[2, 1], [2, -1], [-2, -1], [-2, 1]]
    >>> CCAMapper(alpha=0).fit(X, y).canonical_correlations_.round(6)
    array([1., 0.])
    """

    parameter_rules = {
        "n_components": none_or(whole_number()),
        "alpha": auto_or(number()),
        "reweight": number(),
        "normalize": parse_steps,
    }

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

    def _solve(self, moments: Moments, n_pairs: float) -> Solution:
        source_map, target_map, self.canonical_correlations_ = canonical_maps(
            moments,
            n_pairs,
            n_components=self.n_components,
            alpha=None if is_auto(self.alpha) else float(self.alpha),
            reweight=self.reweight,
            centered=True,
            dewhiten=False,
        )
        offsets = -moments.source.mean @ source_map, -moments.target.mean @ target_map
        return Solution(source_map, target_map, *offsets)
