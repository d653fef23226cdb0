"""Check that a space given to ``fit`` is the one that the paired rows were taken from."""

from typing import Any

import numpy as np

from .._utils.inputs import as_rows, unwrap_vectors
from .._utils.parallel import blocks
from .._utils.types import Array
from ..search import nearest

# A swapped or transformed space lacks all the paired rows, so a few of them are enough to tell.
_N_PROBES = 5
# A row that was rounded to float16 moves by up to 0.0005 of its largest entry.
_ROUNDING = 1e-3
# A randomised PCA's fit_transform differs from its transform by some percent of a row's length.
_APPROXIMATION = 0.1
_ROWS_AT_A_TIME = 1024  # Bounds memory. It does not change the result.


def check_space(space: Any, rows: Array, name: str, rows_name: str) -> Array | None:
    """The space as an array, or an error if the paired ``rows`` are not among its vectors."""
    if space is None:
        return None
    vectors = np.asarray(unwrap_vectors(space))
    if vectors.ndim == 1 and rows.shape[1] == 1:
        vectors = vectors[:, np.newaxis]
    vectors = as_rows(vectors, name)
    probes = rows[np.linspace(0, len(rows) - 1, _N_PROBES).astype(int)].astype(np.float64)
    if vectors.shape[1] != rows.shape[1]:
        cause = f"{name} has {vectors.shape[1]} dimensions and {rows_name} has {rows.shape[1]}"
    elif _holds_copies(vectors, probes) or _holds_near_copies(vectors, probes):
        return vectors
    else:
        cause = f"The rows of {rows_name} are not in {name}"
    raise ValueError(
        f"{cause}. It must hold all the vectors of that side, the paired ones among them: check "
        "that the two spaces are not swapped. If a Pipeline step changes X before the mapper, "
        "pass source_space as a plain array to Pipeline(..., transform_input=['source_space']), "
        "with sklearn.set_config(enable_metadata_routing=True)."
    )


def _holds_copies(space: Array, probes: Array) -> bool:
    """Whether each probe is a row of ``space``, give or take a change of precision."""
    # One column rules out nearly all the rows, at a small part of the cost of reading them whole.
    column = np.ptp(probes, axis=0).argmax()
    values = space[:, column].astype(np.float64)

    def holds(probe: Array) -> bool:
        slack = _ROUNDING * np.abs(probe).max()
        close = np.flatnonzero(np.abs(values - probe[column]) <= slack)
        for part in blocks(len(close), _ROWS_AT_A_TIME):
            if np.abs(space[close[part]] - probe).max(axis=1).min() <= slack:
                return True
        return False

    return all(map(holds, probes))


def _holds_near_copies(space: Array, probes: Array) -> bool:
    """Whether each probe is close to a row, compared with its distance from zero and the mean."""
    step = len(space) // _ROWS_AT_A_TIME + 1
    center = space[::step].mean(axis=0, dtype=np.float64)
    gaps = np.linalg.norm(space[nearest(probes, space)[0][:, 0]] - probes, axis=1)
    lengths = np.minimum(np.linalg.norm(probes - center, axis=1), np.linalg.norm(probes, axis=1))
    return bool(np.all(gaps <= _APPROXIMATION * lengths))
