"""Measures of retrieval between vectors that are in one space already."""

from typing import Any

import numpy as np

from .._utils.inputs import as_rows
from .._utils.rows import without_zero_rows
from .._utils.types import Array
from .._utils.validation import check_number, zero_rows
from ..search import Index
from ._ranks import Pool, Ranks, keep_pairs, precision, weighted_mean


def _paired(queries: Any, targets: Any, sample_weight: Any) -> tuple[Any, ...]:
    """The weights, queries and targets of the pairs whose target has a vector.

    A zero query stays, and misses: a map must not gain by sending hard queries to zero.
    """
    left, right = as_rows(queries, "queries"), as_rows(targets, "targets")
    if left.shape != right.shape:
        raise ValueError(
            f"Expected paired rows in one space, got shapes {left.shape} and {right.shape}."
        )
    return keep_pairs(~zero_rows(right), sample_weight, left, right)


def _rank(queries: Array, targets: Array, candidates: Any) -> Ranks:
    pool = Pool(None if candidates is None else as_rows(candidates, "candidates"))
    return pool.rank(queries, targets, queries, np.asarray)


def precision_at_k(
    queries: Any, targets: Any, k: int = 1, *, candidates: Any = None, sample_weight: Any = None
) -> float:
    """The share of queries that have a translation among their ``k`` nearest vectors by cosine.

    Equal queries count once, and any of their translations counts. A wrong vector that ties
    with the translation ranks ahead of it. To judge a mapper, prefer `retrieval_scorer`: it tells
    queries apart before the map, so a map that merges them gains nothing.

    Parameters
    ----------
    queries, targets : array-like of shape (n_pairs, n_features)
        Paired rows, in one space. A pair whose target is all zeros is left out.
    k : int, default=1
    candidates : array-like of shape (n_candidates, n_features), default=None
        More vectors to search among, beside the distinct ``targets``.
    sample_weight : array-like of shape (n_pairs,), default=None

    Returns
    -------
    float

    Examples
    --------
    >>> from skcrossmap.metrics import precision_at_k
    >>> precision_at_k([[1, 0], [1, 0.2]], [[1, 0], [0, 1]])
    0.5
    """
    check_number(k, "k", 1, whole=True)
    sample_weight, queries, targets = _paired(queries, targets, sample_weight)
    return precision(_rank(queries, targets, candidates), k, sample_weight)


def mean_reciprocal_rank(
    queries: Any,
    targets: Any,
    k: int | None = None,
    *,
    candidates: Any = None,
    sample_weight: Any = None,
) -> float:
    """The mean of one over the rank of each query's best translation.

    Parameters
    ----------
    queries, targets : array-like of shape (n_pairs, n_features)
        Paired rows in one space, which are ranked as in `precision_at_k`.
    k : int, default=None
        A rank beyond this counts as 0.
    candidates : array-like of shape (n_candidates, n_features), default=None
        More vectors to search among, beside the distinct ``targets``.
    sample_weight : array-like of shape (n_pairs,), default=None

    Returns
    -------
    float

    Examples
    --------
    >>> from skcrossmap.metrics import mean_reciprocal_rank
    >>> mean_reciprocal_rank([[1, 0], [1, 0.2]], [[1, 0], [0, 1]])
    0.75
    """
    if k is not None:
        check_number(k, "k", 1, whole=True)
    sample_weight, queries, targets = _paired(queries, targets, sample_weight)
    ranks = _rank(queries, targets, candidates)
    reciprocals = 1 / ranks.best
    if k is not None:
        reciprocals[ranks.best > k] = 0
    return weighted_mean(reciprocals, ranks.query, sample_weight)


def k_occurrences(queries: Any, candidates: Any, k: int = 10) -> Array:
    """Count, for each candidate, the queries that have it among their ``k`` nearest by cosine.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features)
    candidates : array-like of shape (n_candidates, n_features)
        In the same space. On either side, a row of zeros takes no part.
    k : int, default=10

    Returns
    -------
    ndarray of int of shape (n_candidates,)
    """
    pool = as_rows(candidates, "candidates")
    asked = without_zero_rows(as_rows(queries, "queries"))
    found = Index(without_zero_rows(pool)).search(asked, k)[0]
    return np.bincount(np.flatnonzero(~zero_rows(pool))[found.ravel()], minlength=len(pool))


def hubness(queries: Any, candidates: Any, k: int = 10) -> float:
    """The skewness of `k_occurrences`: large if a few hubs are near very many queries.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features)
    candidates : array-like of shape (n_candidates, n_features)
    k : int, default=10

    Returns
    -------
    float

    References
    ----------
    Radovanović, Nanopoulos and Ivanović (2010), "Hubs in space: popular nearest neighbors in
    high-dimensional data".

    Examples
    --------
    >>> from skcrossmap.metrics import hubness
    >>> round(hubness([[1, 0], [2, 1], [2, -1]], [[1, 0], [0, 1], [-1, 0]], k=1), 3)
    0.707
    """
    counts = k_occurrences(queries, without_zero_rows(as_rows(candidates, "candidates")), k)
    spread = counts.std()
    return float(np.mean((counts - counts.mean()) ** 3) / spread**3) if spread else 0.0


def neighbor_overlap(
    queries: Any, targets: Any, candidates: Any, k: int = 10, *, sample_weight: Any = None
) -> float:
    """The share of each target's ``k`` nearest candidates that its mapped query finds too.

    This is what a change of embedding model costs the user of an index.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features)
        Mapped queries, such as ``mapper.predict(X)``.
    targets : array-like of shape (n_queries, n_features)
        The same queries as the index's own model embeds them.
    candidates : array-like of shape (n_candidates, n_features)
        The index.
    k : int, default=10
    sample_weight : array-like of shape (n_queries,), default=None

    Returns
    -------
    float

    Examples
    --------
    >>> from skcrossmap.metrics import neighbor_overlap
    >>> neighbor_overlap([[1, 0.1]], [[1, -0.1]], [[1, 0], [0, 1], [0, -1]], k=2)
    0.5
    """
    sample_weight, queries, targets = _paired(queries, targets, sample_weight)
    index = Index(without_zero_rows(as_rows(candidates, "candidates")))
    mapped, native = index.search(queries, k)[0], index.search(targets, k)[0]
    return weighted_mean(shared_share(mapped, native), np.arange(len(mapped)), sample_weight)


def shared_share(found: Array, wanted: Array) -> Array:
    """For each row, the share of the distinct indices ``wanted`` that are also ``found``."""
    both = np.sort(np.hstack([found, wanted]), axis=1)
    return np.count_nonzero(both[:, 1:] == both[:, :-1], axis=1) / wanted.shape[1]
