"""Which rows of the spaces take part."""

import numpy as np
import pytest

from skcrossmap import MultiStepMapper, OrthogonalMapper, SelfLearningMapper


def test_max_words_bounds_the_search(shuffled):
    X, y, _, _ = shuffled(800, noise=0.1)
    mapper = SelfLearningMapper(OrthogonalMapper(), max_words=300, random_state=0)
    assert mapper.fit(X[-20:], y[-20:], source_space=X, target_space=y).induced_pairs_.max() == 299


@pytest.mark.parametrize("factor", [0, 1], ids=["zero rows", "copies"])
def test_zero_rows_and_copies_are_no_words(shuffled, factor):
    X, y, _, _ = shuffled(300, 16, noise=0.1)
    source, target = (np.hstack([rows, factor * rows]).reshape(600, 16) for rows in (X, y))
    mapper = SelfLearningMapper(OrthogonalMapper(), max_words=300, random_state=0)
    mapper.fit(source[:40], target[:40], source_space=source, target_space=target)
    assert sorted(mapper.induced_pairs_.tolist()) == [[row, row] for row in range(0, 600, 2)]


def test_a_space_of_zeros_is_refused(shuffled):
    X, y, _, _ = shuffled(100)
    with pytest.raises(ValueError, match="Every row of target_space is zeros"):
        SelfLearningMapper().fit_unpaired(X, 0 * y)


def test_pairs_take_the_form_that_the_seeds_have(shuffled):
    """Each target word has three forms, and the dictionary lists the rarest."""
    X, y, _, _ = shuffled(600, 30, noise=0.1)
    rng = np.random.default_rng(0)
    endings = 0.4 * y.std() * rng.standard_normal((3, 1, 30))
    forms = y + endings + 0.1 * y.std() * rng.standard_normal((3, *y.shape))
    order = np.argsort((np.arange(600) + [[0], [50], [200]]).ravel())
    mapper = SelfLearningMapper(MultiStepMapper(), max_words=600, random_state=0)
    mapper.fit(X[::4], forms[2, ::4], source_space=X, target_space=np.vstack(forms)[order])
    form, word = np.divmod(order[mapper.induced_pairs_[:, 1]], 600)
    assert np.mean(word == mapper.induced_pairs_[:, 0]) > 0.95
    assert np.mean(form == 2) > 0.8


def test_without_seeds_pairs_take_the_form_that_tends_to_come_first(shuffled):
    """Each target word has three forms. The first is the most frequent for about half of them."""
    X, y, _, _ = shuffled(600, 30, noise=0.1)
    rng = np.random.default_rng(0)
    endings = 0.4 * y.std() * rng.standard_normal((3, 1, 30))
    forms = y + endings + 0.1 * y.std() * rng.standard_normal((3, *y.shape))
    log_ranks = np.log(np.arange(600) + 30) + rng.normal([[0], [0.3], [0.3]], 0.4, (3, 600))
    order = np.argsort(log_ranks.ravel())
    mapper = SelfLearningMapper(MultiStepMapper(), max_words=600, random_state=0)
    mapper.fit_unpaired(X, np.vstack(forms)[order])
    form, word = np.divmod(order[mapper.induced_pairs_[:, 1]], 600)
    assert np.mean(word == mapper.induced_pairs_[:, 0]) > 0.95
    assert np.mean(form == 0) > 0.9
