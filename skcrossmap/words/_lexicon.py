"""What a training dictionary says about the spelling of translations.

Words are folded to lower case before they come here. Arrays of words have dtype object.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel, JaroWinkler

from .._utils.types import Array
from ._respelling import Context, Pairs, respell

# Endings show inflection and part of speech (-ed goes with -te), and beginnings show prefixes and
# stems. Pairing affixes of unequal lengths added next to nothing on validation splits.
_AFFIXES = (slice(-1, None), slice(-2, None), slice(-3, None), slice(2), slice(3), slice(4))
_ENDINGS = (slice(-2, None), slice(-3, None))
_N_COUNTED_WORDS = 30_000  # Of the target vocabulary, to tell how common an ending is.
_SMOOTHING = 0.5  # Added to counts, so that an unseen pair of affixes is no evidence.
_RATE_BASE = 10_000  # Counts become rates per this many pairs, whatever the size. Not tuned.

# A word's relatives are the training words spelled most like it, as "walked" is to "walks".
_N_RELATIVES = 3
_RELATIVE_SIMILARITY = 0.85  # Jaro-Winkler, at least. They must also share their first two letters.


def similarities(scorer: Callable[..., Any], words: Array, others: Array) -> Array:
    """``scorer`` between each word and its row of ``others``, or cell by cell if both are 2-D."""
    if words.ndim == 1:
        words = np.broadcast_to(words[:, None], others.shape)
    scores = process.cpdist(words.ravel(), others.ravel(), scorer=scorer, dtype=np.float32)
    return scores.reshape(others.shape)


def count_endings(words: Array) -> dict[str, float]:
    """The share of the first words that have each ending."""
    counted = words[:_N_COUNTED_WORDS]
    counts = Counter(word[ending] for ending in _ENDINGS for word in counted)
    return {ending: count / len(counted) for ending, count in counts.items()}


class Lexicon:
    """Counts from the training pairs, and the respelling rules that were learned from them.

    Each method takes ``words`` of shape (n_words,) and ``candidates`` of shape
    (n_words, n_candidates), and gives features of the candidates' shape.
    """

    def __init__(self, pairs: Pairs, rules: Mapping[Context, str]) -> None:
        self.pairs, self.rules = pairs, rules
        self.translations: dict[str, list[str]] = defaultdict(list)
        for word, translation in pairs:
            self.translations[word].append(translation)
        self._by_beginning: dict[str, list[str]] = defaultdict(list)
        for word in self.translations:
            self._by_beginning[word[:2]].append(word)
        self._times_taken = Counter(translation for _, translation in pairs)
        self._affix_pairs = [Counter((a[cut], b[cut]) for a, b in pairs) for cut in _AFFIXES]
        self._source_affixes = [Counter(a[cut] for a, _ in pairs) for cut in _AFFIXES]
        self._target_affixes = [Counter(b[cut] for _, b in pairs) for cut in _AFFIXES]

    def respell(self, words: Array) -> Array:
        """Source words of any shape, in the target's spelling."""
        respelled = {word: respell(word, self.rules) for word in set(words.flat)}
        return _apply(respelled.__getitem__, words, object)

    def times_taken(self, candidates: Array) -> Array:
        """How many training words have each candidate as a translation."""
        return _counts(self._times_taken, candidates.flat).reshape(candidates.shape)

    def affix_features(
        self, words: Array, candidates: Array, ending_shares: Mapping[str, float]
    ) -> list[Array]:
        """How well the affixes of each pair go together, and how usual the candidate's ending is.

        The first is log(seen / expected by chance) in the training pairs, for each kind of affix.
        """
        features, n_pairs = [], len(self.pairs)
        owners = np.repeat(np.arange(len(words)), candidates.shape[1]).tolist()
        for kind, cut in enumerate(_AFFIXES):
            own = [word[cut] for word in words]
            theirs = [candidate[cut] for candidate in candidates.flat]
            together = zip(map(own.__getitem__, owners), theirs, strict=True)
            seen = _counts(self._affix_pairs[kind], together)
            n_theirs = _counts(self._target_affixes[kind], theirs)
            n_own = _counts(self._source_affixes[kind], own)[owners]
            expected = n_own * (n_theirs + _SMOOTHING) / n_pairs
            features.append(np.log((seen + _SMOOTHING) / (expected + _SMOOTHING)))
            if cut in _ENDINGS:  # A dictionary of base forms has few inflected translations.
                expected = n_pairs * _counts(ending_shares, theirs)
                features.append(np.log((n_theirs + 1) / (expected + 1)))
                features.append(np.log1p(_RATE_BASE * n_theirs / n_pairs))
        return [feature.reshape(candidates.shape) for feature in features]

    def likeness_to_relatives(self, words: Array, candidates: Array) -> Array:
        """How close each candidate's spelling is to a translation of the word's relatives."""
        likeness = np.zeros(candidates.shape, np.float32)
        for position, word in enumerate(words):
            relatives = process.extract(
                word,
                self._by_beginning.get(word[:2], []),
                scorer=JaroWinkler.similarity,
                limit=_N_RELATIVES,
                score_cutoff=_RELATIVE_SIMILARITY,
            )
            known = [known for relative, *_ in relatives for known in self.translations[relative]]
            if known:
                scores = process.cdist(
                    known, candidates[position], scorer=Indel.normalized_similarity
                )
                likeness[position] = scores.max(axis=0)
        return likeness


def lengths(words: Array) -> Array:
    """The number of letters of each word, in an array of any shape."""
    return _apply(len, words, np.float32)


def _apply(function: Callable[[str], Any], words: Array, dtype: Any) -> Array:
    return np.fromiter(map(function, words.flat), dtype, words.size).reshape(words.shape)


def _counts(table: Mapping[Any, float], keys: Iterable[Any]) -> Array:
    return np.fromiter(map(table.get, keys, repeat(0)), np.float32)
