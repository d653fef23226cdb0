import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from skcrossmap import (
    CCAMapper,
    LeastSquaresMapper,
    LocallyLinearMapper,
    MaxMarginMapper,
    MultiStepMapper,
    OrthogonalMapper,
)
from skcrossmap._utils.rows import unit
from skcrossmap.datasets import make_spaces

CLOSED_FORMS = [LeastSquaresMapper(), OrthogonalMapper(), CCAMapper(), MultiStepMapper()]
TRAIN, TEST = slice(1600), slice(1600, None)
EXACT = LeastSquaresMapper(alpha=0, normalize=None)


@pytest.fixture(scope="module")
def islands():
    """Four clusters, each with a rotation of its own."""
    rng = np.random.default_rng(0)
    centres, region = 6 * np.eye(4, 16), rng.integers(4, size=2000)
    maps = np.linalg.qr(rng.standard_normal((4, 16, 16)))[0]
    X = centres[region] + 0.7 * rng.standard_normal((2000, 16))
    return X, np.einsum("ij,ijk->ik", X, maps[region]), centres, maps


@pytest.mark.parametrize("base", [None, *CLOSED_FORMS], ids=str)
def test_a_piecewise_map_is_recovered_where_the_global_one_fails(base, islands):
    X, y = islands[:2]
    mapper = LocallyLinearMapper(base, random_state=0).fit(X[TRAIN], y[TRAIN])
    assert mapper.global_estimator_.score(X[TEST], y[TEST]) < 0.6
    assert mapper.score(X[TEST], y[TEST]) > 0.9


@pytest.mark.parametrize("base", [None, *CLOSED_FORMS], ids=str)
def test_a_linear_map_loses_nothing(base):
    spaces = make_spaces(1600, noise=0.5, random_state=0)
    X, y = spaces.source.vectors, spaces.target.vectors
    mapper = LocallyLinearMapper(base, random_state=0).fit(X[:600], y[:600])
    assert (
        mapper.score(X[600:], y[600:]) >= mapper.global_estimator_.score(X[600:], y[600:]) - 0.003
    )


@pytest.mark.parametrize("rule", [{}, {"threshold": 0.6}, {"neighborhood_size": 200}], ids=str)
def test_independent_maps_are_the_planted_ones(rule, islands):
    X, y, centres, maps = islands
    mapper = LocallyLinearMapper(EXACT, anchors=centres, shrinkage=0, n_blend=1, **rule).fit(X, y)
    assert_allclose(mapper.anchors_, unit(centres))
    assert_allclose(mapper.local_maps_, maps, atol=1e-6)
    cosines = unit(X) @ unit(centres).T
    sizes = (cosines >= 0.6).sum(axis=0) if rule else np.bincount(cosines.argmax(axis=1))
    assert_array_equal(mapper.neighborhood_sizes_, rule.get("neighborhood_size", sizes))


def test_independent_ranking_maps_land_in_one_space(islands):
    X, y, centres, _ = islands
    mapper = LocallyLinearMapper(
        MaxMarginMapper(max_iter=20), anchors=centres, shrinkage=0, random_state=0
    )
    assert mapper.fit(X[TRAIN], y[TRAIN]).score(X[TEST], y[TEST]) > 0.9


def test_transform_is_the_softmax_blend(islands):
    X, y = islands[:2]
    mapper = LocallyLinearMapper(EXACT, anchors=6, n_blend=6, temperature=0.5, shrinkage=1).fit(
        X, y
    )
    weights = np.exp(unit(X) @ mapper.anchors_.T / 0.5)
    local = X @ mapper.local_maps_ + mapper.offsets_[:, None]
    expected = np.einsum("na,anc->nc", weights / weights.sum(axis=1, keepdims=True), local)
    assert_allclose(
        mapper.transform(X), expected + mapper.global_estimator_.source_offset_, atol=1e-5
    )


@pytest.mark.parametrize("rule", [{}, {"threshold": 0.6}], ids=str)
def test_empty_neighbourhoods_and_far_vectors_take_the_global_map(rule, islands):
    X, y, centres, _ = islands
    anchors = np.vstack([centres, -centres.sum(axis=0)])
    mapper = LocallyLinearMapper(EXACT, anchors=anchors, shrinkage=1, **rule).fit(X, y)
    assert mapper.neighborhood_sizes_[-1] == 0 and not mapper.corrections_[-1].any()
    far = np.vstack([anchors[-1], np.eye(16)[8:], np.zeros(16)])
    assert_allclose(mapper.transform(far), mapper.global_estimator_.transform(far))
    assert_array_equal(mapper.transform_target(y), mapper.global_estimator_.transform_target(y))


@pytest.mark.parametrize("base", [MaxMarginMapper(max_iter=10), *CLOSED_FORMS], ids=str)
def test_shrinkage_pulls_toward_the_global_map(base, islands):
    loose, tight = (
        LocallyLinearMapper(base, shrinkage=value, n_rounds=1, random_state=0).fit(*islands[:2])
        for value in (1, 1e7)
    )
    assert np.abs(tight.corrections_).max() < 0.01 * np.abs(loose.corrections_).max()


def test_nested_parameters_are_searchable(islands):
    search = GridSearchCV(
        LocallyLinearMapper(LeastSquaresMapper(), random_state=0),
        {"estimator__alpha": [1e6, 0.01]},
        cv=2,
    )
    assert search.fit(*islands[:2]).best_estimator_.global_estimator_.alpha_ == 0.01


def corrections(islands, base, n_jobs):
    mapper = LocallyLinearMapper(base, anchors=4, n_rounds=2, n_jobs=n_jobs, random_state=0)
    space = np.vstack([islands[1], np.random.default_rng(0).standard_normal((15_000, 16))])
    found = mapper.fit(*islands[:2], target_space=space).corrections_
    assert found.any()
    return found


@pytest.mark.parametrize("base", [MaxMarginMapper(max_iter=6), CCAMapper()], ids=str)
def test_every_back_end_gives_one_result(base, islands):
    expected = corrections(islands, base, 1)
    assert_array_equal(corrections(islands, base, None), expected)
    for backend in "loky", "threading":
        with parallel_config(backend=backend):
            assert_array_equal(corrections(islands, base, 2), expected)


@pytest.mark.parametrize("n_workers", [1, 2])
def test_dask_gives_that_result(n_workers, islands):
    """With one thread in all, joblib runs the tasks itself and would not resolve Dask's futures."""
    bases = MaxMarginMapper(max_iter=6), CCAMapper()
    expected = [corrections(islands, base, 1) for base in bases]
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=n_workers, **settings) as cluster, Client(cluster) as client:
        with parallel_config(backend="dask"):
            assert_array_equal([corrections(islands, base, None) for base in bases], expected)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert n_workers == 1 or all(done.values())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 0.5, "neighborhood_size": 9}, "not both"),
        ({"anchors": np.ones((2, 3))}, "anchors have 3 dimensions"),
        ({"anchors": 0}, "anchors"),
    ],
)
def test_a_bad_parameter_is_named(settings, message, islands):
    with pytest.raises(ValueError, match=message):
        LocallyLinearMapper(**settings).fit(*islands[:2])
