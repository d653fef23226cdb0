"""Each retrieval rule equals its definition, worked out on the whole matrix of cosines."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from sklearn.preprocessing import normalize

from skcrossmap import Embeddings
from skcrossmap.datasets import make_spaces
from skcrossmap.search import CSLS, Index, InvertedSoftmax, nearest

RULES = {
    "nn": lambda sources, targets: lambda queries, k: nearest(queries, targets, k),
    "csls": lambda sources, targets: CSLS(sources, targets).search,
    "softmax": lambda sources, targets: InvertedSoftmax(sources, targets).search,
}
every_rule = pytest.mark.parametrize("rule", RULES)


def cosines(a, b):
    return normalize(np.asarray(a, float)) @ normalize(np.asarray(b, float)).T


def brute_force(rule, queries, sources, targets, n_neighbors=10, beta=30):
    def crowding(a, b):
        return np.sort(cosines(a, b))[:, -n_neighbors:].mean(axis=1)

    plain = cosines(queries, targets)
    if rule == "csls":
        return 2 * plain - crowding(queries, targets)[:, None] - crowding(targets, sources)
    if rule == "softmax":
        return beta * plain - logsumexp(beta * cosines(targets, sources), axis=1)
    return plain


def assert_best(found, expected, k, atol=1e-9):
    """The best scores, each from its own index. Only rounding may reorder near-equal ones."""
    indices, scores = found
    assert_allclose(scores, -np.sort(-expected)[:, :k], atol=atol)
    assert_allclose(scores, np.take_along_axis(expected, indices, 1), atol=atol)
    assert np.diff(np.sort(indices)).all()


@cache
def clouds(n_sources, n_targets):
    spaces = make_spaces(max(n_sources, n_targets), 8, noise=0.3, random_state=0)
    sources = spaces.source.vectors @ spaces.maps[0]
    return sources[:n_sources], spaces.target.vectors[:n_targets].astype(float)


def corners(n, seed):
    """Vectors of four signs: their cosines are exact in binary, so ties are true ties."""
    return np.random.default_rng(seed).choice([-1.0, 1.0], (n, 4))


@every_rule
@pytest.mark.parametrize("k", [1, 10, 1000])
@pytest.mark.parametrize("sizes", [(1, 1), (4, 7), (300, 500)], ids=str)
def test_equals_brute_force(rule, sizes, k):
    sources, targets = clouds(*sizes)
    expected = brute_force(rule, sources, sources, targets)
    assert_best(RULES[rule](sources, targets)(sources, k), expected, k)


@pytest.mark.parametrize(
    ("search", "rule", "options"),
    [
        (CSLS, "csls", {}),
        (CSLS, "csls", {"n_neighbors": 700}),
        (InvertedSoftmax, "softmax", {}),
        (InvertedSoftmax, "softmax", {"beta": 2}),
        (InvertedSoftmax, "softmax", {"beta": 2000}),
    ],
)
def test_bounded_search_is_exact_cold_and_warm(search, rule, options):
    sources, targets = clouds(8500, 700)
    queries = np.vstack([sources[:300], np.zeros(8)])
    expected = brute_force(rule, queries, sources, targets, **options)
    index = search(sources, targets, **options)
    for rows, k in (slice(1), 1), (slice(None), 3), (slice(-9, None), 50), (slice(5), 800):
        assert_best(index.search(queries[rows], k), expected[rows], k)


def test_csls_skips_most_of_the_product(monkeypatch):
    sources, targets = clouds(9000, 9000)
    search, exact = CSLS(sources, targets), []

    def counting(queries, k):
        exact.append(len(queries))
        return Index.search(search.source_index, queries, k)

    monkeypatch.setattr(search.source_index, "search", counting)
    search.search(sources[:20])
    assert 0 < sum(exact) < len(targets) / 20


@pytest.mark.parametrize("rule", [CSLS, InvertedSoftmax])
def test_eight_threads_get_the_answers_of_one(rule):
    rng = np.random.default_rng(0)
    sources, targets = rng.standard_normal((2, 9000, 32), np.float32)
    batches = np.split(sources[:480], 24)
    indices, scores = rule(sources, targets).search(sources[:480], 3)
    shared = rule(sources, targets)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda batch: shared.search(batch, 3), batches))
    assert_array_equal(np.vstack([hits[0] for hits in found]), indices)
    assert_allclose(np.vstack([hits[1] for hits in found]), scores, atol=1e-5 * (rule is not CSLS))
    assert_array_equal(pickle.loads(pickle.dumps(shared)).search(batches[0], 3)[0], indices[:20])


def test_matching_ranks_the_nearest_by_their_exact_csls():
    sources, targets = clouds(300, 500)
    plain, csls = cosines(sources, targets), brute_force("csls", sources, sources, targets)
    forward, backward = CSLS(sources, targets).match_both_ways()
    for found, near, expected in (forward, plain, csls), (backward, plain.T, csls.T):
        is_near = near >= np.sort(near)[:, [-10]]
        assert_best(found, np.where(is_near, expected, -np.inf), 10)


@every_rule
@pytest.mark.parametrize("n_sources", [50, 8300])
@pytest.mark.parametrize("k", [1, 25])
def test_the_lower_index_wins_a_tie(rule, n_sources, k):
    sources, targets = corners(n_sources, 0), corners(300, 1)
    expected = brute_force(rule, sources[:20], sources, targets)
    indices, scores = found = RULES[rule](sources, targets)(sources[:20], k)
    assert_best(found, expected, k)
    assert (np.diff(indices)[np.diff(scores) == 0] > 0).all()
    if rule != "softmax":  # whose sums of equal terms differ by rounding
        assert_array_equal(indices, np.argsort(-expected.round(9), kind="stable")[:, :k])


AWKWARD = {
    "float32": np.float32,
    "float16": lambda rows: np.float16(300 * rows),
    "int8": lambda rows: np.int8(20 * rows),
    "tiny": lambda rows: np.float32(1e-20 * rows),
    "huge": lambda rows: np.float32(1e20 * rows),
    "zero vectors": lambda rows: rows * (np.arange(len(rows)) % 7 > 0)[:, None],
    "duplicates": lambda rows: np.repeat(rows[::4], 4, axis=0),
    "strided": lambda rows: np.asfortranarray(rows)[::2, ::-1],
}


@every_rule
@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_vectors(rule, change):
    sources, targets = map(change, clouds(100, 120))
    sources.flags.writeable = targets.flags.writeable = False
    plain = [rows / float(abs(rows).max()) for rows in map(np.float64, (sources, targets))]
    indices, scores = found = RULES[rule](sources, targets)(sources, 5)
    assert_best(found, brute_force(rule, plain[0], *plain), 5, atol=1e-4)
    assert scores.dtype == np.result_type(targets, np.float32) and indices.dtype == np.intp


@every_rule
def test_memory_maps_and_embeddings(rule, tmp_path):
    sources, targets = clouds(100, 120)
    np.save(tmp_path / "targets.npy", targets)
    mapped = Embeddings(map(str, range(120)), np.load(tmp_path / "targets.npy", mmap_mode="r"))
    expected = brute_force(rule, sources, sources, targets)
    assert_best(RULES[rule](sources, mapped)(sources.tolist(), 3), expected, 3)


def test_a_memory_map_is_not_copied(tmp_path):
    np.save(tmp_path / "pool.npy", np.random.default_rng(0).random((40_000, 100), np.float32))
    pool = np.load(tmp_path / "pool.npy", mmap_mode="r")
    tracemalloc.start()
    indices = nearest(np.float64(pool[[5, 39_999]]), pool)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert indices.tolist() == [[5], [39_999]] and peak < pool.nbytes / 4


@every_rule
@pytest.mark.parametrize(
    ("queries", "targets", "k", "cause"),
    [
        ([[1, 0]], np.eye(2), 0, "k must be a whole number"),
        ([[1, 0]], np.eye(2), 1.5, "k must be a whole number"),
        ([1, 0], np.eye(2), 1, "queries must be a dense 2-D array"),
        ([[1, 0]], np.empty((0, 2)), 1, "must be a dense 2-D array"),
        ([[1, 0]], np.eye(3), 1, "have 2 dimensions and the .* 3"),
        ([[1, np.nan]], np.eye(2), 1, "queries contains NaN"),
        ([[1, 0]], [[np.inf, 0]], 1, "(candidates|targets) contains NaN or infinity"),
    ],
)
def test_bad_input(rule, queries, targets, k, cause):
    with pytest.raises(ValueError, match=cause):
        RULES[rule](np.eye(2), targets)(queries, k)
