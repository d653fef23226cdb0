"""Hold out pairs, and decide on them how much of a trained change to keep."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .._utils.hashing import distinct_rows
from .._utils.random import hold_out_groups
from .._utils.types import Array
from ..search import Index
from ._repeats import near_copies, near_limit, sketch, whiten

# With this many queries, one standard error of a precision is about one point.
_MAX_HELD_OUT = 1500
# Candidates to rank held-out queries against: a tenth of a usual vocabulary keeps a trial quick.
_MAX_CANDIDATES = 20_000
# The shares of a trained change that are tried.
_STRENGTHS = (0.5, 0.75, 1.0)
# A gain of this many standard errors is not luck: about one trial in 160 gets it by chance.
_CLEAR_GAIN = 2.5


def hold_out(X: Array, share: float, rng: np.random.Generator, most: int = _MAX_HELD_OUT) -> Array:
    """A mask of about ``share`` of the distinct source rows, and of about ``most`` at most.

    A held-out row takes its copies and near copies with it, since they would give it away.
    """
    if not len(X):
        return np.zeros(0, bool)
    first, label = distinct_rows(X)
    count = min(int(share * len(first)), most)
    if not count:
        return np.zeros(len(X), bool)
    drawn = np.flatnonzero(hold_out_groups(np.arange(len(first)), count, rng))
    white = whiten(sketch(X)[first])
    nearest, distances = Index(white[drawn], metric="euclidean").search(white, 1)
    near = distances[:, 0] <= near_limit(white.shape[1], count)
    near[drawn] = True
    # Drawn rows that copy each other form one group. Take groups until there are enough rows.
    group = near_copies(white[drawn]).argmax(axis=1)[nearest[:, 0]]
    order = rng.permutation(count)
    sizes = np.bincount(group[near], minlength=count)[order]
    taken = order[np.cumsum(sizes) - sizes < count]
    held = near & np.isin(group, taken)
    if held.all():  # Everything copies one row, so nothing can be tested.
        return np.zeros(len(X), bool)
    return held[label]


def sample_rows(space: Array, rng: np.random.Generator, most: int = _MAX_CANDIDATES) -> Array:
    """At most ``most`` random rows of a space, in their order."""
    if len(space) <= most:
        return space
    return space[np.sort(rng.choice(len(space), most, replace=False))]


def sure_gain(gains: Array, weights: Array, n_errors: float) -> float:
    """The weighted mean of the held-out pairs' gains, less ``n_errors`` standard errors."""
    shares = weights / weights.sum()
    mean = shares @ gains
    return float(mean - n_errors * np.linalg.norm(shares * (gains - mean)))


def choose_strength(ranks_at: Callable[[float], Array], weights: Array) -> float:
    """The share of a change, from 0 to 1, to keep. ``ranks_at`` ranks the held-out queries.

    The whole change is kept if it clearly raises the mean reciprocal rank. Otherwise the share
    with the largest gain wins, however small: a short trial tends to understate the real run.
    """
    before = 1 / ranks_at(0.0)

    @cache
    def gains_at(strength: float) -> Array:
        return 1 / ranks_at(strength) - before

    if sure_gain(gains_at(1.0), weights, _CLEAR_GAIN) > 0:
        return 1.0
    means = {0.0: 0.0} | {share: sure_gain(gains_at(share), weights, 0) for share in _STRENGTHS}
    return max(means, key=means.__getitem__)
