"""Divide two sets of unit vectors into small cells, so that neighbours tend to share one."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from .._utils.parallel import blocks, thread_map
from .._utils.types import Array
from ._kmeans import move_centers, nearest_centers, positions_by_label

# The cells only decide how tight some bounds are, so these were chosen by timing CSLS.
_CELL_SIZE = 384  # sources, on average
_MOST_BRANCHES = 32  # Splitting by levels keeps the work per vector nearly constant.
_SAMPLE_PER_BRANCH = 64
_KMEANS_STEPS = 2


class Cell(NamedTuple):
    """A unit centre, and the rows of the sources and of the targets that are nearest to it."""

    center: Array
    sources: Array
    targets: Array


def make_cells(sources: Array, targets: Array) -> list[Cell]:
    """Split by spherical k-means on the sources, again and again. Every cell has a source."""
    cells: list[Cell] = []
    too_large = [Cell(sources[0], np.arange(len(sources)), np.arange(len(targets)))]
    while too_large:
        splits = thread_map(lambda cell: _split(cell, sources, targets), too_large)
        parts = [part for split in splits for part in split]
        cells += [part for part in parts if len(part.sources) <= 2 * _CELL_SIZE]
        too_large = [part for part in parts if len(part.sources) > 2 * _CELL_SIZE]
    return cells


def _split(cell: Cell, sources: Array, targets: Array) -> list[Cell]:
    n_cells = len(cell.sources) / _CELL_SIZE
    n_levels = ceil(log(n_cells, _MOST_BRANCHES))
    n_branches = ceil(n_cells ** (1 / n_levels))
    stride = max(len(cell.sources) // (n_branches * _SAMPLE_PER_BRANCH), 1)
    sample = sources[cell.sources[::stride]]
    centers = move_centers(sample, sample[:: len(sample) // n_branches][:n_branches], _KMEANS_STEPS)

    source_groups = _assign(sources, cell.sources, centers)
    if max(map(len, source_groups)) == len(cell.sources):  # They are copies: any split will do.
        pieces = [cell.sources[part] for part in blocks(len(cell.sources), _CELL_SIZE)]
        others = [Cell(cell.center, rows, cell.targets[:0]) for rows in pieces[1:]]
        return [Cell(cell.center, pieces[0], cell.targets), *others]
    centers = centers[[len(rows) > 0 for rows in source_groups]]
    source_groups = [rows for rows in source_groups if len(rows)]
    return list(
        map(Cell, centers, source_groups, _assign(targets, cell.targets, centers), strict=True)
    )


def _assign(vectors: Array, rows: Array, centers: Array) -> list[Array]:
    """The ``rows`` of ``vectors`` that are nearest to each centre."""
    if len(rows) == len(vectors):
        labels = nearest_centers(vectors, centers)
    else:
        labels = np.empty(len(rows), np.intp)
        for part in blocks(len(rows), _CELL_SIZE):
            labels[part] = nearest_centers(vectors[rows[part]], centers)
    return [rows[positions] for positions in positions_by_label(labels, len(centers))]
