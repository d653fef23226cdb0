"""The one rule by which any scikit-learn estimator stands for a mapper.

- An estimator with ``transform_target`` is a mapper as it is.
- A fitted search stands for its best estimator, and a frozen estimator for the one inside it.
- A Pipeline that ends in a mapper takes its target side from that last step.
- Any other regressor is a one-sided mapper: ``predict`` maps the source, and the target stays.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from ._utils.frames import check_source_names, check_target_names, with_fitted_names
from ._utils.inputs import as_rows, check_same_words, unwrap_vectors
from ._utils.random import draw_seed
from ._utils.rows import float_type
from ._utils.types import Array

if TYPE_CHECKING:
    from .base import Pairs


@dataclass(frozen=True)
class MapperView:
    """A fitted estimator behind the mapper contract. Each method returns a 2-D float array.

    A user's mapper may return its input, so do not write to a result without checking for that.
    """

    estimator: Any  # What takes source rows: the mapper, the regressor or the whole Pipeline.
    mapper: Any  # What takes target rows: the last step. None for a plain regressor.

    def transform(self, X: Any) -> Array:
        """Source rows in the shared space."""
        if self.mapper is None:
            return self.predict(X)
        return self._apply(self.estimator.transform, X)

    def transform_target(self, y: Any) -> Array:
        """Target rows in the shared space."""
        y = unwrap_vectors(y)
        if self.mapper is not None:
            return _as_float_rows(self.mapper.transform_target(y), like=y)
        return _as_float_rows(y, like=y).copy()

    def predict(self, X: Any) -> Array:
        """Estimates of raw target rows."""
        if not hasattr(self.estimator, "predict"):
            raise TypeError(
                f"{type(self.estimator).__name__} has no predict, so it cannot estimate vectors in "
                "the target's own coordinates. Compare the two sides in its shared space, or fit "
                "a mapper that has predict in this direction."
            )
        return self._apply(self.estimator.predict, X)

    def source_rows(self, X: Any) -> Array:
        """``X`` as an array. A frame's column names are checked first, since they are lost."""
        X = unwrap_vectors(X)
        check_source_names(X, self.estimator)
        return as_rows(X, "X")

    def check_pairs(self, X: Any, y: Any) -> None:
        """Refuse test pairs that their words, or their column names, show to be mismatched."""
        check_same_words(X, y)
        check_target_names(unwrap_vectors(y), self.mapper)

    @property
    def n_source_features(self) -> int | None:
        """The width of the source side, if the estimator tells it."""
        return getattr(self.estimator, "n_features_in_", None)

    @property
    def n_target_features(self) -> int | None:
        """The width of the target side, if the mapper tells it."""
        return getattr(self.mapper, "n_target_features_", None)

    @property
    def pair_fingerprints(self) -> Array | None:
        """The hashes of the training pairs, if the mapper keeps them."""
        return getattr(self.mapper, "pair_fingerprints_", None)

    def _apply(self, method: Callable[[Any], Any], X: Any) -> Array:
        X = unwrap_vectors(X)
        return _as_float_rows(method(with_fitted_names(X, self.estimator)), like=X)


def _as_float_rows(result: Any, like: Any) -> Array:
    """``result`` as rows, in float32 if the input ``like`` was: many regressors widen it."""
    rows = np.asarray(result)
    is_float_array = isinstance(like, np.ndarray) and like.dtype.kind == "f"
    return rows.reshape(len(rows), -1).astype(
        float_type(like if is_float_array else rows), copy=False
    )


