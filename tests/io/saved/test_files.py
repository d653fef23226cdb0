"""Saved maps load as they were saved, or are refused with the reason."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from skcrossmap import (
    CCAMapper,
    LeastSquaresMapper,
    LocallyLinearMapper,
    MaxMarginMapper,
    OrthogonalMapper,
)
from skcrossmap.exceptions import FileFormatError
from skcrossmap.io import load_mapper, load_notes, save_mapper

X, y = np.random.default_rng(0).standard_normal((2, 30, 3))
MAPPER = CCAMapper(np.int64(2), normalize=["unit", "center"]).fit(X, y)


@pytest.fixture
def path(tmp_path):
    save_mapper(MAPPER, tmp_path / "a.map")
    return tmp_path / "a.map"


def test_the_documented_layout(path):
    assert list(path.parent.iterdir()) == [path]
    with np.load(path, allow_pickle=False) as arrays:
        header = json.loads(arrays["header"].item(), parse_constant=pytest.fail)
        assert (header["format"], header["class"]) == (2, "CCAMapper")
        assert header["params"] == MAPPER.get_params()
        assert header["fields"]["source"]["dict"]["matrix"] == {"array": "source.matrix"}
        assert_array_equal(arrays["source.matrix"], MAPPER.source_map_)


def test_notes(path):
    assert load_notes(path) == {}
    save_mapper(MAPPER, path, notes={"models": ["old", "new"]})
    assert load_notes(path) == {"models": ["old", "new"]}
    save_mapper(MAPPER, path, notes={"score": np.float32(0.5), "rows": np.arange(2)})
    with pytest.raises(TypeError, match="notes must be what JSON can hold, not set"):
        save_mapper(MAPPER, path, notes={"models": {"old"}})
    assert load_notes(path) == {"score": 0.5, "rows": [0, 1]}


def test_a_frozen_base_stays_frozen(path, planted):
    source, target = planted.source.vectors, planted.target.vectors
    base = OrthogonalMapper().fit(source, target)
    mapper = LocallyLinearMapper(FrozenEstimator(base), random_state=0).fit(source, target)
    save_mapper(mapper, path)
    loaded = load_mapper(path)
    assert_array_equal(loaded.transform(source), mapper.transform(source))
    assert_array_equal(loaded.fit(source, -target).global_estimator_.source_map_, base.source_map_)


@pytest.mark.parametrize(("normalize", "n_matrices"), [(None, 1), (("unit", "center"), 2)])
def test_the_file_holds_only_the_map(path, normalize, n_matrices):
    source, target = np.random.default_rng(0).standard_normal((2, 300, 200), np.float32)
    save_mapper(LeastSquaresMapper(normalize=normalize).fit(source, target), path)
    assert path.stat().st_size < (n_matrices + 0.25) * 200 * 200 * 4


def test_a_map_made_in_batches_goes_on_learning(path):
    with pytest.raises(ValueError, match="without the sums.*partial_fit from its first batch"):
        load_mapper(path).partial_fit(y, X)
    save_mapper(CCAMapper(2).partial_fit(X, y), path)
    whole = CCAMapper(2).fit(np.r_[X, y], np.r_[y, X])
    assert_allclose(load_mapper(path).partial_fit(y, X).predict(X), whole.predict(X))


def test_a_reversed_map(path):
    save_mapper(MAPPER.reversed(), path)
    assert_array_equal(load_mapper(path).predict(y), MAPPER.predict_source(y))


@pytest.mark.parametrize(
    "make",
    [
        np.random.default_rng,
        np.random.RandomState,
        lambda n: np.random.Generator(np.random.Philox(n)),
    ],
)
def test_a_random_state_object_goes_on_where_it_was(path, make):
    mapper = MaxMarginMapper(max_iter=2, random_state=make(0)).fit(X, y)
    save_mapper(mapper, path)
    assert load_mapper(path).random_state.random() == mapper.random_state.random()


def test_false_floating_point_flags_do_not_refuse_a_good_map(path, monkeypatch):
    """Apple's Accelerate raises them inside products of finite numbers."""
    transform = CCAMapper.transform

    def flagging(self, X):
        np.float64(1) / np.zeros(1)
        return transform(self, X)

    monkeypatch.setattr(CCAMapper, "transform", flagging)
    assert_array_equal(load_mapper(path).predict(X), MAPPER.predict(X))


