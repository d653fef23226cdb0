"""Train a pair of linear maps on the ranking loss."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..._utils.hashing import fingerprints
from ..._utils.parallel import blocks, thread_map
from ..._utils.types import Array
from ._loss import Adam, Objective, hinge
from ._negatives import Draw, Negatives

BATCH = 768  # pairs that share a pool of negatives, and a thread
_PATIENCE = 10  # steps over which the loss must be flat


class Side(NamedTuple):
    """One side's raw rows and their hashes. Rows are normalised only when they are drawn."""

    paired: Array
    paired_hashes: Array
    space: Array
    space_hashes: Array
    normalize: Callable[[Array], Array]
    scale: float

    @classmethod
    def of(cls, paired: Array, space: Array | None, normalize: Callable[[Array], Array]) -> "Side":
        """Without a space, the distinct paired rows are one."""
        hashes = fingerprints(paired)
        if space is None:
            space_hashes, first = np.unique(hashes, return_index=True)
            space, space_hashes = (
                (paired, hashes) if len(first) == len(paired) else (paired[first], space_hashes)
            )
        else:
            space_hashes = fingerprints(space)
        sample = normalize(paired[:: len(paired) // 2000 + 1]).astype(np.float64)
        scale = float(np.linalg.norm(sample) / np.sqrt(len(sample))) or 1.0
        return cls(paired, hashes, space, space_hashes, normalize, scale)

    def prepare(self, rows: Array) -> Array:
        """Raw rows, normalised, as float32 of about unit length."""
        return (self.normalize(rows) * (1 / self.scale)).astype(np.float32, copy=False)


def batches(rows: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Shuffled passes over ``rows``, without end."""
    while True:
        order = rng.permutation(rows)
        yield from (order[part] for part in blocks(len(rows), BATCH))


def drop_out(rows: Array, share: float, rng: np.random.Generator) -> Array:
    """``rows`` with a random ``share`` of the entries zeroed, and the same expected value."""
    if not share:
        return rows
    return rows * (rng.random(rows.shape, np.float32) >= share) / np.float32(1 - share)


def descend(
    maps: Sequence[Array],
    sides: Sequence[Side],
    rows: Array,
    objective: Objective,
    rates: Array,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Take a step on the pairs ``rows`` at each of ``rates``, and yield its loss.

    A rate is a share of a typical entry of a map that keeps lengths.
    ``maps`` change in place. If there is only a source map, the target side stays as it is.
    """
    batches_a_step = 2 * min(round(max(len(rows) / 15_000, 1)), 8)
    optimisers = [Adam(matrix) for matrix in maps]
    hashes = [side.paired_hashes for side in sides]
    searches = [
        Negatives.of_pairs(hashes[asks], hashes[1 - asks], objective.n_negatives, objective.hard)
        for asks in (0, 1)
    ]

    def mapped(side: int, block: Array) -> Array:
        return block @ maps[side] if side < len(maps) else block

    def differentiate(task: tuple[int, Array, Draw]) -> tuple[float, Array, dict[int, Array]]:
        asks, batch, draw = task
        here, there = sides[asks], sides[1 - asks]
        queries = drop_out(here.prepare(here.paired[batch]), objective.dropout, draw.rng)
        answers, pool = there.prepare(there.paired[batch]), there.prepare(there.space[draw.pool])
        found = hinge(
            mapped(asks, queries),
            mapped(1 - asks, answers),
            mapped(1 - asks, pool),
            draw.choose,
            objective,
            train_pool=1 - asks < len(maps),
        )
        gradients = {asks: queries.T @ found.queries}
        if found.pool is not None:
            gradients[1 - asks] = answers.T @ found.answers + pool[found.used].T @ found.pool
        return found.loss, found.chosen, gradients

    stream = enumerate(batches(rows, rng))
    for rate in rates.tolist():
        tasks = []
        for number, batch in islice(stream, batches_a_step):
            share = objective.reverse_share
            asks = int((number + 1) * share) - int(number * share)
            tasks.append(
                (asks, batch, searches[asks].draw(batch, sides[1 - asks].space_hashes, rng))
            )
        losses, chosen, gradients = zip(*thread_map(differentiate, tasks), strict=True)
        for (_, _, draw), hardest in zip(tasks, chosen, strict=True):
            draw.remember(hardest)
        for side, optimiser in enumerate(optimisers):
            optimiser.step(
                np.mean([gradient[side] for gradient in gradients], axis=0),
                rate / len(maps[side]) ** 0.5,
            )
        yield float(np.mean(losses))


def is_flat(losses: Sequence[float], tol: float) -> bool:
    """Whether the loss has stopped moving."""
    return len(losses) >= _PATIENCE and bool(np.ptp(losses[-_PATIENCE:]) < tol)
