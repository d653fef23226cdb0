"""The one blocked search: dot products a tile at a time, and running top-k lists over them."""

from collections.abc import Callable
from threading import get_ident, local

import numpy as np

from .._utils.inputs import as_rows
from .._utils.parallel import blocks, n_threads, thread_map
from .._utils.progress import progress
from .._utils.rows import float_type, inverse_lengths, map_rows, unit
from .._utils.types import Array
from .._utils.validation import check_number

_TILE = 2**21  # scores held by each thread
_MOST_QUERIES = 1024  # rows of a tile
_FEWEST_QUERIES = 64  # below this a tile's product is too thin to be worth a thread
_WORTH_A_BAR = 2**28  # scores


def scan(queries: Array, candidates: Array, visit: Callable[[Array, slice, slice], None]) -> None:
    """Call ``visit(tile, rows, columns)`` on every tile of ``queries @ candidates.T``.

    Each band of rows belongs to one thread, which visits its tiles from left to right.
    ``visit`` may overwrite the tile, and must not keep it.
    """
    n, total = len(queries), len(queries) * len(candidates)
    threads = n_threads() if n >= 2 * _FEWEST_QUERIES and total > _TILE // 4 else 1
    n_bands = threads * -(-n // (threads * _MOST_QUERIES))
    height = -(-n // max(n_bands, 1))
    width = _TILE // max(height, 1)
    if candidates.dtype != queries.dtype:  # Each block is cast, so it must be small too.
        width = min(width, max(_TILE // candidates.shape[1], 1))
    width = min(width, len(candidates))
    bar = progress(desc="searching", total=total, unit_scale=True) if total > _WORTH_A_BAR else None
    mine = local()

    def scan_band(rows: slice) -> None:
        if not hasattr(mine, "buffer"):
            mine.buffer = np.empty(height * width, queries.dtype)
        band = queries[rows]
        for columns in blocks(len(candidates), width):
            block = np.asarray(candidates[columns], queries.dtype)
            tile = mine.buffer[: len(band) * len(block)].reshape(len(band), len(block))
            visit(np.matmul(band, block.T, out=tile), rows, columns)
            if bar is not None:
                bar.update(tile.size)

    try:
        thread_map(scan_band, blocks(n, height))
    finally:
        if bar is not None:
            bar.close()


class Leaders:
    """The ``k`` best scores offered so far for each query. Of equal scores the first wins."""

    def __init__(self, n_queries: int, k: int, dtype: np.dtype) -> None:
        self.k = k
        self.indices = np.zeros((n_queries, k), np.intp)
        self.scores = np.full((n_queries, k), -np.inf, dtype)

    def offer(self, tile: Array, rows: slice, columns: slice) -> None:
        """Take in the scores of the queries ``rows`` against the candidates ``columns``."""
        indices, scores, k = self.indices[rows], self.scores[rows], self.k
        row, column = self._contenders(tile, scores[:, -1:])
        if not len(row):
            return
        counts = np.bincount(row)
        changed = np.flatnonzero(counts)
        counts = counts[changed]
        line = np.repeat(np.arange(len(changed)), counts)
        place = np.arange(k, k + len(row)) - (np.cumsum(counts) - counts)[line]

        merged = np.full((len(changed), k + counts.max()), -np.inf, scores.dtype)
        names = np.zeros(merged.shape, np.intp)
        merged[:, :k], names[:, :k] = scores[changed], indices[changed]
        merged[line, place], names[line, place] = tile[row, column], column + columns.start
        indices[changed], scores[changed] = best_of(names, merged, k)

    def _contenders(self, tile: Array, bar: Array) -> tuple[Array, Array]:
        """Where the tile may beat each query's k-th score ``bar``, in row-major order."""
        n_groups = max(8 * self.k, 64)
        can_group = tile.shape[1] >= 2 * n_groups
        above = None if can_group and bar[0, 0] == -np.inf else tile > bar
        if above is None or (can_group and np.count_nonzero(above) > 3 * self.k * len(tile)):
            # k group maxima are k scores, so the k-th of them is at most the k-th best.
            usable = tile.shape[1] // n_groups * n_groups
            peaks = tile[:, :usable].reshape(len(tile), -1, n_groups).max(axis=1)
            floor = np.partition(peaks, -self.k, axis=1)[:, -self.k, None]
            above = tile > np.maximum(bar, np.nextafter(floor, -np.inf))
        if above.flags.c_contiguous:
            return np.divmod(np.flatnonzero(above), tile.shape[1])
        column, row = np.divmod(np.flatnonzero(above.T), len(tile))
        order = np.argsort(row.astype(np.min_scalar_type(len(tile))), kind="stable")
        return row[order], column[order]


def best_of(indices: Array, scores: Array, k: int) -> tuple[Array, Array]:
    """The ``k`` highest scores of each row with their indices, best first, ties in order."""
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(indices, order, 1), np.take_along_axis(scores, order, 1)


def top_k(
    queries: Array, candidates: Array, k: int, scale: Array | None = None
) -> tuple[Array, Array]:
    """The ``k`` largest dot products of each query, each candidate weighed by ``scale``."""
    leaders = Leaders(len(queries), min(k, len(candidates)), queries.dtype)

    def visit(tile: Array, rows: slice, columns: slice) -> None:
        if scale is not None:
            tile *= scale[columns]
        leaders.offer(tile, rows, columns)

    scan(queries, candidates, visit)
    return leaders.indices, leaders.scores


def top_k_both_ways(
    left: Array, right: Array, k: int
) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """``top_k(left, right, k)`` and ``top_k(right, left, k)`` from one pass over the product."""
    forward = Leaders(len(left), min(k, len(right)), left.dtype)
    backward: dict[int, Leaders] = {}  # The bands share their columns: one list a thread.

    def visit(tile: Array, rows: slice, columns: slice) -> None:
        forward.offer(tile, rows, columns)
        if get_ident() not in backward:
            backward[get_ident()] = Leaders(len(right), min(k, len(left)), left.dtype)
        backward[get_ident()].offer(tile.T, columns, rows)

    scan(left, right, visit)
    indices = np.hstack([part.indices for part in backward.values()])
    scores = np.hstack([part.scores for part in backward.values()])
    order = np.argsort(indices, axis=1)
    indices, scores = np.take_along_axis(indices, order, 1), np.take_along_axis(scores, order, 1)
    return (forward.indices, forward.scores), best_of(indices, scores, min(k, len(left)))


def unit_queries(queries: object, candidates: Array, k: int) -> Array:
    """Check a search's arguments, and return unit queries in the candidates' precision."""
    check_number(k, "k", 1, whole=True)
    rows = as_rows(queries, "queries")
    if rows.shape[1] != candidates.shape[1]:
        raise ValueError(
            f"The queries have {rows.shape[1]} dimensions and the candidates "
            f"{candidates.shape[1]}: map both into one space first."
        )
    return unit(rows, "queries").astype(float_type(candidates), copy=False)


def nearest(queries: object, candidates: object, k: int = 1) -> tuple[Array, Array]:
    """Find each query's ``k`` nearest candidates by cosine, exactly and in bounded memory.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features) or Embeddings
    candidates : array-like of shape (n_candidates, n_features) or Embeddings
        Read a block at a time, so a memory map is never copied.
    k : int, default=1
        Capped at ``n_candidates``.

    Returns
    -------
    indices, scores : ndarray of shape (n_queries, k)
        Rows of ``candidates`` and their cosines, best first. Of equal scores the lower
        index comes first. A zero vector has cosine 0 with everything.

    Examples
    --------
    >>> from skcrossmap.search import nearest
    >>> nearest([[1.0, 0.0]], [[0.0, 2.0], [3.0, 4.0], [5.0, 0.0]], k=2)
    (array([[2, 1]]), array([[1. , 0.6]]))
    """
    pool = as_rows(candidates, "candidates")
    rows = unit_queries(queries, pool, k)
    return top_k(rows, pool, k, map_rows(lambda block: inverse_lengths(block, "candidates"), pool))
