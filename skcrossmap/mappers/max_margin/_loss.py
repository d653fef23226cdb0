"""The hinge loss over wrong answers, its gradients, and the optimiser that follows them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from ..._utils.rows import inverse_lengths, row_dots
from ..._utils.types import Array

LOSSES = ("bounded", "cosine", "squared")
_SOFTNESS = 0.05  # the span of cosines over which the bounded loss levels off

# (queries, pool, the right answers' scores) -> each query's wrong rows, and their dot products.
Chooser = Callable[[Array, Array, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Objective:
    """What to minimise. Most fields are parameters of `MaxMarginMapper`."""

    loss: str
    margin: float
    bound: float  # the lead of a wrong answer at which the bounded loss levels off
    n_negatives: int
    hard: bool
    reverse_share: float
    dropout: float


class Gradients(NamedTuple):
    """A loss and its derivatives. Only the rows ``used`` of the pool have one."""

    loss: float
    chosen: Array
    queries: Array
    answers: Array
    used: Array
    pool: Array | None


def hinge(
    queries: Array,
    answers: Array,
    pool: Array,
    choose: Chooser,
    objective: Objective,
    train_pool: bool = True,
) -> Gradients:
    """The mean of ``max(0, margin + distance(query, answer) - distance(query, wrong))``.

    ``choose`` names the wrong rows of ``pool``; a score of ``-inf`` marks an empty place.
    """
    margin, loss = objective.margin, objective.loss
    (left, to_queries), (right, to_answers), (wrong, to_pool) = (
        _lift(rows, loss != "squared", is_query)
        for rows, is_query in ((queries, True), (answers, False), (pool, False))
    )
    right_scores = row_dots(left, right)
    chosen, scores = choose(left, wrong, right_scores)
    excess = margin + scores - right_scores[:, None]
    active = excess > 0
    share = 1 / chosen.size
    slopes = np.where(active, share, 0).astype(left.dtype)
    if loss == "bounded":
        headroom = (margin + objective.bound - excess) / _SOFTNESS
        slopes *= expit(headroom)
        excess = _SOFTNESS * (
            log_expit(-headroom) - float(log_expit(-(margin + objective.bound) / _SOFTNESS))
        )
    used, column = np.unique(chosen[active], return_inverse=True)
    starts = np.concatenate([[0], np.cumsum(active.sum(axis=1))])
    push = csr_array((slopes[active], column, starts), (len(left), len(used)))
    pull = slopes.sum(axis=1, keepdims=True)
    return Gradients(
        loss=share * float(excess[active].sum(dtype=np.float64)),
        chosen=chosen,
        queries=to_queries(push @ wrong[used] - pull * right, slice(None)),
        answers=to_answers(-pull * left, slice(None)),
        used=used,
        pool=to_pool(push.T @ left, used) if train_pool else None,
    )


def _lift(
    rows: Array, cosine: bool, is_query: bool
) -> tuple[Array, Callable[[Array, Array | slice], Array]]:
    """Rows whose dot products rank by cosine or by distance, and the chain rule back."""
    if cosine:
        inverse = inverse_lengths(rows)[:, None]
        lifted = rows * inverse

        def back(gradient: Array, which: Array | slice) -> Array:
            gradient -= row_dots(gradient, lifted[which])[:, None] * lifted[which]
            gradient *= inverse[which]
            return gradient

        return lifted, back
    # -|q - z|² is (2q, -1) · (z, |z|²), less a term in q alone that cancels in the hinge.
    if is_query:
        return np.column_stack([2 * rows, -np.ones_like(rows[:, 0])]), lambda g, _: 2 * g[:, :-1]
    lifted = np.column_stack([rows, row_dots(rows, rows)])
    return lifted, lambda g, which: g[:, :-1] + 2 * g[:, -1:] * rows[which]


@dataclass
class Adam:
    """One array under Adam (Kingma and Ba 2015)."""

    value: Array

    def __post_init__(self) -> None:
        self.mean, self.square = np.zeros_like(self.value), np.zeros_like(self.value)
        self.count = 0

    def step(self, gradient: Array, rate: float) -> None:
        """Move each entry by about ``rate`` against ``gradient``."""
        self.count += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.01 * (gradient * gradient - self.square)
        rate *= (1 - 0.99**self.count) ** 0.5 / (1 - 0.9**self.count)
        self.value -= rate * self.mean / (np.sqrt(self.square) + 1e-10)
