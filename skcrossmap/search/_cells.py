"""Divide two sets of unit vectors into small cells, so that neighbours tend to share one."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from .._utils.parallel import blocks, thread_map
from .._utils.rows import map_rows, unit
from .._utils.types import Array

# The cells only decide how tight some bounds are, so these were chosen by timing CSLS.
CELL_SIZE = 384  # sources, on average
_MOST_BRANCHES = 32  # Splitting by levels keeps the work per vector nearly constant.
_SAMPLE_PER_BRANCH = 64
_KMEANS_STEPS = 2


class Cell(NamedTuple):
    """A unit centre, and the rows of the sources and of the targets that are nearest to it."""

    centre: Array
    sources: Array
    targets: Array


def make_cells(sources: Array, targets: Array) -> list[Cell]:
    """Split by spherical k-means on the sources, again and again. Every cell has a source."""
    cells: list[Cell] = []
    too_large = [Cell(sources[0], np.arange(len(sources)), np.arange(len(targets)))]
    while too_large:
        splits = thread_map(lambda cell: _split(cell, sources, targets), too_large)
        parts = [part for split in splits for part in split]
        cells += [part for part in parts if len(part.sources) <= 2 * CELL_SIZE]
        too_large = [part for part in parts if len(part.sources) > 2 * CELL_SIZE]
    return cells


def _split(cell: Cell, sources: Array, targets: Array) -> list[Cell]:
    n_cells = len(cell.sources) / CELL_SIZE
    n_levels = ceil(log(n_cells, _MOST_BRANCHES))
    n_branches = ceil(n_cells ** (1 / n_levels))
    stride = max(len(cell.sources) // (n_branches * _SAMPLE_PER_BRANCH), 1)
    sample = sources[cell.sources[::stride]]
    centres = sample[:: len(sample) // n_branches][:n_branches]
    for _ in range(_KMEANS_STEPS):
        members = positions_by_label((sample @ centres.T).argmax(axis=1), n_branches)
        centres = unit(np.stack([sample[rows].sum(axis=0) for rows in members]))

    source_groups = _assign(sources, cell.sources, centres)
    if max(map(len, source_groups)) == len(cell.sources):  # They are copies: any split will do.
        pieces = [cell.sources[part] for part in blocks(len(cell.sources), CELL_SIZE)]
        others = [Cell(cell.centre, rows, cell.targets[:0]) for rows in pieces[1:]]
        return [Cell(cell.centre, pieces[0], cell.targets), *others]
    centres = centres[[len(rows) > 0 for rows in source_groups]]
    source_groups = [rows for rows in source_groups if len(rows)]
    return list(map(Cell, centres, source_groups, _assign(targets, cell.targets, centres)))


def _assign(vectors: Array, rows: Array, centres: Array) -> list[Array]:
    """The ``rows`` of ``vectors`` that are nearest to each centre."""

    def nearest_centre(block: Array) -> Array:
        return (block @ centres.T).argmax(axis=1)

    if len(rows) == len(vectors):
        labels = map_rows(nearest_centre, vectors)
    else:
        labels = np.empty(len(rows), np.intp)
        for part in blocks(len(rows), CELL_SIZE):
            labels[part] = nearest_centre(vectors[rows[part]])
    return [rows[positions] for positions in positions_by_label(labels, len(centres))]


def positions_by_label(labels: Array, n_labels: int) -> list[Array]:
    """The positions of each label in the flattened ``labels``, in ascending order."""
    order = np.argsort(labels.astype(np.min_scalar_type(n_labels)), axis=None, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels.ravel(), minlength=n_labels))[:-1])
