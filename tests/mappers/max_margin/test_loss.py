import numpy as np
import pytest
from numpy.testing import assert_allclose

from skcrossmap._utils.rows import unit
from skcrossmap.mappers.max_margin._loss import LOSSES, Objective, hinge


def small_loss(loss, weights=None):
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal((n, 4)) for n in (6, 6, 9)]
    chosen = rng.integers(9, size=(6, 3))

    def choose(queries, pool, right):
        scores = np.take_along_axis(queries @ pool.T, chosen, 1)
        scores[0, 0] = -np.inf
        return chosen, scores

    objective = Objective(loss, 0.4, 0.1, 3, "hard", 0, 0)
    return arrays, chosen, lambda: hinge(*arrays, choose, objective, weights)


@pytest.mark.parametrize("loss", LOSSES)
def test_gradients_equal_finite_differences(loss):
    arrays, _, evaluate = small_loss(loss, weights=np.linspace(0.5, 1.5, 6))
    found = evaluate()
    pool = np.zeros_like(arrays[2])
    pool[found.used] = found.pool
    for array, gradient in zip(arrays, (found.queries, found.answers, pool), strict=True):
        numeric = np.zeros_like(array)
        for place in np.ndindex(array.shape):
            for sign in 1, -1:
                array[place] += sign * 1e-6
                numeric[place] += sign * evaluate().loss / 2e-6
                array[place] -= sign * 1e-6
        assert np.abs(numeric).max() > 1e-3
        assert_allclose(gradient, numeric, atol=1e-7)


@pytest.mark.parametrize("loss", ["squared", "cosine"])
def test_the_loss_is_the_hinge_of_its_distance(loss):
    arrays, chosen, evaluate = small_loss(loss)
    queries, answers, pool = arrays if loss == "squared" else (unit(a) / 2**0.5 for a in arrays)
    right = np.sum((queries - answers) ** 2, axis=1)[:, None]
    terms = np.maximum(0.4 + right - np.sum((queries[:, None] - pool[chosen]) ** 2, axis=2), 0)
    terms[0, 0] = 0
    assert evaluate().loss == pytest.approx(terms.mean())
