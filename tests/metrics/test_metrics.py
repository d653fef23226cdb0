"""Measures against their definitions, and scorers as scikit-learn calls them."""

import numpy as np
import pytest
from scipy.stats import skew
from sklearn import config_context
from sklearn.linear_model import Ridge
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
from skcrossmap.search import CSLS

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


def test_a_scorer_may_take_other_weights_or_none():
    weights, folds = np.arange(100.0), [(np.arange(50), np.arange(50, 100))]
    held_out = OrthogonalMapper().fit(X[:50], y[:50]), X[50:], y[50:]
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        retrieval_scorer().set_score_request(sample_weight=False)
    with config_context(enable_metadata_routing=True):
        mapper = OrthogonalMapper().set_fit_request(sample_weight=False)
        scorer = retrieval_scorer(POOL).set_score_request(sample_weight="importance")
        search = GridSearchCV(mapper, {}, scoring=scorer, cv=folds).fit(X, y, importance=weights)
        assert search.best_score_ == scorer(*held_out, weights[50:])
        mapper.set_fit_request(sample_weight=True)
        scorer.set_score_request(sample_weight=False)
        search.fit(X, y, sample_weight=np.maximum(weights, 49))
        assert search.best_score_ == scorer(*held_out) != scorer(*held_out, weights[50:])


def test_a_plain_regressor_is_scored_by_its_predictions():
    ridge = Ridge().fit(X, y)
    estimate = ridge.predict(X)
    assert retrieval_scorer(POOL)(ridge, X, y) == precision_at_k(estimate, y, candidates=POOL)
    assert overlap_scorer(POOL)(ridge, X, y) == neighbor_overlap(estimate, y, POOL)


@pytest.mark.parametrize("k", [1, 5, 1000])
@pytest.mark.parametrize("candidates", [POOL, POOL[100:]], ids=["with gold", "without gold"])
def test_the_scorer_ranks_by_csls(candidates, k):
    mapper, sources = CCAMapper().fit(X, y), np.r_[X, -X]
    search = CSLS(mapper.transform(sources), mapper.transform_target(POOL))
    found = search.search(mapper.transform(X), k)[0]
    expected = np.mean((found == np.arange(100)[:, None]).any(axis=1))
    scorer = retrieval_scorer(candidates, k, retrieval="csls", sources=sources)
    assert scorer(mapper, X, y) == expected


@pytest.mark.parametrize(
    "make",
    [
        lambda pool, sources: retrieval_scorer(pool, 3),
        lambda pool, sources: retrieval_scorer(pool, 3, retrieval="csls", sources=sources),
        lambda pool, sources: retrieval_scorer(pool, 3, retrieval="inverted_softmax"),
        lambda pool, sources: overlap_scorer(pool),
    ],
    ids=["nn", "csls", "inverted softmax", "overlap"],
)
@pytest.mark.parametrize("estimator", [Ridge(), CCAMapper(normalize=None)], ids=repr)
def test_zero_rows_change_no_score(estimator, make):
    zeros, pool, weights = np.zeros((20, 5)), POOL + 1, np.arange(140.0)
    estimator.fit(X + 1, pool[:100])
    clean = make(pool, X + 1)(estimator, X + 1, pool[:100], weights[40:])
    holed = np.r_[zeros, X[:20], X + 1], np.r_[y[:20], zeros, pool[:100]]
    assert make(np.r_[zeros, pool], np.r_[zeros, X + 1])(estimator, *holed, weights) == clean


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
        (lambda: retrieval_scorer(sources=X), "pass retrieval='csls'"),
        (lambda: retrieval_scorer(retrieval="cosine"), "retrieval must be one of"),
        (lambda: retrieval_scorer()(MAPPER, 0 * X, y), "Every pair has a row of zeros"),
        (lambda: overlap_scorer(POOL, k=True), "k must be"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
