"""Prefer the target words that have the form in which a dictionary lists them.

A dictionary lists one form of each word, such as the nominative. In a richly inflected language
most frequent words are other forms, and pairs with those teach the map to give the wrong ending.
No spelling is read here: forms are told apart by the directions of the target space that the
source does not predict.

The constants were chosen on validation words, from English to Russian and to German.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax

from ..._utils.rows import map_rows, unit
from ..._utils.types import Array
from ...search import Index
from .._holdout import sample_rows
from ..linear import Moments
from ._induction import PairSums
from ._words import Words, log_ranks

# The targets from which forms are learned, and the sources that they are translated into.
_SAMPLED_TARGETS = 20_000
_TRANSLATED_SOURCES = 10_000
# The number of directions that tell forms apart. 8 and 16 did a little worse.
_N_FORM_DIRECTIONS = 12
# This many mean variances are added to each, or directions of pure noise would be chosen.
_VARIANCE_DAMPING = 5
# Each of this many random words stands for a form. A word belongs to each form by a softmax of
# their cosines, at this inverse temperature.
_N_FORMS = 400
_FORM_SHARPNESS = 8
# A word's siblings are those of its nearest neighbours that translate into the same source word.
_N_NEIGHBORS = 10
# The weights of two signs that a form is the dictionary's: its words have rare siblings, and they
# come before all their siblings. The first is the better sign in Russian, and the second in German.
_RARE_SIBLINGS_WEIGHT = 0.4
_FIRST_SIBLING_WEIGHT = 0.8
# Fewer words with siblings show nothing. This was not tuned.
_MIN_WORDS_WITH_SIBLINGS = 50
# Forms differ if their means vary this many times as much as those of random draws do. On English
# with German or Russian, from 100 seeds or none, it is over 4 times. Neither number was tuned.
_CLEAR_VARIANCE_RATIO = 2
_N_DRAWS = 10
# The guess from siblings counts as much as this many seeds.
_GUESS_WEIGHT = 30
# Seeds are compared with words of like frequency, in this many bands of equal log-width.
_N_BANDS = 12
# The power of a form's factor, beside a word's frequency. 1 did worse on Russian, and 2 on German.
_FORM_WEIGHT = 1.5


def choose_targets(
    source: Words,
    target: Words,
    alignment: PairSums,
    is_seed: Array,
    n_words: int,
    rng: np.random.Generator,
) -> Words:
    """The ``n_words`` targets that a dictionary is likeliest to list, the likeliest first.

    That chance grows with a word's frequency, and with a factor for its form. The factor comes
    from the seeds, whose targets are the mask ``is_seed``, and from a guess that needs none.
    """
    source_map, target_map = alignment.maps()
    index = Index(source.vectors[:_TRANSLATED_SOURCES] @ source_map)
    translations = index.search(target.vectors @ target_map, 1)[0][:, 0]
    sample = sample_rows(np.arange(len(translations)), rng, _SAMPLED_TARGETS)

    directions = _form_directions(source.vectors[translations[sample]], target.vectors[sample])
    forms = _form_memberships(target.vectors @ directions, rng)
    factors = np.exp(_lead_over_siblings(target.vectors, translations, sample, forms, rng))
    if is_seed.any():
        factors = _revise_by_seeds(factors, forms, is_seed, rng)
    priority = _FORM_WEIGHT * np.log(factors) - log_ranks(len(factors))
    return target.take(np.argsort(-priority, kind="stable")[:n_words])


def _form_directions(translations: Array, targets: Array) -> Array:
    """The directions, as columns, in which ``targets`` vary most beyond their ``translations``.

    They maximise the variance that least squares leaves unexplained, over the damped total. Each
    is scaled by how far that share exceeds the median direction's, which is taken to be noise.
    """
    moments = Moments.of(translations, targets)
    total, cross = moments.target.gram(), moments.cross()
    unexplained = total - cross.T @ np.linalg.pinv(moments.source.gram(), hermitian=True) @ cross
    width = len(total)
    damped = total + _VARIANCE_DAMPING * np.trace(total) / width * np.eye(width)
    shares, directions = eigh(unexplained, damped)
    excess = np.maximum(shares - np.median(shares), 0)
    return (directions * np.sqrt(excess))[:, -_N_FORM_DIRECTIONS:].astype(np.float32)


def _form_memberships(coordinates: Array, rng: np.random.Generator) -> Array:
    """The share of each word (a row) in each form (a column). A row adds up to one."""
    words = unit(coordinates)
    forms = sample_rows(words, rng, _N_FORMS)
    return map_rows(lambda block: softmax(_FORM_SHARPNESS * block @ forms.T, axis=1), words)


def _lead_over_siblings(
    vectors: Array, translations: Array, sample: Array, forms: Array, rng: np.random.Generator
) -> Array:
    """Score each word by how far the words of its form tend to outrank their siblings."""
    n_found = min(_N_NEIGHBORS + 1, len(vectors))
    neighbors = Index(vectors, assume_unit=True).search(vectors[sample], n_found)[0][:, 1:]
    is_sibling = translations[neighbors] == translations[sample, np.newaxis]
    has_siblings = is_sibling.any(axis=1)
    if has_siblings.sum() < _MIN_WORDS_WITH_SIBLINGS:
        return np.zeros(len(vectors))
    words = sample[has_siblings]
    neighbors, is_sibling = neighbors[has_siblings], is_sibling[has_siblings]

    ranks = log_ranks(len(vectors)).astype(np.float64)
    sibling_ranks = np.mean(ranks[neighbors], axis=1, where=is_sibling)
    is_first = ~np.any(is_sibling & (neighbors < words[:, np.newaxis]), axis=1)
    signs = np.column_stack([sibling_ranks, is_first])

    # Any frequent word outranks its siblings, and so does a word whose farther neighbours are rare
    # too. Only what is left after a regression on those two says something of its form.
    farther_ranks = ranks[neighbors[:, neighbors.shape[1] // 2 :]].mean(axis=1)
    controls = np.column_stack([np.vander(ranks[words], 3), farther_ranks])
    rare_siblings, first_sibling = (signs - controls @ np.linalg.lstsq(controls, signs)[0]).T
    scores = _RARE_SIBLINGS_WEIGHT * _score_of_form(rare_siblings, words, forms, rng)
    return scores + _FIRST_SIBLING_WEIGHT * _score_of_form(first_sibling, words, forms, rng)


def _score_of_form(values: Array, words: Array, forms: Array, rng: np.random.Generator) -> Array:
    """For every word, the mean of the ``values`` of those ``words`` that have a like form.

    It is a standard score, shrunk by the share of its variance that is chance.
    """
    weights = forms[words] / forms[words].sum(axis=0)
    means = forms @ (values.astype(np.float32) @ weights)
    shuffled = np.array([rng.permutation(values) for _ in range(_N_DRAWS)], np.float32)
    reliability = _reliability(means, shuffled @ weights @ forms.T)
    if reliability == 0:
        return np.zeros(len(forms))
    return reliability * (means - means.mean()) / means.std()


def _revise_by_seeds(guess: Array, forms: Array, is_seed: Array, rng: np.random.Generator) -> Array:
    """How much commoner each word's form is among the seeds than among words of like frequency.

    It is a weighted mean of the ratio that the seeds show and of the ratio ``guess``.
    """
    ranks = log_ranks(len(forms))
    band = np.digitize(ranks, np.linspace(ranks[0], ranks[-1], _N_BANDS + 1)[1:-1])
    chance_of_seed = np.bincount(band, is_seed)[band] / np.bincount(band)[band]
    expected = chance_of_seed.astype(np.float32) @ forms
    seen = forms @ (forms[is_seed].sum(axis=0) / expected)
    is_random_seed = rng.random((_N_DRAWS, len(forms))) < chance_of_seed
    if _reliability(seen, (is_random_seed @ forms / expected) @ forms.T) == 0:
        seen = np.ones(len(forms))
    guess = guess / np.average(guess, weights=chance_of_seed)
    n_seeds = is_seed.sum()
    return (n_seeds * seen + _GUESS_WEIGHT * guess) / (n_seeds + _GUESS_WEIGHT)


def _reliability(values: Array, draws: Array) -> float:
    """The share of the variance of ``values`` that random ``draws`` of them, as rows, do not have.

    It is zero if that share could be chance, so a space without forms keeps its order.
    """
    by_chance = draws.var(axis=1).mean()
    if values.var() <= _CLEAR_VARIANCE_RATIO * by_chance:
        return 0.0
    return float(1 - by_chance / values.var())
