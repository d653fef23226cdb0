"""Suggest the words of a vocabulary that a mistyped word may stand for."""

from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from .text import fold

# These only shape the hint in an error message, and were not tuned.
_MAX_DISTANCE = 4  # Letters not shared, plus the difference in length. Allows about two typos.
_MAX_COMPARED = 300  # Words that difflib compares, at some 20 microseconds each.
_MIN_SIMILARITY = 0.65  # difflib's ratio
_MAX_SUGGESTED = 3


def _letter_sets(words: list[str]) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The set of each word's letters, hashed into 64 bits, and the word's length."""
    # Each word ends in a NUL, so that an empty one has a letter too.
    text = "\0".join([*words, ""]).encode("utf-32-le", "surrogatepass")
    lengths = np.fromiter(map(len, words), np.intp, len(words)) + 1
    letters = np.frombuffer(text, "<u4") | 32  # Setting this bit lower-cases a Latin letter.
    bits = np.uint64(1) << (letters % 61).astype(np.uint8)
    return np.bitwise_or.reduceat(bits, np.cumsum(lengths) - lengths), lengths


class SpellingIndex:
    """Runs difflib, which is slow, on just the words of similar letters and length."""

    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._letters, self._lengths = _letter_sets(words)

    def closest(self, word: str) -> list[int]:
        """The rows of the few words that are spelled most like ``word``, the closest first."""
        letters, length = _letter_sets([fold(word)])
        distance = np.bitwise_count(self._letters ^ letters) + abs(self._lengths - length)
        near = np.flatnonzero(distance <= _MAX_DISTANCE)
        near = near[np.argsort(distance[near], kind="stable")[:_MAX_COMPARED]]
        matcher = SequenceMatcher(b=fold(word))
        similarity = {}
        for row in near.tolist():
            matcher.set_seq1(fold(self._words[row]))
            if matcher.quick_ratio() > _MIN_SIMILARITY and matcher.ratio() > _MIN_SIMILARITY:
                similarity[row] = matcher.ratio()
        return sorted(similarity, key=similarity.__getitem__, reverse=True)[:_MAX_SUGGESTED]
