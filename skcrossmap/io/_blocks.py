"""What the vector formats share: a file is a header and then blocks of rows."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._utils.parallel import single_threaded_blas
from ..exceptions import FileFormatError
from ._atomic import PathLike
from ._streams import refusal

MAX_ROWS = 2**31 - 1
MAX_WIDTH = 2**16
MAX_LINE = 2**22  # bytes
MAX_WORD = 2**16  # bytes, in the binary format

Array: TypeAlias = NDArray[Any]
Block: TypeAlias = tuple[list[str], Array]  # The list is empty if the file has no words.
Blocks: TypeAlias = Generator[Block, None, None]
Task = TypeVar("Task")
Result = TypeVar("Result")


class Source(NamedTuple):
    """An open vector file."""

    rows: int | None  # how many `blocks` will give, if the file says so
    blocks: Blocks
    reserve: int = 0  # `rows`, if the file's size shows that it can hold so many


def block_rows(width: int) -> int:
    """How many rows of ``width`` numbers make a block."""
    return max(2**18 // width, 1)


def first_not_finite(vectors: Array) -> int | None:
    """The first row that holds NaN or infinity, if any does."""
    finite = np.isfinite(vectors)
    return None if finite.all() else int(finite.all(axis=1).argmin())


def cast(vectors: Array, dtype: Any) -> Array:
    """Convert, leaving what overflows as infinity for :func:`first_not_finite` to find."""
    with np.errstate(over="ignore", invalid="ignore"):
        return vectors.astype(dtype, copy=False)


def truncated(
    path: PathLike, promised: int, found: str, line: int | None = None
) -> FileFormatError:
    """The error for a file with fewer rows than its header says."""
    return refusal(
        path,
        f"the header promises {promised:,} rows, but {found}: the file is truncated. Fetch it "
        "again or, if it was cut on purpose, correct the header or set a row limit.",
        line,
    )


def in_order(
    function: Callable[[Task], Result], tasks: Iterable[Task]
) -> Generator[Result, None, None]:
    """``map(function, tasks)`` on all cores, with only a few tasks in memory at a time."""
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    pending: deque[Future[Result]] = deque()
    with single_threaded_blas() as allowed, ThreadPoolExecutor(min(allowed, 4)) as pool:
        for task in chain(first, tasks):
            pending.append(pool.submit(function, task))
            if len(pending) > min(allowed, 4):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
