import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skcrossmap._utils.hashing import fingerprints
from skcrossmap._utils.rows import unit
from skcrossmap.mappers.max_margin._loss import Objective
from skcrossmap.mappers.max_margin._negatives import Candidates, Negatives
from skcrossmap.search import Index, nearest


def negatives_for(X, y, space, n_negatives, kind="hard", loss="cosine"):
    objective = Objective(loss, 0.4, 0.1, n_negatives, kind, 0, 0)
    return Negatives(fingerprints(X), fingerprints(y), Candidates.of(space), objective)


@pytest.mark.parametrize("kind", ["hard", "random"])
def test_a_known_translation_its_copy_or_a_zero_row_is_never_a_negative(kind):
    rng = np.random.default_rng(0)
    space = unit(rng.standard_normal((12, 5)))
    space[2], space[3], space[4] = space[0], space[1], 0
    X, y = space[[0] * 50] + 0.01, space[[0, 1] * 25]
    draw = negatives_for(X, y, space, 12, kind).draw(np.arange(50), rng)
    chosen, scores = draw.choose(X, space[draw.pool], np.vecdot(X, y))
    assert set(draw.pool[chosen[np.isfinite(scores)]]) == set(range(5, 12))


def test_pools_come_to_hold_the_hardest_negative_of_a_large_space():
    rng = np.random.default_rng(0)
    space, X = unit(rng.standard_normal((20_000, 8))), unit(rng.standard_normal((40, 8)))
    negatives = negatives_for(X, -X, space, 10)
    for _ in range(250):
        draw = negatives.draw(np.arange(40), rng)
        negatives.remember(draw, draw.choose(X, space[draw.pool], -np.ones(40))[0])
    assert len(draw.pool) < len(space) / 4
    assert_array_equal(negatives.memory[negatives.memory_rows, 0], nearest(X, space)[0].ravel())


@pytest.mark.parametrize(("loss", "metric"), [("cosine", "cosine"), ("squared", "euclidean")])
def test_a_wide_search_remembers_the_hardest_wrong_rows(loss, metric):
    rng = np.random.default_rng(0)
    space = rng.standard_normal((3000, 8))
    negatives = negatives_for(space[:40], space[:40], space, 10, loss=loss)
    queries = space[negatives.first_pairs]
    negatives.search_widely(queries, space.__getitem__, 40 * 3000, rng)
    assert_array_equal(negatives.memory, Index(space, metric=metric).search(queries, 5)[0][:, 1:])
