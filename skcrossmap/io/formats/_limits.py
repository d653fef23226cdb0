"""The stated limits of vector files, and the sizes in which the files are worked on."""

import numpy as np

from .._atomic import PathLike
from .._streams import refusal

MAX_ROWS = 2**31 - 1
MAX_WIDTH = 2**16
MAX_COLUMNS = 2 * MAX_WIDTH
MAX_LINE = 2**22  # bytes: 64 for each number of the widest row
MAX_WORD = 2**16  # bytes

# One thread reads or writes the file for all the others, so more would only hold more blocks.
MAX_THREADS = 4

_BLOCK_NUMBERS = 2**18  # 1 MB of float32, which stays in a core's cache
_REUSED_BYTES = 2**23  # Twice this is more than the temporary arrays of a block take.


def block_rows(width: int) -> int:
    """How many rows of ``width`` numbers make a block."""
    return max(_BLOCK_NUMBERS // max(width, 1), 1)


def keep_freed_pages() -> None:
    """Let each block reuse the memory of the last, which makes text a third faster to read.

    glibc hands free memory back to the system above twice the largest array freed so far (see
    ``man mallopt``). So one large array is freed, untouched.
    """
    np.empty(_REUSED_BYTES, np.uint8)


def check_shape(path: PathLike, n_rows: int | None, width: int, line: int | None = None) -> None:
    """Refuse a declared shape that is empty or over the limits."""
    if n_rows == 0 or width == 0:
        raise refusal(path, "the file holds no vectors.", line)
    if n_rows and n_rows > MAX_ROWS:
        cause = f"the file declares {n_rows:,} rows, over the limit of {MAX_ROWS:,}."
        raise refusal(path, cause, line)
    if width > MAX_WIDTH:
        raise refusal(path, f"{width:,} dimensions are over the limit of {MAX_WIDTH:,}.", line)
