"""Time and added memory as the input grows, on planted spaces."""

from functools import partial

from harness import clock, planted, table, traced

import skcrossmap as sk

SIZES = [(2000, 300), (200_000, 300), (2_000_000, 300), (50_000, 1024), (50_000, 3072)]


def cell(work):
    seconds, peak = traced(work)
    return f"{clock(seconds)}, {peak:,.0f} MB"


def arrays():
    for n, width in SIZES:
        X, y = planted(n, width)
        mapper, pairs = sk.MultiStepMapper(), (X[: n // 2], y[: n // 2])
        yield (
            f"{n:,} x {width:,}",
            cell(partial(mapper.fit, *pairs, source_space=X, target_space=y)),
            cell(partial(mapper.transform, X)),
        )


def training():
    """Without the trial, which could find these easy pairs in no need of training."""
    for n, width in (200, 50), (5000, 300), (100_000, 300), (5000, 1024):
        X, y = planted(max(2 * n, 20_000), width)
        mapper = sk.MaxMarginMapper(random_state=0, tol=0, validation_fraction=0)
        fit = partial(mapper.fit, X[:n], y[:n], source_space=X, target_space=y)
        yield f"{n:,} x {width:,}", cell(fit)


table(["Words", "Multi-step fit on half", "`transform`"], arrays)
table(["Pairs", "Max-margin fit"], training)
