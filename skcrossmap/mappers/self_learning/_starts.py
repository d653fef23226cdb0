"""First guesses at the pairs of two normalised spaces, from their shapes alone."""

import numpy as np

from ..._utils.progress import progress
from ..._utils.rows import unit
from ..._utils.types import Array
from ._induction import Matches, match

_WIDTH = 100  # principal components that annealing works in
_STEPS = 200
_SHARPNESS = 2.0  # the standard deviation of the logits


def principal(rows: Array, width: int = _WIDTH, whiten: float = 0.25) -> Array:
    """Unit rows in their leading components, each divided by a power of its variance.

    Half-whitening evens out how far two training recipes let their first components dominate.
    """
    values, vectors = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    weights = np.maximum(values, 1e-3 * values[-1] or 1) ** -whiten
    return unit(rows @ (vectors * weights)[:, ::-1][:, :width].astype(rows.dtype))


def match_profiles(source: Array, target: Array) -> Matches:
    """Pair rows whose sorted similarities to their own side look alike (Artetxe et al. 2018).

    The two sides must have as many rows.
    """
    profiles = []
    for rows in source, target:
        left, values, _ = np.linalg.svd(rows, full_matrices=False)
        profile = unit(np.sort((left * values) @ left.T, axis=1)[:, :: -(len(rows) // 500 + 1)])
        profiles.append(unit(profile - profile.mean(axis=0)))
    return match(profiles[0], profiles[1], mutual=False)


def anneal(source: Array, target: Array, cross: Array, by_frequency: bool) -> Matches:
    """Improve the cross-covariance ``cross`` of a rough matching, through soft matchings.

    Each step spreads every word over all the words of the other side, balanced by Sinkhorn's
    scaling. The directions that agree best so far count most at first, and at last all count
    nearly alike, so coarse structure settles before fine. ``by_frequency`` favours partners at
    a like place in their vocabularies.
    """
    source, target = source - source.mean(axis=0), target - target.mean(axis=0)
    places = [np.log(np.arange(30, 30 + len(rows), dtype=rows.dtype)) for rows in (source, target)]
    prior = np.exp(-by_frequency * np.abs(places[0][:, None] - places[1]))
    plan = np.empty_like(prior)
    for power in progress(np.linspace(0.5, 0.05, _STEPS).tolist(), desc="annealing"):
        left, values, right = np.linalg.svd(cross, full_matrices=False)
        weights = (values / (values[0] or 1)) ** power
        x, z = unit(source @ (left * weights)), unit(target @ (right.T * weights))
        spread = np.sqrt(np.vdot(x.T @ x, z.T @ z) / plan.size)
        np.matmul(x * min(_SHARPNESS / (spread or 1), 40), z.T, out=plan)
        np.exp(plan, out=plan)
        plan *= prior
        columns = np.ones(len(target), plan.dtype)
        for _ in range(2):
            columns = 1 / ((1 / (plan @ columns)) @ plan)
        cross = (source / (plan @ columns)[:, None]).T @ (plan @ (target * columns[:, None]))
    return match(x, z)
