"""What each way of fitting corrections starts from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._unwrap import MapperView, as_mapper
from ..._utils.rows import float_type
from ..._utils.types import Array
from ..._utils.workers import Workers
from ...base import Pairs
from ._corrections import Corrections
from ._neighborhoods import Blend, Members

_SPREAD_SAMPLE = 2000  # Rows from which a spread is estimated. It need only be roughly right.


@dataclass(frozen=True)
class Problem:
    """A fitted global map, and its training pairs divided into neighbourhoods."""

    estimator: Any  # the fitted base
    pairs: Pairs  # without zero rows
    weights: Array  # of the pairs. They add up to the number of distinct pairs.
    inputs: Array  # the source rows as the corrections of ``transform`` take them
    normalized_input: bool  # whether those are normalised
    blend: Blend
    members: dict[int, Members]  # of the anchors that get a map, with ``weights`` multiplied in
    n_anchors: int
    rank: int | None  # of a correction. None is no limit.
    workers: Workers
    rng: np.random.Generator

    @cached_property
    def base(self) -> MapperView:
        """The base behind the mapper contract."""
        return as_mapper(self.estimator)

    def blank(self, n_outputs: int, rank: int | None, normalized_input: bool) -> Corrections:
        """A correction of zeros for each anchor."""
        shape = self.n_anchors, self.inputs.shape[1], n_outputs
        dtype = float_type(self.pairs.X, self.pairs.y)
        return Corrections.zeros(*shape, dtype, rank=rank, normalized_input=normalized_input)


def spread(rows: Array) -> float:
    """The typical distance of a row from the mean row, or 1 if all rows are equal."""
    sample = rows[:: len(rows) // _SPREAD_SAMPLE + 1].astype(np.float64)
    return float(np.sqrt(sample.var(axis=0).sum())) or 1.0
