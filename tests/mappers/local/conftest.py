import numpy as np
import pytest


@pytest.fixture(scope="session")
def islands():
    """Four clusters, each with a rotation of its own."""
    rng = np.random.default_rng(0)
    centres, region = 6 * np.eye(4, 16), rng.integers(4, size=2000)
    maps = np.linalg.qr(rng.standard_normal((4, 16, 16)))[0]
    X = centres[region] + 0.7 * rng.standard_normal((2000, 16))
    return X, np.einsum("ij,ijk->ik", X, maps[region]), centres, maps
