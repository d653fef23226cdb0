"""Each retrieval rule equals its definition, worked out on the whole matrix of cosines."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from sklearn.preprocessing import normalize

from skcrossmap import Embeddings
from skcrossmap.datasets import make_spaces
from skcrossmap.search import CSLS, InvertedSoftmax, nearest
from skcrossmap.search._engine import top_k, top_k_both_ways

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
    pairs, evidence = [], CSLS._evidence

    def counting(self, targets, sources):
        pairs.append(len(targets) * len(sources))
        return evidence(self, targets, sources)

    monkeypatch.setattr(CSLS, "_evidence", counting)
    CSLS(sources, targets).search(sources[:20])
    assert 0 < sum(pairs) < len(sources) * len(targets) / 4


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


@pytest.mark.parametrize("order", ["tied", "rising"])
def test_many_tiles_in_both_directions(order):
    left, right = corners(1100, 0), corners(4000, 1)
    if order == "rising":  # Every tile beats the ones before it.
        left, right = abs(left), right + np.arange(4000)[:, None]
    product = left @ right.T
    found = [top_k(left, right, 7), *top_k_both_ways(left, right, 7)]
    for (indices, scores), whole in zip(found, (product, product, product.T), strict=True):
        assert_array_equal(indices[::9], np.argsort(-whole[::9], kind="stable")[:, :7])
        assert_array_equal(scores, np.take_along_axis(whole, indices, 1))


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
