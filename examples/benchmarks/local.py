"""LocallyLinearMapper: its gain over the global map, and what that costs."""

from functools import partial

import numpy as np
from distributed import Client, LocalCluster
from harness import SCRATCH, TASKS, chosen, clock, fitted, table, task, timed
from joblib import parallel_config
from sklearn.frozen import FrozenEstimator
from threadpoolctl import threadpool_limits

import skcrossmap as sk
from skcrossmap.datasets import make_spaces
from skcrossmap.io import save_mapper

SEEDS = range(3)
LARGE = "large en-de"


def precision(mapper, name):
    source, target, _, test = task(name)
    return 100 * sk.Translator(mapper, source, target, "nn").evaluate(test, k=1).precision_at[1]


def local_stage(base, name, seed=0, n_jobs=None):
    """The local maps of a fitted base, and their seconds."""
    mapper = sk.LocallyLinearMapper(FrozenEstimator(base), n_jobs=n_jobs, random_state=seed)
    return timed(partial(fitted, mapper, *task(name)[:3]))


def gain():
    for name in chosen(TASKS):
        for seed in SEEDS:
            base = sk.MaxMarginMapper(random_state=seed)
            base_time = timed(partial(fitted, base, *task(name)[:3]))[1]
            local, local_time = local_stage(base, name, seed)
            ratio = 1 + local_time / base_time
            longer = sk.MaxMarginMapper(max_iter=round(ratio * base.max_iter), random_state=seed)
            scores = [precision(m, name) for m in (base, fitted(longer, *task(name)[:3]), local)]
            kept = "kept" if local.local_maps_kept_ else "not kept"
            yield name, seed, *(f"{score:.2f}" for score in scores), kept, f"{ratio:.2f}x"


def wide():
    for width in 1536, 3072:
        spaces = make_spaces(5000, width, kind="piecewise", noise=0.3, random_state=0)
        X, y = spaces.source.vectors, spaces.target.vectors
        base = sk.LeastSquaresMapper()
        base_time = timed(partial(base.fit, X, y))[1]
        save_mapper(base, SCRATCH / "base.npz")
        for shrinkage in "auto", 1:
            local = sk.LocallyLinearMapper(base, shrinkage=shrinkage, random_state=0)
            seconds = timed(partial(local.fit, X, y))[1]
            save_mapper(local, SCRATCH / "local.npz")
            sizes = [(SCRATCH / name).stat().st_size for name in ("local.npz", "base.npz")]
            kept = "kept" if local.local_maps_kept_ else "not kept"
            yield width, shrinkage, kept, f"{seconds / base_time:.1f}x", f"{np.divide(*sizes):.1f}x"


def workers():
    base = fitted(sk.MaxMarginMapper(random_state=0), *task(LARGE)[:3])
    with threadpool_limits(1):
        one, two = (local_stage(base, LARGE, n_jobs=n_jobs)[1] for n_jobs in (1, 2))
        yield "threads, `n_jobs=2`", clock(one), clock(two), f"{one / two:.2f}x"
        settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with (
            LocalCluster(n_workers=2, **settings) as cluster,
            Client(cluster),
            parallel_config(backend="dask"),
        ):
            two = local_stage(base, LARGE, n_jobs=-1)[1]
        yield "Dask", clock(one), clock(two), f"{one / two:.2f}x"


if __name__ == "__main__":  # Dask's workers import this file.
    scores = ["Global P@1", "Given the same time", "Local P@1"]
    table(["Dictionary", "Seed", *scores, "Local maps", "Time over the base's"], gain)
    table(["Width", "Shrinkage", "Local maps", "Time over the base's", "File size"], wide)
    table(["Local stage", "One worker", "Two", "Speed-up"], workers)
