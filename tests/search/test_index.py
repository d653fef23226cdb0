"""The index equals brute force under every metric, with every kernel."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from skcrossmap.search import CSLS, Index, InvertedSoftmax, nearest
from skcrossmap.search._kernels import _onnx

every_metric = pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra gpu")
needs_integers = pytest.mark.skipif(
    not _onnx.is_available(), reason="needs VNNI and the extra fast"
)


def similarities(metric, queries, candidates):
    """Scores for which higher is better."""
    queries, candidates = np.float64(queries), np.float64(candidates)
    if metric == "euclidean":
        return -cdist(queries, candidates)
    if metric == "cosine":
        return normalize(queries) @ normalize(candidates).T
    return queries @ candidates.T


def assert_best(found, expected, k, metric="cosine"):
    indices, scores = found
    assert_array_equal(indices, np.argsort(-expected, kind="stable")[:, :k])
    scores = -scores if metric == "euclidean" else scores
    assert_allclose(scores, np.take_along_axis(expected, indices, 1), rtol=1e-5, atol=1e-6)


def random_rows(n, width, seed=0):
    return np.random.default_rng(seed).standard_normal((n, width), np.float32)


@every_metric
@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_every_method_equals_brute_force(metric, library, request):
    device = request.getfixturevalue("torch_device") if library == "torch" else None
    queries, candidates = random_rows(70, 9, 1), random_rows(333, 9)
    expected, index = (
        similarities(metric, queries, candidates),
        Index(candidates, device, metric=metric),
    )
    sign = -1 if metric == "euclidean" else 1
    indices, scores = index.search(queries, 5)
    assert_best((indices, scores), expected, 5, metric)
    assert_array_equal(index.score_pairs(queries, indices), scores)
    forward, backward = index.search_both_ways(queries, 5)
    assert_array_equal(forward, (indices, scores))
    assert_best(backward, expected.T, 5, metric)

    thresholds = np.sort(expected)[:, 99:101].mean(axis=1)
    ahead, skip = expected >= thresholds[:, None], np.arange(333) % 3 == 0
    assert_array_equal(index.count_at_least(queries, sign * thresholds), ahead.sum(axis=1))
    pairs = np.arange(70), indices[:, 0]
    ahead[pairs], ahead[:, skip] = False, False
    counts = index.count_at_least(queries, sign * thresholds, skip=skip, skip_pairs=pairs)
    assert_array_equal(counts, ahead.sum(axis=1))

    if metric != "euclidean":
        penalties = np.linspace(0, 1, 333)
        penalized, plain = index.search_penalized(queries, penalties, 3, k_plain=5)
        assert_best(penalized, expected - penalties, 3)
        assert_array_equal(plain, (indices, scores))
        assert_allclose(index.log_sum_exp(queries, 3), logsumexp(3 * expected, axis=1), rtol=1e-5)


@pytest.mark.parametrize("order", ["tied", "rising"])
def test_many_tiles_in_both_directions(order):
    """The products are exact in binary, so ties are true ties."""
    rng = np.random.default_rng(0)
    left, right = rng.choice([-1.0, 1.0], (600, 4)), rng.choice([-1.0, 1.0], (8300, 4))
    if order == "rising":  # Every tile beats the ones before it.
        left, right = abs(left), right + np.arange(len(right))[:, None]
    index, product = Index(right, metric="dot"), left @ right.T
    with threadpool_limits(3):
        found = [index.search(left, 7), *index.search_both_ways(left, 7)]
    for (indices, scores), whole in zip(found, (product, product, product.T), strict=True):
        assert_array_equal(indices[::9], np.argsort(-whole[::9], kind="stable")[:, :7])
        assert_array_equal(scores, np.take_along_axis(whole, indices, 1))


@every_metric
@pytest.mark.parametrize("n_single", [0, 8000])
def test_of_many_copies_the_first_come_first(metric, n_single):
    queries, distinct = random_rows(1100, 64, 1), random_rows(100 + n_single, 64)
    rows = np.r_[np.random.default_rng(0).integers(100, size=32_000), 100 : 100 + n_single]
    indices, scores = Index(distinct[rows], metric=metric).search(queries, 3)
    expected = similarities(metric, queries[:20], distinct)[:, rows]
    assert_best((indices[:20], scores[:20]), expected, 3, metric)


def test_a_score_does_not_depend_on_the_batch():
    queries, index = random_rows(40, 300, 1), Index(random_rows(2000, 300))
    alone = [index.search(query[None], 5)[1][0] for query in queries]
    assert_array_equal(index.search(queries, 5)[1], alone)


def test_distances_far_from_the_origin_keep_their_digits():
    queries, candidates = random_rows(20, 16, 1) + 3000, random_rows(3000, 16) + 3000
    found = Index(candidates, metric="euclidean").search(queries, 5)
    assert_best(found, similarities("euclidean", queries, candidates), 5, "euclidean")


@every_metric
def test_no_queries(metric):
    index, none = Index(np.eye(3), metric=metric), np.empty((0, 3))
    assert index.search(none, 2)[0].shape == (0, 2)
    assert index.count_at_least(none, []).shape == (0,)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Index(np.eye(2), metric="l1"), "metric must be one of"),
        (lambda: Index([[np.nan, 0]], metric="dot"), "candidates contains NaN"),
        (lambda: Index([[np.inf, 0]], metric="euclidean"), "candidates contains NaN"),
        (lambda: Index(np.eye(2), metric="dot").search([[np.nan, 0]]), "queries contains NaN"),
        (lambda: Index(np.float32([[1e30]]), metric="dot").search([[1e30]]), "too long"),
        (lambda: Index(np.float32([[1e30], [0]]), metric="euclidean"), "too long"),
        (lambda: Index(np.eye(2)).search_penalized(np.eye(2), [1]), "penalties must have shape"),
        (lambda: Index(np.eye(2), metric="euclidean").log_sum_exp(np.eye(2)), "not distances"),
        (lambda: Index(np.eye(2)).score_pairs(np.eye(2), [0, 1]), "a row for each query"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_device_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="needs torch, which is the extra 'gpu'"):
        Index(np.eye(2), "cuda")


@needs_torch
@pytest.mark.parametrize("device", ["gpu", "meta", "cuda:99"])
def test_torch_refuses_a_device_at_once(device):
    with pytest.raises(ValueError, match="cannot use the device"):
        Index(np.eye(2), device)


@pytest.mark.parametrize("precision", ["highest", "high", "medium"])
def test_torch_gives_the_same_answers_whatever_its_settings(precision, torch_device):
    import torch

    sources, targets = random_rows(8500, 64, 1), random_rows(3000, 64)
    targets.flags.writeable = False
    torch.set_float32_matmul_precision(precision)
    try:
        with torch.autocast(torch_device):
            found = nearest(sources[:50], targets[::-1], 5, device=torch_device)
            assert_array_equal(found, nearest(sources[:50], targets[::-1], 5))
            for rule in CSLS, InvertedSoftmax:
                search = pickle.loads(pickle.dumps(rule(sources, targets, device=torch_device)))
                expected = rule(sources, targets).search(sources[:50], 3)
                assert_allclose(search.search(sources[:50], 3), expected, atol=1e-4)
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.fixture(scope="module")
def large():
    """Queries and candidates for which the index chooses integer products, and some answers."""
    queries, candidates = random_rows(1400, 128, 1), random_rows(120_000, 128)
    return queries, candidates, nearest(queries[:64], candidates, 5)


@needs_integers
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_warm_index_serves_threads_pickles_and_forks(large):
    queries, candidates, expected = large
    index = Index(candidates)
    assert_array_equal([part[:64] for part in index.search(queries, 5)], expected)

    def check(searcher=index):
        with ThreadPoolExecutor(8) as pool:
            found = pool.map(lambda batch: searcher.search(batch, 5), np.split(queries[:64], 8))
            assert_array_equal(np.concatenate(list(found), axis=1), expected)

    check()
    check(pickle.loads(pickle.dumps(index)))
    if hasattr(os, "fork"):
        child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0


def test_shallow_and_deep_ranks_in_one_large_count(large):
    queries, candidates, (best, _) = large
    index, depths = Index(candidates), np.tile([1, 4, 4, 5000], 16)
    ranked = index.search(queries[:64], 5000)[1]
    thresholds = np.r_[ranked[np.arange(64), depths - 1], np.ones(len(queries) - 64)]
    counts = index.count_at_least(queries, thresholds, skip_pairs=(np.arange(64), best[:, 0]))
    assert_array_equal(counts[:64], depths - 1)
    assert not counts[64:].any()


def test_nothing_is_kept_of_a_memory_map(large, tmp_path):
    queries, candidates, expected = large
    np.save(tmp_path / "candidates.npy", candidates)
    index = Index(np.load(tmp_path / "candidates.npy", mmap_mode="r"))
    tracemalloc.start()
    with threadpool_limits(1):
        found = index.search(queries, 5)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(found[0][:64], expected[0])
    assert kept < candidates.nbytes / 200 and peak < candidates.nbytes / 2


def test_a_large_search_works_without_onnxruntime():
    program = """
import sys, numpy as np
sys.modules["onnxruntime"] = None
from skcrossmap.search import Index
rows = np.random.default_rng(0).random((70_000, 256), np.float32) - 0.5
index = Index(rows)
print(*(index.search(rows[[row]])[0].item() for row in range(6)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program]).split() == b"0 1 2 3 4 5".split()
    )


@needs_integers
def test_onnxruntime_loads_only_for_a_large_search_and_writes_nothing(tmp_path):
    program = """
import sys, numpy as np
from skcrossmap.search import nearest
rows = np.random.default_rng(0).random((60_000, 256), np.float32) - 0.5
for n_queries in 50, 1400:
    nearest(rows[:n_queries], rows)
    print("onnxruntime" in sys.modules)
"""
    unset = ("ORT_", "XDG_", "CI", "GITHUB_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"], str(tmp_path))
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == ["False", "True"] and not list(tmp_path.iterdir())
