"""How alike two linear maps are."""

from typing import Any

import numpy as np

from .._utils.inputs import as_rows
from .._utils.rows import unit
from .._utils.types import Array


def map_similarity(A: Any, B: Any) -> float:
    """Measure the cosine between two flattened matrices, ``tr(AᵀB) / (|A| |B|)``.

    Parameters
    ----------
    A, B : array-like of shape (n_features, n_target_features)

    Returns
    -------
    float
        From -1 to 1. It is 0 if either matrix is zero.

    References
    ----------
    Nakashole and Flauger (2018). Characterizing departures from linearity in word translation. ACL.

    Examples
    --------
    >>> round(map_similarity([[1, 0], [0, 1]], [[1, 0], [0, 0]]), 4)
    0.7071
    """
    left, right = as_rows(A, "A"), as_rows(B, "B")
    if left.shape != right.shape:
        raise ValueError(f"The maps must have one shape, got {left.shape} and {right.shape}.")
    return float(all_cosines([left, right])[0, 1])


def all_cosines(arrays: Any) -> Array:
    """The square matrix of cosines between some arrays of one shape, each flattened."""
    flat = unit(np.array(arrays, np.float64).reshape(len(arrays), -1), "A map")
    return np.clip(flat @ flat.T, -1, 1)
