"""Search with maps that have seen neither the query nor the document that they score.

In production a map is fitted on a small part of the corpus, and on yesterday's queries. So the
documents are split in two halves, and so are the queries. Each half of the queries searches each
half of the documents with a map that was fitted on the two other halves.
"""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from .._unwrap import MapperView, as_mapper, clone_seeded
from .._utils.hashing import distinct_rows
from .._utils.rows import centered_directions
from .._utils.types import Array
from .._utils.warnings import silenced
from ..mappers import IndexMapper
from ..mappers._repeats import NEAR_COPY_COSINE
from ..search import Index


@dataclass(frozen=True)
class Model:
    """One model's vectors, and the metric of its index. A withdrawn model has no queries."""

    documents: Array
    queries: Any
    metric: str


class CrossFit:
    """The halves, and the two searches that need a map.

    Attributes
    ----------
    n_fit_documents, n_fit_queries : int
        How many of each a map is fitted on, on average.
    """

    def __init__(
        self,
        old: Model,
        new: Model,
        mapper: Any,
        n_pairs: int,
        fit_queries: bool,
        rng: np.random.Generator,
    ) -> None:
        self._old, self._new, self._mapper, self._rng = old, new, mapper, rng
        halves = _halves(old.documents, rng)
        if not len(halves[1]):
            raise ValueError("old_documents must hold at least two different rows.")
        # Each fold is (the rows to fit on, the rows to score).
        self._document_folds = [(fit[:n_pairs], scored) for fit, scored in permutations(halves)]
        if fit_queries and (mapper is None or has_fit_parameter(mapper, "source_queries")):
            self._query_folds = _query_folds(new.queries, n_pairs, rng)
        else:
            self._query_folds = [(np.arange(0), np.arange(len(new.queries)))]
        self.n_fit_documents = round(np.mean([len(fit) for fit, _ in self._document_folds]))
        self.n_fit_queries = round(np.mean([len(fit) for fit, _ in self._query_folds]))

    def map_queries(self, depth: int) -> Array:
        """Each query's best documents in the old index, when the query is mapped into it."""
        old, new = self._old, self._new
        found = np.empty((len(new.queries), depth), np.intp)
        for fit_queries, queries in self._query_folds:
            candidates, scores = [], []
            for fit_documents, documents in self._document_folds:
                mapper = self._fit(new, old, fit_documents, fit_queries)
                index = Index(old.documents[documents], metric=old.metric)
                rows, row_scores = index.search(mapper.predict(new.queries[queries]), depth)
                candidates.append(documents[rows])
                scores.append(row_scores)
            found[queries] = best_of(np.hstack(candidates), np.hstack(scores), old.metric, depth)
        return found

    def convert_documents(self, depth: int) -> Array:
        """Each query's best documents, when the old vectors are mapped into the new model."""
        old, new = self._old, self._new
        found = np.empty((len(new.queries), depth), np.intp)
        converted = np.empty(new.documents.shape, np.result_type(new.documents, np.float32))
        for fit_queries, queries in self._query_folds:
            for fit_documents, documents in self._document_folds:
                mapper = self._fit(old, new, fit_documents, fit_queries)
                converted[documents] = mapper.predict(old.documents[documents])
            index = Index(converted, metric=new.metric)
            found[queries] = index.search(new.queries[queries], depth)[0]
        return found

    def _fit(self, source: Model, target: Model, documents: Array, queries: Array) -> MapperView:
        if self._mapper is None:
            mapper = IndexMapper(metric=target.metric)
        else:
            mapper = clone_seeded(self._mapper, self._rng)
        known_queries = {
            name: model.queries[queries]
            for name, model in [("source_queries", source), ("target_queries", target)]
            if model.queries is not None and len(queries)
        }
        with silenced():
            mapper.fit(source.documents[documents], target.documents[documents], **known_queries)
        return as_mapper(mapper)


def best_of(candidates: Array, scores: Array, metric: str, depth: int) -> Array:
    """The ``depth`` best of each row of ``candidates``, best first."""
    costs = scores if metric == "euclidean" else -scores
    return np.take_along_axis(candidates, np.argsort(costs, kind="stable")[:, :depth], axis=1)


def _halves(rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Two shuffled sets of positions. Equal rows go to the same set."""
    first, copy_of = distinct_rows(rows)
    half_of = (rng.permutation(len(first)) % 2)[copy_of]
    order = rng.permutation(len(rows))
    return order[half_of[order] == 0], order[half_of[order] == 1]


def _query_folds(
    queries: Array, n_pairs: int, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
    """Folds whose rows to fit on hold no near copy of a query that they score.

    Test sets often hold rewordings of one query, which tomorrow's queries would not be.
    """
    halves = _halves(queries, rng)
    if not len(halves[1]):
        return [(np.arange(0), halves[0])]
    centered = centered_directions(queries)
    folds = []
    for fit, scored in permutations(halves):
        closest = Index(centered[scored]).search(centered[fit])[1][:, 0]
        folds.append((fit[closest <= NEAR_COPY_COSINE][:n_pairs], scored))
    return folds
