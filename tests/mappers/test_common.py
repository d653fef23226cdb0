"""What every mapper must do: ours, a wrapped regressor, a user's own, and those two as bases.

One of ours is tested here as soon as ``skcrossmap.mappers.__all__`` lists it.
"""

import copy
import pickle
from unittest import SkipTest

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import clone, config_context
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, normalize
from sklearn.utils import estimator_checks, estimator_html_repr

import skcrossmap
from skcrossmap import BaseMapper, Embeddings, RegressorMapper, Translator, mappers
from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.io import load_mapper, save_mapper
from skcrossmap.metrics import precision_at_k, retrieval_scorer
from skcrossmap.search import nearest

METHODS = ("transform", "transform_target", "predict")
TRAIN, TEST = slice(200), slice(200, None)
hopeless_data = pytest.mark.filterwarnings("ignore::skcrossmap.exceptions.CrossMapWarning")


# With a one-column float32 map, OpenBLAS can raise this flag on finite input with a finite result.
one_column = pytest.mark.filterwarnings("ignore:invalid value encountered in matmul")


class OwnMapper(BaseMapper):
    """Least squares with an offset, written as a user would: with public names alone."""

    def fit(self, X, y, sample_weight=None):
        pairs = self.validate_pairs(X, y, sample_weight)
        X, y = pairs.X.astype(float), pairs.y.astype(float)
        weights = np.ones(len(X)) if pairs.weights is None else pairs.weights
        source_mean, target_mean = (np.average(rows, 0, weights) for rows in (X, y))
        roots = np.sqrt(weights)[:, np.newaxis]
        self.matrix_ = np.linalg.pinv(roots * (X - source_mean), 1e-6) @ (roots * (y - target_mean))
        self.offset_ = target_mean - source_mean @ self.matrix_
        pairs.warn_if_few()
        return self

    def transform(self, X):
        rows = self.validate_source(X)
        return (rows @ self.matrix_ + self.offset_).astype(np.result_type(rows, np.float32))


class OwnMapperWithSpaces(OwnMapper):
    def fit(self, X, y, sample_weight=None, *, source_space=None, target_space=None):
        self.validate_pairs(X, y, source_space=source_space, target_space=target_space)
        return super().fit(X, y, sample_weight)


BASES = {"Ridge": RegressorMapper(Ridge(0.01)), "own": OwnMapperWithSpaces()}
OTHERS = BASES | {
    f"{meta.__name__} of {name}": meta(base)
    for meta in (mappers.LocallyLinearMapper, mappers.SelfLearningMapper)
    for name, base in BASES.items()
}
NAMES = [*mappers.__all__, *OTHERS]


def build(name, **settings):
    """A seeded mapper, with those of the ``settings`` that it has."""
    if name in OTHERS:
        mapper, settings = clone(OTHERS[name]), {}
    else:
        mapper = getattr(mappers, name)()
    settings = {"random_state": 0} | settings
    return mapper.set_params(
        **{key: settings[key] for key in settings.keys() & mapper.get_params()}
    )


def quick(name):
    """The same with short training, for the tests that are not about the defaults."""
    return build(name, max_iter=20, estimator=mappers.MaxMarginMapper(max_iter=20))


def outputs(mapper, X, y):
    return [mapper.transform(X), mapper.transform_target(y), mapper.predict(X)]


def assert_same_map(first, second, X, y, atol=0.0):
    for ours, theirs in zip(outputs(first, X, y), outputs(second, X, y), strict=True):
        assert_allclose(ours, theirs, rtol=0, atol=atol, strict=True)


def assert_learns(mapper, X, y, least=0.9):
    mapper.fit(X[TRAIN], y[TRAIN], source_space=X, target_space=y)
    assert all(np.isfinite(rows).all() for rows in outputs(mapper, X, y))
    assert mapper.score(X[TEST], y[TEST]) >= least


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def mapper(name):
    return quick(name)


@pytest.fixture(scope="module")
def X(planted):
    return planted.source.vectors


