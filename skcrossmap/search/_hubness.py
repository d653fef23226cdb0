"""Two corrections for hubs: targets that are near so many sources that they win too often."""

from typing import Any, NamedTuple

import numpy as np

from .._utils.inputs import as_rows
from .._utils.rows import unit
from .._utils.types import Array
from .._utils.validation import check_number
from ._index import Index
from ._penalized import PenalizedSearch
from ._tile import group_maxima, log_sum_exp
from ._top_k import Hits, best_first

_GROUPS_PER_NEIGHBOR = 6  # Few of a target's nearest sources then share a group.


class _HalfMeanCosine(NamedTuple):
    """The penalty r(z) / 2, since CSLS ranks targets as cos(x, z) - r(z) / 2 does."""

    n_neighbors: int

    def exact(self, targets: Array, sources: Index) -> Array:
        return sources.search(targets, self.n_neighbors)[1].mean(axis=1) / 2

    def summarize(self, cosines: Array) -> Array:
        """The highest group maxima, filled up with -1, below which no cosine lies."""
        n_groups = min(_GROUPS_PER_NEIGHBOR * self.n_neighbors, cosines.shape[1])
        highest = np.sort(group_maxima(cosines, n_groups), axis=1)[:, -self.n_neighbors :]
        summaries = np.full((len(cosines), self.n_neighbors), -1, cosines.dtype)
        summaries[:, : highest.shape[1]] = highest
        return summaries

    def lower_bound(self, summaries: Array) -> Array:
        return np.sort(summaries, axis=1)[:, -self.n_neighbors :].mean(axis=1) / 2


class _LogSumExp(NamedTuple):
    """The penalty log(sum over x of exp(beta cos(x, z))) / beta."""

    beta: float

    def exact(self, targets: Array, sources: Index) -> Array:
        return sources.log_sum_exp(targets, self.beta) / self.beta

    def summarize(self, cosines: Array) -> Array:
        cosines *= self.beta
        return log_sum_exp(cosines)[:, None]

    def lower_bound(self, summaries: Array) -> Array:
        return np.logaddexp.reduce(summaries, axis=1) / self.beta


class _HubCorrection:
    """What the two corrections share: both sides at unit length, each with its index."""

    def __init__(self, sources: object, targets: object, copy: bool, device: Any) -> None:
        self.sources, self.targets = as_rows(sources, "sources"), as_rows(targets, "targets")
        if self.sources.shape[1] != self.targets.shape[1]:
            raise ValueError(
                f"The sources have {self.sources.shape[1]} dimensions and the targets "
                f"{self.targets.shape[1]}: map both into one space first."
            )
        if copy:
            self.sources = unit(self.sources, "sources")
            self.targets = unit(self.targets, "targets")
        self.source_index = Index(self.sources, device, assume_unit=True)
        self.target_index = Index(self.targets, device, assume_unit=True)


