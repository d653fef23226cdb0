"""The candidates of an index, and the one definition of a score under each metric.

Every metric is a product, which is what the kernels compute:

    score(q, z) = scale(z) * (q . z) + bias(z) + bias(q)

The cosine scales by 1 / |z| and has unit queries. The Euclidean distance ranks as
-|q - z|^2 / 2, so each side's bias is minus half its squared length.
"""

import mmap
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from .._utils.hashing import fingerprints
from .._utils.inputs import as_rows
from .._utils.parallel import blocks, thread_map
from .._utils.rows import float_type, inverse_lengths, map_rows, row_dots, row_lengths, unit
from .._utils.types import Array

METRICS = ("cosine", "dot", "euclidean")

EXTRA_ROUNDINGS = 8  # A score rounds once for each dimension, and at most this often besides.

_GATHERED_NUMBERS = 2**17  # Read at a time to score pairs, so that they stay in a core's cache.
_PARTS_WORTH_THREADS = 32  # about a millisecond
_COPIES_WORTH_FINDING = 20  # Scoring fewer for each query costs less than finding them.
_SAMPLE_ROWS = 1024  # They place the mean within 3% of the rows' spread.


class Queries(NamedTuple):
    """Checked queries in the candidates' precision.

    ``vectors`` define the scores. The kernels multiply ``factors``, which have the ``lengths``
    and differ from the vectors only under the Euclidean metric.
    """

    vectors: Array
    factors: Array
    lengths: Array
    bias: Array | None

    def part(self, rows: slice | Array) -> Queries:
        """The queries ``rows``."""
        bias = None if self.bias is None else self.bias[rows]
        return Queries(self.vectors[rows], self.factors[rows], self.lengths[rows], bias)


