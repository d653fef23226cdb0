import numpy as np
from numpy.testing import assert_allclose

from skcrossmap._utils.rows import unit
from skcrossmap.mappers.self_learning._induction import mutual_matches


def test_matches_are_the_mutual_csls_neighbours():
    rng = np.random.default_rng(0)
    source, target = unit(rng.standard_normal((60, 30))), unit(rng.standard_normal((70, 30)))
    cosines = source @ target.T
    csls = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None]
    csls -= np.sort(cosines, 0)[-10:].mean(0)
    mutual = (csls == csls.max(0)) & (csls == csls.max(1)[:, None])
    found = mutual_matches(source, target)
    assert mutual[found.sources, found.targets].all()
    assert_allclose(found.scores, np.sort(csls[mutual])[::-1])
