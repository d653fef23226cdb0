"""Vector files as users have them: the odd ones are read, the broken ones explained."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skcrossmap.exceptions import CrossMapWarning, FileFormatError
from skcrossmap.io import load_embeddings, load_vectors

WORDS = ["dog", "köter", "cat"]
VECTORS = np.array([[0.5, -1], [2e-3, 4], [0.1, 6]], np.float32)
ROWS = "dog 0.5 -1\nköter 2e-3 4\ncat 0.1 6\n".encode()
TEXT = b"3 2\n" + ROWS


def binary(end=b"\n", vectors=VECTORS):
    pairs = zip(WORDS, vectors, strict=True)
    rows = (word.encode() + b" " + row.tobytes() + end for word, row in pairs)
    return b"3 2\n" + b"".join(rows)


def zipped(data, names=("folder/", "folder/a.vec", "__MACOSX/._a.vec")):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name in names:
            file.writestr(name, data)
    return archive.getvalue()


def many_rows(n):
    return b"".join(b"w%d %d 0.25\n" % (row, row) for row in range(n))


@pytest.fixture
def load(tmp_path):
    def load(data, *args, name="a.vec", **options):
        (tmp_path / name).write_bytes(data)
        return load_embeddings(tmp_path / name, *args, **options)

    return load


def assert_clean(embeddings):
    assert embeddings.words == WORDS
    assert_array_equal(embeddings.vectors, VECTORS, strict=True)
    assert embeddings.vectors.flags.c_contiguous and embeddings.vectors.flags.writeable


SPELLINGS = {
    "clean": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "trailing spaces": lambda data: data.replace(b"\n", b"  \n"),
    "indented": lambda data: b"  " + data.replace(b"\n", b"\n  "),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "aligned": lambda data: data.replace(b" ", b"   "),
    "no final newline": lambda data: data[:-1],
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n") + b"\r\n\n",
    "number forms": lambda data: data.replace(b"0.5", b".5").replace(b"e-3 4", b"E-03 +4."),
}


@pytest.mark.parametrize("data", [TEXT, ROWS], ids=["header", "glove"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_reads_the_same_however_it_is_saved(load, data, spelling):
    assert_clean(load(SPELLINGS[spelling](data)))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize("data", [TEXT, ROWS, binary(), binary(b"")], ids=range(4))
def test_the_content_tells_format_and_compression(load, data, pack):
    assert_clean(load(pack(data), name="download"))


ODD_WORDS = ["nan", "null", "NA", "#", '"', "007", "1.5", "inf", "a\xa0b", "\x85", "a\u2028b"]
ODD_WORDS += [". . .", "new york", "3 d", "a  b", "", "\x0c", "<html>", "</s>", "x^", "BZh9", ","]


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("word", ODD_WORDS)
def test_odd_words(load, word, header):
    embeddings = load(f"{header}{word} 1.0 2\n{word}z 3 4\nlast one 5 6\n".encode())
    assert embeddings.words == [word, f"{word}z", "last one"]
    assert embeddings.vectors.tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-32", "utf-8-sig"])
def test_a_named_encoding(load, encoding):
    assert_clean(load(TEXT.decode().encode(encoding), encoding=encoding))


@pytest.mark.parametrize("data", [TEXT, binary()])
def test_a_cut_character_keeps_its_bytes(load, data):
    with pytest.warns(CrossMapWarning, match="bytes of 1 word .*encoding="):
        word = load(data.replace(b"\xb6ter", b"")).words[1]
    assert word.encode(errors="surrogateescape") == b"k\xc3"


def test_the_first_of_duplicate_words_wins(load):
    with pytest.warns(CrossMapWarning, match="2 duplicate words .'dog'"):
        assert_clean(load(ROWS.replace(b"cat", b"dog 7 7\ndog 8 8\ncat")))


REFUSED = [
    (b"", "empty"),
    (b"\xef\xbb\xbf \n\n", "empty"),
    (b"0 300\n", "line 1: .*no vectors"),
    (b"3 2\n", "line 1: .*promises 3 rows.*truncated"),
    (TEXT.replace(b"3 2", b"4 2"), "line 4: .*promises 4 rows.*only 3.*truncated"),
    (TEXT.replace(b"3 2", b"2 2"), "line 4: .*more rows"),
    (TEXT.replace(b"3 2", b"3 3"), "line 2: .*too short"),
    (TEXT.replace(b" 4\n", b"\n"), "line 3: .*'köter' is too short: 1 number, not 2"),
    (TEXT.replace(b" 4\n", b"\n").replace(b"cat", b"cat 4"), "line 3: .*too short"),
    (TEXT.replace(b" 4\n", b"\n").replace(b"cat", b"cat nan"), "line 3: .*too short"),
    (TEXT.replace(b"dog", b"dog 0.5"), "line 2: .*too long: 3 numbers, not 2"),
    (ROWS.replace(b"0.5", b"NA"), "line 1: .*'NA', which is not a number"),
    (ROWS.replace(b"0.5 ", b""), "line 2: .*2 numbers, not 1 as in the first row"),
    (TEXT[:-5], "line 4: .*truncated"),
    (TEXT + b"stray", "line 5: .*more rows"),
    (ROWS + b"stray", "line 4: .*too short: 0 numbers"),
    (TEXT.replace(b"0.1", b"nan"), "line 4: .*NaN or infinity"),
    (ROWS.replace(b"0.5", b"-inf"), "line 1: .*NaN or infinity"),
    (TEXT.replace(b"0.1", b"1e39"), "line 4: .*infinity as float32"),
    (TEXT.replace(b"0.1", b"0.1x"), "line 4: .*'0.1x', which is not a number"),
    (TEXT.replace(b"0.1", b"1_0"), "line 4: .*not a number"),
    (TEXT.replace(b".", b","), "line 2: .*decimal comma"),
    (b"dog 0,5 1,5\n", "line 1: .*decimal comma"),
    (b"dog 0,5 1\ncat 0,25 2\n", "line 1: .*decimal comma"),
    (b"dog:0.5:1\n", "line 1: .*no space or tab"),
    (b"dog Hund\n", "line 1: .*neither a header nor a word with its vector"),
    (b"0.5 0.25 1\n1.5 2 3\n", "numbers, not words.*load_vectors"),
    (TEXT.decode().encode("utf-16"), "line 1: .*encoding="),
    (b"<!DOCTYPE html>\n<html>", "line 1: .*HTML"),
    (b"<html>\r\n<head><title>404 1 2", "HTML"),
    (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    (b"\xba\x16\x4f\x2f\x0c\0\0\0", r"fastText model.*\.vec.*load_facebook_vectors"),
    (pickle.dumps({}), "pickle.*from_gensim"),
    (b"\x93NUMPY\1\0", r"suffix \.npy"),
    (VECTORS.tobytes(), "neither text nor"),
    (binary()[:-3], "promises 3 rows.*only 2.*truncated"),
    (binary(b"").replace(b"\n", b"\r"), "line 2: "),
    (binary() + b"more", "more follows the 3"),
    (binary(vectors=VECTORS.astype(np.float64)), "not float32"),
    (binary(vectors=VECTORS * np.float32([[1], [np.inf], [1]])), "row 2 .*köter.*NaN or infinity"),
    (binary().replace(b"cat", b"c" * 70_000), "row 3 does not start with a word"),
    (gzip.compress(TEXT)[:-9], "truncated"),
    (bz2.compress(TEXT)[:-9], "truncated"),
    (lzma.compress(TEXT)[:-30], "truncated"),
    (zipped(TEXT)[:-30], "truncated"),
    (zipped(TEXT, ["a", "b"]), r"2 files \(a, b\)"),
    (b"1 70000\n", "over the limit of 65,536"),
    (b"dog " + b"1" * 2**23, "line 1: .*longer than the limit"),
]


@pytest.mark.parametrize(("data", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_refusal_names_file_line_and_cause(load, data, message):
    with pytest.raises(FileFormatError, match=rf"a\.vec.*{message}"):
        load(data)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("rows", [10**12, 10**9])
def test_a_huge_header_reserves_nothing(load, rows, pack):
    load(TEXT)  # The first use imports the parser.
    tracemalloc.start()
    with pytest.raises(FileFormatError, match=f"{rows:,} rows"):
        load(pack(b"%d 2\n" % rows + ROWS))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize("header", [b"", b"30000 2\n"])
def test_rows_and_line_numbers_carry_across_blocks(load, header):
    data = header + many_rows(30_000)
    embeddings = load(data.replace(b"w20000 ", b"new york "))
    assert embeddings.words[19_999:20_002] == ["w19999", "new york", "w20001"]
    assert_array_equal(embeddings.vectors[:, 0], np.arange(30_000))
    with pytest.raises(FileFormatError, match=f"line {25_001 + bool(header)}: .*'w25000'"):
        load(data.replace(b" 25000 ", b" ").replace(b" 29000 ", b" "))


@pytest.mark.parametrize("data", [TEXT, ROWS, binary()])
def test_limit(load, data):
    assert load(data[:-4], 2).words == WORDS[:2]
    assert_clean(load(data, 3))
    assert_clean(load(data, 10**15))


def test_limit_stops_reading(load):
    cut = gzip.compress(b"50000 2\n" + many_rows(50_000), 1)[:-100]
    assert load(cut, 10).vectors.shape == (10, 2)


@pytest.mark.parametrize(
    "options", [{"limit": 0}, {"limit": 1.5}, {"dtype": int}, {"encoding": "x"}, {"words": []}]
)
def test_bad_options(load, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        load(TEXT, **options)


def test_dtype(load):
    assert load(TEXT, dtype=np.float64).vectors[2, 0] == 0.1
    assert load(binary(), dtype=np.float16).vectors.dtype == np.float16
    with pytest.raises(FileFormatError, match="line 1: .*infinity as float16"):
        load(b"dog 1e6 1\n", dtype=np.float16)


@pytest.mark.parametrize("name", ["a.vec", "a.npy"])
def test_a_missing_file(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=name):
        load_embeddings(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT], daemon=True).start()
    assert_clean(load_embeddings(pipe))


FORKING = """
import multiprocessing, sys
import polars
from skcrossmap.io import load_embeddings, save_embeddings

