"""Turn what users hold their vectors in into arrays."""

from typing import Any

import numpy as np

from .._embeddings import Embeddings
from .containers import extract_vectors
from .types import Array


def unwrap_vectors(data: Any) -> Any:
    """The vectors inside `Embeddings`, a tensor or a column. Anything else is returned as it is.

    A data frame with a column for each dimension stays a frame, so that it keeps its column names.
    """
    return data.vectors if isinstance(data, Embeddings) else extract_vectors(data)


def as_rows(vectors: Any, name: str) -> Array:
    """View anything that `unwrap_vectors` or NumPy reads as a non-empty 2-D numeric array."""
    rows = np.asarray(unwrap_vectors(vectors))
    if rows.ndim != 2 or 0 in rows.shape or rows.dtype.kind not in "fiub":
        raise ValueError(
            f"{name} must be a dense 2-D array of numbers with one vector a row, "
            f"got shape {rows.shape} and dtype {rows.dtype}."
        )
    return rows
