"""The contract that every mapper keeps."""

from abc import ABCMeta, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from ._pairs import Pairs, check_space, check_targets, pair_fingerprints, warn_if_few
from ._utils.inputs import unwrap_vectors
from ._utils.rows import map_rows
from ._utils.types import Array
from ._utils.validation import check_weights
from .metrics._ranks import Pool, precision


class BaseMapper(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, metaclass=ABCMeta
):
    """Input checks and the public methods, over ``_fit`` and three functions of a block of rows.

    Attributes
    ----------
    n_features_in_, n_target_features_ : int
        The widths of the two sides.
    n_components_ : int
        The width of the space in which they are compared.
    pair_fingerprints_ : ndarray of shape (n_distinct_pairs, 2)
        Hashes of the training rows (at most 100,000), by which an evaluation notices test words
        that were trained on.
    """

    __metadata_request__fit = {"source_space": True, "target_space": True}

    n_components_: int

    @abstractmethod
    def _fit(self, pairs: Pairs) -> None:
        """Learn from checked data, and set ``n_components_``."""

    @abstractmethod
    def _map_source(self, rows: Array) -> Array:
        """Raw source rows in the shared space, as a new array."""

    @abstractmethod
    def _map_target(self, rows: Array) -> Array:
        """Raw target rows in the shared space, as a new array."""

    @abstractmethod
    def _map_back(self, shared: Array) -> Array:
        """Mapped source rows in raw target coordinates."""

    def fit(self, X: Any, y: Any, *, source_space: Any = None, target_space: Any = None) -> Self:
        """Learn the map from paired rows.

        Parameters
        ----------
        X : array-like of shape (n_pairs, n_features)
            Source vectors.
        y : array-like of shape (n_pairs, n_target_features)
            The target vector of each.
        source_space, target_space : array-like or Embeddings, default=None
            All the vectors of each side, the paired rows among them. They supply the centring
            means, the negatives and the self-learning candidates. By default the pairs serve.
        """
        return self._fit_checked(self._check_pairs(X, y, None, source_space, target_space))

    def transform(self, X: Any) -> Array:
        """Map source vectors into the space where the two sides are compared."""
        return map_rows(self._map_source, self._check_source(X))

    def transform_target(self, y: Any) -> Array:
        """Map target vectors into that same space. A one-sided mapper only normalises them."""
        check_is_fitted(self)
        return map_rows(self._map_target, self._check_target(y))

    def predict(self, X: Any) -> Array:
        """Estimate target vectors in their own coordinates, fit to query an untouched index."""
        X = self._check_source(X)
        estimate = map_rows(lambda rows: self._map_back(self._map_source(rows)), X)
        return estimate.ravel() if self.flat_target_ else estimate

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Precision@1 by cosine among the distinct rows of ``y``.

        Equal rows of ``X`` are one query, which weighs the mean of their weights, and any of its
        translations counts. A tie with a wrong row is a miss.
        """
        X, y = self._check_source(X), self._check_target(y)
        check_consistent_length(X, y)
        ranks = Pool().rank(X, y, map_rows(self._map_source, X), self._map_target)
        return precision(ranks, 1, sample_weight)

    def _fit_checked(self, pairs: Pairs) -> Self:
        self._fit_inside(pairs)
        if self._needs_many_pairs(pairs):
            warn_if_few(len(self.pair_fingerprints_), pairs)
        return self

    def _fit_inside(self, pairs: Pairs) -> Self:
        """Fit on data that is checked already: the way in for a meta-estimator."""
        self.n_features_in_, self.n_target_features_ = pairs.X.shape[1], pairs.y.shape[1]
        self.flat_target_: bool = getattr(self, "flat_target_", False)
        self.pair_fingerprints_ = pair_fingerprints(pairs)
        self._fit(pairs)
        return self

    def _needs_many_pairs(self, pairs: Pairs) -> bool:
        return True

    def _check_pairs(
        self, X: Any, y: Any, weights: Any, source_space: Any, target_space: Any, reset: bool = True
    ) -> Pairs:
        if reset:
            self._forget()
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = validate_data(self, unwrap_vectors(X), reset=reset, ensure_all_finite=False)
        if reset:
            y = check_targets(y)
            self.flat_target_ = y.ndim == 1
            self.n_target_features_ = 1 if y.ndim == 1 else y.shape[1]
        y = self._check_target(y)
        check_consistent_length(X, y)
        if weights is not None:
            weights = check_weights(weights, len(X))
            if not weights.all():
                X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        source_space = check_space(source_space, X, "source_space", "X")
        return Pairs(X, y, weights, source_space, check_space(target_space, y, "target_space", "y"))

    def _forget(self) -> None:
        """Drop the last fit, so that a failed one leaves no half of it behind."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _check_source(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, unwrap_vectors(X), reset=False, ensure_all_finite=False)

    def _check_target(self, y: Any) -> Array:
        rows = check_targets(y)
        rows = rows[:, np.newaxis] if rows.ndim == 1 else rows
        if rows.shape[1] != self.n_target_features_:
            raise ValueError(
                f"y has {rows.shape[1]} features, but {type(self).__name__} is expecting target "
                f"vectors of {self.n_target_features_} features, one a row."
            )
        return rows

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
