"""Cut the pairs into batches of distinct sources, for training on the ranking loss."""

from typing import NamedTuple

import numpy as np

from ..._utils.parallel import blocks
from ..._utils.rows import unit
from ..._utils.types import Array
from ...metrics._ranks import query_weights
from ...search import Index
from .._repeats import distinct_with_weights
from ..max_margin._negatives import Candidates
from ._neighborhoods import Blend, Members
from ._problem import Problem
from ._shortlists import Answers

# A task's queries. The number is fixed, so that the result does not depend on that of the workers.
_QUERIES_PER_BATCH = 2048
_TARGETS_AT_A_TIME = 4096  # Bounds memory. It does not change the result.


class Queries(NamedTuple):
    """The distinct sources, in the order of their nearest anchors, so that a batch meets few."""

    rows: Array  # of each query, the position of one of its pairs
    weights: Array  # of each query, the mean weight of its pairs
    pairs: Array  # the positions of the distinct pairs
    pair_queries: Array
    pair_weights: Array  # with those of copies added up

    @classmethod
    def of(cls, problem: Problem) -> Queries:
        """Group the pairs."""
        sources = problem.pairs.source_fingerprints
        _, rows, query = np.unique(sources, return_index=True, return_inverse=True)
        order = np.lexsort((rows, problem.blend.anchors[rows, 0]))
        rows, query = rows[order], np.argsort(order)[query]
        pairs, pair_weights = distinct_with_weights(problem.pairs, problem.weights)
        weights = query_weights(query[pairs], pair_weights)
        return cls(rows, weights, pairs, query[pairs], pair_weights)


class Batch(NamedTuple):
    """The queries of one task."""

    rows: Array  # of each query, the position of one of its pairs
    mapped: Array  # by the global map, in float32
    blend: Blend
    answers: Answers
    held: Array  # the mask of the queries that the trial holds out


def members_among(problem: Problem, rows: Array) -> dict[int, Members]:
    """The members that are among ``rows``, numbered by their place there."""
    place = np.full(len(problem.inputs), -1)
    place[rows] = np.arange(len(rows))
    is_among = place >= 0
    found = {anchor: members.among(is_among) for anchor, members in problem.members.items()}
    return {a: Members(place[m.rows], m.weights) for a, m in found.items() if len(m.rows)}


def make_batches(problem: Problem, queries: Queries, targets: Array, held: Array) -> list[Batch]:
    """Cut the queries into batches, in their order.

    For each pair, ``targets`` is its place in the index, and ``held`` whether it is held out.
    """

    def make_batch(part: slice) -> Batch:
        rows = queries.rows[part]
        inside = (part.start <= queries.pair_queries) & (queries.pair_queries < part.stop)
        answers = Answers(
            queries.pair_queries[inside] - part.start,
            targets[queries.pairs[inside]],
            queries.pair_weights[inside],
        )
        mapped = problem.base.transform(problem.pairs.X[rows]).astype(np.float32, copy=False)
        return Batch(rows, mapped, problem.blend.take(rows), answers, held[rows])

    return problem.map_here(make_batch, blocks(len(queries.rows), _QUERIES_PER_BATCH))


def index_targets(problem: Problem) -> tuple[Index, Array]:
    """The distinct targets of the pairs and of the space, mapped; and each pair's place there."""
    pairs = problem.pairs
    _, paired, places = np.unique(pairs.target_fingerprints, return_index=True, return_inverse=True)
    pieces = [(pairs.y, paired[part]) for part in blocks(len(paired), _TARGETS_AT_A_TIME)]
    if pairs.target_space is not None:
        candidates = Candidates.of(pairs.target_space)
        others = candidates.rows[~np.isin(candidates.fingerprints, pairs.target_fingerprints)]
        parts = blocks(len(others), _TARGETS_AT_A_TIME)
        pieces += [(pairs.target_space, others[part]) for part in parts]
    starts = np.cumsum([0, *(len(rows) for _, rows in pieces)])
    mapped = np.empty((starts[-1], problem.n_components), np.float32)

    def fill(number: int) -> None:
        vectors, rows = pieces[number]
        block = problem.base.transform_target(vectors[rows])
        mapped[starts[number] : starts[number + 1]] = unit(block)

    problem.map_here(fill, range(len(pieces)))
    return Index(mapped, assume_unit=True), places
