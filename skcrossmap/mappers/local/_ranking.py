"""Corrections that are trained to rank each translation first, by gradient boosting.

Each round finds the direction in which each mapped source should move, and fits those directions
by a ridge regression in each neighbourhood (Friedman 2001). The corrections so far fade a little in
each round, so that they settle and do not go on to memorise the pairs.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..._utils.progress import progress
from ..._utils.random import draw_seed
from ..._utils.types import Array
from ...search import Index
from .._holdout import hold_out, sure_gain
from ._batches import Batch, Queries, index_targets, make_batches, members_among
from ._corrections import Corrections
from ._problem import Problem
from ._ridge import LocalRidge
from ._shortlists import Shortlists, descent_directions, find_shortlists

# These were chosen on held-out English-German words. The best shrinkage was 16 with 50 pairs for
# each dimension, and 4 with 200.
_PAIRS_PER_DIMENSION = (50, 200)
_SHRINKAGES = (16.0, 4.0)
_STEP = 1.6  # times the regression of the directions
_RETAINED = 0.75  # the share of the corrections that the next round keeps

# The trial. Held-out words sit out the first rounds, and training stops there unless they gain.
_TRIAL_ROUNDS = 2
_HELD_OUT_SHARE = 0.2
_MAX_HELD_OUT = 4000
# The global map has seen those words, so they show under half of the true gain in precision. A
# small gain therefore counts, unless _RISK_ERRORS standard errors less is a loss of _MAX_RISK.
_MIN_GAIN = 0.001
_MAX_RISK = 0.005
_RISK_ERRORS = 2
_LEAD_SHARPNESS = 4.0  # Makes a smooth hit of a lead: 0.01 of cosine counts as three quarters.


class Training(NamedTuple):
    """What every task reads, and no round changes."""

    inputs: Array
    batches: list[Batch]
    targets: Index


class Booster:
    """The corrections so far, and the two halves of a round that improves them."""

    def __init__(self, problem: Problem, held_out_share: float) -> None:
        self.problem, workers = problem, problem.workers
        queries = Queries.of(problem)
        held = hold_out(problem.pairs.X, held_out_share, problem.rng, _MAX_HELD_OUT)
        self.rows, self.weights, self.held = queries.rows, queries.weights, held[queries.rows]
        self.members = members_among(problem, queries.rows)
        self.ridges = self._decompose()
        targets, places = index_targets(problem)
        batches = make_batches(problem, queries, places, held)
        lengths = np.concatenate([np.linalg.norm(b.mapped.astype(float), axis=1) for b in batches])
        self.typical_length = float(np.average(lengths, weights=self.weights))
        self.training = workers.share(Training(problem.inputs, batches, targets))
        tasks = [(self.training, number) for number in range(len(batches))]
        self.shortlists = workers.map(_search_batch, tasks)
        self.directions = np.empty((len(self.rows), problem.n_components), np.float32)
        self.corrections = problem.blank(
            problem.n_components, problem.rank, problem.normalized_input
        )

    def differentiate(self, hold: bool) -> Array:
        """Find the descent directions, and give the leads. With ``hold``, the held-out stay put."""
        workers = self.problem.workers
        corrections = workers.share(self.corrections)
        tasks = [
            (self.training, number, shortlists, corrections, hold)
            for number, shortlists in enumerate(self.shortlists)
        ]
        directions, leads = zip(*workers.map(_differentiate_batch, tasks), strict=True)
        np.concatenate(directions, out=self.directions)
        return np.concatenate(leads)

    def advance(self, shrinkage: float) -> None:
        """Let the corrections fade, and add the regression of the descent directions."""
        self.corrections = self.corrections.scaled(_RETAINED)

        def step(anchor: int) -> None:
            ridge, (queries, weights) = self.ridges[anchor], self.members[anchor]
            # The directions carry the sample weights already.
            products = ridge.products(self._inputs(queries), self.directions[queries], weights)
            solution = ridge.solve(_STEP * self.typical_length * products, shrinkage)
            self.corrections.increase(anchor, ridge.basis, *solution)

        self.problem.map_here(step, list(self.members))

    def has_gained(self, leads_before: Array, leads_after: Array) -> bool:
        """Whether the held-out queries' answers are more often first."""
        if not self.held.any():
            return False
        gains = expit(_LEAD_SHARPNESS * leads_after) - expit(_LEAD_SHARPNESS * leads_before)
        gains, weights = gains[self.held], self.weights[self.held]
        is_safe = sure_gain(gains, weights, _RISK_ERRORS) > -_MAX_RISK
        return is_safe and bool(np.average(gains, weights=weights) > _MIN_GAIN)

    def _inputs(self, queries: Array) -> Array:
        return self.problem.inputs[self.rows[queries]].astype(np.float32, copy=False)

    def _decompose(self) -> dict[int, LocalRidge]:
        """Each neighbourhood's regression on its queries."""
        problem, spread = self.problem, self.problem.input_spread
        seeds = {anchor: draw_seed(problem.rng) for anchor in self.members}

        def decompose(anchor: int) -> LocalRidge:
            queries, weights = self.members[anchor].times(self.weights)
            return LocalRidge(self._inputs(queries), weights, spread, problem.rank, seeds[anchor])

        return dict(zip(seeds, problem.map_here(decompose, list(seeds)), strict=True))


def train_corrections(
    problem: Problem, shrinkage: float | None, n_rounds: int
) -> Corrections | None:
    """Train the corrections. With ``shrinkage=None``, give None if held-out words do not gain."""
    has_trial = shrinkage is None
    if shrinkage is None:
        pairs_per_dimension = problem.n_pairs / problem.inputs.shape[1]
        shrinkage = float(np.interp(pairs_per_dimension, _PAIRS_PER_DIMENSION, _SHRINKAGES))
    booster = Booster(problem, _HELD_OUT_SHARE if has_trial else 0)
    n_trial_rounds = min(_TRIAL_ROUNDS, n_rounds) if has_trial else 0
    first_leads = booster.differentiate(hold=has_trial)
    for n_done in progress(range(1, n_rounds + 1), desc="training local maps", unit=" rounds"):
        booster.advance(shrinkage)
        ends_trial = n_done == n_trial_rounds
        if n_done < n_rounds or ends_trial:
            leads = booster.differentiate(hold=n_done < n_trial_rounds)
        if ends_trial and not booster.has_gained(first_leads, leads):
            return None
    return booster.corrections


def _search_batch(training: Training, number: int) -> Shortlists:
    batch = training.batches[number]
    return find_shortlists(batch.mapped, batch.answers, training.targets)


def _differentiate_batch(
    training: Training, number: int, shortlists: Shortlists, corrections: Corrections, hold: bool
) -> tuple[Array, Array]:
    batch = training.batches[number]
    queries, inputs = batch.mapped.copy(), training.inputs[batch.rows]
    corrections.add_to(queries, inputs.astype(np.float32, copy=False), batch.blend)
    answers = batch.answers.without(batch.held) if hold else batch.answers
    return descent_directions(queries, answers, shortlists, training.targets)
