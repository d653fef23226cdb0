"""Tables of vectors as pandas, polars, R and spreadsheets save them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from skcrossmap import Embeddings
from skcrossmap.exceptions import FileFormatError
from skcrossmap.io import load_embeddings, load_vectors, save_embeddings, transform_file

ROWS = np.float32([[0.5, -0.25, 0.125], [0.75, 0.5, -0.5], [-0.25, 0.125, 1], [0.25, 1, 0.5]])
WORDS = ["a red, dog", 'the "cat"', "007", "nan"]
SPREAD = pd.DataFrame(ROWS)
SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "counted.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t"),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.parquet": lambda frame, path: frame.rename(columns=str).to_parquet(path, index=True),
    "a.arrow": lambda frame, path: frame.rename(columns=str).to_feather(path),
}


@pytest.fixture(params=SAVERS)
def save(request, tmp_path):
    def save(frame):
        SAVERS[request.param](frame, tmp_path / request.param)
        return tmp_path / request.param

    return save


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def assert_rows(embeddings, words=WORDS):
    assert embeddings.words == words
    assert_array_equal(embeddings.vectors, ROWS, strict=True)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"text": WORDS, "embedding": ROWS.tolist()}),
        pd.DataFrame({"vector": list(ROWS), "year": 2020, "score": 0.5, "text": WORDS}),
        pd.DataFrame({"title": "two\n\nlines", "ID": WORDS, "embedding": ROWS.tolist()}),
        SPREAD.assign(word=WORDS),
        SPREAD.add_prefix("dim_").iloc[:, ::-1].assign(word=WORDS, label=[3, 1, 4, 1], score=0.5),
        SPREAD.set_axis(["x", "y", "z"], axis=1).assign(name=WORDS),
    ],
    ids=["lists", "arrays", "id and text", "spread", "numbered names", "any names"],
)
def test_the_evident_columns_are_found(save, frame):
    path = save(frame)
    assert_rows(load_embeddings(path))
    assert load_embeddings(path, 2).words == WORDS[:2]


@pytest.mark.parametrize("frame", [SPREAD, pd.DataFrame({"embedding": ROWS.tolist()})], ids="sl")
def test_a_counter_or_a_header_is_no_coordinate_and_no_word(save, frame):
    path = save(frame)
    assert_array_equal(load_vectors(path), ROWS)
    with pytest.raises(FileFormatError, match="not words.*load_vectors"):
        load_embeddings(path)


def test_whole_numbers_as_ids(save):
    assert_rows(load_embeddings(save(SPREAD.assign(doc_id=[7, 3, 9, 1]))), ["7", "3", "9", "1"])


def test_a_doubt_lists_the_columns_and_the_option(save):
    lists = ROWS.tolist()
    path = save(pd.DataFrame({"title": WORDS, "body": "b", "old": lists[::-1], "new": lists}))
    with pytest.raises(FileFormatError, match="vector_column=, such as 'old' or 'new'"):
        load_embeddings(path)
    with pytest.raises(FileFormatError, match="'title', 'body' names the rows.*id_column="):
        load_embeddings(path, vector_column="new")
    assert_rows(load_embeddings(path, vector_column="new", id_column="title"))
    assert_array_equal(load_vectors(path, vector_column="NEW"), ROWS)
    for option in "id_column", "vector_column":
        with pytest.raises(FileFormatError, match=f"no column matches {option}='x'.*'title'"):
            load_embeddings(path, **{option: "x"})


def test_a_label_beside_coordinates_is_a_doubt(save):
    path = save(SPREAD.set_axis(["x", "y", "z"], axis=1).assign(label=[3, 1, 4, 1]))
    with pytest.raises(FileFormatError, match="vector_column=, such as 'x:z'"):
        load_vectors(path)
    for chosen in "x:z", "[xyz]":
        assert_array_equal(load_vectors(path, vector_column=chosen), ROWS)


@pytest.mark.parametrize(
    "bad", [None, [], [0.5, 1.0], [0.5, None, 1.0], [0.5, np.inf, 1.0]], ids=str
)
def test_a_bad_vector_is_located(save, bad):
    path = save(pd.DataFrame({"id": WORDS, "embedding": [*ROWS[:2].tolist(), bad, [1.0] * 3]}))
    place = {".parquet": "row 3", ".arrow": "row 3", ".jsonl": "line 3"}.get(path.suffix, "line 4")
    with pytest.raises(FileFormatError, match=place):
        load_embeddings(path)
    assert load_embeddings(path, 2).words == WORDS[:2]


CLEAN = ",0,1,2\ndog,0.5,-0.25,0.125\ncat,0.75,0.5,-0.5\nword,-0.25,0.125,1.0\nsun,0.25,1.0,0.5\n"
BODY = CLEAN.partition("\n")[2]
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "My vectors,,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-2],
    "R": '"V1","V2","V3"\n' + BODY,
    "formatted header": ",0E+00,1,2\n" + BODY,
    "a lost name": ",,1,2\n" + BODY,
    "no header": BODY,
    "no header, a counter": "".join(f"{n},{row}\n" for n, row in enumerate(BODY.split())),
}


@pytest.mark.parametrize("name", ["a.csv", "download"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_tables_read_the_same_however_they_are_saved(write, spelling, name):
    assert_rows(load_embeddings(write(SPELLINGS[spelling], name)), ["dog", "cat", "word", "sun"])


def test_a_quote_that_is_a_word_swallows_no_rows(write):
    text = CLEAN.replace(",", "\t").replace("dog", '"').replace("word", '"word')
    assert_rows(load_embeddings(write(text, "a.tsv")), ['"', "cat", '"word', "sun"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("dog,0.5", "dog,NA"), "line 2: the column '0' holds 'NA'"),
        (CLEAN.replace("dog,0.5,-0.25,0.125", "dog,,,"), "line 2: the column '0' is empty"),
        (BODY.replace("dog,0.5,-0.25,0.125", "dog,NA,NA,NA"), "line 1: .*'NA'"),
        (BODY.replace("dog,0.5", "dog,x"), "line 1: .*'x', which is not a number"),
        (CLEAN.replace("cat,0.75", "cat"), "line 3: the row has 3 cells, not 4"),
        (CLEAN + '"cut off', "line 6: a quote opens here and never closes"),
        ('id,vector\na,"[0.5 1.5 2.5 ... 1.5]"\n', "line 2: .*shortened"),
        ("english,german\ndog,Hund\n", "no column holds numbers"),
        ("id,x,y\n", "no column holds numbers"),
        ('[{"id": "a", "v": [0.5]}, {"id": "b", "v": [1.5]}]', "line 1: .*not JSON Lines"),
        ('{"id": "a", "v": [0.5]}\n' * 30 + '{"id": "b", "v": [1.', "line 31: .*not JSON"),
        ('{"id": "a", "text": "b"}\n', "no column holds numbers.*'id', 'text'"),
    ],
)
def test_a_refusal_names_line_and_cause(write, text, message):
    with pytest.raises(FileFormatError, match=message):
        load_embeddings(write(text))


def test_line_numbers_carry_across_blocks_and_quoted_lines(write):
    text = "text,vector\n" + "".join(f'"w\n{row}","[{row}.5\n 1]"\n' for row in range(10_000))
    embeddings = load_embeddings(write(text))
    assert embeddings.words[-1] == "w\n9999"
    assert_array_equal(embeddings.vectors[:, 0], np.arange(10_000) + 0.5)
    with pytest.raises(FileFormatError, match="line 27002: .*'x'"):
        load_embeddings(write(text.replace("[9000.5", "[x")))


def test_json_lines_of_bare_lists(write):
    assert_array_equal(load_vectors(write("\n".join(map(json.dumps, ROWS.tolist())), "a")), ROWS)


@pytest.mark.parametrize("saver", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_what_polars_writes(tmp_path, saver):
    getattr(pl.DataFrame({"text": WORDS, "embedding": ROWS}), saver)(tmp_path / "download")
    assert_rows(load_embeddings(tmp_path / "download"))


def test_pandas_reads_our_tables_and_words_stay_text(tmp_path):
    words = ["=1+1", "-", "a,b", "'@x"]
    for name in "a.csv", "a.parquet", "a.jsonl":
        save_embeddings(Embeddings(words, ROWS), tmp_path / name)
        assert_rows(load_embeddings(tmp_path / name), words)
    frame = pd.read_csv(tmp_path / "a.csv", index_col="id")
    assert list(frame.index) == ["'=1+1", "'-", "a,b", "''@x"]
    assert_array_equal(frame, ROWS)
    frames = pd.read_parquet(tmp_path / "a.parquet"), pd.read_json(tmp_path / "a.jsonl", lines=True)
    for frame in frames:
        assert list(frame["id"]) == words
        assert_array_equal(np.stack(frame["embedding"]), ROWS)


@pytest.mark.parametrize("out", ["b.parquet", "b.arrow"])
@pytest.mark.parametrize("lists", [pa.list_, pa.large_list, lambda item: pa.list_(item, 300)])
def test_transform_keeps_the_other_columns(tmp_path, lists, out):
    vectors = np.random.default_rng(0).standard_normal((2000, 300), np.float32)
    others = {
        "title": [f"t{row}" if row % 9 else None for row in range(2000)],
        "tags": [["a"] * (row % 3) for row in range(2000)],
        "source": pa.array([f"s{row // 500}" for row in range(2000)]).dictionary_encode(),
    }
    table = pa.table(others).add_column(1, "v", pa.array(list(vectors), lists(pa.float32())))
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=1200)
    assert transform_file(lambda x: -x[:, :2], tmp_path / "a.parquet", tmp_path / out) == 2000
    result = (
        pq.read_table(tmp_path / out)
        if "parquet" in out
        else pa.ipc.open_file(tmp_path / out).read_all()
    )
    assert result.column_names == table.column_names
    assert result.drop_columns("v").to_pydict() == table.drop_columns("v").to_pydict()
    assert type(result["v"].type) is type(table["v"].type)
    assert_array_equal(result["v"].to_pylist(), -vectors[:, :2])


def test_categories_may_differ_between_row_groups(tmp_path):
    tables = [pa.table({"id": pa.array([c]).dictionary_encode(), "v": [[0.5]]}) for c in "ab"]
    with pq.ParquetWriter(tmp_path / "a.parquet", tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)
    transform_file(np.negative, tmp_path / "a.parquet", tmp_path / "b.arrow")
    assert load_embeddings(tmp_path / "b.arrow").words == ["a", "b"]


def test_transform_of_spread_columns(tmp_path):
    source, out = tmp_path / "a.parquet", tmp_path / "b.parquet"
    frame = SPREAD.add_prefix("dim_").assign(year=2020).set_axis(WORDS)
    frame.to_parquet(source)
    transform_file(np.negative, source, out)
    pd.testing.assert_frame_equal(pd.read_parquet(out), (-frame).assign(year=2020))
    transform_file(lambda rows: rows[:, :2], source, out, limit=3)
    result = pd.read_parquet(out)
    assert list(result) == ["embedding", "year"] and list(result.index) == WORDS[:3]


def test_parquet_streams_a_large_row_group_in_blocks(tmp_path):
    numbers = pa.array(np.ones(3_000_000, np.float32))
    table = pa.table({"v": pa.FixedSizeListArray.from_arrays(numbers, 300)})
    pq.write_table(table, tmp_path / "a.parquet")
    before, held = pa.total_allocated_bytes(), []

    def narrow(rows):
        held.append(pa.total_allocated_bytes() - before)
        return rows[:, :1].copy()

    transform_file(narrow, tmp_path / "a.parquet", tmp_path / "b.parquet")
    assert len(held) > 10 and held[0] < table.nbytes


def test_a_table_that_is_too_wide_is_refused_before_it_is_decoded(tmp_path):
    pq.write_table(pa.table({"v": [np.zeros(70_000, np.float32)]}), tmp_path / "a.parquet")
    with pytest.raises(FileFormatError, match="70,000 dimensions are over the limit"):
        load_vectors(tmp_path / "a.parquet")


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.npz"])
def test_a_cut_table(tmp_path, name):
    save_embeddings(Embeddings(WORDS, ROWS), path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(FileFormatError, match="truncated"):
        load_vectors(path)
