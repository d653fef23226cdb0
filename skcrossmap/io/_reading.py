"""Open a vector file of any format, check its blocks, and gather them into one array."""

import os
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain

import numpy as np

from .._utils.parallel import thread_imap
from .._utils.progress import progress
from .._utils.types import Array
from .._utils.warnings import warn
from ._atomic import PathLike
from ._streams import refusal
from .formats import Block, ReadOptions, Source, VectorFile
from .formats._limits import MAX_THREADS
from .formats._numbers import cast, first_not_finite
from .formats._registry import input_format

# Packed bits spread evenly over a byte's range, which gives a standard deviation of 74.
# Coordinates that are rounded to bytes keep their bell shape: about 43, if 3 deviations fit.
_PACKED_BITS_DEVIATION = 62
_FEWEST_TO_JUDGE = 64  # numbers

_COPY_BYTES = 2**22  # Copying less is not worth handing to another thread.
_GROWTH = 17 / 16  # The allocator extends a large array without copying it, so small steps do.


def _warn_of_packed_bits(path: PathLike, vectors: Array) -> None:
    if vectors.size < _FEWEST_TO_JUDGE or (vectors[0] != np.round(vectors[0])).any():
        return
    low, high = vectors.min(), vectors.max()
    are_bytes = (low >= 0 and high <= 255) or (low >= -128 and high <= 127)
    if are_bytes and vectors.std(dtype=np.float64) > _PACKED_BITS_DEVIATION:
        warn(
            f"{path}: these look like packed bits, eight to a byte, and bytes are no coordinates. "
            "If so, save numpy.unpackbits(vectors.astype('uint8'), axis=1) and give that."
        )


def _checked_blocks(path: PathLike, source: Source, options: ReadOptions) -> Generator[Block]:
    """The blocks up to the limit, in the type asked for, and all finite."""
    count, blocks = 0, iter(source.blocks)
    try:
        with progress(desc=f"Reading {path}", total=source.n_rows, unit="row") as bar:
            for words, vectors, table in blocks:
                if options.limit:
                    wanted = options.limit - count
                    words, vectors = words[:wanted], vectors[:wanted]
                if not len(vectors):
                    continue
                if count == 0:
                    _warn_of_packed_bits(path, vectors)
                if options.dtype is not None and source.mapped is None:
                    vectors = cast(vectors, options.dtype)
                if (bad := first_not_finite(vectors)) is not None:
                    cause = f"row {count + bad + 1} holds NaN or infinity as {vectors.dtype}."
                    raise refusal(path, f"{cause} Mend or delete it.")
                count += len(vectors)
                if source.n_rows is not None and count > source.n_rows:
                    break
                bar.update(len(vectors))
                yield Block([] if options.id_column is False else words, vectors, table)
                if count == options.limit:
                    return
    finally:
        if isinstance(blocks, Generator):
            blocks.close()  # Its threads must end before the file is closed.
    if not count:
        raise refusal(path, "the file holds no vectors.")
    if source.n_rows not in (None, count):
        cause = f"the file declares {source.n_rows:,} rows but holds {count:,}."
        raise refusal(path, f"{cause} It is damaged: fetch or save it again.")


@contextmanager
def open_vectors(path: PathLike, encoding: str, options: ReadOptions) -> Iterator[Source]:
    """Open a vector file, to be read block by block."""
    with VectorFile(path, encoding) as file:
        source = input_format(file).read(file, options)
        with closing(_checked_blocks(path, source, options)) as blocks:
            yield source._replace(blocks=blocks)


def rows_to_read(source: Source, limit: int | None) -> int | None:
    """How many rows the blocks of ``source`` will give, if the file says so."""
    return source.n_rows and min(source.n_rows, limit or source.n_rows)


def _allocate(n_rows: int, like: Array) -> Array:
    """An array for ``n_rows`` rows. Some systems would promise more memory than they have."""
    with suppress(AttributeError, ValueError):  # Windows has no sysconf, and promises no more.
        if n_rows * like[0].nbytes > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
            raise MemoryError
    return np.empty((n_rows, like.shape[1]), like.dtype)


def _fill(blocks: Iterator[Array], n_rows: int) -> Array:
    """Copy the blocks into a new array, on other threads while this one reads on."""
    first = next(blocks)
    vectors = _allocate(n_rows, first)

    def placed() -> Iterator[list[tuple[int, Array]]]:
        start, task, task_bytes = 0, [], 0
        for block in chain([first], blocks):
            task.append((start, block))
            start, task_bytes = start + len(block), task_bytes + block.nbytes
            if task_bytes >= _COPY_BYTES:
                yield task
                task, task_bytes = [], 0
        yield task

    def copy(task: list[tuple[int, Array]]) -> None:
        for start, block in task:
            vectors[start : start + len(block)] = block

    deque(thread_imap(copy, placed(), MAX_THREADS), maxlen=0)
    return vectors


def _concatenate(blocks: Iterator[Array]) -> Array:
    """Join blocks of an unknown number in an array that grows in place, so none is held twice."""
    vectors = np.array(next(blocks), order="C")
    count, width = vectors.shape
    for block in blocks:
        start, count = count, count + len(block)
        if count > len(vectors):
            vectors.resize((int(count * _GROWTH), width), refcheck=False)
        vectors[start:count] = block
    vectors.resize((count, width), refcheck=False)
    return vectors


def _gather(source: Source, limit: int | None) -> Block:
    """All the blocks as one."""
    words: list[str] = []

    def blocks() -> Iterator[Array]:
        for block in source.blocks:
            words.extend(block.words)
            yield block.vectors

    n_rows = rows_to_read(source, limit)
    if source.mapped is not None:
        deque(blocks(), maxlen=0)  # This checks them.
        return Block(words, source.mapped[:limit])
    if n_rows and source.preallocate:
        return Block(words, _fill(blocks(), n_rows))
    return Block(words, _concatenate(blocks()))


def read_vectors(path: PathLike, encoding: str, options: ReadOptions) -> tuple[Block, int | None]:
    """All the rows up to the limit, and how many the whole file holds if that is known."""
    n_rows = None
    try:
        with open_vectors(path, encoding, options) as source:
            n_rows = source.n_rows
            rows = _gather(source, options.limit)
    except MemoryError:
        what = f"its {n_rows:,} vectors" if n_rows else "its contents"
        remedy = "Read fewer rows with limit=, or stream them with transform_file."
        raise refusal(path, f"{what} do not fit in memory. {remedy}") from None
    if len(rows.vectors) != options.limit:
        n_rows = len(rows.vectors)
    return rows, n_rows
