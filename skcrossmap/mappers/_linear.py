"""Mappers that normalise, then multiply by one matrix a side."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._pairs import Pairs, pair_fingerprints
from .._utils.inputs import as_rows
from .._utils.rows import float_type, map_rows
from .._utils.types import Array
from .._utils.validation import require_finite
from ..base import BaseMapper
from ._normalize import Steps, apply_steps, fit_means, parse_steps, undo_steps
from .closed_form._moments import Moments, gather_moments


class Maps(NamedTuple):
    """What a solver returns. ``None`` stands for the identity, or for no offset."""

    source: Array
    target: Array | None = None
    source_offset: Array | None = None
    target_offset: Array | None = None


def affine(rows: Array, matrix: Array | None, offset: Array | None) -> Array:
    """``rows @ matrix + offset`` as a new array, in the precision of ``rows``."""
    result = rows.copy() if matrix is None else rows @ matrix.astype(rows.dtype, copy=False)
    if offset is not None:
        result += offset.astype(rows.dtype)
    return result


def damped_inverse(source: Array, target: Any, moments: Moments) -> Array:
    """The pseudo-inverse of ``target``, damped as far as the mapped pairs disagree.

    Undamped, it would blow up a mapped source's error in the directions that ``target`` shrinks.
    """
    reach = target.T @ moments.gram("yy", centered=True)
    gram = reach @ target
    agreement = np.vdot(source, moments.gram("xy", centered=True) @ target)
    if not agreement > 0:
        return np.zeros_like(reach)
    spread = np.vdot(source, moments.gram("xx", centered=True) @ source)
    error = max(spread / agreement * np.trace(gram) / agreement - 1, 0)
    gram += 0.3 * error * np.trace(gram) / len(gram) * np.eye(len(gram))
    return np.linalg.pinv(gram, rtol=1e-12, hermitian=True) @ reach


class LinearMapper(BaseMapper):
    """A mapper whose ``transform(X)`` is ``normalised(X) @ source_map_ + source_offset_``.

    Attributes
    ----------
    source_means_, target_means_ : ndarray of shape (n_center_steps, width of that side)
        What each ``"center"`` step takes off.
    source_map_ : ndarray of shape (n_features, n_components)
    target_map_ : ndarray of shape (n_target_features, n_components) or None
        ``None`` if the mapper is one-sided.
    source_offset_, target_offset_ : ndarray of shape (n_components,) or None
    back_map_ : ndarray of shape (n_components, n_target_features) or None
        The pseudo-inverse of ``target_map_``, damped as far as the mapped pairs disagree.
    scale_ : float
    offset_ : ndarray of shape (n_target_features,)
        ``predict(X)`` is ``scale_ * transform(X) @ back_map_ + offset_``.
    """

    normalize: Sequence[str] | str | None
    fixed_means_: dict[str, Array]
    _products: tuple[str, ...] = ("xx", "xy", "yy")

    def inverse_transform(self, X: Any) -> Array:
        """Take vectors of the shared space back to the source space.

        After a ``"unit"`` step this restores directions, not lengths. What a map to fewer
        dimensions has dropped comes back as zero, as in PCA.
        """
        check_is_fitted(self)
        rows = as_rows(X, "X")
        if rows.shape[1] != self.n_components_:
            raise ValueError(f"X has {rows.shape[1]} features, expected {self.n_components_}.")
        inverse = np.linalg.pinv(self.source_map_, rtol=1e-10)
        offset = None if self.source_offset_ is None else -self.source_offset_ @ inverse

        def invert(block: Array) -> Array:
            require_finite(block, "X")
            block = affine(np.asarray(block, float_type(block)), inverse, offset)
            return undo_steps(block, tuple(self.steps_), self.source_means_)

        return map_rows(invert, rows)

    def to_affine(self) -> tuple[Array, Array]:
        """``predict`` as a plain ``(matrix, offset)``, for use without this library.

        ``predict(X)`` is ``X @ matrix + offset``, with vectors as rows. If ``normalize`` begins
        with ``"unit"``, scale each row of X to length one first.
        """
        check_is_fitted(self)
        if "center" in self.steps_[:-1]:
            raise ValueError(
                "A map with a 'unit' step after a 'center' step is not affine: "
                "fit with normalize=('unit', 'center')."
            )
        matrix = self.scale_ * affine(self.source_map_, self.back_map_, None)
        origin = affine(-self.source_means_.sum(axis=0), self.source_map_, self.source_offset_)
        return matrix, self._map_back(origin)

    def _normalize_source(self, rows: Array) -> Array:
        return apply_steps(rows, tuple(self.steps_), self.source_means_, "X")

    def _normalize_target(self, rows: Array) -> Array:
        return apply_steps(rows, tuple(self.steps_), self.target_means_, "y")

    def _map_source(self, rows: Array) -> Array:
        return affine(self._normalize_source(rows), self.source_map_, self.source_offset_)

    def _map_target(self, rows: Array) -> Array:
        rows = self._normalize_target(rows)
        if self.target_map_ is None and self.steps_:
            return rows
        return affine(rows, self.target_map_, self.target_offset_)

    def _map_back(self, shared: Array) -> Array:
        if self.back_map_ is None:
            return affine(self.scale_ * shared, None, self.offset_)
        return affine(shared, self.scale_ * self.back_map_, self.offset_)

    def _measure(self, pairs: Pairs, earlier: Moments | None = None) -> Moments:
        """Fit the means, and return the moments of the pairs short of a final "center".

        That step only shifts the moments, which lets ``partial_fit`` apply it after the fact.
        Side "r" is the raw target.
        """
        steps = parse_steps(self.normalize)
        head: Steps = steps[:-1] if steps[-1:] == ("center",) else steps
        self.steps_ = list(steps)
        means = {}
        for side, rows, space, name in (
            ("x", pairs.X, pairs.source_space, "source_space"),
            ("y", pairs.y, pairs.target_space, "target_space"),
        ):
            if space is not None:
                means[side] = fit_means(space, steps, None, name)
            elif earlier is not None:
                means[side] = self.fixed_means_[side]
            else:
                means[side] = fit_means(rows, head, pairs.weights, "X" if side == "x" else "y")

        def read(rows: slice) -> dict[str, Array]:
            y = pairs.y[rows]
            return {
                "x": apply_steps(pairs.X[rows], head, means["x"], "X"),
                "y": apply_steps(y, head, means["y"], "y"),
            } | ({"r": np.asarray(y, float_type(y))} if head else {})

        moments = gather_moments(read, len(pairs.X), self._needed_products(pairs), pairs.weights)
        moments = moments if earlier is None else earlier + moments
        self.fixed_means_ = means
        self.source_means_, self.target_means_ = (
            np.vstack([means[side], moments.mean[side]])[: steps.count("center")] for side in "xy"
        )
        return moments

    def _needed_products(self, pairs: Pairs) -> tuple[str, ...]:
        return self._products

    def _centered(self, moments: Moments) -> Moments:
        """The moments of the fully normalised pairs."""
        if self.steps_[-1:] != ["center"]:
            return moments
        return moments.shifted(x=self.source_means_[-1], y=self.target_means_[-1])

    def _adopt(self, maps: Maps, moments: Moments) -> None:
        """Keep a solution, and fit the way back to raw targets on ``_measure``'s moments."""
        self.source_map_, self.target_map_, self.source_offset_, self.target_offset_ = maps
        self.back_map_ = None if maps.target is None else damped_inverse(*maps[:2], moments)
        raw = "r" if "r" in moments.mean else "y"
        whole = maps.source if self.back_map_ is None else maps.source @ self.back_map_
        spread = self._spread(whole, moments)
        self.scale_ = float(np.sqrt(moments.energy(raw, True) / spread)) if spread > 0 else 1.0
        center = affine(self._centered(moments).mean["x"], maps.source, maps.source_offset)
        self.offset_ = moments.mean[raw] - self.scale_ * affine(center, self.back_map_, None)
        self.n_components_ = maps.source.shape[1]

    def _spread(self, matrix: Array, moments: Moments) -> float:
        """The energy of ``x @ matrix`` about its mean, which ``predict`` scales to the targets'."""
        return float(np.vdot(matrix, moments.gram("xx", centered=True) @ matrix))


