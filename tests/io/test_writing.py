"""Saving and streaming vectors, and never losing a file."""

import os
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skcrossmap import Embeddings
from skcrossmap.exceptions import CrossMapWarning, FileFormatError
from skcrossmap.io import load_embeddings, load_vectors, save_embeddings, transform_file
from skcrossmap.io.formats import check_vector_output

NAMES = ["a.vec", "a.bin", "a.npy"]
TABLES = ["a.csv", "a.tsv", "a.jsonl", "a.parquet", "a.arrow", "a.npz"]


def space(rows=5, width=4):
    vectors = np.random.default_rng(0).standard_normal((rows, width), np.float32)
    return Embeddings([f"wört{row}" for row in range(rows)], vectors)


def assert_same(embeddings, words, vectors):
    assert embeddings.words == words
    assert_array_equal(np.asarray(embeddings.vectors), vectors, strict=True)


@pytest.mark.parametrize(
    "name", [*NAMES, *TABLES, "a.txt.gz", "a.csv.gz", "a.BIN.bz2", "a.vec.xz", "a.bin.zip"]
)
def test_round_trip(tmp_path, name):
    given = space()
    save_embeddings(Embeddings(given.words, np.asfortranarray(given.vectors)), tmp_path / name)
    assert_same(load_embeddings(tmp_path / name), given.words, given.vectors)


@pytest.mark.gensim
@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.vec.gz"])
def test_gensim_reads_ours_and_we_read_its(tmp_path, name):
    from gensim.models import KeyedVectors

    given, path = space(), str(tmp_path / name)
    given.vectors[0] = [1e-45, -3.4e38, 1e-20, 16777216]
    save_embeddings(given, path)
    keyed = KeyedVectors.load_word2vec_format(path, binary="bin" in name)
    assert_same(Embeddings.from_gensim(keyed), given.words, given.vectors)
    keyed.save_word2vec_format(path, binary="bin" in name)
    assert_same(load_embeddings(path), given.words, given.vectors)


@pytest.mark.parametrize("name", NAMES)
def test_transform_is_applied_block_by_block(tmp_path, name):
    given, heights = space(3000, 300), []

    def narrow(rows):
        heights.append(len(rows))
        return 2 * rows[:, :7]

    save_embeddings(given, tmp_path / name, transform=narrow)
    assert_same(load_embeddings(tmp_path / name), given.words, 2 * given.vectors[:, :7])
    assert sum(heights) == 3000 and max(heights) < 1500


@pytest.mark.parametrize("name", NAMES)
def test_undecodable_bytes_survive(tmp_path, name):
    save_embeddings(Embeddings(["k\udcc3"], [[1.0]]), tmp_path / name)
    with pytest.warns(CrossMapWarning, match="bytes"):
        assert load_embeddings(tmp_path / name).words == ["k\udcc3"]


def test_text_with_phrases_warns_about_other_readers(tmp_path):
    with pytest.warns(CrossMapWarning, match="1 word with spaces .*gensim"):
        save_embeddings(Embeddings(["new york"], [[1, 2]]), tmp_path / "a.vec")
    assert load_embeddings(tmp_path / "a.vec").words == ["new york"]


@pytest.mark.parametrize(
    ("name", "words", "value", "message"),
    [
        *[(name, ["a\nb"], 1, "cannot hold") for name in NAMES],
        *[(name, ["a"], np.nan, "'a' holds NaN") for name in NAMES],
        *[("a.vec", [word], 1, "cannot hold") for word in ["route 66", "a ", "a\tb", "\ud800"]],
        ("a.vec", ["\udcc3\udca9"], 1, "cannot hold"),
        ("a.bin", ["new york"], 1, "cannot hold.*npy"),
        ("a.bin", ["a"], 1e300, "infinity as float32"),
        ("a.vec", ["a", "a"], 1, "repeat"),
        ("a.vec", [], 1, "no vectors"),
        ("a.npy.gz", ["a"], 1, "cannot be compressed"),
    ],
)
def test_a_refused_write_leaves_the_old_file(tmp_path, name, words, value, message):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(FileFormatError, match=message):
        save_embeddings(Embeddings(words, np.full((len(words), 2), value)), path)
    assert path.read_text() == "old" and os.listdir(tmp_path) == [name]


