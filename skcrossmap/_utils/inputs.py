"""Turn what users hold their vectors in into arrays."""

from typing import Any

import numpy as np

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .containers import extract_vectors
from .text import examples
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


def check_same_words(X: Any, y: Any) -> None:
    """Refuse as paired rows a dictionary, or two vocabularies that differ in words or order."""
    if isinstance(X, Dictionary):
        raise TypeError(
            "A mapper takes paired vectors, not a Dictionary. Get them with "
            "X, y = dictionary.vectors(source, target)."
        )
    if not (isinstance(X, Embeddings) and isinstance(y, Embeddings)) or X.words == y.words:
        return
    raise ValueError(
        f"X and y are vocabularies with different words ({examples(X.words)}; "
        f"{examples(y.words)}), so their rows are not pairs. Take the pairs from a dictionary, "
        "as in dictionary.vectors(X, y), or from Dictionary.from_identical(X, y). If row i of one "
        "does belong to row i of the other, pass X.vectors and y.vectors."
    )
