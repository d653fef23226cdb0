"""Self-learning from no seeds at all."""

from skcrossmap import OrthogonalMapper, SelfLearningMapper
from skcrossmap.io import load_mapper, save_mapper


def test_profiles_align_spaces_with_little_noise(shuffled, tmp_path):
    X, y, space, _ = shuffled(600, noise=0.05)
    mapper = SelfLearningMapper(OrthogonalMapper(), random_state=0).fit_unpaired(X, space)
    save_mapper(mapper, tmp_path / "map.npz")
    assert mapper.aligned_ and load_mapper(tmp_path / "map.npz").score(X, y) > 0.99
    assert mapper.history_[-1]["attempt"] == 0


def test_annealing_succeeds_where_the_profiles_fail(shuffled):
    X, y, _, _ = shuffled(500, 30, noise=0.7)
    mapper = SelfLearningMapper(OrthogonalMapper(), random_state=0).fit_unpaired(X, y)
    assert mapper.history_[-1]["attempt"] > 0
    supervised = OrthogonalMapper().fit(X, y).score(X, y)
    assert mapper.aligned_ and mapper.score(X, y) > 0.95 * supervised