@pytest.mark.parametrize(
    "function", [lambda x: x[0], lambda x: x[1:], lambda x: x[:, : 1 + len(x) % 100]]
)
def test_a_function_that_is_not_row_wise(tmp_path, function):
    with pytest.raises(ValueError, match="function must give"):
        save_embeddings(space(1000, 300), tmp_path / "a.npy", transform=function)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("out", [*NAMES, "a.parquet", "a.npz"])
@pytest.mark.parametrize("source", [*NAMES, *TABLES, "glove.txt"])
def test_transform_file_between_all_formats(tmp_path, source, out):
    given, source, out = space(400, 50), tmp_path / source, tmp_path / f"out-{out}"
    save_embeddings(given, source)
    if source.name == "glove.txt":
        source.write_bytes(source.read_bytes().partition(b"\n")[2])
    for limit, rows in (None, 400), (7, 7):
        assert transform_file(lambda x: -x[:, :3], source, out, limit=limit) == rows
        assert_same(load_embeddings(out), given.words[:rows], -given.vectors[:rows, :3])


def test_transform_file_without_words(tmp_path):
    np.save(source := tmp_path / "a.npy", np.eye(3))
    transform_file(np.negative, source, tmp_path / "b.npy")
    assert_array_equal(load_vectors(tmp_path / "b.npy"), -np.eye(3))
    with pytest.raises(FileFormatError, match=r"no words.*\.npy"):
        transform_file(np.negative, source, tmp_path / "b.vec")
    with pytest.raises(FileFormatError, match="overwrite the input"):
        transform_file(np.negative, source, source)
    assert sorted(os.listdir(tmp_path)) == ["a.npy", "b.npy"]


@pytest.mark.parametrize("name", [*NAMES, "a.csv", "a.parquet"])
def test_the_zero_row_of_an_absent_word_stays_zero(tmp_path, name):
    given, out = Embeddings(["dog", "absent"], [[1.0, 2.0], [0.0, 0.0]]), tmp_path / f"out-{name}"
    save_embeddings(given, tmp_path / name, transform=lambda rows: rows + 1)
    assert load_vectors(tmp_path / name).tolist() == [[2, 3], [0, 0]]
    transform_file(lambda rows: rows + 1, tmp_path / name, out)
    assert load_vectors(out).tolist() == [[3, 4], [0, 0]]


def test_a_bare_zero_row_is_a_point_like_any_other(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((1, 2)))
    transform_file(lambda rows: rows + 1, tmp_path / "a.npy", tmp_path / "b.npy")
    assert load_vectors(tmp_path / "b.npy").tolist() == [[1, 1]]


def test_bare_rows_never_inherit_a_word_list(tmp_path):
    np.save(bare := tmp_path / "bare.npy", np.eye(5))
    save_embeddings(space(), out := tmp_path / "out.npy")
    with pytest.raises(FileFormatError, match="NaN"):
        transform_file(lambda rows: rows + np.nan, bare, out)
    assert load_embeddings(out).words == space().words
    transform_file(np.negative, bare, out)
    assert sorted(os.listdir(tmp_path)) == ["bare.npy", "out.npy"]

    (tmp_path / "own.words").write_text("a list that the user wrote")
    with pytest.raises(FileFormatError, match="own.words would be read as theirs"):
        transform_file(np.negative, bare, tmp_path / "own.npy")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *[(f"a{suffix}", f"{suffix} is not a format.*.parquet") for suffix in (".pt", ".xlsx")],
        ("a.parquet.gz", "cannot be compressed"),
        ("a.fvecs", "would lose the words"),
    ],
)
def test_a_suffix_names_the_format_or_is_refused(tmp_path, name, message):
    with pytest.raises(FileFormatError, match=message):
        check_vector_output(tmp_path / name, with_words=True)
    with pytest.raises(FileFormatError, match=message):
        save_embeddings(space(), tmp_path / name)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name", ["a.vec", "a.TXT", "a.emb", "a"])
def test_the_names_of_text(tmp_path, name):
    save_embeddings(Embeddings(["dog"], [[0.5, -2.0]]), tmp_path / name)
    assert (tmp_path / name).read_text() == "1 2\ndog 0.5 -2.0\n"


def test_transform_file_holds_only_a_few_blocks(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((40_000, 300), np.float32))
    tracemalloc.start()
    transform_file(np.negative, tmp_path / "a.npy", tmp_path / "b.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "b.npy").stat().st_size / 3
