"""The binary format of word2vec.

After the header ``ROWS WIDTH``, a row is a word, a space, little-endian float32 numbers and an
optional newline.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._utils.text import quoted
from .._atomic import PathLike
from .._streams import refusal
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import MAX_WORD
from ._lines import has_cr_line_ends
from ._numbers import first_not_finite
from ._words import encode_words
from .word2vec_text import HEADER, check_header, count_numbers, truncated

_FLOAT = np.dtype("<f4")
_UNFIT = re.compile(rb"[ \n]")
_CONTROL_CHARACTER = re.compile(rb"[\0-\10\16-\37]")
_TOO_FEW_TO_TELL = 2  # The bytes of so few numbers can spell as many numbers in text by chance.
_DAMAGED = "The file is damaged, or its numbers are not float32."


def _blocks(
    file: VectorFile, start: int, promised: int, width: int, limit: int | None
) -> Iterator[Block]:
    wanted = min(promised, limit or promised)
    vector_bytes = width * _FLOAT.itemsize
    # Where no whole row begins, the second branch takes the rest, so that nothing is skipped.
    row = re.compile(rb"\n?([^ \n]{0,%d}) (.{%d})|(.+)" % (MAX_WORD, vector_bytes), re.DOTALL)
    count, rest = 0, b""
    for chunk in file.chunks(start):
        found = row.findall(rest + chunk)
        rest = found.pop()[2] if found and found[-1][2] else b""
        found, extra = found[: wanted - count], found[wanted - count :]
        if found:
            words = [word.decode(file.encoding, "surrogateescape") for word, _, _ in found]
            numbers = b"".join([vector for _, vector, _ in found])
            vectors = np.frombuffer(numbers, _FLOAT).reshape(-1, width)
            if (bad := first_not_finite(vectors)) is not None:
                which = f"binary row {count + bad + 1} ({quoted(words[bad])})"
                raise refusal(file.path, f"{which} holds NaN or infinity. {_DAMAGED}")
            count += len(found)
            yield Block(words, vectors)
        if count == limit:
            return
        if count == promised:
            if extra or rest.strip():
                raise refusal(
                    file.path,
                    f"more follows the {promised:,} binary rows that the header promises. "
                    "The header is wrong, or the numbers are not float32.",
                )
            rest = b""
        elif len(rest) > MAX_WORD + vector_bytes + 1 or b"\n" in rest[1:].partition(b" ")[0]:
            cause = f"does not start with a word of at most {MAX_WORD:,} bytes"
            raise refusal(file.path, f"binary row {count + 1} {cause}. {_DAMAGED}")
    if count < promised:
        raise truncated(file.path, promised, f"there are only {count:,} in binary")


class Word2VecBinary(VectorFormat):
    """Words, each followed by the bytes of its vector."""

    name = "word2vec binary"
    suffixes = (".bin",)
    words = "required"
    needs_row_count = True

    def recognises(self, file: VectorFile) -> bool:
        """Whether binary rows follow a header. Where they could be either, the name decides."""
        header = HEADER.match(file.head)
        if not header or has_cr_line_ends(file):
            return False
        body, width = file.head[header.end() :], int(header[2])
        is_named = file.suffix in self.suffixes
        line = body.lstrip(b"\r\n").partition(b"\n")[0]
        if count_numbers(line) >= width:
            return is_named and width <= _TOO_FEW_TO_TELL
        numbers = line.partition(b" ")[2]
        is_text = numbers.decode(errors="ignore").encode() == numbers
        first_row = body[: width * _FLOAT.itemsize + 256]  # with room for a long word
        return is_named or not is_text or bool(_CONTROL_CHARACTER.search(first_row))

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        header = HEADER.match(file.head)
        assert header is not None
        n_rows, width = map(int, header.groups())
        fits = check_header(file, n_rows, width, options.limit)
        return Source(_blocks(file, header.end(), n_rows, width, options.limit), n_rows, fits)

    def stored_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return _FLOAT

    def header(self, first: Block, n_rows: int | None) -> bytes:
        return f"{n_rows} {first.vectors.shape[1]}\n".encode()

    def encode(self, path: PathLike, block: Block) -> bytes:
        words = encode_words(path, block.words, self.name, _UNFIT)
        rows = zip(words, np.ascontiguousarray(block.vectors), strict=True)
        return b"".join(
            [part for word, vector in rows for part in (word, b" ", vector.data, b"\n")]
        )