class CSLS(_HubCorrection):
    """Exact search by cross-domain similarity local scaling, ``2 cos(x, z) - r(x) - r(z)``.

    ``r`` is a vector's mean cosine to its ``n_neighbors`` nearest vectors of the other side. Keep
    the object between searches: it remembers the ``r(z)`` that it has worked out. Any number of
    threads may share it.

    Parameters
    ----------
    sources : array-like of shape (n_sources, n_features) or Embeddings
        All the mapped source vectors.
    targets : array-like of shape (n_targets, n_features) or Embeddings
        The candidates, in the same space.
    n_neighbors : int, default=10
    copy : bool, default=True
        ``False`` promises float rows of length one or zero, which are then used without a copy.
    device : str or torch.device, optional
        A torch device on which to multiply, as for `Index`.

    Attributes
    ----------
    sources, targets : ndarray
        Both sides at unit length.
    source_index, target_index : Index
        For plain cosines with either side.

    References
    ----------
    Conneau, Lample, Ranzato, Denoyer and Jégou (2018), "Word translation without parallel data".

    Examples
    --------
    >>> from skcrossmap.search import CSLS, nearest
    >>> sources, targets = [[1, 0], [3, 2], [1, 1]], [[3, 2], [4, -3]]
    >>> nearest([[1, 0]], targets)[0]  # the first target is close to every source
    array([[0]])
    >>> CSLS(sources, targets).search([[1, 0]])[0]
    array([[1]])
    """

    def __init__(
        self,
        sources: object,
        targets: object,
        *,
        n_neighbors: int = 10,
        copy: bool = True,
        device: Any = None,
    ) -> None:
        check_number(n_neighbors, "n_neighbors", 1, whole=True)
        super().__init__(sources, targets, copy, device)
        self._n_neighbors = n_neighbors
        penalty = _HalfMeanCosine(min(n_neighbors, len(self.sources)))
        self._search = PenalizedSearch(self.source_index, self.target_index, penalty)

    @property
    def n_neighbors(self) -> int:
        """The size of a neighbourhood. It is fixed, since the remembered ``r(z)`` depend on it."""
        return self._n_neighbors

    def search(self, queries: object, k: int = 1) -> Hits:
        """Find each query's ``k`` best targets.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
            Mapped source vectors.
        k : int, default=1
            Capped at ``n_targets``.

        Returns
        -------
        indices, scores : ndarray of shape (n_queries, k)
            Rows of the targets and their CSLS, best first. Of equal scores the lower index comes
            first.
        """
        (indices, scores), cosines = self._search.search(queries, k, self.n_neighbors)
        return indices, 2 * scores - cosines.mean(axis=1, keepdims=True)

    def match_both_ways(self) -> tuple[Hits, Hits]:
        """Rank the ``n_neighbors`` nearest targets of every source by CSLS, and the reverse.

        This takes one pass over the product of the two sides, which suits inducing a dictionary.
        The scores are exact. But unlike `search`, it cannot find a match that is not among the
        ``n_neighbors`` nearest by cosine.

        Returns
        -------
        forward : tuple of two ndarrays of shape (n_sources, n_neighbors)
            Rows of the targets and their CSLS, best first.
        backward : tuple of two ndarrays of shape (n_targets, n_neighbors)
            Rows of the sources and their CSLS, best first.
        """
        k = self.n_neighbors
        forward, backward = self.target_index.search_both_ways(self.sources, k)
        (targets, to_targets), (sources, to_sources) = forward, backward
        r_source, r_target = to_targets.mean(axis=1), to_sources.mean(axis=1)
        return (
            best_first(targets, 2 * to_targets - r_source[:, None] - r_target[targets], k),
            best_first(sources, 2 * to_sources - r_target[:, None] - r_source[sources], k),
        )


class InvertedSoftmax(_HubCorrection):
    """Exact search by ``exp(beta cos(x, z))``, divided by its sum over all the sources ``x``.

    Scores are the logarithm of that ratio, which cannot overflow. Keep the object between
    searches: it remembers the sums that it has worked out. Any number of threads may share it.

    Parameters
    ----------
    sources : array-like of shape (n_sources, n_features) or Embeddings
        All the mapped source vectors.
    targets : array-like of shape (n_targets, n_features) or Embeddings
        The candidates, in the same space.
    beta : float, default=30.0
        The inverse temperature. The lower it is, the slower the search.
    copy : bool, default=True
        ``False`` promises float rows of length one or zero, which are then used without a copy.
    device : str or torch.device, optional
        A torch device on which to multiply, as for `Index`.

    Attributes
    ----------
    sources, targets : ndarray
        Both sides at unit length.
    source_index, target_index : Index
        For plain cosines with either side.

    References
    ----------
    Smith, Turban, Hamblin and Hammerla (2017), "Offline bilingual word vectors, orthogonal
    transformations and the inverted softmax".
    """

    def __init__(
        self,
        sources: object,
        targets: object,
        *,
        beta: float = 30.0,
        copy: bool = True,
        device: Any = None,
    ) -> None:
        check_number(beta, "beta", 0.01)
        super().__init__(sources, targets, copy, device)
        self._beta = float(beta)
        self._search = PenalizedSearch(self.source_index, self.target_index, _LogSumExp(self._beta))

    @property
    def beta(self) -> float:
        """The inverse temperature. It is fixed, since the remembered sums depend on it."""
        return self._beta

    def search(self, queries: object, k: int = 1) -> Hits:
        """Find each query's ``k`` best targets.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
            Mapped source vectors.
        k : int, default=1
            Capped at ``n_targets``.

        Returns
        -------
        indices, scores : ndarray of shape (n_queries, k)
            Rows of the targets and the logarithms of their ratios, best first. Of equal scores the
            lower index comes first.
        """
        (indices, scores), _ = self._search.search(queries, k)
        return indices, self.beta * scores
