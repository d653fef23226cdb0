"""No success is reported on unrelated spaces, and no failure on related ones."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skcrossmap import OrthogonalMapper, SelfLearningMapper
from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import AlignmentWarning


def groups(rng, n_groups, size, width, spread):
    centers = np.repeat(rng.standard_normal((n_groups, width)), size, axis=0)
    return centers + spread * rng.standard_normal(centers.shape)


UNRELATED = {
    "gaussian": lambda rng: rng.standard_normal((400, 20)),
    "clustered": lambda rng: make_spaces(400, random_state=int(rng.integers(99))).source.vectors,
    "tight groups": lambda rng: groups(rng, 300, 5, 64, 0.02),
    "loose groups": lambda rng: groups(rng, 100, 5, 64, 0.5),
    "copies": lambda rng: groups(rng, 100, 5, 32, 0),
    "two dimensions": lambda rng: rng.standard_normal((400, 2)),
    "four dimensions": lambda rng: groups(rng, 20, 20, 4, 0.2),
}


def fit(mapper, X, y, n_seeds):
    if n_seeds == 0:
        return mapper.fit_unpaired(X, y)
    return mapper.fit(X[:n_seeds], y[:n_seeds], source_space=X, target_space=y)


@pytest.mark.filterwarnings("ignore:.*too few to fix")
@pytest.mark.parametrize("n_seeds", [0, 100, None], ids=["no seeds", "some seeds", "all seeds"])
@pytest.mark.parametrize("make", UNRELATED.values(), ids=UNRELATED)
def test_unrelated_spaces_are_a_failure(make, n_seeds):
    rng = np.random.default_rng(0)
    mapper = SelfLearningMapper(OrthogonalMapper(), max_attempts=1, random_state=0)
    with pytest.warns(AlignmentWarning, match="1 attempt found no alignment"):
        fit(mapper, make(rng), make(rng), n_seeds)
    assert mapper.aligned_ is False


@pytest.mark.parametrize("n_seeds", [0, 40])
def test_a_failure_tries_again_and_keeps_its_best_attempt(n_seeds):
    X, y = np.random.default_rng(0).standard_normal((2, 400, 20))
    mapper = SelfLearningMapper(OrthogonalMapper(), max_attempts=3, random_state=0)
    with pytest.warns(AlignmentWarning, match="3 attempts found no alignment") as caught:
        fit(mapper, X, y, n_seeds)
    assert not mapper.aligned_ and caught[0].filename == __file__
    assert mapper.agreement_ < mapper.agreement_needed_
    assert {step["attempt"] for step in mapper.history_} == {0, 1, 2}
    assert len(mapper.rejected_pairs_) > 100
    if n_seeds:
        alone = OrthogonalMapper().fit(X[:n_seeds], y[:n_seeds], source_space=X, target_space=y)
        assert_array_equal(mapper.transform(X), alone.transform(X))
        assert len(mapper.induced_pairs_) == 0
    else:
        assert_array_equal(mapper.induced_pairs_, mapper.rejected_pairs_)


def test_the_agreement_needed_follows_the_data():
    rng, needed = np.random.default_rng(0), {}
    for name in "gaussian", "copies":
        X = UNRELATED[name](rng)
        mapper = fit(SelfLearningMapper(OrthogonalMapper(), random_state=0), X, -X, 100)
        assert mapper.agreement_ >= mapper.agreement_needed_
        needed[name] = mapper.agreement_needed_
    assert needed["copies"] > needed["gaussian"]


def test_seeds_that_cover_every_word_can_pass(shuffled):
    X, y, _, _ = shuffled(400, 20, noise=0.1)
    mapper = fit(SelfLearningMapper(OrthogonalMapper(), random_state=0), X, y, None)
    assert mapper.aligned_ and mapper.agreement_ >= mapper.agreement_needed_


def test_held_out_seeds_vouch_for_a_noisy_alignment(shuffled):
    X, y, space, _ = shuffled(1000, 8, noise=0.35)
    mapper = SelfLearningMapper(OrthogonalMapper(), random_state=0)
    mapper.fit(X[:150], y[:150], source_space=X, target_space=space)
    assert mapper.aligned_ and mapper.agreement_ < mapper.agreement_needed_


def test_spaces_too_small_to_check_are_not_passed_off_as_aligned(shuffled):
    X, _, space, _ = shuffled(30, 4)
    with pytest.warns(AlignmentWarning, match="too few words"):
        SelfLearningMapper(OrthogonalMapper(), max_attempts=1).fit_unpaired(X, space)
