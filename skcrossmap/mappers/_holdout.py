"""Decide on held-out pairs how much of a trained change to keep."""

from collections.abc import Callable

import numpy as np

from .._utils.types import Array

_MOST_HELD_OUT = 1500  # distinct sources
_MOST_CANDIDATES = 20_000


def hold_out(hashes: Array, share: float, rng: np.random.Generator) -> Array:
    """A mask of about ``share`` of the pairs, that takes all of a source's pairs or none."""
    distinct, source = np.unique(hashes, return_inverse=True)
    count = min(int(share * len(distinct)), _MOST_HELD_OUT)
    return rng.permutation(len(distinct))[source] < count


def sample_rows(space: Array, rng: np.random.Generator, most: int = _MOST_CANDIDATES) -> Array:
    """Enough of a space to rank against."""
    if len(space) <= most:
        return space
    return space[np.sort(rng.choice(len(space), most, replace=False))]


def choose_strength(
    ranks_at: Callable[[float], Array], errors: float = 1.0, prefer_all: bool = False
) -> float:
    """The share of a change, from 0 to 1, to keep. ``ranks_at`` ranks the held-out queries.

    The share wins whose gain, less ``errors`` standard errors, is largest. ``prefer_all`` keeps
    the whole change whenever that is clearly a gain.
    """
    before = 1 / ranks_at(0.0)

    def gain(strength: float, errors: float) -> float:
        change = 1 / ranks_at(strength) - before
        return float(change.mean() - errors * change.std() / np.sqrt(len(change)))

    if prefer_all and gain(1.0, 2.5) > 0:
        return 1.0
    return max((0.0, 0.5, 0.75, 1.0), key=lambda strength: strength and gain(strength, errors))
