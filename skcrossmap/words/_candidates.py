"""Each word's candidate translations, and what the map says about them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel

from .._embeddings import Embeddings
from .._unwrap import MapperView
from .._utils.rows import without_zero_rows
from .._utils.text import fold
from .._utils.types import Array
from .._utils.validation import zero_rows
from ..metrics._retrieval import mapped_index
from ._lexicon import count_endings, similarities

# On validation splits, candidates by spelling add 1 to 3 points to the share of frequent words
# whose translation is a candidate. A search of the whole vocabulary by spelling added no more.
_SEARCH_DEPTH = 200  # Neighbours among which to look for similar spellings.
_N_BY_SPELLING = 6  # One of these places is for the word's own spelling.

# Hubs are found among the first source words alone, which costs a tenth of exact CSLS.
_N_RIVALS = 20_000
N_NEIGHBORS = 10  # As in CSLS.

_NO_ROW = -1


class Vocabularies:
    """The two spaces, and what is worked out from their words once, whatever the map."""

    def __init__(self, source: Embeddings, target: Embeddings) -> None:
        self.source, self.target = source, target
        self.source_spellings = np.array(list(map(fold, source.words)), object)
        self.target_spellings = np.array(list(map(fold, target.words)), object)

    @cached_property
    def ending_shares(self) -> dict[str, float]:
        """The share of the target words that have each ending."""
        return count_endings(self.target_spellings)


@dataclass(frozen=True)
class Candidates:
    """Arrays of shape (n_queries, n_candidates), the nearest candidate first.

    Attributes
    ----------
    rows : ndarray of int
        In the target vocabulary.
    valid : ndarray of bool
        False for padding, and for a case variant of an earlier candidate.
    cosines : ndarray
        With the query, in the shared space.
    rival_rows, rival_cosines : ndarray of shape (n_queries, n_candidates, n_neighbors)
        The source words nearest to each candidate, which compete with the query for it.
    neighbors : ndarray of int of shape (n_queries, depth)
        The longer list of the query's nearest target rows, from which the candidates came.
    """

    rows: Array
    valid: Array
    cosines: Array
    rival_rows: Array
    rival_cosines: Array
    neighbors: Array


class CandidateFinder:
    """One map between two vocabularies, prepared for searches in both directions."""

    def __init__(
        self, mapper: MapperView, words: Vocabularies, n_nearest: int, device: Any = None
    ) -> None:
        self.mapper, self.words, self.n_nearest = mapper, words, n_nearest
        source, target = words.source.vectors, words.target.vectors
        self._target_rows = np.flatnonzero(~zero_rows(target))
        self._targets = mapped_index(mapper.transform_target, without_zero_rows(target), device)
        self._rival_rows = np.flatnonzero(~zero_rows(source))[:_N_RIVALS]
        self._rivals = mapped_index(mapper.transform, source[self._rival_rows], device)

    def for_vectors(self, X: Array, depth: int = 1) -> Candidates:
        """The nearest targets of raw source vectors, from at least ``depth`` neighbours."""
        queries = self.mapper.transform(X)
        neighbors = self._targets.search(queries, max(depth, self.n_nearest))[0]
        return self._describe(queries, neighbors[:, : self.n_nearest], neighbors)

    def for_words(self, rows: Array, respelled: Array, depth: int = 1) -> Candidates:
        """The nearest targets of source words, and then a few that are spelled like them."""
        queries = self.mapper.transform(self.words.source.vectors[rows])
        search_depth = self.n_nearest + _SEARCH_DEPTH
        neighbors, cosines = self._targets.search(queries, max(depth, search_depth))
        further = slice(self.n_nearest, search_depth)
        spellings = self.words.target_spellings[self._target_rows[neighbors[:, further]]]
        promise = cosines[:, further] + similarities(
            Indel.normalized_similarity, respelled, spellings
        )
        best = np.argsort(-promise, axis=1, kind="stable")[:, : _N_BY_SPELLING - 1]
        alike = np.take_along_axis(neighbors[:, further], best, axis=1)

        own = self.words.target.lookup([self.words.source.words[row] for row in rows])
        identical = np.where(own >= 0, np.searchsorted(self._target_rows, own), _NO_ROW)
        chosen = np.column_stack([neighbors[:, : self.n_nearest], identical, alike])
        return self._describe(queries, chosen, neighbors)

    def _describe(self, queries: Array, chosen: Array, neighbors: Array) -> Candidates:
        """``chosen`` and ``neighbors`` are positions in the index, which has no zero rows."""
        chosen = np.where(chosen == _NO_ROW, chosen[:, :1], chosen)  # Padding repeats the first.
        rows = self._target_rows[chosen]
        groups = self.words.target.case_groups[rows]
        repeats_earlier = np.tril(groups[:, :, None] == groups[:, None, :], -1).any(axis=2)
        distinct, position = np.unique(chosen, return_inverse=True)
        rivals, rival_cosines = self._rivals.search(self._targets.candidates[distinct], N_NEIGHBORS)
        return Candidates(
            rows=rows,
            valid=~repeats_earlier,
            cosines=self._targets.score_pairs(queries, chosen),
            rival_rows=self._rival_rows[rivals][position],
            rival_cosines=rival_cosines[position],
            neighbors=self._target_rows[neighbors],
        )