@pytest.fixture(scope="module")
def y(planted):
    return planted.target.vectors


@pytest.fixture(scope="module")
def fitted(name, X, y):
    return quick(name).fit(X[TRAIN], y[TRAIN], source_space=X, target_space=y)


@hopeless_data
@estimator_checks.parametrize_with_checks(
    [*map(build, NAMES), OwnMapper(), skcrossmap.ReversedMapper(mappers.OrthogonalMapper())]
)
@one_column
def test_scikit_learn_checks(estimator, check):
    try:
        check(estimator)
    except SkipTest as reason:
        pytest.fail(f"No check may skip: {reason}")


@hopeless_data
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
@one_column
def test_checks_that_the_suite_leaves_out(check, mapper):
    getattr(estimator_checks, check)(type(mapper).__name__, mapper)


@pytest.mark.parametrize("name", mappers.__all__)
def test_is_public(name):
    assert getattr(skcrossmap, name) is getattr(mappers, name) and name in skcrossmap.__all__


def test_fitted_attributes_and_parameters_are_documented(fitted):
    if type(fitted).__module__.startswith("skcrossmap"):
        documented = type(fitted).__doc__
        public = [name for name in vars(fitted) if not name.startswith("_")]
        assert [name for name in public if name not in documented] == []
        assert 'href="file:' in estimator_html_repr(fitted)
    assert fitted.parameter_rules.keys() == fitted.get_params(deep=False).keys()


def test_the_defaults_find_the_planted_map(name, X, y):
    assert_learns(build(name), X, y, least=0.98)


def test_a_refit_forgets_and_embeddings_are_arrays(mapper, fitted, planted, X, y):
    mapper.fit(X[:60, :5], y[:60, :5] + X[:60, :5])
    mapper.fit(X[TRAIN], y[TRAIN], source_space=planted.source, target_space=planted.target)
    assert_same_map(mapper, fitted, X, y)
    assert_array_equal(outputs(mapper, planted.source, planted.target), outputs(fitted, X, y))


def test_the_pairs_serve_as_the_spaces(mapper, X, y):
    alone = clone(mapper).fit(X[TRAIN], y[TRAIN])
    mapper.fit(X[TRAIN], y[TRAIN], source_space=X[TRAIN], target_space=y[TRAIN])
    assert_allclose(alone.predict(X), mapper.predict(X), atol=0.02 * y.std())


def test_a_row_does_not_depend_on_its_batch(fitted, X, y):
    for alone, among in zip(outputs(fitted, X[7:8], y[7:8]), outputs(fitted, X, y), strict=True):
        assert_allclose(alone, among[7:8], atol=1e-5, strict=True)


def test_outputs_are_new_arrays_of_the_input_type(fitted, X, y):
    for dtype in np.float32, np.float64:
        source, target = X.astype(dtype), y.astype(dtype)
        for rows in outputs(fitted, source, target):
            assert rows.dtype == dtype and rows.shape == X.shape
            assert not np.shares_memory(rows, source) and not np.shares_memory(rows, target)
        assert_array_equal([source, target], [X, y])


def test_the_state_holds_no_space(mapper):
    spaces = make_spaces(1500, 16, random_state=0)
    X, y = spaces.source.vectors, spaces.target.vectors
    mapper.fit(X[:100], y[:100], source_space=spaces.source, target_space=spaces.target)
    assert len(pickle.dumps(mapper)) < X.nbytes


@pytest.mark.parametrize("scale", [1e-3, 50])
def test_predict_suits_an_untouched_index(mapper, scale):
    """As with sentence models, most of each target vector is an offset that all of them share."""
    rng = np.random.default_rng(0)
    X = normalize(rng.standard_normal((300, 8)))
    y = scale * np.c_[X, np.full(300, 3)] @ np.linalg.qr(rng.standard_normal((9, 9)))[0]
    estimate = mapper.fit(X[TRAIN], y[TRAIN], source_space=X, target_space=y).predict(X[TEST])
    assert r2_score(y[TEST], estimate) > 0.95
    assert np.mean(nearest(estimate, y)[0].ravel() == np.arange(300)[TEST]) > 0.95


