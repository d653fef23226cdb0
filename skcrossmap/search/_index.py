"""The index: exact search among one set of candidates."""

from functools import partial
from typing import Any

import numpy as np

from .._utils.types import Array
from .._utils.validation import check_number, require_finite
from . import _passes
from ._candidates import Candidates, Queries
from ._kernels import KernelChooser
from ._passes import Ranking
from ._top_k import Hits

# Finding the copies among the candidates takes a pass over them, which a small search cannot repay.
_QUERIES_WORTH_FINDING_COPIES = 200
_WORK_WORTH_FINDING_COPIES = 2**31  # multiplications
_LARGEST_SHARE_TO_GATHER = 1 / 8  # If no more than this remains, it is copied and searched alone.


class Index:
    """Exact nearest-neighbour search among candidates that are prepared once.

    A fast product draws up a shortlist that provably holds the best candidates, and those are
    scored in the candidates' own precision. So the answers do not depend on the kernel that the
    index picks, on the batch or on the device. Any number of threads may share one index.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_features) or Embeddings
        They are not copied, so do not change them while the index is in use. Scores are float32 if
        that type holds the candidates, and float64 otherwise.
    device : str or torch.device, optional
        A torch device on which to multiply, such as ``"cuda"``. It needs the extra ``gpu``.
    metric : {"cosine", "dot", "euclidean"}, default="cosine"
        The score. Euclidean scores are distances, so there the best is the smallest.
    assume_unit : bool, default=False
        ``True`` promises that each candidate has length one or zero, which saves a pass over them.
    cache : bool, default=True
        Whether to keep what a large search prepares, for the next: a byte for each number of the
        candidates, or their copy on the device. Nothing is ever kept of a memory map.

    Attributes
    ----------
    candidates : ndarray of shape (n_candidates, n_features)
    metric : str

    See Also
    --------
    nearest : One search by cosine, which keeps nothing.

    Examples
    --------
    >>> from skcrossmap.search import Index
    >>> candidates = [[0.0, 2.0], [3.0, 4.0], [5.0, 0.0]]
    >>> Index(candidates).search([[1.0, 0.0]], k=2)
    (array([[2, 1]]), array([[1. , 0.6]]))
    >>> Index(candidates, metric="euclidean").search([[0.0, 0.0]])
    (array([[0]]), array([[2.]]))
    """

    def __init__(
        self,
        candidates: object,
        device: Any = None,
        *,
        metric: str = "cosine",
        assume_unit: bool = False,
        cache: bool = True,
    ) -> None:
        self._candidates = Candidates(candidates, metric, assume_unit)
        self._kernels = KernelChooser(self._candidates, device, cache)
        self._with_candidates = partial(
            Index, device=device, metric=metric, assume_unit=assume_unit, cache=False
        )

    @property
    def candidates(self) -> Array:
        """The candidates, as they were given."""
        return self._candidates.vectors

    @property
    def metric(self) -> str:
        """The name of the score."""
        return self._candidates.metric

    def __len__(self) -> int:
        return len(self._candidates)

    def search(self, queries: object, k: int = 1) -> Hits:
        """Find each query's ``k`` best candidates.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        k : int, default=1
            Capped at ``n_candidates``.

        Returns
        -------
        indices, scores : ndarray of shape (n_queries, k)
            Rows of the candidates and their scores, best first. Of equal scores the lower index
            comes first. A zero vector has cosine 0 with everything.
        """
        check_number(k, "k", 1, whole=True)
        checked = self._candidates.check_queries(queries)
        is_surplus, penalties = self._surplus_copies(checked, k), None
        if is_surplus is not None:
            rest = np.flatnonzero(~is_surplus)
            if len(rest) <= _LARGEST_SHARE_TO_GATHER * len(self):
                indices, scores = self._with_candidates(self.candidates[rest]).search(queries, k)
                return rest[indices], scores
            penalty = self._candidates.score_range(checked)
            penalties = np.where(is_surplus, penalty, 0).astype(self._candidates.dtype)
        kernel = self._kernels.choose(checked, k)
        [(indices, scores)] = _passes.top_k(kernel, checked, [Ranking(k, penalties)])
        return indices, self._reported(scores)

    def search_penalized(
        self, queries: object, penalties: Array, k: int = 1, k_plain: int = 0
    ) -> tuple[Hits, Hits]:
        """Search by the score minus a penalty for each candidate, as hubness corrections do.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        penalties : array-like of shape (n_candidates,)
        k : int, default=1
        k_plain : int, default=0
            How many candidates to find by the plain score too, in the same pass.

        Returns
        -------
        penalized, plain : tuple of (indices, scores)
            As `search` returns them, with ``k`` and ``k_plain`` columns.
        """
        check_number(k, "k", 1, whole=True)
        check_number(k_plain, "k_plain", 0, whole=True)
        self._require_similarity("Penalties")
        penalties = self._one_number_each(penalties, "penalties", len(self))
        require_finite(penalties, "penalties")
        checked = self._candidates.check_queries(queries)
        kernel, ranking = self._kernels.choose(checked, max(k, k_plain)), Ranking(k, penalties)
        if k_plain:
            plain, penalized = _passes.top_k(kernel, checked, [Ranking(k_plain), ranking])
            return penalized, plain
        [(indices, scores)] = _passes.top_k(kernel, checked, [ranking])
        return (indices, scores), (indices[:, :0], scores[:, :0])

    def search_both_ways(self, queries: object, k: int = 1) -> tuple[Hits, Hits]:
        """Find each query's best candidates and each candidate's best queries, in one pass.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        k : int, default=1
            Capped at the size of the side that is searched.

        Returns
        -------
        forward : tuple of two ndarrays of shape (n_queries, k)
            What `search` returns.
        backward : tuple of two ndarrays of shape (n_candidates, k)
            Rows of the queries and their scores, best first.
        """
        check_number(k, "k", 1, whole=True)
        checked = self._candidates.check_queries(queries)
        if not len(checked.vectors):
            raise ValueError("A search both ways needs at least one query.")
        there, back = _passes.top_k_both_ways(self._kernels.choose(checked, k), checked, k)
        return (there[0], self._reported(there[1])), (back[0], self._reported(back[1]))

    def score_pairs(self, queries: object, indices: Array) -> Array:
        """Score chosen candidates, to the last bit as `search` does.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        indices : array-like of shape (n_queries, n_chosen)
            Rows of the candidates, for each query.

        Returns
        -------
        scores : ndarray of shape (n_queries, n_chosen)
        """
        checked, indices = self._candidates.check_queries(queries), np.asarray(indices)
        if indices.ndim != 2 or len(indices) != len(checked.vectors):
            raise ValueError(f"indices must have a row for each query, got shape {indices.shape}.")
        if not indices.size:
            return np.empty(indices.shape, self._candidates.dtype)
        rows = np.arange(len(indices))[:, None]
        return self._reported(self._candidates.exact_scores(checked.vectors, rows, indices))

    def count_at_least(
        self,
        queries: object,
        thresholds: Array,
        *,
        skip: Array | None = None,
        skip_pairs: tuple[Array, Array] | None = None,
    ) -> Array:
        """Count the candidates that score at least as well as a threshold, which gives ranks.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        thresholds : array-like of shape (n_queries,)
            Under the Euclidean metric, the greatest distances that count.
        skip : bool array of shape (n_candidates,), optional
            Candidates that never count.
        skip_pairs : tuple of two int arrays of shape (n_pairs,), optional
            Rows of the queries and of the candidates, pair by pair, that do not count.

        Returns
        -------
        counts : ndarray of shape (n_queries,)
        """
        checked = self._candidates.check_queries(queries)
        thresholds = self._one_number_each(thresholds, "thresholds", len(checked.vectors))
        if self.metric == "euclidean":
            thresholds = np.where(thresholds < 0, np.inf, -0.5 * thresholds**2)
        if not len(thresholds):
            return np.zeros(0, np.int64)
        if skip is not None:
            skip = self._one_number_each(skip, "skip", len(self)).astype(bool)
        if skip_pairs is not None:
            skip_pairs = np.asarray(skip_pairs[0]), np.asarray(skip_pairs[1])
        kernels = self._kernels.choose(checked), self._kernels.choose_precise()
        return _passes.count_at_least(*kernels, checked, thresholds, skip, skip_pairs)

    def log_sum_exp(self, queries: object, beta: float = 1.0) -> Array:
        """Compute ``log(sum(exp(beta * score)))`` over the candidates: a softmax's normaliser.

        Every score counts here, so all are computed in floating point.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        beta : float, default=1.0
            The inverse temperature.

        Returns
        -------
        totals : float64 ndarray of shape (n_queries,)
        """
        check_number(beta, "beta", 0)
        self._require_similarity("Sums of exponentials")
        checked = self._candidates.check_queries(queries)
        if not len(checked.vectors):
            return np.empty(0)
        return _passes.log_sum_exp(self._kernels.choose_precise(), checked, float(beta))

    def _surplus_copies(self, queries: Queries, k: int) -> Array | None:
        """The copies to keep off the shortlists, where each would be scored for nothing."""
        n_queries = len(queries.vectors)
        work = n_queries * self.candidates.size
        if n_queries < _QUERIES_WORTH_FINDING_COPIES or work < _WORK_WORTH_FINDING_COPIES:
            return None
        return self._candidates.surplus_copies(k)

    def _reported(self, scores: Array) -> Array:
        """Scores as the user sees them: inside, a distance d ranks as -d^2 / 2."""
        return np.sqrt(np.abs(2 * scores)) if self.metric == "euclidean" else scores

    def _require_similarity(self, what: str) -> None:
        if self.metric == "euclidean":
            raise ValueError(f"{what} need the metric 'cosine' or 'dot', not distances.")

    def _one_number_each(self, values: object, name: str, length: int) -> Array:
        numbers = np.asarray(values, self._candidates.dtype)
        if numbers.shape != (length,):
            raise ValueError(f"{name} must have shape ({length},), got {numbers.shape}.")
        return numbers


def nearest(queries: object, candidates: object, k: int = 1, *, device: Any = None) -> Hits:
    """Find each query's ``k`` nearest candidates by cosine, exactly and in bounded memory.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features) or Embeddings
    candidates : array-like of shape (n_candidates, n_features) or Embeddings
        Read a block at a time, so a memory map is never copied.
    k : int, default=1
        Capped at ``n_candidates``.
    device : str or torch.device, optional
        A torch device on which to multiply.

    Returns
    -------
    indices, scores : ndarray of shape (n_queries, k)
        Rows of ``candidates`` and their cosines, best first. Of equal scores the lower
        index comes first. A zero vector has cosine 0 with everything.

    See Also
    --------
    Index : For several searches among the same candidates, or another metric.

    Examples
    --------
    >>> from skcrossmap.search import nearest
    >>> nearest([[1.0, 0.0]], [[0.0, 2.0], [3.0, 4.0], [5.0, 0.0]], k=2)
    (array([[2, 1]]), array([[1. , 0.6]]))
    """
    return Index(candidates, device, cache=False).search(queries, k)
