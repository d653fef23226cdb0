"""What `IndexMapper` does beyond the contract that all mappers keep."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.preprocessing import normalize

from skcrossmap import IndexMapper
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.io import save_mapper
from skcrossmap.search import Index

few_pairs = pytest.mark.filterwarnings("ignore:.*too few to fix a map")
METRICS = "cosine", "dot", "euclidean"
TEST = slice(400, None)


def rotation(width, seed=1):
    return np.linalg.qr(np.random.default_rng(seed).standard_normal((width, width)))[0]


def two_models(width=48, noise=0.12, rotate=True):
    """1,000 unit vectors under each of two models, with falling variances and a common offset."""
    rng = np.random.default_rng(0)
    meaning = rng.standard_normal((1000, width)) / np.arange(2, width + 2) ** 0.5
    X, y = (meaning + noise * rng.standard_normal(meaning.shape) + 0.2 for _ in range(2))
    return normalize(X), normalize(y @ rotation(width) if rotate else y)


def found_first(queries, documents, metric="cosine"):
    return np.mean(np.arange(len(queries)) == Index(documents, metric=metric).search(queries)[0].T)


@pytest.mark.parametrize("metric", METRICS)
def test_an_exact_rotation_is_recovered_with_lengths(metric):
    X = two_models()[0] * np.random.default_rng(0).uniform(0.2, 5, (1000, 1))
    y = 3 * X @ rotation(48)
    queries = X[:50] + 0.3
    mapper = IndexMapper(metric).fit(X[:200], y[:200], source_queries=queries)
    assert_allclose(mapper.predict(X), y, atol=0.01 * y.std())
    assert mapper.held_out_r2_ > 0.999


def test_any_exact_affine_map_is_recovered_for_distances():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 12))
    y = X @ rng.standard_normal((12, 7)) + 5
    assert (
        r2_score(y[TEST], IndexMapper("euclidean").fit(X[:100], y[:100]).predict(X[TEST])) > 0.999
    )


@pytest.mark.parametrize("metric", METRICS)
def test_it_ranks_better_than_ridge(metric):
    X, y = two_models(noise=0.2)
    ours = IndexMapper(metric).fit(X[:150], y[:150]).predict(X[TEST])
    ridge = RidgeCV(np.logspace(-3, 1, 9)).fit(X[:150], y[:150]).predict(X[TEST])
    assert found_first(ours, y[TEST], metric) > found_first(ridge, y[TEST], metric) + 0.15
    assert found_first(y[TEST], ours, "dot") > found_first(y[TEST], ridge, "dot") + 0.1
    assert_allclose(np.linalg.norm(ours, axis=1), 1)


@few_pairs
@pytest.mark.parametrize("jitter", [0, 1e-6, 1e-2])
def test_repeats_do_not_pass_for_an_exact_map(jitter):
    X, y = two_models(width=96, noise=0.08)
    once = IndexMapper().fit(X[:80], y[:80])
    rng = np.random.default_rng(1)
    copies = [
        np.tile(rows[:80], (6, 1)) + jitter * rng.standard_normal((480, 96)) for rows in (X, y)
    ]
    often = IndexMapper().fit(*copies)
    assert often.held_out_r2_ == pytest.approx(once.held_out_r2_, abs=0.15)
    assert often.score(X[TEST], y[TEST]) > once.score(X[TEST], y[TEST]) - 0.03


@few_pairs
def test_fewer_pairs_than_dimensions_take_the_same_formula():
    """Near copies add no information, but enough rows for the other way of whitening."""
    X, y = two_models(width=60, noise=0.3)
    thin = IndexMapper().fit(X[:40], y[:40]).predict(X[TEST])
    tall = IndexMapper().fit(np.r_[X[:40], X[:40] + 1e-6], np.r_[y[:40], y[:40]]).predict(X[TEST])
    assert np.sum(thin * tall, axis=1).min() > 0.99


@few_pairs
def test_related_coordinates_make_up_for_few_pairs():
    def score(rotate):
        X, y = two_models(rotate=rotate)
        return IndexMapper().fit(X[:30], y[:30]).score(X[TEST], y[TEST])

    assert score(rotate=False) > score(rotate=True) + 0.2


def test_unpaired_queries_take_out_their_offset():
    X, y = two_models(noise=0.16)
    queries = normalize(X + rotation(48, seed=2)[0] * 0.6)
    plain, informed = (
        IndexMapper().fit(X[:300], y[:300], source_queries=known).predict(queries[TEST])
        for known in (None, queries[300:400])
    )
    assert found_first(informed, y[TEST]) > found_first(plain, y[TEST]) + 0.05
    plain, informed = (
        IndexMapper().fit(y[:300], X[:300], target_queries=known).predict(y[TEST])
        for known in (None, queries[300:400])
    )
    assert found_first(queries[TEST], informed) > found_first(queries[TEST], plain) + 0.05


def test_paired_queries_serve_as_pairs():
    X, y = two_models(noise=0.16)
    paired = IndexMapper().fit(X[:50], y[:50], source_queries=X[50:300], target_queries=y[50:300])
    alone = IndexMapper().fit(X[:50], y[:50])
    assert paired.score(X[TEST], y[TEST]) > alone.score(X[TEST], y[TEST]) + 0.2


def test_zero_rows_stay_zero_and_are_not_fitted():
    X, y = two_models()
    mapper = IndexMapper().fit(X[:100], y[:100])
    padded = IndexMapper().fit(np.r_[X[:100], 0 * X[:9]], y[:109], source_queries=0 * X[:3])
    assert_allclose(padded.predict(X), mapper.predict(X))
    assert not mapper.predict(0 * X[:2]).any()


def test_bad_queries():
    X, y = two_models()
    with pytest.raises(ValueError, match="source_queries has 5 dimensions and X has 48"):
        IndexMapper().fit(X, y, source_queries=X[:, :5])
    with pytest.raises(ValueError, match="has 9 rows and target_queries has 8"):
        IndexMapper().fit(X, y, source_queries=X[:9], target_queries=y[:8])
    with pytest.warns(CrossMapWarning, match="look unrelated"):
        IndexMapper().fit(X, y, source_queries=X[:99], target_queries=y[99:198])


@pytest.mark.parametrize("side", ["source_queries", "target_queries"])
def test_queries_with_their_columns_in_another_order_are_refused(side, planted):
    frame = pd.DataFrame(planted.source.vectors, columns=list("abcdefgh"))
    with pytest.raises(ValueError, match="column 0 is 'h' and was 'a'"):
        IndexMapper().fit(frame, frame, **{side: frame.iloc[:, ::-1]})


def test_a_new_metric_waits_for_the_next_fit(tmp_path):
    X, y = two_models()
    X = X * np.arange(1, 1001)[:, np.newaxis]
    mapper = IndexMapper().fit(X, y)
    expected = mapper.transform(X)
    assert_allclose(mapper.set_params(metric="dot").transform(X), expected)
    with pytest.raises(ValueError, match="fitted with metric='cosine', but now has metric='dot'"):
        save_mapper(mapper, tmp_path / "map.npz")
