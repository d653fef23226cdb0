"""The evidence for each candidate translation: geometry, frequency and spelling.

Every feature has the shape (n_words, n_candidates). Saved rerankers hold a weight for each, so a
change to them needs a new `VERSION`. They were chosen by leaving groups out on validation splits.
"""

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix
from scipy.special import softmax

from .._utils.types import Array
from ._candidates import N_NEIGHBORS, Candidates, Vocabularies
from ._lexicon import Lexicon, lengths, similarities

VERSION = 1
N_FEATURES = 40

_SHARPNESS = 20  # Turns CSLS into logits: a lead of 0.05 makes a candidate e times as likely.
_N_LEADERS = 5  # The best candidates by CSLS, whose spelling suggests the stem of the translation.
_RANK_OFFSET = 50  # Added before the logarithm, so that the very first words do not stand apart.

# Beyond these, more is no more evidence, and a rare extreme would throw the network.
_MAX_LOG_RATIO = 4
_MAX_SHARED_LETTERS = 8
_MAX_LENGTH_DIFFERENCE = 4


def csls_logits(candidates: Candidates) -> Array:
    """The map's own verdict, which needs no words. Minus infinity marks an invalid candidate."""
    scores = _csls(candidates.cosines, candidates.rival_cosines)
    return np.where(candidates.valid, _SHARPNESS * scores, -np.inf)


def describe(rows: Array, candidates: Candidates, words: Vocabularies, lexicon: Lexicon) -> Array:
    """The features of the candidates of these source rows, of shape (n_words, n_candidates, 40)."""
    groups = words.source.case_groups
    is_query = groups[candidates.rival_rows] == groups[rows][:, None, None]
    rival_cosines = np.where(is_query, -1, candidates.rival_cosines)
    best_rivals = np.take_along_axis(candidates.rival_rows, rival_cosines.argmax(2)[..., None], 2)

    geometry, shares = _geometry(candidates, rival_cosines)
    frequency = _frequency(rows, candidates, shares, words)
    spelled = words.source_spellings[rows], words.target_spellings[candidates.rows]
    rivals = words.source_spellings[best_rivals[..., 0]]
    spelling = _spelling(*spelled, rivals, shares, candidates.valid, lexicon)
    likeness = lexicon.likeness_to_relatives(*spelled)
    from_dictionary = [
        *lexicon.affix_features(*spelled, words.ending_shares),
        np.log1p(lexicon.times_taken(spelled[1])),
        likeness,
        _behind_best(likeness, candidates.valid),
    ]
    features = np.broadcast_arrays(*geometry, *frequency, *spelling, *from_dictionary)
    return np.stack(features, axis=2, dtype=np.float32)


def _geometry(candidates: Candidates, rival_cosines: Array) -> tuple[list[Array], Array]:
    """The features of the map, and each candidate's share of its word's belief by CSLS."""
    cosines, valid = candidates.cosines, candidates.valid
    # One place is left out, because the query itself may have held it.
    strongest_rivals = np.sort(rival_cosines, axis=2)[..., -(N_NEIGHBORS - 1) :]
    csls = _csls(cosines, strongest_rivals)
    shares = softmax(np.where(valid, _SHARPNESS * csls, -np.inf), axis=1)
    n_closer_candidates = np.sum(
        (cosines[:, None, :] > cosines[..., None]) & valid[:, None], axis=2
    )
    n_closer_rivals = np.sum(rival_cosines > cosines[..., None], axis=2)
    features = [
        cosines,
        _behind_best(cosines, valid),
        csls,
        _behind_best(csls, valid),
        shares,
        np.log1p(n_closer_candidates),
        cosines - strongest_rivals[..., -1],
        np.log1p(n_closer_rivals),
    ]
    return features, shares


def _frequency(
    rows: Array, candidates: Candidates, shares: Array, words: Vocabularies
) -> list[Array]:
    """Frequency ranks, each relative to another, so that they carry over to rarer words.

    In a vocabulary that is not sorted by frequency they are noise, which the network ignores.
    """
    target_ranks = np.log(candidates.rows + _RANK_OFFSET)
    versus_word = target_ranks - np.log(rows + _RANK_OFFSET)[:, None]
    versus_others = target_ranks - np.sum(shares * target_ranks, axis=1, keepdims=True)
    more_frequent = candidates.rows[:, None, :N_NEIGHBORS] < candidates.rows[..., None]

    # A candidate that is commoner in the source vocabulary is likely a stray source word.
    distinct, position = np.unique(candidates.rows, return_inverse=True)
    source_rows = words.source.lookup(words.target_spellings[distinct])[position]
    ratio = np.log(source_rows + _RANK_OFFSET) - target_ranks
    ratio = np.clip(ratio, -_MAX_LOG_RATIO, _MAX_LOG_RATIO)
    versus_source = np.where(source_rows >= 0, ratio, _MAX_LOG_RATIO + 1)
    n_more_frequent = np.log1p(more_frequent.sum(axis=2))
    return [versus_word, np.abs(versus_word), versus_others, n_more_frequent, versus_source]


def _spelling(
    words: Array, candidates: Array, rivals: Array, shares: Array, valid: Array, lexicon: Lexicon
) -> list[Array]:
    """How each candidate's spelling compares with the word's, its best rival's and the leaders'."""
    respelled = lexicon.respell(words)
    likeness = similarities(Indel.normalized_similarity, respelled, candidates)
    rival_likeness = similarities(Indel.normalized_similarity, lexicon.respell(rivals), candidates)
    shared_letters = [
        similarities(Prefix.similarity, words, candidates),
        similarities(Prefix.similarity, respelled, candidates),
        similarities(Postfix.similarity, respelled, candidates),
    ]
    consensus = np.zeros_like(shares)
    everyone = np.arange(len(words))
    for leader in np.argsort(-shares, axis=1, kind="stable")[:, :_N_LEADERS].T:
        alike = similarities(Indel.normalized_similarity, candidates[everyone, leader], candidates)
        consensus += shares[everyone, leader, None] * alike**2

    word_lengths, candidate_lengths = lengths(words)[:, None], lengths(candidates)
    return [
        words[:, None] == candidates,
        similarities(Levenshtein.normalized_similarity, words, candidates),
        similarities(Levenshtein.normalized_similarity, respelled, candidates),
        likeness,
        _behind_best(likeness, valid),
        *np.minimum(shared_letters, _MAX_SHARED_LETTERS),
        np.log1p(word_lengths),
        np.log1p(candidate_lengths) - np.log1p(word_lengths),
        consensus,
        # If "walks" is closer to a candidate than "walk" is, the candidate is an inflected form.
        similarities(Indel.normalized_similarity, words, rivals),
        np.clip(lengths(rivals) - word_lengths, -_MAX_LENGTH_DIFFERENCE, _MAX_LENGTH_DIFFERENCE),
        rival_likeness - likeness,
    ]


def _csls(cosines: Array, rival_cosines: Array) -> Array:
    own_neighborhood = cosines[:, :N_NEIGHBORS].mean(axis=1, keepdims=True)
    return 2 * cosines - own_neighborhood - rival_cosines.mean(axis=2)


def _behind_best(values: Array, valid: Array) -> Array:
    return values - values.max(axis=1, keepdims=True, where=valid, initial=-np.inf)
