"""What a `Translator` searches with: a map and two vocabularies, prepared once."""

from itertools import starmap, zip_longest
from operator import is_
from threading import Lock
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._embeddings import Embeddings
from .._sides import check_sides, warn_if_not_aligned
from .._unwrap import MapperView
from .._utils.rows import without_zero_rows
from .._utils.types import Array
from .._utils.validation import zero_rows
from ..metrics._retrieval import RetrievalRule
from ._ranking import RankingModel, RerankingRetriever

_N_PROBES = 4  # Rows a side by which a change of the map is noticed. A refit moves them all.
_ROUNDING = 1e-6  # The share of the largest entry by which a probe may move in float32 by itself.


class _NoMap:
    """The mapper of two spaces that are aligned already."""

    def transform(self, X: Array) -> Array:
        return X

    transform_target = predict = transform


NO_MAP = _NoMap()


class MapRetriever:
    """Ranks target words by the map alone. The spaces are mapped by the first search."""

    def __init__(
        self, mapper: MapperView, source: Embeddings, target: Embeddings, rule: RetrievalRule
    ) -> None:
        self.mapper, self.source, self.target, self.rule = mapper, source, target, rule
        self._target_rows = np.flatnonzero(~zero_rows(target.vectors))
        self._lock = Lock()
        self._index: Any = None

    def search_words(self, rows: Array, k: int) -> tuple[Array, Array]:
        """The best ``k`` target rows for each of these source rows, and their scores."""
        return self.search_vectors(self.source.vectors[rows], k)

    def search_vectors(self, X: Array, k: int) -> tuple[Array, Array]:
        """The same for raw source vectors."""
        with self._lock:
            if self._index is None:
                self._index = self.rule.prepare(
                    self.mapper.transform,
                    self.source.vectors,
                    self.mapper.transform_target,
                    without_zero_rows(self.target.vectors),
                )
        found, scores = self._index.search(self.mapper.transform(X), k)
        return self._target_rows[found], scores


class RetrieverCache:
    """Keeps one retriever for as long as everything that it was made from stays the same."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._retriever: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return RetrieverCache, ()  # A pickle or a deep copy starts empty.

    def get(
        self,
        mapper: MapperView,
        source: Embeddings,
        target: Embeddings,
        rule: RetrievalRule,
        model: RankingModel | None,
    ) -> Any:
        """The retriever that is kept, or else a new one, once the spaces have been checked."""
        parts = [source, source.vectors, target, target.vectors]
        parts += [mapper.estimator, mapper.mapper, model]
        with self._lock:
            if not self._holds(parts, mapper, rule):
                self._retriever = None
                _check_spaces(mapper, source, target)
                self._parts, self._rule = parts, rule
                self._watcher = _MapWatcher(mapper, source, target)
                if model is None:
                    self._retriever = MapRetriever(mapper, source, target, rule)
                else:
                    self._retriever = RerankingRetriever(mapper, source, target, model, rule.device)
            return self._retriever

    def _holds(self, parts: list[Any], mapper: MapperView, rule: RetrievalRule) -> bool:
        return (
            self._retriever is not None
            and rule == self._rule
            and all(map(is_, parts, self._parts, strict=True))
            and self._watcher.is_unchanged(mapper)
        )


def _check_spaces(mapper: MapperView, source: Embeddings, target: Embeddings) -> None:
    for side, space in ("source", source), ("target", target):
        if not space.has_vector.any():
            raise ValueError(f"No word of the {side} has a vector: it is empty, or all zeros.")
    if mapper.estimator is not NO_MAP:
        check_sides(mapper, source.vectors, target.vectors)
    elif source.vectors.shape[1] == target.vectors.shape[1]:
        warn_if_not_aligned(source, target)


class _MapWatcher:
    """Notices that a mapper of any class was fitted again.

    This library's mappers replace their attributes in every fit, so a look at those is enough. Any
    other estimator may change its arrays in place, and has to map a few rows again.
    """

    def __init__(self, mapper: MapperView, source: Embeddings, target: Embeddings) -> None:
        self._spaces = source, target
        self._rows = _spread_rows(source), _spread_rows(target)
        self._images = self._map_probes(mapper)
        self._attributes = _attributes(mapper.estimator)
        source_width, target_width = (image.shape[1] for image in self._images)
        if source_width != target_width:
            raise ValueError(
                f"The source vectors have {source_width} dimensions where they are compared, and "
                f"the target vectors {target_width}: give a map that was fitted on these spaces."
            )

    def is_unchanged(self, mapper: MapperView) -> bool:
        """Whether ``mapper`` still maps the rows as it did at first."""
        if self._attributes:
            now = _attributes(mapper.estimator)
            return all(starmap(is_, zip_longest(now, self._attributes)))
        return all(
            map(_equal_but_for_rounding, self._map_probes(mapper), self._images, strict=True)
        )

    def _map_probes(self, mapper: MapperView) -> tuple[Array, Array]:
        (source, target), (source_rows, target_rows) = self._spaces, self._rows
        return (
            np.array(mapper.transform(source.vectors[source_rows])),
            np.array(mapper.transform_target(target.vectors[target_rows])),
        )


def _attributes(estimator: Any) -> list[Any]:
    """The values of an estimator's attributes, and of those of the fitted estimators inside it.

    The list is empty if they may stay the same through a fit.
    """
    if not type(estimator).__module__.startswith("skcrossmap."):
        return []
    values = list(vars(estimator).values())
    for name, value in list(vars(estimator).items()):
        if name.endswith("_") and isinstance(value, BaseEstimator):
            inner = _attributes(value)
            if not inner:
                return []
            values += inner
    return values


def _spread_rows(space: Embeddings) -> Array:
    rows = np.flatnonzero(space.has_vector)
    return rows[np.linspace(0, len(rows) - 1, _N_PROBES).astype(int)]


def _equal_but_for_rounding(a: Array, b: Array) -> bool:
    """A forest, for one, sums its trees in whatever order its threads finish."""
    return a.shape == b.shape and np.abs(a - b).max() <= _ROUNDING * np.abs(b).max()
