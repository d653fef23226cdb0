"""Notice rows that repeat, exactly or nearly: a copy is no new evidence about the map.

Every automatic choice that depends on the number of pairs counts them here. Rows are compared
through *sketches*, a few fixed random projections, which is far cheaper than comparing them whole.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import gammaincinv

from .._utils.hashing import MAX_FINGERPRINTS, distinct_pairs, merge_fingerprints, pair_keys
from .._utils.rows import map_rows, row_dots
from .._utils.types import Array
from ..base import Pairs

# Where rows are compared whole, centred vectors with a larger cosine are near copies. Not tuned:
# random pairs are near 0, and 1 to 6% of SciFact's abstracts have any neighbour so close.
NEAR_COPY_COSINE = 0.8

# Projections in a sketch. With 16, chance alone rarely puts two of 1,000 rows within _NEAR.
SKETCH_WIDTH = 16
# Near copies are closer than this share of the typical squared distance between two rows.
_NEAR = 0.1
# The limit is tightened until chance gives at most this share of the rows a near copy.
_FALSE_ALARMS = 0.01
# Real dictionaries hold a few near copies, such as the names of months. If they are under this
# share of a sample, they are ignored: there are then pairs enough, and the estimate is noisy.
_NEGLIGIBLE = 0.05
# The count matters up to a few pairs for each dimension, so that many are sketched. Comparing them
# takes quadratic time, so wide vectors get only so many more than their width.
_SKETCHES_PER_DIMENSION = 3
_MAX_SURPLUS = 1024
_MIN_SKETCHES = 512
# Whitening in as many directions as there are rows would spread all the rows equally apart.
_ROWS_PER_WHITE_DIRECTION = 4


@dataclass(frozen=True)
class PairCensus:
    """What is needed to count distinct pairs, in a form that batches can be added to.

    Pairs are kept in the order of their hashes. The first ones are therefore a random sample that
    does not depend on the order of the rows, on their weights, or on how they came in batches.
    """

    fingerprints: Array  # of shape (n_distinct_pairs, 2)
    source_sketches: Array  # of the first pairs
    target_sketches: Array
    max_sketches: int

    @classmethod
    def of(cls, pairs: Pairs) -> PairCensus:
        """Take the census of one batch."""
        width = max(pairs.X.shape[1], pairs.y.shape[1])
        most = max(_MIN_SKETCHES, min(_SKETCHES_PER_DIMENSION * width, width + _MAX_SURPLUS))
        sample = pairs.distinct[:most]
        sketches = sketch(pairs.X[sample]), sketch(pairs.y[sample])
        return cls(pairs.distinct_fingerprints(), *sketches, most)

    def __add__(self, other: PairCensus) -> PairCensus:
        sketched = np.vstack(
            [one.fingerprints[: len(one.source_sketches)] for one in (self, other)]
        )
        sample = distinct_pairs(sketched, self.max_sketches)
        return PairCensus(
            merge_fingerprints(self.fingerprints, other.fingerprints),
            np.vstack([self.source_sketches, other.source_sketches])[sample],
            np.vstack([self.target_sketches, other.target_sketches])[sample],
            self.max_sketches,
        )

    def count(self) -> float:
        """The number of pairs, with each group of copies or near copies counted once."""
        n_distinct = float(len(self.fingerprints))
        if n_distinct == MAX_FINGERPRINTS:
            # Hashes are uniform, so the largest one kept tells what share of the pairs was kept.
            n_distinct *= 2.0**64 / float(pair_keys(*self.fingerprints.T).max())
        if not len(self.source_sketches):
            return n_distinct
        near = near_copies(whiten(self.source_sketches)) & near_copies(whiten(self.target_sketches))
        group_sizes = near.sum(axis=1)
        n_groups = float(np.sum(1 / group_sizes))
        rate = len(near) / n_distinct
        if rate == 1:
            return n_groups
        # The groups that the sample missed, from those seen once and twice (Chao and Lin 2012).
        once, twice = np.sum(group_sizes == 1), np.sum(group_sizes == 2) / 2
        if once:
            n_groups += once**2 / (2 * twice + rate / (1 - rate) * once)
        return n_distinct if once > (1 - _NEGLIGIBLE) * len(near) else float(n_groups)


def count_pairs(pairs: Pairs) -> float:
    """The number of pairs, with each group of copies or near copies counted once."""
    return PairCensus.of(pairs).count()


def merge_repeats(pairs: Pairs) -> Pairs:
    """One weighted copy of each pair, in an order that does not depend on the order given.

    A fit on the result cannot tell a weight of two from a pair that was written twice.
    """
    first, weights = distinct_with_weights(pairs, pairs.weights)
    # Unlike the order of the hashes, that of the first columns survives a change of units.
    order = np.lexsort((pairs.y[first, 0], pairs.X[first, 0]))
    return replace(pairs.take(first[order]), weights=weights[order])


def distinct_with_weights(pairs: Pairs, weights: Array | None) -> tuple[Array, Array]:
    """The position of one copy of each pair, and its copies' total weight, in order of hash."""
    keys = pair_keys(pairs.source_fingerprints, pairs.target_fingerprints)
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return first, np.bincount(copy_of, weights).astype(np.float64)


def sketch(rows: Array) -> Array:
    """Fixed random projections of the rows, in float64."""
    directions = _directions(rows.shape[1])
    return map_rows(lambda block: block @ directions, rows)


@lru_cache(maxsize=8)
def _directions(width: int) -> Array:
    # Saved maps can hold sketches, and RandomState's stream is frozen across NumPy releases.
    return np.random.RandomState(0).standard_normal((width, SKETCH_WIDTH))


def near_copies(white: Array) -> Array:
    """The square mask of which white sketches are near copies, each of itself included."""
    limit = near_limit(white.shape[1], len(white))
    halves = row_dots(white, white) / 2
    near = white @ white.T - halves >= (halves - limit**2 / 2)[:, np.newaxis]
    np.fill_diagonal(near, True)
    return near


def whiten(sketches: Array) -> Array:
    """Sketches with unit variance in every direction, so that one large feature hides no other."""
    n_directions = max(len(sketches) // _ROWS_PER_WHITE_DIRECTION, 1)
    centered = (sketches - sketches.mean(axis=0))[:, :n_directions]
    variances, axes = np.linalg.eigh(centered.T @ centered / len(centered))
    real = variances > variances[-1] * np.finfo(np.float32).eps ** 2
    if not real.any():
        return np.zeros((len(sketches), 1), np.float32)
    whitening = axes[:, real] / np.sqrt(variances[real])
    return map_rows(lambda block: (block @ whitening).astype(np.float32), centered)


def near_limit(width: int, n_others: int) -> float:
    """The distance between white sketches below which one of ``n_others`` rows is a near copy."""
    # Half the squared distance between two unrelated white rows follows a chi-squared law.
    by_chance = 2 * gammaincinv(width / 2, _FALSE_ALARMS / n_others)
    return float(np.sqrt(2 * min(_NEAR * width, by_chance)))
