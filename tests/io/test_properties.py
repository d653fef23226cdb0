"""Writing then reading changes nothing, and a damaged file gives data or our own error."""

import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skcrossmap import Dictionary, Embeddings
from skcrossmap.exceptions import FileFormatError
from skcrossmap.io import load_dictionary, load_embeddings, save_dictionary, save_embeddings

pytestmark = pytest.mark.filterwarnings("ignore::skcrossmap.exceptions.CrossMapWarning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)

AWKWARD = [*' \t\r\n\v\f\0",;#1.-ea\x85\xa0\u2028\ufeff\udcc3\udca9', "nan", "<html>"]
words = st.text(max_size=6) | st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
edits = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.sampled_from([0, 1, 1, 4, 1000]),
        st.binary(max_size=4) | st.sampled_from([b" ", b"\n", b"9", b"e99", b",", b'"', b"nan"]),
    ),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def assert_some_word_is_awkward(names):
    assert not all(re.fullmatch(r"[^\s\0\ufeff\ud800-\udfff]+", name) for name in names)


def mutate(path, changes):
    data = bytearray(path.read_bytes())
    for where, length, new in changes:
        start = int(where * len(data))
        data[start : start + length] = new
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("a.vec", "f4"),
        ("a.vec", "f8"),
        ("a.bin", "f4"),
        ("a.npy", "f2"),
        ("a.csv", "f4"),
        ("a.tsv", "f8"),
        ("a.jsonl", "f4"),
    ],
)
@seeded
@given(st.lists(words, min_size=1, max_size=3, unique=True), st.integers(1, 4), st.data())
def test_vectors_round_trip(folder, name, dtype, names, width, data):
    finite = {"allow_nan": False, "allow_infinity": False}
    vectors = data.draw(arrays(dtype, (len(names), width), elements=finite))
    try:
        save_embeddings(Embeddings(names, vectors), folder / name)
    except FileFormatError:
        assert_some_word_is_awkward(names)
    else:
        back = load_embeddings(folder / name, dtype=dtype)
        assert back.words == names and back.vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
@seeded
@given(st.lists(st.tuples(words, words), min_size=1, max_size=2), st.booleans())
@example(pairs=[("<html>", "<")], scored=False)
def test_dictionaries_round_trip(folder, name, pairs, scored):
    try:
        save_dictionary(Dictionary(pairs), folder / name, [0.5] * len(pairs) if scored else None)
    except FileFormatError:
        assert_some_word_is_awkward(sum(pairs, ()))
    else:
        assert load_dictionary(folder / name).pairs == pairs


@pytest.mark.parametrize(
    "name",
    [
        "b.vec",
        "b.bin",
        "b.npy",
        "b.vec.gz",
        "b.bin.zip",
        "b.csv",
        "b.jsonl",
        "b.parquet",
        "b.arrow",
        "b.npz",
    ],
)
@seeded
@given(edits)
def test_a_mutated_vector_file(folder, name, changes):
    vectors = np.linspace(-1, 1, 9, dtype=np.float32).reshape(3, 3)
    save_embeddings(Embeddings(["dog", "köter", "7"], vectors), folder / name)
    mutate(folder / name, changes)
    with suppress(FileFormatError):
        back = load_embeddings(folder / name)
        assert back.words and np.isfinite(back.vectors).all()


@seeded
@given(edits)
def test_a_mutated_dictionary(folder, changes):
    (path := folder / "b.csv").write_bytes('dog,Köter,1\n"a, b",c,0.5\ncat,Katze,2\n'.encode())
    mutate(path, changes)
    with suppress(FileFormatError):
        assert all(source and target for source, target in load_dictionary(path))
