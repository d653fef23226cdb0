"""A mapper used from its target side to its source side."""

from contextlib import suppress
from copy import deepcopy
from typing import Any, Self

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._unwrap import as_mapper, base_offers, fit_on_pairs
from .._utils.types import Array
from ._mapper import BaseMapper
from ._pairs import Pairs

# The attributes that describe one side, each with its counterpart on the other side.
_COUNTERPARTS = {
    "n_features_in_": "n_target_features_",
    "n_target_features_": "n_features_in_",
    "feature_names_in_": "target_feature_names_in_",
    "target_feature_names_in_": "feature_names_in_",
}


class ReversedMapper(BaseMapper):
    """A mapper with its two sides exchanged, as `BaseMapper.reversed` returns it.

    The shared space is that of ``estimator``. So a Pipeline, which only ever calls ``transform``,
    can take target vectors into it.

    Parameters
    ----------
    estimator : mapper
        ``fit(X, y)`` fits a copy of it on ``(y, X)``.

    Attributes
    ----------
    estimator_ : mapper
        The fitted mapper, whose sources are this one's targets.
    n_components_ : int
        The width of the shared space.

    Examples
    --------
    >>> from skcrossmap import OrthogonalMapper, Translator
    >>> from skcrossmap.datasets import load_sample
    >>> en, de, train, test = load_sample()
    >>> mapper = OrthogonalMapper().fit(*train.vectors(en, de))
    >>> Translator(mapper.reversed(), de, en).translate("wasser", k=1)
    [('water', 0...)]
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def from_fitted(cls, mapper: Any) -> Self:
        """Reverse a fitted mapper without fitting it again.

        Parameters
        ----------
        mapper : BaseMapper

        Returns
        -------
        ReversedMapper
        """
        check_is_fitted(mapper)
        reverse = cls(clone(mapper))
        reverse.estimator_ = deepcopy(mapper)
        for name, counterpart in _COUNTERPARTS.items():
            if hasattr(mapper, counterpart):
                setattr(reverse, name, getattr(mapper, counterpart))
        if hasattr(mapper, "pair_fingerprints_"):
            reverse.pair_fingerprints_ = mapper.pair_fingerprints_[:, ::-1].copy()
        reverse.target_ndim_ = 2
        with suppress(NotFittedError):  # A user's fit need not record its widths.
            reverse.n_components_ = len(mapper.get_feature_names_out())
        return reverse

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        source_space: Any = None,
        target_space: Any = None,
    ) -> Self:
        """Fit ``estimator`` with ``y`` as its sources and ``X`` as its targets.

        Parameters
        ----------
        X, y, sample_weight, source_space, target_space
            As in `BaseMapper.fit`.

        Returns
        -------
        self
        """
        pairs = self.validate_pairs(
            X, y, sample_weight, source_space=source_space, target_space=target_space
        )
        swapped = Pairs(pairs.y, pairs.X, pairs.weights, pairs.target_space, pairs.source_space)
        self.estimator_ = fit_on_pairs(clone(self.estimator), swapped)
        self.n_components_ = as_mapper(self.estimator_).transform(swapped.X[:1]).shape[1]
        return self

    def transform(self, X: Any) -> Array:
        """Map vectors of the base's target side into the shared space.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        rows = self.validate_source(X)
        return as_mapper(self.estimator_).transform_target(rows)

    def transform_target(self, y: Any) -> Array:
        """Map vectors of the base's source side into the shared space.

        Parameters
        ----------
        y : array-like of shape (n_rows, n_target_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        rows = self.validate_target(y)
        return as_mapper(self.estimator_).transform(rows)

    @available_if(base_offers("predict_source"))
    def predict(self, X: Any) -> Array:
        """Estimate the base's source vectors. Offered if the base has ``predict_source``.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
        """
        rows = self.validate_source(X)
        return self.shape_like_target(self.estimator_.predict_source(rows))

    def reversed(self) -> BaseMapper:
        """Turn back to the original direction.

        Returns
        -------
        mapper
            A copy of ``estimator_``.
        """
        check_is_fitted(self)
        return deepcopy(self.estimator_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_")
