"""Warnings that explain a result which should not be taken at face value."""

from collections.abc import Sequence

import numpy as np

from .reports import percent
from .text import examples
from .types import Array
from .warnings import warn

# A map that learned nothing still gets a few queries right, such as near copies of its training
# rows. So chance is taken to reach this share of the queries beyond a random ranking's hits.
_LUCKY_SHARE = 0.005
# With few queries, or few candidates, a poor result does not prove a useless map.
_FEWEST_QUERIES = 10
_QUERIES_PER_CHANCE_HIT = 8


def warn_if_trained_on(seen: Sequence[str], n_tested: int, kind: str, remedy: str) -> None:
    """``seen`` names the test items that the mapper was also fitted on."""
    if seen:
        warn(
            f"{len(seen):,} of the {n_tested:,} test {kind} were also trained on (such as "
            f"{examples(seen)}), so the accuracy on unseen {kind} may be lower or higher. {remedy}"
        )


def warn_if_chance(ranks: Array, expected_hits: float, remedy: str) -> None:
    """``expected_hits`` is how many queries a random ranking would get right."""
    if len(ranks) < _FEWEST_QUERIES + _QUERIES_PER_CHANCE_HIT * expected_hits:
        return
    deviation = np.sqrt(expected_hits)  # Random hits follow a Poisson law.
    lucky_hits = round(expected_hits + 2 * deviation + _LUCKY_SHARE * len(ranks))
    if np.count_nonzero(ranks == 1) <= lucky_hits:
        warn(
            f"The map is no better than chance: P@1 is {percent(float(np.mean(ranks == 1)))} on "
            f"{len(ranks):,} queries. {remedy}"
        )
