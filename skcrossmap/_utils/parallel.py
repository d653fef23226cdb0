"""Run blocks of NumPy work on the cores that BLAS is allowed to use.

BLAS threads only its own products. Giving each core a whole block instead also spreads the
passes between the products, and keeps the block in that core's cache.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# The BLAS limit is global to the process, so only one caller at a time may move it.
_LIMIT = Lock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def n_threads() -> int:
    """The BLAS thread limit, which follows joblib, threadpoolctl and ``OMP_NUM_THREADS``."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield how many threads the caller may run in its place."""
    if not _LIMIT.acquire(blocking=False):
        yield 1
        return
    try:
        allowed = n_threads()
        with _blas().limit(limits=1):
            yield allowed
    finally:
        _LIMIT.release()


def thread_map(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """``[function(task) for task in tasks]``, side by side. Nested calls run in their caller."""
    if len(tasks) < 2:
        return [function(task) for task in tasks]
    with single_threaded_blas() as allowed:
        if allowed == 1:
            return [function(task) for task in tasks]
        with ThreadPoolExecutor(allowed) as pool:
            return list(pool.map(function, tasks))


def thread_imap(
    function: Callable[[Task], Result], tasks: Iterable[Task], max_threads: int | None = None
) -> Generator[Result, None, None]:
    """``map(function, tasks)`` side by side, with only a few tasks in memory at a time."""
    threads = min(n_threads(), max_threads or n_threads())
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def blocks(n: int, size: int) -> list[slice]:
    """Cut ``range(n)`` into near-equal slices of at most ``size``."""
    count = -(-n // max(size, 1))
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]
