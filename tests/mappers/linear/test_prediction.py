"""``predict`` of a linear mapper is a least-squares estimate of the raw target, on real words."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score

from skcrossmap import (
    CCAMapper,
    LeastSquaresMapper,
    MaxMarginMapper,
    MultiStepMapper,
    OrthogonalMapper,
)
from skcrossmap.datasets import load_sample
from skcrossmap.search import Index

CLOSED_FORMS = [OrthogonalMapper(), LeastSquaresMapper(), CCAMapper(), MultiStepMapper()]
EN, DE, TRAIN, TEST = load_sample()
X, y = TRAIN.vectors(EN, DE)
X_TEST, Y_TEST = TEST.vectors(EN, DE)


@pytest.fixture(scope="module")
def ridge_r2():
    return RidgeCV(np.geomspace(1, 1e5, 20)).fit(X, y).score(X_TEST, Y_TEST)


@pytest.mark.parametrize(
    "mapper", [*CLOSED_FORMS, MaxMarginMapper(max_iter=5, random_state=0)], ids=str
)
def test_it_is_as_close_as_a_tuned_ridge(mapper, ridge_r2):
    mapper.fit(X, y, source_space=EN, target_space=DE)
    assert r2_score(Y_TEST, mapper.predict(X_TEST)) > ridge_r2 - 0.01


@pytest.mark.parametrize("mapper", CLOSED_FORMS, ids=str)
def test_an_exact_rotation_is_recovered_with_its_lengths_both_ways(mapper):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((300, 300)))[0]
    source = EN.vectors
    target = (source @ rotation).astype(np.float32)
    estimate = mapper.fit(source[:2000], target[:2000]).predict(source[-200:])
    assert r2_score(target[-200:], estimate) > 0.999
    assert r2_score(source[-200:], mapper.reversed().predict(target[-200:])) > 0.999
    for metric in "dot", "euclidean":
        index = Index(target, metric=metric)
        assert np.mean(index.search(estimate, 10)[0] == index.search(target[-200:], 10)[0]) > 0.98


def test_the_way_back_does_not_blow_up_the_noise():
    estimate = LeastSquaresMapper().fit(X, y).predict_source(Y_TEST)
    assert r2_score(X_TEST, estimate) > 0.2


def test_a_map_that_drops_components_predicts_from_the_rest():
    matrix, _ = CCAMapper(20).fit(X, y).to_affine()
    assert np.linalg.matrix_rank(matrix, rtol=1e-5) == 20


def test_a_given_penalty_is_scaled_to_the_raw_lengths():
    source, target = X.astype(float), y.astype(float)
    ridge = Ridge(5 * np.mean(np.sum(source**2, axis=1))).fit(source, target)
    ours = LeastSquaresMapper(5).fit(source, target)
    assert_allclose(ours.predict(source), ridge.predict(source), atol=1e-8)


def test_a_rotation_that_lost_no_length_stays_a_scaled_rotation():
    matrix, _ = OrthogonalMapper("center").fit(X, y).to_affine()
    values = np.linalg.svd(matrix, compute_uv=False)
    assert_allclose(values, values[0], rtol=1e-4)
