"""Scorers for scikit-learn's searches and cross-validation."""

from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest

from .._unwrap import as_mapper
from .._utils.hashing import distinct_rows
from .._utils.inputs import as_rows, unwrap_vectors
from .._utils.parameters import one_of
from .._utils.types import Array
from .._utils.validation import check_number, zero_rows
from ._measures import neighbor_overlap
from ._ranks import TIE_TOLERANCE, Pool, Ranks, keep_pairs, precision
from ._retrieval import RetrievalRule, VectorMap


class _Scorer:
    """Takes ``sample_weight`` whether metadata routing is on or off."""

    k: int
    _weight_request: bool | str | None = True

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say which weights metadata routing passes to this scorer.

        Parameters
        ----------
        sample_weight : bool, str or None
            True, which a new scorer has, takes ``sample_weight``. False takes none, and a string
            takes the metadata of that name. None makes passing weights an error.

        Returns
        -------
        self
        """
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs sklearn.set_config(enable_metadata_routing=True)."
            )
        self._request(sample_weight)  # Refuses a bad alias now, not inside a search.
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """The request that scikit-learn's routing reads."""
        return self._request(self._weight_request)

    def _request(self, alias: bool | str | None) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=alias)
        return request

    def _accept_sample_weight(self) -> bool:
        """Searches with several scorers ask this while routing is off."""
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}(k={self.k})"


class RetrievalScorer(_Scorer):
    """What `retrieval_scorer` returns."""

    def __init__(
        self, pool: Pool, k: int, space: str, rule: RetrievalRule, sources: Array | None
    ) -> None:
        self.pool, self.k, self.space, self.rule, self.sources = pool, k, space, rule, sources

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        mapper = as_mapper(estimator)
        mapper.check_pairs(X, y)
        map_source: VectorMap = mapper.transform
        map_target: VectorMap = mapper.transform_target
        if self.space == "target":
            map_source, map_target = mapper.predict, np.asarray
        sample_weight, keys, targets, mapped = _scored_pairs(X, y, map_source, sample_weight)
        if self.rule.retrieval == "nn":
            ranks = self.pool.rank(keys, targets, mapped, map_target)
        else:
            ranks = self._corrected_ranks(keys, targets, mapped, map_source, map_target)
        return precision(ranks, self.k, sample_weight)

    def _corrected_ranks(
        self, keys: Array, y: Array, mapped: Array, map_source: VectorMap, map_target: VectorMap
    ) -> Ranks:
        """As `Pool.rank`, with hubs marked down. A rank beyond ``k`` is only known to be so."""
        first_x, query = distinct_rows(keys)
        first_y, answer = distinct_rows(y)
        queries, candidates = mapped[first_x], y[first_y]
        if self.pool.candidates is not None:
            candidates = np.vstack([candidates, self.pool.candidates[self.pool.rivals(y)]])
        if self.sources is None:
            search = self.rule.prepare(np.asarray, queries, map_target, candidates)
        else:
            search = self.rule.prepare(map_source, self.sources, map_target, candidates)
        found, scores = search.search(queries, self.k + 1)  # One more shows a tie at rank k.

        right = np.zeros(found.shape, bool)
        np.logical_or.at(right, query, found[query] == answer[:, None])
        best_score = np.where(right, scores, -np.inf).max(axis=1, keepdims=True)
        ahead = ~right & (scores >= best_score - TIE_TOLERANCE * np.finfo(scores.dtype).eps)
        return Ranks(1 + ahead.sum(axis=1), query)


class OverlapScorer(_Scorer):
    """What `overlap_scorer` returns."""

    def __init__(self, candidates: Array, k: int) -> None:
        self.candidates, self.k = candidates, k

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        mapper = as_mapper(estimator)
        mapper.check_pairs(X, y)
        sample_weight, _, targets, mapped = _scored_pairs(X, y, mapper.predict, sample_weight)
        return neighbor_overlap(
            mapped, targets, self.candidates, self.k, sample_weight=sample_weight
        )


