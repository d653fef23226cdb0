from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

from skcrossmap import (
    CCAMapper,
    Embeddings,
    LeastSquaresMapper,
    LocallyLinearMapper,
    MaxMarginMapper,
    MultiStepMapper,
    OrthogonalMapper,
)
from skcrossmap._utils.rows import unit
from skcrossmap.datasets import make_spaces
from skcrossmap.io import load_mapper, save_mapper

CLOSED_FORMS = [LeastSquaresMapper(), OrthogonalMapper(), CCAMapper(), MultiStepMapper()]
ONE_BASE_A_LOSS = [MaxMarginMapper(max_iter=6), CCAMapper()]
TRAIN, TEST = slice(1600), slice(1600, None)
EXACT = LeastSquaresMapper(alpha=0, normalize=None)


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
        LocallyLinearMapper(base, shrinkage=value, random_state=0).fit(*islands[:2])
        for value in (1, 1e7)
    )
    assert np.abs(tight.corrections_).max() < 0.01 * np.abs(loose.corrections_).max()


@pytest.mark.parametrize(
    ("base", "noise"), [(MaxMarginMapper(max_iter=20), 0.05), (LeastSquaresMapper(), 0.7)], ids=str
)
@pytest.mark.parametrize("jitter", [None, 0, 1e-3], ids=["once", "repeats", "near repeats"])
def test_on_a_linear_map_it_keeps_the_global_one_and_says_so(base, noise, jitter):
    spaces = make_spaces(500, kind="linear", noise=noise, random_state=0)
    X, y = spaces.source.vectors, spaces.target.vectors
    if jitter is not None:
        shifts = jitter * np.random.default_rng(0).standard_normal((2, 1500, 20))
        X, y = np.tile(X, (3, 1)) + shifts[0], np.tile(y, (3, 1)) + shifts[1]
    mapper = LocallyLinearMapper(base, random_state=0).fit(X, y)
    assert not mapper.local_maps_kept_ and len(mapper.anchors_) == 5
    assert not mapper.corrections_.any()
    assert_array_equal(mapper.transform(X), mapper.global_estimator_.transform(X))
    assert_array_equal(mapper.predict(X), mapper.global_estimator_.predict(X))


def test_the_ranking_loss_gains_over_a_max_margin_map():
    spaces = make_spaces(5000, 24, kind="piecewise", departure=1, noise=0.8, random_state=0)
    X, y = spaces.source.vectors, spaces.target.vectors
    mapper = LocallyLinearMapper(MaxMarginMapper(max_iter=20), loss="ranking", random_state=0)
    mapper.fit(X[:4000], y[:4000])
    before = mapper.global_estimator_.score(X[4000:], y[4000:])
    assert mapper.local_maps_kept_ and mapper.score(X[4000:], y[4000:]) > before + 0.05


@pytest.mark.parametrize("loss", ["squared", "ranking"])
def test_wide_corrections_have_low_rank_and_are_saved_so(loss, islands, tmp_path):
    lift = np.linalg.qr(np.random.default_rng(0).standard_normal((520, 16)))[0].T
    X, y = (islands[0] @ lift).astype(np.float32), islands[1].astype(np.float32)
    mapper = LocallyLinearMapper(LeastSquaresMapper(), anchors=8, shrinkage=0.1, loss=loss)
    mapper.set_params(random_state=0).fit(X[TRAIN], y[TRAIN])
    assert mapper.score(X[TEST], y[TEST]) > mapper.global_estimator_.score(X[TEST], y[TEST]) + 0.1
    save_mapper(mapper, tmp_path / "map.npz")
    loaded = load_mapper(tmp_path / "map.npz")
    assert loaded.source_corrections_.bases.shape == (8, 520, 64)
    assert loaded.corrections_.shape == (8, 520, 16)
    assert_array_equal(loaded.transform(X), mapper.transform(X))
    assert_array_equal(loaded.predict(X), mapper.predict(X))


@pytest.mark.parametrize("loss", ["squared", "ranking"])
@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_the_units_do_not_matter(loss, scale, islands):
    X, y, centres = (rows.astype(np.float32) for rows in islands[:3])
    mapper = LocallyLinearMapper(EXACT, anchors=centres, shrinkage=1, loss=loss)
    expected = mapper.fit(X[:400], y[:400]).transform(X)
    scaled = mapper.fit(scale * X[:400], scale * y[:400]).transform(scale * X)
    assert_allclose(scaled / scale, expected, atol=0.02)


