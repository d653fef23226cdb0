"""Any scikit-learn regressor as a mapper."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from .._unwrap import as_mapper, check_is_mapper, fit_on_pairs
from .._utils.rows import float_type, map_rows, row_lengths
from .._utils.types import Array
from .._utils.validation import zero_rows
from ..base import BaseMapper, Pairs
from ..preprocessing import VectorNormalizer, parse_steps
from .linear import fit_normalizers


class RegressorMapper(BaseMapper):
    """Normalise both sides, and let a regressor map the sources to the targets.

    A plain regressor works wherever a mapper does, as if it were wrapped with ``normalize=None``.
    This class adds the normalisation, ``transform``, and precision@1 as the ``score``.

    Parameters
    ----------
    estimator : regressor or Pipeline
        It must predict several outputs: wrap one that cannot in ``MultiOutputRegressor``.
    normalize : sequence of {"unit", "center"} or None, default=("unit", "center")
        Steps applied in order to both sides: see `VectorNormalizer`. A frozen ``estimator`` was
        fitted without them, so it sees the vectors as they are.

    Attributes
    ----------
    estimator_ : regressor
        The copy that was fitted on the normalised pairs.
    source_normalizer_, target_normalizer_ : VectorNormalizer
        The ``normalize`` steps, with the means of each side.
    length_slope_, length_intercept_ : float
        If the first step is ``"unit"``, the regressor sees no lengths. ``predict`` then estimates
        a target's length as ``length_slope_ * |x| + length_intercept_``.
    n_components_ : int
        The width of the shared space, which is that of the target.
    n_features_in_, n_target_features_, target_ndim_, pair_fingerprints_
        The record of the training data: see `BaseMapper`.

    Examples
    --------
    >>> from sklearn.kernel_ridge import KernelRidge
    >>> from skcrossmap import RegressorMapper
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(600, kind="linear", random_state=0)
    >>> X, y = spaces.source.vectors, spaces.target.vectors
    >>> mapper = RegressorMapper(KernelRidge(alpha=0.01, kernel="rbf", gamma=0.5))
    >>> mapper.fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9
    True
    """

    parameter_rules = {"estimator": check_is_mapper, "normalize": parse_steps}

    def __init__(
        self, estimator: Any, *, normalize: Sequence[str] | str | None = ("unit", "center")
    ) -> None:
        self.estimator = estimator
        self.normalize = normalize

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        source_space: Any = None,
        target_space: Any = None,
    ) -> Self:
        """Fit the normalisers, and a copy of the regressor on the normalised pairs.

        Parameters
        ----------
        X : array-like of shape (n_pairs, n_features)
            Source vectors.
        y : array-like of shape (n_pairs, n_target_features)
            The target vector of each.
        sample_weight : array-like of shape (n_pairs,), default=None
            Passed to the regressor, or to the last step of a Pipeline.
        source_space, target_space : array-like or Embeddings, default=None
            All the vectors of each side, the paired rows among them. They supply the centring
            means, and reach an ``estimator`` whose ``fit`` takes them. By default the pairs serve.

        Returns
        -------
        self
        """
        pairs = self.validate_pairs(
            X, y, sample_weight, source_space=source_space, target_space=target_space
        )
        steps = () if isinstance(self.estimator, FrozenEstimator) else parse_steps(self.normalize)
        if "unit" in steps:
            pairs = pairs.without_zero_rows()
        source, target = fit_normalizers(pairs, steps)
        normalized = Pairs(
            _normalized(pairs.X, source, "X"), _normalized(pairs.y, target, "y"), pairs.weights
        )
        # A mapper may stand for the regressor, and then needs the spaces as it sees the pairs.
        if pairs.source_space is not None and has_fit_parameter(self.estimator, "source_space"):
            space = _normalized(pairs.source_space, source, "source_space")
            normalized = replace(normalized, source_space=space)
        if pairs.target_space is not None and has_fit_parameter(self.estimator, "target_space"):
            space = _normalized(pairs.target_space, target, "target_space")
            normalized = replace(normalized, target_space=space)
        self.estimator_ = fit_on_pairs(clone(self.estimator), normalized)
        self.source_normalizer_, self.target_normalizer_ = source, target
        self.length_slope_, self.length_intercept_ = 0.0, 1.0
        if steps[:1] == ("unit",):
            self.length_slope_, self.length_intercept_ = _fit_lengths(pairs)
        self.n_components_ = pairs.y.shape[1]
        pairs.warn_if_few()
        return self

    def transform(self, X: Any) -> Array:
        """Predict the normalised target of each source vector.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
        """
        rows = self.validate_source(X, check_finite=False)
        mapped = as_mapper(self.estimator_).predict(_normalized(rows, self.source_normalizer_, "X"))
        if "unit" in self.source_normalizer_.steps_:
            mapped[zero_rows(rows)] = 0
        return mapped

    def transform_target(self, y: Any) -> Array:
        """Normalise target vectors.

        Parameters
        ----------
        y : array-like of shape (n_rows, n_target_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
        """
        return _normalized(
            self.validate_target(y, check_finite=False), self.target_normalizer_, "y"
        )

    def predict(self, X: Any) -> Array:
        """Estimate target vectors in their own coordinates, by undoing the normalisation.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
        """
        rows = self.validate_source(X, check_finite=False)
        estimate = self.target_normalizer_.inverse_transform(np.asarray(self.transform(X)))
        lengths = np.maximum(self.length_slope_ * row_lengths(rows) + self.length_intercept_, 0)
        estimate *= lengths[:, np.newaxis].astype(estimate.dtype)
        return self.shape_like_target(estimate)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_components_")


def _normalized(rows: Array, normalizer: VectorNormalizer, name: str) -> Array:
    """A new array, since a regressor may write to its input."""
    result = map_rows(lambda block: normalizer.transform_block(block, name), rows)
    return result if normalizer.steps_ else np.array(result, float_type(rows))


def _fit_lengths(pairs: Pairs) -> tuple[float, float]:
    """The slope and the intercept of the line that best gives a target's length from a source's."""
    source, target = (row_lengths(rows).astype(np.float64) for rows in (pairs.X, pairs.y))
    source_mean, target_mean = np.average([source, target], axis=1, weights=pairs.weights)
    variance = np.average((source - source_mean) ** 2, weights=pairs.weights)
    covariance = np.average((source - source_mean) * (target - target_mean), weights=pairs.weights)
    # Vectors that were stored at length one differ in length by rounding alone.
    rounding = (np.finfo(np.float16).eps * source_mean) ** 2
    slope = covariance / variance if variance > rounding else 0.0
    return float(slope), float(target_mean - slope * source_mean)
