"""The base class of the linear mappers that are solved from the moments of the pairs."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from ..._utils.rows import float_type
from ..._utils.types import Array
from ..._utils.validation import check_number
from ...base import Pairs
from ...preprocessing import VectorNormalizer, fit_normalizer, parse_steps
from .._repeats import PairCensus
from ..linear import LinearMapper, Moments, Solution, gather_moments, raw_moments


@dataclass(frozen=True)
class RunningSums:
    """All that a closed form needs of the pairs so far, and that ``partial_fit`` adds to.

    A final "center" step only shifts the moments. They are therefore gathered without it, and it
    is applied afterwards, with the mean of all the batches.
    """

    moments: Moments  # of the rows after all the steps but a final "center"
    raw_moments: Moments | None  # for predict; None if ``moments`` are of raw rows already
    census: PairCensus
    centered_on_space: tuple[bool, bool]  # for each side, whether a whole space gave its means


def _can_add_batches(mapper: ClosedFormMapper) -> bool:
    if "center" in parse_steps(mapper.normalize)[:-1]:
        raise AttributeError(
            "partial_fit cannot equal fit when a 'unit' step follows a 'center' step: "
            "use normalize=('unit', 'center')."
        )
    return True


class ClosedFormMapper(LinearMapper):
    """Base class of the linear mappers that need one pass over the pairs.

    Attributes
    ----------
    sums_ : object or None
        The sums that ``partial_fit`` adds to. None in a map that was read from a file, unless
        ``partial_fit`` made it.
    n_batches_ : int
        The number of calls of ``partial_fit`` since the last ``fit``.
    """

    __metadata_request__partial_fit = {"source_space": True, "target_space": True}

    @abstractmethod
    def _solve(self, moments: Moments, n_pairs: float) -> Solution:
        """The maps, from the moments of the normalised pairs and the number of distinct ones."""

    def _needs_matrices(self, pairs: Pairs) -> tuple[bool, bool]:
        """Whether `_solve` needs the whole scatter matrix of the source, and of the target."""
        return True, True

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        source_space: Any = None,
        target_space: Any = None,
    ) -> Self:
        """Learn the map from paired rows.

        Parameters
        ----------
        X : array-like of shape (n_pairs, n_features)
            Source vectors.
        y : array-like of shape (n_pairs, n_target_features)
            The target vector of each.
        sample_weight : array-like of shape (n_pairs,), default=None
            A weight of 2 counts as the pair written twice.
        source_space, target_space : array-like or Embeddings, default=None
            All the vectors of each side, the paired rows among them. They supply the centring
            means. By default the pairs serve.

        Returns
        -------
        self
        """
        pairs = self.validate_pairs(
            X,
            y,
            sample_weight,
            source_space=source_space,
            target_space=target_space,
            check_finite=False,
        )
        pairs = self._usable_pairs(pairs)
        self._add_batch(pairs, earlier=None)
        self.n_batches_ = 0
        pairs.warn_if_few()
        return self

    @available_if(_can_add_batches)
    def partial_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        source_space: Any = None,
        target_space: Any = None,
    ) -> Self:
        """Add a batch of pairs. The result is that of ``fit`` on all the pairs so far.

        Each call solves afresh, so batches of many times ``n_features`` rows are the fastest. The
        method is not offered if a ``"unit"`` step follows a ``"center"`` step.

        Parameters
        ----------
        X, y, sample_weight, source_space, target_space
            As in `fit`. A space need only be given once.

        Returns
        -------
        self
        """
        is_first = not self.__sklearn_is_fitted__()
        if not is_first and self.sums_ is None:
            raise ValueError(
                "This map was saved without the sums that partial_fit adds to. To go on after "
                "loading, make the map with partial_fit from its first batch."
            )
        if not is_first and parse_steps(self.normalize) != self.source_normalizer_.steps_:
            raise ValueError("normalize has changed since the last batch: call fit, or clone.")
        pairs = self.validate_pairs(
            X,
            y,
            sample_weight,
            source_space=source_space,
            target_space=target_space,
            reset=is_first,
            check_finite=False,
        )
        self._add_batch(self._usable_pairs(pairs), earlier=None if is_first else self.sums_)
        self.n_batches_ = 1 if is_first else self.n_batches_ + 1
        return self

    def _add_batch(self, pairs: Pairs, earlier: RunningSums | None) -> None:
        if getattr(self, "n_components", None) is not None:
            narrower = min(pairs.X.shape[1], pairs.y.shape[1])
            check_number(self.n_components, "n_components", 1, narrower, whole=True)
        steps = parse_steps(self.normalize)
        source = _Side(steps, pairs.X, "X", pairs.weights, pairs.source_space, "source_space")
        target = _Side(steps, pairs.y, "y", pairs.weights, pairs.target_space, "target_space")
        # Only a map from a file of format 1 has a normaliser here, and its sums go on with it.
        for_prediction = None
        if earlier is not None:
            source.continue_from(self.source_normalizer_, earlier.centered_on_space[0])
            target.continue_from(self.target_normalizer_, earlier.centered_on_space[1])
            for_prediction = self.prediction_normalizer_

        sums = self._gather(pairs, source, target, earlier, for_prediction)
        source_center = source.final_center(sums.moments.source.mean)
        target_center = target.final_center(sums.moments.target.mean)
        n_pairs = sums.census.count()
        solution = self._solve(sums.moments.shifted(source_center, target_center), n_pairs)
        self.source_normalizer_ = source.normalizer(source_center)
        self.target_normalizer_ = target.normalizer(target_center)
        self.sums_: RunningSums | None = sums
        self.pair_fingerprints_ = sums.census.fingerprints
        raw = sums.raw_moments or sums.moments
        self._set_solution(solution, raw, n_pairs, float_type(pairs.X, pairs.y))
        self.prediction_normalizer_ = for_prediction

    def _gather(
        self,
        pairs: Pairs,
        source: _Side,
        target: _Side,
        earlier: RunningSums | None,
        for_prediction: VectorNormalizer | None,
    ) -> RunningSums:
        """The sums of this batch, added to the earlier ones."""
        source_matrix, target_matrix = self._needs_matrices(pairs)
        moments = gather_moments(
            lambda rows: (source.read(rows), target.read(rows)),
            len(pairs.X),
            pairs.weights,
            source_matrix=source_matrix,
            target_matrix=target_matrix,
        )
        raw = None
        if earlier is not None and earlier.raw_moments is not None:
            whole_matrix = earlier.raw_moments.source.has_matrix
            raw = earlier.raw_moments + raw_moments(pairs, for_prediction, whole_matrix)
        elif source.head.steps_:
            raw = raw_moments(pairs)
        census = PairCensus.of(pairs)
        if earlier is not None:
            moments, census = earlier.moments + moments, earlier.census + census
        return RunningSums(
            moments, raw, census, (source.is_centered_on_space, target.is_centered_on_space)
        )


class _Side:
    """One side's normalisation, split into a ``head`` and the final "center" step, if any."""

    def __init__(
        self,
        steps: tuple[str, ...],
        rows: Array,
        name: str,
        weights: Array | None,
        space: Array | None,
        space_name: str,
    ) -> None:
        self.steps, self.rows, self.name = steps, rows, name
        self.ends_with_center = steps[-1:] == ("center",)
        head_steps = steps[:-1] if self.ends_with_center else steps
        self.on_space = None if space is None else fit_normalizer(space, steps, None, space_name)
        if self.on_space is None:
            self.head = fit_normalizer(rows, head_steps, weights, name)
        else:
            means = self.on_space.means_[: head_steps.count("center")]
            self.head = VectorNormalizer.from_means(head_steps, means)

    @property
    def is_centered_on_space(self) -> bool:
        return self.on_space is not None

    def continue_from(self, normalizer: VectorNormalizer, was_centered_on_space: bool) -> None:
        """Keep the means of a space that came with an earlier batch."""
        if self.on_space is None and was_centered_on_space:
            self.on_space = normalizer

    def read(self, rows: slice) -> Array:
        """Some of the paired rows, after the head."""
        return self.head.transform_block(self.rows[rows], self.name)

    def final_center(self, mean_of_pairs: Array) -> Array:
        """What the final "center" step subtracts."""
        if not self.ends_with_center:
            return np.zeros_like(mean_of_pairs)
        return mean_of_pairs if self.on_space is None else self.on_space.means_[-1]

    def normalizer(self, final_center: Array) -> VectorNormalizer:
        """All the steps, fitted."""
        if self.on_space is not None:
            return self.on_space
        means = self.head.means_
        if self.ends_with_center:
            means = np.vstack([means, final_center])
        return VectorNormalizer.from_means(self.steps, means, self.head.centered_length_)
