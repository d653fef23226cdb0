"""Search for an alignment of the most frequent words of two normalised spaces."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from ..._utils.progress import progress
from ..._utils.types import Array
from ...base import Pairs
from ...search import Index
from .._holdout import hold_out
from .._repeats import count_pairs
from ..linear import Moments
from ._check import agreement_needed, split_half_agreement, translates_held_out_seeds
from ._induction import Matches, PairSums, induce
from ._starts import annealed_start, match_profiles

# In a round the seeds weigh at most as much as this many pairs, which is about as many as are
# matched: thousands of doubtful seeds, such as identical spellings, must not outvote the matches.
_MAX_SEED_WEIGHT = 1200

# Seeds are held out for the check only if there are enough that the start can spare them.
_HELD_OUT_SHARE = 0.2
_MIN_SEEDS_TO_SPARE = 50
# Probes are the source words that are kept out of the rounds, for the label-free check. A small
# space gives a larger share, up to a count that makes the test sensitive.
_PROBE_SHARE = 0.1
_SMALL_SPACE_PROBE_SHARE = 0.25
_AMPLE_PROBES = 50
_MIN_PROBES = 10
# A word this close to a seed's is that word, perhaps rounded to another precision.
_SAME_WORD_COSINE = 0.99
# One restart in this many ignores frequency, in case the two vocabularies are sorted differently.
_RESTART_CYCLE = 3


@dataclass
class Rounds:
    """Runs rounds of self-learning until the pairs settle, and keeps a record of each."""

    max_iter: int
    tol: float
    rng: np.random.Generator
    history: list[dict[str, Any]] = field(default_factory=list)

    def run(
        self, source: Array, target: Array, start: PairSums, seeds: PairSums, attempt: int
    ) -> Matches:
        """The matches of the last round."""
        n_words = max(len(source), len(target))
        rounds = islice(induce(source, target, start, seeds, self.rng), self.max_iter)
        with progress(rounds, desc=f"self-learning on {n_words:,} words", unit=" rounds") as bar:
            for matches, changed in bar:
                self.history.append(
                    {
                        "attempt": attempt,
                        "n_words": n_words,
                        "n_pairs": len(matches.scores),
                        "changed": changed,
                        "mean_score": float(matches.scores.mean()),
                    }
                )
                if changed <= self.tol:
                    break
        return matches


@dataclass(frozen=True)
class Alignment:
    """The outcome of one attempt. Both agreements are NaN if there were too few probes."""

    attempt: int
    matches: Matches
    agreement: float
    agreement_needed: float
    translates_seeds: bool

    @property
    def passes_without_labels(self) -> bool:
        """Whether the label-free check passed."""
        return self.agreement >= self.agreement_needed

    @property
    def passes(self) -> bool:
        """Whether either check passed."""
        return self.passes_without_labels or self.translates_seeds


def find_alignment(
    source: Array, target: Array, seeds: Pairs, max_attempts: int, rounds: Rounds
) -> Alignment:
    """Try starts until one passes a check. Return that attempt, or else the best of them."""
    rng = rounds.rng
    held, kept, is_probe = _hold_back(source, seeds, rng)
    rows = np.flatnonzero(~is_probe)
    source, probes = source[rows], source[is_probe]
    needed = agreement_needed(source, target, probes, rng) if len(probes) else np.nan
    seed_sums = sum_seeds(kept)

    failures = []
    for attempt in range(max_attempts):
        start = PairSums.of_matches(source, target, _start(attempt, source, target, kept, rng))
        matches = rounds.run(source, target, start, seed_sums, attempt)
        fitted = seed_sums + PairSums.of_matches(source, target, matches)
        alignment = Alignment(
            attempt,
            matches.renumbered(rows, np.arange(len(target))),
            split_half_agreement(fitted, matches, probes, target) if len(probes) else np.nan,
            needed,
            translates_held_out_seeds(fitted, (held.X, held.y), (kept.X, kept.y), target),
        )
        if alignment.passes:
            return alignment
        failures.append(alignment)
    return max(failures, key=lambda failure: failure.agreement)


def sum_seeds(seeds: Pairs) -> PairSums:
    """The sums of normalised seeds, weighted for their part in a round."""
    if not len(seeds.X):
        return PairSums()
    n_pairs = min(count_pairs(seeds), _MAX_SEED_WEIGHT)
    weights = np.ones(len(seeds.X)) if seeds.weights is None else seeds.weights
    return PairSums(Moments.of(seeds.X, seeds.y, weights * (n_pairs / weights.sum())), n_pairs)


def _hold_back(source: Array, seeds: Pairs, rng: np.random.Generator) -> tuple[Pairs, Pairs, Array]:
    """The held-out seeds, the other seeds, and the mask of the words that serve as probes."""
    is_held = np.zeros(len(seeds.X), bool)
    unseeded = _unseeded_words(source, seeds.X)
    if len(seeds.X) and (count_pairs(seeds) >= _MIN_SEEDS_TO_SPARE or len(unseeded) < _MIN_PROBES):
        is_held = hold_out(seeds.X, _HELD_OUT_SHARE, rng)
        unseeded = _unseeded_words(source, seeds.X[~is_held])
    wanted = max(
        _PROBE_SHARE * len(source), min(_SMALL_SPACE_PROBE_SHARE * len(source), _AMPLE_PROBES)
    )
    n_probes = min(int(wanted), len(unseeded))
    is_probe = np.zeros(len(source), bool)
    if n_probes >= _MIN_PROBES:
        is_probe[rng.choice(unseeded, n_probes, replace=False)] = True
    return seeds.take(is_held), seeds.take(~is_held), is_probe


def _unseeded_words(source: Array, seed_sources: Array) -> Array:
    if not len(seed_sources):
        return np.arange(len(source))
    cosines = Index(seed_sources, assume_unit=True).search(source, 1)[1][:, 0]
    return np.flatnonzero(cosines < _SAME_WORD_COSINE)


def _start(
    attempt: int, source: Array, target: Array, seeds: Pairs, rng: np.random.Generator
) -> Matches:
    """The pairs that an attempt begins with, beside the seeds."""
    if attempt > 0:
        by_frequency = attempt % _RESTART_CYCLE != 0
        return annealed_start(source, target, (seeds.X, seeds.y), by_frequency, rng)
    return Matches.none() if len(seeds.X) else match_profiles(source, target)
