"""The hinge loss over wrong answers, and its gradients.

A *query* is one side of a pair, and its *answer* is the other side. A *negative* is a wrong answer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from ..._utils.rows import inverse_lengths, row_dots
from ..._utils.types import Array

LOSSES = ("bounded", "cosine", "squared")
# The span of cosines over which the bounded loss levels off: an eighth of a margin, not tuned.
_SOFTNESS = 0.05

# (queries, pool, the answers' scores) -> each query's negatives as rows of the pool, and their dot
# products with it. A product of -inf marks an empty place.
Chooser = Callable[[Array, Array, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Objective:
    """What `MaxMarginMapper` minimises, with each ``"auto"`` resolved to a number.

    Attributes
    ----------
    loss, margin, n_negatives, negatives, reverse_share, dropout
        As the parameters of `MaxMarginMapper`.
    bound : float
        The lead of a negative over the answer, in cosine, at which ``"bounded"`` levels off.
    """

    loss: str
    margin: float
    bound: float
    n_negatives: int
    negatives: str
    reverse_share: float
    dropout: float


class Gradients(NamedTuple):
    """A loss, and its derivatives by the rows that `hinge` was given."""

    loss: float
    chosen: Array  # each query's negatives, as rows of the pool
    queries: Array
    answers: Array
    used: Array  # the rows of the pool that violate a margin: the others have no gradient
    pool: Array | None  # a row for each of ``used``


def hinge(
    queries: Array,
    answers: Array,
    pool: Array,
    choose: Chooser,
    objective: Objective,
    weights: Array | None = None,
    *,
    train_pool: bool = True,
) -> Gradients:
    """The mean of ``max(0, margin + distance(query, answer) - distance(query, negative))``.

    All rows are in the shared space. ``choose`` picks the negatives among the rows of ``pool``.
    ``weights`` multiply the queries' terms, and should average one over the training pairs.
    """
    query: _Cosine | _SquaredQuery
    answer: _Cosine | _Squared
    candidate: _Cosine | _Squared
    if objective.loss == "squared":
        query, answer, candidate = _SquaredQuery(queries), _Squared(answers), _Squared(pool)
    else:
        query, answer, candidate = _Cosine(queries), _Cosine(answers), _Cosine(pool)
    answer_scores = row_dots(query.features, answer.features)
    chosen, scores = choose(query.features, candidate.features, answer_scores)
    leads = scores - answer_scores[:, np.newaxis]
    violated = leads > -objective.margin
    terms, slopes = _penalty(np.maximum(leads, -objective.margin), objective)
    shares = np.where(violated, 1 / chosen.size, 0).astype(scores.dtype)
    if weights is not None:
        shares *= weights[:, np.newaxis]
    slopes *= shares

    # The loss pushes each query from its negatives, and pulls it to its answer as hard in total.
    used, columns = np.unique(chosen[violated], return_inverse=True)
    row_starts = np.concatenate([[0], np.cumsum(violated.sum(axis=1))])
    push = csr_array((slopes[violated], columns, row_starts), (len(queries), len(used)))
    pull = slopes.sum(axis=1, keepdims=True)
    return Gradients(
        loss=float(np.sum(shares * terms, dtype=np.float64)),
        chosen=chosen,
        queries=query.backward(push @ candidate.features[used] - pull * answer.features),
        answers=answer.backward(-pull * query.features),
        used=used,
        pool=candidate.backward(push.T @ query.features, used) if train_pool else None,
    )


def _penalty(leads: Array, objective: Objective) -> tuple[Array, Array]:
    """The loss of negatives that lead their answers by at least ``-margin``, and its slope."""
    if objective.loss != "bounded":
        return objective.margin + leads, np.ones_like(leads)
    # The slope falls from one to zero along a sigmoid, and the loss is its integral.
    past_bound = (leads - objective.bound) / _SOFTNESS
    at_margin = float(log_expit(-(objective.margin + objective.bound) / _SOFTNESS))
    return _SOFTNESS * (log_expit(past_bound) - at_margin), expit(-past_bound)


# Each class below turns rows into ``features`` whose dot products rank as the distance does.
# ``backward`` is the chain rule, from a gradient by some of the features to one by those rows.


class _Cosine:
    """Rows at length one."""

    def __init__(self, rows: Array) -> None:
        self.scales = inverse_lengths(rows)[:, np.newaxis]
        self.features = rows * self.scales

    def backward(self, gradient: Array, which: Array | slice = slice(None)) -> Array:
        directions = self.features[which]
        gradient -= row_dots(gradient, directions)[:, np.newaxis] * directions
        gradient *= self.scales[which]
        return gradient


class _Squared:
    """``(z, |z|²)``, whose product with ``(2q, -1)`` is ``|q|² - |q - z|²``."""

    def __init__(self, rows: Array) -> None:
        self.features = np.column_stack([rows, row_dots(rows, rows)])

    def backward(self, gradient: Array, which: Array | slice = slice(None)) -> Array:
        return gradient[:, :-1] + 2 * gradient[:, -1:] * self.features[which, :-1]


class _SquaredQuery:
    """``(2q, -1)``. The extra ``|q|²`` is the same for every answer, so it cancels in the hinge."""

    def __init__(self, rows: Array) -> None:
        self.features = np.column_stack([2 * rows, -np.ones_like(rows[:, 0])])

    def backward(self, gradient: Array) -> Array:
        return 2 * gradient[:, :-1]
