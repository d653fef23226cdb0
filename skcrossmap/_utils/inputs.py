"""Turn what users hold their vectors in into arrays."""

from typing import Any

import numpy as np

from .._embeddings import Embeddings
from .types import Array


def unwrap_vectors(data: Any) -> Any:
    """The vectors inside a container that NumPy cannot read. Anything else is returned as it is.

    A data frame with a column for each dimension stays a frame, so that it keeps its column names.
    """
    return data.vectors if isinstance(data, Embeddings) else data


def as_rows(vectors: Any, name: str) -> Array:
    """View an array, a data frame or an ``Embeddings`` as a non-empty 2-D numeric array."""
    rows = np.asarray(unwrap_vectors(vectors))
    if rows.ndim != 2 or 0 in rows.shape or rows.dtype.kind not in "fiub":
        raise ValueError(
            f"{name} must be a dense 2-D array of numbers with one vector a row, "
            f"got shape {rows.shape} and dtype {rows.dtype}."
        )
    return rows
