"""What a `Reranker` learns, and the search that applies it."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np

from .._embeddings import Embeddings
from .._unwrap import MapperView
from .._utils.parallel import blocks
from .._utils.progress import progress
from .._utils.types import Array
from ._candidates import CandidateFinder, Candidates, Vocabularies
from ._confidence import Calibration
from ._features import csls_logits, describe
from ._lexicon import Lexicon
from ._network import Network

_BLOCK_WORDS = 2048  # Words at a time, whose features and hidden units take about 100 MB.


@dataclass(frozen=True)
class RankingModel:
    """Everything that a reranker learns beside its map.

    Attributes
    ----------
    n_nearest : int
        How many nearest targets are candidates.
    lexicon : Lexicon
    network : Network or None
        None if it did not beat CSLS on held-out words. CSLS then gives the order.
    calibration, csls_calibration : Calibration
        For the scores of the network, and for those of CSLS.
    """

    n_nearest: int
    lexicon: Lexicon
    network: Network | None
    calibration: Calibration
    csls_calibration: Calibration


class RerankingRetriever:
    """Ranks target words by their probability. The spaces are mapped by the first search."""

    def __init__(
        self,
        mapper: MapperView,
        source: Embeddings,
        target: Embeddings,
        model: RankingModel,
        device: Any,
    ) -> None:
        self.mapper, self.source, self.target = mapper, source, target
        self.model, self.device = model, device
        self._lock = Lock()
        self._finder: CandidateFinder | None = None

    def search_words(self, rows: Array, k: int) -> tuple[Array, Array]:
        """The best ``k`` target rows for each of these source rows, and their probabilities."""
        parts = progress(blocks(len(rows), _BLOCK_WORDS), desc="reranking")
        return _stack([self._rank_words(rows[part], k) for part in parts])

    def search_vectors(self, X: Array, k: int) -> tuple[Array, Array]:
        """The same for raw source vectors. They have no spelling or frequency, so CSLS decides."""
        return _stack([self._rank_vectors(X[part], k) for part in blocks(len(X), _BLOCK_WORDS)])

    def _rank_words(self, rows: Array, k: int) -> tuple[Array, Array]:
        finder, model = self._prepared_finder(), self.model
        spellings = finder.words.source_spellings[rows]
        candidates = finder.for_words(rows, model.lexicon.respell(spellings), k)
        if model.network is None:
            scores, calibration = csls_logits(candidates), model.csls_calibration
        else:
            features = describe(rows, candidates, finder.words, model.lexicon)
            scores, calibration = model.network.score(features, candidates.valid), model.calibration
        identical = spellings[:, None] == finder.words.target_spellings[candidates.rows]
        return _best(candidates, *calibration.rank(scores, rows + 1, identical), k)

    def _rank_vectors(self, X: Array, k: int) -> tuple[Array, Array]:
        candidates = self._prepared_finder().for_vectors(X, k)
        calibration = self.model.csls_calibration
        ranks = np.full(len(X), min(calibration.band_end, len(self.source.words) / 2))
        identical = np.zeros_like(candidates.valid)
        return _best(candidates, *calibration.rank(csls_logits(candidates), ranks, identical), k)

    def _prepared_finder(self) -> CandidateFinder:
        with self._lock:
            if self._finder is None:
                words = Vocabularies(self.source, self.target)
                self._finder = CandidateFinder(
                    self.mapper, words, self.model.n_nearest, self.device
                )
            return self._finder


def _best(
    candidates: Candidates, order: Array, probabilities: Array, k: int
) -> tuple[Array, Array]:
    """The first ``k`` in order. If candidates run out, neighbours follow at probability zero."""
    k = min(k, candidates.neighbors.shape[1])
    ordered = np.take_along_axis(candidates.rows, order, axis=1)
    n_valid = candidates.valid.sum(axis=1)
    if k <= n_valid.min():
        return ordered[:, :k], probabilities[:, :k]
    rows, scores = np.empty((len(order), k), np.intp), np.zeros((len(order), k))
    for word, n in enumerate(np.minimum(n_valid, k)):
        neighbors = candidates.neighbors[word]
        rest = neighbors[~np.isin(neighbors, ordered[word, :n])]
        rows[word] = np.concatenate([ordered[word, :n], rest[: k - n]])
        scores[word, :n] = probabilities[word, :n]
    return rows, scores


def _stack(results: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    rows, scores = zip(*results, strict=True)
    return np.vstack(rows), np.vstack(scores)
