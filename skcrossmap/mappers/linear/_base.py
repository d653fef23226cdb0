"""The base class of the mappers that normalise, and then multiply by one matrix a side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._utils.inputs import as_rows
from ..._utils.rows import float_type, map_rows
from ..._utils.types import Array
from ..._utils.validation import require_finite, zero_rows
from ...base import BaseMapper, Pairs
from ...preprocessing import VectorNormalizer, fit_normalizer, parse_steps
from ._moments import Moments, gather_moments
from ._prediction import Prediction, RidgeProblem, affine, best_scale
from ._solvers import Solution


class LinearMapper(BaseMapper):
    """Base class of the mappers whose ``transform`` is affine in the normalised rows.

    ``transform(X)`` is ``source_normalizer_.transform(X) @ source_map_ + source_offset_``, and
    ``transform_target`` is the same for the target side.

    Attributes
    ----------
    source_normalizer_, target_normalizer_ : VectorNormalizer
        The ``normalize`` steps, with the means of each side.
    source_map_ : ndarray of shape (n_features, n_components)
    target_map_ : ndarray of shape (n_target_features, n_components) or None
        None if the mapper is one-sided: the shared space is then the normalised target space.
    source_offset_, target_offset_ : ndarray of shape (n_components,) or None
    n_components_ : int
        The width of the shared space.
    prediction_ : object
        The regression behind ``predict``, which is solved at first use. `to_affine` returns its
        matrix and offset.
    prediction_normalizer_ : VectorNormalizer or None
        What ``predict`` applies first. None, except in a map read from a file of format 1.
    """

    normalize: Sequence[str] | str | None

    def transform(self, X: Any) -> Array:
        """Map source vectors into the space where the two sides are compared.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings
            After a ``"unit"`` step, a row of zeros stands for no vector, and stays zero.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        rows = self.validate_source(X, check_finite=False)
        return self._apply(
            rows, "X", self.source_normalizer_, self.source_map_, self.source_offset_
        )

    def transform_target(self, y: Any) -> Array:
        """Map target vectors into that same space. A one-sided mapper only normalises them.

        Parameters
        ----------
        y : array-like of shape (n_rows, n_target_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        rows = self.validate_target(y, check_finite=False)
        return self._apply(
            rows, "y", self.target_normalizer_, self.target_map_, self.target_offset_
        )

    def predict(self, X: Any) -> Array:
        """Estimate target vectors in their own coordinates, lengths included, by least squares.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
        """
        rows = self.validate_source(X, check_finite=False)
        matrix, offset = self.prediction_.matrix, self.prediction_.offset
        return self.shape_like_target(
            self._apply(rows, "X", self.prediction_normalizer_, matrix, offset)
        )

    def predict_source(self, y: Any) -> Array:
        """Estimate source vectors from their targets, by a damped inverse of `predict`.

        It undoes an exact map. On noisy pairs, a mapper fitted the other way round does better.

        Parameters
        ----------
        y : array-like of shape (n_rows, n_target_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        rows = self.validate_target(y, check_finite=False)
        if self.prediction_normalizer_ is not None:
            raise ValueError(
                "This map was read from a file of format 1, which does not hold the lengths of "
                "the source vectors. Fit it again to estimate sources."
            )
        return self._apply(rows, "y", None, *self.prediction_.reverse)

    def inverse_transform(self, X: Any) -> Array:
        """Take vectors of the shared space back to the source space.

        A ``"unit"`` step has lost the lengths: see `VectorNormalizer.inverse_transform`. What a
        map to fewer dimensions has dropped comes back as zero, as in PCA.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        check_is_fitted(self)
        rows = as_rows(X, "X")
        if rows.shape[1] != self.n_components_:
            raise ValueError(f"X has {rows.shape[1]} features, expected {self.n_components_}.")
        resolution = np.finfo(self.source_map_.dtype).resolution * self.n_components_
        inverse = np.linalg.pinv(self.source_map_.astype(np.float64), rtol=resolution)
        offset = None if self.source_offset_ is None else -self.source_offset_ @ inverse
        return self.source_normalizer_.inverse_transform(
            self._apply(rows, "X", None, inverse, offset)
        )

    def to_affine(self) -> tuple[Array, Array]:
        """Give `predict` as ``X @ matrix + offset``, for use without this library.

        Returns
        -------
        matrix : ndarray of shape (n_features, n_target_features)
        offset : ndarray of shape (n_target_features,)

        Notes
        -----
        A map read from a file of format 1 keeps that format's rule: if ``normalize`` begins with
        ``"unit"``, scale each row of X to length one first.
        """
        check_is_fitted(self)
        if self.prediction_normalizer_ is not None and len(self.prediction_normalizer_.means_):
            raise ValueError(
                "This map was read from a file of format 1, in which a 'unit' step after a "
                "'center' step is not affine. Fit it again."
            )
        return self.prediction_.matrix.astype(np.float64), self.prediction_.offset.copy()

    def _apply(
        self,
        rows: Array,
        name: str,
        normalizer: VectorNormalizer | None,
        matrix: Array | None,
        offset: Array | None,
    ) -> Array:
        """Normalise and multiply, a block at a time, into a new array."""
        dtype = float_type(rows)
        matrix = None if matrix is None else matrix.astype(dtype, copy=False)
        has_steps = normalizer is not None and bool(normalizer.steps_)
        keeps_zero_rows = "unit" in self.source_normalizer_.steps_

        def apply_to_block(block: Array) -> Array:
            if normalizer is None:
                require_finite(block, name)
                result = np.asarray(block, dtype)
            else:
                result = normalizer.transform_block(block, name)
            if matrix is not None or not has_steps:  # Either way, the result must be a new array.
                result = affine(result, matrix, offset)
            if keeps_zero_rows and offset is not None:
                result[zero_rows(block)] = 0
            return result

        return map_rows(apply_to_block, rows)

    def _usable_pairs(self, pairs: Pairs) -> Pairs:
        """The pairs that the normalisation can use: a row of zeros has no direction."""
        return pairs.without_zero_rows() if "unit" in parse_steps(self.normalize) else pairs

    def _fit_normalizers(self, pairs: Pairs) -> None:
        steps = parse_steps(self.normalize)
        self.source_normalizer_, self.target_normalizer_ = fit_normalizers(pairs, steps)

    def _set_solution(self, solution: Solution, raw: Moments, n_pairs: float, dtype: Any) -> None:
        """Keep the maps of the normalised rows, and fit ``predict`` on the raw rows' moments.

        Matrices are kept in ``dtype``, the precision of the training data.
        """
        self.source_map_ = solution.source_map.astype(dtype, copy=False)
        self.target_map_ = solution.target_map
        if solution.target_map is not None:
            self.target_map_ = solution.target_map.astype(dtype, copy=False)
        self.source_offset_, self.target_offset_ = solution.source_offset, solution.target_offset
        self._prediction_ = self._plan_prediction(raw, n_pairs)
        self.prediction_normalizer_: VectorNormalizer | None = None
        self.n_components_ = solution.source_map.shape[1]

    def _plan_prediction(self, raw: Moments, n_pairs: float) -> Prediction | RidgeProblem:
        keeps_lengths = "unit" not in self.source_normalizer_.steps_
        if self.target_map_ is None and (keeps_lengths or not raw.source.has_matrix):
            # The map lands in the target's coordinates already, so it keeps its own geometry.
            return Prediction.of(best_scale(self.source_map_, raw) * self.source_map_, raw)
        return RidgeProblem(raw, n_pairs, self.source_map_, self.target_map_)

    @property
    def prediction_(self) -> Prediction:
        """The regression behind ``predict``."""
        if isinstance(self._prediction_, RidgeProblem):
            return self._prediction_.solved
        return self._prediction_

    @prediction_.setter
    def prediction_(self, prediction: Prediction) -> None:
        self._prediction_ = prediction

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_components_")


def fit_normalizers(
    pairs: Pairs, steps: tuple[str, ...]
) -> tuple[VectorNormalizer, VectorNormalizer]:
    """A normaliser for each side, fitted on its whole space if there is one."""

    def fit_side(rows: Array, name: str, space: Array | None, space_name: str) -> VectorNormalizer:
        if space is None:
            return fit_normalizer(rows, steps, pairs.weights, name)
        return fit_normalizer(space, steps, None, space_name)

    return (
        fit_side(pairs.X, "X", pairs.source_space, "source_space"),
        fit_side(pairs.y, "y", pairs.target_space, "target_space"),
    )


def raw_moments(
    pairs: Pairs, source_normalizer: VectorNormalizer | None = None, source_matrix: bool = True
) -> Moments:
    """The moments that ``predict`` is fitted on. The options serve maps from format 1."""

    def read(rows: slice) -> tuple[Array, Array]:
        X, y = pairs.X[rows], pairs.y[rows]
        if source_normalizer is not None:
            X = source_normalizer.transform_block(X)
        return np.asarray(X, float_type(X)), np.asarray(y, float_type(y))

    return gather_moments(
        read, len(pairs.X), pairs.weights, source_matrix=source_matrix, target_matrix=False
    )
