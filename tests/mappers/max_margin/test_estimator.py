import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from skcrossmap import CCAMapper, MaxMarginMapper, MultiStepMapper, Translator
from skcrossmap.datasets import load_sample, make_spaces
from skcrossmap.io import load_mapper, save_mapper

PAPER = {
    "loss": "squared",
    "negatives": "random",
    "n_negatives": 1,
    "init": "scratch",
    "one_sided": True,
    "reverse_share": 0,
    "dropout": 0,
}


def planted_rows(*shape, **settings):
    spaces = make_spaces(*shape, random_state=0, **settings)
    return spaces.source.vectors, spaces.target.vectors


def test_the_papers_objective_learns_from_scratch():
    X, y = planted_rows(800, kind="linear", noise=0.05)
    mapper = MaxMarginMapper(**PAPER, random_state=0).fit(X[:600], y[:600])
    assert mapper.score(X[600:], y[600:]) > 0.9
    assert mapper.loss_curve_[0] == pytest.approx(0.4, abs=0.06)
    assert mapper.loss_curve_[-1] < 0.05


def test_it_beats_the_closed_forms_on_real_words():
    en, de, train, test = load_sample()

    def mean_reciprocal_rank(mapper):
        mapper.fit(*train.vectors(en, de), source_space=en, target_space=de)
        return Translator(mapper, en, de, "nn").evaluate(test).mrr

    trained = mean_reciprocal_rank(MaxMarginMapper(random_state=0))
    assert trained > mean_reciprocal_rank(MultiStepMapper(normalize=("unit", "center"))) + 0.005
    assert trained > mean_reciprocal_rank(CCAMapper())


@pytest.mark.parametrize(("width", "n_pairs", "noise"), [(50, 200, 0.7), (10, 500, 0.2)])
def test_ruinous_training_is_not_kept(width, n_pairs, noise):
    X, y = planted_rows(n_pairs + 500, width, noise=noise)
    train, test = (X[:n_pairs], y[:n_pairs]), (X[n_pairs:], y[n_pairs:])
    start = MultiStepMapper(normalize=("unit", "center")).fit(*train).score(*test)
    wild = MaxMarginMapper(init="multi_step", learning_rate=30, max_iter=6, random_state=0)
    assert wild.fit(*train).score(*test) == pytest.approx(start, abs=0.005)
    assert wild.set_params(validation_fraction=0).fit(*train).score(*test) < start - 0.1
    assert MaxMarginMapper(random_state=0).fit(*train).score(*test) >= start - 0.005


def test_one_sided_leaves_the_target_alone():
    X, y = planted_rows(400, 12, 8, noise=0.05)
    mapper = MaxMarginMapper(one_sided=True, normalize=None, random_state=0).fit(X, y)
    assert_array_equal(mapper.transform_target(y), y)
    assert mapper.score(X, y) > 0.95


def test_the_seed_fixes_the_map_whatever_the_scale():
    X, y = planted_rows(400, noise=0.5)
    settings = {"normalize": None, "max_iter": 15, "validation_fraction": 0}
    first, again, scaled, other = (
        MaxMarginMapper(random_state=seed, **settings)
        .fit(X * scale, y / scale)
        .transform(X * scale)
        for seed, scale in ((0, 1), (0, 1), (0, 2.0**40), (1, 1))
    )
    assert_array_equal(first, again)
    assert_allclose(first, scaled, atol=1e-5)
    assert not np.allclose(first, other, atol=1e-3)


def test_iterations_are_counted_reported_and_stopped(capsys):
    X, y = planted_rows(200)
    mapper = MaxMarginMapper(max_iter=14, tol=0, validation_fraction=0, verbose=True).fit(X, y)
    assert mapper.n_iter_ == len(mapper.loss_curve_) == 14
    out, err = capsys.readouterr()
    assert not out and f"step 14 of 14: loss {mapper.loss_curve_[-1]:.5f}" in err
    assert mapper.set_params(tol=1).fit(X, y).n_iter_ == 10