class Candidates:
    """The user's vectors, never copied whole, with each one's scale and bias."""

    def __init__(self, vectors: object, metric: str, assume_unit: bool) -> None:
        if metric not in METRICS:
            raise ValueError(f"metric must be one of {', '.join(METRICS)}, got {metric!r}.")
        self.vectors, self.metric = as_rows(vectors, "candidates"), metric
        self.dtype = float_type(self.vectors)
        self.n_features = self.vectors.shape[1]
        self.scale: Array | None = None
        self.bias: Array | None = None
        self.longest = 1.0  # of the rows that the kernels multiply, after scaling
        self._origin: Array | None = None
        if metric == "euclidean":
            # Distances do not depend on the origin, and a distant one would cancel their digits.
            row_lengths(self.sample(), "candidates")
            self._origin = self.sample().mean(axis=0, dtype=np.float64).astype(self.dtype)
            radii = map_rows(
                lambda rows: row_lengths(self._moved(rows), "candidates"), self.vectors
            )
            self.longest = float(radii.max())
            self._refuse_overflow(self.longest)
            self.bias = -0.5 * radii**2
        elif metric == "cosine" and not assume_unit:
            self.scale = map_rows(lambda rows: inverse_lengths(rows, "candidates"), self.vectors)
        elif not assume_unit:
            self.longest = float(row_lengths(self.vectors, "candidates").max())

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def is_memory_mapped(self) -> bool:
        """Whether the vectors are a view of a file."""
        owner: Any = self.vectors
        while isinstance(owner, np.ndarray):
            owner = owner.base
        return isinstance(owner, mmap.mmap)

    @property
    def sample_rows(self) -> slice:
        """Evenly spaced rows, enough to estimate a mean."""
        return slice(None, None, ceil(len(self) / _SAMPLE_ROWS))

    def sample(self) -> Array:
        """The vectors of `sample_rows`."""
        return self.vectors[self.sample_rows]

    @property
    def are_read_in_place(self) -> bool:
        """Whether `factors` makes no copy."""
        return self._origin is None and self.vectors.dtype == self.dtype

    def surplus_copies(self, k: int) -> Array | None:
        """A mask of the rows that follow k equal rows, and so can be in no top k.

        None unless a sample suggests that they are many, since finding them takes a pass.
        """
        if self.vectors.dtype not in (np.float16, np.float32):  # Fingerprints round to float32.
            return None
        sample = self.sample()
        sizes = np.unique(fingerprints(sample), return_counts=True)[1]
        copies_per_row = (sizes * (sizes - 1)).sum() / len(sample) ** 2 * len(self)
        if copies_per_row < k + _COPIES_WORTH_FINDING:
            return None
        prints = fingerprints(self.vectors)
        order = np.argsort(prints, kind="stable")
        is_surplus = np.zeros(len(self), bool)
        is_surplus[order[k:]] = prints[order[k:]] == prints[order[:-k]]
        return is_surplus if is_surplus.any() else None

    def score_range(self, queries: Queries) -> float:
        """No two scores differ by more than this."""
        longest = float(queries.lengths.max(initial=0))
        if self.metric == "euclidean":
            return (longest + self.longest) ** 2 / 2
        return 2 * longest * self.longest

    def factors(self, columns: slice) -> Array:
        """The rows that the kernels multiply, before scaling."""
        return self._moved(self.vectors[columns])

    def check_queries(self, queries: object) -> Queries:
        """Refuse bad queries, and bring the rest into the form that this metric needs."""
        rows = query_rows(queries, self.n_features)
        if self.metric == "cosine":
            rows = np.ascontiguousarray(unit(rows, "queries"), self.dtype)
            return Queries(rows, rows, np.ones(len(rows), self.dtype), None)
        with np.errstate(over="ignore"):  # `row_lengths` refuses what overflows.
            rows = np.ascontiguousarray(rows, self.dtype)
        factors = self._moved(rows)
        sizes = row_lengths(factors, "queries")
        self._refuse_overflow(float(sizes.max(initial=0)))
        return Queries(rows, factors, sizes, None if self.bias is None else -0.5 * sizes**2)

    def rounding_error(self, queries: Queries) -> Array:
        """For each query, how far a product summed in any order can be from its exact score.

        A sum of d products errs by at most d * eps / 2 of the product of the lengths (Higham 2002,
        section 3.1). The exact score may too, and a few more operations apply scale and bias.
        """
        limits = np.finfo(self.dtype)
        size = queries.lengths * self.longest
        if self.metric == "euclidean":
            size = (queries.lengths + self.longest) ** 2
        return (self.n_features + EXTRA_ROUNDINGS) * (limits.eps * size + limits.tiny)

    def exact_scores(self, queries: Array, rows: Array, columns: Array) -> Array:
        """The scores of ``queries[rows]`` with the candidates ``columns``.

        ``rows`` and ``columns`` are 2-D, equally tall, and broadcast against each other. Each
        score is one dot product, so it does not depend on the kernel, the batch or the threads.
        """
        scores = np.empty(np.broadcast_shapes(rows.shape, columns.shape), self.dtype)

        def score(part: slice) -> None:
            left, right = queries.take(rows[part], axis=0), self._gather(columns[part])
            if self.metric == "euclidean":
                difference = left - right
                scores[part] = -0.5 * row_dots(difference, difference)
            else:
                scores[part] = row_dots(left, right)

        parts = blocks(len(scores), _GATHERED_NUMBERS // (scores.shape[1] * self.n_features))
        thread_map(score, parts, None if len(parts) > _PARTS_WORTH_THREADS else 1)
        return scores if self.scale is None else scores * self.scale[columns]

    def _gather(self, columns: Array) -> Array:
        if self.vectors.flags.c_contiguous:  # `take` is faster, but would copy any other array.
            return np.asarray(self.vectors.take(columns, axis=0), self.dtype)
        return np.ascontiguousarray(self.vectors[columns], self.dtype)

    def _moved(self, rows: Array) -> Array:
        rows = np.asarray(rows, self.dtype)
        return rows if self._origin is None else rows - self._origin

    def _refuse_overflow(self, longest_query: float) -> None:
        reach = longest_query + self.longest
        size = reach * reach if self.metric == "euclidean" else longest_query * self.longest
        if size > float(np.finfo(self.dtype).max) / 4:
            raise ValueError(
                f"The vectors are too long for {self.metric} scores in {self.dtype}: "
                "scale them down."
            )


def query_rows(queries: object, n_features: int) -> Array:
    """The queries as a 2-D array of the right width. There may be none."""
    if isinstance(queries, np.ndarray) and queries.shape == (0, n_features):
        return queries
    rows = as_rows(queries, "queries")
    if rows.shape[1] != n_features:
        raise ValueError(
            f"The queries have {rows.shape[1]} dimensions and the candidates "
            f"{n_features}: map both into one space first."
        )
    return rows
