"""Find wrong answers for training pairs, without searching the whole space at every step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._utils.rows import row_dots
from ..._utils.types import Array
from ...search._engine import top_k

FRESH = 4096  # rows of the space that a batch draws at random
_REMEMBERED = 4  # hardest negatives that a query carries to its next batch
_SPARE = 4  # extra depth of search, for the right answers among the hits


def _keys(queries: Array, answers: Array) -> Array:
    return 3 * queries + answers


@dataclass(frozen=True)
class Negatives:
    """The state of the search for wrong answers, in one direction.

    A batch's pool is a random draw from the space, plus the hardest negatives that its queries
    have met so far. Pools so become as hard as the whole space, whatever order it is in.
    """

    k: int
    hard: bool
    hashes: Array  # of each distinct query
    query: Array  # of each pair, as a position in ``hashes``
    known: Array  # the sorted keys of the pairs, which are never negatives
    memory: Array  # for each query, rows of the space

    @classmethod
    def of_pairs(cls, queries: Array, answers: Array, k: int, hard: bool) -> "Negatives":
        """Start from the hashes of the two sides' paired rows."""
        hashes, query = np.unique(queries, return_inverse=True)
        memory = np.zeros((len(hashes), min(k, _REMEMBERED) * hard), np.intp)
        return cls(k, hard, hashes, query, np.unique(_keys(queries, answers)), memory)

    def draw(
        self, batch: Array, space: Array, rng: np.random.Generator, fresh: int = FRESH
    ) -> "Draw":
        """A pool for the pairs ``batch``. ``space`` holds the hash of each row of the space."""
        query = self.query[batch]
        if len(space) <= fresh and self.hard:
            pool = np.arange(len(space))
        else:
            size = fresh if self.hard else len(batch)
            pool = np.union1d(rng.integers(len(space), size=size), self.memory[query])
        return Draw(self, query, pool, space[pool], rng.spawn(1)[0])


class Draw(NamedTuple):
    """One batch's pool, as rows of the space."""

    negatives: Negatives
    query: Array
    pool: Array
    hashes: Array
    rng: np.random.Generator

    def choose(self, queries: Array, pool: Array, right: Array) -> tuple[Array, Array]:
        """Each query's wrong rows of the pool, and their scores; ``-inf`` if it has too few."""
        k, known = self.negatives.k, self.negatives.known
        if self.negatives.hard:
            chosen, scores = top_k(queries, pool, k + _SPARE)
        else:
            chosen = self.rng.integers(len(pool), size=(len(queries), k))
            scores = np.column_stack([row_dots(queries, pool[rows]) for rows in chosen.T])
        keys = _keys(self.negatives.hashes[self.query, None], self.hashes[chosen])
        barred = known[np.searchsorted(known, keys).clip(max=len(known) - 1)] == keys
        # A copy that differs in its last bits has another hash, but the same score.
        barred |= np.abs(scores - right[:, None]) < 1e-5 * np.abs(right[:, None])
        scores[barred] = -np.inf
        order = np.argsort(barred, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(chosen, order, 1), np.take_along_axis(scores, order, 1)

    def remember(self, chosen: Array) -> None:
        """Carry the hardest of ``chosen`` over to each query's next pool."""
        memory = self.negatives.memory
        hardest = self.pool[chosen[:, : memory.shape[1]]]
        memory[self.query, : hardest.shape[1]] = hardest
