"""What the migration tools require of the two models' vectors."""

import pytest

from skcrossmap import Embeddings
from skcrossmap.datasets import make_spaces
from skcrossmap.migration import ResultMerger, compare_strategies


def test_ids_in_another_order_are_refused_and_the_remedy_works():
    spaces = make_spaces(200, 8, noise=0.01, random_state=0)
    old, queries = spaces.source, (spaces.source.vectors[:20], spaces.target.vectors[:20])
    order = [1, 0, *range(2, 200)]  # Too small a change to show in the vectors.
    new = Embeddings([old.words[row] for row in order], spaces.target.vectors[order])
    with pytest.raises(ValueError, match="different ids"):
        compare_strategies(old, new, *queries)
    with pytest.raises(ValueError, match=r"Pass new_sample\[old_sample.words\]"):
        ResultMerger().fit(old, new)
    ResultMerger().fit(old, new[old.words])
