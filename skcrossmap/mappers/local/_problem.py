"""What each way of fitting corrections starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._unwrap import MapperView, as_mapper
from ..._utils.parallel import as_task, thread_map
from ..._utils.rows import float_type, row_blocks, row_dots
from ..._utils.types import Array
from ..._utils.workers import Workers
from ...base import Pairs
from ._corrections import Corrections
from ._neighborhoods import Blend, Members


@dataclass(frozen=True)
class Problem:
    """A fitted global map, and its training pairs divided into neighbourhoods."""

    estimator: Any  # the fitted base
    pairs: Pairs  # without zero rows
    n_pairs: float  # with copies and near copies counted once
    weights: Array  # of the pairs. They add up to ``n_pairs``.
    inputs: Array  # the source rows as the corrections of ``transform`` take them
    normalized_input: bool  # whether those are normalised
    blend: Blend
    members: dict[int, Members]  # of the anchors that get a map
    n_anchors: int
    rank: int | None  # of a correction. None is no limit.
    workers: Workers
    n_threads: int  # for the work that stays on this machine
    rng: np.random.Generator

    @cached_property
    def base(self) -> MapperView:
        """The base behind the mapper contract."""
        return as_mapper(self.estimator)

    @cached_property
    def input_spread(self) -> float:
        """The `spread` of the inputs."""
        return spread(self.inputs, self.weights)

    @cached_property
    def n_components(self) -> int:
        """The width of the shared space."""
        return self.base.transform(self.pairs.X[:1]).shape[1]

    def map_here(self, function: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
        """Run tasks on this machine's threads, because sending their data would take longer."""
        with as_task():
            return thread_map(function, tasks, self.n_threads)

    def blank(self, n_outputs: int, rank: int | None, normalized_input: bool = True) -> Corrections:
        """A correction of zeros for each anchor."""
        shape = self.n_anchors, self.inputs.shape[1], n_outputs
        dtype = float_type(self.pairs.X, self.pairs.y)
        return Corrections.zeros(*shape, dtype, rank=rank, normalized_input=normalized_input)


def spread(rows: Array, weights: Array | None = None) -> float:
    """The root mean square distance of a row from the mean row, or 1 if all rows are equal."""
    shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
    mean, variance = shares.astype(float_type(rows)) @ rows, 0.0
    for part in row_blocks(rows):
        centered = np.subtract(rows[part], mean, dtype=np.float64)
        variance += shares[part] @ row_dots(centered, centered)
    return float(np.sqrt(variance)) or 1.0
