"""Our threads keep order and context, and leave the program's BLAS limits as they found them."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skcrossmap._utils.parallel import PortableLock, blocks, n_threads, thread_imap, thread_map

every_map = pytest.mark.parametrize("mapper", [thread_map, thread_imap])


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3):
        yield


def limits(*_):
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


def run(program, **variables):
    """The output of a program that has no threads but its own."""
    environment = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=environment | variables, text=True).split()


@every_map
def test_results_keep_their_order_and_tasks_their_context(mapper):
    variable = ContextVar("variable", default="unset")
    variable.set("set")
    results = list(mapper(lambda task: (task, variable.get(), n_threads()), range(20)))
    assert results == [(task, "set", 1) for task in range(20)]
    assert n_threads() == 3


@every_map
def test_tasks_run_side_by_side(mapper):
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(mapper(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


@every_map
def test_limits_are_restored_even_after_an_error(mapper):
    before = limits()
    list(mapper(abs, range(5)))
    assert limits() == before
    with pytest.raises(ZeroDivisionError):
        list(mapper(lambda task: 1 / task, range(5)))
    assert limits() == before


def test_a_stream_reads_little_ahead_and_limits_nothing_between_results():
    before, threads, tasks = limits(), threading.active_count(), iter(range(1000))
    stream = thread_imap(abs, tasks)
    assert next(stream) == 0 and next(tasks) < 10
    assert limits() == before
    stream.close()
    assert threading.active_count() <= threads


def test_another_thread_keeps_its_limits_and_may_change_them_meanwhile():
    before, started, finish = limits(), threading.Event(), threading.Event()

    def task(_):
        started.set()
        finish.wait(30)

    with ThreadPoolExecutor(1) as pool:
        ours = pool.submit(thread_map, task, range(2), 2)
        started.wait(30)
        during = limits()
        with threadpool_limits(2):  # It starts inside our call, and ends after it.
            finish.set()
            ours.result()
            assert set(limits().values()) <= {1, 2}
    assert during == before and limits() == before


def test_a_lone_caller_gives_each_task_one_blas_thread():
    program = """
import numpy
from threadpoolctl import threadpool_info
from skcrossmap._utils.parallel import thread_map
most = lambda _: max(pool["num_threads"] for pool in threadpool_info())
before = most(0)
print(*thread_map(most, range(2), 2), most(0) == before)
"""
    assert run(program, OMP_NUM_THREADS="2") == ["1", "1", "True"]


def test_a_limit_for_each_thread_is_set_in_each_worker():
    import sklearn.cluster  # noqa: F401  It loads OpenMP.

    def openmp(_):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"}

    if sys.platform == "win32" or not openmp(0):
        pytest.skip("needs an OpenMP with a limit for each thread")
    with threadpool_limits(3):
        assert thread_map(openmp, range(2)) == [{1}, {1}] and openmp(0) == {3}


def test_without_a_visible_blas_all_cores_are_used_unless_a_variable_says_otherwise():
    program = """
import os, threadpoolctl
threadpoolctl.ThreadpoolController.__init__ = lambda self: setattr(self, "lib_controllers", [])
from joblib import cpu_count
from skcrossmap._utils.parallel import n_threads, thread_map
print(n_threads() == cpu_count(), *thread_map(abs, [-1, -2], 2))
os.environ["VECLIB_MAXIMUM_THREADS"] = "7"
print(n_threads())
"""
    assert run(program) == ["True", "1", "2", "7"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_threads_and_unlocked_locks():
    def child():
        with lock:
            assert thread_map(abs, [-1, -2]) == list(thread_imap(abs, [-1, -2])) == [1, 2]

    lock = PortableLock()
    thread_map(abs, range(4))
    with lock:
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        process.join(60)
        with pickle.loads(pickle.dumps(lock)):
            assert process.exitcode == 0


@pytest.mark.parametrize(("n", "size"), [(0, 4), (3, 4), (10, 4), (5, 0)])
def test_blocks_are_even_and_cover_the_range(n, size):
    parts = [np.arange(n)[part] for part in blocks(n, size)]
    assert [row for part in parts for row in part] == list(range(n))
    assert all(len(parts[0]) <= len(part) <= min(len(parts[0]) + 1, size or 1) for part in parts)
