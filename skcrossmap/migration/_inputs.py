"""Checks of the arguments that name an old and a new model."""

from collections.abc import Collection
from typing import Any

from .._embeddings import Embeddings
from .._utils.inputs import as_rows
from .._utils.types import Array
from .._utils.validation import require_finite


def metric_of_each(metric: Any, choices: Collection[str]) -> tuple[str, str]:
    """The old index's metric and the new one's, from one name or a pair of names."""
    names = list(metric) if isinstance(metric, tuple | list) else [metric, metric]
    if len(names) != 2 or not all(isinstance(name, str) and name in choices for name in names):
        raise ValueError(
            f"metric must be one of {tuple(choices)}, or an (old, new) pair of them, "
            f"got {metric!r}."
        )
    return names[0], names[1]


def checked_vectors(vectors: Any, name: str, width: int | None = None) -> Array:
    """Finite rows. ``width`` is that of the same model's documents."""
    rows = as_rows(vectors, name)
    if width is not None and rows.shape[1] != width:
        raise ValueError(
            f"{name} has {rows.shape[1]} dimensions, but that model's documents have {width}: "
            "check that the old and the new model are not swapped."
        )
    require_finite(rows, name)
    return rows


def check_same_ids(old: Any, new: Any, name: str) -> None:
    """Refuse two `Embeddings` as the same texts, unless they list the same ids in one order."""
    if isinstance(old, Embeddings) and isinstance(new, Embeddings) and old.words != new.words:
        raise ValueError(
            f"old_{name} and new_{name} have different ids, or another order of them, so their "
            f"rows are not the same texts. Pass new_{name}[old_{name}.words], or read the two "
            "files with skcrossmap.io.load_paired_vectors."
        )
