"""The one rule by which an estimator stands for a mapper, through everything that takes one."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import clone, config_context
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skcrossmap import (
    BaseMapper,
    CCAMapper,
    Embeddings,
    IndexMapper,
    LocallyLinearMapper,
    OrthogonalMapper,
    RegressorMapper,
    ReversedMapper,
    SelfLearningMapper,
    Translator,
)
from skcrossmap.datasets import make_spaces
from skcrossmap.metrics import overlap_scorer, retrieval_scorer
from skcrossmap.migration import evaluate_migration

SPACES = make_spaces(300, 8, noise=0.01, random_state=0)
X, y = SPACES.source.vectors, SPACES.target.vectors


class Reflected(OrthogonalMapper):
    """Both sides are negated, so using only one of the overrides gives opposite vectors."""

    def transform(self, X):
        return -super().transform(X)

    def transform_target(self, y):
        return -super().transform_target(y)


class Broken(OrthogonalMapper):
    def transform(self, X):
        return -super().transform(X)


class Minimal(BaseMapper):
    """It calls none of the validators, so nothing is recorded of its training data."""

    def fit(self, X, y):
        self.matrix_ = np.linalg.lstsq(X, y)[0]
        return self

    def transform(self, X):
        return np.asarray(X) @ self.matrix_


class Unrelated(BaseEstimator):
    """A mapper by its methods alone, with no ``predict``."""

    def fit(self, X, y):
        self.matrix_ = np.linalg.lstsq(y, X)[0]
        return self

    def transform(self, X):
        return X

    def transform_target(self, y):
        return y @ self.matrix_


ESTIMATORS = {
    "regressor": Ridge(),
    "regressor with transform": PLSRegression(8),
    "regressor Pipeline": make_pipeline(StandardScaler(), Ridge()),
    "mapper Pipeline": make_pipeline(StandardScaler(), CCAMapper()),
    "transformed target": TransformedTargetRegressor(Ridge(), transformer=StandardScaler()),
    "mapper as a regressor": TransformedTargetRegressor(CCAMapper(), transformer=StandardScaler()),
    "search": GridSearchCV(Ridge(), {"alpha": [0.1]}, cv=2),
    "frozen regressor": FrozenEstimator(Ridge().fit(X[:200], y[:200])),
    "frozen mapper": FrozenEstimator(CCAMapper().fit(X[:200], y[:200])),
    "subclass": Reflected(),
    "minimal subclass": Minimal(),
}
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS.values(), ids=ESTIMATORS)


def precisions(fitted):
    translator = Translator(fitted, SPACES.source, SPACES.target)
    return [
        translator.evaluate(SPACES.dictionary[200:]).precision_at[1],
        retrieval_scorer(y)(fitted, X[200:], y[200:]),
    ]


@every_estimator
def test_in_the_tasks(estimator):
    fitted = clone(estimator).fit(X[:200], y[:200])
    assert min(precisions(fitted)) > 0.95
    assert evaluate_migration(fitted, X[200:], y[200:]).precision_at[1] > 0.95


@every_estimator
@pytest.mark.parametrize("meta", [LocallyLinearMapper, SelfLearningMapper])
def test_as_a_base(meta, estimator):
    mapper = meta(estimator, random_state=0).fit(X[:200], y[:200], source_space=X, target_space=y)
    assert mapper.score(X[200:], y[200:]) > 0.95


@pytest.mark.filterwarnings("ignore::skcrossmap.exceptions.CrossMapWarning")
def test_the_transform_of_a_subclass_is_not_bypassed():
    mapper = Broken().fit(X[:200], y[:200])
    assert max(*precisions(mapper), mapper.score(X, y), mapper.reversed().score(y, X)) == 0


def test_a_regressor_that_was_fitted_on_a_frame_gets_one():
    ridge = Ridge().fit(pd.DataFrame(X[:200], columns=list("abcdefgh")), y[:200])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert min(precisions(ridge)) > 0.95


def test_a_reversed_mapper_gives_a_pipeline_the_target_side():
    mapper = CCAMapper().fit(X, y)
    pipeline = make_pipeline(FrozenEstimator(mapper.reversed()), StandardScaler()).fit(y)
    expected = StandardScaler().fit_transform(mapper.transform_target(y))
    np.testing.assert_array_equal(pipeline.transform(y), expected)


def test_a_minimal_subclass_scores_both_ways_and_says_what_frames_need():
    mapper = Minimal().fit(X, y)
    assert min(mapper.score(X, y), mapper.reversed().score(y, X)) > 0.95
    with pytest.raises(ValueError, match="validate_pairs"):
        mapper.set_output(transform="pandas").transform_target(y)


def test_a_mapper_without_predict_is_refused_only_where_that_is_needed():
    mapper = Unrelated().fit(X[:200], y[:200])
    assert min(precisions(mapper)) > 0.95
    with pytest.raises(TypeError, match="Unrelated has no predict"):
        evaluate_migration(mapper, X[200:], y[200:])


every_judge = pytest.mark.parametrize(
    "judge",
    [retrieval_scorer(), retrieval_scorer(space="target"), overlap_scorer(y), evaluate_migration],
)


@every_judge
def test_target_columns_in_another_order_are_refused(judge):
    frame = pd.DataFrame(y, columns=list("abcdefgh"))
    mapper = make_pipeline(StandardScaler(), CCAMapper()).fit(X[:200], frame[:200])
    assert judge(mapper, X[200:], frame[200:])
    with pytest.raises(ValueError, match="column 0 is 'h' and was 'a'"):
        judge(mapper, X[200:], frame.iloc[200:, ::-1])


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_with_its_columns_in_another_order_is_refused(table):
    def as_table(rows, step=1):
        return table(dict(list(zip("abcdefgh", rows.T, strict=True))[::step]))

    mapper = CCAMapper().fit(as_table(X[:200]), as_table(y[:200]))
    translator = Translator(mapper, SPACES.source, SPACES.target)
    assert translator.translate_vectors(as_table(X[250:251]))[0][0][0] == "t250"
    assert evaluate_migration(mapper, as_table(X[200:]), as_table(y[200:])).precision_at[1] > 0.95
    with pytest.raises(ValueError, match="names of X .* column 0 is 'h' and was 'a'"):
        translator.translate_vectors(as_table(X, -1))
    with pytest.raises(ValueError, match="names of X .* column 0 is 'h' and was 'a'"):
        evaluate_migration(mapper, as_table(X[200:], -1), y[200:])
    with pytest.raises(ValueError, match="names of y .* column 0 is 'h' and was 'a'"):
        mapper.transform_target(as_table(y, -1))
    with pytest.raises(ValueError, match="feature names"):
        mapper.transform(as_table(X, -1))


@every_judge
def test_two_vocabularies_are_not_pairs(judge):
    backwards = Embeddings(SPACES.source.words[::-1], y[::-1])
    with pytest.raises(ValueError, match="different words"):
        judge(CCAMapper().fit(X, y), SPACES.source, backwards)


def test_a_reversed_mapper_keeps_the_choice_of_output():
    reverse = CCAMapper().set_output(transform="pandas").fit(X, y).reversed()
    assert isinstance(reverse.transform(y), pd.DataFrame)
    assert isinstance(reverse.transform_target(X), pd.DataFrame)


def test_predict_gives_an_array_that_can_be_written_whatever_the_output_setting():
    with config_context(transform_output="pandas"):
        assert IndexMapper().fit(X, y).predict(X).flags.writeable
        assert RegressorMapper(IndexMapper()).fit(X, y).score(X, y) > 0.95


def test_a_mapper_that_stands_for_the_regressor_gets_the_spaces():
    mapper = RegressorMapper(SelfLearningMapper(CCAMapper(), random_state=0))
    assert mapper.fit(X[:50], y[:50], source_space=X, target_space=y).estimator_.aligned_


@pytest.mark.parametrize("base", [Ridge(), CCAMapper()])
def test_a_translator_follows_a_refit_of_the_estimator_inside(base):
    mapper = ReversedMapper(base).fit(X[:200], y[:200])
    translator = Translator(mapper, SPACES.source, SPACES.target)
    translator.translate("s250")
    mapper.estimator_.fit(-y[:200], X[:200])
    fresh = Translator(mapper, SPACES.source, SPACES.target)
    assert translator.translate("s250") == fresh.translate("s250")
