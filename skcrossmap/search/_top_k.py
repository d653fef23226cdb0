"""Select each row's exact top k from tiles of approximate scores. Every kernel goes through this.

A row's *floor* is a score that k of its columns are known to reach. A column stays on the row's
shortlist only if its approximate score plus the error reaches the floor, so nothing that belongs
in the top k is lost. The shortlist is scored exactly at the end.
"""

from collections.abc import Callable
from threading import Lock

import numpy as np

from .._utils.types import Array
from ._tile import ALL, READING_COST, Tile, group_maxima, true_positions

Hits = tuple[Array, Array]

# None of these changes a result. They were chosen by timing searches among word vectors.
_GROUP_SIZE = 16  # columns that are passed over together when their maximum is too low
_PEAKS_PER_HIT = 4  # The k-th of 4k group maxima is nearly as high as the k-th best.
_FEWEST_PEAKS = 32
_COLUMNS_PER_RESCORING = 128  # A shortlisted column costs about as much as this many products.
_SHORTLIST_SLACK = 256  # entries a row that may pile up before those under the floor are dropped


class TopK:
    """The ``k`` best columns of each row, from tiles that come in any order and from any thread.

    Of equal scores, the lower column comes first.
    """

    def __init__(self, n_rows: int, k: int, dtype: np.dtype) -> None:
        self.k = k
        self._lock, self._n_updates = Lock(), 0
        # Lower bounds on the scores of k distinct columns. The first is the least: the floor.
        self._known = np.full((n_rows, k), -np.inf, dtype)
        # The shortlist, in pieces: rows, columns, and upper bounds on their scores.
        self._pieces: list[tuple[Array, Array, Array]] = []
        self._size, self._size_limit = 0, n_rows * (2 * k + _SHORTLIST_SLACK)
        # After column `_tie_column`, a row takes only products above `_tie_score`.
        self._has_ties = False
        self._tie_score = np.full(n_rows, -np.inf, dtype)
        self._tie_column = np.full(n_rows, np.iinfo(np.intp).max)

    def update(self, tile: Tile, first_column: int, rows: Array | None = None) -> None:
        """Take in a tile of all the rows, or of ``rows``, that starts at ``first_column``."""
        if rows is None:
            rows = np.arange(len(self._known))
        width, n_peaks = tile.values.shape[1], max(_PEAKS_PER_HIT * self.k, _FEWEST_PEAKS)
        maxima = tile.group_maxima(max(width // _GROUP_SIZE, min(width, n_peaks)))
        peaks = group_maxima(maxima, 1 if self.k == 1 else min(n_peaks, maxima.shape[1]))
        lower_bounds = peaks - tile.error[:, None]

        with self._lock:
            n_updates, before = self._n_updates, self._known[rows]
            tie_cutoffs = self._tie_cutoffs(rows, first_column) if tile.refine is None else None
        known = _highest(before, lower_bounds)
        cutoffs = known[:, 0] - tile.error
        if tie_cutoffs is not None:
            cutoffs = np.maximum(cutoffs, tie_cutoffs)
        limit = width // _COLUMNS_PER_RESCORING + n_peaks
        if tile.refine is not None:  # Refining reads the whole block, however few the rows.
            limit += READING_COST * width // (_COLUMNS_PER_RESCORING * len(rows))
        row, column, value, crowded = _contenders(tile, maxima, cutoffs, limit)
        if tile.refine is not None:  # The refined tile will bring the same columns again.
            known[crowded], lower_bounds[crowded] = before[crowded], -np.inf

        with self._lock:
            if n_updates != self._n_updates:  # Another thread has raised the floors meanwhile.
                known = _highest(self._known[rows], lower_bounds)
            self._known[rows] = known
            self._n_updates += 1
            self._add(rows[row], column + first_column, value + tile.error[row])

        if not len(crowded):
            return
        if tile.refine is not None:
            self.update(tile.refine(crowded, ALL), first_column, rows[crowded])
        else:
            for one in crowded:
                [values] = tile.scores(slice(one, one + 1))
                self._add_tied(rows[one], values, tile.error[one], first_column)

    def finish(self, exact_scores: Callable[[Array, Array], Array]) -> Hits:
        """The columns and their scores, best first.

        ``exact_scores(rows, columns)`` takes a column of rows, and for each a row of columns.
        """
        k, n_rows = self.k, len(self._known)
        if len(self._pieces) > 1:
            self._prune()
        columns, bounds = _pad(*self._pieces[0], n_rows)
        columns, bounds = _reorder(np.argsort(-bounds, axis=1), columns, bounds)

        # The k most promising columns raise the floor to an exact score, which few others reach.
        best = exact_scores(np.arange(n_rows)[:, None], columns[:, :k])
        row, place = true_positions(bounds[:, k:] >= best.min(axis=1, keepdims=True))
        if not len(row):
            return best_first(columns[:, :k], best, k)
        width = k + place.max() + 1
        scores = np.full((n_rows, width), -np.inf, best.dtype)
        scores[:, :k] = best
        scores[row, k + place] = exact_scores(row[:, None], columns[row, k + place, None])[:, 0]
        return best_first(columns[:, :width], scores, k)

    def _tie_cutoffs(self, rows: Array, first_column: int) -> Array | None:
        """A product that only equals those of k earlier columns cannot displace them."""
        if not self._has_ties:
            return None
        is_later = self._tie_column[rows] < first_column
        return np.where(is_later, np.nextafter(self._tie_score[rows], np.inf), -np.inf)

    def _add(self, rows: Array, columns: Array, upper_bounds: Array) -> None:
        self._pieces.append((rows, columns, upper_bounds))
        self._size += len(rows)
        if self._size > self._size_limit:
            self._prune()
            self._size_limit = max(self._size_limit, 2 * self._size)

    def _prune(self) -> None:
        rows, columns, bounds = map(np.concatenate, zip(*self._pieces, strict=True))
        keep = np.flatnonzero(bounds >= self._known[:, 0][rows])
        self._pieces, self._size = [(rows[keep], columns[keep], bounds[keep])], len(keep)

    def _add_tied(self, row: int, values: Array, error: float, first_column: int) -> None:
        """Shortlist a row in which many columns tie within rounding, as copies of one vector do.

        Scoring them all would take far longer than the product. So keep the k best products, and
        the k first columns that could equal them.
        """
        k = self.k
        kth = np.partition(values, -k)[-k]
        best = np.union1d(np.flatnonzero(values > kth), np.flatnonzero(values == kth)[:k])
        columns = np.union1d(best, np.flatnonzero(values >= kth - 2 * error)[:k])
        with self._lock:
            self._add(np.full(len(columns), row), columns + first_column, values[columns] + error)
            if kth > self._tie_score[row]:
                self._has_ties = True
                self._tie_score[row], self._tie_column[row] = kth, first_column


def _highest(known: Array, more: Array) -> Array:
    """The highest values in each row of both, as many as ``known`` has, in ascending order."""
    if known.shape[1] == more.shape[1] == 1:
        return np.maximum(known, more)
    together = np.ascontiguousarray(np.concatenate([known, more], axis=1))
    together.sort(axis=1)
    return together[:, more.shape[1] :]


def _contenders(
    tile: Tile, maxima: Array, cutoffs: Array, limit: int
) -> tuple[Array, Array, Array, Array]:
    """The rows, columns and values that reach their row's cutoff, and the crowded rows.

    A row is crowded if it has more than ``limit`` of them. They are then left out.
    """
    (n_rows, width), n_groups = tile.values.shape, maxima.shape[1]
    row, group = true_positions(maxima >= cutoffs[:, None])
    crowded = np.bincount(row, minlength=n_rows) > limit
    if crowded.any():
        row, group = row[~crowded[row]], group[~crowded[row]]

    values = tile.group_members(row, group, n_groups)
    passes = values >= cutoffs[row]
    passes[-1] &= group + (len(values) - 1) * n_groups < width  # A group may be one member short.
    member, which = true_positions(passes)
    row, column, value = row[which], group[which] + member * n_groups, values[member, which]

    crowded |= np.bincount(row, minlength=n_rows) > limit
    if crowded.any():
        keep = ~crowded[row]
        row, column, value = row[keep], column[keep], value[keep]
    return row, column, value, np.flatnonzero(crowded)


def _pad(rows: Array, columns: Array, bounds: Array, n_rows: int) -> tuple[Array, Array]:
    """Lay a shortlist out with a line for each row. Short lines end in bounds of ``-inf``."""
    order = np.argsort(rows.astype(np.min_scalar_type(n_rows)), kind="stable")  # a radix sort
    counts = np.bincount(rows, minlength=n_rows)
    filled = np.arange(counts.max()) < counts[:, None]
    padded_columns = np.zeros(filled.shape, np.intp)
    padded_bounds = np.full(filled.shape, -np.inf, bounds.dtype)
    padded_columns[filled], padded_bounds[filled] = columns[order], bounds[order]
    return padded_columns, padded_bounds


def _reorder(order: Array, indices: Array, scores: Array) -> Hits:
    positions = order + indices.shape[1] * np.arange(len(order))[:, None]
    return indices.take(positions), scores.take(positions)


def best_first(indices: Array, scores: Array, k: int) -> Hits:
    """The ``k`` highest scores of each row with their indices. Ties go to the lower index."""
    order = np.argsort(-scores, axis=1)[:, : k + 1]
    best_indices, best_scores = _reorder(order, indices, scores)
    tied = np.flatnonzero((best_scores[:, 1:] == best_scores[:, :-1]).any(axis=1))
    if len(tied):  # Only these rows need the slower sort by two keys.
        order = np.lexsort((indices[tied], -scores[tied]))[:, : k + 1]
        best_indices[tied] = np.take_along_axis(indices[tied], order, axis=1)
    return best_indices[:, :k], best_scores[:, :k]
