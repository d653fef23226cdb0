import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skcrossmap import LeastSquaresMapper, linearity
from skcrossmap.cli import main
from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import UnknownWordError
from skcrossmap.io import save_dictionary, save_embeddings
from skcrossmap.linearity import map_similarity, neighborhood_study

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


def test_no_map_is_trained_on_any_test_word(monkeypatch):
    trained, tested, fit_maps, hits = [], [], linearity._fit_maps, linearity._hits
    monkeypatch.setattr(linearity, "_fit_maps", lambda *a: trained.extend(a[2]) or fit_maps(*a))
    monkeypatch.setattr(linearity, "_hits", lambda *a: tested.extend(a[2]) or hits(*a))
    source, target, dictionary = words(400)
    report = neighborhood_study(
        source, target, dictionary, ANCHORS, threshold=0, estimator=LeastSquaresMapper()
    )
    assert tested and not set(map(bytes, trained)) & set(map(bytes, tested))
    assert report.n_test[0] + report.n_train[0] == np.sum(source.vectors @ source["s0"] >= 0)
    assert (report.accuracy == 1).all() and (report.global_accuracy == 1).all()


@pytest.mark.parametrize(
    ("anchors", "settings", "error", "message"),
    [
        (["s0"], {}, ValueError, "two or more"),
        (["s0", "S0"], {}, ValueError, "two or more"),
        (["s0", "cat"], {}, UnknownWordError, "cat"),
        (ANCHORS, {"threshold": 0.999}, ValueError, "'s0' holds"),
        (ANCHORS, {"threshold": 0.5, "size": 50}, ValueError, "not both"),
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
