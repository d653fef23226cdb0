"""Load, save and convert vector files."""

import os
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._embeddings import Embeddings, counted, examples
from ..exceptions import CrossMapWarning, FileFormatError
from ._atomic import PathLike
from ._blocks import Array, Block, Source, block_rows
from ._npy import check_word_count, is_npy, map_array, read_npy, read_words, words_beside
from ._outputs import check_outputs
from ._reading import open_vectors
from ._streams import refusal
from ._writing import write_vectors

_FLOAT32 = np.dtype(np.float32)


def _check_limit(limit: Any) -> None:
    if limit is not None and (not isinstance(limit, Integral) or limit is True or int(limit) < 1):
        raise ValueError(f"limit must be None or a whole number of at least 1, got {limit!r}.")


def _checked_map(path: PathLike, limit: int | None = None) -> Array:
    array = map_array(path)[:limit]
    deque(read_npy(path, len(array)), maxlen=0)
    return array


def _load_npy(
    path: PathLike, limit: int | None, encoding: str, words: PathLike | Iterable[str] | None
) -> Block:
    rows = len(map_array(path))
    if words is None:
        words = words_beside(path)
        if not words.exists():
            raise refusal(
                path,
                f"its word list {words} is missing. Write it with one word a line, pass words=, "
                "or read the bare vectors with load_vectors.",
            )
    if isinstance(words, str | os.PathLike):
        name, listed = str(words), list(read_words(words, encoding))
    else:
        name, listed = "words=", list(words)
    check_word_count(path, rows, listed, name)
    vectors = _checked_map(path, limit)
    return Embeddings(listed[: len(vectors)], vectors).words, vectors


