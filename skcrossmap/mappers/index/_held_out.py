"""Measure how well the pairs determine a linear map, on pairs that are held out.

A held-out row takes its near copies with it. Otherwise they would make the map look exact, and the
fit would drop the regularisation that it needs. Rows are compared whole, because passages that
overlap are further apart than the sketches in `_repeats` can tell from chance.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from ..._utils.rows import row_dots, unit
from ..._utils.types import Array
from .._repeats import NEAR_COPY_COSINE

# Every held-out row has many coordinates, so this many rows fix R² to about 0.02.
_MAX_PROBES = 200

# With their near copies the held-out rows take at most this share, so that the rest can still fix
# an exact map.
_MAX_HELD_OUT_SHARE = 0.2

# Ridge penalties, in units of n_features / n_pairs. They suit an R² of about 1, 0.97 and 0.5.
_PENALTIES = (0.0, 0.03, 1.0)

MIN_RIDGE = 1e-4  # Keeps rounding errors small in directions that no pair reaches.


class HeldOutFit(NamedTuple):
    """The held-out R² of ridge regression, and the number of pairs with near copies as one."""

    r2: float
    n_independent: float


def held_out_fit(X: Array, y: Array, source_cov: Array, cross_cov: Array) -> HeldOutFit:
    """Score ridge regression on some of the pairs, after fitting it on the others.

    The rows are centred, weighted and in random order, with ``source_cov = X.T @ X`` and
    ``cross_cov = X.T @ y``. The mean eigenvalue of ``source_cov`` is 1.
    """
    n_pairs, n_features = X.shape
    is_near = unit(X) @ unit(X[:_MAX_PROBES]).T > NEAR_COPY_COSINE  # (n_pairs, n_probes)
    np.fill_diagonal(is_near, True)
    # A row with m near copies, itself included, counts as 1 / m of a pair.
    n_independent = float(n_pairs * np.mean(1 / is_near.sum(axis=0)))

    is_held_out = np.logical_or.accumulate(is_near, axis=1)  # Column j: with probes 0 to j.
    n_probes = max(int(np.sum(is_held_out.mean(axis=0) <= _MAX_HELD_OUT_SHARE)), 1)
    held_out = is_held_out[:, n_probes - 1]
    train_cov = source_cov - X[held_out].T @ X[held_out]
    train_cross = cross_cov - X[held_out].T @ y[held_out]

    probes, truth = X[:n_probes], y[:n_probes]
    variance = row_dots(truth, truth).sum()
    if held_out.all() or variance == 0:
        return HeldOutFit(0.0, n_independent)
    errors = [variance]
    for penalty in _PENALTIES:
        system = train_cov.copy(order="F")
        ridge = max(penalty * n_features / n_independent, MIN_RIDGE)
        system[np.diag_indices(n_features)] += ridge
        # Not Cholesky, since rounding can leave eigenvalues just below zero.
        solved = lu_solve(lu_factor(system, overwrite_a=True), probes.T)
        residual = truth - solved.T @ train_cross
        errors.append(row_dots(residual, residual).sum())
    return HeldOutFit(float(1 - min(errors) / variance), n_independent)
