"""What more cores and a GPU give, on planted spaces. It reads nothing from DATA."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from harness import best, clock, planted, table
from joblib import cpu_count
from threadpoolctl import threadpool_limits

import skcrossmap as sk
from skcrossmap.search import CSLS, Index, InvertedSoftmax, nearest

X, y = planted(200_000, 300)
SPACES = {"source_space": X, "target_space": y}
CORES = sorted({1, 2, cpu_count()})


def searches(device=None):
    """Pieces of work by name, each among all the candidates."""
    index = Index(y, device)

    def corrected(rule, queries):
        return rule(X, y, copy=False, device=device).search(queries)

    return {
        "prepared `Index`, 1 query": partial(index.search, X[:1], 10),
        "prepared `Index`, 1,500 queries": partial(index.search, X[:1500], 10),
        "prepared `Index`, 50,000 queries": partial(index.search, X[:50_000], 10),
        "`nearest` from cold, 1,500 queries": partial(nearest, X[:1500], y, 10, device=device),
        "`CSLS` from cold, 20,000 queries": partial(corrected, CSLS, X[:20_000]),
        "`InvertedSoftmax` from cold, 1,500 queries": partial(corrected, InvertedSoftmax, X[:1500]),
    }


def fits():
    def fit(mapper, n_pairs):
        return partial(mapper.fit, X[:n_pairs], y[:n_pairs], **SPACES)

    # Without the trial, which could find these easy pairs in no need of training.
    max_margin = sk.MaxMarginMapper(random_state=0, tol=0, validation_fraction=0)
    return {
        "multi-step fit, 100,000 pairs": fit(sk.MultiStepMapper(), 100_000),
        "max-margin fit, 5,000 pairs": fit(max_margin, 5000),
        "self-learning, 1,000 pairs": fit(sk.SelfLearningMapper(max_margin, random_state=0), 1000),
    }


def cores():
    for name, work in (searches() | fits()).items():
        seconds = []
        for n_cores in CORES:
            with threadpool_limits(n_cores):
                seconds.append(best(work, repeat=5 if "1 query" in name else 2)[0])
        yield name, *map(clock, seconds), f"{seconds[0] / seconds[-1]:.1f}x"


def gpu():
    on_processor = searches()
    for name, work in searches("cuda").items():
        is_same = np.array_equal(work()[0], on_processor[name]()[0])
        ours, others = best(work, on_processor[name])
        yield name, clock(ours), "all the cores", clock(others), "yes" if is_same else "no"

    candidates, index = torch.from_numpy(y).cuda(), Index(y, "cuda")

    def plain_torch(queries):
        bands = torch.from_numpy(queries).cuda().split(2048)
        return torch.cat([(band @ candidates.T).topk(10).indices for band in bands]).cpu()

    for queries in X[:1], X[:1500], X[:50_000]:
        ours, others = best(partial(index.search, queries, 10), partial(plain_torch, queries))
        name = f"prepared `Index`, {len(queries):,}"
        yield name, clock(ours), "torch's `topk`", clock(others), ""


table(["Work", *(f"Cores: {n}" for n in CORES), "Gain"], cores)
if find_spec("torch"):
    import torch

    if torch.cuda.is_available():
        table(["Work", torch.cuda.get_device_name(), "Beside", "Its time", "Same lists"], gpu)