def _gather(source: Source) -> Block:
    """Join the blocks in one array, which grows in place where its size is not known."""
    words: list[str] = []
    for names, block in source.blocks:
        if not words:
            vectors = np.empty((source.reserve, block.shape[1]), block.dtype)
        start = len(words)
        words += names
        if len(words) > len(vectors):
            vectors.resize((len(words) * 17 // 16, block.shape[1]), refcheck=False)
        vectors[start : len(words)] = block
    vectors.resize((len(words), vectors.shape[1]), refcheck=False)
    return words, vectors


def _drop_repeats(path: PathLike, words: list[str], vectors: Array) -> Block:
    if len(set(words)) == len(words):
        return words, vectors
    rows: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if rows.setdefault(word, row) != row]
    warnings.warn(
        f"{path}: dropped {counted(len(repeats), 'duplicate word')} ({examples(repeats)}). "
        "Each word keeps its first vector.",
        CrossMapWarning,
        stacklevel=3,
    )
    kept = np.fromiter(rows.values(), np.intp)
    if not vectors.flags.writeable:
        return list(rows), vectors[kept]
    step = block_rows(vectors.shape[1])
    for start in range(0, len(kept), step):  # Close the gaps in place.
        part = kept[start : start + step]
        vectors[start : start + len(part)] = vectors[part]
    return list(rows), vectors[: len(kept)]


def load_embeddings(
    path: PathLike,
    limit: int | None = None,
    *,
    encoding: str = "utf-8",
    dtype: DTypeLike = np.float32,
    words: PathLike | Iterable[str] | None = None,
) -> Embeddings:
    """Read words and their vectors.

    Parameters
    ----------
    path : str or path-like
        word2vec text or binary, fastText ``.vec`` or GloVe, each plain or compressed (gzip,
        bzip2, xz or a one-file zip); or a ``.npy`` array, which is memory-mapped.
    limit : int, optional
        Read only this many rows.
    encoding : str, default="utf-8"
        The encoding of the words.
    dtype : {float32, float64, float16}, default=float32
        The type of the vectors. A ``.npy`` array keeps its own.
    words : str, path-like or iterable of str, optional
        For ``NAME.npy``, its words or a file with one a line. By default ``NAME.words``.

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
    _check_limit(limit)
    if np.dtype(dtype) not in (np.float16, np.float32, np.float64):
        raise ValueError(f"dtype must be float16, float32 or float64, got {np.dtype(dtype)}.")
    if is_npy(path):
        names, vectors = _load_npy(path, limit, encoding, words)
    elif words is not None:
        raise ValueError(f"words= is for .npy files, but {path} holds its own words.")
    else:
        with open_vectors(path, limit, encoding, np.dtype(dtype)) as source:
            names, vectors = _gather(source)
    undecoded = re.compile("[\udc80-\udcff]").search
    if undecoded("".join(names)):
        broken = list(filter(undecoded, names))
        warnings.warn(
            f"{path}: kept the bytes of {counted(len(broken), 'word')} that {encoding} cannot "
            f"decode ({examples(broken)}). If the file has another encoding, name it with "
            "encoding= (--vector-encoding).",
            CrossMapWarning,
            stacklevel=2,
        )
    return Embeddings(*_drop_repeats(path, names, vectors))


def load_vectors(path: PathLike) -> Array:
    """Memory-map a ``.npy`` file of vectors that have no words.

    Parameters
    ----------
    path : str or path-like
        A 2-D array of finite numbers, as ``numpy.save`` writes it. Pickles are refused.

    Returns
    -------
    numpy.memmap of shape (n_rows, n_features)
        Read-only.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/old.npy", np.eye(3))
    ...     load_vectors(f"{folder}/old.npy").shape
    (3, 3)
    """
    return _checked_map(path)


def save_embeddings(
    embeddings: Embeddings, path: PathLike, *, transform: Callable[[Array], Any] | None = None
) -> None:
    """Write words and their vectors. If that fails, a file already at ``path`` stays whole.

    Parameters
    ----------
    embeddings : Embeddings
    path : str or path-like
        ``.bin`` gives word2vec binary, ``NAME.npy`` an array and ``NAME.words``, and any other
        suffix word2vec text. A further ``.gz``, ``.bz2``, ``.xz`` or ``.zip`` compresses text
        and binary.
    transform : callable, optional
        A row-wise function, such as a mapper's ``transform``, whose result is written instead.
        It is called on blocks of rows, from several threads, so no second space is held.

    Raises
    ------
    FileFormatError
        If the format cannot hold a word, a word repeats, or a vector is not finite.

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
        raise FileFormatError(f"Cannot write {path}: there are no vectors.")
    if len(set(words)) < len(words):
        repeats = examples(word for word, count in Counter(words).items() if count > 1)
        raise FileFormatError(f"Cannot write {path}: words repeat ({repeats}). Keep one of each.")
    step = block_rows(vectors.shape[1])
    blocks = ((words[i : i + step], vectors[i : i + step]) for i in range(0, len(words), step))
    write_vectors(path, len(words), blocks, transform)


def transform_file(
    function: Callable[[Array], Any],
    source_path: PathLike,
    out_path: PathLike,
    *,
    encoding: str = "utf-8",
    limit: int | None = None,
) -> int:
    """Apply a function to the vectors of a file of any size, holding only a few blocks of it.

    Every row is kept, in order, even where words repeat.

    Parameters
    ----------
    function : callable
        A row-wise function, such as a mapper's ``transform``, which may change the width.
        It is called on blocks of rows, from several threads.
    source_path : str or path-like
        Any file that :func:`load_embeddings` or :func:`load_vectors` reads.
    out_path : str or path-like
        As for :func:`save_embeddings`. Vectors without words can only go to a ``.npy`` file.
    encoding : str, default="utf-8"
        The encoding of the source's words. The output is UTF-8.
    limit : int, optional
        Take only this many rows.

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
    _check_limit(limit)
    check_outputs([out_path], [source_path])
    with open_vectors(source_path, limit, encoding, _FLOAT32) as source:
        if source.rows is not None:
            write_vectors(out_path, source.rows, source.blocks, function)
            return source.rows
        if not os.path.isfile(source_path):
            raise refusal(source_path, "vectors from a pipe need a header. Save them to a file.")
        rows = sum(len(vectors) for _, vectors in source.blocks)  # The output's header needs it.
    with open_vectors(source_path, limit, encoding, _FLOAT32) as source:
        write_vectors(out_path, rows, source.blocks, function)
    return rows
