"""Searching two indexes as one, and carrying a threshold over."""

from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.io import load_mapper, save_mapper
from skcrossmap.migration import ResultMerger
from skcrossmap.search import Index

# For each kind of score, the metric that ranks alike, and how its scores become that kind.
SCORES = {
    "cosine": ("cosine", lambda scores: scores),
    "cosine_distance": ("cosine", lambda scores: 1 - scores),
    "dot": ("dot", lambda scores: scores),
    "euclidean": ("euclidean", lambda scores: scores),
    "squared_euclidean": ("euclidean", np.square),
}


def search(queries, documents, kind="cosine", depth=100):
    metric, convert = SCORES[kind]
    rows, scores = Index(documents, metric=metric).search(queries, depth)
    return rows, convert(scores)


@pytest.fixture(scope="module")
def merger(corpus):
    return ResultMerger().fit(*corpus.vectors)


@pytest.fixture(scope="module")
def halfway(corpus):
    """The arguments of `merge` for five queries, when the first half is re-embedded."""
    old, new = corpus.old_queries[:5], corpus.new_queries[:5]
    return {
        "old_queries": old,
        "old_hits": search(old, corpus.old),
        "new_queries": new,
        "new_hits": search(new, corpus.new[:400]),
        "re_embedded": range(400),
        "share": 0.5,
    }


@pytest.mark.parametrize("kind", ["cosine", "squared_euclidean"])
def test_results_go_from_the_old_to_the_new_and_never_get_worse(corpus, kind):
    merger = ResultMerger(kind).fit(corpus.old[::2], corpus.new[::2])
    old_hits, order = search(corpus.old_queries, corpus.old, kind), np.arange(800) * 7 % 800
    lists = [
        merger.merge(
            *[corpus.old_queries, old_hits, corpus.new_queries, None], re_embedded=[], share=0
        )[0]
    ]
    for share in 0.1, 0.5, 1:
        done = order[: int(800 * share)]
        rows, scores = search(corpus.new_queries, corpus.new[done], kind)
        hits = corpus.old_queries, old_hits, corpus.new_queries, (done[rows], scores)
        lists.append(merger.merge(*hits, re_embedded=done, share=share)[0])
    assert_array_equal(lists[0], old_hits[0][:, :10])
    assert_array_equal(lists[-1], done[rows[:, :10]])
    start, early, half, end = (np.mean(found[:, 0] == np.arange(300)) for found in lists)
    assert early >= start and half > start + (end - start) / 3


@pytest.mark.parametrize("width", [24, 200])  # The wider has more axes than the merger keeps.
@pytest.mark.parametrize("kind", SCORES)
def test_scores_are_z_scores(kind, width):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((403, width)) / np.arange(1, width + 1) ** 0.5 + 0.3
    queries, documents = rows[:3], rows[3:]
    hits = search(queries, documents, kind, depth=400)
    merger = ResultMerger(kind).fit(documents, documents)
    scores = merger.merge(queries, hits, queries, None, re_embedded=(), share=0, k=400)[1]
    assert_allclose(scores.mean(axis=1), 0, atol=1e-6)
    assert_allclose(scores.std(axis=1), 1, atol=0.01)


@pytest.mark.parametrize("name", ["doc-{}".format, lambda i: UUID(int=i), lambda i: ("shard", i)])
def test_ids_of_any_type(merger, halfway, name):
    named = {
        side: ([[name(i) for i in row] for row in halfway[side][0].tolist()], halfway[side][1])
        for side in ("old_hits", "new_hits")
    }
    ids, scores = merger.merge(**halfway | named | {"re_embedded": [name(i) for i in range(400)]})
    expected = merger.merge(**halfway)
    assert ids.tolist() == [[name(i) for i in row] for row in expected[0].tolist()]
    assert_array_equal(scores, expected[1])


def test_one_query_and_only_the_ids_among_its_hits(merger, halfway):
    one = {name: halfway[name][2] for name in ("old_queries", "new_queries")}
    one |= {name: [part[2] for part in halfway[name]] for name in ("old_hits", "new_hits")}
    done = [i for i in one["old_hits"][0] if i < 400]
    ids, scores = merger.merge(**one, re_embedded=done, share=0.5)
    assert_array_equal(ids, merger.merge(**halfway)[0][2])
    assert_allclose(scores, merger.merge(**halfway)[1][2], atol=1e-3)


