"""Whiten, rotate, re-weight, de-whiten (Artetxe, Labaka and Agirre 2018)."""

from collections.abc import Sequence

from ..._pairs import auto_or_number
from .._linear import ClosedFormMapper, Maps
from ._cca import solve_cca
from ._moments import Moments


class MultiStepMapper(ClosedFormMapper):
    """CCA, re-weighted and then de-whitened (Artetxe, Labaka and Agirre 2018).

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
        Steps applied in order to both sides.

    Attributes
    ----------
    canonical_correlations_ : ndarray of shape (n_components,)
        The diagonal of S.

    Examples
    --------
    >>> from skcrossmap import MultiStepMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(kind="linear", random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> MultiStepMapper().fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.95
    True
    """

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

    def _solve(self, moments: Moments) -> Maps:
        alpha = auto_or_number(self.alpha, "alpha")
        source, target, self.canonical_correlations_ = solve_cca(
            moments, self.n_components, alpha, self.reweight, centered=False, dewhiten=True
        )
        return Maps(source, target)
