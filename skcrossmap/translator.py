"""Translate words through a fitted mapper, and score the result against a dictionary."""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np

from ._dictionary import Dictionary
from ._embeddings import Embeddings
from ._unwrap import as_mapper
from ._utils.inputs import as_rows
from ._utils.types import Array
from ._utils.validation import check_depths, check_number, zero_rows
from ._utils.warnings import warn
from .exceptions import UnknownWordError
from .metrics._retrieval import RetrievalRule
from .words._evaluation import evaluate
from .words._report import Breakdown, TranslationReport, WordResult
from .words._retrievers import NO_MAP, RetrieverCache

__all__ = ["Breakdown", "TranslationReport", "Translator", "WordResult"]

Translations = list[tuple[str, float]]

_EXPLAINED_WORDS = 5  # A warning suggests spellings for this many unknown words.


class Translator:
    """Words in, words out: a fitted mapper between two vocabularies.

    The spaces are mapped on first use and kept, so reuse one translator for many words. Any number
    of threads may share it. It follows its mapper through a refit or ``partial_fit``, and each
    parameter is an attribute that may be set. A row of zeros is a word without a vector.

    Parameters
    ----------
    mapper : estimator or None
        A fitted mapper or regressor, or a Pipeline or fitted search around either. None compares
        spaces that are aligned already.
    source, target : Embeddings
        The raw vectors of the two sides. They are never changed.
    retrieval : {"csls", "nn", "inverted_softmax"}, default="csls"
        ``"nn"`` ranks by cosine. The others correct for hubs: see `skcrossmap.search`.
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
        retrieval: str = "csls",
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
            As `translate` gives for many words. A row of zeros gets an empty list.
        """
        check_number(k, "k", 1, whole=True)
        X = as_rows(X, "X")
        present = ~zero_rows(X)
        if not present.all():
            warn(f"{np.sum(~present):,} of the {len(X):,} vectors are all zeros, and get no words.")
        if not present.any():
            return [[] for _ in X]
        found = iter(self._named(*self._retriever().search_vectors(X[present], k)))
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

    def _retriever(self) -> Any:
        """The retriever for the attributes and the fit as they are now."""
        for side, space in ("source", self.source), ("target", self.target):
            if not isinstance(space, Embeddings):
                raise TypeError(f"{side} must be Embeddings, got {type(space).__name__}.")
        mapper = as_mapper(NO_MAP if self.mapper is None else self.mapper)
        rule = RetrievalRule(self.retrieval, self.n_neighbors, self.beta, self.device)
        return self._cache.get(mapper, self.source, self.target, rule)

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