def test_score_is_precision_among_distinct_rows(fitted, X, y):
    rows = np.r_[200:250, 200:210]  # ten queries come twice
    wrong = np.r_[200:240, 250:260, 260:270]  # and ten others have no right translation
    expected = precision_at_k(
        fitted.transform(X[rows[:50]]), fitted.transform_target(y[wrong[:50]])
    )
    assert 0.8 <= expected < 0.9
    assert fitted.score(X[rows[:50]], y[wrong[:50]]) == expected
    assert fitted.score(X[rows], y[np.r_[200:250, 260:270]]) == 1
    assert fitted.score(X[rows], y[rows]) == 1
    assert fitted.score(X[rows[:50]], y[wrong[:50]], sample_weight=np.arange(50) < 40) == 1


@hopeless_data
def test_a_collapsed_map_does_not_win_by_ties(mapper, X, y):
    mapper.fit(X[:40], np.ones((40, 8), X.dtype))
    assert mapper.score(X[TEST], y[TEST]) < 0.1


def test_inverse_transform_restores_directions(fitted, X):
    assert hasattr(fitted, "inverse_transform") or not isinstance(fitted, mappers.LinearMapper)
    if hasattr(fitted, "inverse_transform"):
        assert_allclose(fitted.inverse_transform(fitted.transform(X)), normalize(X), atol=1e-3)


def test_reversed_is_the_same_fit_from_the_other_side(fitted, planted, X, y):
    reverse = fitted.reversed()
    assert_array_equal(reverse.transform(y), fitted.transform_target(y))
    assert_array_equal(reverse.transform_target(X), fitted.transform(X))
    assert Translator(reverse, planted.target, planted.source).translate("t250")[0][0] == "s250"
    assert_same_map(reverse.reversed(), fitted, X, y)


def test_predict_keeps_lengths(mapper):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 8)) * rng.uniform(0.2, 3, (300, 1)) + 0.5
    y = X @ np.linalg.qr(rng.standard_normal((8, 8)))[0]
    assert r2_score(y[TEST], mapper.fit(X[TRAIN], y[TRAIN]).predict(X[TEST])) > 0.99


@pytest.mark.parametrize("widths", [(6, 10), (10, 7)])
def test_unequal_widths(mapper, widths):
    spaces = make_spaces(300, *widths, random_state=0)
    X, y = spaces.source.vectors, spaces.target.vectors
    assert_learns(mapper, X, y)
    source, target, estimate = outputs(mapper, X, y)
    assert source.shape == target.shape == (300, len(mapper.get_feature_names_out()))
    assert estimate.shape == y.shape


def with_zero_vectors(rows):
    return rows * (np.arange(len(rows)) % 50 > 0)[:, None]


