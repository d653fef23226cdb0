import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skcrossmap import (
    BaseMapper,
    LocallyLinearMapper,
    MaxMarginMapper,
    MultiStepMapper,
    OrthogonalMapper,
    RegressorMapper,
    SelfLearningMapper,
    Translator,
)
from skcrossmap.datasets import load_sample
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.io import load_mapper, save_mapper


class PlainMapper(BaseMapper):
    """A user's mapper, which takes neither weights nor spaces."""

    def fit(self, X, y):
        pairs = self.validate_pairs(X, y)
        self.matrix_ = np.linalg.lstsq(pairs.X, pairs.y)[0]
        return self

    def transform(self, X):
        return self.validate_source(X) @ self.matrix_


class NegatedMapper(OrthogonalMapper):
    def transform(self, X):
        return -super().transform(X)

    def transform_target(self, y):
        return -super().transform_target(y)


BASES = [
    MaxMarginMapper(max_iter=20),
    LocallyLinearMapper(OrthogonalMapper()),
    Ridge(),
    RegressorMapper(Ridge()),
    make_pipeline(StandardScaler(), Ridge()),
    PlainMapper(),
    NegatedMapper(),
]


@pytest.fixture
def mapper():
    return SelfLearningMapper(OrthogonalMapper(), random_state=0)


@pytest.mark.parametrize("base", BASES, ids=lambda base: type(base).__name__)
def test_a_few_seeds_grow_into_the_planted_pairs(shuffled, base):
    X, y, space, order = shuffled(800, 20, 24, noise=0.1)
    mapper = SelfLearningMapper(base, random_state=0)
    mapper.fit(X[:12], y[:12], source_space=X, target_space=space)
    assert mapper.aligned_ and mapper.score(X, y) > 0.98
    sources, targets = mapper.induced_pairs_.T
    assert len(sources) > 750 and np.mean(order[targets] == sources) > 0.99
    assert (np.diff(mapper.induced_scores_) <= 0).all() and not len(mapper.rejected_pairs_)
    assert mapper.history_[0]["changed"] == 1 and mapper.history_[-1]["changed"] <= mapper.tol
    if hasattr(base, "transform_target"):
        assert_allclose(mapper.transform(X), mapper.estimator_.transform(X), atol=1e-5)


def test_thirty_seeds_align_real_words():
    en, de, train, test = load_sample()
    X, y = (rows[::80] for rows in train.vectors(en, de))
    mapper = SelfLearningMapper(MultiStepMapper(), random_state=0)
    mapper.fit(X, y, source_space=en, target_space=de)
    assert Translator(mapper, en, de).evaluate(test).precision_at[1] > 0.7


def test_without_spaces_it_is_its_base_and_claims_no_alignment(shuffled, tmp_path):
    X, y, _, _ = shuffled(200, noise=0.3)
    base = MaxMarginMapper(max_iter=5, random_state=3)
    mapper = SelfLearningMapper(base).fit(X, y)
    assert_array_equal(mapper.transform(X), base.fit(X, y).transform(X))
    assert mapper.induced_pairs_.shape == (0, 2) and mapper.aligned_ is None
    save_mapper(mapper, tmp_path / "map.npz")
    assert load_mapper(tmp_path / "map.npz").aligned_ is None


@pytest.mark.parametrize("name", ["source_space", "target_space"])
def test_one_space_is_refused(shuffled, mapper, name):
    X, _, _, _ = shuffled(100)
    with pytest.raises(ValueError, match=f"only {name} was given"):
        mapper.fit(X[:50], X[:50], **{name: X})


@pytest.mark.parametrize("row", [0, -1])
def test_nan_in_a_space_is_named(shuffled, mapper, row):
    X, y, _, _ = shuffled(100)
    y[row] = np.nan
    with pytest.raises(ValueError, match="target_space contains NaN"):
        mapper.fit_unpaired(X, y)


def test_mostly_wrong_seeds_are_dropped_with_a_warning(shuffled, mapper):
    X, y, space, _ = shuffled(1200, 30, noise=0.1)
    assert mapper.fit(X[:360], y[:360], source_space=X, target_space=space).seeds_kept_
    seeds = np.vstack([y[:120], np.roll(y[120:360], 1, axis=0)])
    with pytest.warns(CrossMapWarning, match=r"confirms only \d+% .* leaves all the seeds out"):
        mapper.fit(X[:360], seeds, source_space=X, target_space=space)
    assert not mapper.seeds_kept_ and mapper.score(X, y) > 0.99


def test_a_weight_counts_as_repeats_and_their_scale_does_not_matter(shuffled, mapper):
    X, y, space, _ = shuffled(400, 16, noise=0.3)
    counts, spaces = np.arange(80) % 4, {"source_space": X, "target_space": space}
    rows = np.repeat(np.arange(80), counts)
    repeated = mapper.fit(X[rows], y[rows], **spaces).transform(X)
    for weights in counts, counts / 1000:
        weighted = mapper.fit(X[:80], y[:80], weights, **spaces).transform(X)
        assert_allclose(weighted, repeated, atol=1e-5)
    assert not np.allclose(mapper.fit(X[:80], y[:80], counts > 0, **spaces).transform(X), repeated)


def test_repeats_and_near_repeats_of_the_seeds_do_no_harm(shuffled, mapper):
    X, y, space, _ = shuffled(600, 30, noise=0.2)
    rows, spaces = np.tile(np.arange(20), 50), {"source_space": X, "target_space": space}
    once = mapper.fit(X[:20], y[:20], **spaces).transform(X)
    assert_array_equal(mapper.fit(X[rows], y[rows], **spaces).transform(X), once)
    jitter = 1 + 1e-3 * np.random.default_rng(0).standard_normal((2, 1000, 30))
    mapper.fit(X[rows] * jitter[0], y[rows] * jitter[1], **spaces)
    assert mapper.aligned_ and mapper.score(X, y) > 0.98


def test_it_offers_what_its_base_offers(shuffled, mapper):
    X, y, space, _ = shuffled(300, 8, noise=0.05)
    base = mapper.fit(X[:30], y[:30], source_space=X, target_space=space).estimator_
    matrix, offset = mapper.to_affine()
    assert_allclose(X @ matrix + offset, mapper.predict(X), atol=1e-4)
    assert_array_equal(mapper.inverse_transform(y), base.inverse_transform(y))
    assert_array_equal(mapper.reversed().predict(y), base.predict_source(y))
    for method in "to_affine", "inverse_transform", "predict_source":
        assert hasattr(SelfLearningMapper(), method)
        assert not hasattr(SelfLearningMapper(Ridge()), method)


@pytest.mark.parametrize(
    "setting",
    [{"max_words": 0}, {"tol": 2}, {"max_attempts": 1.5}, {"estimator": StandardScaler()}],
    ids=str,
)
def test_parameters_are_checked_first(shuffled, setting):
    X, y, _, _ = shuffled(100)
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        SelfLearningMapper(**setting).fit_unpaired(X, y)
