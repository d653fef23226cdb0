"""First guesses at the pairs of two normalised spaces, from their shapes alone."""

import numpy as np

from ..._utils.progress import progress
from ..._utils.rows import unit
from ..._utils.types import Array
from ._induction import Matches, mutual_matches, one_way_matches
from ._words import log_ranks

# A sorted profile is smooth, so about this many of its values describe it.
_PROFILE_LENGTH = 500

# The settings of annealing are empirical, and were tried on English-German and German-Italian.
# Each attempt draws its number of words from this range, so that no two attempts are alike.
_ANNEALED_WORDS = (1500, 2000)
_N_COMPONENTS = 100
# Each component is divided by this power of its variance, where 0.5 would whiten it. This evens
# out how far two training recipes let their first components dominate.
_WHITENING_POWER = 0.25
# Each step weighs a direction by a power of its agreement, which falls through these values.
_POWERS = np.linspace(0.5, 0.05, 200).tolist()
_LOGIT_DEVIATION = 2.0
_N_SINKHORN_STEPS = 2

# These two only keep the arithmetic finite: a floor for variances, as a share of the largest, and
# a ceiling for logits, whose exponentials must add up in float32.
_MIN_VARIANCE = 1e-3
_MAX_LOGIT = 40


def match_profiles(source: Array, target: Array) -> Matches:
    """Pair words whose sorted similarities to their own side look alike (Artetxe et al. 2018)."""
    n_words = min(len(source), len(target))
    return one_way_matches(_profiles(source[:n_words]), _profiles(target[:n_words]))


def _profiles(rows: Array) -> Array:
    """The sorted rows of the square root of ``rows @ rows.T``, centred and at length one."""
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    similarities = (left * values) @ left.T
    similarities.sort(axis=1)
    step = len(rows) // _PROFILE_LENGTH + 1
    profiles = unit(similarities[:, ::-step])
    return unit(profiles - profiles.mean(axis=0))


def annealed_start(
    source: Array,
    target: Array,
    seeds: tuple[Array, Array],
    by_frequency: bool,
    rng: np.random.Generator,
) -> Matches:
    """Pair the first words by annealing, from the paired rows ``seeds`` or else from profiles."""
    n_words = min(len(source), len(target), int(rng.uniform(*_ANNEALED_WORDS)))
    source_axes, target_axes = _principal_axes(source), _principal_axes(target)
    source, target = unit(source[:n_words] @ source_axes), unit(target[:n_words] @ target_axes)
    if len(seeds[0]):
        cross = unit(seeds[0] @ source_axes).T @ unit(seeds[1] @ target_axes)
    else:
        guess = match_profiles(source, target)
        cross = source[guess.sources].T @ target[guess.targets]
    return _anneal(source - source.mean(axis=0), target - target.mean(axis=0), cross, by_frequency)


def _principal_axes(rows: Array) -> Array:
    """The matrix that takes rows to their leading components, partly whitened."""
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    if variances[-1] > 0:
        axes /= np.maximum(variances, _MIN_VARIANCE * variances[-1]) ** _WHITENING_POWER
    return axes[:, ::-1][:, :_N_COMPONENTS].astype(rows.dtype)


def _anneal(source: Array, target: Array, cross: Array, by_frequency: bool) -> Matches:
    """Improve the cross-covariance ``cross`` of a rough matching, through soft matchings.

    Each step spreads every word over all the words of the other side. The directions that agree
    best so far count most at first, and at last all count nearly alike, so coarse structure
    settles before fine. ``by_frequency`` favours partners of like rank in their vocabularies.
    """
    plan = np.empty((len(source), len(target)), source.dtype)
    prior = np.exp(-np.abs(log_ranks(len(source))[:, np.newaxis] - log_ranks(len(target))))
    for power in progress(_POWERS, desc="annealing"):
        left, agreements, right = np.linalg.svd(cross, full_matrices=False)
        weights = agreements**power
        x, z = unit(source @ (left * weights)), unit(target @ (right.T * weights))
        # The root mean square of all the cosines, without computing them.
        deviation = np.sqrt(np.vdot(x.T @ x, z.T @ z) / plan.size)
        sharpness = _LOGIT_DEVIATION / max(deviation, _LOGIT_DEVIATION / _MAX_LOGIT)
        np.matmul(sharpness * x, z.T, out=plan)
        np.exp(plan, out=plan)
        if by_frequency:
            plan *= prior
        row_scales, column_scales = _balance(plan)
        cross = (source * row_scales).T @ (plan @ (target * column_scales))
    return mutual_matches(x, z)


def _balance(plan: Array) -> tuple[Array, Array]:
    """Factors that bring the sums of the rows and of the columns near one (Sinkhorn's scaling)."""
    row_scales = 1 / plan.sum(axis=1)
    for _ in range(_N_SINKHORN_STEPS):
        column_scales = 1 / (row_scales @ plan)
        row_scales = 1 / (plan @ column_scales)
    return row_scales[:, np.newaxis], column_scales[:, np.newaxis]
