"""Copies and near copies of pairs mislead no automatic choice."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from skcrossmap import CCAMapper, LeastSquaresMapper
from skcrossmap.base import Pairs
from skcrossmap.datasets import load_sample
from skcrossmap.mappers._holdout import hold_out
from skcrossmap.mappers._repeats import count_pairs

EN, DE, TRAIN, TEST = load_sample()
X, y = (rows[:, :100] for rows in TRAIN.vectors(EN, DE))
DISTINCT = np.intersect1d(*(np.unique(rows, axis=0, return_index=True)[1] for rows in (X, y)))
few_pairs = pytest.mark.filterwarnings("ignore:.* too few")


def with_copies(n_pairs, n_copies, jitter):
    """``n_pairs`` real pairs, followed by noisy copies of them in turn."""
    rng, chosen = np.random.default_rng(0), DISTINCT[:: len(DISTINCT) // n_pairs][:n_pairs]
    copied = chosen[np.arange(n_copies) % n_pairs]
    return [
        np.vstack(
            [rows[chosen], rows[copied] + rng.normal(0, jitter * rows.std(), (n_copies, 100))]
        )
        for rows in (X, y)
    ]


@few_pairs
@pytest.mark.parametrize("jitter", [0, 1e-6, 1e-3, 0.1])
@pytest.mark.parametrize("n_copies", [1, 20, 1800])
def test_the_ridge_penalty_with_fewer_pairs_than_dimensions(n_copies, jitter):
    clean, repeated = (
        r2_score(y, LeastSquaresMapper().fit(*with_copies(90, count, jitter)).predict(X))
        for count in (0, n_copies)
    )
    assert repeated > clean - 0.03 > 0


@few_pairs
@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_the_regularisation_of_cca(jitter):
    clean, repeated = (CCAMapper().fit(*with_copies(90, count, jitter)) for count in (0, 1800))
    assert repeated.canonical_correlations_ == pytest.approx(
        clean.canonical_correlations_, abs=0.03
    )


@pytest.mark.parametrize(("n_pairs", "n_copies"), [(200, 0), (200, 100), (200, 5000), (1000, 0)])
def test_the_count(n_pairs, n_copies):
    count = count_pairs(Pairs(*with_copies(n_pairs, n_copies, 0.01)))
    assert count == pytest.approx(n_pairs, rel=0.1)


@pytest.mark.parametrize("width", [1, 2, 5, 50])
def test_independent_pairs_all_count_whatever_the_scales_of_their_columns(width):
    source = np.random.default_rng(0).standard_normal((400, width)) * np.geomspace(1e4, 1, width)
    assert count_pairs(Pairs(source, 2 * source)) == pytest.approx(400, rel=0.05)


def test_more_pairs_than_are_remembered():
    source = np.random.default_rng(0).standard_normal((250_000, 8), np.float32)
    assert count_pairs(Pairs(source, source)) == pytest.approx(250_000, rel=0.02)


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_held_out_row_takes_its_copies_with_it(jitter):
    source, _ = with_copies(200, 800, jitter)
    held = hold_out(source, 0.2, np.random.default_rng(0)).reshape(5, 200)
    assert (held == held[0]).all() and held.mean() == pytest.approx(0.2, abs=0.03)


def test_nothing_is_held_out_of_copies_of_one_row():
    assert not hold_out(np.ones((50, 4)), 0.5, np.random.default_rng(0)).any()
