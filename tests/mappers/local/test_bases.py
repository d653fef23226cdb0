"""Any mapper or regressor can be the base, through its public methods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skcrossmap import (
    LeastSquaresMapper,
    LocallyLinearMapper,
    MaxMarginMapper,
    OrthogonalMapper,
    RegressorMapper,
)
from skcrossmap.datasets import load_sample

TRAIN, TEST = slice(1600), slice(1600, None)


class Reversing(LeastSquaresMapper):
    """A subclass whose shared space is not that of its parent's matrices."""

    def transform(self, X):
        return np.asarray(super().transform(X))[:, ::-1]

    def transform_target(self, y):
        return np.asarray(super().transform_target(y))[:, ::-1]


BASES = {
    "regressor": Ridge(),
    "pipeline": make_pipeline(StandardScaler(), Ridge()),
    "search": GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
    "wrapped": RegressorMapper(Ridge(0.01)),
    "subclass": Reversing(),
    "rotation": OrthogonalMapper(),
}


@pytest.mark.parametrize("base", BASES.values(), ids=BASES)
def test_both_outputs_gain_with_any_base(base, islands):
    X, y = islands[:2]
    mapper = LocallyLinearMapper(base, random_state=0).fit(X[TRAIN], y[TRAIN])
    assert mapper.local_maps_kept_ and mapper.score(X[TEST], y[TEST]) > 0.9
    before = r2_score(y[TEST], mapper.global_estimator_.predict(X[TEST]))
    assert r2_score(y[TEST], mapper.predict(X[TEST])) > max(0.97, before + 0.1)


@pytest.mark.parametrize("base", [Ridge(), BASES["pipeline"]], ids=["regressor", "pipeline"])
def test_a_regressor_can_fit_each_neighbourhood_alone(base, islands):
    X, y, centres, _ = islands
    mapper = LocallyLinearMapper(base, anchors=centres, shrinkage=0).fit(X[TRAIN], y[TRAIN])
    assert mapper.score(X[TEST], y[TEST]) > 0.95


def test_a_frozen_base_stays_as_it_is(islands):
    X, y = islands[:2]
    base = Ridge().fit(X[:200], y[:200])
    before = base.coef_.copy()
    mapper = LocallyLinearMapper(FrozenEstimator(base), random_state=0).fit(X[TRAIN], y[TRAIN])
    assert_array_equal(mapper.global_estimator_.coef_, before)
    assert mapper.score(X[TEST], y[TEST]) > 0.9


def test_predict_is_as_good_as_ridge_on_the_sample():
    en, de, train, test = load_sample()
    (X, y), (X_test, y_test) = train.vectors(en, de), test.vectors(en, de)
    mapper = LocallyLinearMapper(MaxMarginMapper(max_iter=5), random_state=0).fit(X, y)
    ridge = RidgeCV(np.geomspace(1, 1e5, 11)).fit(X, y)
    assert r2_score(y_test, mapper.predict(X_test)) > r2_score(y_test, ridge.predict(X_test)) - 0.01


def test_predict_source_is_the_global_maps_if_it_has_one(islands):
    X, y = islands[:2]
    mapper = LocallyLinearMapper(OrthogonalMapper(), shrinkage=1).fit(X, y)
    assert_array_equal(mapper.reversed().predict(y), mapper.global_estimator_.predict_source(y))
    assert hasattr(LocallyLinearMapper(), "predict_source")
    assert not hasattr(LocallyLinearMapper(Ridge()), "predict_source")


@pytest.mark.parametrize("loss", ["squared", "ranking"])
def test_a_weight_is_a_repeat(loss, islands):
    X, y, centres = islands[0][:400], islands[1][:400], islands[2]
    weights = np.random.default_rng(0).integers(4, size=400)
    mapper = LocallyLinearMapper(LeastSquaresMapper(0.1), anchors=centres, shrinkage=1, loss=loss)
    weighted = mapper.fit(X, y, weights).transform(X)
    repeated = mapper.fit(X.repeat(weights, axis=0), y.repeat(weights, axis=0)).transform(X)
    assert_allclose(weighted, repeated, atol=1e-4)
    assert np.abs(weighted - mapper.fit(X, y).transform(X)).max() > 0.01


def test_zero_rows_stay_zero(islands):
    X, y = islands[0].copy(), islands[1]
    X[::50] = 0
    mapper = LocallyLinearMapper(LeastSquaresMapper(), random_state=0).fit(X, y)
    assert mapper.local_maps_kept_
    assert not mapper.transform(X)[::50].any() and not mapper.predict(X)[::50].any()