def test_short_and_padded_lists(merger, corpus):
    old_hits = [[4, 2, -1], [7], []], [[0.9, 0.8, -3.4e38], [0.5], []]
    new_hits = [[2], [], []], [[0.99], [], []]
    hits = corpus.old_queries[:3], old_hits, corpus.new_queries[:3], new_hits
    ids, scores = merger.merge(*hits, re_embedded={2}, share=0.1)
    assert sorted(ids[0]) == [2, 4] and ids[1:].tolist() == [[7, -1], [-1, -1]]
    assert_array_equal(np.isfinite(scores), ids >= 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: {"old_hits": (a["old_hits"][0], 1 - a["old_hits"][1])}, "old_hits rise"),
        (lambda a: {"old_hits": (a["old_hits"][1], -np.sort(a["old_hits"][0]))}, "are floats"),
        (lambda a: {"new_hits": a["new_hits"][0]}, r"must be \(ids, scores\)"),
        (lambda a: {"new_hits": [part[:4] for part in a["new_hits"]]}, "each of the 5 queries"),
        (lambda a: {"re_embedded": ["1", "2"]}, "numbers and those in re_embedded are text"),
        (lambda a: {"re_embedded": np.ones(800, bool)}, "not be a mask"),
        (lambda a: {"re_embedded": 400}, "collection of ids"),
        (lambda a: {"share": 50}, "share must be"),
        (lambda a: {"old_queries": a["new_queries"]}, "32 dimensions.*swapped"),
        (lambda a: {"new_queries": a["new_queries"][:2]}, "5 old queries and 2 new"),
    ],
)
def test_bad_merges(merger, halfway, change, cause):
    with pytest.raises(ValueError, match=cause):
        merger.merge(**halfway | change(halfway))


@pytest.mark.parametrize("kinds", [("cosine", "cosine_distance"), ("euclidean", "dot")])
def test_a_threshold_keeps_the_number_of_hits_on_other_queries(corpus, kinds):
    old_texts, new_texts = corpus.old, corpus.new - 2  # A large offset would need more queries.
    merger = ResultMerger(kinds).fit(
        old_texts[:300], new_texts[:300], old_texts[:500], new_texts[:500]
    )
    old = search(old_texts[500:], old_texts, kinds[0], 800)[1]
    new = search(new_texts[500:], new_texts, kinds[1], 800)[1]
    threshold = float(np.median(old[:, 100]))

    def count(scores, limit):
        return np.sum(scores >= limit if scores[0, 0] > scores[0, -1] else scores <= limit)

    ratio = count(new, merger.convert_threshold(threshold)) / count(old, threshold)
    assert ratio == pytest.approx(1, abs=0.1)


def test_a_threshold_with_little_behind_it_is_flagged(merger, corpus):
    with pytest.warns(CrossMapWarning, match="rough"):
        assert merger.convert_threshold(0.5) < merger.convert_threshold(0.99) <= 1
    with pytest.raises(ValueError, match="never gives a score of 75"):
        merger.convert_threshold(75)
    with pytest.warns(CrossMapWarning, match="without queries"):
        between_documents = ResultMerger().fit(corpus.old, corpus.new).convert_threshold(0.5)
    as_queries = ResultMerger().fit(corpus.old, corpus.new, corpus.old, corpus.new)
    assert as_queries.convert_threshold(0.5) == between_documents


def test_bad_fits(corpus, halfway):
    with pytest.raises(NotFittedError):
        ResultMerger().merge(**halfway)
    with pytest.raises(ValueError, match="both old_queries and new_queries"):
        ResultMerger().fit(corpus.old, corpus.new, new_queries=corpus.new_queries)
    with pytest.raises(ValueError, match="two different documents"):
        ResultMerger().fit(corpus.old[:1], corpus.new[:1])
    with pytest.raises(ValueError, match="metric must be"):
        ResultMerger("l2").fit(corpus.old, corpus.new)


def test_saved_without_pickle(corpus, halfway, tmp_path):
    merger = ResultMerger(("cosine", "dot")).fit(*corpus.vectors)
    save_mapper(merger, tmp_path / "merger.npz")
    loaded = load_mapper(tmp_path / "merger.npz")
    assert_array_equal(loaded.merge(**halfway), merger.merge(**halfway))
    assert loaded.convert_threshold(0.5) == merger.convert_threshold(0.5)


def test_a_column_of_queries_is_not_taken_for_one_query(merger, halfway):
    columns = {name: pd.Series(list(halfway[name])) for name in ("old_queries", "new_queries")}
    assert_array_equal(merger.merge(**halfway | columns), merger.merge(**halfway))


def test_a_new_metric_waits_for_the_next_fit(corpus, halfway):
    merger = ResultMerger().fit(*corpus.vectors)
    expected = merger.merge(**halfway)
    assert_array_equal(merger.set_params(metric="euclidean").merge(**halfway), expected)
