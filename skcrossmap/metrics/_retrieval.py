"""From a fitted mapper and raw vectors to a search under one of the retrieval rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.parameters import check_parameters, number, one_of, whole_number
from .._utils.rows import (
    float_type,
    inverse_lengths,
    normalize_in_place,
    read_only,
    unit,
    without_zero_rows,
)
from .._utils.types import Array
from ..search import CSLS, Index, InvertedSoftmax

RETRIEVALS = ("csls", "nn", "inverted_softmax")

_UNIT_TOLERANCE = 1e-6  # Rows whose lengths are 1 but for float32 rounding need no copy.

VectorMap = Callable[[Array], Array]


@dataclass(frozen=True)
class RetrievalRule:
    """How targets are ranked for a query. The fields are the parameters of `Translator`."""

    retrieval: str
    n_neighbors: int
    beta: float
    device: Any = None

    def __post_init__(self) -> None:
        rules = {
            "retrieval": one_of(*RETRIEVALS),
            "n_neighbors": whole_number(1),
            "beta": number(0.01),
        }
        check_parameters(self, rules)

    def prepare(
        self, map_source: VectorMap, sources: Array, map_target: VectorMap, targets: Array
    ) -> Index | CSLS | InvertedSoftmax:
        """A search among the mapped ``targets``. ``sources`` only serve to find the hubs."""
        if self.retrieval == "nn":
            return mapped_index(map_target, targets, self.device)
        unit_targets = _mapped_to_unit_length(map_target, targets)
        unit_sources = _mapped_to_unit_length(map_source, without_zero_rows(sources))
        sides = unit_sources.astype(unit_targets.dtype, copy=False), unit_targets
        if self.retrieval == "csls":
            return CSLS(*sides, n_neighbors=self.n_neighbors, copy=False, device=self.device)
        return InvertedSoftmax(*sides, beta=self.beta, copy=False, device=self.device)


def mapped_index(function: VectorMap, vectors: Array, device: Any = None) -> Index:
    """An index by cosine of ``function(vectors)``, which is never copied."""
    mapped = function(read_only(vectors))
    mapped = np.asarray(mapped, float_type(mapped))
    if _is_new(mapped, vectors):
        return Index(normalize_in_place(mapped), device, assume_unit=True)
    return Index(mapped, device)


def _mapped_to_unit_length(function: VectorMap, vectors: Array) -> Array:
    mapped = function(read_only(vectors))
    mapped = np.ascontiguousarray(mapped, float_type(mapped))
    if _is_new(mapped, vectors):
        return normalize_in_place(mapped)
    is_unit = np.allclose(inverse_lengths(mapped), 1, rtol=0, atol=_UNIT_TOLERANCE)
    return mapped if is_unit else unit(mapped)


def _is_new(mapped: Array, vectors: Array) -> bool:
    """Whether ``mapped`` may be overwritten: a mapper is free to return its input."""
    return mapped.flags.writeable and not np.may_share_memory(mapped, vectors)
