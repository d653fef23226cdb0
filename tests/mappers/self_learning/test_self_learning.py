import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skcrossmap import (
    LocallyLinearMapper,
    MaxMarginMapper,
    MultiStepMapper,
    OrthogonalMapper,
    SelfLearningMapper,
    Translator,
)
from skcrossmap._utils.rows import unit
from skcrossmap.datasets import load_sample, make_spaces
from skcrossmap.exceptions import AlignmentWarning
from skcrossmap.io import load_mapper, save_mapper
from skcrossmap.mappers.self_learning._induction import match


def shuffled(*shape, **settings):
    """Paired rows, and a target space whose order tells nothing."""
    spaces = make_spaces(*shape, random_state=0, **settings)
    X, y = spaces.source.vectors, spaces.target.vectors
    order = np.random.default_rng(0).permutation(len(y))
    return X, y, y[order], order


def test_matches_are_the_mutual_csls_neighbours():
    rng = np.random.default_rng(0)
    source, target = unit(rng.standard_normal((60, 30))), unit(rng.standard_normal((70, 30)))
    cosines = source @ target.T
    csls = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None]
    csls -= np.sort(cosines, 0)[-10:].mean(0)
    mutual = (csls == csls.max(0)) & (csls == csls.max(1)[:, None])
    found = match(source, target)
    assert mutual[found.sources, found.targets].all()
    assert_allclose(found.scores, np.sort(csls[mutual])[::-1])


@pytest.mark.parametrize(
    "base", [MaxMarginMapper(max_iter=20), LocallyLinearMapper(OrthogonalMapper())], ids=str
)
def test_a_few_seeds_grow_into_the_planted_pairs(base):
    X, y, space, order = shuffled(800, 20, 24, noise=0.1)
    mapper = SelfLearningMapper(base, random_state=0)
    mapper.fit(X[:12], y[:12], source_space=X, target_space=space)
    assert mapper.aligned_ and mapper.score(X, y) > 0.98
    sources, targets = mapper.induced_pairs_.T
    assert len(sources) > 750 and np.mean(order[targets] == sources) > 0.99
    assert (np.diff(mapper.induced_scores_) <= 0).all()
    assert mapper.history_[0]["changed"] == 1 and mapper.history_[-1]["changed"] <= mapper.tol


def test_max_words_bounds_the_search():
    X, y, _, _ = shuffled(800, noise=0.1)
    mapper = SelfLearningMapper(OrthogonalMapper(), max_words=300, random_state=0)
    assert mapper.fit(X[-20:], y[-20:], source_space=X, target_space=y).induced_pairs_.max() == 299


def test_without_spaces_it_is_its_base():
    X, y, _, _ = shuffled(200, noise=0.3)
    base = MaxMarginMapper(max_iter=5, random_state=3)
    mapper = SelfLearningMapper(base).fit(X, y)
    assert_array_equal(mapper.transform(X), base.fit(X, y).transform(X))
    assert mapper.induced_pairs_.shape == (0, 2)


def test_no_seeds_on_planted_spaces(tmp_path):
    X, y, space, _ = shuffled(600, noise=0.05)
    mapper = SelfLearningMapper(OrthogonalMapper(), random_state=0).fit_unpaired(X, space)
    save_mapper(mapper, tmp_path / "map.npz")
    assert mapper.aligned_ and load_mapper(tmp_path / "map.npz").score(X, y) > 0.99


def test_thirty_seeds_align_real_words():
    en, de, train, test = load_sample()
    X, y = (rows[::80] for rows in train.vectors(en, de))
    mapper = SelfLearningMapper(MultiStepMapper(), random_state=0)
    mapper.fit(X, y, source_space=en, target_space=de)
    assert Translator(mapper, en, de).evaluate(test).precision_at[1] > 0.7


@pytest.mark.parametrize("n_seeds", [0, 40])
@pytest.mark.parametrize("shape", ["gaussian", "clustered"])
def test_unrelated_spaces_are_a_failure(shape, n_seeds):
    if shape == "gaussian":
        X, y = np.random.default_rng(0).standard_normal((2, 400, 20))
    else:
        X, y = (make_spaces(400, random_state=seed).source.vectors for seed in (1, 2))
    mapper = SelfLearningMapper(OrthogonalMapper(), max_attempts=3, random_state=0)
    with pytest.warns(AlignmentWarning, match="3 attempts found no alignment") as caught:
        if n_seeds:
            mapper.fit(X[:n_seeds], y[:n_seeds], source_space=X, target_space=y)
        else:
            mapper.fit_unpaired(X, y)
    assert not mapper.aligned_ and caught[0].filename == __file__
    assert {step["attempt"] for step in mapper.history_} == {0, 1, 2}
    assert bool(len(mapper.induced_pairs_)) != bool(n_seeds)


def test_held_out_seeds_vouch_for_a_noisy_alignment():
    X, y, space, _ = shuffled(1000, 8, noise=0.35)
    mapper = SelfLearningMapper(OrthogonalMapper(), random_state=0)
    mapper.fit(X[:150], y[:150], source_space=X, target_space=space)
    assert mapper.aligned_ and mapper.agreement_ < 0.07


def test_spaces_too_small_to_check_are_not_passed_off_as_aligned():
    X, _, space, _ = shuffled(30, 4)
    with pytest.warns(AlignmentWarning, match="too few words"):
        SelfLearningMapper(OrthogonalMapper(), max_attempts=1).fit_unpaired(X, space)


def test_nan_in_a_space_is_named():
    X, y, _, _ = shuffled(100)
    with pytest.raises(ValueError, match="target_space contains NaN"):
        SelfLearningMapper().fit_unpaired(X, np.vstack([y, y[:1] * np.nan]))


@pytest.mark.parametrize("n_wrong", [0, 240])
def test_seeds_that_are_mostly_wrong_only_start_the_search(n_wrong):
    X, y, space, _ = shuffled(1200, 30, noise=0.1)
    seeds = np.vstack([y[:120], np.roll(y[120 : 120 + n_wrong], 1, axis=0)])
    mapper = SelfLearningMapper(OrthogonalMapper(), random_state=0)
    mapper.fit(X[: len(seeds)], seeds, source_space=X, target_space=space)
    assert mapper.seeds_kept_ == (not n_wrong) and mapper.score(X, y) > 0.99