@pytest.mark.parametrize(
    "setting",
    [{"loss": "l2"}, {"margin": np.nan}, {"max_iter": 0}, {"one_sided": "no"}, {"dropout": 1}],
    ids=str,
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        MaxMarginMapper(**setting).fit(*planted_rows(50))


def test_a_trial_from_scratch_is_refused():
    with pytest.raises(ValueError, match="validation_fraction has no effect"):
        MaxMarginMapper(init="scratch", validation_fraction=0.3).fit(*planted_rows(50))


def test_it_is_silent_unless_verbose(capsys):
    MaxMarginMapper(max_iter=5).fit(*planted_rows(100))
    assert capsys.readouterr() == ("", "")


def test_nothing_is_trained_once_the_trial_keeps_nothing(capsys):
    mapper = MaxMarginMapper(random_state=0, verbose=True).fit(*planted_rows(200, noise=0))
    assert mapper.strength_ == 0
    printed = capsys.readouterr().err
    assert printed.count("trial step") == mapper.n_iter_ > 0 and "training step" not in printed


def test_weights_equal_repeats_in_any_order():
    X, y = planted_rows(300, noise=0.5)
    rng = np.random.default_rng(0)
    weights = rng.integers(4, size=300)
    rows = rng.permutation(np.repeat(np.arange(300), weights))
    mapper = MaxMarginMapper(max_iter=10, validation_fraction=0, random_state=0)
    assert_array_equal(
        mapper.fit(X, y, weights).transform(X), mapper.fit(X[rows], y[rows]).transform(X)
    )


def test_repeating_every_pair_changes_no_automatic_choice():
    X, y = planted_rows(300, noise=0.5)
    once, often = (
        MaxMarginMapper(max_iter=12, random_state=0).fit(np.tile(X, (n, 1)), np.tile(y, (n, 1)))
        for n in (1, 40)
    )
    assert_allclose(often.loss_curve_, once.loss_curve_, rtol=1e-4)
    assert_allclose(often.transform(X), once.transform(X), atol=1e-4)


def test_near_repeats_do_not_overfit():
    X, y = planted_rows(700, 40, noise=0.6)
    rng = np.random.default_rng(0)
    copies = [
        np.tile(rows[:100], (12, 1)) + 0.02 * rows.std() * rng.standard_normal((1200, 40))
        for rows in (X, y)
    ]
    mapper = MaxMarginMapper(max_iter=20, validation_fraction=0, random_state=0)
    plain = mapper.fit(X[:100], y[:100]).score(X[100:], y[100:])
    assert mapper.fit(*copies).score(X[100:], y[100:]) > plain - 0.02


def test_training_follows_the_heavier_pairs():
    X, y = planted_rows(600, noise=0.05)
    sources, targets = np.r_[X[:400], X[:400]], np.r_[y[:400], y[:400, ::-1]]
    mapper = MaxMarginMapper(**PAPER, max_iter=60, random_state=0)
    for weights, truth in ([1, 0.01], y), ([0.01, 1], y[:, ::-1]):
        mapper.fit(sources, targets, np.repeat(weights, 400))
        assert mapper.score(X[400:], truth[400:]) > 0.8


@pytest.mark.parametrize("one_sided", [False, True])
def test_a_warm_start_goes_on_from_a_saved_fit(one_sided, tmp_path):
    X, y = planted_rows(300, noise=0.05)
    X, y = 5 * X, y / 3
    settings = {"init": "scratch", "one_sided": one_sided, "normalize": "center", "max_iter": 25}
    first = MaxMarginMapper(**settings, warm_start=True, random_state=0).fit(X, y)
    save_mapper(first, tmp_path / "map.npz")

    still = load_mapper(tmp_path / "map.npz").set_params(learning_rate=0).fit(X[:99], y[:99])
    assert_allclose(still.transform(X), first.transform(X), atol=1e-5)
    assert_allclose(still.transform_target(y), first.transform_target(y), atol=1e-5)
    further = load_mapper(tmp_path / "map.npz").fit(X, y)
    assert further.loss_curve_[0] == pytest.approx(first.loss_curve_[-1], abs=0.03)
    assert further.loss_curve_[0] < first.loss_curve_[0] - 0.1
    assert further.loss_curve_[-1] < first.loss_curve_[-1]


@pytest.mark.parametrize(
    ("change", "width", "cause"),
    [
        ({"one_sided": True}, 8, "one_sided"),
        ({"normalize": None}, 8, "normalize"),
        ({}, 5, "5 features"),
    ],
)
def test_a_warm_start_that_cannot_go_on_says_why_and_loses_nothing(change, width, cause):
    X, y = planted_rows(100, 8)
    mapper = MaxMarginMapper(warm_start=True, max_iter=2, random_state=0).fit(X, y)
    before = mapper.transform(X)
    with pytest.raises(ValueError, match=cause):
        mapper.set_params(**change).fit(X[:, :width], y)
    assert_array_equal(mapper.transform(X), before)


def test_the_number_of_threads_changes_nothing():
    X, y = planted_rows(2500, 24, noise=0.5)
    mapper, results = MaxMarginMapper(max_iter=4, validation_fraction=0, random_state=0), []
    for n_threads in 1, 3:
        with threadpool_limits(n_threads):
            results.append(mapper.fit(X, y).transform(X))
    assert_allclose(*results, atol=1e-5)
