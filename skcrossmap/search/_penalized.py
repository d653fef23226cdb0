"""Exact search by ``cos(x, z) - penalty(z)`` that skips most of the source-by-target product.

A target's penalty measures how close it is to all the sources, and can only grow as more sources
are counted. The sources near z therefore give a lower bound on its penalty, hence an upper bound
on its score. A target meets all the sources only if that bound keeps it among some query's best,
and its penalty is then remembered.
"""

from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

from .._utils.parallel import PortableLock, blocks, thread_map
from .._utils.progress import progress
from .._utils.rows import float_type
from .._utils.types import Array
from .._utils.validation import check_number
from ._candidates import EXTRA_ROUNDINGS, query_rows
from ._cells import Cell, make_cells
from ._index import Index
from ._kmeans import positions_by_label
from ._top_k import Hits, best_first

# What a bound has counted: the target's own cell, its nearest cells, or all the sources.
_OWN_CELL, _NEAR_CELLS, _EXACT = range(3)

# None of these changes a result. They were chosen by timing searches among word vectors.
_FEWEST_SOURCES_FOR_BOUNDS = 8192  # With fewer, bounds cost more than they save.
_NEAR_CELLS_PER_ROOT = 0.6  # The near cells number this times the square root of all cells.
_SHORTLIST_PER_HIT, _SHORTLIST_EXTRA = 4, 28
_SHORTLIST_GROWTH = 4  # for a query whose shortlist proved too short
_SHORTLIST_ENTRIES = 192  # A few queries get longer shortlists, up to this many entries in all.
_SMALL_BATCH = 40  # A pass over the sources settles this many in thrice the time of one.
_FEWEST_FOR_NEAR_CELLS = 300  # Reading the cells takes as long as settling this many exactly.
# These bound the memory in use at one time.
_ENTRIES_AT_ONCE = 2**22  # of shortlists
_NUMBERS_AT_ONCE = 2**24  # of gathered targets
_PROBES_AT_ONCE = 2**18  # pairs of a target and a cell
_TARGETS_AT_ONCE = 1024  # against one cell


class Penalty(Protocol):
    """A penalty that never falls when a source is added."""

    def exact(self, targets: Array, sources: Index) -> Array:
        """Each target's penalty."""

    def summarize(self, cosines: Array) -> Array:
        """What matters of each target's cosines with some sources, as a row of fixed width."""

    def lower_bound(self, summaries: Array) -> Array:
        """A bound from the summaries of disjoint sets of sources, laid side by side."""


class _Bounds(NamedTuple):
    """For each target, a lower bound on its penalty, and what that bound has counted."""

    values: Array
    levels: Array

    def copy(self) -> _Bounds:
        return _Bounds(self.values.copy(), self.levels.copy())


