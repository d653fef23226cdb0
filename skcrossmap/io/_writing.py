"""Transform and check blocks of vectors, and write them in the format that the name asks for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np

from .._utils.parallel import as_task, thread_imap
from .._utils.progress import progress
from .._utils.types import Array
from .._utils.validation import zero_rows
from ._atomic import PathLike, cannot_write
from .formats import Block, check_vector_output
from .formats._limits import MAX_THREADS, keep_freed_pages
from .formats._numbers import cast, first_not_finite


def _transformed(block: Block, transform: Callable[[Array], Any]) -> Array:
    """The block's vectors through ``transform``. Zero rows of absent words stay zero."""
    given = block.vectors
    is_absent = zero_rows(given)
    vectors = np.asarray(transform(given))
    if vectors.ndim != 2 or len(vectors) != len(given) or vectors.dtype.kind not in "fiu":
        raise ValueError(
            f"The function must give a row of numbers for each row, but turned shape "
            f"{given.shape} into shape {vectors.shape} and dtype {vectors.dtype}."
        )
    has_words = block.words or (block.table is not None and block.table.has_ids)
    if has_words and is_absent.any():
        vectors = vectors.copy()
        vectors[is_absent] = 0
    return vectors


def write_vectors(
    path: PathLike,
    n_rows: int | None,
    blocks: Iterable[Block],
    transform: Callable[[Array], Any] | None = None,
) -> int:
    """Write the blocks, transforming and encoding them side by side, and count their rows."""
    blocks = iter(blocks)
    first_given = next(blocks)
    file_format = check_vector_output(path, with_words=bool(first_given.words))
    written = 0

    def prepare(block: Block) -> tuple[Block, Any]:
        vectors = block.vectors if transform is None else _transformed(block, transform)
        width = vectors.shape[1]
        if not 1 <= width <= file_format.max_width:
            raise cannot_write(
                path, f"the width {width:,} is not from 1 to {file_format.max_width:,}."
            )
        vectors = cast(np.asarray(vectors), file_format.stored_dtype(vectors.dtype))
        if (bad := first_not_finite(vectors)) is not None:
            which = f"the vector of {block.words[bad]!r}" if block.words else "a vector"
            raise cannot_write(path, f"{which} holds NaN or infinity as {vectors.dtype}.")
        block = block._replace(vectors=vectors)
        return block, file_format.encode(path, block)

    def alike(prepared: Iterable[tuple[Block, Any]], first: Array) -> Iterator[Any]:
        nonlocal written
        with progress(desc=f"Writing {path}", total=n_rows, unit="row") as bar:
            for (_, vectors, _), encoded in prepared:
                if (vectors.shape[1], vectors.dtype) != (first.shape[1], first.dtype):
                    raise ValueError("The function must give every block the same width and dtype.")
                written += len(vectors)
                bar.update(len(vectors))
                yield encoded
        if n_rows not in (None, written):
            raise cannot_write(path, "the input changed while it was being read.")

    keep_freed_pages()
    with closing(thread_imap(prepare, chain([first_given], blocks), MAX_THREADS)) as prepared:
        first, encoded = next(prepared)
        pieces = alike(chain([(first, encoded)], prepared), first.vectors)
        with as_task():  # The workers have started. BLAS's own threads would only crowd them out.
            file_format.write(path, first, n_rows, pieces)
    return written
