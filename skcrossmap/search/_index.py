"""The index: exact search among one set of candidates."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from .._utils.parallel import blocks
from .._utils.types import Array
from .._utils.validation import check_number, require_finite
from ._candidates import Candidates, Queries
from ._counting import count_at_least
from ._kernels import KernelChooser
from ._scan import Scan
from ._tile import Tile
from ._top_k import Hits, TopK, best_first

_HITS_PER_PASS = 2**20  # Queries go in batches, so that their shortlists take bounded memory.
# Under this many multiplications, scoring every pair is quicker than drawing up a shortlist.
_TINY_SEARCH, _PAIR_COST = 2**19, 100
# Finding copies takes as long as searching for about 60 queries, after half a millisecond's look.
_QUERIES_WORTH_FINDING_COPIES, _WORK_WORTH_FINDING_COPIES = 200, 2**31
_FEWEST_HITS_HELD = 32  # A shortlist takes about this much room even for k = 1.


class Index:
    """Exact nearest-neighbour search among candidates that are prepared once.

    A fast product draws up a shortlist that provably holds the best candidates, and those are
    scored in the candidates' own precision. So the answers do not depend on the kernel that the
    index picks, on the batch or on the device. Any number of threads may share one index.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_features) or Embeddings
        They are not copied, so do not change them while the index is in use. Scores are float32 if
        that type holds the candidates, and float64 otherwise.
    device : str or torch.device, optional
        A torch device on which to multiply, such as ``"cuda"``. It needs the extra ``gpu``.
    metric : {"cosine", "dot", "euclidean"}, default="cosine"
        The score. Euclidean scores are distances, so there the best is the smallest.
    assume_unit : bool, default=False
        ``True`` promises that each candidate has length one or zero, which saves a pass over them.
    cache : bool, default=True
        Whether to keep what a large search prepares, for the next: a byte for each number of the
        candidates, or their copy on the device. Nothing is ever kept of a memory map.

    Attributes
    ----------
    candidates : ndarray of shape (n_candidates, n_features)
    metric : str

    See Also
    --------
    nearest : One search by cosine, which keeps nothing.

    Examples
    --------
    >>> from skcrossmap.search import Index
    >>> candidates = [[0.0, 2.0], [3.0, 4.0], [5.0, 0.0]]
    >>> Index(candidates).search([[1.0, 0.0]], k=2)
    (array([[2, 1]]), array([[1. , 0.6]]))
    >>> Index(candidates, metric="euclidean").search([[0.0, 0.0]])
    (array([[0]]), array([[2.]]))
    """

    def __init__(
        self,
        candidates: object,
        device: Any = None,
        *,
        metric: str = "cosine",
        assume_unit: bool = False,
        cache: bool = True,
    ) -> None:
        self._candidates = Candidates(candidates, metric, assume_unit)
        self._kernels = KernelChooser(self._candidates, device, cache)

    @property
    def candidates(self) -> Array:
        """The candidates, as they were given."""
        return self._candidates.vectors

    @property
    def metric(self) -> str:
        """The name of the score."""
        return self._candidates.metric

    def __len__(self) -> int:
        return len(self._candidates)

    def search(self, queries: object, k: int = 1) -> Hits:
        """Find each query's ``k`` best candidates.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        k : int, default=1
            Capped at ``n_candidates``.

        Returns
        -------
        indices, scores : ndarray of shape (n_queries, k)
            Rows of the candidates and their scores, best first. Of equal scores the lower index
            comes first. A zero vector has cosine 0 with everything.
        """
        check_number(k, "k", 1, whole=True)
        checked, penalties = self._candidates.check_queries(queries), None
        if len(checked.vectors) * self.candidates.size > _WORK_WORTH_FINDING_COPIES:
            penalties = self._penalize_copies(checked, k)
        [(indices, scores)] = self._top_k(checked, [(k, penalties)])
        return indices, self._reported(scores)

    def search_penalized(
        self, queries: object, penalties: Array, k: int = 1, k_plain: int = 0
    ) -> tuple[Hits, Hits]:
        """Search by the score minus a penalty for each candidate, as hubness corrections do.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        penalties : array-like of shape (n_candidates,)
        k : int, default=1
        k_plain : int, default=0
            How many candidates to find by the plain score too, in the same pass.

        Returns
        -------
        penalized, plain : tuple of (indices, scores)
            As `search` returns them, with ``k`` and ``k_plain`` columns.
        """
        check_number(k, "k", 1, whole=True)
        check_number(k_plain, "k_plain", 0, whole=True)
        self._require_similarity("Penalties")
        penalties = self._one_number_each(penalties, "penalties", len(self))
        require_finite(penalties, "penalties")
        checked = self._candidates.check_queries(queries)
        if k_plain:
            plain, penalized = self._top_k(checked, [(k_plain, None), (k, penalties)])
            return penalized, plain
        [(indices, scores)] = self._top_k(checked, [(k, penalties)])
        return (indices, scores), (indices[:, :0], scores[:, :0])

    def search_both_ways(self, queries: object, k: int = 1) -> tuple[Hits, Hits]:
        """Find each query's best candidates and each candidate's best queries, in one pass.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        k : int, default=1
            Capped at the size of the side that is searched.

        Returns
        -------
        forward : tuple of two ndarrays of shape (n_queries, k)
            What `search` returns.
        backward : tuple of two ndarrays of shape (n_candidates, k)
            Rows of the queries and their scores, best first.
        """
        check_number(k, "k", 1, whole=True)
        checked = self._candidates.check_queries(queries)
        if not len(checked.vectors):
            raise ValueError("A search both ways needs at least one query.")
        scan = Scan(self._kernels.choose(checked, k), checked, tall=True)
        forward = self._selections(scan.bands, min(k, len(self)))
        backward = self._selections(scan.blocks, min(k, len(checked.vectors)))

        def visit(tile: Tile, band: int, block: int) -> None:
            forward[band].update(tile, scan.blocks[block].start)
            backward[block].update(tile.transposed(), scan.bands[band].start)

        def finish_band(band: int) -> Hits:
            return forward[band].finish(self._scorer(checked, scan.bands[band].start))

        def finish_block(block: int) -> Hits:
            score = self._scorer(checked, 0, scan.blocks[block].start)
            return backward[block].finish(lambda columns, rows: score(rows, columns))

        scan.run(visit)
        there = _stack(scan.map(finish_band, range(len(scan.bands))))
        back = _stack(scan.map(finish_block, range(len(scan.blocks))))
        return (there[0], self._reported(there[1])), (back[0], self._reported(back[1]))

    def score_pairs(self, queries: object, indices: Array) -> Array:
        """Score chosen candidates, to the last bit as `search` does.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        indices : array-like of shape (n_queries, n_chosen)
            Rows of the candidates, for each query.

        Returns
        -------
        scores : ndarray of shape (n_queries, n_chosen)
        """
        checked, indices = self._candidates.check_queries(queries), np.asarray(indices)
        if indices.ndim != 2 or len(indices) != len(checked.vectors):
            raise ValueError(f"indices must have a row for each query, got shape {indices.shape}.")
        if not indices.size:
            return np.empty(indices.shape, self._candidates.dtype)
        return self._reported(self._scorer(checked)(np.arange(len(indices))[:, None], indices))

    def count_at_least(
        self,
        queries: object,
        thresholds: Array,
        *,
        skip: Array | None = None,
        skip_pairs: tuple[Array, Array] | None = None,
    ) -> Array:
        """Count the candidates that score at least as well as a threshold, which gives ranks.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        thresholds : array-like of shape (n_queries,)
            Under the Euclidean metric, the greatest distances that count.
        skip : bool array of shape (n_candidates,), optional
            Candidates that never count.
        skip_pairs : tuple of two int arrays of shape (n_pairs,), optional
            Rows of the queries and of the candidates, pair by pair, that do not count.

        Returns
        -------
        counts : ndarray of shape (n_queries,)
        """
        checked = self._candidates.check_queries(queries)
        counts, lock = np.zeros(len(checked.vectors), np.int64), Lock()
        thresholds = self._one_number_each(thresholds, "thresholds", len(counts))
        if self.metric == "euclidean":
            thresholds = np.where(thresholds < 0, np.inf, -0.5 * thresholds**2)
        if not len(counts):
            return counts
        scan = Scan(self._kernels.choose(checked), checked)

        def visit(tile: Tile, band: int, block: int) -> None:
            rows, columns = scan.bands[band], scan.blocks[block]
            allowed = _allowed(rows, columns, skip, skip_pairs)
            score = self._scorer(checked, rows.start, columns.start)
            found = count_at_least(tile, thresholds[rows], allowed, score)
            with lock:
                counts[rows] += found

        scan.run(visit)
        return counts

    def log_sum_exp(self, queries: object, beta: float = 1.0) -> Array:
        """Compute ``log(sum(exp(beta * score)))`` over the candidates: a softmax's normaliser.

        Every score counts here, so all are computed in floating point.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features) or Embeddings
        beta : float, default=1.0
            The inverse temperature.

        Returns
        -------
        totals : float64 ndarray of shape (n_queries,)
        """
        check_number(beta, "beta", 0)
        self._require_similarity("Sums of exponentials")
        checked = self._candidates.check_queries(queries)
        if not len(checked.vectors):
            return np.empty(0)
        scaled = checked._replace(factors=checked.factors * float(beta))
        scan = Scan(self._kernels.choose_precise(), scaled)
        totals = np.empty((len(scan.blocks), len(checked.vectors)))

        def visit(tile: Tile, band: int, block: int) -> None:
            totals[block, scan.bands[band]] = tile.log_sum_exp()

        scan.run(visit)
        return np.logaddexp.reduce(totals, axis=0)

    def _top_k(self, queries: Queries, rankings: list[tuple[int, Array | None]]) -> list[Hits]:
        """The hits of each ``(k, penalties)``, from one pass. Only the last may have penalties."""
        n_queries = len(queries.vectors)
        rankings = [(min(k, len(self)), penalties) for k, penalties in rankings]
        if n_queries * len(self) * (self._candidates.n_features + _PAIR_COST) < _TINY_SEARCH:
            return [self._sort_all(queries, k, penalties) for k, penalties in rankings]
        deepest, dtype = max(k for k, _ in rankings), self._candidates.dtype
        hits = [
            (np.empty((n_queries, k), np.intp), np.empty((n_queries, k), dtype))
            for k, _ in rankings
        ]
        kernel = self._kernels.choose(queries, deepest)

        def search_batch(batch: slice) -> None:
            scan = Scan(kernel, queries.part(batch), by_columns=True)
            selections = [self._selections(scan.bands, k) for k, _ in rankings]

            def visit(tile: Tile, band: int, block: int) -> None:
                columns = scan.blocks[block]
                for (_, penalties), selection in zip(rankings, selections, strict=True):
                    if penalties is not None:
                        tile = tile.minus(penalties[columns])
                    selection[band].update(tile, columns.start)

            def finish(band: int) -> None:
                rows = scan.bands[band]
                for (_, penalties), selection, (indices, scores) in zip(
                    rankings, selections, hits, strict=True
                ):
                    score = self._scorer(queries, batch.start + rows.start, 0, penalties)
                    indices[batch][rows], scores[batch][rows] = selection[band].finish(score)

            scan.run(visit, finish)

        for batch in blocks(n_queries, _HITS_PER_PASS // max(deepest, _FEWEST_HITS_HELD)):
            search_batch(batch)
        return hits

    def _penalize_copies(self, queries: Queries, k: int) -> Array | None:
        """Penalties that keep surplus copies off the shortlists, where each would be scored."""
        if len(queries.vectors) < _QUERIES_WORTH_FINDING_COPIES:
            return None
        is_surplus = self._candidates.surplus_copies(k)
        if is_surplus is None:
            return None
        return np.where(is_surplus, self._candidates.score_range(queries), 0).astype(np.float32)

    def _sort_all(self, queries: Queries, k: int, penalties: Array | None) -> Hits:
        rows, columns = np.indices((len(queries.vectors), len(self)))
        scores = self._scorer(queries, penalties=penalties)(rows[:, :1], columns)
        return best_first(columns, scores, k)

    def _selections(self, spans: list[slice], k: int) -> list[TopK]:
        return [TopK(span.stop - span.start, k, self._candidates.dtype) for span in spans]

    def _scorer(
        self,
        queries: Queries,
        first_row: int = 0,
        first_column: int = 0,
        penalties: Array | None = None,
    ) -> Callable[[Array, Array], Array]:
        """The exact scores, as a function of rows and columns that count from a tile's corner."""

        def score(rows: Array, columns: Array) -> Array:
            rows, columns = first_row + rows, first_column + columns
            scores = self._candidates.exact_scores(queries.vectors, rows, columns)
            return scores if penalties is None else scores - penalties[columns]

        return score

    def _reported(self, scores: Array) -> Array:
        """Scores as the user sees them: inside, a distance d ranks as -d^2 / 2."""
        return np.sqrt(np.abs(2 * scores)) if self.metric == "euclidean" else scores

    def _require_similarity(self, what: str) -> None:
        if self.metric == "euclidean":
            raise ValueError(f"{what} need the metric 'cosine' or 'dot', not distances.")

    def _one_number_each(self, values: object, name: str, length: int) -> Array:
        numbers = np.asarray(values, self._candidates.dtype)
        if numbers.shape != (length,):
            raise ValueError(f"{name} must have shape ({length},), got {numbers.shape}.")
        return numbers


def _stack(parts: list[Hits]) -> Hits:
    indices, scores = zip(*parts, strict=True)
    return np.concatenate(indices), np.concatenate(scores)


def _allowed(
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


def nearest(queries: object, candidates: object, k: int = 1, *, device: Any = None) -> Hits:
    """Find each query's ``k`` nearest candidates by cosine, exactly and in bounded memory.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features) or Embeddings
    candidates : array-like of shape (n_candidates, n_features) or Embeddings
        Read a block at a time, so a memory map is never copied.
    k : int, default=1
        Capped at ``n_candidates``.
    device : str or torch.device, optional
        A torch device on which to multiply.

    Returns
    -------
    indices, scores : ndarray of shape (n_queries, k)
        Rows of ``candidates`` and their cosines, best first. Of equal scores the lower
        index comes first. A zero vector has cosine 0 with everything.

    See Also
    --------
    Index : For several searches among the same candidates, or another metric.

    Examples
    --------
    >>> from skcrossmap.search import nearest
    >>> nearest([[1.0, 0.0]], [[0.0, 2.0], [3.0, 4.0], [5.0, 0.0]], k=2)
    (array([[2, 1]]), array([[1. , 0.6]]))
    """
    return Index(candidates, device, cache=False).search(queries, k)
