"""The ``.fvecs`` format of faiss and the TEXMEX benchmarks.

A row is its width as an int32 and then its float32 numbers, all little-endian. There are no words.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._atomic import PathLike
from .._streams import refusal, refuse_web_page
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import check_shape


def _row_type(width: int) -> np.dtype[Any]:
    return np.dtype([("width", "<u4"), ("vector", "<f4", (width,))])


def _blocks(file: VectorFile, width: int) -> Iterator[Block]:
    row_type, count, rest = _row_type(width), 0, b""
    for chunk in file.chunks():
        data = rest + chunk
        rows = np.frombuffer(data, row_type, len(data) // row_type.itemsize)
        rest = data[rows.nbytes :]
        if (odd := np.flatnonzero(rows["width"] != width)).size:
            cause = f"row {count + odd[0] + 1} does not have the {width} numbers of the first."
            raise refusal(file.path, f"{cause} The file is damaged, or is not in .fvecs format.")
        count += len(rows)
        yield Block([], rows["vector"])
    if rest:
        raise refusal(file.path, f"the file is truncated inside row {count + 1}. Fetch it again.")


class Fvecs(VectorFormat):
    """Bare float32 rows. Only the suffix tells them from ``.ivecs``, which holds integers."""

    name = "fvecs"
    suffixes = (".fvecs",)
    words = "never"

    def recognises(self, file: VectorFile) -> bool:
        return file.suffix in self.suffixes

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        refuse_web_page(file.path, file.head)
        width = int.from_bytes(file.head[:4], "little")
        check_shape(file.path, None, width)
        n_rows = file.size // _row_type(width).itemsize if file.size else None
        return Source(_blocks(file, width), n_rows, preallocate=True)

    def stored_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return np.dtype("<f4")

    def encode(self, path: PathLike, block: Block) -> bytes:
        height, width = block.vectors.shape
        rows = np.empty(height, _row_type(width))
        rows["width"], rows["vector"] = width, block.vectors
        return rows.tobytes()
