"""The figures of the report, and the advice that follows from them."""

import json

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances, linear_kernel

from skcrossmap import BaseMapper
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.migration import compare_strategies

SIMILARITIES = {
    "cosine": cosine_similarity,
    "dot": linear_kernel,
    "euclidean": lambda queries, documents: -euclidean_distances(queries, documents),
}


@pytest.fixture(scope="module")
def report(corpus):
    return compare_strategies(*corpus.vectors, corpus.relevant)


@pytest.mark.parametrize(
    "metric", [("cosine", "euclidean"), ("dot", "cosine"), ("euclidean", "dot")]
)
def test_figures_equal_brute_force(corpus, metric):
    gains = np.zeros((300, 800))
    gains[np.arange(200), np.arange(200)] = 2
    gains[np.arange(100), np.arange(300, 400)] = 1
    labels = [(*pair, gains[tuple(pair)]) for pair in np.argwhere(gains)]
    labels += [labels[0], (250, 250, 0)]  # A repeat, and a query with no relevant document.
    report = compare_strategies(*corpus.vectors, labels, 5, metric=metric, shortlist=8)

    old = SIMILARITIES[metric[0]](corpus.old_queries, corpus.old)
    new = SIMILARITIES[metric[1]](corpus.new_queries, corpus.new)
    shortlisted = old >= np.sort(old)[:, [-8]]
    for name, scores in ("keep_old", old), ("re_embed", new), ("rescore", new - 1e6 * ~shortlisted):
        found = np.take_along_axis(gains, np.argsort(-scores)[:, :5], axis=1)[:200]
        recall = np.mean((found > 0).sum(axis=1) / (gains[:200] > 0).sum(axis=1))
        assert report.ndcg[name] == pytest.approx(ndcg_score(gains[:200], scores[:200], k=5))
        assert report.recall[name] == pytest.approx(recall)
    assert report.embedded_share["rescore"] == shortlisted.any(axis=0).mean()
    assert report.n_queries == 200
    assert min(report.ndcg["map_queries"], report.ndcg["convert_documents"]) > 0.1


def test_a_better_model_is_recommended(report):
    assert report.recommended == "re_embed"
    assert report.ndcg["map_queries"] < report.ndcg["rescore"]
    assert (
        f"{report.ndcg['keep_old']:.3f} to {report.ndcg['re_embed']:.3f}" in report.recommendation
    )
    assert [report.embedded_share[name] for name in report.ndcg][:4] == [0, 1, 0.5, 0.5]
    for name, (low, high) in report.ndcg_interval.items():
        assert low < report.ndcg[name] < high < low + 0.12
        assert f"{low:.3f}-{high:.3f}" in repr(report)
    assert json.loads(json.dumps(report.to_dict()))["ndcg"] == report.ndcg


def test_a_worse_model_is_not(corpus):
    swapped = corpus.new, corpus.old, corpus.new_queries, corpus.old_queries
    report = compare_strategies(*swapped, corpus.relevant)
    assert report.recommended == "keep_old"
    assert "new model is worse" in report.recommendation
    assert "A map alone is worse than keeping the old model" in report.recommendation


def test_a_gain_that_may_be_chance_is_not_enough(corpus):
    report = compare_strategies(*corpus.vectors, corpus.relevant[:3])
    assert report.recommended == "keep_old" and "do not show" in report.recommendation


def test_without_labels_the_new_model_is_the_reference(corpus):
    report = compare_strategies(*corpus.vectors)
    assert report.ndcg["re_embed"] == pytest.approx(1) and not report.labeled
    assert "cannot show which model is better" in report.recommendation


def test_without_the_old_model(corpus):
    report = compare_strategies(corpus.old, corpus.new, None, corpus.new_queries, corpus.relevant)
    assert "keep_old" not in report.ndcg and report.recommended == "re_embed"
    assert report.ndcg["rescore"] > 0.95 * report.ndcg["re_embed"]


@pytest.mark.parametrize("metric", SIMILARITIES)
def test_an_exact_map_saves_re_embedding(corpus, metric):
    old, queries = corpus.old, corpus.old_queries
    arguments = old, old[:, ::-1], None, queries[:, ::-1], corpus.relevant
    report = compare_strategies(*arguments, metric=metric)
    assert report.recommended in ("map_queries", "convert_documents")
    for name in "map_queries", "convert_documents":
        assert report.ndcg[name] == pytest.approx(report.ndcg["re_embed"], abs=0.003)