AWKWARD = {
    "constant and repeated columns": lambda rows: np.c_[
        rows, rows[:, :2], 0 * rows[:, :2] + [0, 1]
    ],
    "zero vectors": with_zero_vectors,
    "duplicate rows": lambda rows: np.repeat(rows[::3], 3, axis=0),
    "tiny": lambda rows: rows * np.float32(1e-20),
    "huge": lambda rows: rows * np.float32(1e20),
    "float16": lambda rows: (300 * rows).astype(np.float16),
    "int8": lambda rows: (20 * rows).astype(np.int8),
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data(mapper, X, y, change):
    X, y = change(X), change(y)
    assert_learns(mapper, X, y)
    estimate = mapper.predict(X).astype(float)  # R² would overflow in float32.
    assert r2_score(y.astype(float), estimate, multioutput="variance_weighted") > 0.7


def test_the_memory_layout_does_not_matter(mapper, fitted, X, y):
    source, target = np.asfortranarray(X), np.repeat(y, 2, axis=1)[:, ::2]
    mapper.fit(source[TRAIN], target[TRAIN], source_space=source, target_space=target)
    assert_array_equal([source, target], [X, y])
    assert_allclose(mapper.predict(source), fitted.predict(X), atol=0.02 * y.std())
    assert_allclose(outputs(fitted, source, target), outputs(fitted, X, y), atol=1e-5)


@pytest.mark.filterwarnings("ignore::skcrossmap.exceptions.AlignmentWarning")
def test_fewer_pairs_than_dimensions(mapper, X, y):
    with pytest.warns(CrossMapWarning, match="5 distinct pairs .* 8 dimensions.*SelfLearning"):
        mapper.fit(np.tile(X[:5], (3, 1)), np.tile(y[:5], (3, 1)))
    assert all(np.isfinite(rows).all() for rows in outputs(mapper, X, y))
    assert mapper.score(X[:5], y[:5]) == 1


@hopeless_data
def test_many_pairs_with_few_distinct_targets(mapper, X, y):
    with pytest.warns(CrossMapWarning, match="5 distinct target vectors .* 8 dimensions"):
        mapper.fit(X, y[np.arange(300) % 5])


def spoiled(rows, value=np.nan):
    return np.vstack([rows[:-1], np.full_like(rows[:1], value)])


BAD_FITS = {
    "NaN in X": (lambda X, y: {"X": spoiled(X)}, "X contains NaN"),
    "infinite y": (lambda X, y: {"y": spoiled(y, np.inf)}, "y contains NaN or infinity"),
    "NaN in a space": (lambda X, y: {"target_space": spoiled(np.r_[y, y])}, "target_space .*NaN"),
    "unequal lengths": (lambda X, y: {"y": y[1:]}, "inconsistent numbers of samples"),
    "sparse y": (lambda X, y: {"y": sparse.csr_array(y)}, "[Ss]parse"),
    "other words": (
        lambda X, y: {
            "X": Embeddings(map(str, range(300)), X),
            "y": Embeddings(map(hex, range(300)), y),
        },
        "different words.*dictionary.vectors",
    ),
    "swapped": (lambda X, y: {"source_space": y, "target_space": X}, "not in source_space.*swap"),
    "narrow space": (lambda X, y: {"target_space": y[:, :3]}, "target_space has 3 dimensions"),
}


@pytest.mark.parametrize(("change", "cause"), BAD_FITS.values(), ids=BAD_FITS)
def test_a_bad_fit_names_the_cause_and_leaves_no_map(fitted, X, y, change, cause):
    mapper = copy.deepcopy(fitted)
    with pytest.raises((ValueError, TypeError), match=cause):
        mapper.fit(**{"X": X, "y": y} | change(X, y))
    with pytest.raises(NotFittedError):
        mapper.transform(X)


@pytest.mark.parametrize("method", METHODS)
def test_bad_rows_are_refused(mapper, fitted, X, method):
    with pytest.raises(NotFittedError):
        getattr(mapper, method)(X)
    with pytest.raises(ValueError, match="has 3 features.* 8 features"):
        getattr(fitted, method)(X[:, :3])
    with pytest.raises(ValueError, match="NaN"):
        getattr(fitted, method)(spoiled(X))


def test_first_and_in_the_middle_of_a_pipeline(mapper, X, y):
    for before in [], [StandardScaler(with_std=False)]:
        pipeline = make_pipeline(*before, clone(mapper), KNeighborsRegressor(1))
        assert_array_equal(pipeline.fit(X[:80], y[:80]).predict(X[:80]), y[:80])


@pytest.mark.parametrize("routing", [False, True])
def test_last_in_a_pipeline(mapper, fitted, X, y, routing):
    pipeline = Pipeline([("same", FunctionTransformer()), ("map", mapper)])
    prefix = "" if routing else "map__"
    with config_context(enable_metadata_routing=routing):
        pipeline.fit(X[TRAIN], y[TRAIN], **{f"{prefix}source_space": X, f"{prefix}target_space": y})
        assert pipeline.score(X[TEST], y[TEST]) == fitted.score(X[TEST], y[TEST])
        assert_array_equal(pipeline.predict(X), fitted.predict(X))


def test_spaces_behind_a_transformer(mapper, planted, X, y):
    steps = [("pca", PCA()), ("map", mapper)]
    with pytest.raises(ValueError, match=r"transform_input=\['source_space'\]"):
        Pipeline(steps).fit(X[TRAIN], y[TRAIN], map__source_space=X)
    with config_context(enable_metadata_routing=True):
        pipeline = Pipeline(steps, transform_input=["source_space"])
        pipeline.fit(X[TRAIN], y[TRAIN], source_space=X, target_space=planted.target)
    assert retrieval_scorer(y)(pipeline, X[TEST], y[TEST]) > 0.9
    assert Translator(pipeline, planted.source, planted.target).translate("s250")[0][0] == "t250"


@pytest.mark.parametrize("routing", [False, True])
def test_grid_search(mapper, X, y, routing):
    """The spaces are as long as X, so a search would cut them into folds if it could."""
    X, y = X[:100], y[:100]
    source, target = (Embeddings(map(str, range(100)), rows) for rows in (X, y))
    spaces, scorer = {"source_space": source, "target_space": target}, retrieval_scorer(target)
    grid = {"normalize": [None, "unit"]} if "normalize" in mapper.get_params() else {}
    search = GridSearchCV(mapper, grid, scoring=scorer, cv=2, n_jobs=2, error_score="raise")
    with config_context(enable_metadata_routing=routing):
        search.fit(X, y, **spaces)
    train, test = next(KFold(2).split(X))
    by_hand = clone(search.best_estimator_).fit(X[train], y[train], **spaces)
    first_fold = search.cv_results_["split0_test_score"][search.best_index_]
    assert first_fold == scorer(by_hand, X[test], y[test]) > 0.9
    assert scorer(search, X, y) > 0.9
    assert Translator(search, source, target).translate("7")[0][0] == "7"


def test_pandas_in_and_out(mapper, fitted, name, X, y, tmp_path):
    source, target = (pd.DataFrame(rows, range(5, 305), list("abcdefgh")) for rows in (X, y))
    mapper.set_output(transform="pandas")
    mapper.fit(source[TRAIN], target[TRAIN], source_space=source, target_space=target)
    for frame in mapper.transform(source), mapper.transform_target(target):
        assert frame.index.equals(source.index)
        assert frame.columns[0] == f"{type(mapper).__name__.lower()}0"
    assert isinstance(mapper.predict(source), np.ndarray)
    assert_allclose(mapper.predict(source), fitted.predict(X), atol=0.02 * y.std())
    assert mapper.score(source, target) == retrieval_scorer()(mapper, source, target) > 0.98
    if name not in OTHERS:
        mapper = through_npz(mapper, tmp_path / "map.npz")
    with pytest.raises(ValueError, match="feature names"):
        mapper.transform(source.iloc[:, ::-1])
    with pytest.raises(ValueError, match="feature names of y .* column 0 is 'h' and was 'a'"):
        mapper.transform_target(target.iloc[:, ::-1])


def through_npz(mapper, path):
    save_mapper(mapper, path)
    return load_mapper(path)


def through_joblib(mapper, path):
    joblib.dump(mapper, path)
    return joblib.load(path, mmap_mode="r")


def through_skops(mapper, path):
    data = skops.io.dumps(mapper)
    ours = skops.io.get_untrusted_types(data=data)
    assert all(name.startswith(("skcrossmap.", __name__)) for name in ours)
    return skops.io.loads(data, trusted=ours)


def through_pickle(mapper, path):
    return pickle.loads(pickle.dumps(mapper))


@pytest.mark.parametrize("trip", [through_npz, through_joblib, through_skops, through_pickle])
def test_round_trip(fitted, name, X, y, trip, tmp_path):
    if name in OTHERS and trip is through_npz:
        with pytest.raises(TypeError, match="joblib or skops"):
            trip(fitted, tmp_path / "map")
        return
    back = trip(fitted, tmp_path / "map")
    assert repr(back) == repr(fitted) and vars(back).keys() == vars(fitted).keys()
    assert_same_map(back, fitted, X, y)
