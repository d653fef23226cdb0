"""Run blocks of NumPy work on threads. This is the only module that starts any.

BLAS threads only its own products. Giving each core a whole block instead also spreads the
passes between the products, and keeps the block in that core's cache. BLAS should then use one
thread inside each task, and how that is arranged depends on the library:

- MKL and OpenMP builds have a limit for each thread, which each worker sets for itself.
- The OpenBLAS in NumPy's wheels has one limit for the whole process. It is lowered only while the
  program has no other thread that could be slowed by it, or could change it meanwhile. Otherwise
  it is left alone, and our workers share BLAS's threads.
- Apple's Accelerate has no limit to set.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from itertools import chain, islice
from math import ceil
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

_WORKER_NAME = "skcrossmap-worker"
# These packages' threads draw bars, serve a notebook or watch joblib's processes. None calls BLAS.
_HOUSEKEEPING_PACKAGES = ("tqdm", "ipykernel", "IPython", "joblib")

_inside_task = ContextVar("inside_task", default=False)


class _Libraries(NamedTuple):
    """The loaded thread pools: all the BLAS ones, and all pools by the scope of their limit."""

    blas: Any
    per_thread: Any
    process_wide: Any


def _libraries() -> _Libraries:
    return _find_libraries(len(sys.modules))


@lru_cache(maxsize=1)
def _find_libraries(n_modules: int) -> _Libraries:
    """Looking takes milliseconds, so it is repeated only when an import has changed the count."""
    everything = ThreadpoolController()
    per_thread, process_wide = [], []
    for library in everything.info():
        on_openmp = "openmp" in (library["user_api"], library.get("threading_layer"))
        # Microsoft's OpenMP, unlike the others, has one limit for the process.
        if library["internal_api"] == "mkl" or (on_openmp and sys.platform != "win32"):
            per_thread.append(library["filepath"])
        else:
            process_wide.append(library["filepath"])
    return _Libraries(
        everything.select(user_api="blas"),
        everything.select(filepath=per_thread),
        everything.select(filepath=process_wide),
    )


def n_threads() -> int:
    """How many threads we may run: as many as BLAS may, and one inside a task.

    BLAS's limit follows joblib, threadpoolctl and ``OMP_NUM_THREADS``.
    """
    if _inside_task.get():
        return 1
    if limits := [library.num_threads for library in _libraries().blas.lib_controllers]:
        return min(limits)
    # threadpoolctl cannot see Accelerate. joblib sets both of these variables in its workers.
    for variable in "VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS":
        if os.environ.get(variable, "").isdecimal():
            return max(int(os.environ[variable]), 1)
    from joblib import cpu_count

    return cpu_count()


def _is_only_thread() -> bool:
    """Whether the calling thread is the only one that can run the program's own code."""
    return all(
        thread is threading.current_thread()
        or thread.name.startswith((_WORKER_NAME, "QueueFeederThread"))
        or type(thread).__module__.partition(".")[0] in _HOUSEKEEPING_PACKAGES
        for thread in threading.enumerate()
    )


@contextmanager
def as_task() -> Iterator[None]:
    """Keep the enclosed work on one core, as far as that leaves other threads alone."""
    if _inside_task.get():
        yield
        return
    libraries, token = _libraries(), _inside_task.set(True)
    try:
        with libraries.per_thread.limit(limits=1):
            if _is_only_thread():
                with libraries.process_wide.limit(limits=1):
                    yield
            else:
                yield
    finally:
        _inside_task.reset(token)


@contextmanager
def _worker_pool(n_workers: int) -> Iterator[Callable[..., Future[Any]]]:
    """Yield a ``submit`` whose tasks see the caller's context variables.

    The threads end with the pool, so none is left over to be lost in a fork.
    """
    per_thread = _libraries().per_thread
    pool = ThreadPoolExecutor(n_workers, _WORKER_NAME, lambda: per_thread.limit(limits=1))

    def submit[Task, Result](function: Callable[[Task], Result], task: Task) -> Future[Result]:
        context = copy_context()
        context.run(_inside_task.set, True)
        return pool.submit(context.run, function, task)

    try:
        yield submit
    finally:
        pool.shutdown(cancel_futures=True)


def thread_map[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], n_workers: int | None = None
) -> list[Result]:
    """``[function(task) for task in tasks]``, side by side. Nested calls run in their caller.

    ``n_workers`` is `n_threads` unless given. Of several errors, the first task's is raised.
    """
    if n_workers is None:
        n_workers = n_threads() if len(tasks) > 1 else 1
    if min(n_workers, len(tasks)) < 2:
        return [function(task) for task in tasks]
    waiting = deque(enumerate(tasks))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def work(_: object) -> None:
        while not errors:
            try:
                number, task = waiting.popleft()
            except IndexError:
                return
            try:
                results[number] = function(task)
            except BaseException as error:  # Ctrl-C too: the others stop after their task.
                errors[number] = error

    # The caller works too, which saves starting a thread and waking up from waiting for it.
    n_helpers = min(n_workers, len(tasks)) - 1
    with as_task(), _worker_pool(n_helpers) as submit:
        for _ in range(n_helpers):
            submit(work, None)
        work(None)
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(tasks))]


def thread_imap[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], max_threads: int | None = None
) -> Generator[Result]:
    """``map(function, tasks)``, side by side, with only a few tasks in memory at a time.

    The caller's own code runs between results, so a process-wide BLAS limit is never lowered.
    """
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    n_workers = min(n_threads(), max_threads or sys.maxsize)
    if len(first) < 2 or n_workers == 1:
        yield from map(function, chain(first, tasks))
        return
    pending: deque[Future[Result]] = deque()
    with _worker_pool(n_workers) as submit:
        for task in chain(first, tasks):
            pending.append(submit(function, task))
            if len(pending) > n_workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class PortableLock:
    """A lock for an object that may be pickled or forked: each copy starts out unlocked."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.Lock] = {}

    def __enter__(self) -> None:
        self._by_process.setdefault(os.getpid(), threading.Lock()).acquire()

    def __exit__(self, *error: object) -> None:
        self._by_process[os.getpid()].release()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PortableLock, ()


def blocks(n: int, size: int) -> list[slice]:
    """Cut ``range(n)`` into near-equal slices of at most ``size``."""
    # scikit-learn's gen_even_slices would bring its import time to every file read and search.
    count = ceil(n / max(size, 1))
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]
