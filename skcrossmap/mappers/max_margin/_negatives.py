"""Find wrong answers for training pairs, without searching the whole space at every step.

A batch ranks against a *pool*: some random rows of the space, plus the hardest negatives that its
queries have met so far. Pools so become as hard as the whole space, whatever order it is in.
One wide search, early in a run, gets them there sooner.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._utils.hashing import fingerprints, pair_keys
from ..._utils.parallel import blocks
from ..._utils.types import Array
from ..._utils.validation import zero_rows
from ...search import Index
from ._loss import Objective

# The random rows in a pool, and the hardest negatives that a query carries to its next pool. With
# the wide search, these ranked held-out German and Russian words as well as 4,096 random rows did
# without it. 384 and 3 saved little time, and ranked a little worse.
_N_FRESH = 768
_N_REMEMBERED = 4
# A search goes this much deeper, since some hits are answers. Few words have more translations.
_EXTRA_HITS = 4
# A hit whose score is this close to the answer's, relatively, is the answer but for rounding.
_ROUNDING = 1e-5
_NUMBERS_AT_A_TIME = 2**23  # of the mapped space, in a wide search. It only bounds memory.


class Candidates(NamedTuple):
    """The rows of a space that can be negatives: one copy of each, and no row of zeros."""

    rows: Array  # positions in the space, ascending
    fingerprints: Array

    @classmethod
    def of(cls, space: Array) -> Candidates:
        """Find them among raw vectors."""
        hashes = fingerprints(space)
        rows = np.sort(np.unique(hashes, return_index=True)[1])
        if len(rows) > 1:  # A lone row is every query's answer, and so never a negative.
            rows = rows[~zero_rows(space)[rows]]
        return cls(rows, hashes[rows])


class Draw(NamedTuple):
    """One batch's pool. Drawing it is sequential, but `choose` can run on any thread."""

    pool: Array  # rows of the space
    candidates: Array  # the same rows, as positions in `Candidates`
    batch: Array
    negatives: Negatives
    rng: np.random.Generator

    def choose(self, queries: Array, pool: Array, answer_scores: Array) -> tuple[Array, Array]:
        """Each query's negatives in the mapped ``pool`` and their scores, as `hinge` wants them."""
        objective = self.negatives.objective
        if objective.negatives == "hard":
            hits, scores = Index(pool, metric="dot").search(
                queries, objective.n_negatives + _EXTRA_HITS
            )
        else:
            hits = self.rng.integers(len(pool), size=(len(queries), objective.n_negatives))
            scores = Index(pool, metric="dot").score_pairs(queries, hits)
        answer_scores = answer_scores[:, np.newaxis]
        is_answer = self.negatives.is_answer(self.batch, self.candidates[hits])
        is_answer |= np.abs(scores - answer_scores) < _ROUNDING * np.abs(answer_scores)
        scores[is_answer] = -np.inf
        kept = np.argsort(is_answer, axis=1, kind="stable")[:, : objective.n_negatives]
        return np.take_along_axis(hits, kept, 1), np.take_along_axis(scores, kept, 1)


class Negatives:
    """The state of the search for negatives in one direction, given the pairs' fingerprints."""

    def __init__(
        self, queries: Array, answers: Array, candidates: Candidates, objective: Objective
    ) -> None:
        self.candidates, self.objective = candidates, objective
        self.query_fingerprints = queries
        self.known_pairs = np.unique(pair_keys(queries, answers))
        # Pairs that have the same query share a row of the memory.
        _, self.first_pairs, self.memory_rows = np.unique(
            queries, return_index=True, return_inverse=True
        )
        n_remembered = 0
        if objective.negatives == "hard":
            n_remembered = min(objective.n_negatives, _N_REMEMBERED)
        self.memory = np.zeros((len(self.first_pairs), n_remembered), np.intp)

    def draw(self, batch: Array, rng: np.random.Generator) -> Draw:
        """A pool for the pairs at the positions ``batch``."""
        n_candidates = len(self.candidates.rows)
        if self.objective.negatives == "random":
            drawn = np.unique(rng.integers(n_candidates, size=len(batch)))
        elif n_candidates <= _N_FRESH:
            drawn = np.arange(n_candidates)
        else:
            remembered = self.memory[self.memory_rows[batch]]
            drawn = np.union1d(rng.integers(n_candidates, size=_N_FRESH), remembered)
        return Draw(self.candidates.rows[drawn], drawn, batch, self, rng.spawn(1)[0])

    def remember(self, draw: Draw, chosen: Array) -> None:
        """Carry the hardest of ``chosen`` over to each query's next pool."""
        hardest = draw.candidates[chosen[:, : self.memory.shape[1]]]
        self.memory[self.memory_rows[draw.batch], : hardest.shape[1]] = hardest

    def search_widely(
        self,
        queries: Array,
        map_space: Callable[[Array], Array],
        n_products: int,
        rng: np.random.Generator,
    ) -> None:
        """Fill the memory from as much of the space as ``n_products`` allow.

        ``queries`` are the mapped queries of `first_pairs`. ``map_space`` maps rows of the space,
        given by their positions.
        """
        n_candidates, n_remembered = len(self.candidates.rows), self.memory.shape[1]
        drawn = rng.permutation(n_candidates)[: max(n_products // len(queries), _N_FRESH)]
        drawn = np.sort(drawn)
        is_squared = self.objective.loss == "squared"
        parts = blocks(len(drawn), _NUMBERS_AT_A_TIME // queries.shape[1])
        depth = n_remembered + _EXTRA_HITS // len(parts)  # The answers are spread over the parts.
        hits, scores = [], []
        for part in parts:
            mapped = map_space(self.candidates.rows[drawn[part]])
            index = Index(mapped, metric="euclidean" if is_squared else "cosine")
            found, values = index.search(queries, depth)
            hits.append(drawn[part][found])
            scores.append(-values if is_squared else values)
        all_hits, all_scores = np.hstack(hits), np.hstack(scores)
        all_scores[self.is_answer(self.first_pairs, all_hits)] = -np.inf
        hardest = np.argsort(-all_scores, axis=1)[:, :n_remembered]
        self.memory[:, : hardest.shape[1]] = np.take_along_axis(all_hits, hardest, 1)

    @property
    def pools_are_samples(self) -> bool:
        """Whether a pool can miss a query's hardest negatives."""
        return self.objective.negatives == "hard" and len(self.candidates.rows) > _N_FRESH

    def is_answer(self, batch: Array, candidates: Array) -> Array:
        """Which of each query's ``candidates`` are paired with it anywhere in the training data."""
        keys = pair_keys(
            self.query_fingerprints[batch, np.newaxis], self.candidates.fingerprints[candidates]
        )
        places = np.searchsorted(self.known_pairs, keys)
        return self.known_pairs.take(places, mode="clip") == keys
