"""Notice two arrays whose rows should be the same texts under two models, and are not."""

import numpy as np

from .rows import centered_directions
from .types import Array
from .warnings import warn

_MAX_ROWS = 256  # Their 32,640 cosines fix a correlation to about 0.006.
_MIN_ROWS = 30  # With fewer, a low correlation proves nothing.
_MIN_CORRELATION = 0.03  # On SciFact, different sentence models give about 0.5 to 0.8.


def check_same_items(first: Array, second: Array, first_name: str, second_name: str) -> None:
    """Refuse unequal lengths, and warn if rows that are alike in one array are not in the other."""
    if len(first) != len(second):
        raise ValueError(
            f"{first_name} has {len(first):,} rows and {second_name} has {len(second):,}, but they "
            "must be the same texts under the two models, row by row."
        )
    if len(first) < _MIN_ROWS:
        return
    rows = np.linspace(0, len(first) - 1, min(len(first), _MAX_ROWS)).astype(int)
    ours, theirs = _cosines(first[rows], first_name), _cosines(second[rows], second_name)
    if ours.std() == 0 or theirs.std() == 0:
        return
    chance = 2 / np.sqrt(len(ours))  # Two standard errors of a correlation of zero.
    if np.corrcoef(ours, theirs)[0, 1] < _MIN_CORRELATION + chance:
        warn(
            f"The rows of {first_name} and {second_name} look unrelated. They must be the same "
            "texts in the same order."
        )


def _cosines(rows: Array, name: str) -> Array:
    """The cosine of every two rows, about their mean."""
    rows = centered_directions(rows.astype(np.float64), name)
    return (rows @ rows.T)[np.triu_indices(len(rows), 1)]
