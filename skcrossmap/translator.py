"""Translate words through a fitted mapper, and score the result against a dictionary."""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._dictionary import Dictionary
from ._embeddings import Embeddings
from ._unwrap import as_mapper
from ._utils.types import Array
from ._utils.validation import check_depths, check_number, zero_rows
from ._utils.warnings import warn
from .exceptions import UnknownWordError
from .metrics._retrieval import RetrievalRule
from .words._evaluation import evaluate
from .words._glossary import Glossary, GlossaryEntry, build_glossary
from .words._report import RERANKED, Breakdown, TranslationReport, WordResult
from .words._reranker import Reranker
from .words._retrievers import NO_MAP, RetrieverCache

__all__ = [
    "Breakdown",
    "Glossary",
    "GlossaryEntry",
    "TranslationReport",
    "Translator",
    "WordResult",
]

Translations = list[tuple[str, float]]

_EXPLAINED_WORDS = 5  # A warning suggests spellings for this many unknown words.
GLOSSARY_WORDS = 10_000  # The most frequent words that a glossary covers by default.


class Translator:
    """Words in, words out: a fitted mapper between two vocabularies.

    The spaces are mapped on first use and kept, so reuse one translator for many words. Any number
    of threads may share it. It follows its mapper through a refit or ``partial_fit``, and each
    parameter is an attribute that may be set. A row of zeros is a word without a vector.

    Parameters
    ----------
    mapper : estimator or None
        A fitted mapper, regressor or `Reranker`, or a Pipeline or fitted search around a mapper or
        regressor. None compares spaces that are aligned already.
    source, target : Embeddings
        The raw vectors of the two sides. They are never changed.
    retrieval : {"csls", "nn", "inverted_softmax", "reranked"}, default=None
        ``"nn"`` ranks by cosine, and the next two correct for hubs: see `skcrossmap.search`. None
        is ``"reranked"`` for a `Reranker`, whose scores are probabilities, and otherwise
        ``"csls"``. With a reranker, any other rule ranks by its map alone.
    n_neighbors : int, default=10
        The neighbourhood of CSLS.
    beta : float, default=30.0
        The inverse temperature of the inverted softmax.
    device : str, default=None
        A torch device to search on, such as ``"cuda"``: see `skcrossmap.search.Index`.

    Raises
    ------
    ValueError
        If the spaces have the wrong widths, are swapped, or have been mapped already.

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
        retrieval: str | None = None,
        *,
        n_neighbors: int = 10,
        beta: float = 30.0,
        device: Any = None,
    ) -> None:
        self.mapper, self.source, self.target = mapper, source, target
        self.retrieval, self.n_neighbors, self.beta = retrieval, n_neighbors, beta
        self.device = device
        self._cache = RetrieverCache()
        self._retriever()  # Checks the arguments.

    @property
    def retrieval(self) -> str:
        """The rule that ranks translations. Setting it to None restores the default."""
        if self._retrieval is not None:
            return self._retrieval
        return RERANKED if self._can_rerank() else "csls"

    @retrieval.setter
    def retrieval(self, rule: str | None) -> None:
        self._retrieval = rule

    @overload
    def translate(self, words: str, k: int = 5) -> Translations: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, words: Iterable[str], k: int = 5) -> list[Translations]: ...
    def translate(self, words: Any, k: int = 5) -> Any:
        """Find the best translations of one word, or of many.

        Parameters
        ----------
        words : str or iterable of str
            Each is looked up as written, then ignoring case.
        k : int, default=5

        Returns
        -------
        list of (str, float), or a list of those for many words
            The ``k`` best target words and their scores, best first. An unknown word among many
            gets an empty list, and a warning.

        Raises
        ------
        UnknownWordError
            If the one word has no vector.
        """
        check_number(k, "k", 1, whole=True)
        retriever = self._retriever()
        if isinstance(words, str):
            return self._named(*retriever.search_words(np.array([self.source.index(words)]), k))[0]
        rows = self._lookup(words)
        known = np.unique(rows[rows >= 0])
        found = self._named(*retriever.search_words(known, k)) if len(known) else []
        by_row = dict(zip(known.tolist(), found, strict=True))
        return [list(by_row.get(row, [])) for row in rows.tolist()]

    def translate_vectors(self, X: Any, k: int = 5) -> list[Translations]:
        """Translate raw source vectors, which need not be in the vocabulary.

        Parameters
        ----------
        X : array-like of shape (n_vectors, n_features)
        k : int, default=5

        Returns
        -------
        list of list of (str, float)
            As `translate` gives for many words. A row of zeros gets an empty list. A `Reranker`
            still gives probabilities, but from the map alone, since a vector has no spelling.
        """
        check_number(k, "k", 1, whole=True)
        retriever = self._retriever()
        X = retriever.mapper.source_rows(X)
        present = ~zero_rows(X)
        if not present.all():
            warn(f"{np.sum(~present):,} of the {len(X):,} vectors are all zeros, and get no words.")
        if not present.any():
            return [[] for _ in X]
        found = iter(self._named(*retriever.search_vectors(X[present], k)))
        return [next(found) if has_vector else [] for has_vector in present]

    def evaluate(
        self, dictionary: Dictionary, k: int | Iterable[int] = (1, 5, 10)
    ) -> TranslationReport:
        """Score each distinct source word of a dictionary.

        Any of a word's translations is right, in any letter case.

        Parameters
        ----------
        dictionary : Dictionary
            Of words that the map was not fitted on.
        k : int or iterable of int, default=(1, 5, 10)
            The ranks at which to report precision.

        Returns
        -------
        TranslationReport

        Warns
        -----
        CrossMapWarning
            If few pairs are covered, some were trained on, or the map is no better than chance.
        """
        if not isinstance(dictionary, Dictionary):
            raise TypeError(
                f"evaluate takes a Dictionary, got {type(dictionary).__name__}. Pass "
                "Dictionary(pairs), or read a file with skcrossmap.io.load_dictionary."
            )
        depths, retriever = check_depths(k), self._retriever()
        trained = retriever.mapper.pair_fingerprints
        spaces = self.source, self.target
        return evaluate(
            retriever.search_words, dictionary, *spaces, depths, self.retrieval, trained
        )

    def glossary(
        self, words: Iterable[str] | int = GLOSSARY_WORDS, min_confidence: float = 0.5
    ) -> Glossary:
        """List the best translation of each word, where it is likely enough to be right.

        Parameters
        ----------
        words : iterable of str, or int, default=10_000
            The words, or how many of the first source words, which are the most frequent.
        min_confidence : float, default=0.5
            The least probability that a translation must have. Only a `Reranker` gives
            probabilities: with a plain map, pass 0.

        Returns
        -------
        Glossary
            An entry for each distinct word that has such a translation. The others are listed in
            its ``untranslated``.
        """
        check_number(min_confidence, "min_confidence", 0, 1)
        retriever = self._retriever()
        if min_confidence > 0 and self.retrieval != RERANKED:
            raise ValueError(
                f"The scores of {self.retrieval!r} are not probabilities. Translate with a "
                "Reranker that was fitted on a few hundred words or more, or set min_confidence= "
                "to 0 to list every word's best translation without a confidence."
            )
        if isinstance(words, str):
            words = [words]
        elif not isinstance(words, Iterable):
            check_number(words, "words, unless a list,", 1, whole=True)
            words = [
                self.source.words[row] for row in np.flatnonzero(self.source.has_vector)[:words]
            ]
        distinct = list(dict.fromkeys(words))
        return build_glossary(retriever, distinct, self._lookup(distinct), min_confidence)

    def _can_rerank(self) -> bool:
        return isinstance(self.mapper, Reranker) and self.mapper.reranks_

    def _retriever(self) -> Any:
        """The retriever for the attributes and the fit as they are now."""
        for side, space in ("source", self.source), ("target", self.target):
            if not isinstance(space, Embeddings):
                raise TypeError(f"{side} must be Embeddings, got {type(space).__name__}.")
        mapper = NO_MAP if self.mapper is None else self.mapper
        if isinstance(mapper, Reranker):
            check_is_fitted(mapper)
            mapper = mapper.mapper_
        retrieval, model = self.retrieval, None
        if retrieval == RERANKED:
            if not self._can_rerank():
                raise ValueError("retrieval='reranked' needs a Reranker that had enough words.")
            retrieval, model = "nn", self.mapper.model_  # Its candidates are the nearest words.
        rule = RetrievalRule(retrieval, self.n_neighbors, self.beta, self.device)
        return self._cache.get(as_mapper(mapper), self.source, self.target, rule, model)

    def _named(self, rows: Array, scores: Array) -> list[Translations]:
        words = self.target.words
        return [
            [(words[row], score) for row, score in zip(*found, strict=True)]
            for found in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    def _lookup(self, words: Iterable[str]) -> Array:
        """The source rows of the words, with -1 and a warning for those that have no vector."""
        words = list(words)
        rows = self.source.lookup(words)
        unknown = list(dict.fromkeys(words[position] for position in np.flatnonzero(rows < 0)))
        reasons = []
        for word in unknown[:_EXPLAINED_WORDS]:
            try:
                self.source.index(word)
            except UnknownWordError as error:
                reasons.append(str(error))
        if len(unknown) > _EXPLAINED_WORDS:
            reasons.append(f"nor are {len(unknown) - _EXPLAINED_WORDS} more words")
        if reasons:
            warn("; ".join(reasons) + ".")
        return rows
