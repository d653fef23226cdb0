"""Load, save and convert vector files."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from .._embeddings import Embeddings
from .._utils.text import counted, examples
from .._utils.types import Array
from .._utils.validation import check_number
from .._utils.warnings import warn
from ._atomic import PathLike, cannot_write
from ._outputs import check_outputs
from ._reading import open_vectors, read_vectors, rows_to_read
from ._streams import refusal
from ._writing import write_vectors
from .formats import Block, ReadOptions, check_vector_output
from .formats._limits import block_rows
from .formats._registry import side_files
from .formats._words import check_word_count, projector_words, read_word_list

type IdColumn = str | Literal[False] | None


def read_options(limit: int | None, id_column: IdColumn, vector_column: str | None) -> ReadOptions:
    """The options that all readers take, checked."""
    if limit is not None:
        check_number(limit, "limit", 1, whole=True)
    if not (id_column is None or id_column is False or isinstance(id_column, str)):
        raise TypeError(f"id_column must be a column's name, False or None, got {id_column!r}.")
    if not (vector_column is None or isinstance(vector_column, str)):
        raise TypeError(f"vector_column must be a string or None, got {vector_column!r}.")
    return ReadOptions(limit and int(limit), None, id_column, vector_column)


def _read_with_words(
    path: PathLike, encoding: str, options: ReadOptions, words: PathLike | Iterable[str]
) -> Block:
    """Bare rows, named by a list or by a file. ``options.id_column`` refers to that file."""
    id_column: IdColumn = False if side_files(path) or options.id_column is False else None
    rows, n_rows = read_vectors(path, encoding, options._replace(id_column=id_column))
    if rows.words:
        raise ValueError(f"words= is for vectors without words, but {path} holds its own.")
    if isinstance(words, str | os.PathLike):
        name, listed = str(words), list(read_word_list(words, encoding))
        n_lines = sum(map(bool, listed))
        if listed and "\t" in listed[0] and n_lines != n_rows:
            listed = projector_words(words, listed, options.id_column or None)
    else:
        name, listed = "words=", list(words)
    if n_rows is not None or len(listed) < len(rows.vectors):
        check_word_count(path, n_rows or len(rows.vectors), listed, name)
    return Block(Embeddings(listed[: len(rows.vectors)], rows.vectors).words, rows.vectors)


def _without_repeats(path: PathLike, words: list[str], vectors: Array) -> Embeddings:
    if len(set(words)) == len(words):
        return Embeddings(words, vectors)
    rows: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if rows.setdefault(word, row) != row]
    warn(
        f"{path}: dropped {counted(len(repeats), 'duplicate word')} ({examples(repeats)}). "
        "Each word keeps its first vector."
    )
    kept = np.fromiter(rows.values(), np.intp)
    if not vectors.flags.writeable:
        return Embeddings(rows, vectors[kept])
    step = block_rows(vectors.shape[1])
    for start in range(0, len(kept), step):  # Close the gaps in place.
        part = kept[start : start + step]
        vectors[start : start + len(part)] = vectors[part]
    return Embeddings(rows, vectors[: len(kept)])


def load_embeddings(
    path: PathLike,
    limit: int | None = None,
    *,
    encoding: str = "utf-8",
    dtype: DTypeLike = np.float32,
    words: PathLike | Iterable[str] | None = None,
    id_column: IdColumn = None,
    vector_column: str | None = None,
) -> Embeddings:
    """Read words, or other ids, and their vectors.

    Parameters
    ----------
    path : str or path-like
        word2vec text or binary, fastText ``.vec``, GloVe, CSV, TSV or JSON Lines, each plain or
        compressed (gzip, bzip2, xz or a one-file zip); Parquet, Arrow or ``.npz``; or a ``.npy``
        array, which is memory-mapped.
    limit : int, optional
        Read only this many rows.
    encoding : str, default="utf-8"
        The encoding of the words.
    dtype : {float32, float64, float16}, default=float32
        The type of the vectors. A ``.npy`` array keeps its own.
    words : str, path-like or iterable of str, optional
        For vectors without words: their words, a file with one a line, or the metadata of
        TensorBoard's projector. For ``NAME.npy``, by default ``NAME.words``.
    id_column : str or False, optional
        In a table, the column of words or ids. Needed only where several columns could be it.
        False ignores the file's own words, so that ``words`` can name the rows.
    vector_column : str, optional
        In a table, the column of lists, or the columns of numbers as a range (``"x:z"``) or a
        pattern (``"dim_*"``). Needed only where that is not evident.

    Returns
    -------
    Embeddings

    Raises
    ------
    FileFormatError
        If the file is damaged or of another kind. The message names the line and the cause.

    Warns
    -----
    CrossMapWarning
        If words repeat (the first is kept), or are not valid text (they keep their bytes).

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "en.vec").write_text("2 3\\ndog 1 0 0.5\\ncat 0 1 0.5\\n")
    ...     load_embeddings(f"{folder}/en.vec")
    Embeddings(2 words, 3 dimensions, float32)
    """
    if np.dtype(dtype) not in (np.float16, np.float32, np.float64):
        raise ValueError(f"dtype must be float16, float32 or float64, got {np.dtype(dtype)}.")
    options = read_options(limit, id_column, vector_column)._replace(dtype=np.dtype(dtype))
    if words is None:
        rows, _ = read_vectors(path, encoding, options)
    else:
        rows = _read_with_words(path, encoding, options, words)
    if not rows.words:
        cause = "the rows are numbers, not words with numbers. Name them with words="
        if word_lists := side_files(path):
            cause = f"its word list {word_lists[0]} is missing. Write one word a line, pass words="
        raise refusal(path, f"{cause}, or read the bare vectors with load_vectors.")
    undecoded = re.compile("[\udc80-\udcff]").search
    if undecoded("".join(rows.words)):
        broken = list(filter(undecoded, rows.words))
        warn(
            f"{path}: kept the bytes of {counted(len(broken), 'word')} that {encoding} cannot "
            f"decode ({examples(broken)}). Name any other encoding with encoding=."
        )
    return _without_repeats(path, rows.words, rows.vectors)


def load_vectors(
    path: PathLike,
    limit: int | None = None,
    *,
    encoding: str = "utf-8",
    vector_column: str | None = None,
) -> Array:
    """Read the vectors of a file, without its words or ids.

    Parameters
    ----------
    path : str or path-like
        Any file that `load_embeddings` reads, with or without words, or a ``.fvecs`` file.
    limit, encoding, vector_column
        As for `load_embeddings`.

    Returns
    -------
    ndarray of shape (n_rows, n_features)
        Every row, in the file's own type, or float32 if it is text. For a ``.npy`` file this is a
        read-only memory map.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/old.npy", np.eye(3))
    ...     load_vectors(f"{folder}/old.npy").shape
    (3, 3)
    """
    rows, _ = read_vectors(path, encoding, read_options(limit, False, vector_column))
    return rows.vectors


def save_embeddings(
    embeddings: Embeddings, path: PathLike, *, transform: Callable[[Array], Any] | None = None
) -> None:
    """Write words and their vectors. If that fails, a file already at ``path`` stays whole.

    Parameters
    ----------
    embeddings : Embeddings
    path : str or path-like
        Its suffix names the format: ``.vec``, ``.txt``, ``.emb`` or none for word2vec text,
        ``.bin`` for word2vec binary, ``.csv``, ``.tsv``, ``.jsonl``, ``.parquet``, ``.arrow``,
        ``.npz``, or ``.npy`` for an array with ``NAME.words`` beside it. A further ``.gz``,
        ``.bz2``, ``.xz`` or ``.zip`` compresses any but the last four.
    transform : callable, optional
        A row-wise function, such as a mapper's ``transform``, whose result is written instead.
        It is called on blocks of rows, from several threads, so no second space is held.
        A zero row marks a word that has no vector, and stays zero.

    Raises
    ------
    FileFormatError
        If the suffix names no format, the format cannot hold a word, a word repeats, or a vector
        is not finite.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save_embeddings(Embeddings(["dog"], [[0.5, -2.0]]), f"{folder}/en.vec")
    ...     print(Path(folder, "en.vec").read_text())
    1 2
    dog 0.5 -2.0
    """
    if not isinstance(embeddings, Embeddings):
        raise TypeError(
            f"save_embeddings takes Embeddings and then a path, got {type(embeddings).__name__}."
        )
    check_outputs([path])
    words, vectors = embeddings.words, embeddings.vectors
    if not vectors.size:
        raise cannot_write(path, "there are no vectors.")
    if len(set(words)) < len(words):
        repeats = examples(word for word, count in Counter(words).items() if count > 1)
        raise cannot_write(path, f"words repeat ({repeats}). Keep one of each.")
    step = block_rows(vectors.shape[1])
    blocks = (Block(words[i : i + step], vectors[i : i + step]) for i in range(0, len(words), step))
    write_vectors(path, len(words), blocks, transform)


def transform_file(
    function: Callable[[Array], Any],
    source_path: PathLike,
    out_path: PathLike,
    *,
    encoding: str = "utf-8",
    limit: int | None = None,
    id_column: IdColumn = None,
    vector_column: str | None = None,
) -> int:
    """Apply a function to the vectors of a file of any size, holding only a few blocks of it.

    Every row is kept, in order, even where words repeat. In a file with words or ids, a zero row
    marks one that has no vector, and stays zero. From Parquet or Arrow to either of the two, all
    the other columns are kept too.

    Parameters
    ----------
    function : callable
        A row-wise function, such as a mapper's ``transform``, which may change the width.
        It is called on blocks of rows, from several threads.
    source_path : str or path-like
        Any file that `load_embeddings` or `load_vectors` reads.
    out_path : str or path-like
        As for `save_embeddings`. Vectors without words cannot go to word2vec's formats, but can
        go to ``.fvecs``.
    encoding : str, default="utf-8"
        The encoding of the source's words. The output is UTF-8.
    limit : int, optional
        Take only this many rows.
    id_column, vector_column
        As for `load_embeddings`. ``id_column=False`` takes the rows as having no words.

    Returns
    -------
    int
        The number of rows written.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/old.npy", np.eye(3))
    ...     transform_file(lambda rows: rows[:, :2], f"{folder}/old.npy", f"{folder}/new.npy")
    3
    """
    options = read_options(limit, id_column, vector_column)
    check_outputs([out_path], [source_path])
    out_format = check_vector_output(out_path)
    options = options._replace(keep_columns=out_format.keeps_columns)
    with open_vectors(source_path, encoding, options) as source:
        n_rows = rows_to_read(source, options.limit)
        if n_rows is not None or not out_format.needs_row_count:
            return write_vectors(out_path, n_rows, source.blocks, function)
        if not os.path.isfile(source_path):
            raise refusal(source_path, "vectors from a pipe need a header. Save them to a file.")
        n_rows = sum(len(block.vectors) for block in source.blocks)  # for the output's header
    with open_vectors(source_path, encoding, options) as source:
        return write_vectors(out_path, n_rows, source.blocks, function)
