"""Time and added memory as the input grows, on planted spaces."""

from functools import partial

import numpy as np
from harness import clock, product, table, timed, traced

import skcrossmap as sk
from skcrossmap.search import CSLS, nearest

SIZES = [(2000, 300), (200_000, 300), (2_000_000, 300), (50_000, 1024), (50_000, 3072)]


def planted(n, width):
    """Clustered unit rows, and a noisy copy with its columns reversed."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((200, width), "f")
    topics = centres[rng.integers(200, size=n // 25)] + rng.standard_normal((n // 25, width), "f")
    X, y = np.empty((2, n, width), "f")
    for top in range(0, n, 1000):
        rows = topics[rng.integers(len(topics), size=1000)] + rng.standard_normal(
            (1000, width), "f"
        )
        noisy = rows + rng.standard_normal((1000, width), "f")
        for out, block in (X, rows), (y, noisy):
            out[top : top + 1000] = block / np.linalg.norm(block, axis=1, keepdims=True)
    return X, y


def cell(work):
    seconds, peak = traced(work)
    return f"{clock(seconds)}, {peak:,.0f} MB"


def arrays():
    for n, width in SIZES:
        X, y = planted(n, width)
        mapper, pairs, queries = sk.MultiStepMapper(), (X[: n // 2], y[: n // 2]), X[-1000:]
        yield (
            f"{n:,} x {width:,}",
            cell(partial(mapper.fit, *pairs, source_space=X, target_space=y)),
            cell(partial(mapper.transform, X)),
            clock(timed(partial(product, queries, y))[1]),
            cell(partial(nearest, queries, y, 10)),
            cell(lambda X=X, y=y, queries=queries: CSLS(X, y, copy=False).search(queries)),
        )


def training():
    for n, width in (200, 50), (5000, 300), (100_000, 300), (5000, 1024):
        X, y = planted(max(2 * n, 20_000), width)
        mapper = sk.MaxMarginMapper(random_state=0, tol=0)
        fit = partial(mapper.fit, X[:n], y[:n], source_space=X, target_space=y)
        yield f"{n:,} x {width:,}", cell(fit)


table(["Words", "Multi-step fit on half", "`transform`", "Bare GEMM", "`nearest`", "CSLS"], arrays)
table(["Pairs", "Max-margin fit"], training)
