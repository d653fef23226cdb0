"""Corrections in closed form: a ridge regression of the global map's errors around each anchor."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_range_finder

from ..._utils.random import draw_seed
from ..._utils.types import Array
from ._corrections import Corrections
from ._neighborhoods import Members
from ._problem import Problem

# The shrinkages that held-out pairs choose among. They are about half a power of ten apart, with a
# very small one for data without noise.
SHRINKAGES = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0)


class Errors(NamedTuple):
    """The data of the regression."""

    inputs: Array
    errors: Array  # for each row, the right output less the global map's
    spread: float  # of the inputs, which makes the shrinkage independent of their scale


class LocalRidge:
    """One neighbourhood's inputs, decomposed once so that any errors and shrinkage are cheap.

    `solve` minimises ``Σ w |e - x C - b|² + shrinkage spread² |C|²``. With a ``rank``, x is first
    projected on that many of the neighbourhood's principal directions.
    """

    def __init__(
        self, inputs: Array, weights: Array, spread: float, rank: int | None, seed: int
    ) -> None:
        self.spread, self.weight = spread, float(weights.sum())
        self.mean = (weights / self.weight).astype(inputs.dtype) @ inputs
        scaled = inputs - self.mean
        scaled *= (np.sqrt(weights) / spread).astype(inputs.dtype)[:, np.newaxis]
        self.basis = None
        if rank is not None:
            size = min(rank, len(scaled))
            self.basis = randomized_range_finder(scaled.T, size=size, n_iter=1, random_state=seed)
            scaled = scaled @ self.basis
        values, vectors = np.linalg.eigh((scaled.T @ scaled).astype(np.float64))
        self.values = np.maximum(values, 0).astype(inputs.dtype)
        self.vectors = vectors.astype(inputs.dtype)

    def project(self, inputs: Array) -> Array:
        """Inputs after the basis."""
        return inputs if self.basis is None else inputs @ self.basis

    def products(self, inputs: Array, errors: Array, weights: Array) -> Array:
        """``Σ w xᵀe`` for the centred x, above a last row of ``Σ w e``. Those of batches add up."""
        weighted = errors * weights.astype(errors.dtype)[:, np.newaxis]
        centered = self.project((inputs - self.mean) / self.spread)
        return np.vstack([centered.T @ weighted, weighted.sum(axis=0)])

    def solve(self, products: Array, shrinkage: float) -> tuple[Array, Array]:
        """The matrix, which takes inputs after the basis, and the offset."""
        matrix = self.vectors / (self.values + shrinkage) @ (self.vectors.T @ products[:-1])
        matrix /= self.spread
        # The mean error is shrunk as if `shrinkage` more pairs had shown no error.
        mean_error = products[-1] / (self.weight + shrinkage)
        return matrix, mean_error - self.project(self.mean) @ matrix


def _regress(
    data: Errors, members: Members, rank: int | None, seed: int
) -> tuple[LocalRidge, Array]:
    inputs = data.inputs[members.rows]
    ridge = LocalRidge(inputs, members.weights, data.spread, rank, seed)
    return ridge, ridge.products(inputs, data.errors[members.rows], members.weights)


def solve_neighborhood(
    data: Errors, members: Members, shrinkage: float, rank: int | None, seed: int
) -> tuple[Array | None, Array, Array]:
    """The basis, the matrix and the offset of one correction."""
    ridge, products = _regress(data, members, rank, seed)
    return ridge.basis, *ridge.solve(products, shrinkage)


def try_neighborhood(
    data: Errors, members: Members, asked: Array, rank: int | None, seed: int
) -> Array:
    """For each of the `SHRINKAGES`, the correction of the rows ``asked``."""
    ridge, products = _regress(data, members, rank, seed)
    inputs = ridge.project(data.inputs[asked])
    solutions = (ridge.solve(products, shrinkage) for shrinkage in SHRINKAGES)
    return np.stack([inputs @ matrix + offset for matrix, offset in solutions])


def solve_corrections(
    problem: Problem, data: Errors, shrinkage: float, normalized_input: bool
) -> Corrections:
    """Each neighbourhood's correction, from all of its pairs."""
    corrections = problem.blank(data.errors.shape[1], problem.rank, normalized_input)
    shared = problem.workers.share(data)
    tasks = [
        (shared, members.times(problem.weights), shrinkage, problem.rank, draw_seed(problem.rng))
        for members in problem.members.values()
    ]
    solutions = problem.workers.map(solve_neighborhood, tasks)
    for anchor, solution in zip(problem.members, solutions, strict=True):
        corrections.increase(anchor, *solution)
    return corrections


def try_shrinkages(problem: Problem, data: Errors, held: Array) -> Array:
    """For each of the `SHRINKAGES`, what corrections from the other pairs add to the ``held``."""
    held_rows, shared = np.flatnonzero(held), problem.workers.share(data)
    tasks, askers = [], []
    for anchor, asking in problem.blend.take(held_rows).by_anchor():
        if anchor in problem.members and len((kept := problem.members[anchor].among(~held)).rows):
            asked = held_rows[asking.rows]
            tasks.append(
                (shared, kept.times(problem.weights), asked, problem.rank, draw_seed(problem.rng))
            )
            askers.append(asking)
    changes = np.zeros((len(SHRINKAGES), len(held_rows), data.errors.shape[1]), data.errors.dtype)
    for asking, change in zip(askers, problem.workers.map(try_neighborhood, tasks), strict=True):
        changes[:, asking.rows] += asking.weights[:, np.newaxis] * change
    return changes
