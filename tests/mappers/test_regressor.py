"""`RegressorMapper` around regressors and Pipelines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from skcrossmap import LeastSquaresMapper, RegressorMapper
from skcrossmap.datasets import load_sample, make_spaces

SPACES = make_spaces(200, 6, 5, kind="linear", noise=0.2, random_state=0)
X, y = SPACES.source.vectors.astype(float), SPACES.target.vectors.astype(float)
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, 200)


def test_around_ridge_it_is_the_least_squares_mapper():
    ours = RegressorMapper(Ridge(2)).fit(X, y, WEIGHTS)
    closed_form = LeastSquaresMapper(2).fit(X, y, WEIGHTS)
    assert_allclose(ours.transform(X), closed_form.transform(X))
    assert_allclose(ours.transform_target(y), closed_form.transform_target(y))


def test_without_normalising_it_is_the_regressor():
    mapper = RegressorMapper(Ridge(), normalize=None).fit(X, y)
    assert_allclose(mapper.predict(X), Ridge().fit(X, y).predict(X))


def test_a_frozen_regressor_sees_the_vectors_that_it_was_fitted_on():
    ridge = Ridge().fit(X[:50], y[:50])
    assert_allclose(RegressorMapper(FrozenEstimator(ridge)).fit(X, y).predict(X), ridge.predict(X))


def test_predict_is_as_close_as_the_regressor_alone_on_real_words():
    en, de, train, test = load_sample()
    (X, y), (X_test, y_test) = train.vectors(en, de), test.vectors(en, de)
    ridge = RidgeCV(np.geomspace(0.1, 1e4, 11))
    ours = r2_score(y_test, RegressorMapper(ridge).fit(X, y).predict(X_test))
    assert ours > ridge.fit(X, y).score(X_test, y_test) - 0.01


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_last_step_of_a_pipeline(routing):
    with config_context(enable_metadata_routing=routing):
        ridge = Ridge().set_fit_request(sample_weight=True) if routing else Ridge()
        mapper = RegressorMapper(make_pipeline(PCA(), ridge)).fit(X, y, WEIGHTS)
    assert_allclose(mapper.transform(X), RegressorMapper(Ridge()).fit(X, y, WEIGHTS).transform(X))


def test_what_cannot_be_used_is_named():
    with pytest.raises(ValueError, match="KNeighborsRegressor takes no sample_weight"):
        RegressorMapper(KNeighborsRegressor()).fit(X, y, WEIGHTS)
    for estimator in KMeans(), PCA(), Ridge:
        with pytest.raises(TypeError, match="Expected a mapper"):
            RegressorMapper(estimator).fit(X, y)
