"""Words with their vectors."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._utils.containers import extract_vectors, is_instance
from ._utils.spelling import SpellingIndex
from ._utils.text import counted, examples
from ._utils.validation import zero_rows
from ._utils.vocabulary import WordIndex
from ._utils.warnings import warn
from .exceptions import UnknownWordError


def _as_words(words: Any) -> list[str]:
    """A list of plain strings, from any iterable or column of strings."""
    is_arrow = is_instance(words, "pyarrow", "Array", "ChunkedArray")
    words = words.to_pylist() if is_arrow else list(words)
    if set(map(type, words)) <= {str}:
        return words
    for position, word in enumerate(words):
        if not isinstance(word, str):
            raise TypeError(f"A word must be a string, but words[{position}] is {word!r}.")
    return list(map(str, words))  # such as numpy.str_


class Embeddings:
    """A vocabulary and one vector for each of its words.

    A word is looked up as written, then with its accents encoded either way (NFC), then
    ignoring case and the curl of an apostrophe. Of several rows that match at the same step, the
    first wins. A row of zeros stands for a word that has no vector, and is never found.

    There is no ``len(embeddings)``: use ``len(embeddings.words)``. scikit-learn cuts any fit
    argument as long as ``X`` into folds, and a space must reach ``fit`` whole.

    Parameters
    ----------
    words : iterable of str
        The vocabulary, by convention with the most frequent word first.
    vectors : array-like of shape (n_words, n_features)
        One row for each word: an array, a torch tensor, or a pandas, polars or Arrow column of
        vectors. An array is never copied, and a memory map stays one.

    Attributes
    ----------
    words : list of str
        Not to be changed in place, because the word index is built once.
    vectors : ndarray of shape (n_words, n_features)
    has_vector : ndarray of bool of shape (n_words,)
        False where the row is all zeros.
    case_groups : ndarray of int of shape (n_words,)
        For each word, the first row that holds it or a case variant of it. Two rows are the same
        word, as far as look-up goes, exactly if their entries are equal.

    Examples
    --------
    >>> german = Embeddings(["hund", "katze"], [[1.0, 0.0], [0.0, 1.0]])
    >>> german["Katze"]
    array([0., 1.])
    >>> german[["katze", "hund"]].shape
    (2, 2)
    >>> "maus" in german
    False
    """

    def __init__(self, words: Iterable[str], vectors: ArrayLike) -> None:
        if isinstance(words, str):
            raise TypeError(f"words must be a list of strings, got the one string {words!r}.")
        self.words: list[str] = _as_words(words)
        self.vectors: NDArray[Any] = (
            vectors if isinstance(vectors, np.memmap) else np.asarray(extract_vectors(vectors))
        )
        if (
            self.vectors.ndim != 2
            or not self.vectors.shape[1]
            or self.vectors.dtype.kind not in "fiu"
        ):
            raise ValueError(
                "vectors must be a dense 2-D array of numbers with one vector a row, "
                f"got shape {self.vectors.shape} and dtype {self.vectors.dtype}."
            )
        if len(self.words) != len(self.vectors):
            sizes = counted(len(self.words), "word"), counted(len(self.vectors), "vector")
            raise ValueError(f"Got {' but '.join(sizes)}: each word needs one.")

    def __repr__(self) -> str:
        rows, width = self.vectors.shape
        return f"Embeddings({counted(rows, 'word')}, {width} dimensions, {self.vectors.dtype})"

    def __getstate__(self) -> dict[str, Any]:
        return {"words": self.words, "vectors": self.vectors}

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._word_index.find(word, self.vectors) >= 0

    def __getitem__(self, words: str | Iterable[str]) -> NDArray[Any]:
        if isinstance(words, str):
            return self.vectors[self.index(words)]
        if not isinstance(words, Iterable):
            raise TypeError(
                f"A word must be a string, got {words!r}. For rows by number, use .vectors."
            )
        words = _as_words(words)
        rows = self.lookup(words)
        if (rows < 0).any():
            raise self._unknown(words[rows.argmin()])
        return self.vectors[rows]

    @property
    def has_vector(self) -> NDArray[np.bool_]:
        """For each word, whether its row holds anything but zeros."""
        return ~zero_rows(np.asarray(self.vectors))

    @property
    def case_groups(self) -> NDArray[np.intp]:
        """For each word, the first row that holds it or a case variant of it."""
        return self._word_index.case_groups

    def index(self, word: str) -> int:
        """Find the row of a word.

        Parameters
        ----------
        word : str

        Returns
        -------
        int

        Raises
        ------
        UnknownWordError
            If the word has no vector. The error suggests close spellings that have one.

        Examples
        --------
        >>> Embeddings(["hund", "katze"], np.eye(2)).index("kazte")
        Traceback (most recent call last):
        skcrossmap.exceptions.UnknownWordError: 'kazte' is not in the vocabulary (close: 'katze')
        """
        if not isinstance(word, str):
            raise TypeError(f"A word must be a string, got {word!r}.")
        row = self._word_index.find(word, self.vectors)
        if row < 0:
            raise self._unknown(word)
        return row

    def lookup(self, words: Iterable[str]) -> NDArray[np.intp]:
        """Find the rows of many words.

        Parameters
        ----------
        words : iterable of str

        Returns
        -------
        ndarray of shape (n_words,)
            The rows, with -1 for a word that has no vector.

        Examples
        --------
        >>> Embeddings(["hund", "katze"], np.eye(2)).lookup(["Katze", "Maus"])
        array([ 1, -1])
        """
        if isinstance(words, str):
            raise TypeError(f"lookup takes a list of words; for one word use index({words!r}).")
        return self._word_index.find_all(_as_words(words), self.vectors)

    def head(self, n: int) -> Embeddings:
        """Keep the first words, without copying their vectors.

        Parameters
        ----------
        n : int
            How many words to keep at most.

        Returns
        -------
        Embeddings

        Examples
        --------
        >>> Embeddings(["hund", "katze"], np.eye(2)).head(1).words
        ['hund']
        """
        if n < 0:
            raise ValueError(f"n must be at least 0, got {n}.")
        return Embeddings(self.words[:n], self.vectors[:n])

    @classmethod
    def from_gensim(cls, model: Any, extra_words: Iterable[str] | None = None) -> Embeddings:
        """Share the vectors of a gensim model.

        Parameters
        ----------
        model : gensim.models.KeyedVectors, or a model that has them as ``.wv``
            Keys that are not strings, such as document numbers, become strings.
        extra_words : iterable of str, optional
            For a fastText model, which builds a vector for any word from its letters: the words
            to add, if its vocabulary lacks them. The vectors are then copied.

        Returns
        -------
        Embeddings

        Warns
        -----
        CrossMapWarning
            If a fastText model comes without ``extra_words``, because all other words lose
            their vectors. Pass an empty list to keep just the vocabulary.

        Examples
        --------
        >>> Embeddings.from_gensim(Embeddings(["hund"], np.ones((1, 3), "f")).to_gensim())
        Embeddings(1 word, 3 dimensions, float32)
        """
        keyed = getattr(model, "wv", model)
        words = list(map(str, keyed.index_to_key))
        has_subwords = getattr(keyed, "bucket", 0) > 0
        if has_subwords and extra_words is None:
            warn(
                "This fastText model builds vectors for unknown words, but Embeddings keeps only "
                f"its {counted(len(words), 'word')}. List the others that you need in "
                "extra_words=, or pass an empty list."
            )
        if isinstance(extra_words, str):
            raise TypeError(f"extra_words must be a list, got the one string {extra_words!r}.")
        asked = [] if extra_words is None else _as_words(extra_words)
        added = [word for word in dict.fromkeys(asked) if word not in keyed.key_to_index]
        if not added:
            return cls(words, keyed.vectors)
        if not has_subwords:
            raise ValueError(f"Only a fastText model can build vectors for {examples(added)}.")
        return cls(words + added, np.vstack([keyed.vectors, keyed[added]]))

    @classmethod
    def from_spacy(cls, model: Any) -> Embeddings:
        """Copy the word vectors of a spaCy pipeline, such as ``spacy.load("de_core_news_lg")``.

        Parameters
        ----------
        model : spacy.Language or spacy.Vocab

        Returns
        -------
        Embeddings
            In the order of the vector table. Words that borrow an earlier word's row, as most
            do in the ``md`` pipelines, come last: ``.head(len(vocab.vectors))`` drops them.
        """
        vocab = getattr(model, "vocab", model)
        rows, table = vocab.vectors.key2row, vocab.vectors.data
        if not rows:
            raise ValueError(
                "This spaCy pipeline has no table of word vectors (the sm, trf and floret "
                "pipelines have none): use an md or lg pipeline."
            )
        owners = {row: key for key, row in reversed(rows.items())}
        keys = sorted(rows, key=lambda key: (owners[rows[key]] != key, rows[key]))
        return cls([vocab.strings[key] for key in keys], table[[rows[key] for key in keys]])

    def to_gensim(self) -> Any:
        """Share the vectors with gensim, which must be installed.

        Returns
        -------
        gensim.models.KeyedVectors

        Examples
        --------
        >>> Embeddings(["hund", "katze"], np.eye(2)).to_gensim().most_similar("hund")
        [('katze', 0.0)]
        """
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.vectors.shape[1], dtype=self.vectors.dtype)
        keyed.index_to_key, keyed.key_to_index = list(self.words), dict(self._word_index.first_rows)
        keyed.vectors, keyed.next_index = self.vectors, len(self.words)
        return keyed

    def _unknown(self, word: str) -> UnknownWordError:
        close = dict.fromkeys(self.words[row] for row in self._spellings.closest(word))
        suggestions = [spelling for spelling in close if spelling in self]
        is_listed = bool(self._word_index.variants(word))
        return UnknownWordError(word, suggestions, zero_row=is_listed)

    @cached_property
    def _word_index(self) -> WordIndex:
        return WordIndex(self.words)

    @cached_property
    def _spellings(self) -> SpellingIndex:
        return SpellingIndex(self.words)
