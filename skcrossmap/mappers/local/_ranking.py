"""Corrections to a max-margin map, one for each neighbourhood, trained through their blend."""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._utils.progress import progress
from ..._utils.rows import map_rows
from ..._utils.types import Array
from ..._utils.workers import Workers
from ...base import Pairs
from ...metrics._ranks import Pool
from .._holdout import choose_strength, hold_out, sample_rows
from ..max_margin._estimator import MaxMarginMapper
from ..max_margin._loss import Objective, hinge
from ..max_margin._negatives import Negatives
from ..max_margin._optimizer import Adam, drop_out
from ..max_margin._schedule import shuffled_batches as batches
from ._neighborhoods import Blend

_STEPS = 6  # of each neighbourhood in a round
_RATE = 0.075  # as a share of a typical entry of the global map
_SHRINKAGE = 2.0  # unless one is given


@dataclass(frozen=True)
class Shared:
    """What every task reads. The target side is mapped already, since it stays as it is."""

    x: Array
    blend: Blend
    global_map: Array
    answers: Array
    space: Array
    space_hashes: Array
    objective: Objective


class Learner(NamedTuple):
    """What one neighbourhood carries from round to round."""

    anchor: int
    rows: Array
    rate: float
    optimiser: Adam
    negatives: Negatives
    rng: np.random.Generator


def train_round(shared: Shared, corrections: Array, learner: Learner, rates: Array) -> Learner:
    """Improve one correction, while the others stay as the last round left them."""
    anchor, rows, rate, optimiser, negatives, rng = learner = deepcopy(learner)
    x, blend, objective = shared.x[rows], shared.blend.take(rows), shared.objective
    own = x * blend.weights_of(anchor)[:, None]
    others = Blend(blend.anchors, blend.weights * (blend.anchors != anchor))
    rest = x @ shared.global_map + others.apply(x, corrections)
    for decay, batch in zip(rates.tolist(), batches(np.arange(len(rows)), rng), strict=False):
        draw = negatives.draw(batch, shared.space_hashes, rng)
        inputs = drop_out(own[batch], objective.dropout, rng)
        found = hinge(
            rest[batch] + inputs @ optimiser.value,
            shared.answers[rows[batch]],
            shared.space[draw.pool],
            draw.choose,
            objective,
            train_pool=False,
        )
        draw.remember(found.chosen)
        optimiser.step(inputs.T @ found.queries, rate * decay)
    return learner


def train_corrections(
    base: MaxMarginMapper,
    pairs: Pairs,
    blend: Blend,
    members: dict[int, Array],
    n_anchors: int,
    shrinkage: float | None,
    n_rounds: int,
    workers: Workers,
    rng: np.random.Generator,
) -> Array:
    """The matrices to add to ``base.source_map_``. ``members`` holds each anchor's pairs.

    With ``shrinkage=None``, held-out pairs decide how much of the corrections to keep.
    """
    source, target = base._sides(pairs)
    unit = target.scale if base.one_sided else 1.0

    def map_target(rows: Array) -> Array:
        return (base._map_target(rows) * (1 / unit)).astype(np.float32, copy=False)

    shared = Shared(
        map_rows(source.prepare, pairs.X),
        Blend(blend.anchors, blend.weights.astype(np.float32)),
        (base.source_map_ * (source.scale / unit)).astype(np.float32),
        map_rows(map_target, pairs.y),
        map_rows(map_target, target.space),
        target.space_hashes,
        base._objective(source, target),
    )
    width = shared.x.shape[1]
    held = hold_out(source.paired_hashes, 0.1 * (shrinkage is None), rng)
    prior = width * (_SHRINKAGE if shrinkage is None else shrinkage)
    corrections = np.zeros((n_anchors, *shared.global_map.shape), np.float32)
    learners = []
    for anchor, rows in sorted(members.items(), key=lambda item: -len(item[1])):
        rows = rows[~held[rows]]
        if len(rows):
            rate = _RATE / width**0.5 * len(rows) / (len(rows) + prior)
            hashes = source.paired_hashes[rows], target.paired_hashes[rows]
            negatives = Negatives.of_pairs(*hashes, base.n_negatives, shared.objective.hard)
            optimiser = Adam(corrections[anchor].copy())
            learners.append(Learner(anchor, rows, rate, optimiser, negatives, rng.spawn(1)[0]))

    sent = workers.share(shared)
    schedule = np.linspace(1, 0, n_rounds * _STEPS, endpoint=False).reshape(n_rounds, _STEPS)
    for rates in progress(schedule, desc="training local maps", unit=" rounds"):
        last = workers.share(corrections)
        learners = workers.map(train_round, ((sent, last, one, rates) for one in learners))
        corrections = corrections.copy()  # joblib knows an array that it has sent by its identity
        for learner in learners:
            corrections[learner.anchor] = learner.optimiser.value
    strength = 1.0 if shrinkage is not None else _judge(shared, corrections, held, rng)
    return corrections * (strength * unit / source.scale)


def _judge(shared: Shared, corrections: Array, held: Array, rng: np.random.Generator) -> float:
    """How much of the corrections to keep.

    The global map has seen the ``held`` pairs and the corrections have not, so this understates
    their gain. From 100 pairs a dimension any gain therefore counts.
    """
    if not held.any():
        return 0.0
    x, pool = shared.x[held], Pool(sample_rows(shared.space, rng))
    before, change = x @ shared.global_map, shared.blend.take(held).apply(x, corrections)

    def ranks_at(strength: float) -> Array:
        return pool.rank(x, shared.answers[held], before + strength * change, np.asarray).best

    return choose_strength(ranks_at, errors=float(len(held) < 100 * x.shape[1]))
