"""Learn a ranking model from the candidates of words that the map had not seen."""

from typing import NamedTuple

import numpy as np

from .._utils.parallel import thread_map
from .._utils.random import draw_seed
from .._utils.types import Array
from ._candidates import CandidateFinder, Vocabularies
from ._confidence import calibrate
from ._features import csls_logits, describe
from ._lexicon import Lexicon
from ._network import Network, average, train
from ._ranking import RankingModel
from ._respelling import learn_rules

# Each network leaves out another share of the words. That gives every word an honest score to
# calibrate on, and the networks' mean is steadier than any one of them.
_N_NETWORKS = 5
_MAX_RULE_PAIRS = 10_000  # Respelling rules are learned from an even sample of larger dictionaries.


class Examples(NamedTuple):
    """Held-out words, one a row. The second axis runs over their candidates."""

    rows: Array  # In the source vocabulary.
    features: Array
    csls: Array
    valid: Array
    right: Array


def build_lexicon(words: Vocabularies, source_rows: Array, target_rows: Array) -> Lexicon:
    """The lexicon of the training pairs with these rows."""
    spellings = words.source_spellings[source_rows], words.target_spellings[target_rows]
    pairs = sorted(set(zip(*spellings, strict=True)))
    return Lexicon(pairs, learn_rules(pairs[:: 1 + len(pairs) // _MAX_RULE_PAIRS]))


def gather_examples(
    finder: CandidateFinder, lexicon: Lexicon, source_rows: Array, target_rows: Array
) -> Examples:
    """Describe the candidates of the source words of these pairs, and mark the right ones."""
    words = finder.words
    rows, word = np.unique(source_rows, return_inverse=True)
    candidates = finder.for_words(rows, lexicon.respell(words.source_spellings[rows]))
    groups = words.target.case_groups
    right = np.zeros_like(candidates.valid)
    np.logical_or.at(right, word, groups[candidates.rows[word]] == groups[target_rows, None])
    features = describe(rows, candidates, words, lexicon)
    valid = candidates.valid
    return Examples(rows, features, csls_logits(candidates), valid, right & valid)


def fit_model(
    folds: list[Examples],
    lexicon: Lexicon,
    n_nearest: int,
    n_source_words: int,
    rng: np.random.Generator,
) -> tuple[RankingModel, dict[str, float], Array]:
    """The model, a summary of the held-out words, and the rank that it gave each one's answer."""
    rows, features, csls, valid, right = map(np.concatenate, zip(*folds, strict=True))
    left_out_by = rng.permutation(len(rows)) % _N_NETWORKS
    seeds = [draw_seed(rng) for _ in range(_N_NETWORKS)]

    def train_network(number: int) -> Network:
        kept = left_out_by != number
        return train(features[kept], right[kept], valid[kept], seeds[number])

    networks = thread_map(train_network, range(_N_NETWORKS))
    scores = np.empty(valid.shape)
    for number, network in enumerate(networks):
        left_out = left_out_by == number
        scores[left_out] = network.score(features[left_out], valid[left_out])

    csls_ranks, ranks = _best_ranks(csls, right), _best_ranks(scores, right)
    plain, reranked = float(np.mean(csls_ranks == 1)), float(np.mean(ranks == 1))
    model = RankingModel(
        n_nearest=n_nearest,
        lexicon=lexicon,
        network=average(networks) if reranked > plain else None,
        calibration=calibrate(scores, right, rows + 1, n_source_words),
        csls_calibration=calibrate(csls, right, rows + 1, n_source_words),
    )
    summary = {"mapper": plain, "reranked": max(plain, reranked), "n_words": len(rows)}
    return model, summary, csls_ranks if model.network is None else ranks


def _best_ranks(scores: Array, right: Array) -> Array:
    """The place, from 1, of each word's first right candidate. Infinity if it has none."""
    in_order = np.take_along_axis(right, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return np.where(in_order.any(axis=1), in_order.argmax(axis=1) + 1, np.inf)
