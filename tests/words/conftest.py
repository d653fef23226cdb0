"""One reranker of the bundled sample, which several test files read."""

import pytest

from skcrossmap import MultiStepMapper, Reranker
from skcrossmap.datasets import load_sample


@pytest.fixture(scope="session")
def sample():
    return load_sample()


@pytest.fixture(scope="session")
def reranker(sample):
    en, de, train, _ = sample
    return Reranker(MultiStepMapper(), random_state=0).fit(train, en, de)
