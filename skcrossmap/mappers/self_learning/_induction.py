"""Find translation pairs between two normalised spaces, and tell whether they are real."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._utils.rows import normalize_in_place, unit
from ..._utils.types import Array
from ...search._engine import top_k, top_k_both_ways
from ..linear import Moments, multi_step_maps

_NEIGHBORS = 10  # of CSLS


class Matches(NamedTuple):
    """Rows of the source and of the target, with the CSLS score of each pair."""

    sources: Array
    targets: Array
    scores: Array


def match(source: Array, target: Array, mutual: bool = True) -> Matches:
    """Pair unit rows by CSLS, in one pass over their product.

    The pairs are those that choose each other, best first, or else every choice from either side.
    """
    (forward, there), (backward, back) = top_k_both_ways(source, target, _NEIGHBORS)
    crowding = there.mean(axis=1), back.mean(axis=1)
    there = 2 * there - crowding[0][:, None] - crowding[1][forward]
    back = 2 * back - crowding[1][:, None] - crowding[0][backward]
    rows, columns = np.arange(len(source)), np.arange(len(target))
    chosen, chooser = forward[rows, there.argmax(axis=1)], backward[columns, back.argmax(axis=1)]
    if mutual:
        both = np.flatnonzero(chooser[chosen] == rows)
        both = both[np.argsort(-there.max(axis=1)[both], kind="stable")]
        return Matches(rows[both], chosen[both], there.max(axis=1)[both])
    scores = np.concatenate([there.max(axis=1), back.max(axis=1)])
    return Matches(np.concatenate([rows, chooser]), np.concatenate([chosen, columns]), scores)


def shared_maps(X: Array, y: Array, dewhiten: bool = True) -> tuple[Array, Array]:
    """The multi-step maps of normalised pairs."""
    source, target, _ = multi_step_maps(Moments.of(X, y), len(X), dewhiten=dewhiten)
    return source.astype(X.dtype), target.astype(y.dtype)


def grow(
    source: Array, target: Array, start: tuple[Array, Array], seeds: tuple[Array, Array]
) -> Iterator[tuple[Matches, float, tuple[Array, Array]]]:
    """Alternate fitting and matching, from the paired rows ``start``, without end.

    Each round yields its matches, the share of them that are new, and the paired rows of the
    next fit, which always include ``seeds``.
    """
    pairs, partner = start, np.full(len(source), -1)
    while True:
        maps = shared_maps(*pairs)
        found = match(normalize_in_place(source @ maps[0]), normalize_in_place(target @ maps[1]))
        changed = float(np.mean(partner[found.sources] != found.targets))
        partner[:] = -1
        partner[found.sources] = found.targets
        pairs = (
            np.vstack([seeds[0], source[found.sources]]),
            np.vstack([seeds[1], target[found.targets]]),
        )
        yield found, changed, pairs


def split_half_agreement(pairs: tuple[Array, Array], probes: Array, target: Array) -> float:
    """The share of ``probes`` for which the odd and the even components pick the same target.

    The canonical components are uncorrelated, so the two halves are two independent witnesses.
    The probes must have had no part in finding ``pairs``.
    """
    maps = shared_maps(*pairs, dewhiten=False)
    if maps[0].shape[1] < 2:
        return 0.0
    odd, even = (
        top_k(unit(probes @ maps[0][:, half:300:2]), unit(target @ maps[1][:, half:300:2]), 2)
        for half in (0, 1)
    )
    decided = (odd[1][:, 0] > odd[1][:, -1]) | (odd[1][:, 0] > 0.999)
    return float(np.mean((odd[0][:, 0] == even[0][:, 0]) & decided))


def agreement_needed(width: int, n_probes: int) -> float:
    """What `split_half_agreement` must reach.

    Wrong alignments still match clusters to clusters, and at 300 dimensions reach up to 0.2 by
    that; right ones reach 0.5. Narrower halves agree less in both cases.
    """
    level = 0.3 * min(width / 300, 1) ** 0.5
    return level + (level / n_probes) ** 0.5
