"""Pairs of words that translate each other."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from numbers import Integral, Real
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._coverage import find_rows
from ._embeddings import Embeddings
from ._utils.containers import frame_columns, is_instance
from ._utils.random import hold_out_groups, make_data_rng
from ._utils.text import counted, fold
from ._utils.warnings import warn


def _cells(column: Any) -> list[Any]:
    """The values of a pandas, polars or Arrow column, with None for a missing one."""
    if is_instance(column, "pandas", "Series"):
        return column.to_numpy(object, na_value=None).tolist()
    return column.to_list() if is_instance(column, "polars", "Series") else column.to_pylist()


class Dictionary:
    """Pairs of a source word and a target word. A word may have several translations.

    A pair is *covered* when both of its words have a vector. A row of zeros is no vector.

    Dictionaries can be indexed, sliced and added, as lists can.

    Parameters
    ----------
    pairs : iterable of (str, str)
        For a ``dict``, pass its ``.items()``. A data frame of two columns also serves: see
        :meth:`from_frame`.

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
        if frame_columns(pairs) is not None:
            pairs = Dictionary.from_frame(pairs)
        self.pairs: list[tuple[str, str]] = []
        for pair in pairs:
            words = pair.tolist() if isinstance(pair, np.ndarray) else pair
            match words:
                case (source, target) if isinstance(source, str) and isinstance(target, str):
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

    @overload
    def __getitem__(self, key: int) -> tuple[str, str]: ...
    @overload
    def __getitem__(self, key: slice) -> Dictionary: ...
    def __getitem__(self, key: int | slice) -> tuple[str, str] | Dictionary:
        if isinstance(key, str):
            raise TypeError(f"A Dictionary is indexed by position, not by a word such as {key!r}.")
        return Dictionary(self.pairs[key]) if isinstance(key, slice) else self.pairs[key]

    def __add__(self, other: Dictionary) -> Dictionary:
        if not isinstance(other, Dictionary):
            return NotImplemented
        return Dictionary(self.pairs + other.pairs)

    @classmethod
    def from_frame(cls, frame: Any, source: Any = None, target: Any = None) -> Dictionary:
        """Take the pairs from two columns of a table.

        Parameters
        ----------
        frame : pandas.DataFrame, polars.DataFrame or pyarrow.Table
        source, target : column name, optional
            Not needed if the table has just these two columns, in this order.

        Returns
        -------
        Dictionary

        Warns
        -----
        CrossMapWarning
            If some rows lack one of the two words. They are left out.

        Examples
        --------
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"de": ["Hund"], "kind": ["noun"], "en": ["dog"]})
        >>> Dictionary.from_frame(frame, "en", "de").pairs
        [('dog', 'Hund')]
        """
        names = frame_columns(frame)
        if names is None:
            raise TypeError(f"from_frame takes a data frame, got {type(frame).__name__}.")
        if source is None and target is None and len(names) == 2:
            source, target = names
        if source not in names or target not in names:
            raise ValueError(
                f"Name the source and the target column among {names}, as in "
                "Dictionary.from_frame(frame, source, target)."
            )
        rows = list(zip(_cells(frame[source]), _cells(frame[target]), strict=True))
        complete = [row for row in rows if None not in row and "" not in row]
        if len(complete) < len(rows):
            warn(
                f"Left out {counted(len(rows) - len(complete), 'row')} with no source or no target "
                "word. pandas reads words such as 'null' and 'nan' as missing, unless it is given "
                "keep_default_na=False."
            )
        return cls(complete)

    @classmethod
    def from_identical(cls, source: Embeddings, target: Embeddings) -> Dictionary:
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
    def from_numerals(cls, source: Embeddings, target: Embeddings) -> Dictionary:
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

    def inverted(self) -> Dictionary:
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

    def without(self, other: Dictionary) -> Dictionary:
        """Drop the pairs whose source word is also one of another dictionary.

        ``train.without(test)`` keeps the test words out of training.

        Parameters
        ----------
        other : Dictionary
            Case variants of its source words are dropped too.

        Returns
        -------
        Dictionary

        Examples
        --------
        >>> train = Dictionary([("dog", "Hund"), ("cat", "Katze")])
        >>> train.without(Dictionary([("Dog", "Köter")])).pairs
        [('cat', 'Katze')]
        """
        if not isinstance(other, Dictionary):
            raise TypeError(f"without takes a Dictionary, got {type(other).__name__}.")
        dropped = {fold(word) for word, _ in other}
        return Dictionary(pair for pair in self if fold(pair[0]) not in dropped)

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
        rows, covered = find_rows(self.pairs, source, target)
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
        rows, covered = find_rows(self.pairs, source, target, warn_if_poor=True)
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
        _, covered = find_rows(self.pairs, source, target)
        return self._labels()[covered]

    def split(
        self, test_size: float = 0.2, random_state: Any = None
    ) -> tuple[Dictionary, Dictionary]:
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
        n_words = len(np.unique(labels))
        n_test = 0
        if isinstance(test_size, Integral):
            n_test = int(test_size)
        elif isinstance(test_size, Real) and 0 < test_size < 1:
            n_test = max(1, round(test_size * n_words))
        if not 0 < n_test < n_words:
            raise ValueError(
                "test_size must be a share or a count that leaves some of the "
                f"{n_words:,} source words on each side, got {test_size!r}."
            )
        held_out = hold_out_groups(labels, n_test, make_data_rng(random_state))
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
        _, covered = find_rows(self.pairs, source, target, warn_if_poor=True)
        return float(covered.mean())

    def _select(self, mask: NDArray[np.bool_]) -> Dictionary:
        return Dictionary(compress(self.pairs, mask))

    def _labels(self) -> NDArray[np.intp]:
        """For each pair, the number of its source word. Case variants share one."""
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(fold(word), len(seen)) for word, _ in self], np.intp)
