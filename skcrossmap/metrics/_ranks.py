"""The exact rank of each query's best translation, counted without sorting."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._utils.hashing import distinct_rows, fingerprints
from .._utils.parallel import blocks
from .._utils.rows import row_dots, unit
from .._utils.types import Array
from .._utils.validation import check_weights, zero_rows
from ..search import Index

TIE_TOLERANCE = 8  # Scores within this many machine epsilons differ by rounding alone.
_BLOCK_VALUES = 2**23  # Rows are mapped and gathered in blocks of 32 MB, never all at once.


class Ranks(NamedTuple):
    """``best[q]`` is the rank, from 1, of query q; ``query[i]`` is the query of row i."""

    best: Array
    query: Array


def query_weights(query: Array, row_weights: Array) -> Array:
    """The weight of each query: the mean of its rows' weights."""
    return np.bincount(query, row_weights) / np.bincount(query)


def weighted_mean(values: Array, query: Array, sample_weight: Any) -> float:
    """The mean of one value for each query, by `query_weights`."""
    if sample_weight is None:
        return float(np.mean(values))
    weights = query_weights(query, check_weights(sample_weight, len(query)))
    return float(np.average(values, weights=weights))


def precision(ranks: Ranks, k: int, sample_weight: Any) -> float:
    """The share of queries ranked ``k`` or better."""
    return weighted_mean(ranks.best <= k, ranks.query, sample_weight)


def keep_pairs(present: Array, sample_weight: Any, *sides: Array) -> tuple[Any, ...]:
    """The weights, and then each of ``sides``, cut down to the pairs that have both vectors."""
    if present.all():
        return sample_weight, *sides
    if not present.any():
        raise ValueError("Every pair has a row of zeros, which stands for a missing vector.")
    if sample_weight is not None:
        sample_weight = check_weights(sample_weight, len(present))[present]
    return sample_weight, *(side[present] for side in sides)


class Pool:
    """The candidates that translations must beat: each distinct row once, and no zero row.

    They are hashed once, so that one pool serves many rankings, and are never copied whole.
    """

    def __init__(self, candidates: Array | None = None) -> None:
        self.candidates = candidates
        if candidates is not None:
            self._fingerprints = fingerprints(candidates)
            first = np.unique(self._fingerprints, return_index=True)[1]
            self._eligible = np.zeros(len(candidates), bool)
            self._eligible[first] = ~zero_rows(candidates)[first]

    def rivals(self, y: Array) -> Array:
        """The mask of the candidates that count, less those that are rows of ``y``."""
        if self.candidates is None:
            return np.zeros(0, bool)
        if self.candidates.shape[1] != y.shape[1]:
            raise ValueError(
                f"The candidates have {self.candidates.shape[1]} dimensions and the targets "
                f"{y.shape[1]}: candidates must be raw target vectors."
            )
        return self._eligible & ~np.isin(self._fingerprints, fingerprints(y))

    def rank(
        self, X: Array, y: Array, mapped: Array, map_target: Callable[[Array], Array]
    ) -> Ranks:
        """Rank each query's best translation by cosine, among the pool and the rows of ``y``.

        A wrong candidate that ties with the best translation is ahead of it.

        Parameters
        ----------
        X : ndarray of shape (n_pairs, n_features)
            Only tells the queries apart: equal rows are one query.
        y : ndarray of shape (n_pairs, n_target_features)
            The raw translation of each row.
        mapped : ndarray of shape (n_pairs, n_components)
            The rows of ``X`` in the space where the two sides are compared.
        map_target : callable
            Takes raw target rows into that space.

        Returns
        -------
        Ranks
        """
        first_x, query = distinct_rows(X)
        first_y, answer = distinct_rows(y)
        rivals = self.rivals(y[first_y])
        queries = unit(mapped[first_x], "X")
        answers = unit(map_target(y[first_y]), "y").astype(queries.dtype, copy=False)
        if answers.shape[1] != queries.shape[1]:
            raise ValueError(
                f"y has {answers.shape[1]} dimensions, but the map's output has "
                f"{queries.shape[1]}: give vectors of the target model that it was fitted on."
            )
        block_rows = max(_BLOCK_VALUES // y.shape[1], 1)
        best_cosine = np.full(len(queries), -np.inf, queries.dtype)
        for part in blocks(len(query), block_rows):
            cosines = row_dots(queries[query[part]], answers[answer[part]])
            np.maximum.at(best_cosine, query[part], cosines)
        to_reach = best_cosine - TIE_TOLERANCE * np.finfo(queries.dtype).eps

        index = Index(answers, assume_unit=True)
        ahead = index.count_at_least(queries, to_reach, skip_pairs=(query, answer))
        if self.candidates is not None:
            for part in blocks(len(rivals), block_rows):
                block = np.asarray(map_target(self.candidates[part]), queries.dtype)
                ahead += Index(block).count_at_least(queries, to_reach, skip=~rivals[part])
        return Ranks(1 + ahead, query)