def as_mapper(estimator: Any) -> MapperView:
    """View a fitted estimator as a mapper, or raise ``TypeError`` if it cannot be one."""
    if isinstance(estimator, MapperView):
        return estimator
    if isinstance(estimator, FrozenEstimator):
        return as_mapper(estimator.estimator)
    if _is_search(estimator):
        check_is_fitted(estimator, "best_estimator_", msg="Fit the %(name)s, with refit on, first.")
        return as_mapper(estimator.best_estimator_)
    check_is_mapper(estimator)
    if isinstance(estimator, Pipeline):
        return MapperView(estimator, as_mapper(_last_step(estimator)[1]).mapper)
    if isinstance(estimator, BaseEstimator):
        check_is_fitted(estimator)
    return MapperView(estimator, estimator if hasattr(estimator, "transform_target") else None)


def check_is_mapper(estimator: Any, name: str = "estimator") -> None:
    """Raise ``TypeError`` unless ``estimator``, once fitted, can stand for a mapper."""
    if isinstance(estimator, FrozenEstimator) or _is_search(estimator):
        check_is_mapper(estimator.estimator, name)
    elif isinstance(estimator, Pipeline):
        last = _last_step(estimator)[1]
        try:
            check_is_mapper(last)
        except TypeError:
            raise TypeError(
                f"The Pipeline ends in {type(last).__name__}, not in a mapper or a regressor. "
                "Steps after a mapper would move the source side alone, out of the space that it "
                "shares with the target: cut the Pipeline after the mapper, as in pipeline[:-1]."
            ) from None
    elif isinstance(estimator, type) or not (
        hasattr(estimator, "transform_target") or _is_regressor(estimator)
    ):
        raise TypeError(
            f"Expected a mapper as the {name}: a mapper, a regressor, a Pipeline that ends in "
            f"either, or a search over one. Got {type(estimator).__name__}."
        )


def clone_seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """An unfitted copy in which every ``random_state`` that was None has a seed from ``rng``."""
    copy = clone(estimator)
    if isinstance(copy, FrozenEstimator):
        return copy
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**{name: draw_seed(rng) for name in unseeded})


def fit_on_pairs(estimator: Any, pairs: Pairs) -> Any:
    """Fit a mapper or a regressor in place, with the weights and those spaces that it takes."""
    arguments = {}
    if pairs.weights is not None:
        arguments[_weight_argument(estimator)] = pairs.weights
    accepted = inspect.signature(estimator.fit).parameters
    for name, space in ("source_space", pairs.source_space), ("target_space", pairs.target_space):
        if space is not None and name in accepted:
            arguments[name] = space
    # A regressor of one output warns about a column, and every estimator takes it flat.
    y = pairs.y.ravel() if pairs.y.shape[1] == 1 else pairs.y
    estimator.fit(pairs.X, y, **arguments)
    return estimator


def base_offers(method: str, fitted: str = "estimator_", default: Any = None) -> Any:
    """The test for ``available_if`` by which a meta-estimator offers what its base offers.

    ``fitted`` names the attribute that holds the fitted base, and ``default`` is the base that
    ``estimator=None`` stands for.
    """

    def check(meta: Any) -> bool:
        base = getattr(meta, fitted, meta.estimator)
        getattr(default if base is None else base, method)  # Its AttributeError is the reason.
        return True

    return check


def _weight_argument(estimator: Any) -> str:
    """The keyword under which ``estimator.fit`` takes weights."""
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = _last_step(estimator)
        return f"{name}__{_weight_argument(last)}"
    parameters = inspect.signature(estimator.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise ValueError(f"{type(estimator).__name__} takes no sample_weight, so give none.")
    return "sample_weight"


def _last_step(pipeline: Pipeline) -> tuple[str, Any]:
    steps = [(name, step) for name, step in pipeline.steps if step not in (None, "passthrough")]
    return steps[-1] if steps else ("", None)


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "refit") and hasattr(estimator, "estimator")


def _is_regressor(estimator: Any) -> bool:
    """Whether ``predict`` gives numbers, and not the labels of a classifier or a clusterer."""
    if isinstance(estimator, BaseEstimator):
        kind = get_tags(estimator).estimator_type
        return kind == "regressor" or (kind is None and hasattr(estimator, "predict"))
    return hasattr(estimator, "predict")
