"""Whiten, rotate, re-weight, de-whiten (Artetxe, Labaka and Agirre 2018)."""

from collections.abc import Sequence

from ..._utils.parameters import is_auto
from ..linear import Moments, Solution, multi_step_maps
from ._base import ClosedFormMapper
from ._cca import CCAMapper


class MultiStepMapper(ClosedFormMapper):
    """Whiten both sides, rotate them onto each other, re-weight and de-whiten them.

    With ``Cx = XᵀX``, ``Cz = ZᵀZ`` and ``Cx^-½ XᵀZ Cz^-½ = U S Vᵀ``, the source map is
    ``Cx^-½ U S^½ (Uᵀ Cx^½ U)``, and the target map likewise with V. With ``alpha=0`` it is
    the method of vecmap's ``--supervised``.

    Parameters
    ----------
    n_components : int, default=None
        Dimensions to keep, the most correlated first. By default the width of the narrower side.
    alpha : float or "auto", default="auto"
        Regularisation, as in `CCAMapper`. ``"auto"`` is zero from ten pairs a dimension upward.
    reweight : float, default=0.5
        The power of S on each side.
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center", "unit")
        Steps applied in order to both sides: see `VectorNormalizer`.

    Attributes
    ----------
    canonical_correlations_ : ndarray of shape (n_components,)
        The diagonal of S.
    source_map_ : ndarray of shape (n_features, n_components)
        The map of the source side.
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
    Artetxe, Labaka and Agirre (2018). Generalizing and improving bilingual word embedding
    mappings with a multi-step framework of linear transformations. AAAI.

    Examples
    --------
    >>> from skcrossmap import MultiStepMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(kind="linear", random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> MultiStepMapper().fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.95
    True
    """

    parameter_rules = CCAMapper.parameter_rules

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float | str = "auto",
        reweight: float = 0.5,
        normalize: Sequence[str] | str | None = ("unit", "center", "unit"),
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.reweight = reweight
        self.normalize = normalize

    def _solve(self, moments: Moments, n_pairs: float) -> Solution:
        source_map, target_map, self.canonical_correlations_ = multi_step_maps(
            moments,
            n_pairs,
            n_components=self.n_components,
            alpha=None if is_auto(self.alpha) else float(self.alpha),
            reweight=self.reweight,
        )
        return Solution(source_map, target_map)
