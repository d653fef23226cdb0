"""The training pairs, in the form that the solver reads."""

from typing import NamedTuple

import numpy as np

from ..._utils.types import Array
from ...preprocessing import VectorNormalizer
from ._negatives import Candidates

# Rows from which the typical length is estimated. It need only be roughly right.
_LENGTH_SAMPLE = 2000


class Side(NamedTuple):
    """The raw rows of the sources, or of the targets. They are prepared only when drawn."""

    paired: Array
    fingerprints: Array  # of the paired rows
    space: Array
    candidates: Candidates
    normalizer: VectorNormalizer
    scale: float  # the typical length of a normalised row

    @classmethod
    def of(
        cls, paired: Array, fingerprints: Array, space: Array | None, normalizer: VectorNormalizer
    ) -> Side:
        """Without a space, negatives come from the paired rows."""
        if space is None:
            space = paired
        stride = len(paired) // _LENGTH_SAMPLE + 1
        sample = normalizer.transform_block(paired[::stride]).astype(np.float64)
        scale = float(np.linalg.norm(sample) / np.sqrt(len(sample))) or 1.0
        return cls(paired, fingerprints, space, Candidates.of(space), normalizer, scale)

    def prepare(self, rows: Array) -> Array:
        """Raw rows, normalised, as float32 of about length one."""
        scaled = self.normalizer.transform_block(rows) * (1 / self.scale)
        return scaled.astype(np.float32, copy=False)


class TrainingSet(NamedTuple):
    """Distinct pairs, with the spaces that their negatives come from."""

    source: Side
    target: Side
    weights: Array  # They average one.
    n_pairs: float  # with near copies counted once

    def take(self, rows: Array) -> TrainingSet:
        """The pairs of the mask ``rows``, with the same spaces."""
        source, target = (
            side._replace(paired=side.paired[rows], fingerprints=side.fingerprints[rows])
            for side in (self.source, self.target)
        )
        weights = self.weights[rows]
        return TrainingSet(source, target, weights / weights.mean(), self.n_pairs * rows.mean())
