"""The words of a space among which pairs are sought."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.hashing import fingerprints
from ..._utils.rows import map_rows
from ..._utils.types import Array
from ..._utils.validation import zero_rows
from ...preprocessing import VectorNormalizer, fit_normalizer

_NORMALIZE = ("unit", "center", "unit")  # as in Artetxe, Labaka and Agirre (2018)
# Words are chosen from this many times ``max_words`` rows. Nine in ten Russian translations of
# frequent English words are among the first 60,000.
_DEPTH = 3
# Frequency falls as 1 / (rank + this): the first few dozen words differ little (Mandelbrot's law).
_RANK_OFFSET = 30


@dataclass(frozen=True)
class Words:
    """Some distinct words of one space, the most promising first."""

    rows: Array  # Their positions in the space.
    fingerprints: Array  # Of the vectors as they were given.
    vectors: Array  # Normalised, in float32.
    normalizer: VectorNormalizer

    @classmethod
    def of(cls, space: Array, max_words: int, name: str) -> Self:
        """The words to choose ``max_words`` from: the first rows, less zeros and copies."""
        rows = np.flatnonzero(~zero_rows(space))[: _DEPTH * max_words]
        if not len(rows):
            raise ValueError(f"Every row of {name} is zeros, which stands for a missing vector.")
        raw = space[rows]
        keys = fingerprints(raw)
        first = np.sort(np.unique(keys, return_index=True)[1])
        if len(first) < len(rows):
            rows, keys, raw = rows[first], keys[first], raw[first]
        normalizer = fit_normalizer(raw[:max_words], _NORMALIZE, None, name)
        return cls(rows, keys, normalize(raw, normalizer, name), normalizer)

    def take(self, places: Array | slice) -> Self:
        """Select some of the words."""
        return type(self)(
            self.rows[places], self.fingerprints[places], self.vectors[places], self.normalizer
        )


def normalize(rows: Array, normalizer: VectorNormalizer, name: str) -> Array:
    """Unit rows in float32, which is precise enough to find pairs and twice as fast."""
    normalized = map_rows(lambda block: normalizer.transform_block(block, name), rows)
    return normalized.astype(np.float32, copy=False)


def log_ranks(n_words: int) -> Array:
    """Minus the log frequency of each word of a sorted vocabulary, up to a constant."""
    return np.log(np.arange(n_words, dtype=np.float32) + _RANK_OFFSET)
