"""The best rotation (Artetxe, Labaka and Agirre 2016)."""

from collections.abc import Sequence

import numpy as np

from ..._pairs import Pairs
from ..._utils.types import Array
from .._linear import ClosedFormMapper, Maps
from ._moments import Moments


def solve_procrustes(moments: Moments) -> Array:
    """The W with singular values all 1 that maximises ``trace(W.T @ X.T @ Z)``.

    In the directions that the pairs leave free, it is as close to the identity as it can be.
    """
    cross = moments.gram("xy")
    left, values, right = np.linalg.svd(cross)
    right, k = right.T, len(values)
    floor = np.sqrt(moments.noise("x", left[:, :k]) * moments.noise("y", right[:, :k]))
    fixed = np.flatnonzero(values > floor)
    rotation = left[:, fixed] @ right[:, fixed].T
    if len(fixed) < k:
        left, right = np.delete(left, fixed, axis=1), np.delete(right, fixed, axis=1)
        u, _, vt = np.linalg.svd(left[:k].T @ right[:k], full_matrices=False)
        rotation += left @ u @ vt @ right.T
    return rotation


class OrthogonalMapper(ClosedFormMapper):
    """Minimise ``|X W - Z|²`` over rotations W (Artetxe, Labaka and Agirre 2016).

    The map keeps all dot products, and so the source's monolingual quality, unless the source is
    wider than the target. The default is the paper's best model.

    Parameters
    ----------
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides.

    Examples
    --------
    >>> from skcrossmap import OrthogonalMapper
    >>> mapper = OrthogonalMapper(normalize=None).fit([[1, 0], [0, 2]], [[0, 1], [-2, 0]])
    >>> mapper.transform([[3, 4]]).round(6)
    array([[-4.,  3.]])
    """

    def __init__(self, normalize: Sequence[str] | str | None = ("unit", "center")) -> None:
        self.normalize = normalize

    def _solve(self, moments: Moments) -> Maps:
        return Maps(solve_procrustes(moments))

    def _needed_products(self, pairs: Pairs) -> tuple[str, ...]:
        return ("xy", "xx") if pairs.X.shape[1] > pairs.y.shape[1] else ("xy",)

    def _spread(self, matrix: Array, moments: Moments) -> float:
        if matrix.shape[0] > matrix.shape[1]:
            return super()._spread(matrix, moments)
        return moments.energy("x", centered=True)
