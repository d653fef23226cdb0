"""Count the columns whose exact score reaches a threshold, from tiles of approximate scores."""

from collections.abc import Callable

import numpy as np

from .._utils.types import Array
from ._tile import ALL, Tile, true_positions

# A row with more doubtful columns than this share is cheaper to multiply again than to rescore.
_MOST_DOUBTFUL_SHARE = 1 / 64
_MOST_DOUBTFUL_IN_ANY_CASE = 32


def count_in_tile(
    tile: Tile,
    thresholds: Array,
    allowed: Array | None,
    exact_scores: Callable[[Array, Array], Array],
    rows: Array | None = None,
) -> Array:
    """For each row of the tile, how many of its ``allowed`` entries reach its threshold.

    ``thresholds``, the mask ``allowed`` and ``exact_scores`` cover a whole band of rows. The tile
    holds all of them, or ``rows``.
    """
    height, width = tile.values.shape
    if rows is None:
        rows = np.arange(height)
    counts = np.zeros(height, np.int64)
    low, high = thresholds[rows] - tile.error, thresholds[rows] + tile.error
    active = np.flatnonzero(tile.group_maxima(1)[:, 0] >= low)
    if 2 * len(active) > height:  # Copying so many rows would cost more than it saves.
        active, values = np.arange(height), tile.scores(ALL)
    else:
        values = tile.scores(active)

    certain, possible = values >= high[active, None], values >= low[active, None]
    if allowed is not None:
        mask = allowed if allowed.ndim == 1 else allowed[rows[active]]
        certain &= mask
        possible &= mask
    counts[active] = _count_rows(certain)
    doubtful = np.logical_xor(possible, certain, out=possible)
    limit = max(_MOST_DOUBTFUL_SHARE * width, _MOST_DOUBTFUL_IN_ANY_CASE)
    is_crowded = np.zeros(len(active), bool)
    if np.count_nonzero(doubtful) > limit:
        is_crowded = _count_rows(doubtful) > limit
    crowded = active[is_crowded]

    if len(crowded) and tile.refine is not None:
        refined = tile.refine(crowded, ALL)
        counts[crowded] = count_in_tile(refined, thresholds, allowed, exact_scores, rows[crowded])
    elif len(crowded):  # Many columns lie within rounding of the threshold: their products decide.
        reached = values[is_crowded] >= thresholds[rows[crowded], None]
        counts[crowded] += _count_rows(reached & doubtful[is_crowded])
    doubtful[is_crowded] = False

    row, column = true_positions(doubtful)
    row = active[row]
    reached = exact_scores(rows[row, None], column[:, None])[:, 0] >= thresholds[rows[row]]
    return counts + np.bincount(row[reached], minlength=height)


def allowed_entries(
    rows: slice, columns: slice, skip: Array | None, skip_pairs: tuple[Array, Array] | None
) -> Array | None:
    """The mask of a tile's entries that count: None for all, or one row if all rows agree."""
    allowed = None
    if skip is not None and skip[columns].any():
        allowed = ~skip[columns]
    if skip_pairs is not None:
        row, column = skip_pairs
        here = (rows.start <= row) & (row < rows.stop)
        here &= (columns.start <= column) & (column < columns.stop)
        if here.any():
            shape = rows.stop - rows.start, columns.stop - columns.start
            allowed = np.full(shape, True if allowed is None else allowed)
            allowed[row[here] - rows.start, column[here] - columns.start] = False
    return allowed


def _count_rows(mask: Array) -> Array:
    """``mask.sum(axis=1)``, several times faster."""
    return np.bitwise_count(np.packbits(mask, axis=1)).sum(axis=1, dtype=np.int64)
