"""The exact rank of each query's best translation, counted without sorting."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._utils.hashing import distinct_rows, fingerprints
from .._utils.parallel import blocks
from .._utils.rows import inverse_lengths, map_rows, row_dots, unit
from .._utils.types import Array
from .._utils.validation import check_weights
from ..search._engine import scan


class Ranks(NamedTuple):
    """``best[q]`` is the rank, from 1, of query q; ``query[i]`` is the query of row i."""

    best: Array
    query: Array


def weighted_mean(values: Array, query: Array, sample_weight: Any) -> float:
    """The mean of one value a query, which weighs the mean of its rows' weights."""
    if sample_weight is None:
        return float(np.mean(values))
    weights = np.bincount(query, check_weights(sample_weight, len(query))) / np.bincount(query)
    return float(np.average(values, weights=weights))


def precision(ranks: Ranks, k: int, sample_weight: Any) -> float:
    """The share of queries ranked ``k`` or better."""
    return weighted_mean(ranks.best <= k, ranks.query, sample_weight)


class Pool:
    """The distinct rows of some candidates, hashed once and never copied whole."""

    def __init__(self, candidates: Array | None = None) -> None:
        self.candidates = candidates
        prints = np.empty(0, np.uint64) if candidates is None else fingerprints(candidates)
        self._prints, self._first = np.unique(prints, return_index=True)
        self._copies = np.ones(len(prints), bool)
        self._copies[self._first] = False

    def rank(
        self, X: Array, y: Array, mapped: Array, map_target: Callable[[Array], Array]
    ) -> Ranks:
        """Rank by cosine between ``mapped`` rows of X and ``map_target`` of the pool and of y.

        A wrong candidate that ties with the best translation is ahead of it.
        """
        if self.candidates is not None and self.candidates.shape[1] != y.shape[1]:
            raise ValueError(
                f"The candidates have {self.candidates.shape[1]} dimensions and the targets "
                f"{y.shape[1]}: candidates must be raw target vectors."
            )
        first_x, query = distinct_rows(X)
        first_y, gold = distinct_rows(y)
        queries = unit(mapped[first_x], "X")
        golds = unit(map_target(y[first_y]), "y").astype(queries.dtype, copy=False)
        if golds.shape[1] != queries.shape[1]:
            raise ValueError(
                f"y has {golds.shape[1]} dimensions, but the map's output has {queries.shape[1]}: "
                "give vectors of the target model that it was fitted on."
            )
        to_beat = np.full(len(queries), -np.inf, queries.dtype)
        for part in blocks(len(query), 2**14):
            np.maximum.at(to_beat, query[part], row_dots(queries[query[part]], golds[gold[part]]))
        to_beat -= 8 * np.finfo(queries.dtype).eps
        counter = _Counter(queries, to_beat)
        counter.add(golds, query, gold)
        if self.candidates is not None:
            counted = self._copies.copy()
            counted[self._first[np.isin(self._prints, fingerprints(y[first_y]))]] = True
            for part in blocks(len(counted), max(2**23 // y.shape[1], 1)):
                counter.add(map_target(self.candidates[part]), skip=counted[part])
        return Ranks(1 + counter.ahead, query)


class _Counter:
    """Counts, for each unit query, the candidates whose cosine reaches ``to_beat``."""

    def __init__(self, queries: Array, to_beat: Array) -> None:
        self.queries, self.to_beat = queries, to_beat[:, None]
        self.ahead = np.zeros(len(queries), np.int64)

    def add(
        self,
        candidates: Array,
        query: Array | None = None,
        gold: Array | None = None,
        skip: Array | None = None,
    ) -> None:
        scale = map_rows(lambda block: inverse_lengths(block, "candidates"), candidates)
        if skip is not None:
            scale[skip] = np.nan  # No comparison with NaN holds.

        def visit(tile: Array, rows: slice, columns: slice) -> None:
            tile *= scale[columns]
            ahead = tile >= self.to_beat[rows]
            if query is not None and gold is not None:
                here = (rows.start <= query) & (query < rows.stop)
                here &= (columns.start <= gold) & (gold < columns.stop)
                ahead[query[here] - rows.start, gold[here] - columns.start] = False
            self.ahead[rows] += np.bitwise_count(np.packbits(ahead, axis=1)).sum(1, np.int64)

        scan(self.queries, candidates, visit)