def _scored_pairs(X: Any, y: Any, map_source: VectorMap, sample_weight: Any) -> tuple[Any, ...]:
    """The weights, query keys, targets and mapped rows of the pairs that have both vectors."""
    mapped, keys, targets = map_source(X), _query_keys(X), np.asarray(unwrap_vectors(y))
    targets = as_rows(targets[:, None] if targets.ndim == 1 else targets, "y")
    if len(mapped) != len(targets):
        raise ValueError(f"X has {len(mapped)} rows and y has {len(targets)}.")
    present = ~zero_rows(keys) & ~zero_rows(targets)
    return keep_pairs(present, sample_weight, keys, targets, mapped)


def _query_keys(X: Any) -> Array:
    """Rows that are equal where the inputs are, which may be text for a Pipeline's first step."""
    rows = X.toarray() if hasattr(X, "toarray") else np.asarray(unwrap_vectors(X))
    if rows.dtype.kind in "fiub":
        return rows.reshape(len(rows), -1)
    codes = np.unique(rows.astype(str), return_inverse=True)[1]
    return 1 + codes.reshape(len(rows), -1)  # From 1, because a zero row is a missing vector.


def retrieval_scorer(
    candidates: Any = None,
    k: int = 1,
    *,
    space: str = "shared",
    retrieval: str = "nn",
    sources: Any = None,
    n_neighbors: int = 10,
    beta: float = 30.0,
) -> RetrievalScorer:
    """Make a scorer of precision@k among a fixed pool, for ``scoring=``.

    It scores a mapper, a regressor, or a Pipeline or fitted search around either. A row of zeros
    is a missing vector: it is never a query, a candidate or a neighbour.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_target_features) or Embeddings, default=None
        Raw target vectors. Rows of ``y`` that are missing from them are added. Without them the
        score depends on the size of the fold.
    k : int, default=1
    space : {"shared", "target"}, default="shared"
        ``"shared"`` ranks ``transform`` against ``transform_target``. ``"target"`` ranks
        ``predict`` against the raw candidates, as the user of an existing index does.
    retrieval : {"nn", "csls", "inverted_softmax"}, default="nn"
        ``"nn"`` ranks by cosine. The others mark down hubs, as in `Translator`.
    sources : array-like of shape (n_sources, n_features) or Embeddings, default=None
        All the raw source vectors, against which hubs are found. By default the scored rows serve.
    n_neighbors : int, default=10
        The neighbourhood of CSLS.
    beta : float, default=30.0
        The inverse temperature of the inverted softmax.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y, sample_weight=None)`` is a share, from 0 to 1. It has
        scikit-learn's ``set_score_request``.

    Examples
    --------
    >>> from skcrossmap import OrthogonalMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> from skcrossmap.metrics import retrieval_scorer
    >>> spaces = make_spaces(random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> scorer = retrieval_scorer(y, retrieval="csls", sources=X)
    >>> scorer(OrthogonalMapper().fit(X[:100], y[:100]), X[100:200], y[100:200])
    1.0
    """
    check_number(k, "k", 1, whole=True)
    one_of("shared", "target")(space, "space")
    rule = RetrievalRule(retrieval, n_neighbors, beta)
    if sources is not None:
        if retrieval == "nn":
            raise ValueError("sources only serve to find hubs: pass retrieval='csls' with them.")
        sources = as_rows(sources, "sources")
    pool = Pool(None if candidates is None else as_rows(candidates, "candidates"))
    return RetrievalScorer(pool, k, space, rule, sources)


def overlap_scorer(candidates: Any, k: int = 10) -> OverlapScorer:
    """Make a scorer of `neighbor_overlap` between ``predict(X)`` and ``y``, for ``scoring=``.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_target_features) or Embeddings
        The untouched index.
    k : int, default=10

    Returns
    -------
    scorer : callable
        As `retrieval_scorer` returns.
    """
    check_number(k, "k", 1, whole=True)
    return OverlapScorer(as_rows(candidates, "candidates"), k)
