"""Score ranked lists of documents against relevance labels."""

from typing import Any

import numpy as np
from scipy import sparse, stats

from .._utils.types import Array

_CONFIDENCE = 0.95


class Labels:
    """The gain of each relevant document, for the queries that have one.

    ``is_kept`` has an entry for each query row that ``relevant`` may name. The queries that it
    keeps are numbered anew, and the labels of the others are dropped.

    Attributes
    ----------
    queries : ndarray of int
        The rows of those queries, ascending. Rankings and scores have one row for each.
    """

    def __init__(self, relevant: Any, is_kept: Array, n_documents: int) -> None:
        query, document, gain = _columns(relevant, len(is_kept), n_documents)
        query, document, gain = (column[is_kept[query]] for column in (query, document, gain))
        if not len(query):
            raise ValueError("Every query in relevant is a row of zeros, which is no vector.")
        query = np.searchsorted(np.flatnonzero(is_kept), query)
        self.queries, query = np.unique(query, return_inverse=True)
        self._gains = sparse.csr_array((gain, (query, document)), (len(self.queries), n_documents))

    def ndcg(self, ranking: Array) -> Array:
        """Each query's sum of gain / log2(1 + rank), over that sum for the best ranking."""
        depth = ranking.shape[1]
        discounts = 1 / np.log2(np.arange(2, depth + 2))
        by_query = np.split(self._gains.data, self._gains.indptr[1:-1])
        best_gains = (np.sort(gains)[::-1][:depth] for gains in by_query)
        ideal = np.array([gains @ discounts[: len(gains)] for gains in best_gains])
        return self._gains_of(ranking) @ discounts / ideal

    def recall(self, ranking: Array) -> Array:
        """The share of each query's relevant documents that are in its list."""
        return np.count_nonzero(self._gains_of(ranking), axis=1) / np.diff(self._gains.indptr)

    def _gains_of(self, ranking: Array) -> Array:
        return self._gains[np.arange(len(ranking))[:, None], ranking].toarray()


def mean_interval(values: Array, low: float = 0.0) -> tuple[float, float]:
    """Student's 95% interval for the mean of one value a query, cut to run from ``low`` to 1."""
    if len(values) < 2:
        return low, 1.0
    error = values.std(ddof=1) / np.sqrt(len(values))
    margin = stats.t.ppf((1 + _CONFIDENCE) / 2, len(values) - 1) * error
    return float(max(values.mean() - margin, low)), float(min(values.mean() + margin, 1.0))


def _columns(relevant: Any, n_queries: int, n_documents: int) -> tuple[Array, Array, Array]:
    """The query, document and gain of each distinct label whose gain is above zero."""
    form = "relevant must list (query row, document row) pairs, each with an optional grade"
    try:
        table = np.array(list(relevant) if isinstance(relevant, set | zip) else relevant, float)
    except TypeError, ValueError:
        raise ValueError(f"{form}. Turn ids into row numbers first.") from None
    if table.ndim != 2 or table.shape[1] not in (2, 3) or not np.isfinite(table).all():
        raise ValueError(f"{form}, all finite. Got shape {table.shape}.")
    for column, name, n_rows in (0, "query", n_queries), (1, "document", n_documents):
        rows = table[:, column]
        wrong = (rows < 0) | (rows >= n_rows) | (rows % 1 != 0)
        if wrong.any():
            raise ValueError(
                f"relevant names {name} row {rows[wrong][0]:.15g}, but the rows are 0 to "
                f"{n_rows - 1}. Each pair is (query row, document row), counted from 0."
            )
    gains = table[:, 2] if table.shape[1] == 3 else np.ones(len(table))
    if not (gains > 0).any():
        raise ValueError("relevant marks no document as relevant.")
    best_first = np.argsort(-gains)[: np.count_nonzero(gains > 0)]
    # A label that is listed twice keeps its highest grade.
    pairs, first = np.unique(table[best_first, :2].astype(np.intp), axis=0, return_index=True)
    return pairs[:, 0], pairs[:, 1], gains[best_first][first]
