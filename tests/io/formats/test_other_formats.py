"""Archives of arrays, the projector's files, formats that are only named, and a user's own."""

import io
import json
import struct
import tarfile
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skcrossmap import Embeddings
from skcrossmap.exceptions import CrossMapWarning, FileFormatError
from skcrossmap.io import load_embeddings, load_vectors, save_embeddings, transform_file
from skcrossmap.io.formats import FORMATS, Block, Source, VectorFormat, holds_word_vectors

ROWS = np.float32([[0.5, -0.25, 0.125], [3e-05, 0.5, -0.5], [-0.25, 0.125, 1], [0.25, 1, 0.5]])
WORDS = ["dog", "cat", "word", "sun"]
FVECS = b"".join(struct.pack("<i3f", 3, *row) for row in ROWS)


@pytest.fixture
def write(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
def test_npz(tmp_path, save, order):
    path, rows = tmp_path / "a.npz", np.asarray(ROWS, order=order)
    save(path, embeddings=rows)
    assert_array_equal(load_vectors(path), ROWS, strict=True)
    save(path, old=-rows, new=rows, vocabulary=WORDS, counts=np.arange(4))
    with pytest.raises(FileFormatError, match="vector_column=, such as 'old' or 'new'"):
        load_embeddings(path)
    embeddings = load_embeddings(path, 3, vector_column="new")
    assert embeddings.words == WORDS[:3]
    assert_array_equal(embeddings.vectors, ROWS[:3])


def test_npz_never_unpickles_its_words(tmp_path):
    np.savez(path := tmp_path / "a.npz", rows=ROWS, words=np.array(WORDS, object))
    with pytest.raises(FileFormatError, match="pickled.*id_column=False"):
        load_embeddings(path)
    assert load_embeddings(path, words=WORDS, id_column=False).words == WORDS


@pytest.mark.parametrize(
    ("shape", "message"),
    [((2**31, 1), "over the limit"), ((1, 2**17), "over the limit"), ((2**30, 2**16), "memory")],
)
def test_an_npz_that_declares_too_much(tmp_path, shape, message):
    with zipfile.ZipFile(path := tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("rows.npy", "w") as member:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(member, header)
            member.write(bytes(2**21))
        archive.getinfo("rows.npy").file_size = 2**50
    with pytest.raises(FileFormatError, match=message):
        load_vectors(path)


def test_fvecs(write, tmp_path):
    assert_array_equal(load_vectors(write("a.fvecs", FVECS)), ROWS, strict=True)
    transform_file(np.positive, tmp_path / "a.fvecs", tmp_path / "b.fvecs")
    assert (tmp_path / "b.fvecs").read_bytes() == FVECS


@pytest.mark.parametrize("name", ["b.csv", "b.tsv", "b.jsonl", "b.parquet", "b.arrow", "b.npz"])
def test_bare_rows_stay_bare(write, tmp_path, name):
    transform_file(np.positive, write("a.fvecs", FVECS), tmp_path / name)
    assert_array_equal(load_vectors(tmp_path / name), ROWS, strict=True)
    assert load_embeddings(tmp_path / name, words=WORDS).words == WORDS


@pytest.mark.parametrize("delimiter", "\t ,")
def test_rows_of_numbers_alone_have_no_words(tmp_path, delimiter):
    np.savetxt(path := tmp_path / "vectors.tsv", ROWS, "%s", delimiter)
    assert_array_equal(load_vectors(path), ROWS, strict=True)
    assert not holds_word_vectors(path)
    with pytest.raises(FileFormatError, match="not words.*words="):
        load_embeddings(path)


@pytest.mark.parametrize(
    "metadata", ["dog\ncat\nword\nsun\n", "count\tWord\n4\tdog\n3\tcat\n2\tword\n1\tsun\n"]
)
def test_the_projectors_metadata_names_the_rows(write, tmp_path, metadata):
    np.savetxt(path := tmp_path / "vectors.tsv", ROWS, "%s", "\t")
    words = write("metadata.tsv", metadata.encode())
    assert load_embeddings(path, words=words).words == WORDS
    assert load_embeddings(path, 2, words=words).words == WORDS[:2]


@pytest.mark.parametrize("header", [b"", b"3 3\n"])
@pytest.mark.parametrize("gap", [b" ", b"\t"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_tab_ends_the_word(write, header, gap, step):
    words = ["the", "ENTITY/New York", "ENTITY/Apollo 11"][::step]
    rows = [word.encode() + b"\t" + gap.join([b"0.5", b"1", b"2"]) + b"\n" for word in words]
    embeddings = load_embeddings(write("a.txt", header + b"".join(rows)))
    assert embeddings.words == words and embeddings.vectors.tolist() == [[0.5, 1, 2]] * 3


def test_a_comma_after_the_word_is_part_of_it(write):
    path = write("a.txt", b"dog, 0.1 0.2 0.3\ncat, 0.4 0.5 0.6\n")
    assert load_embeddings(path).words == ["dog,", "cat,"] and holds_word_vectors(path)


def test_a_vector_that_counts_is_no_header(write):
    assert load_embeddings(write("a.txt", b"dog 0 1 2\ncat 0.5 1 2\n")).words == ["dog", "cat"]


def test_a_first_coordinate_is_not_mistaken_for_an_id(write):
    assert load_vectors(write("query.tsv", b"0.5\t1\t2\n")).tolist() == [[0.5, 1, 2]]
    with pytest.raises(FileFormatError, match="vector_column=, such as '2:3' or '1:3'"):
        load_vectors(write("a.csv", b"0,0.5,1.5\n0,2.5,0.5\n"))


def archived(kind):
    data = io.BytesIO()
    if kind == "tar":
        with tarfile.open(fileobj=data, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("data/en.w2v.txt"))
    elif kind == "torch":
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr("rows/data.pkl", b"")
            archive.writestr("rows/data/0", ROWS.tobytes())
    else:
        sparse.save_npz(data, sparse.csr_matrix(ROWS))
    return data.getvalue()


TENSORS = json.dumps({"rows": {"dtype": "F32", "shape": [4, 3], "data_offsets": [0, 48]}}).encode()
OLD_FASTTEXT = struct.pack("<12id", 300, 5, 5, 5, 5, 1, 2, 2, 2_000_000, 3, 6, 100, 1e-4)
REFUSED = [
    ("a.tar.gz", archived("tar"), "tar archive. Unpack"),
    ("a.pt", archived("torch"), "PyTorch.*numpy.save"),
    ("a.pt", b"\x80\x02\x8a\x0a" + (0x1950A86A20F9469CFC6C).to_bytes(10, "little"), "PyTorch"),
    ("a.npz", archived("sparse"), "sparse matrix.*toarray"),
    ("a.safetensors", struct.pack("<Q", len(TENSORS)) + TENSORS, "safetensors.*numpy.save"),
    ("a.bin", OLD_FASTTEXT, "old fastText model.*vec"),
    ("a.raw", np.random.default_rng(0).random(999, "f").tobytes(), "raw floats.*fromfile"),
    ("a.txt", b"2 50\ndog 9:0.02 11:0.3\ncat 1:0.2\n", "sparse rows"),
    ("a.h5", b"\x89HDF\r\n\x1a\n", "HDF5"),
    ("a.fvecs", FVECS[:-2], "truncated inside row 4"),
    ("a.fvecs", FVECS[:16] + FVECS[20:], "row 2 does not have the 3 numbers"),
    ("a.fvecs", b"\xff\xff\xff\x7f" + FVECS, "over the limit"),
]


@pytest.mark.parametrize(("name", "data", "message"), REFUSED, ids=[row[2] for row in REFUSED])
def test_a_refusal_names_the_format_and_a_remedy(write, name, data, message):
    with pytest.raises(FileFormatError, match=message):
        load_vectors(write(name, data))


def test_packed_bits_get_a_warning_and_rounded_coordinates_none(tmp_path):
    vectors = np.random.default_rng(0).standard_normal((50, 384))
    packed = np.packbits(vectors > 0, axis=1)
    for rows in packed, (packed.astype(int) - 128).astype(np.int8):
        np.save(tmp_path / "a.npy", rows)
        with pytest.warns(CrossMapWarning, match="packed bits.*unpackbits"):
            load_vectors(tmp_path / "a.npy")
    np.save(tmp_path / "b.npy", (vectors * 42).clip(-128, 127).astype(np.int8))
    assert load_vectors(tmp_path / "b.npy").dtype == np.int8


class Colons(VectorFormat):
    """A user's format, written with public names alone."""

    suffixes = (".colons",)

    def recognises(self, file):
        return file.head.startswith(b"colons\n")

    def read(self, file, options):
        rows = [line.split(":") for line in b"".join(file.chunks()).decode().split()[1:]]
        return Source([Block([row[0] for row in rows], np.array([row[1:] for row in rows], float))])

    def header(self, first, n_rows):
        return b"colons\n"

    def encode(self, path, block):
        rows = zip(block.words, block.vectors.astype(str), strict=True)
        return "".join(":".join([word, *numbers]) + "\n" for word, numbers in rows).encode()


def test_a_users_own_format(tmp_path):
    FORMATS.insert(0, Colons())
    try:
        save_embeddings(Embeddings(WORDS, ROWS), tmp_path / "a.colons")
        embeddings = load_embeddings(tmp_path / "a.colons", 3)
    finally:
        del FORMATS[0]
    assert embeddings.words == WORDS[:3]
    assert_array_equal(embeddings.vectors, ROWS[:3], strict=True)
