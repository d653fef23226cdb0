"""The base class of all mappers."""

import inspect
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils.frames import as_frame, check_target_names, column_names
from .._utils.inputs import check_same_words, unwrap_vectors
from .._utils.parameters import Rule, check_parameters
from .._utils.rows import float_type
from .._utils.types import Array
from .._utils.validation import check_weights, require_finite, zero_rows
from ..metrics._ranks import Pool, keep_pairs, precision
from ._pairs import Pairs
from ._spaces import check_space


def _chosen_output(mapper: BaseMapper) -> str | None:
    """What ``set_output`` was given, if anything. scikit-learn has no getter for it."""
    return getattr(mapper, "_sklearn_output_config", {}).get("transform")


def _follows_set_output(method: Callable[..., Any]) -> Callable[..., Any]:
    """Make ``transform_target`` obey ``set_output``, as scikit-learn makes ``transform``."""

    @wraps(method)
    def transform_target(self: BaseMapper, y: Any, *args: Any, **kwargs: Any) -> Any:
        mapped = method(self, y, *args, **kwargs)
        library = _chosen_output(self) or get_config()["transform_output"]
        if library == "default":
            return mapped
        return as_frame(np.asarray(mapped), self.get_feature_names_out(), library, like=y)

    return transform_target


class BaseMapper(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, metaclass=ABCMeta
):
    """Base class of an estimator that maps source vectors and target vectors into one space.

    A subclass writes ``fit`` and ``transform``. As it stands, it is then *one-sided*: it maps into
    the target's own coordinates, so ``transform_target`` changes nothing and ``predict`` is
    ``transform``. A subclass that moves or normalises the target side overrides those two, and
    sets ``n_components_`` if the shared space has another width than the target. ``fit`` should
    begin with `validate_pairs`, which checks the data and records the attributes below.

    Attributes
    ----------
    parameter_rules : dict
        A class attribute. For each parameter, a function of its value and its name that raises
        ``ValueError`` if the value is wrong. `validate_pairs` applies them before any other work.
    n_features_in_, n_target_features_ : int
        The widths of the two sides.
    feature_names_in_, target_feature_names_in_ : ndarray of str
        The column names of a side. Defined only if it was a data frame.
    pair_fingerprints_ : ndarray of shape (n_distinct_pairs, 2)
        Hashes of the two sides of up to 100,000 training pairs. Evaluations use them to notice
        test words that were trained on, and spaces given in the wrong order.
    target_ndim_ : int
        1 if ``y`` was one-dimensional, in which case ``predict`` is too. Otherwise 2.

    Examples
    --------
    >>> from skcrossmap import BaseMapper
    >>> class ShiftMapper(BaseMapper):
    ...     def fit(self, X, y):
    ...         pairs = self.validate_pairs(X, y)
    ...         self.shift_ = (pairs.y - pairs.X).mean(axis=0)
    ...         return self
    ...
    ...     def transform(self, X):
    ...         return self.validate_source(X) + self.shift_
    >>> ShiftMapper().fit([[0, 1], [1, 0]], [[2, 1], [3, 0]]).predict([[5, 5]])
    array([[7., 5.]])
    """

    parameter_rules: ClassVar[Mapping[str, Rule]] = {}

    # With metadata routing on, a Pipeline or a search passes the spaces without being asked to.
    __metadata_request__fit = {"source_space": True, "target_space": True}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if inspect.isfunction(method := vars(cls).get("transform_target")):
            cls.transform_target = _follows_set_output(method)  # type: ignore[method-assign]

    @abstractmethod
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        source_space: Any = None,
        target_space: Any = None,
    ) -> Self:
        """Learn the map from paired rows. A subclass may leave out the optional arguments.

        Parameters
        ----------
        X : array-like of shape (n_pairs, n_features)
            Source vectors.
        y : array-like of shape (n_pairs, n_target_features)
            The target vector of each.
        sample_weight : array-like of shape (n_pairs,), default=None
            A weight of 2 counts as the pair written twice.
        source_space, target_space : array-like or Embeddings, default=None
            All the vectors of each side, the paired rows among them. By default the pairs serve.

        Returns
        -------
        self
        """

    @abstractmethod
    def transform(self, X: Any) -> Array:
        """Map source vectors into the space where the two sides are compared.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """

    @_follows_set_output
    def transform_target(self, y: Any) -> Array:
        """Map target vectors into the space where the two sides are compared.

        Parameters
        ----------
        y : array-like of shape (n_rows, n_target_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        rows = self.validate_target(y)
        return np.array(rows, float_type(rows))

    def predict(self, X: Any) -> Array:
        """Estimate target vectors in their own coordinates, lengths included.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
        """
        # After set_output, transform gives a frame, whose array may be read-only.
        return self.shape_like_target(np.require(np.asarray(self.transform(X)), requirements="W"))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure precision@1 by cosine, among the distinct rows of ``y``.

        Equal rows of ``X`` are one query, and any of its translations counts. A tie with a wrong
        row is a miss. Pairs with a row of zeros, which stands for no vector, are left out.

        Parameters
        ----------
        X : array-like of shape (n_pairs, n_features)
        y : array-like of shape (n_pairs, n_target_features)
        sample_weight : array-like of shape (n_pairs,), default=None
            A query weighs the mean of its rows' weights.

        Returns
        -------
        float
        """
        check_same_words(X, y)
        mapped, targets = np.asarray(self.transform(X)), self.validate_target(y)
        check_consistent_length(mapped, targets)
        sources = np.asarray(unwrap_vectors(X), mapped.dtype)
        present = ~(zero_rows(sources) | zero_rows(targets))
        sample_weight, sources, targets, mapped = keep_pairs(
            present, sample_weight, sources, targets, mapped
        )
        ranks = Pool().rank(
            sources, targets, mapped, lambda rows: np.asarray(self.transform_target(rows))
        )
        return precision(ranks, 1, sample_weight)

    def reversed(self) -> BaseMapper:
        """Use the same fit from target to source.

        Returns
        -------
        ReversedMapper
            A fitted mapper whose ``transform`` is this one's ``transform_target``, and the other
            way round. It holds a copy, so a later fit of this mapper does not change it.
        """
        from ._reversed import ReversedMapper  # It is a subclass of this class.

        return ReversedMapper.from_fitted(self).set_output(transform=_chosen_output(self))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of the shared space, for ``set_output``.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        ndarray of str of shape (n_components,)
        """
        check_is_fitted(self)
        if not hasattr(self, "_n_features_out"):
            raise NotFittedError(
                f"{type(self).__name__}.fit did not record the width of its output: begin it "
                "with self.validate_pairs(X, y), or set n_components_."
            )
        return super().get_feature_names_out(input_features)

    def validate_pairs(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        source_space: Any = None,
        target_space: Any = None,
        reset: bool = True,
        check_finite: bool = True,
    ) -> Pairs:
        """Check the parameters and the arguments of ``fit``. Call this first in ``fit``.

        Parameters
        ----------
        X, y, sample_weight, source_space, target_space
            As in `fit`.
        reset : bool, default=True
            Forget the last fit, and record the attributes that this class lists. With False, as
            for a later batch of ``partial_fit``, check the data against them instead.
        check_finite : bool, default=True
            False saves a pass over the spaces, for a caller that refuses NaN and infinity in them
            itself. The pairs are always checked.

        Returns
        -------
        Pairs
        """
        if reset:
            self._forget_fit()
        check_parameters(self, self.parameter_rules)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        check_same_words(X, y)
        X, y = unwrap_vectors(X), unwrap_vectors(y)
        if not reset:
            X, y = self.validate_source(X), self.validate_target(y)
        targets = _target_array(y)
        pairs = _checked_pairs(self, X, targets, sample_weight, source_space, target_space)
        if check_finite and pairs.source_space is not None:
            require_finite(pairs.source_space, "source_space")
        if check_finite and pairs.target_space is not None:
            require_finite(pairs.target_space, "target_space")
        if reset:  # Attributes come last, so that bad data does not leave it looking fitted.
            named = pairs.X if column_names(X) is None else X
            validate_data(self, named, skip_check_array=True)
            self.pair_fingerprints_ = pairs.distinct_fingerprints()
            self.target_ndim_, self.n_target_features_ = targets.ndim, pairs.y.shape[1]
            if (names := column_names(y)) is not None:
                self.target_feature_names_in_ = names
        return pairs

    def validate_source(self, X: Any, *, check_finite: bool = True) -> Array:
        """Check that the mapper is fitted, and that ``X`` is like the sources that it saw.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings
        check_finite : bool, default=True
            False saves a pass over ``X``, for a caller that refuses NaN and infinity itself.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            It may be ``X`` itself.
        """
        check_is_fitted(self)
        rows = validate_data(self, unwrap_vectors(X), reset=False, ensure_all_finite=False)
        if check_finite:
            require_finite(rows, "X")
        return rows

    def validate_target(self, y: Any, *, check_finite: bool = True) -> Array:
        """Check that the mapper is fitted, and that ``y`` is like the targets that it saw.

        Parameters
        ----------
        y : array-like of shape (n_rows, n_target_features) or Embeddings
        check_finite : bool, default=True
            False saves a pass over ``y``, for a caller that refuses NaN and infinity itself.

        Returns
        -------
        ndarray of shape (n_rows, n_target_features)
            It may be ``y`` itself.
        """
        check_is_fitted(self)
        y = unwrap_vectors(y)
        rows = _target_array(y)
        rows = rows.reshape(len(rows), -1)
        width = getattr(self, "n_target_features_", None)  # Only validate_pairs records it.
        if width is not None and rows.shape[1] != width:
            raise ValueError(
                f"y has {rows.shape[1]} features, but {type(self).__name__} is expecting target "
                f"vectors of {width} features, one a row."
            )
        check_target_names(y, self)
        if check_finite:
            require_finite(rows, "y")
        return rows

    def shape_like_target(self, estimate: Array) -> Array:
        """Flatten the result of ``predict`` if the mapper was fitted on a one-dimensional ``y``.

        Parameters
        ----------
        estimate : ndarray of shape (n_rows, n_target_features)

        Returns
        -------
        ndarray of shape (n_rows, n_target_features) or (n_rows,)
        """
        return estimate.ravel() if getattr(self, "target_ndim_", 2) == 1 else estimate

    def _forget_fit(self) -> None:
        for name in list(vars(self)):
            if name.endswith("_") and not name.startswith("__"):
                delattr(self, name)

    @property
    def _n_features_out(self) -> int:
        if hasattr(self, "n_components_"):
            return self.n_components_
        return self.n_target_features_

    # scikit-learn builds the "?" link of the HTML diagram from these three names.
    _doc_link_module = "skcrossmap"
    _doc_link_template = "{address}"

    def _doc_link_url_param_generator(self) -> dict[str, str]:
        """Point to the installed file whose docstring documents the class."""
        return {"address": Path(inspect.getfile(type(self))).as_uri()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _target_array(y: Any) -> Array:
    return check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")


def _checked_pairs(
    mapper: BaseMapper, X: Any, y: Array, sample_weight: Any, source_space: Any, target_space: Any
) -> Pairs:
    X = check_array(X, ensure_all_finite=False, estimator=mapper, input_name="X")
    y = y.reshape(len(y), -1)
    check_consistent_length(X, y)
    weights = None if sample_weight is None else check_weights(sample_weight, len(X))
    if weights is not None and not weights.all():
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    require_finite(X, "X")
    require_finite(y, "y")
    source_space = check_space(source_space, X, "source_space", "X")
    return Pairs(X, y, weights, source_space, check_space(target_space, y, "target_space", "y"))
