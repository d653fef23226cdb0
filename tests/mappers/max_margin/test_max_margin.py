import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skcrossmap import MaxMarginMapper, MultiStepMapper, Translator
from skcrossmap._utils.hashing import fingerprints
from skcrossmap._utils.rows import unit
from skcrossmap.datasets import load_sample, make_spaces
from skcrossmap.mappers.max_margin._loss import LOSSES, Objective, hinge
from skcrossmap.mappers.max_margin._negatives import Candidates, Negatives
from skcrossmap.search import nearest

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


def small_loss(loss):
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal((n, 4)) for n in (6, 6, 9)]
    chosen = rng.integers(9, size=(6, 3))

    def choose(queries, pool, right):
        scores = np.take_along_axis(queries @ pool.T, chosen, 1)
        scores[0, 0] = -np.inf
        return chosen, scores

    return (
        arrays,
        chosen,
        lambda: hinge(*arrays, choose, Objective(loss, 0.4, 0.1, 3, "hard", 0, 0)),
    )


@pytest.mark.parametrize("loss", LOSSES)
def test_gradients_equal_finite_differences(loss):
    arrays, _, evaluate = small_loss(loss)
    found = evaluate()
    pool = np.zeros_like(arrays[2])
    pool[found.used] = found.pool
    for array, gradient in zip(arrays, (found.queries, found.answers, pool), strict=True):
        numeric = np.zeros_like(array)
        for place in np.ndindex(array.shape):
            for sign in 1, -1:
                array[place] += sign * 1e-6
                numeric[place] += sign * evaluate().loss / 2e-6
                array[place] -= sign * 1e-6
        assert np.abs(numeric).max() > 1e-3
        assert_allclose(gradient, numeric, atol=1e-7)


@pytest.mark.parametrize("loss", ["squared", "cosine"])
def test_the_loss_is_the_hinge_of_its_distance(loss):
    arrays, chosen, evaluate = small_loss(loss)
    queries, answers, pool = arrays if loss == "squared" else (unit(a) / 2**0.5 for a in arrays)
    right = np.sum((queries - answers) ** 2, axis=1)[:, None]
    terms = np.maximum(0.4 + right - np.sum((queries[:, None] - pool[chosen]) ** 2, axis=2), 0)
    terms[0, 0] = 0
    assert evaluate().loss == pytest.approx(terms.mean())


def negatives_for(X, y, space, n_negatives, kind="hard"):
    objective = Objective("cosine", 0.4, 0.1, n_negatives, kind, 0, 0)
    return Negatives(fingerprints(X), fingerprints(y), Candidates.of(space), objective)


@pytest.mark.parametrize("kind", ["hard", "random"])
def test_a_known_translation_its_copy_or_a_zero_row_is_never_a_negative(kind):
    rng = np.random.default_rng(0)
    space = unit(rng.standard_normal((12, 5)))
    space[2], space[3], space[4] = space[0], space[1], 0
    X, y = space[[0] * 50] + 0.01, space[[0, 1] * 25]
    draw = negatives_for(X, y, space, 12, kind).draw(np.arange(50), rng)
    chosen, scores = draw.choose(X, space[draw.pool], np.vecdot(X, y))
    assert set(draw.pool[chosen[np.isfinite(scores)]]) == set(range(5, 12))


def test_pools_come_to_hold_the_hardest_negative_of_a_large_space():
    rng = np.random.default_rng(0)
    space, X = unit(rng.standard_normal((20_000, 8))), unit(rng.standard_normal((40, 8)))
    negatives = negatives_for(X, -X, space, 10)
    for _ in range(60):
        draw = negatives.draw(np.arange(40), rng)
        negatives.remember(draw, draw.choose(X, space[draw.pool], -np.ones(40))[0])
    assert len(draw.pool) < len(space) / 4
    assert_array_equal(negatives.memory[negatives.memory_rows, 0], nearest(X, space)[0].ravel())


def test_the_papers_objective_learns_from_scratch():
    X, y = planted_rows(800, kind="linear", noise=0.05)
    mapper = MaxMarginMapper(**PAPER, random_state=0).fit(X[:600], y[:600])
    assert mapper.score(X[600:], y[600:]) > 0.9
    assert mapper.loss_curve_[0] == pytest.approx(0.4, abs=0.06)
    assert mapper.loss_curve_[-1] < 0.05


def test_it_beats_its_start_on_real_words():
    en, de, train, test = load_sample()
    start, trained = (
        Translator(m.fit(*train.vectors(en, de), source_space=en, target_space=de), en, de, "nn")
        for m in (MultiStepMapper(normalize=("unit", "center")), MaxMarginMapper(random_state=0))
    )
    assert trained.evaluate(test).mrr > start.evaluate(test).mrr + 0.005


@pytest.mark.parametrize(("width", "n_pairs", "noise"), [(50, 200, 0.7), (10, 500, 0.2)])
def test_ruinous_training_is_not_kept(width, n_pairs, noise):
    X, y = planted_rows(n_pairs + 500, width, noise=noise)
    train, test = (X[:n_pairs], y[:n_pairs]), (X[n_pairs:], y[n_pairs:])
    start = MultiStepMapper(normalize=("unit", "center")).fit(*train).score(*test)
    wild = MaxMarginMapper(learning_rate=30, max_iter=6, random_state=0)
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
