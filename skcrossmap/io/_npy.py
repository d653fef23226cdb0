"""NumPy's ``.npy`` format, with the words in a text file beside it."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from .._utils.progress import progress
from ._atomic import PathLike
from ._blocks import Array, Blocks, block_rows, first_not_finite
from ._streams import format_suffix, is_utf8, open_input, refusal, refuse_web_page, wrong_encoding

MAGIC = np.lib.format.MAGIC_PREFIX


def words_beside(path: PathLike) -> Path:
    """Where the word list of a ``.npy`` file is kept."""
    return Path(path).with_suffix(".words")


def is_npy(path: PathLike) -> bool:
    """Whether ``path`` names a NumPy array."""
    return format_suffix(path) == ".npy"


def map_array(path: PathLike) -> np.memmap[Any, Any]:
    """Map a 2-D array of numbers read-only."""
    with open(path, "rb") as file:
        head = file.read(256)
    refuse_web_page(path, head)
    if not head.startswith(MAGIC):
        found = "this is not a plain .npy file" if head else "the file is empty"
        raise refusal(path, f"{found}. Write one array with numpy.save, and do not compress it.")
    try:
        with np.errstate(over="ignore"):
            array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        cause = "holds Python objects" if b"|O" in head else "is truncated or damaged"
        raise refusal(
            path, f"the file {cause} ({error}). Save an array of numbers again."
        ) from None
    if array.ndim != 2 or 0 in array.shape or array.dtype.kind not in "fiu":
        raise refusal(
            path,
            "the array must be 2-D and hold numbers, one vector a row, "
            f"but has shape {array.shape} and dtype {array.dtype}.",
        )
    return array


def read_words(path: PathLike, encoding: str) -> Iterator[str]:
    """The lines of a word list."""
    with open_input(path) as (stream, _):
        codec = "utf-8-sig" if is_utf8(encoding) else encoding
        try:
            for line in io.TextIOWrapper(stream, codec, "surrogateescape"):
                if "\0" in line:
                    raise wrong_encoding(path, encoding)
                yield line.removesuffix("\n")
        except UnicodeError:
            raise wrong_encoding(path, encoding) from None


def check_word_count(path: PathLike, rows: int, words: Iterable[str], name: object) -> None:
    """Refuse a word list of another length than the array. Blank lines may end it."""
    count = 0
    for number, word in enumerate(words, 1):
        if number <= rows or str(word).strip():
            count = number
    if count != rows:
        raise refusal(
            path, f"there are {rows:,} vectors but {count:,} words in {name}. Give one word a row."
        )


def read_npy(path: PathLike, rows: int, words: Iterable[str] = ()) -> Blocks:
    """The first ``rows`` rows, checked. Each block has its own map, so that its pages are freed."""
    whole, words = map_array(path), iter(words)
    order: Any = "C" if whole.flags.c_contiguous else "F"
    step = block_rows(whole.shape[1])
    for start in progress(range(0, rows, step), desc=f"Reading {path}", unit="block"):
        array = np.memmap(path, whole.dtype, "r", whole.offset, whole.shape, order)
        vectors: Array = np.asarray(array[start : min(start + step, rows)])
        if (bad := first_not_finite(vectors)) is not None:
            raise refusal(path, f"row {start + bad + 1} holds NaN or infinity. Mend or delete it.")
        yield list(islice(words, len(vectors))), vectors


def npy_header(rows: int, block: Array) -> bytes:
    """The header of a file of ``rows`` rows like those of ``block``."""
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": block.dtype.str, "fortran_order": False, "shape": (rows, block.shape[1])}
    )
    return header.getvalue()