def _can_stream(mapper: "ClosedFormMapper") -> bool:
    steps = parse_steps(mapper.normalize)
    if "center" in steps[:-1]:
        raise AttributeError(
            "partial_fit cannot equal fit when a 'unit' step follows a 'center' step: "
            "use normalize=('unit', 'center')."
        )
    return True


class ClosedFormMapper(LinearMapper):
    """A linear mapper that is a function of the pairs' second moments: subclasses give ``_solve``.

    Attributes
    ----------
    moments_ : dict of arrays
        The sums that ``partial_fit`` adds to.
    """

    __metadata_request__partial_fit = {"source_space": True, "target_space": True}

    @abstractmethod
    def _solve(self, moments: Moments) -> Maps:
        """The maps for the moments of the normalised pairs."""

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
        """
        return self._fit_checked(self._check_pairs(X, y, sample_weight, source_space, target_space))

    @available_if(_can_stream)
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

        The arguments are those of ``fit``; a space need only be given once. Each call solves
        afresh, so batches of many times ``n_features`` rows are the fastest. The method is not
        offered if a ``"unit"`` step follows a ``"center"`` step.
        """
        first = not self.__sklearn_is_fitted__()
        if not first and list(parse_steps(self.normalize)) != self.steps_:
            raise ValueError("normalize has changed since the last batch: call fit, or clone.")
        pairs = self._check_pairs(X, y, sample_weight, source_space, target_space, reset=first)
        prints = pair_fingerprints(pairs) if first else self.pair_fingerprints_
        self._fit(pairs, None if first else Moments(**self.moments_))
        self.pair_fingerprints_ = prints
        return self

    def _fit(self, pairs: Pairs, earlier: Moments | None = None) -> None:
        moments = self._measure(pairs, earlier)
        self._adopt(self._solve(self._centered(moments)), moments)
        self.moments_: dict[str, Any] = vars(moments)
