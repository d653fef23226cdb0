"""Turn the scores of a word's candidates into probabilities, for frequent and rare words alike."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .._utils.types import Array

_N_RUNNERS_UP = 9  # The places after the first from which their probabilities are learned.
_MAX_LEAD = 20.0  # In logits. It stands for the infinite lead of a word's only candidate.
_FIRST_RANK = 50  # More frequent words than this count as equally frequent.

# A dictionary seldom holds rare words, so what happens beyond its ranks cannot be learned from it.
# These two trends were measured once, on random words of a large training dictionary, with
# rerankers that had seen only frequent words.
_BAND_PERCENTILE = 90  # A dictionary's band ends at this percentile of its words' ranks.
_TREND_REACH = 2  # The trend within the band is followed up to this multiple of its last rank.
# Beyond rank 10,000, more and more words are names, which stay as they are: 1 in 8 at rank 4,000,
# and 3 in 4 at rank 90,000. This is the gain in logits for each factor of e in the rank.
_NAMES_BEGIN, _NAME_GAIN = 10_000, 2.0
# Far beyond the band, the log-odds shift by an amount that depends on the held-out precision.
# A weak map falls apart on rare words, and a generous dictionary flatters, so both are marked down.
# Between the two, the network doubts too much. These points were read off five rerankers.
_HELD_OUT_PRECISIONS = (0.35, 0.58, 0.65, 0.9)
_RARE_SHIFTS = (-0.7, 0.8, 0.8, -0.7)
# A rise begins only at this multiple of the rank at which names begin. Earlier, it did harm.
_RISE_DELAY = 1.65


@dataclass(frozen=True)
class Calibration:
    """Two logistic regressions, on a score, its lead over the others, the word's log rank, and 1.

    Attributes
    ----------
    first, others : ndarray of shape (4,)
        The weights for a word's best candidate, and for the rest.
    band_end : float
        The frequency rank up to which the training words reach.
    rare_shift : float
        What is added to the log-odds of words far beyond that.
    """

    first: Array
    others: Array
    band_end: float
    rare_shift: float

    def rank(self, scores: Array, ranks: Array, identical: Array) -> tuple[Array, Array]:
        """Order each word's candidates, and give the probability of each that it is right.

        Parameters
        ----------
        scores : ndarray of shape (n_words, n_candidates)
            Logits, with minus infinity for an invalid candidate.
        ranks : ndarray of shape (n_words,)
            The words' frequency ranks, from 1.
        identical : ndarray of bool of shape (n_words, n_candidates)
            The candidates that are spelled as their word is.

        Returns
        -------
        order, probabilities : ndarray of shape (n_words, n_candidates)
            Columns of ``scores``, best first, and their probabilities, which never rise.
        """
        names_begin = max(self.band_end, _NAMES_BEGIN)
        name_rarity = _rarity(ranks, names_begin)
        scores = np.where(identical, scores + _NAME_GAIN * name_rarity, scores)
        order, inputs = _sorted_inputs(scores, ranks, self.band_end)
        log_odds = inputs @ self.others
        log_odds[:, 0] = inputs[:, 0] @ self.first
        shift_begins = _RISE_DELAY * names_begin if self.rare_shift > 0 else self.band_end
        log_odds += self.rare_shift * np.minimum(_rarity(ranks, shift_begins), 1)
        answer_is_name = np.take_along_axis(identical, order[:, :1], axis=1)
        log_odds[:, :1] += np.where(answer_is_name, _NAME_GAIN * np.minimum(name_rarity, 1), 0)
        valid = np.isfinite(np.take_along_axis(scores, order, axis=1))
        return order, np.minimum.accumulate(np.where(valid, expit(log_odds), 0), axis=1)


def calibrate(scores: Array, right: Array, ranks: Array, n_source_words: int) -> Calibration:
    """Fit to scores of words that the scorer was not trained on. ``right`` marks the answers."""
    band_end = float(np.percentile(ranks, _BAND_PERCENTILE))
    if band_end > n_source_words / 2:  # The dictionary spans the vocabulary, or that is unsorted.
        band_end = np.inf
    order, inputs = _sorted_inputs(scores, ranks, band_end)
    right = np.take_along_axis(right, order, axis=1)
    runners_up = np.isfinite(np.take_along_axis(scores, order, axis=1))
    runners_up[:, 0] = runners_up[:, 1 + _N_RUNNERS_UP :] = False
    return Calibration(
        first=_fit_logistic(inputs[:, 0], right[:, 0]),
        others=_fit_logistic(inputs[runners_up], right[runners_up]),
        band_end=band_end,
        rare_shift=float(np.interp(right[:, 0].mean(), _HELD_OUT_PRECISIONS, _RARE_SHIFTS)),
    )


def _rarity(ranks: Array, start: float) -> Array:
    """By how many factors of e each rank lies beyond ``start``, as a column."""
    return np.log(np.maximum(ranks / start, 1))[:, None]


def _sorted_inputs(scores: Array, ranks: Array, band_end: float) -> tuple[Array, Array]:
    """The order of each word's candidates, and the regressions' inputs in that order."""
    order = np.argsort(-scores, axis=1, kind="stable")
    scores = np.take_along_axis(scores, order, axis=1).astype(np.float64)
    scores = np.maximum(scores, scores[:, :1] - 2 * _MAX_LEAD)
    weights = np.exp(scores - scores[:, :1])
    rest = np.maximum(weights.sum(axis=1, keepdims=True) - weights, np.exp(-_MAX_LEAD))
    log_ranks = np.log(np.maximum(np.minimum(ranks, _TREND_REACH * band_end), _FIRST_RANK))
    inputs = np.broadcast_arrays(scores, np.log(weights / rest), log_ranks[:, None], 1.0)
    return order, np.stack(inputs, axis=2)


def _fit_logistic(inputs: Array, right: Array) -> Array:
    """The weights, the intercept last. One made-up case of each outcome lets any data be fitted."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and only fits need it.

    typical = inputs.mean(axis=0) if len(inputs) else np.zeros(inputs.shape[1])
    X, y = np.vstack([inputs, typical, typical])[:, :-1], np.append(right, [False, True])
    regression = LogisticRegression(solver="newton-cholesky").fit(X, y)
    return np.append(regression.coef_, regression.intercept_)
