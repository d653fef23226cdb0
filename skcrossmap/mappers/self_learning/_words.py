"""Choose the words of a space among which pairs are sought."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.hashing import fingerprints
from ..._utils.rows import map_rows
from ..._utils.types import Array
from ..._utils.validation import zero_rows
from ...base import Pairs
from ...preprocessing import VectorNormalizer, fit_normalizer

_NORMALIZE = ("unit", "center", "unit")  # as in Artetxe, Labaka and Agirre (2018)
# Words are chosen from this many times ``max_words`` rows. Nine in ten Russian translations of
# frequent English words are among the first 60,000.
_DEPTH = 3
# Frequency falls as 1 / (rank + this): the first few dozen words differ little (Mandelbrot's law).
_RANK_OFFSET = 30
# Seeds are compared with words of like frequency, in this many bands of equal log-width.
_N_BANDS = 12
# The seeds differ from the other words if they are this many standard errors from them.
_CLEAR_DIFFERENCE = 3.0
# One standard deviation of likeness to the seeds is worth this much log rank. Chosen on
# English-Russian validation words, from 100 seeds and from 1,000.
_LIKENESS_WEIGHT = 2.0
# With fewer seeds than dimensions, likeness is noisy: on validation words it helped Russian and
# harmed German. It is then used only if the seeds' targets rank this many times lower than their
# sources, a sign of many forms to a word. Of random draws of 100 seeds, 19 in 20 fall on the
# right side of this value for each language.
_INFLECTED_RARITY = 2.1
# Words that estimate the covariance of a space: some tens for each dimension.
_COVARIANCE_WORDS = 15_000


@dataclass(frozen=True)
class Words:
    """Some distinct words of one space, the most promising first."""

    rows: Array  # Their positions in the space.
    fingerprints: Array  # Of the vectors as they were given.
    vectors: Array  # Normalised, in float32.
    normalizer: VectorNormalizer

    @classmethod
    def of(cls, space: Array, max_words: int, name: str) -> Self:
        """The words to choose ``max_words`` from: the first rows, less zeros and copies."""
        rows = np.flatnonzero(~zero_rows(space))[: _DEPTH * max_words]
        if not len(rows):
            raise ValueError(f"Every row of {name} is zeros, which stands for a missing vector.")
        raw = space[rows]
        keys = fingerprints(raw)
        first = np.sort(np.unique(keys, return_index=True)[1])
        if len(first) < len(rows):
            rows, keys, raw = rows[first], keys[first], raw[first]
        normalizer = fit_normalizer(raw[:max_words], _NORMALIZE, None, name)
        return cls(rows, keys, normalize(raw, normalizer, name), normalizer)

    def take(self, places: Array | slice) -> Self:
        """Select some of the words."""
        return type(self)(
            self.rows[places], self.fingerprints[places], self.vectors[places], self.normalizer
        )


def normalize(rows: Array, normalizer: VectorNormalizer, name: str) -> Array:
    """Unit rows in float32, which is precise enough to find pairs and twice as fast."""
    normalized = map_rows(lambda block: normalizer.transform_block(block, name), rows)
    return normalized.astype(np.float32, copy=False)


def log_ranks(n_words: int) -> Array:
    """Minus the log frequency of each word of a sorted vocabulary, up to a constant."""
    return np.log(np.arange(n_words, dtype=np.float32) + _RANK_OFFSET)


def choose_targets(source: Words, target: Words, seeds: Pairs, max_words: int) -> Words:
    """The ``max_words`` targets that are most frequent, and most like the seeds' targets.

    A dictionary lists one form of each word, such as the nominative. In a richly inflected
    language most frequent words are other forms, and pairs with those teach the wrong map.
    """
    is_seed_source = np.isin(source.fingerprints, seeds.source_fingerprints)
    is_seed = np.isin(target.fingerprints, seeds.target_fingerprints)
    if not (is_seed_source.any() and is_seed.any()):
        return target.take(slice(max_words))
    ranks = log_ranks(len(is_seed))
    rarity = np.exp(ranks[is_seed].mean() - log_ranks(len(is_seed_source))[is_seed_source].mean())
    if is_seed.sum() < target.vectors.shape[1] and rarity < _INFLECTED_RARITY:
        return target.take(slice(max_words))
    priority = _LIKENESS_WEIGHT * _likeness(target.vectors, is_seed) - ranks
    return target.take(np.argsort(-priority, kind="stable")[:max_words])


def _likeness(vectors: Array, is_seed: Array) -> Array:
    """Each word's standard score on the direction that tells the seeds from the other words.

    The direction is Fisher's discriminant ``(C + I / n)⁻¹ d``. C is the covariance of the unit
    vectors, and d the mean of the n seeds less that of words of like frequency. The scores are
    all zero if d could be chance.
    """
    n_seeds = int(is_seed.sum())
    ranks = log_ranks(len(vectors))
    band = np.digitize(ranks, np.linspace(ranks[0], ranks[-1], _N_BANDS + 1)[1:-1])
    share_of_seeds = np.bincount(band, is_seed)[band] / np.bincount(band)[band]
    difference = ((is_seed - share_of_seeds) / n_seeds).astype(vectors.dtype) @ vectors

    sample = vectors[:_COVARIANCE_WORDS]
    variances, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    damped = variances + 1 / n_seeds
    direction = axes @ (difference @ axes / damped)
    # For random seeds, n d·direction is a sum of chi-squared variables with these weights.
    weights = variances / damped
    excess = n_seeds * difference @ direction - weights.sum()
    if excess <= _CLEAR_DIFFERENCE * np.sqrt(2 * np.sum(weights**2)):
        return np.zeros(len(vectors))
    scores = vectors @ direction.astype(vectors.dtype)
    return scores / scores.std()
