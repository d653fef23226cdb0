"""Scorers for scikit-learn's searches and cross-validation."""

from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from .._unwrap import as_mapper
from .._utils.inputs import as_rows
from .._utils.types import Array
from .._utils.validation import check_number
from ._measures import neighbor_overlap
from ._ranks import Pool, precision


def _as_columns(values: Any, name: str) -> Array:
    rows = np.asarray(values)
    return as_rows(rows[:, None] if rows.ndim == 1 else rows, name)


def _keys(X: Any) -> Array:
    """Rows that are equal where the inputs are, which may be text for a Pipeline's first step."""
    rows = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
    if rows.dtype.kind in "fiub":
        return rows.reshape(len(rows), -1)
    codes = np.unique(rows.astype(str), return_inverse=True)[1]
    return codes.reshape(len(rows), -1)


class _Scorer:
    """Takes ``sample_weight`` whether metadata routing is on or off."""

    k: int

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}(k={self.k})"


class RetrievalScorer(_Scorer):
    def __init__(self, candidates: Array | None, k: int, raw: bool) -> None:
        self.pool, self.k, self.raw = Pool(candidates), k, raw

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        mapper = as_mapper(estimator)
        mapped = _as_columns(estimator.predict(X) if self.raw else estimator.transform(X), "X")
        targets = _as_columns(y, "y")
        if len(mapped) != len(targets):
            raise ValueError(f"X has {len(mapped)} rows and y has {len(targets)}.")
        map_target = np.asarray if self.raw else mapper.transform_target
        ranks = self.pool.rank(_keys(X), targets, mapped, map_target)
        return precision(ranks, self.k, sample_weight)


class OverlapScorer(_Scorer):
    def __init__(self, candidates: Array, k: int) -> None:
        self.candidates, self.k = candidates, k

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        mapped = estimator.predict(X)
        return neighbor_overlap(mapped, y, self.candidates, self.k, sample_weight=sample_weight)


def retrieval_scorer(candidates: Any = None, k: int = 1, *, space: str = "shared") -> Any:
    """Make a scorer of precision@k among a fixed pool, for ``scoring=``.

    It takes a mapper, a fitted search, or a Pipeline that ends in a mapper.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_target_features) or Embeddings, default=None
        Raw target vectors. Gold rows that are missing from them are added. Without them the
        score depends on the size of the fold.
    k : int, default=1
    space : {"shared", "target"}, default="shared"
        ``"shared"`` ranks ``transform`` against ``transform_target``. ``"target"`` ranks
        ``predict`` against the raw candidates, as the user of an existing index does.

    Examples
    --------
    >>> from skcrossmap import OrthogonalMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> from skcrossmap.metrics import retrieval_scorer
    >>> spaces = make_spaces(random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> retrieval_scorer(y)(OrthogonalMapper().fit(X[:100], y[:100]), X[100:200], y[100:200])
    1.0
    """
    check_number(k, "k", 1, whole=True)
    if space not in ("shared", "target"):
        raise ValueError(f"space must be 'shared' or 'target', got {space!r}.")
    pool = None if candidates is None else as_rows(candidates, "candidates")
    return RetrievalScorer(pool, k, space == "target")


def overlap_scorer(candidates: Any, k: int = 10) -> Any:
    """Make a scorer of `neighbor_overlap` between ``predict(X)`` and ``y``, for ``scoring=``.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_target_features) or Embeddings
        The untouched index.
    k : int, default=10
    """
    check_number(k, "k", 1, whole=True)
    return OverlapScorer(as_rows(candidates, "candidates"), k)