def test_no_map_is_scored_on_what_it_was_fitted_on(corpus):
    calls = []

    class Spy(BaseMapper):
        def fit(self, X, y, source_queries=None, target_queries=None):
            self.validate_pairs(X, y)
            self.seen_ = np.vstack([X, source_queries])
            return self

        def transform(self, X):
            calls.append(euclidean_distances(X, self.seen_).min())
            return np.ones((len(X), self.n_target_features_), X.dtype)

    documents = [np.vstack([rows, rows]) for rows in corpus.vectors[:2]]
    queries = [np.vstack([rows, rows + 0.01]) for rows in corpus.vectors[2:]]
    compare_strategies(*documents, *queries, mapper=Spy())
    assert len(calls) == 8 and min(calls) > 1


def test_any_regressor_and_documents_alone(corpus, report):
    assert report.n_fit_queries > 100
    for options in {"mapper": Ridge()}, {"fit_queries": False}:
        other = compare_strategies(*corpus.vectors, corpus.relevant, n_pairs=200, **options)
        assert (other.n_fit_documents, other.n_fit_queries) == (200, 0)
        assert 0.3 < other.ndcg["map_queries"] != report.ndcg["map_queries"]


def test_it_is_repeatable_and_takes_one_query(corpus, report):
    assert compare_strategies(*corpus.vectors, corpus.relevant) == report
    alone = compare_strategies(corpus.old, corpus.new, None, corpus.new_queries[:1], {(0, 0)})
    assert alone.ndcg_interval["re_embed"] == (0, 1)


def test_rows_or_labels_that_do_not_match_are_noticed(corpus):
    with pytest.warns(CrossMapWarning, match="old_documents and new_documents look unrelated"):
        compare_strategies(corpus.old[::-1], *corpus.vectors[1:])
    with pytest.warns(CrossMapWarning, match="hardly more relevant documents"):
        compare_strategies(*corpus.vectors, corpus.relevant + [0, 1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"relevant": [(0, 800)]}, "document row 800, but the rows are 0 to 799"),
        ({"relevant": [(-1, 0)]}, "query row -1"),
        ({"relevant": [("q1", "d1")]}, "ids into row numbers"),
        ({"relevant": []}, "relevant must list"),
        ({"relevant": [(0, 0, 0)]}, "no document as relevant"),
        ({"metric": "l2"}, "metric must be"),
        ({"k": 800}, "more than 800 documents"),
        ({"new_queries": np.ones((300, 24))}, "new_queries has 24 dimensions.*swapped"),
        ({"old_queries": np.ones((5, 24))}, "5 rows and new_queries has 300"),
        ({"old_documents": np.full((800, 24), np.nan)}, "old_documents contains NaN"),
    ],
)
def test_bad_input(corpus, change, cause):
    names = "old_documents", "new_documents", "old_queries", "new_queries"
    with pytest.raises(ValueError, match=cause):
        compare_strategies(**dict(zip(names, corpus.vectors, strict=True)) | change)


@pytest.mark.parametrize("labeled", [False, True])
def test_a_query_without_a_vector_is_left_out(corpus, labeled):
    old, new = corpus.old_queries[:60].copy(), corpus.new_queries[:60].copy()
    old[:10] = new[5:20] = 0
    labels = (corpus.relevant[:60], corpus.relevant[20:60] - [20, 0]) if labeled else (None, None)
    report = compare_strategies(corpus.old, corpus.new, old, new, labels[0])
    assert report == compare_strategies(corpus.old, corpus.new, old[20:], new[20:], labels[1])
    assert report.n_queries == 40
    with pytest.raises(ValueError, match="Every query in relevant is a row of zeros"):
        compare_strategies(corpus.old, corpus.new, old, new, corpus.relevant[:20])
    with pytest.raises(ValueError, match="Every query is a row of zeros"):
        compare_strategies(corpus.old, corpus.new, old[:20], new[:20])


def test_a_frozen_map_cannot_serve_both_directions(corpus):
    with pytest.raises(ValueError, match="cannot be frozen"):
        compare_strategies(*corpus.vectors, mapper=FrozenEstimator(Ridge()))
