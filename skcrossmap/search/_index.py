"""The index: exact search among one set of candidates."""

from typing import Any

import numpy as np

from .._utils.inputs import as_rows
from .._utils.parallel import blocks
from .._utils.rows import float_type, inverse_lengths, map_rows, row_dots, unit
from .._utils.types import Array
from .._utils.validation import check_number, require_finite
from ._engine import Leaders, scan, top_k_both_ways

Hits = tuple[Array, Array]
METRICS = ("cosine", "dot", "euclidean")


class Index:
    """Exact nearest-neighbour search among one set of candidates.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_features) or Embeddings
        Never copied, so do not change them while the index is in use.
    device : str, optional
        A torch device on which to multiply.
    metric : {"cosine", "dot", "euclidean"}, default="cosine"
    assume_unit : bool, default=False
        ``True`` promises finite rows of length one or zero, which saves a pass over them.
    """

    def __init__(
        self,
        candidates: object,
        device: Any = None,
        *,
        metric: str = "cosine",
        assume_unit: bool = False,
    ) -> None:
        if metric not in METRICS:
            raise ValueError(f"metric must be one of {METRICS}, got {metric!r}.")
        self.candidates = as_rows(candidates, "candidates")
        self.device, self.metric = device, metric
        self._scale = self._offset = None
        if metric == "euclidean" or not assume_unit:
            inverse = map_rows(lambda rows: inverse_lengths(rows, "candidates"), self.candidates)
            if metric == "cosine":
                self._scale = inverse
            elif metric == "euclidean":
                self._offset = np.divide(0.5, inverse**2, where=inverse > 0, out=0 * inverse)

    def __len__(self) -> int:
        return len(self.candidates)

    def search(self, queries: object, k: int = 1) -> Hits:
        """Each query's ``k`` best candidates as ``(indices, scores)``, best first."""
        check_number(k, "k", 1, whole=True)
        rows = self._queries(queries)
        best = Leaders(len(rows), min(k, len(self)), rows.dtype)
        scan(rows, self.candidates, lambda tile, *at: best.offer(self._adjust(tile, at[1]), *at))
        if self.metric == "euclidean":
            return best.indices, self.score_pairs(rows, best.indices)
        return best.indices, best.scores

    def search_both_ways(self, queries: object, k: int = 1) -> tuple[Hits, Hits]:
        """Each query's ``k`` best candidates, and each candidate's ``k`` best queries."""
        rows = self._queries(queries)
        pool = self.candidates if self._scale is None else unit(self.candidates)
        return top_k_both_ways(rows, pool, k)

    def score_pairs(self, queries: object, indices: Array) -> Array:
        """The score of each query with the candidates in its row of ``indices``."""
        rows, indices = self._queries(queries), np.asarray(indices)
        scores = np.empty(indices.shape, rows.dtype)
        for part in blocks(len(rows), 2**19 // (indices.shape[1] * rows.shape[1])):
            chosen = self.candidates[indices[part]]
            if self.metric == "euclidean":
                scores[part] = np.linalg.norm(rows[part, None] - chosen, axis=2)
            else:
                scores[part] = row_dots(rows[part, None], chosen)
        return scores if self._scale is None else scores * self._scale[indices]

    def count_at_least(
        self,
        queries: object,
        thresholds: Array,
        *,
        skip: Array | None = None,
        skip_pairs: tuple[Array, Array] | None = None,
    ) -> Array:
        """How many candidates score at least each query's threshold."""
        rows = self._queries(queries)
        counts = np.zeros(len(rows), np.int64)

        def visit(tile: Array, band: slice, columns: slice) -> None:
            ahead = self._adjust(tile, columns) >= thresholds[band, None]
            if skip is not None:
                ahead &= ~skip[columns]
            if skip_pairs is not None:
                row, column = skip_pairs
                here = (band.start <= row) & (row < band.stop)
                here &= (columns.start <= column) & (column < columns.stop)
                ahead[row[here] - band.start, column[here] - columns.start] = False
            counts[band] += np.bitwise_count(np.packbits(ahead, axis=1)).sum(1, np.int64)

        scan(rows, self.candidates, visit)
        return counts

    def _adjust(self, tile: Array, columns: slice) -> Array:
        if self._scale is not None:
            tile *= self._scale[columns]
        if self._offset is not None:
            tile -= self._offset[columns]
        return tile

    def _queries(self, queries: object) -> Array:
        dtype = float_type(self.candidates)
        if isinstance(queries, np.ndarray) and queries.shape == (0, self.candidates.shape[1]):
            return queries.astype(dtype)
        rows = as_rows(queries, "queries")
        if rows.shape[1] != self.candidates.shape[1]:
            raise ValueError(
                f"The queries have {rows.shape[1]} dimensions and the candidates "
                f"{self.candidates.shape[1]}: map both into one space first."
            )
        if self.metric == "cosine":
            rows = unit(rows, "queries")
        else:
            require_finite(rows, "queries")
        return rows.astype(dtype, copy=False)
