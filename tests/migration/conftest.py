from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def corpus():
    """800 documents and 300 queries under two models. Query i is relevant to document i.

    The new model is better, wider, has a large common offset, and gives queries one of their own.
    """
    rng = np.random.default_rng(0)
    documents = rng.standard_normal((800, 20))
    texts = np.vstack([documents, documents[:300] + 0.7 * rng.standard_normal((300, 20))])

    def embed(width, noise):
        axes = np.linalg.qr(rng.standard_normal((width, 20)))[0].T
        return (texts @ axes + noise * rng.standard_normal((1100, width))).astype(np.float32)

    old, new = embed(24, 0.7), embed(32, 0.3) + 2
    new[800:] += 0.5 * rng.standard_normal(32, np.float32)
    return SimpleNamespace(
        old=old[:800],
        new=new[:800],
        old_queries=old[800:],
        new_queries=new[800:],
        vectors=(old[:800], new[:800], old[800:], new[800:]),
        relevant=np.column_stack([np.arange(300), np.arange(300)]),
    )
