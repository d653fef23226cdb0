"""Exact hubness-corrected search that skips most of the source-by-target product.

Both corrections rank a target z by ``cos(x, z) - penalty(z)``, and both penalties can only grow
as more sources are counted. The sources near z therefore give a lower bound on its penalty,
hence an upper bound on its score. A target meets all the sources only when that bound keeps it
among some query's best, and its penalty is then remembered.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .._utils.inputs import as_rows
from .._utils.parallel import blocks, thread_map
from .._utils.progress import progress
from .._utils.rows import unit
from .._utils.types import Array
from .._utils.validation import check_number
from ._engine import Leaders, best_of, scan, top_k, unit_queries
from ._index import Hits, Index

_CELL_SIZE = 512  # sources a cell, on average
_FEWEST_CELLS = 16  # with fewer, bounds cost more than they save
_FULL_BATCH = 24  # targets that one pass over the sources settles at little extra cost
_ROUGH, _CLOSE, _EXACT = range(3)


class _PenalisedSearch(ABC):
    def __init__(self, sources: object, targets: object, copy: bool, device: Any) -> None:
        self.sources, self.targets = as_rows(sources, "sources"), as_rows(targets, "targets")
        if self.sources.shape[1] != self.targets.shape[1]:
            raise ValueError(
                f"The sources have {self.sources.shape[1]} dimensions and the targets "
                f"{self.targets.shape[1]}: map both into one space first."
            )
        if copy:
            self.sources, self.targets = (
                unit(self.sources, "sources"),
                unit(self.targets, "targets"),
            )
        self.source_index = Index(self.sources, device, assume_unit=True)
        self.target_index = Index(self.targets, device, assume_unit=True)
        self._prepared = False

    def _prepare(self) -> None:
        if self._prepared:
            return
        self._prepared = True
        self._penalty = np.empty(len(self.targets), self.targets.dtype)
        self._level = np.full(len(self.targets), _EXACT, np.int8)
        everything = np.arange(len(self.targets))
        if len(self.sources) < _FEWEST_CELLS * _CELL_SIZE:
            self._tighten(everything, _EXACT)
        else:
            self._make_cells()
            self._tighten(everything, _ROUGH)

    @abstractmethod
    def _evidence(self, targets: Array, sources: Array) -> Array:
        """What ``sources`` add to each target's penalty, as a row of fixed width."""

    @abstractmethod
    def _combine(self, evidence: Array) -> Array:
        """The penalties from the evidence of disjoint sets of sources, laid side by side."""

    def _make_cells(self) -> None:
        """Group the sources around evenly spaced ones, moved once to their cell's mean."""
        n_cells = min(len(self.sources) // _CELL_SIZE, 1024)
        sample = np.ascontiguousarray(self.sources[:: len(self.sources) // (64 * n_cells)])
        centres = sample[:: len(sample) // n_cells].copy()
        members = _group(top_k(sample, centres, 1)[0], len(centres))
        self._centres = unit(np.stack([sample[rows].sum(axis=0) for rows in members]))
        self._cells = _group(top_k(self.sources, self._centres, 1)[0], len(centres))

    def _tighten(self, which: Array, level: int) -> None:
        """Bring the penalties of the targets ``which`` to ``level``."""
        n_probes = 1 if level != _CLOSE else max(len(self._cells) // 24, 2)
        for part in blocks(len(which), 2**18 // n_probes):
            chosen = which[part]
            if level == _EXACT:
                evidence = self._evidence(self.targets[chosen], self.sources)
            else:
                evidence = self._probe(chosen, n_probes)
            self._penalty[chosen] = self._combine(evidence)
            self._level[chosen] = level

    def _probe(self, which: Array, n_probes: int) -> Array:
        """The evidence of each target's ``n_probes`` nearest cells."""
        probes = np.vstack(
            thread_map(
                lambda part: top_k(self.targets[which[part]], self._centres, n_probes)[0],
                blocks(len(which), 4096),
            )
        )
        nothing = self._evidence(self.targets[:1], self.sources[:0])
        evidence = np.repeat(nothing, probes.size, axis=0)
        visitors = _group(probes, len(self._cells))

        def visit(cell: int) -> None:
            slots = visitors[cell]
            targets = self.targets[which[slots // n_probes]]
            evidence[slots] = self._evidence(targets, self.sources[self._cells[cell]])

        thread_map(visit, [cell for cell, slots in enumerate(visitors) if len(slots)])
        return evidence.reshape(len(which), -1)

    def _search(self, queries: Array, k: int, plain: Leaders | None = None) -> tuple[Array, Array]:
        """The best ``k`` by ``cos - penalty``. ``plain`` collects the cosines on the way."""
        self._prepare()
        k = min(k, len(self.targets))
        indices = np.empty((len(queries), k), np.intp)
        scores = np.empty((len(queries), k), queries.dtype)
        waiting, depth = np.arange(len(queries)), 4 * k + 28
        while len(waiting):
            depth = min(depth, len(self.targets))
            unsure = []
            for part in blocks(len(waiting), 2**22 // depth):
                rows = waiting[part]
                found = self._shortlist(queries[rows], depth, plain, part.start)
                indices[rows], scores[rows], sure = self._settle(found, k)
                unsure.append(rows[~sure])
            waiting, depth, plain = np.concatenate(unsure), 4 * depth, None
        return indices, scores

    def _shortlist(self, queries: Array, depth: int, plain: Leaders | None, start: int) -> Leaders:
        found = Leaders(len(queries), depth, queries.dtype)

        def visit(tile: Array, rows: slice, columns: slice) -> None:
            if plain is not None:
                plain.offer(tile, slice(start + rows.start, start + rows.stop), columns)
            tile -= self._penalty[columns]
            found.offer(tile, rows, columns)

        scan(queries, self.targets, visit)
        return found

    def _settle(self, found: Leaders, k: int) -> tuple[Array, Array, Array]:
        """Tighten bounds until each shortlist's best ``k`` are exact.

        Also returns which queries are sure that no target off their list can do better.
        """
        fresh = (self._level[found.indices[:, :k]] == _EXACT).all(axis=1)
        assumed = self._penalty[found.indices]
        indices, scores = found.indices[:, :k].copy(), found.scores[:, :k].copy()
        rows = np.flatnonzero(~fresh)
        with progress(desc="correcting for hubs", unit=" words") as bar:
            while len(rows):
                names = found.indices[rows]
                bounds = found.scores[rows] + (assumed[rows] - self._penalty[names])
                order = np.lexsort((names, -bounds))
                names = np.take_along_axis(names, order, 1)
                indices[rows] = names[:, :k]
                scores[rows] = np.take_along_axis(bounds, order[:, :k], 1)
                open_ = (self._level[names[:, :k]] < _EXACT).any(axis=1)
                rows = rows[open_]
                bar.update(self._advance(names[open_], k))
        complete = found.k == len(self.targets)
        return indices, scores, fresh | complete | (scores[:, -1] > found.scores[:, -1])

    def _advance(self, names: Array, k: int) -> int:
        """Do the cheapest useful work for shortlists sorted by bound; count the exact ones."""
        leading = np.unique(names[:, :k])
        leading = leading[self._level[leading] < _EXACT]
        if len(leading) > 4 * _FULL_BATCH:
            if (self._level[leading] == _ROUGH).mean() > 0.05:
                near = np.unique(names[:, : k + k // 2 + 2])
                self._tighten(near[self._level[near] == _ROUGH], _CLOSE)
                return 0
        else:
            runners_up = names[:, k:].T.ravel()
            spare = max(_FULL_BATCH - len(leading), len(leading))
            leading = np.union1d(leading, runners_up[self._level[runners_up] < _EXACT][:spare])
        self._tighten(leading, _EXACT)
        return len(leading)


def _group(labels: Array, n_labels: int) -> list[Array]:
    """The flat positions of each label."""
    order = np.argsort(labels, axis=None, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels.ravel(), minlength=n_labels))[:-1])


class CSLS(_PenalisedSearch):
    """Exact search by ``2 cos(x, z) - r(x) - r(z)`` (Conneau et al. 2018).

    ``r`` is a vector's mean cosine to its ``n_neighbors`` nearest vectors of the other side.
    Keep the object between searches: it remembers the ``r(z)`` that it has worked out.

    Parameters
    ----------
    sources : array-like of shape (n_sources, n_features)
        All the mapped source vectors.
    targets : array-like of shape (n_targets, n_features)
        The candidates, in the same space.
    n_neighbors : int, default=10
    copy : bool, default=True
        ``False`` promises float rows of length one, which are then used without a copy.

    Examples
    --------
    >>> from skcrossmap.search import CSLS, nearest
    >>> sources, targets = [[1, 0], [3, 2], [1, 1]], [[3, 2], [4, -3]]
    >>> nearest([[1, 0]], targets)[0]  # the first target is close to every source
    array([[0]])
    >>> CSLS(sources, targets).search([[1, 0]])[0]
    array([[1]])
    """

    def __init__(
        self,
        sources: object,
        targets: object,
        *,
        n_neighbors: int = 10,
        copy: bool = True,
        device: Any = None,
    ) -> None:
        check_number(n_neighbors, "n_neighbors", 1, whole=True)
        self.n_neighbors = n_neighbors
        super().__init__(sources, targets, copy, device)

    def search(self, queries: object, k: int = 1) -> tuple[Array, Array]:
        """Return ``(indices, scores)`` of each query's ``k`` best targets, as ``nearest`` does."""
        rows = unit_queries(queries, self.targets, k)
        plain = Leaders(len(rows), min(self.n_neighbors, len(self.targets)), rows.dtype)
        indices, scores = self._search(rows, k, plain)
        return indices, 2 * scores - plain.scores.mean(axis=1, keepdims=True)

    def query_penalties(self, queries: object) -> Array:
        """``r(x)``: each query's mean cosine to its nearest targets."""
        return self.target_index.search(queries, self.n_neighbors)[1].mean(axis=1)

    def target_penalties(self, indices: Array) -> Array:
        """``r(z)`` of the targets ``indices``, in the shape of ``indices``."""
        self._prepare()
        wanted = np.unique(indices)
        self._tighten(wanted[self._level[wanted] < _EXACT], _EXACT)
        return 2 * self._penalty[indices]

    def match_both_ways(self) -> tuple[Hits, Hits]:
        """Rank each vector's ``n_neighbors`` nearest of the other side by their exact CSLS."""
        (forward, there), (backward, back) = self.target_index.search_both_ways(
            self.sources, self.n_neighbors
        )
        of_sources, of_targets = there.mean(axis=1), back.mean(axis=1)
        there = 2 * there - of_sources[:, None] - of_targets[forward]
        back = 2 * back - of_targets[:, None] - of_sources[backward]
        return best_of(forward, there, self.n_neighbors), best_of(backward, back, self.n_neighbors)

    def _evidence(self, targets: Array, sources: Array) -> Array:
        width = min(self.n_neighbors, len(self.sources))
        cosines = np.full((len(targets), width), -1, targets.dtype)
        if len(sources):
            cosines[:, : len(sources)] = top_k(targets, sources, width)[1]
        return cosines

    def _combine(self, evidence: Array) -> Array:
        width = min(self.n_neighbors, len(self.sources))
        return np.sort(evidence, axis=1)[:, -width:].mean(axis=1) / 2


class InvertedSoftmax(_PenalisedSearch):
    """Exact search by ``exp(beta cos(x, z))`` over its sum on all sources (Smith et al. 2017).

    Scores are the logarithm of that ratio, which cannot overflow.

    Parameters
    ----------
    sources : array-like of shape (n_sources, n_features)
        All the mapped source vectors.
    targets : array-like of shape (n_targets, n_features)
        The candidates, in the same space.
    beta : float, default=30.0
        The inverse temperature. The lower it is, the looser the bounds and the slower the search.
    copy : bool, default=True
        ``False`` promises float rows of length one, which are then used without a copy.
    """

    def __init__(
        self,
        sources: object,
        targets: object,
        *,
        beta: float = 30.0,
        copy: bool = True,
        device: Any = None,
    ) -> None:
        check_number(beta, "beta", 0.01)
        self.beta = beta
        super().__init__(sources, targets, copy, device)

    def search(self, queries: object, k: int = 1) -> tuple[Array, Array]:
        """Return ``(indices, scores)`` of each query's ``k`` best targets, as ``nearest`` does."""
        indices, scores = self._search(unit_queries(queries, self.targets, k), k)
        return indices, self.beta * scores

    def _evidence(self, targets: Array, sources: Array) -> Array:
        total = np.full((len(targets), 1), -np.inf)

        def visit(tile: Array, rows: slice, columns: slice) -> None:
            peak = tile.max(axis=1, keepdims=True)
            tile -= peak
            mass = np.exp(tile, out=tile).sum(axis=1, keepdims=True)
            total[rows] = np.logaddexp(total[rows], peak + np.log(mass))

        if len(sources):
            scan(targets * float(self.beta), sources, visit)
        return total

    def _combine(self, evidence: Array) -> Array:
        return np.logaddexp.reduce(evidence, axis=1) / self.beta
