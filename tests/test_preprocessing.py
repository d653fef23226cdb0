"""The normaliser against its definition."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from skcrossmap import OrthogonalMapper, VectorNormalizer
from skcrossmap.datasets import load_sample

X = np.random.default_rng(0).standard_normal((50, 4)) + 1
STEPS = [(), ("unit",), ("center",), ("unit", "center"), ("center", "unit", "center", "unit")]


@parametrize_with_checks([VectorNormalizer()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("steps", STEPS, ids=str)
def test_the_steps_apply_in_order(steps):
    expected = X
    for step in steps:
        expected = normalize(expected) if step == "unit" else expected - expected.mean(axis=0)
    result = VectorNormalizer(steps).fit_transform(X)
    assert_allclose(result, expected)
    assert not np.shares_memory(result, X)


@pytest.mark.parametrize("steps", STEPS, ids=str)
def test_zero_rows_change_no_mean_and_have_no_direction(steps):
    padded = np.vstack([X, 0 * X])
    result = VectorNormalizer(steps).fit_transform(padded)
    assert_allclose(result[:50], VectorNormalizer(steps).fit_transform(X))
    assert result[50:].any() == (steps == ("center",))


@pytest.mark.parametrize("steps", [*STEPS, ("center", "unit")], ids=str)
def test_the_inverse_lands_on_a_row_with_the_same_transform(steps):
    normalizer = VectorNormalizer(steps).fit(X)
    normalized = normalizer.transform(X)
    assert_allclose(normalizer.transform(normalizer.inverse_transform(normalized)), normalized)


def test_the_inverse_of_center_and_unit_restores_real_directions():
    en, de, train, _ = load_sample()
    source, target = train.vectors(en, de)
    mapper = OrthogonalMapper(("center", "unit")).fit(source, target)
    restored = mapper.inverse_transform(mapper.transform(source))
    cosines = np.sum(normalize(restored) * normalize(source), axis=1)
    assert cosines.mean() > 0.995 and cosines.min() > 0.97


def test_a_column_of_vectors_is_taken_both_ways():
    normalizer = VectorNormalizer("center").fit(pd.Series(list(X)))
    centered = normalizer.transform(pd.Series(list(X)))
    assert_allclose(normalizer.inverse_transform(pd.Series(list(centered))), X)


def test_rows_of_zeros_do_not_change_the_way_back():
    clean, padded = (VectorNormalizer(("center", "unit")).fit(rows) for rows in (X, [*X, *0 * X]))
    normalized = clean.transform(X)
    assert_allclose(padded.inverse_transform(normalized), clean.inverse_transform(normalized))
