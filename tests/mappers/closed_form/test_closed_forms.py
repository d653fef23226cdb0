"""The closed forms against planted maps, reference implementations and their own definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import orthogonal_procrustes, sqrtm
from sklearn import clone, config_context
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from skcrossmap import CCAMapper, LeastSquaresMapper, MultiStepMapper, OrthogonalMapper
from skcrossmap.datasets import load_sample, make_spaces
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.metrics import retrieval_scorer

CLOSED_FORMS = [OrthogonalMapper, LeastSquaresMapper, CCAMapper, MultiStepMapper]
STREAMABLE = [None, "unit", "center", ("unit", "center")]
every_form = pytest.mark.parametrize("form", CLOSED_FORMS)


def draw(n=200, widths=(6, 6), kind="linear", noise=0.5):
    spaces = make_spaces(n, *widths, kind=kind, noise=noise, random_state=0)
    return spaces.source.vectors.astype(float), spaces.target.vectors.astype(float), spaces.maps[0]


X, y, _ = draw()
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(X))


def normalised(rows, steps):
    for step in [steps] if isinstance(steps, str) else steps or ():
        rows = normalize(rows) if step == "unit" else rows - rows.mean(axis=0)
    return rows


def assert_same_map(first, second, atol=1e-8):
    assert_allclose(first.transform(X), second.transform(X), atol=atol)
    assert_allclose(first.transform_target(y), second.transform_target(y), atol=atol)
    assert_allclose(first.predict(X), second.predict(X), atol=atol)


@pytest.mark.parametrize(
    ("mapper", "kind", "widths"),
    [
        (OrthogonalMapper(None), "orthogonal", (6, 6)),
        (OrthogonalMapper(None), "orthogonal", (4, 7)),
        (LeastSquaresMapper(0, normalize=None), "linear", (7, 4)),
        (LeastSquaresMapper(normalize=None), "linear", (4, 7)),
        (CCAMapper(normalize=None), "linear", (6, 6)),
        (MultiStepMapper(normalize=None), "orthogonal", (6, 6)),
    ],
    ids=str,
)
def test_a_planted_map_is_recovered(mapper, kind, widths):
    X, y, planted = draw(widths=widths, kind=kind, noise=0)
    matrix, offset = mapper.fit(X, y).to_affine()
    assert_allclose(matrix, planted, atol=1e-4)
    assert_allclose(offset, 0, atol=1e-4)


@pytest.mark.parametrize("steps", [*STREAMABLE, ("center", "unit"), ("unit", "center", "unit")])
def test_orthogonal_is_scipys_procrustes(steps):
    source, target = normalised(X, steps), normalised(y, steps)
    mapper = OrthogonalMapper(steps).fit(X, y)
    assert_allclose(mapper.transform(X), source @ orthogonal_procrustes(source, target)[0])
    assert_allclose(mapper.transform_target(y), target)


def test_the_spaces_supply_the_means():
    source, target = (normalised(rows, ("unit", "center")) for rows in (X, y))
    mapper = OrthogonalMapper().fit(X[:30], y[:30], source_space=X, target_space=y)
    rotation = orthogonal_procrustes(source[:30], target[:30])[0]
    assert_allclose(mapper.transform(X), source @ rotation)


def test_free_directions_of_a_rotation_stay_where_they_are():
    with pytest.warns(CrossMapWarning, match="too few"):
        mapper = OrthogonalMapper(None).fit([[1, 0, 0, 0]], [[0, 1, 0, 0]])
    assert_allclose(mapper.source_map_ @ mapper.source_map_.T, np.eye(4), atol=1e-12)
    assert_allclose(mapper.source_map_[[0, 2, 3]], np.eye(4)[1:], atol=1e-12)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weights", [None, WEIGHTS / 3], ids=["plain", "weighted"])
@pytest.mark.parametrize("alpha", [0, 30])
def test_least_squares_is_ridge(alpha, weights, intercept):
    ours = LeastSquaresMapper(alpha, fit_intercept=intercept, normalize=None).fit(X, y, weights)
    theirs = Ridge(alpha, fit_intercept=intercept).fit(X, y, weights)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)


@pytest.mark.filterwarnings("ignore:4 distinct pairs")
@pytest.mark.parametrize("source", [X[:4], np.c_[X, X[:, :2], 0 * X[:, 0]]], ids=["few", "flat"])
def test_no_penalty_gives_the_minimum_norm(source):
    target = y[: len(source)]
    mapper = LeastSquaresMapper(0, fit_intercept=False, normalize=None).fit(source, target)
    assert_allclose(mapper.source_map_, np.linalg.pinv(source) @ target, atol=1e-8)


def test_the_automatic_penalty_is_as_good_as_ridge_cv():
    X, y, _ = draw(1000, (30, 30), noise=1)
    models = LeastSquaresMapper(normalize=None), RidgeCV(np.geomspace(1e-2, 1e4, 60)), Ridge(0)
    ours, theirs, plain = (
        np.mean((m.fit(X[:60], y[:60]).predict(X) - y)[60:] ** 2) for m in models
    )
    assert ours < 1.02 * theirs < 0.8 * plain


def test_cca_is_scikit_learns():
    X, y, _ = draw(widths=(6, 4), noise=1)
    ours = CCAMapper(3, alpha=0, reweight=0, normalize=None).fit(X, y)
    theirs = CCA(3, tol=1e-14, max_iter=10_000).fit(X, y).transform(X, y)
    source, target = ours.transform(X), ours.transform_target(y)
    for found, expected in zip((source, target), theirs, strict=True):
        expected = expected / expected.std(axis=0) * np.sign(expected[0] * found[0])
        assert_allclose(found, expected, atol=1e-4)
    assert_allclose(source.T @ target / len(X), np.diag(ours.canonical_correlations_), atol=1e-9)


@pytest.mark.parametrize(("kept", "power"), [(None, 0.5), (4, 1.0)])
def test_multi_step_is_the_formula(kept, power):
    sides = [normalised(rows, ("unit", "center", "unit")) for rows in (X, y)]
    roots = [sqrtm(rows.T @ rows) for rows in sides]
    white = [rows @ np.linalg.inv(root) for rows, root in zip(sides, roots, strict=True)]
    U, S, Vt = np.linalg.svd(white[0].T @ white[1])
    source, target = (
        (rows @ turn * S**power)[:, :kept] @ (turn.T @ root @ turn)[:kept, :kept]
        for rows, turn, root in zip(white, (U, Vt.T), roots, strict=True)
    )
    mapper = MultiStepMapper(kept, reweight=power).fit(X, y)
    signs = np.sign(source[0] * mapper.transform(X)[0])
    assert_allclose(mapper.transform(X), source * signs, atol=1e-9)
    assert_allclose(mapper.transform_target(y), target * signs, atol=1e-9)


@every_form
@pytest.mark.parametrize("n", [15, 200])
def test_weights_are_repeats(form, n):
    weights = WEIGHTS[:n]
    repeated = form().fit(X[:n].repeat(weights, axis=0), y[:n].repeat(weights, axis=0))
    assert_same_map(form().fit(X[:n], y[:n], weights), repeated)


@every_form
@pytest.mark.parametrize("steps", STREAMABLE, ids=str)
@pytest.mark.parametrize("spaces", [{}, {"source_space": X, "target_space": y}], ids=bool)
def test_partial_fit_is_fit(form, steps, spaces):
    mapper, weights = form(normalize=steps), WEIGHTS[:150] + 0.5
    mapper.partial_fit(X[:1], y[:1], weights[:1], **spaces)
    for rows in slice(1, 4), slice(4, 150):
        mapper.partial_fit(X[rows], y[rows], weights[rows])
    assert_same_map(mapper, clone(mapper).fit(X[:150], y[:150], weights, **spaces))


def test_partial_fit_is_accurate_in_float32_far_from_the_origin():
    source, target = (np.tile(rows + 1000, (50, 1)).astype(np.float32) for rows in (X, y))
    mapper = LeastSquaresMapper(0, normalize="center")
    for _ in range(20):
        mapper.partial_fit(source, target)
    exact = clone(mapper).fit(source[:200].astype(float), target[:200].astype(float))
    assert_allclose(mapper.source_map_, exact.source_map_, atol=1e-4)


def test_partial_fit_refuses_what_cannot_equal_fit():
    assert not hasattr(MultiStepMapper(), "partial_fit")
    mapper = OrthogonalMapper().partial_fit(X, y)
    before = mapper.predict(X)
    with pytest.raises(ValueError, match="NaN"):
        mapper.partial_fit(X, y * np.nan)
    assert_allclose(mapper.predict(X), before)
    with pytest.raises(ValueError, match="normalize has changed"):
        mapper.set_params(normalize=None).partial_fit(X, y)


@every_form
@pytest.mark.parametrize("steps", [*STREAMABLE, ("unit", "center", "unit")], ids=str)
def test_to_affine_is_predict(form, steps):
    mapper = form(normalize=steps).fit(X, y[:, :4])
    matrix, offset = mapper.to_affine()
    assert_allclose(X @ matrix + offset, mapper.predict(X), atol=1e-9)


@every_form
def test_partial_fit_remembers_the_pairs_of_every_batch(form):
    mapper = form(normalize="unit")
    for start in 0, 100, 50:
        mapper.partial_fit(X[start : start + 100], y[start : start + 100])
    assert_array_equal(mapper.pair_fingerprints_, clone(mapper).fit(X, y).pair_fingerprints_)
    assert len(mapper.pair_fingerprints_) == 200 and mapper.n_batches_ == 3


@every_form
@pytest.mark.parametrize("with_spaces", [False, True])
def test_zero_rows_are_no_vectors(form, with_spaces):
    source, target = np.vstack([X, 0 * X[:50], X[:50]]), np.vstack([y, y[:50], 0 * y[:50]])
    clean = {"source_space": X, "target_space": y} if with_spaces else {}
    padded = {name: np.vstack([0 * rows, rows]) for name, rows in clean.items()}
    mapper = form().fit(source, target, **padded)
    assert_same_map(mapper, form().fit(X, y, **clean))
    for method in mapper.transform, mapper.transform_target, mapper.predict:
        assert not method(np.zeros((2, 6))).any()


@every_form
@pytest.mark.parametrize("steps", [*STREAMABLE, ("unit", "center", "unit")], ids=str)
def test_inverse_transform(form, steps):
    mapper = form(normalize=steps).fit(X, y)
    expected = normalize(X) if "unit" in (steps or ()) else X
    assert_allclose(mapper.inverse_transform(mapper.transform(X)), expected, atol=1e-8)


@every_form
@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_the_scale_does_not_matter_without_normalising(form, scale):
    source, target = (np.float32(scale * rows) for rows in (X, y))
    estimate = form(normalize=None).fit(source, target).predict(source)
    assert_allclose(estimate / scale, form(normalize=None).fit(X, y).predict(X), atol=1e-3)


@pytest.mark.parametrize(
    ("mapper", "cause"),
    [
        (OrthogonalMapper("centre"), "normalize must be"),
        (LeastSquaresMapper(np.nan), "alpha"),
        (LeastSquaresMapper(fit_intercept="False"), "fit_intercept"),
        (CCAMapper(7), "n_components .* from 1 to 6"),
        (MultiStepMapper(alpha=-1), "alpha"),
        (MultiStepMapper(reweight="half"), "reweight"),
    ],
    ids=str,
)
def test_bad_parameters(mapper, cause):
    with pytest.raises(ValueError, match=cause):
        mapper.fit(X, y)


@pytest.mark.parametrize("weights", [-WEIGHTS, 0 * WEIGHTS, WEIGHTS * np.nan, WEIGHTS[1:]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        OrthogonalMapper().fit(X, y, weights)


def test_a_space_behind_a_randomised_pca_is_accepted():
    en, de, train, _ = load_sample()
    X, y = train.vectors(en, de)
    steps = [("pca", PCA(100, svd_solver="randomized", random_state=0)), ("map", MultiStepMapper())]
    with config_context(enable_metadata_routing=True):
        pipeline = Pipeline(steps, transform_input=["source_space"])
        assert pipeline.fit(X, y, source_space=en.vectors, target_space=de).score(X, y) > 0.5


def test_a_two_sided_predict_finds_real_words_in_the_raw_space():
    en, de, train, test = load_sample()
    mapper = MultiStepMapper().fit(*train.vectors(en, de))
    assert retrieval_scorer(de, space="target")(mapper, *test.vectors(en, de)) > 0.7
