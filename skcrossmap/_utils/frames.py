"""Column names of data frames, and frames built from arrays. Neither library is required."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from .containers import frame_columns
from .types import Array


def column_names(data: Any) -> Array | None:
    """The names of a frame's columns. As in scikit-learn, only strings count as names."""
    names = frame_columns(data) or list(getattr(data, "columns", ()))
    if names and all(isinstance(name, str) for name in names):
        return np.array(names, object)
    return None


def as_frame(rows: Array, columns: Any, library: str, like: Any = None) -> Any:
    """``rows`` as a frame of ``"pandas"`` or ``"polars"``. A pandas ``like`` lends its index."""
    module = import_module(library)
    if library == "polars":
        return module.DataFrame(rows, schema=list(columns), orient="row")
    index = like.index if isinstance(like, module.DataFrame | module.Series) else None
    return module.DataFrame(rows, index=index, columns=columns, copy=False)


def with_fitted_names(rows: Any, estimator: Any) -> Any:
    """An array as the frame that ``estimator`` expects, if it was fitted on one."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is None or not isinstance(rows, np.ndarray) or rows.shape[1:] != (len(names),):
        return rows
    for library in "pandas", "polars":
        if find_spec(library):
            return as_frame(rows, names, library)
    return rows


def check_source_names(X: Any, estimator: Any) -> None:
    """Refuse a frame whose columns are not those of the sources that ``estimator`` saw in fit."""
    _check_names(column_names(X), getattr(estimator, "feature_names_in_", None), "X")


def check_target_names(y: Any, mapper: Any) -> None:
    """Refuse a frame whose columns are not those of the targets that ``mapper`` saw in fit."""
    _check_names(column_names(y), getattr(mapper, "target_feature_names_in_", None), "y")


def _check_names(names: Array | None, fitted: Array | None, side: str) -> None:
    if names is None or fitted is None:
        return
    # Another number of columns is left to the check of the width.
    for place, (name, expected) in enumerate(zip(names, fitted, strict=False)):
        if name != expected:
            raise ValueError(
                f"The feature names of {side} must be those seen in fit, in the same order, but "
                f"column {place} is {name!r} and was {expected!r}."
            )
