"""Stochastic gradient descent on the ranking loss, for a map on each side."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..._utils.parallel import thread_map
from ..._utils.rows import map_rows
from ..._utils.types import Array
from ._data import TrainingSet
from ._loss import Objective, hinge
from ._negatives import Draw, Negatives
from ._optimizer import Adam, drop_out
from ._schedule import is_reverse_batch, plan_run, shuffled_batches


class Maps(NamedTuple):
    """A matrix for each side's prepared rows. ``target=None`` leaves the targets as they are."""

    source: Array
    target: Array | None

    def copy(self) -> "Maps":
        """New arrays, in the precision of training."""
        target = None if self.target is None else self.target.astype(np.float32)
        return Maps(self.source.astype(np.float32), target)

    def scaled(self, source_factor: float, target_factor: float) -> "Maps":
        """Each map multiplied by its factor."""
        target = None if self.target is None else target_factor * self.target
        return Maps(source_factor * self.source, target)

    def towards(self, other: "Maps", share: float) -> "Maps":
        """The maps that lie ``share`` of the way from these to ``other``."""
        source = self.source + share * (other.source - self.source)
        if self.target is None:
            return Maps(source, None)
        return Maps(source, self.target + share * (other.target - self.target))


def apply_map(rows: Array, matrix: Array | None) -> Array:
    """``rows @ matrix``, where None stands for the identity."""
    return rows if matrix is None else rows @ matrix


class _Batch(NamedTuple):
    draw: Draw
    reverse: bool  # whether the targets are the queries


class _BatchResult(NamedTuple):
    loss: float
    chosen: Array
    source_gradient: Array | None
    target_gradient: Array | None


def descend(
    maps: Maps,
    data: TrainingSet,
    objective: Objective,
    rates: Sequence[float],
    rng: np.random.Generator,
    wide_search: bool,
) -> Iterator[float]:
    """Change ``maps`` in place by one step for each of ``rates``, and yield each step's loss.

    A rate is a share of a typical entry of a map that keeps lengths. Random numbers are drawn and
    gradients are added in the order of the batches, so the number of threads changes nothing.
    ``wide_search`` allows one search of the whole space for negatives.
    """
    source_optimizer = Adam(maps.source)
    target_optimizer = None if maps.target is None else Adam(maps.target)
    source, target = data.source, data.target
    wrong_targets = Negatives(
        source.fingerprints, target.fingerprints, target.candidates, objective
    )
    wrong_sources = Negatives(
        target.fingerprints, source.fingerprints, source.candidates, objective
    )
    plan = plan_run(data.n_pairs, len(rates))
    batches = enumerate(shuffled_batches(len(data.weights), plan.batch_size, rng))
    wide_search = wide_search and wrong_targets.pools_are_samples
    for step_number, rate in enumerate(rates):
        if wide_search and step_number == plan.wide_search_step:
            _search_widely(wrong_targets, maps, data, plan.wide_search_products, rng)
        step = []
        for batch_number, rows in islice(batches, plan.batches_per_step):
            reverse = is_reverse_batch(batch_number, objective.reverse_share)
            negatives = wrong_sources if reverse else wrong_targets
            step.append(_Batch(negatives.draw(rows, rng), reverse))
        results = thread_map(partial(_differentiate, maps, data, objective), step)
        losses, chosen, source_gradients, target_gradients = zip(*results, strict=True)
        for (draw, _), hardest in zip(step, chosen, strict=True):
            draw.negatives.remember(draw, hardest)
        _update(source_optimizer, source_gradients, rate)
        if target_optimizer is not None:
            _update(target_optimizer, target_gradients, rate)
        yield float(np.mean(losses))


def _update(optimizer: Adam, gradients: Sequence[Array], rate: float) -> None:
    typical_entry = len(optimizer.value) ** -0.5
    optimizer.step(sum(gradients[1:], gradients[0]) / len(gradients), rate * typical_entry)


def _search_widely(
    negatives: Negatives, maps: Maps, data: TrainingSet, n_products: int, rng: np.random.Generator
) -> None:
    """Look for each source's hardest wrong targets under the present maps."""
    source, target = data.source, data.target

    def map_targets(positions: Array) -> Array:
        return map_rows(
            lambda rows: apply_map(target.prepare(rows), maps.target), target.space[positions]
        )

    queries = source.prepare(source.paired[negatives.first_pairs]) @ maps.source
    negatives.search_widely(queries, map_targets, n_products, rng)


def _differentiate(
    maps: Maps, data: TrainingSet, objective: Objective, batch: _Batch
) -> _BatchResult:
    """One batch's loss, and its gradient by each map."""
    draw = batch.draw
    sides = [(data.source, maps.source), (data.target, maps.target)]
    (asking, query_map), (answering, answer_map) = reversed(sides) if batch.reverse else sides
    queries = drop_out(asking.prepare(asking.paired[draw.batch]), objective.dropout, draw.rng)
    answers = answering.prepare(answering.paired[draw.batch])
    pool = answering.prepare(answering.space[draw.pool])
    gradients = hinge(
        apply_map(queries, query_map),
        apply_map(answers, answer_map),
        apply_map(pool, answer_map),
        draw.choose,
        objective,
        data.weights[draw.batch],
        train_pool=answer_map is not None,
    )
    by_query_map = by_answer_map = None
    if query_map is not None:
        by_query_map = queries.T @ gradients.queries
    if gradients.pool is not None:
        by_answer_map = answers.T @ gradients.answers + pool[gradients.used].T @ gradients.pool
    if batch.reverse:
        return _BatchResult(gradients.loss, gradients.chosen, by_answer_map, by_query_map)
    return _BatchResult(gradients.loss, gradients.chosen, by_query_map, by_answer_map)
