"""Corrections in closed form: a ridge regression of the global map's errors around each anchor."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_range_finder

from ..._utils.random import draw_seed
from ..._utils.types import Array
from ._corrections import Corrections
from ._neighborhoods import Members
from ._problem import Problem, spread

# The shrinkages that held-out pairs choose among. Word and sentence vectors take 0.3 to 10, and
# the smallest serves data without noise.
SHRINKAGES = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0)


class Errors(NamedTuple):
    """The data of the regression."""

    inputs: Array
    errors: Array  # for each row, the right output less the global map's
    spread: float  # the typical distance of an input from their mean

    @classmethod
    def of(cls, inputs: Array, errors: Array) -> "Errors":
        """Measure the spread, which makes the shrinkage independent of the inputs' scale."""
        return cls(inputs, errors, spread(inputs))


class LocalRidge:
    """One neighbourhood's regression, decomposed once so that any shrinkage is cheap to solve for.

    It minimises ``Σ w |e - x C - b|² + shrinkage spread² |C|²``. With a ``rank``, x is first
    projected on that many of the neighbourhood's principal directions.
    """

    def __init__(self, data: Errors, members: Members, rank: int | None, seed: int) -> None:
        inputs, errors = data.inputs[members.rows], data.errors[members.rows]
        self.spread, self.weight = data.spread, float(members.weights.sum())
        shares = (members.weights / self.weight).astype(inputs.dtype)
        self.input_mean, self.error_mean = shares @ inputs, shares @ errors
        roots = np.sqrt(members.weights).astype(inputs.dtype)[:, np.newaxis]
        inputs = (inputs - self.input_mean) * (roots / self.spread)
        self.basis = None
        if rank is not None:
            size = min(rank, len(inputs))
            self.basis = randomized_range_finder(inputs.T, size=size, n_iter=1, random_state=seed)
            inputs = inputs @ self.basis
        values, vectors = np.linalg.eigh((inputs.T @ inputs).astype(np.float64))
        self.values = np.maximum(values, 0).astype(inputs.dtype)
        self.vectors = vectors.astype(inputs.dtype)
        self.cross = self.vectors.T @ (inputs.T @ ((errors - self.error_mean) * roots))

    def solve(self, shrinkage: float) -> tuple[Array, Array]:
        """The matrix, which takes inputs after the basis, and the offset."""
        matrix = self.vectors / (self.values + shrinkage) @ self.cross / self.spread
        # The mean error is shrunk as if `shrinkage` more pairs had shown no error.
        level = self.error_mean * (self.weight / (self.weight + shrinkage))
        return matrix, level - self.project(self.input_mean) @ matrix

    def project(self, inputs: Array) -> Array:
        """Inputs after the basis."""
        return inputs if self.basis is None else inputs @ self.basis


def solve_neighborhood(
    data: Errors, members: Members, shrinkage: float, rank: int | None, seed: int
) -> tuple[Array | None, Array, Array]:
    """The basis, the matrix and the offset of one correction."""
    ridge = LocalRidge(data, members, rank, seed)
    return ridge.basis, *ridge.solve(shrinkage)


def try_neighborhood(
    data: Errors, members: Members, asked: Array, rank: int | None, seed: int
) -> Array:
    """For each of the `SHRINKAGES`, the correction of the rows ``asked``."""
    ridge = LocalRidge(data, members, rank, seed)
    inputs = ridge.project(data.inputs[asked])
    return np.stack([inputs @ matrix + offset for matrix, offset in map(ridge.solve, SHRINKAGES)])


def solve_corrections(
    problem: Problem, data: Errors, shrinkage: float, normalized_input: bool
) -> Corrections:
    """Each neighbourhood's correction, from all of its pairs."""
    corrections = problem.blank(data.errors.shape[1], problem.rank, normalized_input)
    shared = problem.workers.share(data)
    tasks = [
        (shared, members, shrinkage, problem.rank, draw_seed(problem.rng))
        for members in problem.members.values()
    ]
    solutions = problem.workers.map(solve_neighborhood, tasks)
    for anchor, (basis, matrix, offset) in zip(problem.members, solutions, strict=True):
        if corrections.bases is not None:
            corrections.bases[anchor, :, : len(matrix)] = basis
        corrections.matrices[anchor, : len(matrix)] = matrix
        corrections.offsets[anchor] = offset
    return corrections


def try_shrinkages(problem: Problem, data: Errors, held: Array) -> Array:
    """For each of the `SHRINKAGES`, what corrections from the other pairs add to the ``held``."""
    held_rows, shared = np.flatnonzero(held), problem.workers.share(data)
    tasks, askers = [], []
    for anchor, asking in problem.blend.take(held_rows).by_anchor():
        if anchor in problem.members and len((kept := problem.members[anchor].among(~held)).rows):
            asked = held_rows[asking.rows]
            tasks.append((shared, kept, asked, problem.rank, draw_seed(problem.rng)))
            askers.append(asking)
    changes = np.zeros((len(SHRINKAGES), len(held_rows), data.errors.shape[1]), data.errors.dtype)
    for asking, change in zip(askers, problem.workers.map(try_neighborhood, tasks), strict=True):
        changes[:, asking.rows] += asking.weights[:, np.newaxis] * change
    return changes
