"""Judge a fitted map by how closely its estimates search like the real vectors."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from .._sides import check_side
from .._unwrap import as_mapper
from .._utils.diagnosis import warn_if_chance, warn_if_trained_on
from .._utils.hashing import distinct_rows, fingerprints
from .._utils.inputs import as_rows
from .._utils.parameters import one_of
from .._utils.reports import Report, Table, percent
from .._utils.types import Array
from .._utils.validation import check_depths, zero_rows
from ..mappers import IndexMapper
from ..metrics._measures import shared_share
from ..search import METRICS, Index

_MAX_DEFAULT_QUERIES = 2000  # They fix a share to within about one point.


@dataclass(frozen=True, repr=False, eq=False)
class MigrationReport(Report):
    """How mapped queries fare in an untouched index. All shares are fractions.

    Attributes
    ----------
    overlap_at : dict of int to float
        For each k, the share of the real vector's top k that the mapped one finds too. The
        query's own row is left out of both.
    precision_at : dict of int to float
        The share of mapped queries that find their own row among their top k. Equal rows of the
        index count as one.
    n_queries : int
    metric : str
        What the index was ranked by.
    n_trained_on : int or None
        How many of the queries the mapper was fitted on. None if it keeps no record.
    """

    overlap_at: dict[int, float]
    precision_at: dict[int, float]
    n_queries: int
    metric: str = "cosine"
    n_trained_on: int | None = None

    def _table(self) -> Table:
        rows = [(f"overlap@{k}", percent(share)) for k, share in self.overlap_at.items()]
        rows += [(f"P@{k}", percent(share)) for k, share in self.precision_at.items()]
        rows += [("queries", str(self.n_queries)), ("metric", self.metric)]
        if self.n_trained_on:
            rows.append(("trained on", str(self.n_trained_on)))
        return rows


def evaluate_migration(
    mapper: Any,
    X: Any,
    y: Any,
    queries: Any = None,
    k: int | Iterable[int] = (1, 5, 10),
    *,
    metric: str | None = None,
) -> MigrationReport:
    """Search the index ``y`` with ``mapper.predict`` of rows of ``X``.

    This measures how alike the two searches are, not how good either is. To decide whether to use
    a map, see `compare_strategies`.

    Parameters
    ----------
    mapper : estimator
        A fitted mapper or regressor, a Pipeline that ends in one, or a search over any of these.
    X : array-like of shape (n_items, n_features)
    y : array-like of shape (n_items, n_target_features)
        The same items, as the two models embed them. A row of zeros stands for no vector, and is
        never a query.
    queries : array-like of int or bool, default=None
        The rows to query with. By default up to 2,000, evenly spaced.
    k : int or sequence of int, default=(1, 5, 10)
        The lengths of the lists that are compared.
    metric : {"cosine", "dot", "euclidean"}, default=None
        What the index ranks by. By default an `IndexMapper`'s own metric, and otherwise cosine.

    Returns
    -------
    MigrationReport

    Examples
    --------
    >>> from skcrossmap import IndexMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> mapper = IndexMapper().fit(X[:1000], y[:1000])
    >>> evaluate_migration(mapper, X[1000:], y[1000:], k=10, metric="dot").overlap_at[10] > 0.99
    True
    """
    depths, view = check_depths(k), as_mapper(mapper)
    if metric is None:
        metric = view.mapper.metric if isinstance(view.mapper, IndexMapper) else "cosine"
    one_of(*METRICS)(metric, "metric")
    view.check_pairs(X, y)
    sources, targets = view.source_rows(X), as_rows(y, "y")
    if len(sources) != len(targets) or len(sources) < 2:
        raise ValueError(
            f"X and y must pair two or more rows, got {len(sources)} and {len(targets)}."
        )
    for side, vectors, name in ("source", sources, "X"), ("target", targets, "y"):
        check_side(view, side, vectors, f"The rows of {name}", "swap X and y")
    rows = _query_rows(queries, len(sources))
    rows = rows[~zero_rows(sources[rows]) & ~zero_rows(targets[rows])]
    if not len(rows):
        raise ValueError("Every query is a row of zeros, which stands for a missing vector.")
    mapped = view.predict(sources[rows])
    if mapped.shape[1] != targets.shape[1]:
        raise ValueError(
            f"y has {targets.shape[1]} dimensions, but the map's output has {mapped.shape[1]}: "
            "give vectors of the target model that it was fitted on."
        )

    index = Index(targets, metric=metric)
    found = index.search(mapped, depths[-1] + 1)[0]
    others = _without_own_row(found, rows)
    wanted = _without_own_row(index.search(targets[rows], depths[-1] + 1)[0], rows)
    ranks = _own_ranks(found, rows, mapped, index)
    warn_if_chance(
        ranks, len(rows) / len(index), "Check that the two sides' rows are in one order."
    )

    n_trained_on = None
    if view.pair_fingerprints is not None:
        # The steps of a Pipeline change what the mapper sees of X, but not of y.
        seen = np.isin(fingerprints(sources[rows]), view.pair_fingerprints[:, 0])
        seen |= np.isin(fingerprints(targets[rows]), view.pair_fingerprints[:, 1])
        n_trained_on, names = int(seen.sum()), [f"row {row}" for row in rows[seen]]
        warn_if_trained_on(names, len(rows), "rows", "Evaluate on rows that the fit has not seen.")
    return MigrationReport(
        overlap_at={k: float(shared_share(others[:, :k], wanted[:, :k]).mean()) for k in depths},
        precision_at={k: float(np.mean(ranks <= k)) for k in depths},
        n_queries=len(rows),
        metric=metric,
        n_trained_on=n_trained_on,
    )


def _query_rows(queries: Any, n_rows: int) -> Array:
    if queries is None:
        return np.arange(0, n_rows, ceil(n_rows / _MAX_DEFAULT_QUERIES))
    with suppress(IndexError):
        rows = np.arange(n_rows)[np.asarray(queries)]
        if rows.ndim == 1 and len(rows):
            return rows
    raise ValueError(f"queries must list one or more positions among the {n_rows:,} rows.")


def _without_own_row(found: Array, rows: Array) -> Array:
    """Drop each query's own row from its list, or else the last row."""
    own_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, own_last[:, :-1], axis=1)


def _own_ranks(found: Array, rows: Array, mapped: Array, index: Index) -> Array:
    """The rank of each query's own row among distinct rows, or infinity if it is not found."""
    first, copy_of = distinct_rows(index.candidates)
    if len(first) < len(index):
        distinct = Index(index.candidates[first], metric=index.metric)
        found = distinct.search(mapped, found.shape[1])[0]
    is_own = found == copy_of[rows, None]
    return np.where(is_own.any(axis=1), is_own.argmax(axis=1) + 1, np.inf)
