"""Queries that are given with the other model's documents are refused."""

import numpy as np
import pytest

from skcrossmap import IndexMapper
from skcrossmap.migration import ResultMerger, compare_strategies

CALLS = {
    "report": compare_strategies,
    "merger": ResultMerger().fit,
    "mapper": lambda X, y, a, b: IndexMapper().fit(X, y, source_queries=a, target_queries=b),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_swapped_queries_are_refused(call):
    rng = np.random.default_rng(0)
    texts = rng.standard_normal((350, 64))
    old, new = (
        texts @ np.linalg.qr(rng.standard_normal((64, 64)))[0] + rng.standard_normal(64)
        for _ in range(2)
    )
    call(old[:300], new[:300], old[300:], new[300:])
    for queries in (new[300:], old[300:]), (old[300:], old[300:]):
        with pytest.raises(ValueError, match="more like the other model's documents"):
            call(old[:300], new[:300], *queries)
