"""Stochastic gradient descent on the ranking loss, for two spaces or for many."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..._utils.adam import Adam
from ..._utils.parallel import thread_map
from ..._utils.rows import map_rows
from ..._utils.types import Array
from ._data import Side, TrainingSet
from ._loss import Objective, hinge
from ._negatives import Draw, Negatives
from ._schedule import decaying_rates, is_reverse_batch, plan_run, shuffled_batches


class Maps(NamedTuple):
    """A matrix for each side's prepared rows. ``target=None`` leaves the targets as they are."""

    source: Array
    target: Array | None

    def copy(self) -> Maps:
        """New arrays, in the precision of training."""
        target = None if self.target is None else self.target.astype(np.float32)
        return Maps(self.source.astype(np.float32), target)

    def scaled(self, source_factor: float, target_factor: float) -> Maps:
        """Each map multiplied by its factor."""
        target = None if self.target is None else target_factor * self.target
        return Maps(source_factor * self.source, target)

    def towards(self, other: Maps, share: float) -> Maps:
        """The maps that lie ``share`` of the way from these to ``other``."""
        source = self.source + share * (other.source - self.source)
        if self.target is None:
            return Maps(source, None)
        return Maps(source, self.target + share * (other.target - self.target))


def apply_map(rows: Array, matrix: Array | None) -> Array:
    """``rows @ matrix``, where None stands for the identity."""
    return rows if matrix is None else rows @ matrix


class Link(NamedTuple):
    """Two spaces, and the pairs that join them. Links that hold one matrix train it together."""

    maps: Maps
    data: TrainingSet
    objective: Objective
    learning_rate: float  # of the first step


class _Batch(NamedTuple):
    link: Link
    draw: Draw
    reverse: bool  # whether the targets are the queries


class _BatchResult(NamedTuple):
    loss: float
    chosen: Array
    source_gradient: Array | None
    target_gradient: Array | None


def descend(
    links: Sequence[Link], n_steps: int, rng: np.random.Generator, wide_search: bool
) -> Iterator[float]:
    """Change the links' maps in place, and yield each step's loss.

    A rate is a share of a typical entry of a map that keeps lengths. A matrix of several links
    takes the highest of their rates. Random numbers are drawn and gradients are added in the order
    of the batches, so the number of threads changes nothing. ``wide_search`` allows one search of
    the whole space for negatives.
    """
    # An array has no hash, so each matrix is known by its id.
    optimizers, rates = {}, {}
    for link in sorted(links, key=attrgetter("learning_rate")):
        for matrix in link.maps:
            if matrix is not None:
                optimizers[id(matrix)] = Adam(matrix)
                rates[id(matrix)] = decaying_rates(link.learning_rate, n_steps)
    steps = zip(*(_draw_steps(link, n_steps, rng, wide_search) for link in links), strict=True)
    for step_number, batches_by_link in enumerate(steps):
        batches = list(chain.from_iterable(batches_by_link))
        results = thread_map(_differentiate, batches)
        gradients = defaultdict(list)
        for (link, draw, _), result in zip(batches, results, strict=True):
            draw.negatives.remember(draw, result.chosen)
            gradients[id(link.maps.source)].append(result.source_gradient)
            gradients[id(link.maps.target)].append(result.target_gradient)
        for key, optimizer in optimizers.items():
            _update(optimizer, gradients[key], rates[key][step_number])
        yield float(np.mean([result.loss for result in results]))


def _draw_steps(
    link: Link, n_steps: int, rng: np.random.Generator, wide_search: bool
) -> Iterator[list[_Batch]]:
    """One link's batches for each step, drawn when that step is due."""
    data, objective = link.data, link.objective
    source, target = data.source, data.target
    wrong_targets = Negatives(
        source.fingerprints, target.fingerprints, target.candidates, objective
    )
    wrong_sources = Negatives(
        target.fingerprints, source.fingerprints, source.candidates, objective
    )
    plan = plan_run(data.n_pairs, n_steps)
    # The wide search serves the direction that most batches take, or both if they tie.
    searches = []
    if wide_search and objective.reverse_share <= 0.5:
        searches.append((wrong_targets, False))
    if wide_search and objective.reverse_share >= 0.5:
        searches.append((wrong_sources, True))
    batches = enumerate(shuffled_batches(len(data.weights), plan.batch_size, rng))
    for step_number in range(n_steps):
        for negatives, reverse in searches:
            if step_number == plan.wide_search_step and negatives.pools_are_samples:
                n_products = plan.wide_search_products // len(searches)
                _search_widely(negatives, link, reverse, n_products, rng)
        step = []
        for batch_number, rows in islice(batches, plan.batches_per_step):
            reverse = is_reverse_batch(batch_number, objective.reverse_share)
            negatives = wrong_sources if reverse else wrong_targets
            step.append(_Batch(link, negatives.draw(rows, rng), reverse))
        yield step


def _update(optimizer: Adam, gradients: Sequence[Any], rate: float) -> None:
    typical_entry = len(optimizer.value) ** -0.5
    optimizer.step(sum(gradients[1:], gradients[0]) / len(gradients), rate * typical_entry)


def _roles(link: Link, reverse: bool) -> list[tuple[Side, Array | None]]:
    """The side that asks and the side that answers, each with its map."""
    sides = [(link.data.source, link.maps.source), (link.data.target, link.maps.target)]
    return sides[::-1] if reverse else sides


def _search_widely(
    negatives: Negatives, link: Link, reverse: bool, n_products: int, rng: np.random.Generator
) -> None:
    """Look for each query's hardest wrong answers under the present maps."""
    (asking, query_map), (answering, answer_map) = _roles(link, reverse)

    def map_answers(positions: Array) -> Array:
        return map_rows(
            lambda rows: apply_map(answering.prepare(rows), answer_map), answering.space[positions]
        )

    queries = apply_map(asking.prepare(asking.paired[negatives.first_pairs]), query_map)
    negatives.search_widely(queries, map_answers, n_products, rng)


def _differentiate(batch: _Batch) -> _BatchResult:
    """One batch's loss, and its gradient by each map."""
    draw, data, objective = batch.draw, batch.link.data, batch.link.objective
    (asking, query_map), (answering, answer_map) = _roles(batch.link, batch.reverse)
    queries = _drop_out(asking.prepare(asking.paired[draw.batch]), objective.dropout, draw.rng)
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


def _drop_out(rows: Array, share: float, rng: np.random.Generator) -> Array:
    """``rows`` with a random ``share`` of the entries zeroed, and the same expected value."""
    if not share:
        return rows
    kept = rng.random(rows.shape, np.float32) >= share
    return np.where(kept, rows / np.float32(1 - share), 0)
