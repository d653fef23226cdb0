"""The best rotation (Artetxe, Labaka and Agirre 2016)."""

from collections.abc import Sequence

from ...base import Pairs
from ...preprocessing import parse_steps
from ..linear import Moments, Solution, solve_procrustes
from ._base import ClosedFormMapper


class OrthogonalMapper(ClosedFormMapper):
    """Minimise ``|X W - Z|²`` over rotations W, for the normalised pairs X and Z.

    The map keeps all dot products, and so the source's monolingual quality, unless the source is
    wider than the target. The default is the best model of Artetxe et al. (2016).

    Parameters
    ----------
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides: see `VectorNormalizer`.

    Attributes
    ----------
    source_map_ : ndarray of shape (n_features, n_target_features)
        The rotation W.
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
    Artetxe, Labaka and Agirre (2016). Learning principled bilingual mappings of word embeddings
    while preserving monolingual invariance. EMNLP.

    Schönemann (1966). A generalized solution of the orthogonal Procrustes problem. Psychometrika.

    Examples
    --------
    >>> from skcrossmap import OrthogonalMapper
    >>> mapper = OrthogonalMapper(normalize=None).fit([[1, 0], [0, 2]], [[0, 1], [-2, 0]])
    >>> mapper.transform([[3, 4]]).round(6)
    array([[-4.,  3.]])
    """

    parameter_rules = {"normalize": parse_steps}

    def __init__(self, normalize: Sequence[str] | str | None = ("unit", "center")) -> None:
        self.normalize = normalize

    def _solve(self, moments: Moments, n_pairs: float) -> Solution:
        return Solution(solve_procrustes(moments))

    def _needs_matrices(self, pairs: Pairs) -> tuple[bool, bool]:
        # A map into fewer dimensions shortens rows, and predict must know by how much.
        return pairs.X.shape[1] > pairs.y.shape[1], False
