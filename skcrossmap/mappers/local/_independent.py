"""Local maps that owe nothing to the global one, as Nakashole and Flauger (2018) fit them."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from ..._unwrap import as_mapper, fit_on_pairs
from ..._utils.random import draw_seed
from ..._utils.types import Array
from ..._utils.warnings import silenced
from ...base import Pairs
from ..linear import Moments, solve_ridge
from ._corrections import Corrections
from ._problem import Problem, spread

# The probes lie this share of the rows' spread from their mean: far enough to stand clear of
# rounding error, and too near to sway the fit of a map that is not linear.
_PROBE_STEP = 0.1


class Affine(NamedTuple):
    """``x @ matrix + offset``."""

    matrix: Array
    offset: Array


def check_refittable(estimator: Any, purpose: str) -> None:
    """Refuse a frozen estimator, which would give every neighbourhood the same map."""
    if isinstance(estimator, FrozenEstimator):
        raise ValueError(
            f"{purpose} fits the estimator on each neighbourhood, so it cannot be frozen."
        )


def fit_alone(estimator: Any, pairs: Pairs, rows: Array, seed: int) -> Affine:
    """Fit a copy of ``estimator`` on some of the pairs, which are normalised already.

    The result is the copy's map into the targets' coordinates. If that is not affine, it is the
    affine map that comes closest on these rows.
    """
    local = clone(estimator)
    settings = {"normalize": None, "one_sided": True, "random_state": seed, "verbose": False}
    for name in local.get_params():
        if (own_name := name.rpartition("__")[2]) in settings:
            local.set_params(**{name: settings[own_name]})
    pairs = pairs.take(rows)
    with silenced():
        view = as_mapper(fit_on_pairs(local, pairs))
    # One probe along each axis fixes the directions that few rows leave open.
    steps = _PROBE_STEP * spread(pairs.X) * np.eye(pairs.X.shape[1])
    inputs = np.vstack([pairs.X, pairs.X.mean(axis=0, dtype=np.float64) + steps])
    is_one_sided = np.array_equal(view.transform_target(pairs.y), pairs.y)
    return closest_affine(inputs, view.transform(inputs) if is_one_sided else view.predict(inputs))


def closest_affine(inputs: Array, outputs: Array) -> Affine:
    """The affine map of least squared error."""
    moments = Moments.of(*(np.asarray(rows, np.float64) for rows in (inputs, outputs)))
    matrix = solve_ridge(moments, len(inputs), alpha=0)[0]
    return Affine(matrix, moments.target.mean - moments.source.mean @ matrix)


def fit_independent(problem: Problem) -> Corrections:
    """For each anchor, the map of its own pairs alone, less the global map."""
    base, pairs = problem.base, problem.pairs
    space = None if pairs.target_space is None else base.transform_target(pairs.target_space)
    mapped_pairs = Pairs(problem.inputs, base.transform_target(pairs.y), pairs.weights, None, space)
    shared = problem.workers.share(mapped_pairs)
    tasks = [
        (problem.estimator, shared, members.rows, draw_seed(problem.rng))
        for members in problem.members.values()
    ]
    overall = closest_affine(problem.inputs, base.transform(pairs.X))
    corrections = problem.blank(len(overall.offset), None, problem.normalized_input)
    for anchor, local in zip(problem.members, problem.workers.map(fit_alone, tasks), strict=True):
        corrections.matrices[anchor] = local.matrix - overall.matrix
        corrections.offsets[anchor] = local.offset - overall.offset
    return corrections
