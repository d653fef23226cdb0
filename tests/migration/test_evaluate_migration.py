"""What the user of an untouched index gets from mapped queries."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler, normalize

from skcrossmap import IndexMapper, LeastSquaresMapper
from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.migration import evaluate_migration

SPACES = make_spaces(4200, 10, 7, kind="linear", noise=0.2, random_state=0)
X, y = SPACES.source.vectors[:300], SPACES.target.vectors[:300]
MAPPER = LeastSquaresMapper().fit(X[:100], y[:100])


@pytest.mark.parametrize("queries", [range(100, 150), (299, 200), np.arange(300) > 250])
def test_equals_brute_force(queries):
    rows = np.arange(300)[np.asarray(queries)]
    mapped, native = (np.argsort(-cosine_similarity(q, y)) for q in (MAPPER.predict(X), y))
    report = evaluate_migration(MAPPER, X, y, queries, k=(1, 10, 500))
    for k in 1, 10, 500:
        tops = [[set(top[i][top[i] != i][:k]) for top in (mapped, native)] for i in rows]
        assert report.overlap_at[k] == pytest.approx(
            np.mean([len(a & b) / len(b) for a, b in tops])
        )
        assert report.precision_at[k] == np.mean([i in mapped[i, :k] for i in rows])
    assert report.n_queries == len(rows)


def test_at_most_2000_rows_are_queries_by_default():
    report = evaluate_migration(MAPPER, SPACES.source.vectors[100:], SPACES.target.vectors[100:])
    assert 1000 < report.n_queries <= 2000


def test_a_pipeline_of_data_frames():
    frame = pd.DataFrame(X, range(1000, 1300), list("abcdefghij"))
    pipeline = make_pipeline(StandardScaler(), LeastSquaresMapper()).fit(frame[:100], y[:100])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert evaluate_migration(pipeline, frame[100:], y[100:]).precision_at[10] > 0.95


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        (X[90:], y[90:], "10 of the 210 test rows were also trained on .*'row 0'"),
        (X[100:], y[100:][::-1], "no better than chance.*one order"),
    ],
)
def test_a_doubtful_result_is_explained(source, target, cause):
    with pytest.warns(CrossMapWarning, match=cause):
        evaluate_migration(MAPPER, source, target)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, y[1:]), "300 and 299"),
        ((X, X), "y have 10 .* fitted on 7"),
        ((y, X), "swap X and y"),
        ((X, y, []), "queries must"),
        ((X, y, [300]), "queries must .* 300 rows"),
        ((X, y, 100), "queries must"),
        ((X, y, None, 0), "k must be"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate_migration(MAPPER, *arguments)


@pytest.mark.parametrize("metric", ["dot", "euclidean"])
def test_the_metric_notices_lost_lengths(metric):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((300, 8)) * rng.uniform(0.2, 3, (300, 1))
    directions = make_pipeline(Normalizer(), LinearRegression()).fit(rows, normalize(rows))
    assert evaluate_migration(directions, rows, rows).overlap_at[10] == 1
    scaled = IndexMapper(metric).fit(rows[:100], 2 * rows[:100])
    report = evaluate_migration(scaled, rows[100:], 2 * rows[100:])
    assert report.overlap_at[10] > 0.99 and report.metric == metric
    if metric == "euclidean":  # A query's own length does not change its ranking by dot product.
        assert evaluate_migration(directions, rows, rows, metric=metric).overlap_at[10] < 0.7


def test_a_plain_regressor_keeps_no_record_of_its_training():
    report = evaluate_migration(Ridge().fit(X[:100], y[:100]), X, y)
    assert report.precision_at[10] > 0.95 and report.n_trained_on is None


def test_the_report_counts_rows_that_were_trained_on_behind_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), LeastSquaresMapper()).fit(X[:100], y[:100])
    with pytest.warns(CrossMapWarning, match="trained on"):
        report = evaluate_migration(pipeline, X[93:], y[93:])
    assert report.n_trained_on == 7 and "trained on" in repr(report)


def test_copies_count_once_and_zero_rows_are_no_queries():
    plain = evaluate_migration(MAPPER, X[100:], y[100:])
    padded = [np.vstack([rows[100:], rows[100:], 0 * rows[:5]]) for rows in (X, y)]
    report = evaluate_migration(MAPPER, *padded)
    assert report.n_queries == 400 and report.precision_at == plain.precision_at
