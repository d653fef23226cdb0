"""Measures against their definitions, and scorers as scikit-learn calls them."""

import numpy as np
import pytest
from scipy.stats import skew
from sklearn import config_context
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skcrossmap import CCAMapper, LeastSquaresMapper, OrthogonalMapper, metrics
from skcrossmap.metrics import (
    mean_reciprocal_rank,
    neighbor_overlap,
    overlap_scorer,
    precision_at_k,
    retrieval_scorer,
)

rng = np.random.default_rng(0)
POOL = rng.standard_normal((400, 5))
y = POOL[:100]
X = y + 0.5 * rng.standard_normal(y.shape)


def ranking(queries, pool):
    return np.argsort(-cosine_similarity(queries, pool))


@pytest.mark.parametrize("k", [1, 5, 1000])
@pytest.mark.parametrize(
    "candidates",
    [None, POOL, POOL[100:], np.r_[POOL, POOL], np.float32(POOL)],
    ids=["none", "with gold", "without gold", "repeated", "float32"],
)
def test_ranks_equal_brute_force(candidates, k):
    order = ranking(X, y if candidates is None else POOL)
    ranks = 1 + np.argmax(order == np.arange(100)[:, None], axis=1)
    assert precision_at_k(X, y, k, candidates=candidates) == np.mean(ranks <= k)
    reciprocal = mean_reciprocal_rank(X, y, k, candidates=candidates)
    assert reciprocal == pytest.approx(np.mean((ranks <= k) / ranks))


def test_ranks_across_many_tiles():
    targets = np.random.default_rng(1).standard_normal((2200, 5))
    queries = targets + 0.3 * targets[::-1]
    scores = cosine_similarity(queries, targets)
    ranks = (scores >= scores.diagonal()[:, None]).sum(axis=1)
    assert mean_reciprocal_rank(queries, targets) == pytest.approx(np.mean(1 / ranks))


def test_equal_queries_are_one_and_weigh_their_mean():
    queries, targets = [[1, 0], [1, 0], [3, 1]], [[-1, 0], [1, 0], [0, 1]]
    assert precision_at_k(queries, targets) == 1 / 2
    assert precision_at_k(queries, targets, sample_weight=[2, 4, 1]) == 3 / 4
    assert mean_reciprocal_rank(queries, targets, sample_weight=[2, 4, 1]) == 3.5 / 4


@pytest.mark.parametrize("query", [[1, 1], [0, 0]])
def test_a_tie_is_a_miss(query):
    assert mean_reciprocal_rank([query], [[1, 0]], candidates=[[0, 1], [1, 0]]) == 1 / 2


def test_hubness_is_the_skewness_of_the_counts():
    counts = np.bincount(ranking(X, POOL)[:, :10].ravel(), minlength=len(POOL))
    assert metrics.k_occurrences(X, POOL).tolist() == counts.tolist()
    assert metrics.hubness(X, POOL) == pytest.approx(skew(counts))
    assert metrics.hubness(POOL, POOL, k=1) == 0


@pytest.mark.parametrize("k", [1, 10, 1000])
def test_neighbor_overlap(k):
    tops = zip(ranking(X, POOL)[:, :k], ranking(y, POOL)[:, :k], strict=True)
    shares = [len({*found} & {*native}) / len(native) for found, native in tops]
    weighted = neighbor_overlap(X, y, POOL, k, sample_weight=range(100))
    assert neighbor_overlap(X, y, POOL, k) == pytest.approx(np.mean(shares))
    assert weighted == pytest.approx(np.average(shares, weights=range(100)))


def test_scorers_rank_in_the_space_they_name():
    index = POOL + 2
    gold, mapper = index[:100], CCAMapper(3).fit(X, index[:100])
    mapped, estimate = mapper.transform_target(index), mapper.predict(X)
    shared = precision_at_k(mapper.transform(X), mapped[:100], 5, candidates=mapped)
    raw = precision_at_k(estimate, gold, 5, candidates=index)
    assert retrieval_scorer(index, 5)(mapper, X, gold) == shared != raw
    assert retrieval_scorer(index, 5, space="target")(mapper, X, gold) == raw
    assert overlap_scorer(index, 5)(mapper, X, gold) == neighbor_overlap(estimate, gold, index, 5)
    assert retrieval_scorer()(mapper, X, gold) == mapper.score(X, gold)


def test_a_pipeline_may_start_from_text():
    texts = np.array([f"text {row}" for row in range(100)])
    embed = FunctionTransformer(lambda texts: X[[int(text[5:]) for text in texts]])
    scorer = retrieval_scorer(POOL)
    from_text = cross_val_score(make_pipeline(embed, OrthogonalMapper()), texts, y, scoring=scorer)
    assert from_text.tolist() == cross_val_score(OrthogonalMapper(), X, y, scoring=scorer).tolist()


@pytest.mark.parametrize("scorer", [retrieval_scorer(POOL), overlap_scorer(POOL)], ids=repr)
def test_weights_are_routed_to_a_scorer(scorer):
    weights, folds = np.arange(100.0), [(np.arange(50), np.arange(50, 100))]
    with config_context(enable_metadata_routing=True):
        mapper = LeastSquaresMapper().set_fit_request(sample_weight=False)
        search = GridSearchCV(mapper, {}, scoring=scorer, cv=folds).fit(X, y, sample_weight=weights)
    held_out = mapper.fit(X[:50], y[:50]), X[50:], y[50:]
    assert search.best_score_ == scorer(*held_out, weights[50:]) != scorer(*held_out)


MAPPER = OrthogonalMapper().fit(X, y)
GOES_ON = make_pipeline(OrthogonalMapper(), StandardScaler()).fit(X, y)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: precision_at_k(X, y[1:]), "paired rows in one space"),
        (lambda: precision_at_k(X, y, 0), "k must be"),
        (lambda: precision_at_k(X * np.nan, y), "NaN"),
        (lambda: precision_at_k(X, y, candidates=POOL * np.nan), "candidates contains NaN"),
        (lambda: mean_reciprocal_rank(X, y, sample_weight=[1]), "sample_weight"),
        (lambda: retrieval_scorer(space="raw"), "space must be"),
        (lambda: retrieval_scorer(POOL[:, :2])(MAPPER, X, y), "must be raw target vectors"),
        (lambda: retrieval_scorer()(MAPPER, X, y[1:]), "100 rows and y has 99"),
        (lambda: retrieval_scorer(space="target")(MAPPER, X, y[:, :2]), "y has 2 .* has 5"),
        (lambda: retrieval_scorer()(GOES_ON, X, y), "ends in StandardScaler.*cut the Pipeline"),
        (lambda: overlap_scorer(POOL, k=True), "k must be"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
