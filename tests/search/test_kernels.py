"""Each kernel keeps within its error bound, so selecting from its tiles equals brute force."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skcrossmap.search._candidates import METRICS, Candidates
from skcrossmap.search._counting import count_in_tile
from skcrossmap.search._kernels import FloatKernel, _onnx
from skcrossmap.search._kernels._int8 import Int8Kernel
from skcrossmap.search._kernels._rotation import Rotation
from skcrossmap.search._kernels._torch import TorchKernel
from skcrossmap.search._scan import Scan
from skcrossmap.search._tile import ALL
from skcrossmap.search._top_k import TopK

needs_integers = pytest.mark.skipif(
    not _onnx.is_available(), reason="needs VNNI and the extra fast"
)
SHAPES = {
    "plain": lambda rows, rng: rows,
    "off centre": lambda rows, rng: rows + 2,
    "one large dimension": lambda rows, rng: rows * np.r_[30, np.ones(rows.shape[1] - 1)],
    "uneven lengths": lambda rows, rng: rows * rng.lognormal(0, 2, (len(rows), 1)),
    "small": lambda rows, rng: rows * 1e-9,
    "duplicates": lambda rows, rng: rows[rng.integers(max(len(rows) // 20, 1), size=len(rows))],
    "three vectors": lambda rows, rng: rows[rng.integers(min(len(rows), 3), size=len(rows))],
    "zero rows": lambda rows, rng: rows * (rng.random((len(rows), 1)) < 0.5),
}


def check(kernel, vectors, k, penalties=None):
    """Compare with all the exact scores. Returns the largest error as a share of its bound."""
    pool = kernel.candidates
    queries = pool.check_queries(vectors)
    rows, columns = np.arange(len(vectors))[:, None], np.arange(len(pool))
    exact = pool.exact_scores(queries.vectors, rows, np.tile(columns, (len(rows), 1)))
    exact = exact if penalties is None else exact - penalties
    thresholds = exact[:, 0]
    scan, shares, counts = Scan(kernel, queries), [], []
    forward = TopK(len(exact), min(k, len(pool)), exact.dtype)
    backward = [TopK(len(columns[part]), min(k, len(exact)), exact.dtype) for part in scan.blocks]

    def visit(tile, band, block):
        mine, part = rows[scan.bands[band], 0], scan.blocks[block]
        whole = exact[mine][:, part]
        tile = tile if penalties is None else tile.minus(penalties[part])
        shares.append((abs(tile.scores(ALL) - whole) / tile.error[:, None]).max())
        forward.update(tile, part.start, mine)
        backward[block].update(tile.transposed(), mine[0])
        found = count_in_tile(tile, thresholds[mine], None, lambda r, c: whole[r, c])
        margin = 2 * pool.rounding_error(queries)[mine, None]  # Masses of ties may go either way.
        counts.append((whole >= thresholds[mine, None] + margin).sum(axis=1) <= found)
        counts.append(found <= (whole >= thresholds[mine, None] - margin).sum(axis=1))

    scan.run(visit)
    assert max(shares) <= 1 and np.concatenate(counts).all()
    parts = [exact[:, part].T for part in scan.blocks]
    for selection, scores in zip([forward, *backward], [exact, *parts], strict=True):
        found = selection.finish(lambda r, c, scores=scores: scores[r, c])
        assert_array_equal(found[0], np.argsort(-scores, kind="stable")[:, :k])
    return max(shares)


@pytest.fixture(
    scope="module", params=["float", pytest.param("int8", marks=needs_integers), "torch"]
)
def make_kernel(request):
    if request.param == "torch":
        return partial(TorchKernel, device=request.getfixturevalue("torch_device"), keep=True)
    return partial(Int8Kernel, keep=True) if request.param == "int8" else FloatKernel


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 2**32),
    n_queries=st.sampled_from([1, 7, 60]),
    n_candidates=st.sampled_from([1, 30, 700, 9000]),
    width=st.sampled_from([3, 17, 40]),
    k=st.sampled_from([1, 4, 20]),
    metric=st.sampled_from(METRICS),
    shape=st.sampled_from(list(SHAPES)),
    penalty=st.sampled_from([None, 0.3]),
)
def test_a_kernel_equals_brute_force(
    make_kernel, seed, n_queries, n_candidates, width, k, metric, shape, penalty
):
    rng = np.random.default_rng(seed)
    rows = SHAPES[shape](rng.standard_normal((n_queries + n_candidates, width)), rng)
    pool = Candidates(np.float32(rows[n_queries:]), metric, assume_unit=False)
    penalties = None
    if penalty and metric != "euclidean":
        penalties = np.float32(penalty * pool.longest**2 * rng.integers(3, size=n_candidates))
    check(make_kernel(pool), rows[:n_queries], k, penalties)


@needs_integers
def test_the_best_candidate_survives_when_the_bound_is_tight():
    """After the rotation, every number of the best candidate rounds down by almost half a step.

    Its rivals round up as far, so they seem better by nearly twice the bound. The query has equal
    numbers, which makes both errors parallel to it.
    """
    width = 64
    best, rival = np.full(width, 10.499), np.full(width, 10.501)
    rival[0] = 9.501
    sets_the_step = np.r_[127, -127, np.zeros(width - 2)]
    rotated = np.vstack([[rival] * 5, best, sets_the_step])
    rotated = np.vstack([rotated, -rotated])  # so that the kernel does not centre them
    back = Rotation(width).apply(np.eye(width, dtype=np.float32)).T
    pool = Candidates(np.float32(rotated @ back), "dot", assume_unit=False)
    query = np.ones((1, width)) @ back
    assert (query @ pool.vectors.T).argmax() == 5
    assert check(Int8Kernel(pool, keep=False), query, 1) > 0.98


@needs_integers
def test_penalties_too_large_for_integers():
    rng = np.random.default_rng(0)
    pool = Candidates(rng.standard_normal((500, 16), np.float32), "cosine", assume_unit=False)
    penalties = np.float32(1e6 * (np.arange(500) % 2))
    check(Int8Kernel(pool, keep=False), rng.standard_normal((5, 16)), 3, penalties)


@pytest.mark.parametrize("width", [1, 2, 97, 300, 1024])
def test_the_rotation_keeps_dot_products_and_spreads_each_dimension(width):
    rotated = Rotation(width).apply(np.eye(width, dtype=np.float32))
    assert_allclose(rotated.astype(float) @ rotated.T, np.eye(width), atol=1e-6)
    assert abs(rotated).max() <= 2.001 / np.sqrt(width)
