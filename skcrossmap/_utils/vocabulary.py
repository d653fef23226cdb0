"""Find the rows of words, whatever their case, and pass over rows that hold no vector."""

from functools import cached_property
from itertools import repeat
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from .text import fold
from .types import Array
from .validation import zero_rows


class WordIndex:
    """The look-up tables of a vocabulary, each built when it is first needed.

    The vectors are arguments, not state, since their owner may change them. Only the rows that a
    word leads to are read, so a look-up in a memory map stays quick.
    """

    def __init__(self, words: list[str]) -> None:
        self._words = words

    def find(self, word: str, vectors: Array) -> int:
        """The best row with a vector among a word and its case variants, or -1."""
        first = self.first_rows.get(word)
        if first is not None and _has_vector(vectors, first):
            return first
        rows = [row for row in self.variants(word) if _has_vector(vectors, row)]
        if len(rows) < 2:
            return rows[0] if rows else -1
        composed = normalize("NFC", word)
        exact = [row for row in rows if self._words[row] == word]
        same_case = [row for row in rows if normalize("NFC", self._words[row]) == composed]
        return (exact or same_case or rows)[0]

    def find_all(self, words: list[str], vectors: Array) -> NDArray[np.intp]:
        """`find` for many words."""
        # Most words are there as written, with a first coordinate that is not zero.
        rows = np.fromiter(map(self.first_rows.get, words, repeat(-1)), np.intp, len(words))
        settled = rows >= 0
        settled[settled] = vectors[rows[settled], 0] != 0
        for position in np.flatnonzero(~settled).tolist():
            rows[position] = self.find(words[position], vectors)
        return rows

    def variants(self, word: str) -> list[int]:
        """All the rows that hold this word or a case variant of it, in order."""
        key = fold(word)
        rows = self._other_rows.get(key, [])
        if key in self.first_rows:
            return sorted([self.first_rows[key], *rows])
        return rows

    @cached_property
    def case_groups(self) -> NDArray[np.intp]:
        """For each word, the first row that holds it or a case variant of it."""
        groups = np.arange(len(self._words))
        for rows in self._other_rows.values():
            first, *others = self.variants(self._words[rows[0]])
            for row in others:
                groups[row] = first
        return groups

    @cached_property
    def first_rows(self) -> dict[str, int]:
        """The first row of each word, as it is written."""
        return dict(zip(reversed(self._words), reversed(range(len(self._words))), strict=True))

    @cached_property
    def _other_rows(self) -> dict[str, list[int]]:
        """By folded word, the rows that `first_rows` misses: other cases, and repeats."""
        first_rows = self.first_rows
        has_repeats = len(first_rows) < len(self._words)
        rows: dict[str, list[int]] = {}
        for row, word in enumerate(self._words):
            key = fold(word)
            if key != word or (has_repeats and first_rows[word] != row):
                rows.setdefault(key, []).append(row)
        return rows


def _has_vector(vectors: Array, row: int) -> bool:
    return vectors.item(row, 0) != 0 or not zero_rows(vectors[row : row + 1])[0]
