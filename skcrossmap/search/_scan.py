"""Walk over the product of all queries and candidates, a tile at a time, on all cores."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any, Literal

import numpy as np

from .._utils.parallel import blocks, n_threads, thread_map
from .._utils.progress import progress
from .._utils.types import Array
from ._candidates import Queries
from ._kernels import FloatKernel, Kernel
from ._tile import READING_COST, Tile

# None of these changes a result. They were chosen by timing.
_TALLEST_BAND = 4096
_TALL_FACTOR = 2
_FEWEST_IN_COLUMN = 64  # NumPy is slow over shorter runs.
_CACHE_LINE = 64  # bytes
_FEWEST_QUERIES_PER_THREAD = 64  # Thinner products are slow.
_WORK_WORTH_THREADS = 2**27  # multiplications; about a millisecond
_SELECTION_COST = 2**15  # of one query, in multiplications
_SCORES_WORTH_A_BAR = 2**28
_TASKS_PER_THREAD = 4  # so that the threads end together
# A coarse kernel is given up once this share of its scores has had to be computed again.
_MOST_REFINED_SHARE = 0.5
_TILES_BEFORE_GIVING_UP = 4


class Scan:
    """One pass over the product, cut into ``bands`` of queries and ``blocks`` of candidates.

    ``by_columns`` asks for tiles in Fortran order, in which group maxima are found fastest.
    ``tall`` asks for larger tiles, with enough queries to select among them too.
    """

    def __init__(
        self, kernel: Kernel, queries: Queries, *, by_columns: bool = False, tall: bool = False
    ) -> None:
        self._kernel, self._queries = kernel, queries
        self._float_kernel = FloatKernel(kernel.candidates)
        n_queries, n_candidates = len(queries.vectors), len(kernel.candidates)
        work = (n_queries + READING_COST) * kernel.candidates.vectors.size
        work += n_queries * _SELECTION_COST
        # A few queries leave little to select, so BLAS's own threads serve them well. Those spin
        # for a while after each product, and would slow ours in a run of such searches.
        leaves_to_blas = n_queries < _FEWEST_QUERIES_PER_THREAD and not kernel.is_coarse
        is_threaded = kernel.is_threaded and work > _WORK_WORTH_THREADS and not leaves_to_blas
        self._n_threads = n_threads() if is_threaded else 1

        width = kernel.block_width(n_queries)
        has_few_queries = n_queries < self._n_threads * _FEWEST_QUERIES_PER_THREAD
        if has_few_queries and self._n_threads > 1:
            width = min(width, ceil(n_candidates / self._n_threads) + kernel.block_unit)
        self.blocks = _blocks_of_units(n_candidates, width, kernel.block_unit)
        width = max(block.stop - block.start for block in self.blocks)
        tile_size = _TALL_FACTOR * kernel.tile_size if tall else kernel.tile_size
        height = max(min(tile_size // width, _TALLEST_BAND), 1)
        if len(self.blocks) < _TASKS_PER_THREAD * self._n_threads and not has_few_queries:
            n_bands = self._n_threads * ceil(n_queries / (height * self._n_threads))
            height = ceil(n_queries / n_bands)
        self.bands = blocks(n_queries, height)
        if len(self.bands) == len(self.blocks) == 1:
            self._n_threads = 1  # BLAS may still use its own.
        self._tile_size = min(height, n_queries) * width
        by_columns &= kernel.can_fill_by_columns and min(height, n_queries) >= _FEWEST_IN_COLUMN
        self._order: Literal["C", "F"] = "F" if by_columns else "C"
        self._buffers = threading.local()
        self._n_scores = self._n_refined = 0
        self._has_given_up = False

    def run(
        self, visit: Callable[[Tile, int, int], None], finish: Callable[[int], None] | None = None
    ) -> None:
        """Call ``visit(tile, band number, block number)`` on every tile, from several threads.

        ``finish(band number)`` is called for each band, some time after its last tile.
        """
        kernel = self._kernel
        bands = self._load(lambda rows: kernel.load_queries(self._queries.part(rows)), self.bands)
        # A task loads one block and multiplies it by a share of the bands: all, if blocks abound.
        n_shares = ceil(_TASKS_PER_THREAD * self._n_threads / len(self.blocks))
        shares = blocks(len(bands), ceil(len(bands) / (n_shares if self._n_threads > 1 else 1)))
        loaded: dict[int, Any] = {}
        if len(shares) > 1 and kernel.is_coarse:
            loaded = dict(enumerate(self._load(kernel.load_candidates, self.blocks)))

        def scan_block(task: tuple[int, slice]) -> None:
            number, share = task
            columns, block = self.blocks[number], loaded.get(number)
            for band in range(share.start, share.stop):
                rows = self.bands[band]
                buffer = self._buffer(rows, columns)
                if self._has_given_up:
                    tile = self._float_tile(rows, columns, buffer)
                else:
                    block = block or kernel.load_candidates(columns)
                    tile = kernel.multiply(bands[band], block, buffer)
                    if kernel.is_coarse:
                        tile = replace(tile, refine=partial(self._refine, rows, columns))
                visit(tile, band, number)
                if finish is not None and len(self.blocks) == 1:
                    finish(band)
                self._count(buffer.size)
                if bar is not None:
                    bar.update(buffer.size)

        total = len(self._queries.vectors) * len(kernel.candidates)
        with ExitStack() as stack:
            bar = None
            if total > _SCORES_WORTH_A_BAR:
                bar = stack.enter_context(progress(desc="searching", total=total, unit_scale=True))
            self.map(scan_block, [(n, share) for n in range(len(self.blocks)) for share in shares])
        if finish is not None and len(self.blocks) > 1:
            self.map(finish, range(len(self.bands)))

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        """`thread_map`, if this pass is large enough to be worth threads."""
        return thread_map(function, tasks, self._n_threads)

    def _load(self, load: Callable[[slice], Any], spans: list[slice]) -> list[Any]:
        if self._kernel.is_coarse:  # Only rounding takes long enough to be worth threads.
            return self.map(load, spans)
        return [load(span) for span in spans]

    def _buffer(self, rows: slice, columns: slice) -> Array:
        if not hasattr(self._buffers, "mine"):
            self._buffers.mine = _aligned_empty(self._tile_size, self._kernel.candidates.dtype)
        shape = rows.stop - rows.start, columns.stop - columns.start
        return self._buffers.mine[: shape[0] * shape[1]].reshape(shape, order=self._order)

    def _count(self, n_scores: int) -> None:
        self._n_scores += n_scores
        tried_enough = self._n_scores >= _TILES_BEFORE_GIVING_UP * self._tile_size
        if tried_enough and self._n_refined > _MOST_REFINED_SHARE * self._n_scores:
            self._has_given_up = True

    def _float_tile(self, rows: Any, columns: Any, buffer: Array | None = None) -> Tile:
        block = self._float_kernel.load_candidates(columns)
        return self._float_kernel.multiply(self._queries.part(rows), block, buffer)

    def _refine(self, band: slice, block: slice, rows: Any, columns: Any) -> Tile:
        """Part of a tile in floating point. ``rows`` and ``columns`` count from its corner."""
        tile = self._float_tile(_within(band, rows), _within(block, columns))
        self._n_refined += tile.values.size
        return tile


def _blocks_of_units(n: int, width: int, unit: int) -> list[slice]:
    """Near-equal slices of ``range(n)`` that start at multiples of ``unit``."""
    parts = blocks(ceil(n / unit), width // unit)
    return [slice(part.start * unit, min(part.stop * unit, n)) for part in parts]


def _aligned_empty(size: int, dtype: np.dtype) -> Array:
    """An array that starts on a cache line, where passes over it are faster."""
    spare = np.empty(size + _CACHE_LINE, dtype)
    start = -spare.ctypes.data % _CACHE_LINE // dtype.itemsize
    return spare[start : start + size]


def _within(span: slice, part: slice | Array) -> slice | Array:
    return span if isinstance(part, slice) else span.start + part
