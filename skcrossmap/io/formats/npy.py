"""NumPy's ``.npy`` format, with the words in the text file ``NAME.words`` beside it."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from .._atomic import PathLike, atomic_remove, atomic_write, cannot_write
from .._streams import refusal, refuse_web_page
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import block_rows
from ._words import check_word_count, encode_words, read_word_list

# What NumPy raises for a file whose header is cut or garbled.
HEADER_ERRORS = (ValueError, TypeError, OverflowError, SyntaxError, TokenError)

_UNFIT = re.compile(rb"[\0\r\n]")


def words_beside(path: PathLike) -> Path:
    """Where the word list of a ``.npy`` file is kept."""
    return Path(path).with_suffix(".words")


def _map_array(file: VectorFile) -> np.memmap[Any, Any]:
    """Map a 2-D array of numbers read-only."""
    refuse_web_page(file.path, file.magic)
    if not file.magic.startswith(np.lib.format.MAGIC_PREFIX):
        found = "this is not a plain .npy file" if file.magic else "the file is empty"
        remedy = "Write one array with numpy.save, and do not compress it."
        raise refusal(file.path, f"{found}. {remedy}")
    try:
        with np.errstate(over="ignore"):
            array = np.load(file.path, mmap_mode="r", allow_pickle=False)
    except HEADER_ERRORS as error:
        cause = "holds Python objects" if b"'|O'" in file.magic else "is truncated or damaged"
        remedy = "Save an array of numbers again."
        raise refusal(file.path, f"the file {cause} ({error}). {remedy}") from None
    if array.ndim != 2 or 0 in array.shape or array.dtype.kind not in "fiu":
        raise refusal(
            file.path,
            "the array must be 2-D and hold numbers, one vector a row, "
            f"but has shape {array.shape} and dtype {array.dtype}.",
        )
    return array


def _blocks(file: VectorFile, whole: np.memmap[Any, Any], words: Iterator[str]) -> Iterator[Block]:
    """Each block has a memory map of its own, so that its pages are freed with it."""
    order: Any = "C" if whole.flags.c_contiguous else "F"
    step = block_rows(whole.shape[1])
    for start in range(0, len(whole), step):
        array = np.memmap(file.raw, whole.dtype, "r", whole.offset, whole.shape, order)
        vectors = np.asarray(array[start : start + step])
        yield Block(list(islice(words, len(vectors))), vectors)


def array_header(first: Block, n_rows: int | None) -> bytes:
    """The header of a ``.npy`` file of ``n_rows`` rows like those of ``first``."""
    header = io.BytesIO()
    shape = n_rows, first.vectors.shape[1]
    fields = {"descr": first.vectors.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def _retire_word_list(path: PathLike) -> None:
    """See that no old word list is left to name the bare rows that are written to ``path``."""
    word_list = words_beside(path)
    if not word_list.exists():
        return
    if not os.path.exists(path):  # The list is no part of an output that is being replaced.
        raise cannot_write(
            path,
            f"these vectors have no words, but {word_list} would be read as theirs. "
            "Move it, or choose another output path.",
        )
    atomic_remove(word_list)


class Npy(VectorFormat):
    """One array, which is memory-mapped."""

    name = "NumPy"
    suffixes = (".npy",)
    compressible = False
    needs_row_count = True
    max_width = sys.maxsize

    def recognises(self, file: VectorFile) -> bool:
        return file.suffix in self.suffixes

    def side_files(self, path: PathLike) -> list[Path]:
        return [words_beside(path)]

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        array, word_list = _map_array(file), words_beside(file.path)
        words: Iterator[str] = iter(())
        if options.id_column is not False and word_list.exists():
            listed = read_word_list(word_list, file.named_encoding)
            check_word_count(file.path, len(array), listed, word_list)
            words = read_word_list(word_list, file.named_encoding)
        return Source(_blocks(file, array, words), len(array), mapped=array)

    def stored_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return dtype

    def encode(self, path: PathLike, block: Block) -> tuple[bytes, memoryview]:
        words = encode_words(path, block.words, self.name, _UNFIT)
        return b"\n".join([*words, b""]), np.ascontiguousarray(block.vectors).data

    def write(
        self, path: PathLike, first: Block, n_rows: int | None, encoded: Iterable[Any]
    ) -> None:
        with atomic_write(path) as array, ExitStack() as stack:
            array.write(array_header(first, n_rows))
            if first.words:
                word_list = stack.enter_context(atomic_write(words_beside(path)))
                if first.words[0].startswith("\ufeff"):  # Readers drop one byte-order mark.
                    word_list.write(codecs.BOM_UTF8)
            else:
                _retire_word_list(path)
            for words, numbers in encoded:
                array.write(numbers)
                if words:
                    word_list.write(words)
