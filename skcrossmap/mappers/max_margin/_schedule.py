"""How training is paced: the automatic settings, the batches, and when to stop.

Wherever a setting depends on ``n_pairs``, copies and near copies of a pair count once.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..._utils.parallel import blocks
from ..._utils.types import Array

# The margin of Nakashole and Flauger (2018).
PAPER_MARGIN = 0.4
# Beyond this many pairs a linear map cannot give them all that margin, and a narrower one keeps it
# on the close calls. Both numbers were tuned on English-German dictionaries of up to 68,000 pairs.
_WIDE_MARGIN_PAIRS = 10_000
_MIN_MARGIN = 0.15

# The fewer the pairs, the more a wrong one would bend the map, so the sooner the loss levels off.
# Tuned on the same dictionaries.
_BOUND_PER_PAIR = 1e-5
_MAX_BOUND = 0.15

# Few pairs must move the map little. The learning rate is a power of the pairs for each dimension,
# through this point. Tuned on the same dictionaries.
_REFERENCE_PAIRS_PER_DIMENSION = 50
_REFERENCE_RATE = 0.025
_RATE_EXPONENT = 0.75
MAX_RATE = 0.1

_BATCH_SIZE = 768  # Pairs that share a pool of negatives, and a thread.
_PAIRS_PER_TWO_BATCHES = 15_000
_MAX_BATCHES = 16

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


def batches_per_step(n_pairs: float) -> int:
    """How many batches' gradients are averaged in a step."""
    if n_pairs <= _BATCH_SIZE / 2:
        return 1
    return min(2 * max(round(n_pairs / _PAIRS_PER_TWO_BATCHES), 1), _MAX_BATCHES)


def decaying_rates(first: float, n_steps: int) -> list[float]:
    """A learning rate for each step, falling linearly towards zero."""
    return np.linspace(first, 0, n_steps, endpoint=False).tolist()


def shuffled_batches(
    rows: Array, rng: np.random.Generator, size: int = _BATCH_SIZE
) -> Iterator[Array]:
    """Shuffled passes over ``rows``, without end, in batches of at most ``size``."""
    while True:
        order = rng.permutation(rows)
        yield from (order[part] for part in blocks(len(rows), size))


def is_reverse_batch(number: int, share: float) -> bool:
    """Whether targets look for their sources in this batch. Such batches are evenly spaced."""
    return int((number + 1) * share) > int(number * share)


def has_converged(losses: Sequence[float], tol: float) -> bool:
    """Whether the loss has stopped moving."""
    return len(losses) >= _PATIENCE and bool(np.ptp(losses[-_PATIENCE:]) < tol)
