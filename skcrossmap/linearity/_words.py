"""Choose each anchor's words, and split them into training and test words."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from .._utils.random import hold_out_groups
from .._utils.rows import unit
from .._utils.types import Array
from .._utils.validation import check_number
from ..mappers.local._neighborhoods import MIN_PAIRS, neighborhood

# The default neighbourhood has 2,000 training words and, as the paper's largest, 500 test words.
# It is at most a quarter of the dictionary, or the neighbourhoods would hardly differ.
_DEFAULT_SIZE = 2500
_MAX_DEFAULT_SHARE = 0.25


class Split(NamedTuple):
    """Masks of shape (n_anchors, n_words). No anchor trains on any anchor's test word."""

    train: Array
    test: Array


def check_test_size(test_size: float) -> None:
    """A share of the words, or a number of them."""
    if isinstance(test_size, Integral):
        check_number(test_size, "test_size", 1, whole=True)
    else:
        check_number(test_size, "test_size, unless a whole number of words,", 0.01, 0.9)


def split_words(
    anchors: Array,
    words: Array,
    threshold: float | None,
    size: int | None,
    test_size: float,
    rng: np.random.Generator,
) -> Split:
    """Find the neighbourhood of each of the vectors ``anchors`` among ``words``, and split it."""
    size = size or min(_DEFAULT_SIZE, int(_MAX_DEFAULT_SHARE * len(words)) + 1)
    inside = np.zeros((len(anchors), len(words)), bool)
    for mask, cosines in zip(inside, unit(anchors) @ unit(words).T, strict=True):
        mask[neighborhood(cosines, threshold, size)[0]] = True
    if isinstance(test_size, Integral):
        # Each takes its first words in one random order, so that overlapping ones share them.
        order, test = rng.permutation(len(words)), np.zeros_like(inside)
        for mask, members in zip(test, inside, strict=True):
            mask[order[members[order]][: int(test_size)]] = True
    else:
        n_held_out = int(np.ceil(test_size * len(words)))
        test = inside & hold_out_groups(np.arange(len(words)), n_held_out, rng)
    return Split(inside & ~test.any(axis=0), test)


def check_split(anchors: Sequence[str], split: Split) -> None:
    """Refuse a neighbourhood that is too small to fit or to test."""
    for anchor, train, test in zip(anchors, *split, strict=True):
        if train.sum() < MIN_PAIRS or not test.any():
            raise ValueError(
                f"The neighbourhood of {anchor!r} holds {train.sum()} dictionary words to train on "
                f"and {test.sum()} to test, which is too few. Lower the threshold, give a larger "
                "size, or change test_size."
            )
