"""What an index does in one pass over the product: select, select both ways, count or sum.

Arguments are checked already, and scores are as `Candidates` defines them.
"""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from .._utils.parallel import blocks
from .._utils.types import Array
from ._candidates import Candidates, Queries
from ._counting import allowed_entries, count_in_tile
from ._kernels import FloatKernel, Kernel
from ._scan import Scan
from ._tile import Tile
from ._top_k import Hits, TopK, best_first

_HITS_PER_PASS = 2**20  # Queries go in batches, so that their shortlists take bounded memory.
_FEWEST_HITS_HELD = 32  # A shortlist takes about this much room even for k = 1.
# By timing: under this many multiplications, scoring every pair is quicker than a shortlist.
_TINY_SEARCH = 2**19
_PAIR_COST = 100  # of scoring and sorting one pair, beyond its multiplications
_DEEP_SHARE = 0.002  # of the candidates. Several times as many then lie within the error.
_MOSTLY_DEEP = 0.5  # With fewer queries left, rounding the candidates would not repay.


class Ranking(NamedTuple):
    """A request for the ``k`` best candidates, by their scores less any ``penalties``."""

    k: int
    penalties: Array | None = None


def top_k(kernel: Kernel, queries: Queries, rankings: list[Ranking]) -> list[Hits]:
    """The hits of each ranking. Only the last may have penalties, since they change the tiles."""
    candidates, n_queries = kernel.candidates, len(queries.vectors)
    rankings = [Ranking(min(k, len(candidates)), penalties) for k, penalties in rankings]
    if n_queries * len(candidates) * (candidates.n_features + _PAIR_COST) < _TINY_SEARCH:
        return [_sort_all(candidates, queries, ranking) for ranking in rankings]
    batch_size = _HITS_PER_PASS // max(_FEWEST_HITS_HELD, *(ranking.k for ranking in rankings))
    batches = [_select(kernel, queries.part(b), rankings) for b in blocks(n_queries, batch_size)]
    return [_stack(list(parts)) for parts in zip(*batches, strict=True)]


def _sort_all(candidates: Candidates, queries: Queries, ranking: Ranking) -> Hits:
    rows, columns = np.indices((len(queries.vectors), len(candidates)))
    scores = _scorer(candidates, queries, penalties=ranking.penalties)(rows[:, :1], columns)
    return best_first(columns, scores, ranking.k)


def _select(kernel: Kernel, queries: Queries, rankings: list[Ranking]) -> list[Hits]:
    candidates, scan = kernel.candidates, Scan(kernel, queries, by_columns=True)
    selections = [_selections(scan.bands, ranking.k, candidates) for ranking in rankings]
    found: dict[int, list[Hits]] = {}

    def visit(tile: Tile, band: int, block: int) -> None:
        columns = scan.blocks[block]
        for ranking, selection in zip(rankings, selections, strict=True):
            if ranking.penalties is not None:
                tile = tile.minus(ranking.penalties[columns])
            selection[band].update(tile, columns.start)

    def finish(band: int) -> None:
        first_row = scan.bands[band].start
        found[band] = [
            selection[band].finish(_scorer(candidates, queries, first_row, 0, ranking.penalties))
            for ranking, selection in zip(rankings, selections, strict=True)
        ]

    scan.run(visit, finish)
    by_band = [found[band] for band in sorted(found)]
    return [_stack(list(parts)) for parts in zip(*by_band, strict=True)]


def top_k_both_ways(kernel: Kernel, queries: Queries, k: int) -> tuple[Hits, Hits]:
    """The hits of each query among the candidates, and of each candidate among the queries."""
    candidates, scan = kernel.candidates, Scan(kernel, queries, tall=True)
    forward = _selections(scan.bands, min(k, len(candidates)), candidates)
    backward = _selections(scan.blocks, min(k, len(queries.vectors)), candidates)

    def visit(tile: Tile, band: int, block: int) -> None:
        forward[band].update(tile, scan.blocks[block].start)
        backward[block].update(tile.transposed(), scan.bands[band].start)

    def finish_band(band: int) -> Hits:
        return forward[band].finish(_scorer(candidates, queries, scan.bands[band].start))

    def finish_block(block: int) -> Hits:
        score = _scorer(candidates, queries, 0, scan.blocks[block].start)
        return backward[block].finish(lambda columns, rows: score(rows, columns))

    scan.run(visit)
    jobs = [partial(finish_block, block) for block in range(len(backward))]
    jobs += [partial(finish_band, band) for band in range(len(forward))]
    hits = scan.map(lambda job: job(), jobs)
    return _stack(hits[len(backward) :]), _stack(hits[: len(backward)])


