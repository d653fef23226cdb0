"""Warnings that explain a result which is too good or too bad."""

import warnings
from collections.abc import Sequence

import numpy as np

from .._embeddings import examples
from ..exceptions import CrossMapWarning
from .reports import percent
from .types import Array


def warn_if_trained_on(seen: Sequence[str], n_tested: int, kind: str, remedy: str) -> None:
    """``seen`` names the test items that the mapper was also fitted on."""
    if seen:
        warnings.warn(
            f"{len(seen):,} of the {n_tested:,} test {kind} were also trained on (such as "
            f"{examples(seen)}), so the accuracy is too good. {remedy}",
            CrossMapWarning,
            stacklevel=3,
        )


def warn_if_chance(ranks: Array, expected_hits: float, remedy: str) -> None:
    """``expected_hits`` is how many queries a random ranking would get right."""
    luck = expected_hits + 2 * np.sqrt(expected_hits) + 0.005 * len(ranks)
    if np.count_nonzero(ranks == 1) <= luck + 0.5 and len(ranks) >= 10 + 8 * expected_hits:
        warnings.warn(
            f"The map is no better than chance: P@1 is {percent(float(np.mean(ranks == 1)))} on "
            f"{len(ranks):,} queries. {remedy}",
            CrossMapWarning,
            stacklevel=3,
        )