def cut(arrays, name):
    arrays[name] = arrays[name][..., :1]


RIDGE = {"class": "Ridge", "params": {}, "fields": None}
EDITS = {
    "newer": (lambda h, a: h.update(format=3), "newer .*format 3.*Upgrade"),
    "foreign class": (lambda h, a: h.update(RIDGE), "'Ridge', which is not .*mapper"),
    "foreign part": (lambda h, a: h["params"].update(alpha=RIDGE), "'Ridge', which"),
    "unknown parameter": (lambda h, a: h["params"].update(depth=1), "damaged.*depth"),
    "no fields": (lambda h, a: h.update(fields=None), "damaged.*no fitted fields"),
    "no map": (lambda h, a: h["fields"].pop("source"), "damaged.*source is missing"),
    "no offset": (lambda h, a: h["fields"]["target"]["dict"].pop("offset"), "damaged.*offset"),
    "no flag": (lambda h, a: h["fields"].pop("flat_target"), "damaged.*flat_target"),
    "no hashes": (lambda h, a: h["fields"].pop("pair_fingerprints"), "damaged.*fingerprints"),
    "missing array": (lambda h, a: a.pop("target.matrix"), "damaged.*target.matrix"),
    "wrong shape": (lambda h, a: a.update({"source.matrix": np.eye(3)}), "damaged.*shape"),
    "cut mean": (lambda h, a: cut(a, "source.normalizer.means"), r"damaged.*means .*\(1, 1\)"),
    "cut offset": (lambda h, a: cut(a, "prediction.offset"), "damaged.*offset has shape"),
    "NaN": (lambda h, a: a["source.offset"].fill(np.nan), "damaged.*NaN"),
    "pickled array": (lambda h, a: a.update(more=np.array([{}])), "damaged.*allow_pickle"),
}


@pytest.mark.parametrize(("edit", "cause"), EDITS.values(), ids=EDITS)
def test_an_edited_map_is_refused(path, edit, cause):
    with np.load(path) as saved:
        arrays = dict(saved)
    header = json.loads(arrays.pop("header").item())
    edit(header, arrays)
    np.savez(path.with_suffix(".npz"), header=json.dumps(header), **arrays)
    with pytest.raises(FileFormatError, match=f"a.npz: .*{cause}"):
        load_mapper(path.with_suffix(".npz"))


@pytest.mark.parametrize(
    "write",
    [
        lambda file: None,
        lambda file: file.write(b"1 2\ndog 0.5 1\n"),
        lambda file: pickle.dump(MAPPER, file),
        lambda file: np.save(file, X),
        lambda file: np.savez(file, W=X),
    ],
    ids=["empty", "vectors", "pickle", "npy", "other npz"],
)
def test_another_kind_of_file_is_refused(path, write):
    with path.open("wb") as file:
        write(file)
    with pytest.raises(FileFormatError, match="not a saved map"):
        load_mapper(path)


def test_damage_never_changes_the_map(path):
    data, refused = path.read_bytes(), 0
    for at in range(2, len(data), 131):
        path.write_bytes(data[:at])
        with pytest.raises(FileFormatError, match="damaged"):
            load_mapper(path)
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :])
        try:
            assert_array_equal(load_mapper(path).predict(X), MAPPER.predict(X))
        except FileFormatError:
            refused += 1
    assert refused > 50


class OwnMapper(OrthogonalMapper):
    pass


@pytest.mark.parametrize(
    ("mapper", "cause"),
    [
        (OrthogonalMapper(), "not fitted"),
        (OwnMapper().fit(X, y), "not OwnMapper.*joblib or skops"),
        (make_pipeline(MAPPER), "not Pipeline"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(path, mapper, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        save_mapper(mapper, path)
    assert_array_equal(load_mapper(path).predict(X), MAPPER.predict(X))
