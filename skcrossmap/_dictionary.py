"""Pairs of words that translate each other."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._embeddings import Embeddings
from ._utils.random import make_rng
from ._utils.text import counted, examples, fold
from .exceptions import CrossMapWarning


class Dictionary:
    """Pairs of a source word and a target word. A word may have several translations.

    A pair is *covered* when both of its words have a vector. A row of zeros is no vector.

    Parameters
    ----------
    pairs : iterable of (str, str)
        For a ``dict``, pass its ``.items()``.

    Attributes
    ----------
    pairs : list of (str, str)

    Examples
    --------
    >>> english = Embeddings(["dog", "cat"], np.eye(2))
    >>> german = Embeddings(["katze", "hund"], np.eye(2))
    >>> dictionary = Dictionary([("dog", "Hund"), ("cat", "Katze"), ("yak", "Yak")])
    >>> X, y = dictionary.vectors(english, german)
    >>> y
    array([[0., 1.],
           [1., 0.]])
    """

    def __init__(self, pairs: Iterable[Sequence[str]]) -> None:
        self.pairs: list[tuple[str, str]] = []
        for pair in pairs:
            match tuple(pair) if isinstance(pair, np.ndarray) else pair:
                case (str(source), str(target)):
                    self.pairs.append((str(source), str(target)))
                case _:
                    raise ValueError(
                        f"A pair is two strings, but pair {len(self.pairs)} is {pair!r}. Pass a "
                        "dict as its .items(), and read a file with skcrossmap.io.load_dictionary."
                    )

    def __repr__(self) -> str:
        return f"Dictionary({counted(len(self), 'pair')})"

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self.pairs)

    @classmethod
    def from_identical(cls, source: Embeddings, target: Embeddings) -> "Dictionary":
        """Pair every word that both vocabularies spell exactly alike with itself.

        Parameters
        ----------
        source, target : Embeddings

        Returns
        -------
        Dictionary
            In the order of ``source``.

        Examples
        --------
        >>> english = Embeddings(["dog", "taxi"], np.eye(2))
        >>> Dictionary.from_identical(english, Embeddings(["taxi", "hund"], np.eye(2))).pairs
        [('taxi', 'taxi')]
        """
        in_target = set(compress(target.words, target.has_vector))
        in_source = dict.fromkeys(compress(source.words, source.has_vector))
        return cls((word, word) for word in in_source if word in in_target)

    @classmethod
    def from_numerals(cls, source: Embeddings, target: Embeddings) -> "Dictionary":
        """Pair every word of the digits 0 to 9 that both vocabularies hold with itself.

        Parameters
        ----------
        source, target : Embeddings

        Returns
        -------
        Dictionary
            In the order of ``source``.

        Examples
        --------
        >>> space = Embeddings(["taxi", "1984"], np.eye(2))
        >>> Dictionary.from_numerals(space, space).pairs
        [('1984', '1984')]
        """
        identical = cls.from_identical(source, target)
        return cls(pair for pair in identical if pair[0].isascii() and pair[0].isdigit())

    def inverted(self) -> "Dictionary":
        """Swap source and target in every pair.

        Returns
        -------
        Dictionary

        Examples
        --------
        >>> Dictionary([("dog", "Hund")]).inverted().pairs
        [('Hund', 'dog')]
        """
        return Dictionary(pair[::-1] for pair in self.pairs)

    def indices(
        self, source: Embeddings, target: Embeddings
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Find the rows of the covered pairs.

        Parameters
        ----------
        source, target : Embeddings

        Returns
        -------
        source_rows, target_rows : ndarray of shape (n_covered,)

        Raises
        ------
        ValueError
            If no pair is covered.

        Examples
        --------
        >>> space = Embeddings(["dog", "hound"], np.eye(2))
        >>> Dictionary([("dog", "hound"), ("dog", "cur")]).indices(space, space)
        (array([0]), array([1]))
        """
        rows, covered = self._locate(source, target)
        return rows[0, covered], rows[1, covered]

    def vectors(self, source: Embeddings, target: Embeddings) -> tuple[NDArray[Any], NDArray[Any]]:
        """Gather the vectors of the covered pairs, for a mapper's ``fit``.

        Warns and raises as :meth:`check_coverage` does.

        Parameters
        ----------
        source, target : Embeddings

        Returns
        -------
        X : ndarray of shape (n_covered, n_source_features)
        y : ndarray of shape (n_covered, n_target_features)
        """
        rows, covered = self._locate(source, target, warn=True)
        return source.vectors[rows[0, covered]], target.vectors[rows[1, covered]]

    def groups(self, source: Embeddings, target: Embeddings) -> NDArray[np.intp]:
        """Label the rows of :meth:`vectors` by source word, for ``GroupKFold``.

        Plain ``KFold`` would train on one translation of a word and test on another.

        Parameters
        ----------
        source, target : Embeddings

        Returns
        -------
        ndarray of shape (n_covered,)
            Case variants of a word share a label.

        Examples
        --------
        >>> space = Embeddings(["dog", "hound", "cur"], np.eye(3))
        >>> Dictionary([("dog", "hound"), ("cur", "dog"), ("Dog", "cur")]).groups(space, space)
        array([0, 1, 0])
        """
        return self._labels()[self._locate(source, target)[1]]

    def split(
        self, test_size: float = 0.2, random_state: Any = None
    ) -> tuple["Dictionary", "Dictionary"]:
        """Split at random by source word, so that no word is both trained on and tested.

        Parameters
        ----------
        test_size : float or int, default=0.2
            The share, or the number, of source words to hold out. Case variants are one word.
        random_state : int, RandomState, Generator or None, default=None

        Returns
        -------
        train, test : Dictionary
            Each in the original order.

        Examples
        --------
        >>> pairs = [("dog", "Hund"), ("cat", "Katze"), ("Dog", "Köter"), ("cat", "Kater")]
        >>> Dictionary(pairs).split(0.5, random_state=0)
        (Dictionary(2 pairs), Dictionary(2 pairs))
        """
        labels = self._labels()
        n_words, n_test = int(labels.max(initial=-1)) + 1, 0
        if isinstance(test_size, Integral):
            n_test = int(test_size)
        elif isinstance(test_size, Real) and 0 < test_size < 1:
            n_test = max(1, round(test_size * n_words))
        if not 0 < n_test < n_words:
            raise ValueError(
                "test_size must be a share or a count that leaves some of the "
                f"{n_words:,} source words on each side, got {test_size!r}."
            )
        held_out = make_rng(random_state).permutation(n_words)[labels] < n_test
        return self._select(~held_out), self._select(held_out)

    def check_coverage(self, source: Embeddings, target: Embeddings) -> float:
        """Measure the share of covered pairs, and explain a poor one.

        Parameters
        ----------
        source, target : Embeddings

        Returns
        -------
        float

        Warns
        -----
        CrossMapWarning
            If under half of the pairs are covered, or far more would be the other way round.

        Raises
        ------
        ValueError
            If no pair is covered.

        Examples
        --------
        >>> space = Embeddings(["dog", "hound"], np.eye(2))
        >>> Dictionary([("dog", "hound"), ("dog", "cur")]).check_coverage(space, space)
        0.5
        """
        return float(self._locate(source, target, warn=True)[1].mean())

    def _select(self, mask: NDArray[np.bool_]) -> "Dictionary":
        return Dictionary(self.pairs[line] for line in np.flatnonzero(mask))

    def _labels(self) -> NDArray[np.intp]:
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(fold(word), len(seen)) for word, _ in self], np.intp)

    def _lookup(self, *spaces: Embeddings) -> NDArray[np.intp]:
        return np.array(
            [space.lookup([pair[side] for pair in self]) for side, space in enumerate(spaces)]
        )

    def _locate(
        self, source: Embeddings, target: Embeddings, warn: bool = False
    ) -> tuple[NDArray[np.intp], Any]:
        """The rows of every pair, of shape (2, n_pairs), and the mask of the covered pairs."""
        for space in source, target:
            if not isinstance(space, Embeddings):
                raise TypeError(
                    f"A dictionary looks words up in Embeddings, got {type(space).__name__}."
                )
        if not self.pairs:
            raise ValueError("The dictionary is empty.")
        rows = self._lookup(source, target)
        covered = (rows >= 0).all(axis=0)
        if not covered.any():
            raise ValueError(self._complaint(source, target, rows))
        if warn and covered.mean() < 0.9 and (complaint := self._complaint(source, target, rows)):
            warnings.warn(complaint, CrossMapWarning, stacklevel=3)
        return rows, covered

    def _complaint(self, source: Embeddings, target: Embeddings, rows: NDArray[np.intp]) -> str:
        """Why so few pairs are covered, or nothing if the coverage is healthy."""
        count = int((rows >= 0).all(axis=0).sum())
        swapped = int((self._lookup(target, source) >= 0).all(axis=0).sum())
        # Large vocabularies hold many foreign words, so even the wrong order covers a lot.
        backwards = swapped - count > len(self) / 10
        if not backwards and 2 * count >= len(self):
            return ""
        amount = f"Only {count:,} ({count / len(self):.0%})" if count else "None"
        message = f"{amount} of the {len(self):,} dictionary pairs have a vector on both sides."
        for side, name in enumerate(["Source", "Target"]):
            if missing := [self.pairs[line][side] for line in np.flatnonzero(rows[side] < 0)[:99]]:
                message += f" {name} words without one include {examples(missing)}."
        if backwards:
            return (
                f"{message} The other way round, {swapped:,} would: swap the dictionary's columns "
                "(Dictionary.inverted) or the two vector files."
            )
        return (
            f"{message} Swapping the sides would not help: check that the vectors are of the "
            "dictionary's languages, and that a row limit does not cut them too short."
        )
