"""``skcrossmap transform``."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skcrossmap.io import (
    load_embeddings,
    load_mapper,
)

FIT = "fit s.vec t.vec --dictionary train.txt --method multi-step"


@pytest.mark.parametrize(
    ("arguments", "method", "side"),
    [
        ("s.vec o.vec.gz", "transform", "source"),
        ("t.vec o.bin --side target", "transform_target", "target"),
        ("s.vec o.npy --predict", "predict", "source"),
    ],
)
def test_transform(healthy, planted, arguments, method, side):
    output, space = arguments.split()[1], getattr(planted, side).head(250)
    result = healthy(f"transform map.npz {arguments} --limit 250")
    assert result == {"n_vectors": 250, "output": output}
    written = load_embeddings(output)
    assert written.words == space.words
    assert_allclose(written.vectors, getattr(load_mapper("map.npz"), method)(space), atol=1e-5)


def test_a_map_of_rows_serves_the_untouched_index(run, healthy, planted):
    healthy("fit X.npy y.npy --method cca -o new.npz")
    for given in "X.npy", "s.vec":
        assert "untouched" in run(f"transform new.npz {given} out.npy").out
        assert_allclose(np.load("out.npy"), planted.target.vectors, atol=0.1)
    healthy("transform new.npz y.npy out.npy --reverse")
    assert_allclose(np.load("out.npy"), planted.source.vectors, atol=0.1)


@pytest.mark.parametrize(
    ("fit", "again"),
    [
        (f"{FIT} --export a.vec b.vec", "a.vec"),
        (f"{FIT} --export a.vec b.vec", "b.vec --side target"),
        (f"{FIT} --export a.vec b.vec", "b.vec --reverse"),
        ("fit X.npy y.npy --export a.npy b.npy", "a.npy"),
    ],
)
def test_an_exported_file_is_not_mapped_twice(run, healthy, files, fit, again):
    healthy(f"{fit} -o new.npz")
    before, (path, *options) = files(), again.split()
    status, _, err = run(" ".join(["transform new.npz", path, "out.npy", *options]))
    assert status == 1 and "through this map already" in err and files() == before


def test_queries_of_the_other_model_are_refused(run, healthy):
    rng = np.random.default_rng(0)
    texts = rng.standard_normal((350, 64))
    for model in "old", "new":
        vectors = texts @ np.linalg.qr(rng.standard_normal((64, 64)))[0] + rng.standard_normal(64)
        np.save(f"{model}.npy", vectors[:300])
        np.save(f"{model}-queries.npy", vectors[300:])
    healthy("fit new.npy old.npy --method orthogonal --no-estimate -o new.npz")
    healthy("transform new.npz new-queries.npy out.npy")
    healthy("transform new.npz old-queries.npy out.npy --reverse")
    for wrong in "old-queries.npy out.npy", "new-queries.npy out.npy --reverse":
        status, _, err = run(f"transform new.npz {wrong}")
        assert status == 1 and "more like the map's other side" in err


def test_a_map_that_changes_nothing_takes_its_own_input(healthy):
    healthy("fit X.npy X.npy --method least-squares --no-estimate -o new.npz")
    assert healthy("transform new.npz X.npy out.npy")["n_vectors"] == 300


def test_a_map_of_words_writes_the_shared_space(healthy, planted):
    healthy(f"{FIT} -o new.npz")
    healthy("transform new.npz X.npy out.npy")
    assert_allclose(np.load("out.npy"), load_mapper("new.npz").transform(planted.source), atol=1e-5)


def test_for_a_map_that_does_not_say_the_input_decides(healthy, planted):
    """So it is with maps that were saved from Python, or in the first format."""
    mapper = load_mapper("map.npz")
    for arguments, expected in [
        ("X.npy out.npy", mapper.predict(planted.source)),
        ("y.npy out.npy --side target", planted.target.vectors),
        ("X.npy out.npy --shared", mapper.transform(planted.source)),
        ("t.vec out.npy --reverse", mapper.transform_target(planted.target)),
    ]:
        healthy(f"transform map.npz {arguments}")
        assert_allclose(np.load("out.npy"), expected, atol=1e-5)
