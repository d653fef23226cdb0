import numpy as np
import pytest

from skcrossmap.datasets import make_spaces


@pytest.fixture(scope="session")
def shuffled():
    """Makes paired rows, a target space whose order tells nothing, and that order."""

    def make(*shape, **settings):
        spaces = make_spaces(*shape, random_state=0, **settings)
        X, y = spaces.source.vectors, spaces.target.vectors
        order = np.random.default_rng(0).permutation(len(y))
        return X, y, y[order], order

    return make
