"""Reading, writing and streaming vector files, beside the peers and the libraries underneath."""

import sys
from functools import partial

import numpy as np
import pyarrow as pa
from harness import (
    DATA,
    HAS_GENSIM,
    SCRATCH,
    SKCROSSMAP,
    best,
    clock,
    command,
    space,
    table,
    timed,
    versus,
)
from pyarrow import csv, feather, json, parquet

import skcrossmap as sk
from skcrossmap.io import load_embeddings, save_embeddings, save_mapper

WIDTH = 384
TABLE_ROWS = 50_000
STREAM_ROWS = 2_000_000

# The least that pyarrow itself must do to pass a table through a bounded memory.
COPY_PARQUET = """import sys
from pyarrow import parquet
source = parquet.ParquetFile(sys.argv[1], pre_buffer=False, buffer_size=2**20)
with parquet.ParquetWriter(sys.argv[2], source.schema_arrow, use_dictionary=False) as writer:
    for batch in source.iter_batches(10_000):
        writer.write_batch(batch)"""


def random_space(n, width=WIDTH):
    vectors = np.random.default_rng(0).standard_normal((n, width), "f")
    return sk.Embeddings(map("w{}".format, range(n)), vectors)


def as_table(embeddings):
    """The table that pandas would make: ids, another column, and lists of any length."""
    lists = pa.FixedSizeListArray.from_arrays(embeddings.vectors.ravel(), WIDTH)
    years = np.full(len(lists), 2020)
    return pa.table(
        {"id": embeddings.words, "year": years, "v": lists.cast(pa.list_(pa.float32()))}
    )


def to_arrays(read, path):
    """What `load_embeddings` gives, by way of pyarrow's table."""
    rows = read(path)
    if pa.types.is_floating(rows.columns[-1].type):
        return rows["id"].to_pylist(), np.array(rows.columns[1:], "f").T.copy()
    numbers = [chunk.flatten().to_numpy() for chunk in rows.columns[-1].chunks]
    return rows["id"].to_pylist(), np.concatenate(numbers, dtype="f").reshape(-1, WIDTH)


def saved_map(width):
    rows = random_space(2000, width).vectors
    save_mapper(sk.OrthogonalMapper().fit(rows, rows[:, ::-1]), SCRATCH / "map.npz")
    return SCRATCH / "map.npz"


def read_text():
    path = DATA / "de.vec"
    columns = {"skiprows": 1, "usecols": range(1, 301), "comments": None, "encoding": "utf-8"}
    ours, numpy = best(partial(load_embeddings, path), partial(np.loadtxt, path, "f", **columns))
    yield versus("read de.vec", ours, "`numpy.loadtxt`", numpy)


def word2vec_formats():
    if not HAS_GENSIM:
        return
    from gensim.models import KeyedVectors

    german, binary, text = space("de"), SCRATCH / "de.bin", SCRATCH / "de.vec"
    ours = best(partial(load_embeddings, DATA / "de.vec"))[0]
    keyed, gensim = timed(partial(KeyedVectors.load_word2vec_format, DATA / "de.vec"))
    yield versus("read de.vec", ours, "gensim", gensim)
    save_embeddings(german, binary)
    ours, gensim = best(
        partial(load_embeddings, binary),
        partial(KeyedVectors.load_word2vec_format, binary, binary=True),
    )
    yield versus("read it as binary", ours, "gensim", gensim)
    ours, gensim = best(
        partial(save_embeddings, german, text), partial(keyed.save_word2vec_format, text), repeat=1
    )
    yield versus("write it as text", ours, "gensim", gensim)


def read_tables():
    embeddings = random_space(TABLE_ROWS)
    rows, ours = as_table(embeddings), partial(save_embeddings, embeddings)
    for name, suffix, save, read in (
        (
            "Parquet, one row group",
            "parquet",
            partial(parquet.write_table, rows),
            parquet.read_table,
        ),
        ("Parquet, many", "parquet", ours, parquet.read_table),
        ("Arrow", "arrow", partial(feather.write_feather, rows), feather.read_table),
        ("CSV", "csv", ours, csv.read_csv),
        ("JSON Lines", "jsonl", ours, json.read_json),
    ):
        save(path := SCRATCH / f"table.{suffix}")
        works = load_embeddings, read, partial(to_arrays, read)
        seconds, alone, converted = best(*(partial(work, path) for work in works), repeat=3)
        yield versus(f"read {TABLE_ROWS:,} x {WIDTH}, {name}", seconds, "pyarrow's table", alone)
        yield versus("", seconds, "and from it a list and an array", converted)
        path.unlink()


def stream_parquet():
    source, output = SCRATCH / "in.parquet", SCRATCH / "out.parquet"
    group = pa.concat_tables([as_table(random_space(STREAM_ROWS // 20))] * 10)
    with parquet.ParquetWriter(source, group.schema, use_dictionary=False) as writer:
        for _ in range(2):  # pyarrow's default row group has about a million rows.
            writer.write_table(group)
    transform = *SKCROSSMAP, "transform", saved_map(WIDTH), source, output
    runs = []
    for words in [transform, (sys.executable, "-c", COPY_PARQUET, source, output)] * 2:
        runs.append(command(*words)[1:])  # Whichever runs first waits for fresh page cache.
        output.unlink()
    (ours, peak), (copy, copy_peak) = min(runs[::2]), min(runs[1::2])
    work = f"`skcrossmap transform`, Parquet, {STREAM_ROWS:,} x {WIDTH}, in {1000 * peak:.0f} MB"
    yield versus(work, ours, f"pyarrow's copy, in {1000 * copy_peak:.0f} MB", copy)
    source.unlink()


def streams():
    for n in 2000, 200_000, 2_000_000:
        words, cells = random_space(n, 300), []
        words.vectors.round(4, out=words.vectors)  # as many digits as published files have
        for suffix in "vec", "npy":
            source, output = SCRATCH / f"in.{suffix}", SCRATCH / f"out.{suffix}"
            save_embeddings(words, source)
            cells.append(clock(timed(partial(load_embeddings, source))[1]))
            _, seconds, peak = command(*SKCROSSMAP, "transform", saved_map(300), source, output)
            cells.append(f"{clock(seconds)}, {1000 * peak:.0f} MB resident")
            source.unlink()
            output.unlink()
        yield f"{n:,} x 300", *cells


jobs = read_text, word2vec_formats, read_tables, stream_parquet
table(["Work", "Ours", "Beside", "Its time", "Ratio"], *jobs)
table(
    ["Words", "Read text", "`skcrossmap transform`", "Read `.npy`", "`skcrossmap transform`"],
    streams,
)
