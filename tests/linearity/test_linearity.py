import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from skcrossmap import CCAMapper, RegressorMapper
from skcrossmap.cli import main
from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import UnknownWordError
from skcrossmap.io import save_dictionary, save_embeddings
from skcrossmap.linearity import map_similarity, neighborhood_study, paper_mapper

ANCHORS = ["s0", "s1", "s2", "s3"]


def words(n_words=1200, **settings):
    spaces = make_spaces(n_words, random_state=0, **settings)
    return spaces.source, spaces.target, spaces.dictionary


def test_map_similarity_is_the_papers_equation():
    A, B = np.random.default_rng(0).standard_normal((2, 5, 3))
    expected = np.trace(A.T @ B) / np.sqrt(np.trace(A.T @ A) * np.trace(B.T @ B))
    assert map_similarity(1e200 * A, B) == pytest.approx(expected)
    assert map_similarity(A, 0 * B) == 0
    with pytest.raises(ValueError, match="one shape"):
        map_similarity(A, B.T)


def test_a_piecewise_map_is_a_departure():
    report = neighborhood_study(*words(kind="piecewise", departure=3), ANCHORS, random_state=0)
    assert report.departs and "departs from one linear map" in repr(report)
    assert np.diagonal(report.accuracy)[1:].mean() > report.accuracy[0, 1:].mean() + 0.1
    assert_allclose(np.diagonal(report.map_similarity), 1)
    assert (report.n_train + report.n_test == 301).all()


@pytest.mark.parametrize(("kind", "noise"), [("linear", 0.1), ("orthogonal", 0.8)])
def test_a_linear_map_with_noise_is_none(kind, noise):
    report = neighborhood_study(*words(kind=kind, noise=noise), ANCHORS, random_state=0)
    assert report.map_similarity.min() < 0.95  # which alone would look like a departure
    assert not report.departs and abs(report.departure) < 0.03


class Spy(LinearRegression):
    """Remembers, across all its copies, the rows that it was fitted on."""

    seen = set()

    def fit(self, X, y):
        Spy.seen.update(map(bytes, X))
        return super().fit(X, y)


@pytest.mark.parametrize("test_size", [0.25, 30])
def test_no_map_is_trained_on_any_test_word(test_size):
    Spy.seen.clear()
    report = neighborhood_study(
        *words(400), ANCHORS, threshold=-1, test_size=test_size, estimator=Spy(), n_jobs=1
    )
    assert (report.n_test == (30 if test_size == 30 else 100)).all()
    assert len(Spy.seen) == 400 - report.n_test[0] == report.n_train[0]
    assert (report.accuracy == 1).all() and (report.global_accuracy == 1).all()
    assert (report.overlap == 1).all()


def test_a_fixed_number_of_test_words_and_the_overlap():
    source, target, dictionary = words(600)
    report = neighborhood_study(
        source, target, dictionary, ANCHORS, threshold=0.1, test_size=1, estimator=Ridge()
    )
    inside = normalize(source.vectors[:4]) @ normalize(source.vectors).T >= 0.1
    assert (report.n_test == 1).all() and (report.n_train >= inside.sum(axis=1) - 4).all()
    assert_allclose(report.overlap, 1.0 * inside @ inside.T / inside.sum(axis=1), atol=0.04)
    assert "overlap" in repr(report)


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(0.01),
        make_pipeline(StandardScaler(), Ridge(0.01)),
        RegressorMapper(KernelRidge(alpha=0.01, kernel="rbf", gamma=0.1)),
        CCAMapper(),
        paper_mapper(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_estimator_can_be_studied(estimator):
    def departs(**settings):
        data = words(800, n_features=8, noise=0.1, **settings)
        return neighborhood_study(*data, ANCHORS, estimator=estimator, random_state=0).departs

    assert departs(kind="piecewise", departure=3) and not departs(kind="orthogonal")


def test_the_maps_of_a_regressor_are_its_coefficients():
    source, target, dictionary = words(400, kind="linear")
    report = neighborhood_study(source, target, dictionary, ANCHORS, estimator=LinearRegression())
    planted = np.linalg.lstsq(source.vectors, target.vectors)[0]
    assert_allclose(report.map_norms, np.linalg.norm(planted), rtol=1e-3)


@pytest.mark.parametrize(
    ("anchors", "settings", "error", "message"),
    [
        (["s0"], {}, ValueError, "two or more"),
        (["s0", "S0"], {}, ValueError, "two or more"),
        (["s0", "cat"], {}, UnknownWordError, "cat"),
        (ANCHORS, {"threshold": 0.999}, ValueError, "'s0' holds"),
        (ANCHORS, {"threshold": 0.5, "size": 50}, ValueError, "not both"),
        (ANCHORS, {"test_size": 50}, ValueError, "too few.*test_size"),
        (ANCHORS, {"test_size": 1.5}, ValueError, "test_size"),
        (ANCHORS, {"estimator": FrozenEstimator(Ridge())}, ValueError, "frozen"),
    ],
)
def test_bad_anchors_are_explained(anchors, settings, error, message):
    with pytest.raises(error, match=message):
        neighborhood_study(*words(200), anchors, **settings)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source, target, dictionary = words(300)
    save_embeddings(source, "a.vec")
    save_embeddings(target, "b.vec")
    save_dictionary(dictionary, "d.tsv")
    command = ["linearity", "a.vec", "b.vec", "--dictionary", "d.tsv", "--anchors", "s0", "s1"]
    assert main([*command, "--json", "--plot", "f.png"]) == 0
    expected = neighborhood_study(source, target, dictionary, ["s0", "s1"], random_state=0)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
    assert main([*command, "--plot", "f.doc"]) == 1
    assert ".png" in capsys.readouterr().err
