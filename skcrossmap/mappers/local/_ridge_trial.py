"""Ridge corrections of a mapper's two outputs, and the trial that chooses their shrinkage."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from ..._unwrap import MapperView, as_mapper, fit_on_pairs
from ..._utils.rows import float_type, row_dots, unit
from ..._utils.types import Array
from ..._utils.warnings import silenced
from ...metrics._ranks import Pool
from .._holdout import hold_out, sample_rows, sure_gain
from ._corrections import Corrections
from ._problem import Problem, spread
from ._ridge import SHRINKAGES, Errors, solve_corrections, try_shrinkages

_HELD_OUT_SHARE = 0.15
# A gain counts if it is over this many standard errors, which chance gives in one trial of 40.
_CLEAR_GAIN = 2.0
# Corrections that bring the targets closer may cost this much mean reciprocal rank. Without any
# allowance, one unlucky query would veto them where nearly all are right already.
_RANK_ALLOWANCE = 0.003
# A global map with this many pairs for each dimension hardly depends on any one of them, so the
# trial can use it as it is. With fewer, it fits the held-out pairs too well to be improved on.
_AMPLE_PAIRS_PER_DIMENSION = 100
_ROUNDING = 1e-6  # Gains below this share of the targets' scale are rounding error.


class Choice(NamedTuple):
    """A shrinkage, and its gain in mean reciprocal rank, less one standard error."""

    shrinkage: float
    gain: float


class RidgeTrial:
    """One split of the pairs, on which the corrections of both outputs are chosen.

    With ``refit=False`` the base is never fitted again, which suits one that is slow to train.
    """

    def __init__(self, problem: Problem, refit: bool) -> None:
        self.problem, self.refit = problem, refit

    @cached_property
    def held(self) -> Array:
        """The mask of the held-out pairs."""
        return hold_out(self.problem.pairs.X, _HELD_OUT_SHARE, self.problem.rng)

    @cached_property
    def base(self) -> MapperView:
        """The global map of the other pairs."""
        problem = self.problem
        is_ample = problem.n_pairs >= _AMPLE_PAIRS_PER_DIMENSION * problem.inputs.shape[1]
        if is_ample or not self.refit:
            return problem.base
        with silenced():
            return as_mapper(fit_on_pairs(clone(problem.estimator), problem.pairs.take(~self.held)))

    def for_transform(self) -> Choice | None:
        """Of the shrinkages that clearly raise the cosine to the target, the best for ranks."""
        problem, held = self.problem, self.held
        if not held.any():
            return None
        mapped, errors = _shared_errors(problem, self.base)
        changes = try_shrinkages(
            problem, Errors(problem.inputs, errors, problem.input_spread), held
        )
        mapped, pairs, weights = mapped[held], problem.pairs.take(held), problem.weights[held]
        answers = self.base.transform_target(pairs.y)
        cosines = row_dots(unit(mapped), unit(answers))
        closer, outputs = {}, dict(zip(SHRINKAGES, mapped + changes, strict=True))
        for shrinkage, output in outputs.items():
            gain = sure_gain(row_dots(unit(output), unit(answers)) - cosines, weights, _CLEAR_GAIN)
            if gain > _ROUNDING:
                closer[shrinkage] = gain
        if not closer:
            return None

        space = problem.pairs.y if pairs.target_space is None else pairs.target_space
        pool = Pool(
            self.base.transform_target(np.vstack([pairs.y, sample_rows(space, problem.rng)]))
        )

        def reciprocal_ranks(output: Array) -> Array:
            ranks = pool.rank(pairs.X, answers, output, np.asarray)
            return 1 / ranks.best[ranks.query]

        before = reciprocal_ranks(mapped)
        ranking = {s: sure_gain(reciprocal_ranks(outputs[s]) - before, weights, 1) for s in closer}
        if max(ranking.values()) > 0:
            best = max(ranking, key=lambda s: (ranking[s], closer[s]))
        elif harmless := [s for s in closer if ranking[s] >= -_RANK_ALLOWANCE]:
            best = max(harmless, key=closer.__getitem__)
        else:
            return None
        return Choice(best, ranking[best])

    def for_prediction(self) -> float | None:
        """The shrinkage that most clearly lowers the squared error, if any does."""
        problem, held = self.problem, self.held
        if not held.any():
            return None
        data, scale = _raw_errors(problem, self.base), spread(problem.pairs.y[held])
        errors, gains = data.errors[held] / scale, {}
        for shrinkage, change in zip(SHRINKAGES, try_shrinkages(problem, data, held), strict=True):
            left = errors - change / scale
            drops = row_dots(errors, errors) - row_dots(left, left)
            gains[shrinkage] = sure_gain(drops, problem.weights[held], _CLEAR_GAIN)
        best = max(gains, key=gains.__getitem__)
        return best if gains[best] > _ROUNDING else None


def correct_transform(problem: Problem, shrinkage: float) -> Corrections:
    """The ridge corrections in the shared space, from all the pairs."""
    data = Errors(problem.inputs, _shared_errors(problem, problem.base)[1], problem.input_spread)
    return solve_corrections(problem, data, shrinkage, problem.normalized_input)


def correct_prediction(problem: Problem, shrinkage: float) -> Corrections:
    """The ridge corrections of the raw estimates, from all the pairs."""
    data = _raw_errors(problem, problem.base)
    return solve_corrections(problem, data, shrinkage, normalized_input=False)


def _shared_errors(problem: Problem, base: MapperView) -> tuple[Array, Array]:
    """The mapped sources, and what each lacks to reach its mapped target.

    Only directions count in the shared space, and many maps make the sources too long or too short
    for least squares. So the targets are first scaled until the sources are their best estimates.
    """
    mapped = base.transform(problem.pairs.X)
    targets = base.transform_target(problem.pairs.y).astype(mapped.dtype, copy=False)
    agreement = problem.weights @ np.einsum("ij,ij->i", mapped, targets, dtype=np.float64)
    energy = problem.weights @ np.einsum("ij,ij->i", mapped, mapped, dtype=np.float64)
    errors = targets * (float(energy / agreement) if agreement > 0 else 1.0)
    errors -= mapped
    return mapped, errors


def _raw_errors(problem: Problem, base: MapperView) -> Errors:
    X = np.asarray(problem.pairs.X, float_type(problem.pairs.X))
    errors = np.subtract(problem.pairs.y, base.predict(X), dtype=X.dtype)
    return Errors(X, errors, spread(X, problem.weights))
