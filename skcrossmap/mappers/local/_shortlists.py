"""The ranking loss of a batch of queries, each against its own shortlist of wrong targets."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp

from ..._utils.rows import row_dots, unit
from ..._utils.types import Array
from ...search import Index

# The first three were chosen on 5,000 held-out words of the large English-German dictionary.
# With a shortlist of 16, training lifts the targets that are not on it, and gains 0.3 points less.
_SHORTLIST_LENGTH = 40
_TEMPERATURE = 0.04  # of the softmax over cosines
# A pair whose answer has much less than this probability is probably wrong, and stops pulling.
_HOPELESS = 0.01
# Negatives that push by less than this are left out of the gradient, which saves most of its time.
_MIN_PUSH = 0.003

_ROUNDING = 1e-5  # A hit whose cosine is this close to an answer's is that answer, or a copy.
_NO_RIVAL = -100.0  # The cosine of an empty place in a shortlist, whose probability is zero.


class Shortlists(NamedTuple):
    """For each query, the targets nearest to it under the global map."""

    rows: Array  # of shape (n_queries, length)
    is_wrong: Array  # False for the query's own answers


@dataclass(frozen=True)
class Answers:
    """The pairs of a batch of distinct queries."""

    query: Array  # of each pair, as its position in the batch
    target: Array  # of each pair, as its position in the index of unit targets
    weights: Array

    def without(self, held: Array) -> Self:
        """The same pairs, with no weight for those of the ``held`` queries."""
        return replace(self, weights=np.where(held[self.query], 0, self.weights))


def find_shortlists(queries: Array, answers: Answers, targets: Index) -> Shortlists:
    """Search the whole target space, once."""
    queries = unit(queries)
    rows, cosines = targets.search(queries, _SHORTLIST_LENGTH)
    right = _answer_cosines(queries, answers, targets)[:, np.newaxis]
    is_answer = np.zeros(rows.shape, bool)
    np.logical_or.at(is_answer, answers.query, np.abs(cosines[answers.query] - right) < _ROUNDING)
    return Shortlists(rows, ~is_answer)


def descent_directions(
    queries: Array, answers: Answers, shortlists: Shortlists, targets: Index
) -> tuple[Array, Array]:
    """How each query's direction should move to lower the loss, and its best answer's lead.

    The loss of a pair is ``-log(p + _HOPELESS)``, where p is the softmax probability of its answer
    among the wrong targets. The lead is in units of the temperature, over the best wrong target.
    """
    queries = unit(queries)
    cosines = targets.score_pairs(queries, shortlists.rows)
    wrong = np.where(shortlists.is_wrong, cosines, _NO_RIVAL) / _TEMPERATURE
    right = _answer_cosines(queries, answers, targets) / _TEMPERATURE
    rivals = logsumexp(wrong, axis=1)
    p = expit(right - rivals[answers.query])
    pulls = (answers.weights * (1 - p) * p / (p + _HOPELESS)).astype(queries.dtype)
    totals = np.bincount(answers.query, pulls).astype(queries.dtype)
    pushes = totals[:, np.newaxis] * np.exp(wrong - rivals[:, np.newaxis])
    query, place = np.nonzero(pushes > _MIN_PUSH)
    shape = len(queries), len(targets)
    pull = csr_array((pulls, (answers.query, answers.target)), shape)
    push = csr_array((pushes[query, place], (query, shortlists.rows[query, place])), shape)
    directions = (pull - push) @ targets.candidates
    directions -= row_dots(directions, queries)[:, np.newaxis] * queries  # Lengths do not count.

    best = np.full(len(queries), -np.inf)
    np.maximum.at(best, answers.query, right)
    return directions, best - wrong.max(axis=1)


def _answer_cosines(queries: Array, answers: Answers, targets: Index) -> Array:
    return targets.score_pairs(queries[answers.query], answers.target[:, np.newaxis])[:, 0]
