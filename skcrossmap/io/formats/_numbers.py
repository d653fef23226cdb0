"""Convert between text and arrays of numbers: pyarrow parses them, and orjson prints them."""

import re
from typing import Any

import numpy as np
import orjson

from ..._utils.text import quoted
from ..._utils.types import Array

# What is meant as a number, even if it is refused as one, and so is no part of a word.
NUMBER = re.compile(rb"[-+]?((\d+(\.\d*|,\d+)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
INTEGER = re.compile(rb"[-+]?\d+")


def cast(vectors: Array, dtype: Any) -> Array:
    """Convert, leaving what overflows as infinity for `first_not_finite` to find."""
    with np.errstate(over="ignore", invalid="ignore"):
        return vectors.astype(dtype, copy=False)


def first_not_finite(vectors: Array) -> int | None:
    """The first row that holds NaN or infinity, if any does."""
    finite = np.isfinite(vectors)
    return None if finite.all() else int(finite.all(axis=1).argmin())


def text_dtype(asked: np.dtype[Any] | None) -> np.dtype[Any]:
    """The type that numbers in text get: float32, unless another is asked for."""
    return np.dtype(np.float32) if asked is None else asked


def parsed_type(dtype: np.dtype[Any]) -> Any:
    """The Arrow type in which to parse text that is to become ``dtype``."""
    import pyarrow as pa

    return pa.float32() if dtype == np.float32 else pa.float64()


def parse_numbers(rows: list[bytes], width: int, dtype: np.dtype[Any]) -> Array | None:
    """The numbers, or None unless every row is ``width`` finite numbers between spaces or tabs."""
    import pyarrow as pa

    # Cut the text wherever a space meets another character. The pieces are then a number, a gap,
    # a number and so on, and the cuts are the offsets of an Arrow array of them, with no copy.
    padded = np.frombuffer(b" ".join([b"", *rows, b""]).replace(b"\t", b" "), np.uint8)
    text, is_space = padded[1:], padded == ord(" ")
    cuts = np.flatnonzero(is_space[1:] != is_space[:-1]).astype(np.int64, copy=False)

    row_ends = np.cumsum([len(row) + 1 for row in rows])
    cuts_in_each_row = np.diff(np.searchsorted(cuts, row_ends), prepend=0)
    if (cuts_in_each_row != 2 * width).any():
        return None

    n_pieces = len(cuts) - 1
    gaps_are_null = bytes([0b01010101]) * (n_pieces // 8 + 1)  # Arrow's validity bitmap
    buffers = [pa.py_buffer(data) for data in (gaps_are_null, cuts, text)]
    try:
        pieces = pa.Array.from_buffers(pa.large_binary(), n_pieces, buffers)
        parsed = pieces.cast(parsed_type(dtype))
    except pa.ArrowInvalid:
        return None
    numbers = np.frombuffer(parsed.buffers()[1], f"f{parsed.type.byte_width}", n_pieces)[::2]
    vectors = cast(np.ascontiguousarray(numbers).reshape(-1, width), dtype)
    return vectors if first_not_finite(vectors) is None else None


def number_fault(fields: list[bytes], dtype: np.dtype[Any]) -> str | None:
    """Describe the first of ``fields`` that is not a finite number, if one is not."""
    for field in fields:
        shown = quoted(field.decode(errors="replace"))
        if not NUMBER.fullmatch(field):
            return f"{shown}, which is not a number."
        if b"," in field:
            return f"{shown}, with a decimal comma. Write the numbers with a decimal point."
        if not np.isfinite(cast(np.array(float(field)), dtype)):
            return f"{shown}: NaN or infinity as {dtype}. Mend or delete the row."
    return None


def format_numbers(vectors: Array, separator: bytes) -> list[memoryview]:
    """Each row as text, every number with the fewest digits that read back as the same number."""
    # orjson holds the interpreter's lock, so the rest is left to NumPy, which releases it.
    json = orjson.dumps(np.ascontiguousarray(vectors), option=orjson.OPT_SERIALIZE_NUMPY)
    text = np.frombuffer(json, np.uint8)[1:-1]  # "[1,2],[3,4]"
    ends = np.flatnonzero(text == ord("]")).tolist()
    starts = [1, *(end + len("],[") for end in ends[:-1])]
    # This is np.where(text == ord(","), ord(separator), text), several times as fast.
    flipped_bits = (text == ord(",")).view(np.uint8) * np.uint8(ord(",") ^ ord(separator))
    separated = (text ^ flipped_bits).data
    return [separated[start:end] for start, end in zip(starts, ends, strict=True)]
