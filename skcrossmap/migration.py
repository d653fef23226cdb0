"""Judge a map between two embedding models by what the user of an index gets."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._unwrap import as_mapper
from ._utils.diagnosis import warn_if_chance, warn_if_trained_on
from ._utils.hashing import fingerprints
from ._utils.inputs import as_rows
from ._utils.reports import Report, Table, percent
from ._utils.types import Array
from ._utils.validation import check_depths
from .metrics._measures import shared_share
from .metrics._ranks import Pool
from .search import nearest

__all__ = ["MigrationReport", "evaluate_migration"]


@dataclass(frozen=True, repr=False, eq=False)
class MigrationReport(Report):
    """How mapped queries fare in an untouched index. All shares are fractions.

    Attributes
    ----------
    overlap_at : dict of int to float
        For each k, the share of the native query's top k that the mapped query finds too. The
        query's own row is left out of both.
    precision_at : dict of int to float
        The share of mapped queries that find their own row among their top k.
    n_queries : int
    """

    overlap_at: dict[int, float]
    precision_at: dict[int, float]
    n_queries: int

    def _table(self) -> Table:
        return [
            *((f"overlap@{k}", percent(share)) for k, share in self.overlap_at.items()),
            *((f"P@{k}", percent(share)) for k, share in self.precision_at.items()),
            ("queries", str(self.n_queries)),
        ]


def _query_rows(queries: Any, n_rows: int) -> Array:
    if queries is None:
        return np.arange(0, n_rows, -(-n_rows // 2000))
    with suppress(IndexError):
        rows = np.arange(n_rows)[np.asarray(queries)]
        if rows.ndim == 1 and len(rows):
            return rows
    raise ValueError(f"queries must list one or more positions among the {n_rows:,} rows.")


def evaluate_migration(
    mapper: Any, X: Any, y: Any, queries: Any = None, k: int | Iterable[int] = (1, 5, 10)
) -> MigrationReport:
    """Search the index ``y`` with ``mapper.predict`` of rows of ``X``.

    Parameters
    ----------
    mapper : estimator
        A fitted mapper, a Pipeline that ends in one, or a fitted search over either.
    X, y : array-like of shape (n_items, n_features) and (n_items, n_target_features)
        The same items, as the two models embed them.
    queries : array-like of int, default=None
        The rows to query with. By default up to 2,000, evenly spaced.
    k : int or sequence of int, default=(1, 5, 10)

    Examples
    --------
    >>> from skcrossmap import LeastSquaresMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(kind="linear", random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> mapper = LeastSquaresMapper(normalize=None).fit(X[:1000], y[:1000])
    >>> evaluate_migration(mapper, X[1000:], y[1000:], k=10).overlap_at[10] > 0.99
    True
    """
    depths, trained = check_depths(k), as_mapper(mapper).pair_fingerprints
    frame = getattr(X, "iloc", None)  # A pandas frame reaches the mapper with its column names.
    X, y = as_rows(X, "X"), as_rows(y, "y")
    if len(X) != len(y) or len(X) < 2:
        raise ValueError(f"X and y must pair two or more rows, got {len(X)} and {len(y)}.")
    rows = _query_rows(queries, len(X))
    mapped = mapper.predict(X[rows] if frame is None else frame[rows]).reshape(len(rows), -1)
    ranks = Pool(y).rank(X[rows], y[rows], mapped, np.asarray).best

    tops = []
    for found in (nearest(asked, y, depths[-1] + 1)[0] for asked in (mapped, y[rows])):
        own_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
        tops.append(np.take_along_axis(found, own_last, axis=1)[:, :-1])
    seen = rows[np.isin(fingerprints(X[rows]), trained[:, 0])]
    remedy = "Evaluate on rows that the fit has not seen."
    warn_if_trained_on([f"row {row}" for row in seen], len(rows), "rows", remedy)
    warn_if_chance(ranks, len(ranks) / len(y), "Check that the two sides' rows are in one order.")
    return MigrationReport(
        overlap_at={k: float(shared_share(tops[0][:, :k], tops[1][:, :k]).mean()) for k in depths},
        precision_at={k: float(np.mean(ranks <= k)) for k in depths},
        n_queries=len(rows),
    )
