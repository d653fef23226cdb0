"""How training is paced: the automatic settings, the batches, and when to stop.

Wherever a setting depends on ``n_pairs``, copies and near copies of a pair count once.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from ..._utils.parallel import blocks
from ..._utils.types import Array

# The margin of Nakashole and Flauger (2018).
PAPER_MARGIN = 0.4
# Beyond this many pairs a linear map cannot give them all that margin, and a narrower one keeps it
# on the close calls. This rule and the next two are empirical. They were checked on English-German
# dictionaries of 1,000 to 68,000 pairs.
_WIDE_MARGIN_PAIRS = 10_000
_MIN_MARGIN = 0.15

# The fewer the pairs, the more a wrong one would bend the map, so the sooner the loss levels off.
_BOUND_PER_PAIR = 1e-5
_MAX_BOUND = 0.15

# Few pairs must move the map little. The learning rate is a power of the pairs for each dimension,
# through this point.
_REFERENCE_PAIRS_PER_DIMENSION = 50
_REFERENCE_RATE = 0.025
_RATE_EXPONENT = 0.75
MAX_RATE = 0.1

# Under this many pairs a dimension, training cannot go far, and CCA improves the start. On held-out
# German and Russian words it gained 2 to 3 points at 3 pairs a dimension. At 12, Russian lost 2.
_FEW_PAIRS_PER_DIMENSION = 10

# A step takes this share of the pairs, so that each pair is met about a dozen times, within limits.
_STEP_SHARE = 0.1
_MIN_STEP_PAIRS = 1024
_MAX_STEP_PAIRS = 12_288
# A batch is the pairs that share a pool of negatives, and a thread. Its cost grows with the square
# of its size, and under this size Python's overhead outweighs that. Chosen by timing.
_BATCH_SIZE = 256
# Each batch returns a gradient as large as the maps, so past this many the batches grow instead.
_MAX_BATCHES = 16

# The one wide search for negatives costs, for each pair of each step, this many products of two
# rows: enough to cover 200,000 rows for 5,000 words. It comes after this share of the steps, set by
# hand, when the first and largest changes to the map are over.
_WIDE_SEARCH_PRODUCTS = 8192
_WIDE_SEARCH_TIME = 0.125

# Steps over which the loss must be flat, as in scikit-learn's neural networks.
_PATIENCE = 10


def auto_margin(n_pairs: float) -> float:
    """The margin between cosines."""
    margin = PAPER_MARGIN * np.sqrt(_WIDE_MARGIN_PAIRS / n_pairs)
    return float(np.clip(margin, _MIN_MARGIN, PAPER_MARGIN))


def auto_bound(n_pairs: float) -> float:
    """The lead of a negative at which the bounded loss levels off."""
    return min(_BOUND_PER_PAIR * n_pairs, _MAX_BOUND)


def auto_learning_rate(n_pairs: float, n_features: int, one_sided: bool) -> float:
    """The first learning rate, for a start that is a good map already."""
    relative_size = n_pairs / n_features / _REFERENCE_PAIRS_PER_DIMENSION
    rate = _REFERENCE_RATE * relative_size**_RATE_EXPONENT
    if one_sided:
        rate *= 2  # One map must go as far as two.
    return min(rate, MAX_RATE)


def has_few_pairs(n_pairs: float, n_features: int) -> bool:
    """Whether the start should be averaged with CCA's."""
    return n_pairs < _FEW_PAIRS_PER_DIMENSION * n_features


class Plan(NamedTuple):
    """The sizes of a run."""

    batch_size: int
    batches_per_step: int
    wide_search_step: int
    wide_search_products: int


def plan_run(n_pairs: float, n_steps: int) -> Plan:
    """Size a run. The number of cores plays no part, so that it cannot change the result."""
    step_pairs = float(np.clip(_STEP_SHARE * n_pairs, _MIN_STEP_PAIRS, _MAX_STEP_PAIRS))
    step_pairs -= step_pairs % (2 * _BATCH_SIZE)  # Whole batches, two at a time.
    if n_pairs < 2 * _MIN_STEP_PAIRS:  # Half of so few pairs will do, but not under one batch.
        step_pairs = max(n_pairs / 2, min(n_pairs, _BATCH_SIZE))
    n_batches = min(ceil(step_pairs / _BATCH_SIZE), _MAX_BATCHES)
    if n_batches > 1:
        n_batches += n_batches % 2  # An odd number would leave a core idle on most machines.
    return Plan(
        batch_size=ceil(step_pairs / n_batches),
        batches_per_step=n_batches,
        wide_search_step=int(_WIDE_SEARCH_TIME * n_steps),
        wide_search_products=int(_WIDE_SEARCH_PRODUCTS * step_pairs * n_steps),
    )


def decaying_rates(first: float, n_steps: int) -> list[float]:
    """A learning rate for each step, falling linearly towards zero."""
    return np.linspace(first, 0, n_steps, endpoint=False).tolist()


def shuffled_batches(n_rows: int, size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Shuffled passes over ``range(n_rows)``, without end, in batches of at most ``size``."""
    while True:
        order = rng.permutation(n_rows)
        yield from (order[part] for part in blocks(n_rows, size))


def is_reverse_batch(number: int, share: float) -> bool:
    """Whether targets look for their sources in this batch. Such batches are evenly spaced."""
    return int((number + 1) * share) > int(number * share)


def has_converged(losses: Sequence[float], tol: float) -> bool:
    """Whether the loss has stopped moving."""
    return len(losses) >= _PATIENCE and bool(np.ptp(losses[-_PATIENCE:]) < tol)
