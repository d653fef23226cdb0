"""Translate words through a fitted mapper, and score the result against a dictionary."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, overload

import numpy as np

from ._dictionary import Dictionary
from ._embeddings import Embeddings
from ._unwrap import as_mapper
from ._utils.diagnosis import warn_if_chance, warn_if_trained_on
from ._utils.hashing import fingerprints
from ._utils.inputs import as_rows
from ._utils.reports import Report, Table, percent
from ._utils.rows import normalize_in_place
from ._utils.types import Array
from ._utils.validation import check_depths, check_number
from .exceptions import CrossMapWarning, UnknownWordError
from .search import CSLS, InvertedSoftmax
from .search._engine import top_k

Translations = list[tuple[str, float]]
RETRIEVALS = ("csls", "nn", "inverted_softmax")


@dataclass(frozen=True, repr=False, eq=False)
class TranslationReport(Report):
    """The accuracy of a `Translator` on a dictionary. All shares are fractions.

    Attributes
    ----------
    precision_at : dict of int to float
        For each k, the share of covered words with a translation among their best k.
    mrr : float
        The mean reciprocal rank, cut at the largest k.
    coverage : float
        The share of source words that have a vector, and a translation with one.
    n_words : int
        The number of covered words.
    uncovered : list of str
        The other source words.
    retrieval : str
    """

    precision_at: dict[int, float]
    mrr: float
    coverage: float
    n_words: int
    uncovered: list[str]
    retrieval: str

    def _table(self) -> Table:
        return [
            *((f"P@{k}", percent(share)) for k, share in self.precision_at.items()),
            ("MRR", percent(self.mrr)),
            ("coverage", percent(self.coverage)),
            ("words", str(self.n_words)),
            ("retrieval", self.retrieval),
        ]


class Translator:
    """Words in, words out: a fitted mapper between two vocabularies.

    The spaces are mapped on first use and kept, so reuse one translator for many words.

    Parameters
    ----------
    mapper : estimator
        A fitted mapper, a Pipeline that ends in one, or a fitted search over either.
    source, target : Embeddings
        The raw vectors of the two sides.
    retrieval : {"csls", "nn", "inverted_softmax"}, default="csls"
        ``"nn"`` ranks by cosine. The others correct for hubs: see `skcrossmap.search`.
    n_neighbors : int, default=10
        The neighbourhood of CSLS.
    beta : float, default=30.0
        The inverse temperature of the inverted softmax.

    Examples
    --------
    >>> from skcrossmap import MultiStepMapper, Translator
    >>> from skcrossmap.datasets import load_sample
    >>> en, de, train, test = load_sample()
    >>> mapper = MultiStepMapper().fit(*train.vectors(en, de), source_space=en, target_space=de)
    >>> Translator(mapper, en, de).translate("dog", k=1)
    [('hund', 0...)]
    """

    def __init__(
        self,
        mapper: Any,
        source: Embeddings,
        target: Embeddings,
        retrieval: str = "csls",
        *,
        n_neighbors: int = 10,
        beta: float = 30.0,
    ) -> None:
        if retrieval not in RETRIEVALS:
            raise ValueError(f"retrieval must be one of {RETRIEVALS}, got {retrieval!r}.")
        self._last = as_mapper(mapper)
        for side, space, width in (
            ("source", source, getattr(mapper, "n_features_in_", None)),
            ("target", target, self._last.n_target_features),
        ):
            if not isinstance(space, Embeddings):
                raise TypeError(f"{side} must be Embeddings, got {type(space).__name__}.")
            if width not in (None, space.vectors.shape[1]):
                raise ValueError(
                    f"The {side} vectors have {space.vectors.shape[1]} dimensions, but the map was "
                    f"fitted on {width}: give the spaces that it was fitted on, source first."
                )
        self.mapper, self.source, self.target = mapper, source, target
        self.retrieval, self.n_neighbors, self.beta = retrieval, n_neighbors, beta

    @overload
    def translate(self, words: str, k: int = 5) -> Translations: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, words: Iterable[str], k: int = 5) -> list[Translations]: ...
    def translate(self, words: Any, k: int = 5) -> Any:
        """The ``k`` best ``(word, score)`` for a word, or a list of those for many words.

        A word is looked up as written, then ignoring case. One unknown word raises
        `UnknownWordError`; in a list it gets no translations, and a warning.
        """
        if isinstance(words, str):
            return self.translate_vectors(self.source.vectors[[self.source.index(words)]], k)[0]
        words = list(words)
        rows = self.source.lookup(words)
        known, position = np.unique(rows[rows >= 0], return_inverse=True)
        if len(position) < len(words):
            self._warn_unknown([word for word, row in zip(words, rows, strict=True) if row < 0])
        found = self.translate_vectors(self.source.vectors[known], k) if len(known) else []
        places = iter(position)
        return [list(found[next(places)]) if row >= 0 else [] for row in rows]

    def translate_vectors(self, X: Any, k: int = 5) -> list[Translations]:
        """Translate raw source vectors, which need not be in the vocabulary."""
        indices, scores = self._search(as_rows(X, "X"), k)
        names = self.target.words
        return [
            [(names[index], score) for index, score in zip(*row, strict=True)]
            for row in zip(indices.tolist(), scores.tolist(), strict=True)
        ]

    def evaluate(
        self, dictionary: Dictionary, k: int | Iterable[int] = (1, 5, 10)
    ) -> TranslationReport:
        """Score each distinct source word of ``dictionary``; any of its translations counts."""
        if not isinstance(dictionary, Dictionary):
            raise TypeError(
                f"evaluate takes a Dictionary, got {type(dictionary).__name__}. Pass "
                "Dictionary(pairs), or read a file with skcrossmap.io.load_dictionary."
            )
        depths = check_depths(k)
        dictionary.check_coverage(self.source, self.target)
        rows, golds = dictionary.indices(self.source, self.target)
        queries, query = np.unique(rows, return_inverse=True)
        found = self._search(self.source.vectors[queries], depths[-1])[0]
        hit = found[query] == golds[:, None]
        ranks = np.full(len(queries), np.inf)
        np.minimum.at(ranks, query, np.where(hit.any(axis=1), hit.argmax(axis=1) + 1, np.inf))

        words = list(dict.fromkeys(word for word, _ in dictionary.pairs))
        covered = np.isin(self.source.lookup(words), queries)
        uncovered = [word for word, fine in zip(words, covered, strict=True) if not fine]
        remedy = "Take them out of one dictionary, or divide it with Dictionary.split."
        warn_if_trained_on(self._trained_on(queries), len(queries), "words", remedy)
        remedy = (
            "Check that each dictionary line is a translation, source word first, and that each "
            "vector file is the right one, with its words in order."
        )
        warn_if_chance(ranks, len(golds) / len(self.target.words), remedy)
        return TranslationReport(
            precision_at={depth: float(np.mean(ranks <= depth)) for depth in depths},
            mrr=float(np.mean(1 / ranks)),
            coverage=len(queries) / (len(queries) + len(uncovered)),
            n_words=len(queries),
            uncovered=uncovered,
            retrieval=self.retrieval,
        )

    def _search(self, X: Array, k: int) -> tuple[Array, Array]:
        check_number(k, "k", 1, whole=True)
        return self._index(self._mapped(X), k=k)

    def _mapped(self, X: Array) -> Array:
        with warnings.catch_warnings():  # Embeddings have no column names to check.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            mapped = np.require(self.mapper.transform(X), self._targets.dtype, ["C", "W", "E"])
        return normalize_in_place(mapped)

    @cached_property
    def _targets(self) -> Array:
        return normalize_in_place(self._last.transform_target(self.target.vectors))

    @cached_property
    def _index(self) -> Callable[..., tuple[Array, Array]]:
        if self.retrieval == "nn":
            return partial(top_k, candidates=self._targets)
        sources = self._mapped(self.source.vectors)
        if self.retrieval == "csls":
            return CSLS(sources, self._targets, n_neighbors=self.n_neighbors, copy=False).search
        return InvertedSoftmax(sources, self._targets, beta=self.beta, copy=False).search

    def _warn_unknown(self, words: list[str]) -> None:
        words, reasons = list(dict.fromkeys(words)), []
        for word in words[:5]:
            try:
                self.source.index(word)
            except UnknownWordError as error:
                reasons.append(str(error))
        more = f"; nor are {len(words) - 5} more words" if len(words) > 5 else ""
        warnings.warn("; ".join(reasons) + more + ".", CrossMapWarning, stacklevel=3)

    def _trained_on(self, queries: Array) -> list[str]:
        """The words that the fit was taught: one paired only with its own spelling was not."""
        trained = self._last.pair_fingerprints
        prints = fingerprints(self.source.vectors[queries])
        words = [self.source.words[row] for row in queries]
        own = self.target.lookup(words)
        own_prints = np.where(own >= 0, fingerprints(self.target.vectors[own]), 0)
        spelled = dict(zip(prints.tolist(), own_prints.tolist(), strict=True))
        suspects = trained[np.isin(trained[:, 0], prints)].tolist()
        taught = {source for source, target in suspects if spelled[source] != target}
        return [word for word, key in zip(words, prints.tolist(), strict=True) if key in taught]