def copy(name):
    save_embeddings(load_embeddings(sys.argv[1]), name)
    return len(load_embeddings(name).words)

polars.read_csv(sys.argv[1], separator=" ", has_header=False)
names = [sys.argv[1] + suffix for suffix in (".vec", ".csv", ".parquet")]
counts = list(map(copy, names))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(counts == pool.map_async(copy, names).get(60), counts[0])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_reads_and_writes_after_its_parent_has(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(many_rows(15_000))
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", FORKING, path], env=environment)
    assert output.split() == [b"True", b"15000"]


def test_npy_is_mapped_with_its_words(tmp_path):
    path, listed = tmp_path / "a.npy", tmp_path / "a.words"
    np.save(path, np.asfortranarray(VECTORS, np.float16))
    with pytest.raises(FileFormatError, match=r"a\.words is missing"):
        load_embeddings(path)
    assert load_embeddings(path, words=iter(WORDS)).words == WORDS
    listed.write_bytes("\ufeffdog\r\nköter\r\ncat\r\n\r\n".encode())
    embeddings = load_embeddings(path, 2)
    assert embeddings.words == WORDS[:2] and isinstance(embeddings.vectors, np.memmap)
    assert_array_equal(embeddings.vectors, VECTORS[:2].astype(np.float16), strict=True)
    assert load_embeddings(path, words=listed.rename(tmp_path / "vocab.txt")).words == WORDS
    with pytest.warns(CrossMapWarning, match="1 duplicate word"):
        assert load_embeddings(path, words=["a", "a", "b"])["b"][1] == 6
    for words in WORDS[:2], [*WORDS, "yak"]:
        with pytest.raises(FileFormatError, match=f"3 vectors but {len(words)} words"):
            load_embeddings(path, words=words)


@pytest.mark.parametrize(
    ("array", "end", "message"),
    [
        (VECTORS, 0, "empty"),
        (VECTORS, 3, "not a plain .npy"),
        (VECTORS, 40, "truncated"),
        (VECTORS, -1, "truncated"),
        (VECTORS[0], None, "2-D"),
        (VECTORS[:0], None, r"shape \(0, 2\)"),
        (VECTORS.astype(object), None, "Python objects"),
        (VECTORS.astype(complex), None, "complex"),
        (VECTORS * [[1], [1], [np.nan]], None, "row 3 holds NaN"),
    ],
)
def test_load_vectors_refusals(tmp_path, array, end, message):
    np.save(path := tmp_path / "a.npy", array)
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(FileFormatError, match=rf"a\.npy.*{message}"):
        load_vectors(path)