def count_at_least(
    kernel: Kernel,
    precise: Kernel,
    queries: Queries,
    thresholds: Array,
    skip: Array | None,
    skip_pairs: tuple[Array, Array] | None,
) -> Array:
    """For each query, how many candidates that are not skipped reach its threshold.

    A threshold that lies deep among the candidates has too many of them within a coarse kernel's
    error. Such queries are told by a sample, and go to the ``precise`` kernel at once.
    """
    if not kernel.is_coarse:
        return _count(kernel, queries, thresholds, skip, skip_pairs)
    sampler, sample_rows = FloatKernel(kernel.candidates), kernel.candidates.sample_rows
    sample, is_deep = sampler.load_candidates(sample_rows), np.empty(len(thresholds), bool)
    for part in blocks(len(thresholds), _HITS_PER_PASS // len(sample[0])):
        ahead = sampler.multiply(queries.part(part), sample, None).values >= thresholds[part, None]
        is_deep[part] = ahead.mean(axis=1) > _DEEP_SHARE

    counts = np.empty(len(thresholds), np.int64)
    if is_deep.mean() > _MOSTLY_DEEP:
        is_deep[:] = True
    for chosen, is_mine in (kernel, ~is_deep), (precise, is_deep):
        rows, pairs = np.flatnonzero(is_mine), None
        if skip_pairs is not None:
            mine = is_mine[skip_pairs[0]]
            pairs = np.searchsorted(rows, skip_pairs[0][mine]), skip_pairs[1][mine]
        if len(rows):
            counts[rows] = _count(chosen, queries.part(rows), thresholds[rows], skip, pairs)
    return counts


def _count(
    kernel: Kernel,
    queries: Queries,
    thresholds: Array,
    skip: Array | None,
    skip_pairs: tuple[Array, Array] | None,
) -> Array:
    counts, lock, scan = np.zeros(len(thresholds), np.int64), Lock(), Scan(kernel, queries)

    def visit(tile: Tile, band: int, block: int) -> None:
        rows, columns = scan.bands[band], scan.blocks[block]
        allowed = allowed_entries(rows, columns, skip, skip_pairs)
        score = _scorer(kernel.candidates, queries, rows.start, columns.start)
        found = count_in_tile(tile, thresholds[rows], allowed, score)
        with lock:
            counts[rows] += found

    scan.run(visit)
    return counts


def log_sum_exp(kernel: Kernel, queries: Queries, beta: float) -> Array:
    """For each query, ``log(sum(exp(beta * score)))``. The kernel must not be coarse."""
    scan = Scan(kernel, queries._replace(factors=queries.factors * beta))
    totals = np.empty((len(scan.blocks), len(queries.vectors)))

    def visit(tile: Tile, band: int, block: int) -> None:
        totals[block, scan.bands[band]] = tile.log_sum_exp()

    scan.run(visit)
    return np.logaddexp.reduce(totals, axis=0)


def _selections(spans: list[slice], k: int, candidates: Candidates) -> list[TopK]:
    return [TopK(span.stop - span.start, k, candidates.dtype) for span in spans]


def _scorer(
    candidates: Candidates,
    queries: Queries,
    first_row: int = 0,
    first_column: int = 0,
    penalties: Array | None = None,
) -> Callable[[Array, Array], Array]:
    """The exact scores, as a function of rows and columns that count from a tile's corner."""

    def score(rows: Array, columns: Array) -> Array:
        rows, columns = first_row + rows, first_column + columns
        scores = candidates.exact_scores(queries.vectors, rows, columns)
        return scores if penalties is None else scores - penalties[columns]

    return score


def _stack(parts: list[Hits]) -> Hits:
    indices, scores = zip(*parts, strict=True)
    return np.concatenate(indices), np.concatenate(scores)
