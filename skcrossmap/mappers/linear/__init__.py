"""What the mappers that multiply by one matrix a side have in common."""

from ._base import LinearMapper, fit_normalizers, raw_moments
from ._moments import Moments, SideMoments, gather_moments
from ._prediction import Prediction, RidgeProblem, affine
from ._solvers import (
    Solution,
    auto_regularization,
    canonical_maps,
    damped_inverse,
    multi_step_maps,
    regularized_axes,
    solve_procrustes,
    solve_ridge,
)

__all__ = [
    "LinearMapper",
    "Moments",
    "Prediction",
    "RidgeProblem",
    "SideMoments",
    "Solution",
    "affine",
    "auto_regularization",
    "canonical_maps",
    "damped_inverse",
    "fit_normalizers",
    "gather_moments",
    "multi_step_maps",
    "raw_moments",
    "regularized_axes",
    "solve_procrustes",
    "solve_ridge",
]