@pytest.mark.parametrize("name", ["one_sided", "two_sided"])
def test_corrections_saved_in_format_1_keep_their_numbers(name, tmp_path):
    """The files were written by the last release of that format, and are never rewritten."""
    folder = Path(__file__).with_name("format_1")
    old = load_mapper(folder / f"{name}.npz")
    save_mapper(old, tmp_path / "again.npz")
    with np.load(folder / f"{name}.expected.npz") as saved:
        for mapper in old, load_mapper(tmp_path / "again.npz"):
            assert mapper.local_maps_kept_
            for method, side in ("transform", "X"), ("transform_target", "y"), ("predict", "X"):
                assert_allclose(getattr(mapper, method)(saved[side]), saved[method], atol=1e-5)


def test_nested_parameters_are_searchable(islands):
    search = GridSearchCV(
        LocallyLinearMapper(LeastSquaresMapper(), random_state=0),
        {"estimator__alpha": [1e6, 0.01]},
        cv=2,
    )
    assert search.fit(*islands[:2]).best_estimator_.global_estimator_.alpha_ == 0.01


def corrections(islands, base, n_jobs):
    mapper = LocallyLinearMapper(base, anchors=4, n_jobs=n_jobs, random_state=0)
    if isinstance(base, MaxMarginMapper):
        mapper.set_params(loss="ranking", n_rounds=3)
    space = np.vstack([islands[1], np.random.default_rng(0).standard_normal((15_000, 16))])
    found = mapper.fit(*islands[:2], target_space=space).corrections_
    assert found.any()
    return found


@pytest.fixture(scope="module")
def serial_results(islands):
    """For a base of each loss, the corrections of one worker."""
    return {base: corrections(islands, base, 1) for base in ONE_BASE_A_LOSS}


@pytest.mark.parametrize("base", ONE_BASE_A_LOSS, ids=str)
def test_every_back_end_gives_one_result(base, islands, serial_results):
    expected = serial_results[base]
    assert_array_equal(corrections(islands, base, None), expected)
    for backend in "loky", "threading":
        with parallel_config(backend=backend):
            assert_array_equal(corrections(islands, base, 2), expected)


@pytest.mark.parametrize("n_workers", [1, 2])
def test_dask_gives_that_result(n_workers, islands, serial_results):
    """With one thread in all, joblib runs the tasks itself and would not resolve Dask's futures."""
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=n_workers, **settings) as cluster, Client(cluster) as client:
        with parallel_config(backend="dask"):
            for base, expected in serial_results.items():
                assert_array_equal(corrections(islands, base, None), expected)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert n_workers == 1 or all(done.values())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 0.5, "neighborhood_size": 9}, "not both"),
        ({"anchors": np.ones((2, 3))}, "anchors have 3 dimensions"),
        ({"anchors": 0}, "anchors"),
        ({"estimator": CCAMapper(), "n_rounds": 2}, "n_rounds .* does not use"),
        ({"shrinkage": 0, "loss": "ranking"}, "loss must be 'auto'"),
        ({"estimator": FrozenEstimator(CCAMapper()), "shrinkage": 0}, "cannot be frozen"),
    ],
)
def test_a_bad_parameter_is_named(settings, message, islands):
    with pytest.raises(ValueError, match=message):
        LocallyLinearMapper(**settings).fit(*islands[:2])


@pytest.mark.parametrize(
    "container", [lambda rows: pd.Series(list(rows)), lambda rows: Embeddings(list("abcd"), rows)]
)
def test_anchors_may_come_in_any_container_of_vectors(container, islands, tmp_path):
    X, y, centres, _ = islands
    mapper = LocallyLinearMapper(EXACT, anchors=container(centres), shrinkage=0).fit(X, y)
    assert_allclose(mapper.anchors_, unit(centres))
    save_mapper(mapper, tmp_path / "map.npz")
    assert_array_equal(load_mapper(tmp_path / "map.npz").anchors, centres)
