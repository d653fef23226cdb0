"""Divide a space among anchors, and weigh the anchors that are nearest to each row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._utils.parameters import none_or, number, whole_number
from ..._utils.rows import unit
from ..._utils.types import Array
from ..._utils.validation import zero_rows
from ...search import Index

# A neighbourhood with fewer pairs gets no map of its own: so few could only add noise.
MIN_PAIRS = 5
# A pair trains the maps of the anchors on which it has this weight. Smaller weights would cost as
# much time, and hardly change a map.
_MIN_WEIGHT = 0.1
NO_REACH = 2.0  # No cosine reaches it, so it can stand for a neighbourhood without a map.
_COSINE_ROUNDING = 1e-6  # A row on the edge of a neighbourhood is inside it.


class Members(NamedTuple):
    """The rows of one neighbourhood, and how much each counts in it."""

    rows: Array
    weights: Array

    def times(self, row_weights: Array) -> Members:
        """The members, with each weight multiplied by that of its row."""
        return Members(self.rows, self.weights * row_weights[self.rows])

    def among(self, mask: Array) -> Members:
        """Those members whose row is in the mask."""
        kept = mask[self.rows]
        return Members(self.rows[kept], self.weights[kept])


class Blend(NamedTuple):
    """For each row, its nearest anchors, the nearest first, and the weight of each."""

    anchors: Array  # of shape (n_rows, n_blend)
    weights: Array  # of the same shape. A row's add up to 1, or are all 0.

    def take(self, rows: Array | slice) -> Blend:
        """The blend of some of the rows."""
        return Blend(self.anchors[rows], self.weights[rows])

    def by_anchor(self) -> Iterator[tuple[int, Members]]:
        """Each anchor that has any weight, with the rows that give it some."""
        rows, places = np.nonzero(self.weights)
        anchors, weights = self.anchors[rows, places], self.weights[rows, places]
        order = np.argsort(anchors, kind="stable")
        present, starts = np.unique(anchors[order], return_index=True)
        for anchor, part in zip(present.tolist(), np.split(order, starts[1:]), strict=False):
            yield anchor, Members(rows[part], weights[part])


@dataclass(frozen=True)
class Neighborhoods:
    """The anchors of one space, and the rule by which a row weighs them."""

    anchors: Array  # unit rows
    reach: Array  # for each anchor, the least cosine of a row that is inside its neighbourhood
    has_map: Array  # for each anchor, whether it had pairs enough
    sizes: Array  # for each anchor, the number of its pairs
    n_blend: int
    temperature: float

    def blend(self, rows: Array) -> Blend:
        """A softmax over the cosines to the nearest anchors.

        A zero row gets no weight, and neither does one that is outside all those neighbourhoods.
        """
        anchors = self.anchors.astype(rows.dtype, copy=False)
        nearest, cosines = Index(anchors, assume_unit=True).search(rows, self.n_blend)
        weights = np.exp((cosines - cosines[:, :1]) / self.temperature)
        weights /= weights.sum(axis=1, keepdims=True)
        inside = self.has_map[nearest] & (cosines >= self.reach[nearest] - _COSINE_ROUNDING)
        weights[zero_rows(rows) | ~inside.any(axis=1)] = 0
        return Blend(nearest, weights)


def divide(
    rows: Array,
    anchors: Array,
    n_blend: int,
    temperature: float,
    threshold: float | None,
    size: int | None,
) -> tuple[Neighborhoods, dict[int, Members]]:
    """The neighbourhoods of the training ``rows``, and the members of those that get a map.

    Without a ``threshold`` or a ``size``, an anchor's members are the rows that weigh it most, and
    those that give it a fair weight.
    """
    n_anchors = len(anchors)
    reach, sizes = np.full(n_anchors, -1.0), np.zeros(n_anchors, np.intp)
    unlimited = Neighborhoods(anchors, reach, np.ones(n_anchors, bool), sizes, n_blend, temperature)
    anchors = anchors.astype(rows.dtype, copy=False)
    members, reach = {}, np.ones(n_anchors)
    if threshold is None and size is None:
        blend = unlimited.blend(rows)
        for anchor, (near, weights) in blend.by_anchor():
            is_nearest = blend.anchors[near, 0] == anchor
            kept = is_nearest | (weights >= _MIN_WEIGHT)
            members[anchor] = Members(near[kept], weights[kept])
            reach[anchor] = np.min(unit(rows[near[is_nearest]]) @ anchors[anchor], initial=1)
    else:
        for anchor, cosines in enumerate(anchors @ unit(rows).T):
            near, reach[anchor] = neighborhood(cosines, threshold, size)
            members[anchor] = Members(near, np.ones(len(near), rows.dtype))
    for anchor, member in members.items():
        sizes[anchor] = len(member.rows)
    has_map = sizes >= MIN_PAIRS
    members = {anchor: member for anchor, member in members.items() if has_map[anchor]}
    return replace(unlimited, reach=reach, has_map=has_map, sizes=sizes), members


def check_neighborhood(threshold: float | None, size: int | None, size_name: str) -> None:
    """A neighbourhood is defined by a cosine or by a size, not by both."""
    if threshold is not None and size is not None:
        raise ValueError(f"Give threshold or {size_name}, not both.")
    none_or(number(-1, 1))(threshold, "threshold")
    none_or(whole_number())(size, size_name)


def neighborhood(cosines: Array, threshold: float | None, size: int | None) -> tuple[Array, float]:
    """The rows within ``threshold`` of an anchor, or its ``size`` nearest; and the least cosine."""
    if threshold is not None:
        return np.flatnonzero(cosines >= threshold), threshold
    rows = np.argsort(-cosines, kind="stable")[:size]
    return np.sort(rows), float(cosines[rows[-1]])
