"""Tell which of two embedding models made some vectors, where the widths do not.

A model's vectors share an offset, so any sample of them has a mean in about one direction.
"""

import numpy as np

from .rows import unit
from .types import Array

_MAX_ROWS = 1000  # More hardly move a mean.
_MIN_ROWS = 10  # The mean of fewer says more about their topic than about their model.
# Rows are the other model's if their mean has this cosine with its mean, and leads their own by
# this much. With three models of SciFact, the mean query had 0.84 to 0.97 with the mean document
# of its own model, and 0.03 to 0.56 with that of another. The two were set by eye from these.
_MIN_COSINE, _MIN_LEAD = 0.4, 0.2
# In few dimensions, the cosine must also be this many standard deviations of a random one.
_MIN_DEVIATIONS = 5


def center_of(rows: Array) -> Array:
    """The direction of the mean of evenly spread rows, each at length one."""
    sample = rows[:: max(1, len(rows) // _MAX_ROWS)]
    return unit(unit(sample).mean(axis=0, keepdims=True))[0]


def is_of_other_model(rows: Array, own_center: Array, other_center: Array) -> bool:
    """Whether ``rows`` are clearly nearer to the other model's `center_of` than to their own."""
    width = rows.shape[1]
    if len(rows) < _MIN_ROWS or not width == len(own_center) == len(other_center):
        return False
    center = center_of(rows)
    least = max(_MIN_COSINE, center @ own_center + _MIN_LEAD, _MIN_DEVIATIONS / np.sqrt(width))
    return bool(center @ other_center > least)


def check_query_model(queries: Array | None, name: str, own: Array, other: Array) -> None:
    """Refuse queries that come from the model of the ``other`` documents, not of their ``own``."""
    if queries is not None and is_of_other_model(queries, center_of(own), center_of(other)):
        raise ValueError(
            f"{name} are far more like the other model's documents than like their own, so they "
            "seem to come from that model. Check that the two models are not mixed up."
        )
