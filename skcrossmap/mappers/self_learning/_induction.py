"""The rounds of self-learning: fit a map to pairs, and find new pairs with the map."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..._utils.rows import normalize_in_place
from ..._utils.types import Array
from ...search import CSLS
from ..linear import Moments, multi_step_maps

# Each round fits a random share of the last round's pairs. A map that is fitted on a pair finds it
# again, right or wrong, so with all of them the rounds stop early. From 100 English-Russian seeds,
# a half did better on validation words than a quarter or all.
_FITTED_SHARE = 0.5


class Matches(NamedTuple):
    """Rows of the source and of the target, with the CSLS score of each pair."""

    sources: Array
    targets: Array
    scores: Array

    @classmethod
    def none(cls) -> Matches:
        """No pairs."""
        return cls(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))

    def take(self, places: Array | slice) -> Matches:
        """Select some of the pairs."""
        return Matches(self.sources[places], self.targets[places], self.scores[places])

    def renumbered(self, source_rows: Array, target_rows: Array) -> Matches:
        """The same pairs, given where the matched rows stand in two larger arrays."""
        return Matches(source_rows[self.sources], target_rows[self.targets], self.scores)


@dataclass(frozen=True)
class PairSums:
    """All that a map needs to know of some normalised pairs. It may stand for none."""

    moments: Moments | None = None
    n_pairs: float = 0

    @classmethod
    def of_matches(cls, source: Array, target: Array, matches: Matches) -> Self:
        """The sums of the matched rows."""
        if not len(matches.scores):
            return cls()
        moments = Moments.of(source[matches.sources], target[matches.targets])
        return cls(moments, len(matches.scores))

    def __add__(self, other: PairSums) -> PairSums:
        if self.moments is None:
            return other
        if other.moments is None:
            return self
        return PairSums(self.moments + other.moments, self.n_pairs + other.n_pairs)

    def maps(self, dewhiten: bool = True) -> tuple[Array, Array]:
        """The maps of `MultiStepMapper`, for the source side and for the target side."""
        assert self.moments is not None
        source_map, target_map, _ = multi_step_maps(self.moments, self.n_pairs, dewhiten=dewhiten)
        return source_map.astype(np.float32), target_map.astype(np.float32)


def mutual_matches(source: Array, target: Array) -> Matches:
    """The pairs of unit rows that choose each other by CSLS, the best pair first."""
    (forward, scores), (backward, _) = CSLS(source, target, copy=False).match_both_ways()
    choices = Matches(np.arange(len(source)), forward[:, 0], scores[:, 0])
    mutual = choices.take(backward[choices.targets, 0] == choices.sources)
    return mutual.take(np.argsort(-mutual.scores, kind="stable"))


def one_way_matches(source: Array, target: Array) -> Matches:
    """The choice by CSLS of every unit row of either side."""
    (forward, there), (backward, back) = CSLS(source, target, copy=False).match_both_ways()
    return Matches(
        np.concatenate([np.arange(len(source)), backward[:, 0]]),
        np.concatenate([forward[:, 0], np.arange(len(target))]),
        np.concatenate([there[:, 0], back[:, 0]]),
    )


def match_by_map(source: Array, target: Array, fitted: PairSums) -> Matches:
    """The mutual matches under the map of the ``fitted`` pairs."""
    source_map, target_map = fitted.maps()
    return mutual_matches(
        normalize_in_place(source @ source_map), normalize_in_place(target @ target_map)
    )


def induce(
    source: Array, target: Array, start: PairSums, seeds: PairSums, rng: np.random.Generator
) -> Iterator[tuple[Matches, float]]:
    """Alternate fitting and matching without end, first fitting ``start`` and the ``seeds``.

    Each round yields its matches, and the share of them that no earlier round has found.
    """
    induced, found_before = start, np.empty(0, np.intp)
    while True:
        matches = match_by_map(source, target, seeds + induced)
        keys = matches.sources * len(target) + matches.targets
        is_new = ~np.isin(keys, found_before)
        found_before = np.concatenate([found_before, keys[is_new]])
        yield matches, float(is_new.mean())
        n_fitted = int(np.ceil(_FITTED_SHARE * len(keys)))
        fitted = matches.take(rng.choice(len(keys), n_fitted, replace=False))
        induced = PairSums.of_matches(source, target, fitted)
