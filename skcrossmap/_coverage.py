"""Look a dictionary's pairs up in two vocabularies, and explain why few of them are found."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ._embeddings import Embeddings
from ._utils.text import examples
from ._utils.warnings import warn

_Pairs = Sequence[tuple[str, str]]

# These decide only when to warn, and were not tuned.
_POOR_COVERAGE = 0.5
# Large vocabularies hold many foreign words, so even the wrong order covers a lot. The sides
# count as swapped if the other order covers this much more of the dictionary.
_GAIN_IF_SWAPPED = 0.1


def find_rows(
    pairs: _Pairs,
    source: Embeddings,
    target: Embeddings,
    warn_if_poor: bool = False,
    context: str = "",
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The rows of every pair, of shape (2, n_pairs), and the mask of the covered pairs.

    ``context`` opens each message, to tell one dictionary from others.
    """
    for space in source, target:
        if not isinstance(space, Embeddings):
            raise TypeError(
                f"A dictionary looks words up in Embeddings, got {type(space).__name__}."
            )
    if not pairs:
        raise ValueError(f"{context}The dictionary is empty.")
    rows = _look_up(pairs, source, target)
    covered = np.minimum(*rows) >= 0
    if not covered.any():
        raise ValueError(context + _explain(pairs, source, target, rows))
    may_be_poor = covered.mean() < 1 - _GAIN_IF_SWAPPED
    if warn_if_poor and may_be_poor and (message := _explain(pairs, source, target, rows)):
        warn(context + message)
    return rows, covered


def _look_up(pairs: _Pairs, source: Embeddings, target: Embeddings) -> NDArray[np.intp]:
    source_words, target_words = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return np.array([source.lookup(source_words), target.lookup(target_words)])


def _n_covered(rows: NDArray[np.intp]) -> int:
    return int((rows >= 0).all(axis=0).sum())


def _explain(pairs: _Pairs, source: Embeddings, target: Embeddings, rows: NDArray[np.intp]) -> str:
    """Why so few pairs are covered, or nothing if the coverage is healthy."""
    n_covered = _n_covered(rows)
    n_if_swapped = _n_covered(_look_up(pairs, target, source))
    swapped = n_if_swapped - n_covered > _GAIN_IF_SWAPPED * len(pairs)
    if not swapped and n_covered >= _POOR_COVERAGE * len(pairs):
        return ""
    amount = f"Only {n_covered:,} ({n_covered / len(pairs):.0%})" if n_covered else "None"
    sentences = [f"{amount} of the {len(pairs):,} dictionary pairs have a vector on both sides."]
    for side, (name, space) in enumerate([("Source", source), ("Target", target)]):
        if missing := [pair[side] for pair in compress(pairs, rows[side] < 0)]:
            sentences.append(
                f"{name} words without one include {examples(missing)}, while that vocabulary "
                f"holds {examples(_spread(space.words)) or 'no word'}."
            )
    if swapped:
        sentences.append(
            f"The other way round, {n_if_swapped:,} would: swap the dictionary's columns "
            "(Dictionary.inverted) or the two vector files."
        )
    else:
        sentences.append(
            "Swapping the sides would not help: check that the vectors are of the dictionary's "
            "languages and write words as it does, and that a row limit does not cut them short."
        )
    return " ".join(sentences)


def _spread(words: list[str]) -> list[str]:
    """A few typical words. The very first ones of a vocabulary are mostly punctuation."""
    return [words[len(words) // part] for part in (100, 10, 2)] if words else []
