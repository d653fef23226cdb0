"""Tell a right alignment from a wrong one.

Self-learning settles on some pairs between any two spaces: a linear map has freedom enough to lay
their clusters onto each other. So each test here counts successes on words that had no part in
the alignment, and compares the count with what the same data gives when nothing real is found.
"""

from itertools import islice

import numpy as np
from scipy.special import bdtrc

from ..._utils.hashing import distinct_rows
from ..._utils.types import Array
from ...search import Index
from ._induction import Matches, PairSums, induce

# The wrong alignments that make up the null distribution, and the rounds that each is given. On
# English-German and English-Russian their agreement was the same after 3, 6 and 12 rounds.
_N_NULL_ALIGNMENTS = 3
_N_NULL_ROUNDS = 3
# An attempt is optimised for longer than those, so it must beat this many times their odds.
_ODDS_MARGIN = 2
# The chance that a count passes by luck, at those raised odds.
_SIGNIFICANCE = 1e-3
# Later components of wide vectors are mostly noise. The test was designed on this many.
_MAX_COMPONENTS = 300
# Cosines closer than this are a tie, which is no choice. It is a few float32 rounding errors.
_TIE = 1e-6
# A map that translates a smaller share of the held-out seeds is of no use, however significant.
_MIN_PRECISION = 0.1


def split_half_agreement(fitted: PairSums, matches: Matches, probes: Array, target: Array) -> float:
    """The share of ``probes`` for which two halves of the map choose the same translation.

    The halves are the odd and the even canonical components of the ``fitted`` pairs. They choose
    among the targets that are not in ``matches``. The map has been fitted to the others, so both
    halves of a wrong map too would send a probe to the partner of its nearest neighbour.
    """
    unmatched = np.delete(target, matches.targets, axis=0)
    source_map, target_map = fitted.maps(dewhiten=False)
    if len(unmatched) < 2 or source_map.shape[1] < 2:
        return 0.0
    choices, is_decided = [], np.ones(len(probes), bool)
    for half in slice(0, _MAX_COMPONENTS, 2), slice(1, _MAX_COMPONENTS, 2):
        index = Index(unmatched @ target_map[:, half])
        nearest, cosines = index.search(probes @ source_map[:, half], 2)
        choices.append(nearest[:, 0])
        is_decided &= cosines[:, 0] - cosines[:, 1] > _TIE
    return float(np.mean(is_decided & (choices[0] == choices[1])))


def agreement_needed(
    source: Array, target: Array, probes: Array, rng: np.random.Generator
) -> float:
    """The `split_half_agreement` that clearly beats self-learning from random pairs."""
    n_pairs = min(len(source), len(target))
    agreements = []
    for _ in range(_N_NULL_ALIGNMENTS):
        shuffled = Matches(np.arange(n_pairs), rng.permutation(n_pairs), np.zeros(n_pairs))
        start = PairSums.of_matches(source, target, shuffled)
        *_, (matches, _) = islice(induce(source, target, start, PairSums(), rng), _N_NULL_ROUNDS)
        fitted = PairSums.of_matches(source, target, matches)
        agreements.append(split_half_agreement(fitted, matches, probes, target))
    # One success and one failure are added, so that a count of none does not mean never.
    n_trials = _N_NULL_ALIGNMENTS * len(probes)
    null_rate = (np.mean(agreements) * n_trials + 1) / (n_trials + 2)
    return _share_needed(float(null_rate), len(probes))


def translates_held_out_seeds(
    fitted: PairSums, held: tuple[Array, Array], kept: tuple[Array, Array], target: Array
) -> bool:
    """Whether the map of the ``fitted`` pairs clearly translates the paired rows ``held``.

    It must beat a guess that needs no map: the target next to that of the nearest ``kept`` seed.
    """
    if not len(held[0]):
        return False
    rows = np.vstack([held[1], target])
    first, labels = distinct_rows(rows)
    candidates, answers = rows[first], labels[: len(held[1])]
    source_map, target_map = fitted.maps()
    choices = Index(candidates @ target_map).search(held[0] @ source_map, 1)[0][:, 0]
    precision = np.mean(choices == answers)

    nearest_seeds = Index(kept[0]).search(held[0], 1)[0][:, 0]
    # The seed's own target comes first, if it is a candidate, so the guess is the second.
    guesses = Index(candidates).search(kept[1][nearest_seeds], min(2, len(candidates)))[0][:, -1]
    null_rate = max(float(np.mean(guesses == answers)), 1 / len(candidates))
    return bool(precision >= max(_share_needed(null_rate, len(answers)), _MIN_PRECISION))


def _share_needed(null_rate: float, n_trials: int) -> float:
    """The least share of successes that passes a binomial test. It is over 1 if none can."""
    raised = _ODDS_MARGIN * null_rate
    rate = raised / (raised + 1 - null_rate)
    chance_of_more = bdtrc(np.arange(n_trials + 1), n_trials, rate)
    return (int(np.argmax(chance_of_more <= _SIGNIFICANCE)) + 1) / n_trials
