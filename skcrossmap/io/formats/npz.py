"""NumPy's ``.npz`` archive, with one 2-D array of vectors and perhaps a 1-D array of words."""

import math
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from ..._utils.types import Array
from .._atomic import PathLike, atomic_write, cannot_write
from .._streams import DAMAGE, refusal
from ._columns import Column, Kind, choose_columns
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import MAX_LINE, block_rows, check_shape
from .npy import HEADER_ERRORS, array_header

_DAMAGE = (*DAMAGE, *HEADER_ERRORS, RuntimeError)  # The last is for an encrypted archive.


class _Member(NamedTuple):
    """An array in the archive, open just after its header."""

    stream: IO[bytes]
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]

    @property
    def kind(self) -> Kind:
        if len(self.shape) == 2 and self.dtype.kind in "fiu":
            return Kind.VECTOR
        return Kind.TEXT if len(self.shape) == 1 and self.dtype.kind in "USO" else Kind.OTHER

    def read(self, count: int) -> Array:
        """The next ``count`` items."""
        return np.frombuffer(self.stream.read(count * self.dtype.itemsize), self.dtype, count)


def _open_member(archive: zipfile.ZipFile, name: str) -> _Member:
    stream = archive.open(name)
    if np.lib.format.read_magic(stream) == (1, 0):
        member = _Member(stream, *np.lib.format.read_array_header_1_0(stream))
    else:
        member = _Member(stream, *np.lib.format.read_array_header_2_0(stream))
    n_bytes = math.prod(member.shape) * member.dtype.itemsize
    if not member.dtype.hasobject and n_bytes > archive.getinfo(name).file_size:
        raise ValueError(f"{name} is too small for its shape {member.shape}")
    return member


def _damaged(path: PathLike, error: Exception) -> Exception:
    return refusal(path, f"the archive is truncated or damaged ({error}). Save it again.")


def _check_words(path: PathLike, name: str, words: _Member, n_rows: int) -> None:
    if words.dtype.hasobject:
        cause = "holds pickled objects, and loading them runs code. Save it with dtype=str"
    elif words.shape != (n_rows,):
        cause = f"has shape {words.shape}, but there are {n_rows:,} vectors. Give one word a row"
    elif not 0 < words.dtype.itemsize <= MAX_LINE:
        cause = f"has words of {words.dtype.itemsize:,} bytes, over the limit. Shorten them"
    else:
        return
    raise refusal(path, f"the array {name!r} {cause}, or leave it out with id_column=False.")


def _blocks(file: VectorFile, vectors: _Member, words: _Member | None) -> Iterator[Block]:
    n_rows, width = vectors.shape
    step = block_rows(max(width, words.dtype.itemsize if words else 0))
    try:
        by_column = None
        if vectors.fortran_order:  # No row is complete before the last column.
            by_column = np.empty((width, n_rows), vectors.dtype)
            for column in by_column:
                column[:] = vectors.read(n_rows)
        for start in range(0, n_rows, step):
            height = min(step, n_rows - start)
            names = [
                name.decode(file.encoding, "surrogateescape") if isinstance(name, bytes) else name
                for name in (words.read(height).tolist() if words else [])
            ]
            if by_column is None:
                rows = vectors.read(height * width).reshape(height, width)
            else:
                rows = by_column[:, start : start + height].T
            yield Block(list(map(str, names)), rows)
    except _DAMAGE as error:
        raise _damaged(file.path, error) from None


class Npz(VectorFormat):
    """Named arrays, which count as the columns of a table."""

    name = "NumPy archive"
    suffixes = (".npz",)
    compressible = False
    needs_row_count = True

    def recognises(self, file: VectorFile) -> bool:
        names = file.zip_names
        return bool(names) and all(name.endswith(".npy") for name in names)

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        names = [name.removesuffix(".npy") for name in file.zip_names]
        if "header" in names:
            raise refusal(file.path, "this is a saved map, not a file of vectors.")
        if "format" in names and "data" in names:
            remedy = "Save scipy.sparse.load_npz(path).toarray() with numpy.save."
            raise refusal(
                file.path, f"this is a sparse matrix, and vectors must be dense. {remedy}"
            )
        try:
            archive = file.enter_context(zipfile.ZipFile(file.raw))
            members = [_open_member(archive, name) for name in file.zip_names]
        except _DAMAGE as error:
            raise _damaged(file.path, error) from None
        columns = [Column(name, member.kind) for name, member in zip(names, members, strict=True)]
        choice = choose_columns(file.path, columns, options)
        vectors = members[choice.vector[0]]
        n_rows, width = vectors.shape
        check_shape(file.path, n_rows, width)
        words = None
        if choice.id is not None:
            words = members[choice.id]
            _check_words(file.path, names[choice.id], words, n_rows)
        return Source(_blocks(file, vectors, words), n_rows, preallocate=True)

    def stored_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return dtype

    def encode(self, path: PathLike, block: Block) -> tuple[list[str], memoryview]:
        if any(word.endswith("\0") for word in block.words):
            raise cannot_write(path, "NumPy cannot hold a word that ends in NUL. Rename it.")
        return block.words, np.ascontiguousarray(block.vectors).data

    def write(
        self, path: PathLike, first: Block, n_rows: int | None, encoded: Iterable[Any]
    ) -> None:
        words: list[str] = []
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            with archive.open("vectors.npy", "w", force_zip64=True) as member:
                member.write(array_header(first, n_rows))
                for more_words, numbers in encoded:
                    words += more_words
                    member.write(numbers)
            if words:
                with archive.open("words.npy", "w", force_zip64=True) as member:
                    np.save(member, np.array(words))