class PenalizedSearch:
    """The search, for unit sources and targets.

    Each call tightens its own copy of the bounds, and shares what it has learned when it ends.
    So threads never see each other's unfinished work.
    """

    def __init__(self, sources: Index, targets: Index, penalty: Penalty) -> None:
        self._sources, self._targets, self._penalty = sources, targets, penalty
        self._lock = PortableLock()
        self._shared: _Bounds | None = None
        self._cells: list[Cell] = []

    def search(self, vectors: object, k: int, k_plain: int = 0) -> tuple[Hits, Array]:
        """The best ``k`` by ``cos - penalty``, and each query's ``k_plain`` highest cosines."""
        check_number(k, "k", 1, whole=True)
        queries = query_rows(vectors, self._targets.candidates.shape[1])
        n_queries, n_targets = len(queries), len(self._targets)
        k, dtype = min(k, n_targets), float_type(self._targets.candidates)
        indices, scores = np.empty((n_queries, k), np.intp), np.empty((n_queries, k), dtype)
        cosines = np.empty((n_queries, min(k_plain, n_targets)), dtype)
        bounds = self._check_out()
        waiting, depth = np.arange(n_queries), _SHORTLIST_PER_HIT * k + _SHORTLIST_EXTRA
        depth = max(depth, _SHORTLIST_ENTRIES // max(n_queries, 1))
        while len(waiting):
            unsettled = []
            for part in blocks(len(waiting), _ENTRIES_AT_ONCE // depth):
                rows = waiting[part]
                is_exact = (bounds.levels == _EXACT).all()
                shortlist, plain = self._targets.search_penalized(
                    queries[rows], bounds.values, k if is_exact else depth, k_plain
                )
                if k_plain:
                    cosines[rows] = plain[1]
                indices[rows], scores[rows], is_sure = self._settle(
                    queries[rows], shortlist, k, bounds
                )
                unsettled.append(rows[~is_sure])
            waiting, depth, k_plain = np.concatenate(unsettled), _SHORTLIST_GROWTH * depth, 0
        self._check_in(bounds)
        return (indices, scores), cosines

    def _check_out(self) -> _Bounds:
        with self._lock:
            if self._shared is None:
                self._shared = self._first_bounds()
            return self._shared.copy()

    def _check_in(self, bounds: _Bounds) -> None:
        with self._lock:
            assert self._shared is not None
            tighter = np.flatnonzero(bounds.levels > self._shared.levels)
            self._shared.values[tighter] = bounds.values[tighter]
            self._shared.levels[tighter] = bounds.levels[tighter]

    def _first_bounds(self) -> _Bounds:
        sources, targets = self._sources.candidates, self._targets.candidates
        bounds = _Bounds(
            np.empty(len(targets), float_type(targets)), np.full(len(targets), _OWN_CELL, np.int8)
        )
        if len(sources) < _FEWEST_SOURCES_FOR_BOUNDS:
            self._make_exact(np.arange(len(targets)), bounds)
            return bounds
        self._cells = make_cells(sources, targets)
        self._centers = Index(np.stack([cell.center for cell in self._cells]), assume_unit=True)

        def bound_cell(cell: Cell) -> None:
            bounds.values[cell.targets] = self._bound(self._summarize(cell.targets, cell.sources))

        thread_map(bound_cell, [cell for cell in self._cells if len(cell.targets)])
        return bounds

    def _summarize(self, which: Array, source_rows: Array) -> Array:
        sources, targets = self._sources.candidates[source_rows], self._targets.candidates
        parts = blocks(len(which), _TARGETS_AT_ONCE)
        return np.concatenate(
            [self._penalty.summarize((sources @ targets[which[part]].T).T) for part in parts]
        )

    def _bound(self, summaries: Array) -> Array:
        """The penalty's bound, less all that rounding in the cosines could have added to it."""
        sources, targets = self._sources.candidates, self._targets.candidates
        eps = max(np.finfo(sources.dtype).eps, np.finfo(targets.dtype).eps)
        return self._penalty.lower_bound(summaries) - (targets.shape[1] + EXTRA_ROUNDINGS) * eps

    def _count_near_cells(self, which: Array, bounds: _Bounds) -> None:
        n_near = ceil(_NEAR_CELLS_PER_ROOT * len(self._cells) ** 0.5)
        for part in blocks(len(which), _PROBES_AT_ONCE // n_near):
            chosen = which[part]
            tighter = self._bound(self._summarize_near_cells(chosen, n_near))
            bounds.values[chosen] = np.maximum(bounds.values[chosen], tighter)
            bounds.levels[chosen] = _NEAR_CELLS

    def _summarize_near_cells(self, which: Array, n_near: int) -> Array:
        near = self._centers.search(self._targets.candidates[which], n_near)[0]
        by_cell = zip(positions_by_label(near, len(self._cells)), self._cells, strict=True)
        visits = [(positions, cell.sources) for positions, cell in by_cell if len(positions)]
        parts = thread_map(
            lambda visit: self._summarize(which[visit[0] // n_near], visit[1]), visits
        )
        summaries = np.empty((near.size, parts[0].shape[1]), parts[0].dtype)
        summaries[np.concatenate([positions for positions, _ in visits])] = np.concatenate(parts)
        return summaries.reshape(len(which), -1)

    def _make_exact(self, which: Array, bounds: _Bounds) -> None:
        targets = self._targets.candidates
        for part in blocks(len(which), _NUMBERS_AT_ONCE // targets.shape[1]):
            bounds.values[which[part]] = self._penalty.exact(targets[which[part]], self._sources)
        bounds.levels[which] = _EXACT

    def _settle(
        self, queries: Array, shortlist: Hits, k: int, bounds: _Bounds
    ) -> tuple[Array, Array, Array]:
        """Tighten bounds until the best ``k`` of each shortlist have exact penalties.

        Also returns whether each query is sure that no target off its shortlist does better.
        """
        listed, upper_bounds = shortlist
        indices, scores = listed[:, :k].copy(), upper_bounds[:, :k].copy()
        was_settled = (bounds.levels[indices] == _EXACT).all(axis=1)
        rows = np.flatnonzero(~was_settled)
        cosines = self._targets.score_pairs(queries[rows], listed[rows])
        with progress(desc="correcting for hubs", unit=" words") as bar:
            while len(rows):
                ranked, ranked_scores = best_first(
                    listed[rows], cosines - bounds.values[listed[rows]], listed.shape[1]
                )
                indices[rows], scores[rows] = ranked[:, :k], ranked_scores[:, :k]
                is_open = (bounds.levels[ranked[:, :k]] < _EXACT).any(axis=1)
                rows, cosines = rows[is_open], cosines[is_open]
                if len(rows):
                    bar.update(self._tighten(ranked[is_open], k, bounds))
        lists_everything = listed.shape[1] == len(self._targets)
        beats_the_rest = scores[:, -1] > upper_bounds[:, -1]
        return indices, scores, was_settled | lists_everything | beats_the_rest

    def _tighten(self, ranked: Array, k: int, bounds: _Bounds) -> int:
        """Do the cheapest useful work for ranked shortlists. Returns how many became exact."""
        levels = bounds.levels[ranked]
        leaders = np.unique(ranked[:, :k][levels[:, :k] < _EXACT])
        n_first = k + k // 2 + 2  # a few more than k, since most bounds will fall
        rough = np.unique(ranked[_contenders(levels >= _NEAR_CELLS, k, n_first)])
        if len(leaders) > _SMALL_BATCH and len(rough) > _FEWEST_FOR_NEAR_CELLS:
            self._count_near_cells(rough, bounds)
            return 0
        # A pass has room for some runners-up, which may be needed next. The best go first.
        runners_up = ranked.T[_contenders(levels == _EXACT, k, _SMALL_BATCH).T]
        chosen = np.union1d(leaders, runners_up[:_SMALL_BATCH])
        self._make_exact(chosen, bounds)
        return len(chosen)


def _contenders(is_known: Array, k: int, n_first: int) -> Array:
    """A mask of the entries that are not known, and rank above the k-th that is.

    In a row with fewer than k known entries, it marks the first ``n_first`` of the others.
    """
    n_known = np.cumsum(is_known, axis=1)
    has_enough = n_known[:, -1:] >= k
    return ~is_known & np.where(has_enough, n_known < k, np.cumsum(~is_known, axis=1) <= n_first)
