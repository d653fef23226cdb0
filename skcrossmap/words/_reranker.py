"""The estimator that fits a map, and learns to choose among its candidates."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._sides import check_sides
from .._unwrap import as_mapper, check_is_mapper, clone_seeded, fit_on_pairs
from .._utils.parameters import check_parameters, flag, none_or, whole_number
from .._utils.progress import progress, progress_bars
from .._utils.random import check_random_state, make_rng
from .._utils.types import Array
from .._utils.warnings import silenced, warn
from ..base import Pairs
from ..mappers import MaxMarginMapper
from ._candidates import CandidateFinder, Vocabularies
from ._evaluation import trained_on
from ._training import Examples, build_lexicon, fit_model, gather_examples

# A fold holds at most this many words, and a third of the dictionary. Larger folds teach the
# network more, but about maps that are weaker than the final one. The sizes were not tuned.
_MAX_FOLD_WORDS = 1000
_MIN_PARTS = 3
# The held-out words that the network needs: with 132 it already beat CSLS by far. Words that
# translate as themselves do not count, since a dictionary of those would only teach it to copy.
_MIN_EXAMPLES = 100

_NOT_PASSED_ON = ("_", "fit", "partial_fit", "set_")  # Beginnings of the mapper's attribute names.


class Reranker(BaseEstimator):
    """Fit a map between words, and learn which of its nearest words is the translation.

    The right translation is usually among a map's nearest words, but often not first. A small
    network rescores them by geometry, frequency and spelling. It learns from dictionary words that
    were held out of further fits of the map. Give the fitted reranker to `Translator`, whose scores
    are then probabilities.

    Once fitted, it also stands for its map: ``transform``, ``predict`` and the mapper's other
    methods and attributes are those of ``mapper_``.

    Parameters
    ----------
    mapper : estimator, default=None
        An unfitted mapper, regressor or Pipeline, which is cloned. None is `MaxMarginMapper`. A
        map that was fitted on other words may be given in a ``FrozenEstimator``.
    n_candidates : int, default=30
        How many nearest words are rescored. Up to six more are added for their spelling.
    n_folds : int, default=2
        The further fits. Each holds out other words: up to 1,000, and a third of the dictionary.
    random_state : int, RandomState, Generator or None, default=None
        For the folds and the network, and for the mapper unless it has a seed of its own.
    verbose : bool, default=False
        Whether to draw progress bars.

    Attributes
    ----------
    mapper_ : estimator
        The map, fitted on the whole dictionary.
    reranks_ : bool
        False if the dictionary was too small to learn from. The reranker then equals its mapper,
        and its scores are not probabilities.
    held_out_ : dict or None
        Precision@1 on the held-out words, by CSLS (``"mapper"``) and ``"reranked"``, and their
        number (``"n_words"``). It runs low, since the maps that it used had fewer pairs.
    held_out_ranks_ : ndarray of shape (n_held_out_words,) or None
        The reranked place, from 1, of each held-out word's best translation. It is infinite if
        that was no candidate.
    model_ : RankingModel or None
        The network and the tables, for `Translator`.

    References
    ----------
    Irvine and Callison-Burch (2017), "A comprehensive analysis of bilingual lexicon induction".
    Shi, Zettlemoyer and Wang (2021), "Bilingual lexicon induction via unsupervised bitext
    construction and word alignment", which also scores word pairs with a small network.

    Examples
    --------
    >>> from skcrossmap import MultiStepMapper, Reranker, Translator
    >>> from skcrossmap.datasets import load_sample
    >>> en, de, train, test = load_sample()
    >>> reranker = Reranker(MultiStepMapper(), random_state=0).fit(train, en, de)
    >>> Translator(reranker, en, de).translate("dog", k=1)
    [('hund', 0.9...)]
    """

    parameter_rules = {
        "mapper": none_or(check_is_mapper),
        "n_candidates": whole_number(2, 200),
        "n_folds": whole_number(1),
        "random_state": check_random_state,
        "verbose": flag,
    }

    def __init__(
        self,
        mapper: Any = None,
        *,
        n_candidates: int = 30,
        n_folds: int = 2,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.mapper = mapper
        self.n_candidates = n_candidates
        self.n_folds = n_folds
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, dictionary: Dictionary, source: Embeddings, target: Embeddings) -> Self:
        """Fit the map on the dictionary, and learn to rerank its candidates.

        Parameters
        ----------
        dictionary : Dictionary
            The training pairs.
        source, target : Embeddings
            The raw vectors of the two sides, at best with the most frequent words first.

        Returns
        -------
        self
        """
        check_parameters(self, self.parameter_rules)
        if not isinstance(dictionary, Dictionary):
            raise TypeError(
                f"A Reranker learns from words: call fit(dictionary, source, target) with a "
                f"Dictionary and two Embeddings, not with {type(dictionary).__name__}."
            )
        dictionary.check_coverage(source, target)
        pairs = np.array(dictionary.indices(source, target))
        rng, words = make_rng(self.random_state), Vocabularies(source, target)
        if isinstance(self.mapper, FrozenEstimator):
            self._check_frozen(pairs[0], source, target)
        model, held_out, ranks = None, None, None
        with progress_bars(self.verbose):
            mapper = self._fit_mapper(pairs, words, rng)
            folds = self._choose_folds(dictionary.groups(source, target), rng)
            if _enough_to_learn_from(pairs, np.any(folds, axis=0), words):
                examples = [
                    self._hold_out(pairs, fold, words, rng)
                    for fold in progress(folds, desc="folds")
                ]
                lexicon = build_lexicon(words, *pairs)
                model, held_out, ranks = fit_model(
                    examples, lexicon, self.n_candidates, len(source.words), rng
                )
        self.mapper_, self.model_, self.reranks_ = mapper, model, model is not None
        self.held_out_, self.held_out_ranks_ = held_out, ranks
        return self

    def __getattr__(self, name: str) -> Any:
        if "mapper_" not in vars(self) or name.startswith(_NOT_PASSED_ON):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        needs_view = not hasattr(self.mapper_, "transform_target")  # a regressor or a Pipeline
        if needs_view and name in ("transform", "transform_target"):
            return getattr(as_mapper(self.mapper_), name)
        return getattr(self.mapper_, name)

    def _fit_mapper(self, pairs: Array, words: Vocabularies, rng: np.random.Generator) -> Any:
        if isinstance(self.mapper, FrozenEstimator):
            return self.mapper.estimator
        mapper = clone_seeded(MaxMarginMapper() if self.mapper is None else self.mapper, rng)
        source, target = words.source.vectors, words.target.vectors
        return fit_on_pairs(mapper, Pairs(source[pairs[0]], target[pairs[1]], None, source, target))

    def _choose_folds(self, labels: Array, rng: np.random.Generator) -> list[Array]:
        """A mask of the pairs for each fold. All the pairs of a word are held out together."""
        distinct, word = np.unique(labels, return_inverse=True)
        size = min(len(distinct) // max(self.n_folds, _MIN_PARTS), _MAX_FOLD_WORDS)
        place = rng.permutation(len(distinct))[word]
        return [
            (fold * size <= place) & (place < (fold + 1) * size) for fold in range(self.n_folds)
        ]

    def _hold_out(
        self, pairs: Array, fold: Array, words: Vocabularies, rng: np.random.Generator
    ) -> Examples:
        """Describe the words of one fold by a map and a lexicon that have not seen them."""
        with silenced():
            mapper = self._fit_mapper(pairs[:, ~fold], words, rng)
        finder = CandidateFinder(as_mapper(mapper), words, self.n_candidates)
        return gather_examples(finder, build_lexicon(words, *pairs[:, ~fold]), *pairs[:, fold])

    def _check_frozen(self, rows: Array, source: Embeddings, target: Embeddings) -> None:
        check_sides(self.mapper, source.vectors, target.vectors)
        trained = as_mapper(self.mapper).pair_fingerprints
        if trained is not None and trained_on(np.unique(rows), source, target, trained).any():
            raise ValueError(
                "The frozen mapper was fitted on words of this dictionary, so the reranker would "
                "trust it too much. Give it unfrozen, or give a dictionary of other words."
            )


def _enough_to_learn_from(pairs: Array, held_out: Array, words: Vocabularies) -> bool:
    """Whether enough held-out words have a differently spelled translation. Warns if not."""
    differs = words.source_spellings[pairs[0]] != words.target_spellings[pairs[1]]
    n_examples = len(np.unique(pairs[0, held_out & differs]))
    if n_examples < _MIN_EXAMPLES:
        warn(
            f"The dictionary is too small to learn reranking: it can spare {n_examples} words with "
            f"a translation that is spelled differently, and {_MIN_EXAMPLES} are needed. The map "
            "alone will rank translations, and its scores are not probabilities."
        )
    return n_examples >= _MIN_EXAMPLES
