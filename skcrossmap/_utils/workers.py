"""Run rounds of tasks where ``n_jobs`` and ``joblib.parallel_config`` say."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, Self

from joblib import effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed

from .parallel import as_task, n_threads, thread_map


class Workers:
    """A context in which large arguments reach each worker once, however many rounds follow.

    Processes and Dask workers are joblib's. Otherwise the tasks go to `thread_map`: on the threads
    that BLAS would have used, if neither ``n_jobs`` nor ``joblib.parallel_config`` asks for
    workers. Each task keeps to one core, so that its rounding does not depend on their number.
    Context variables, such as `silenced`, reach threads but not other processes.
    """

    def __init__(self, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs
        self._stack = ExitStack()
        self._parallel: Parallel | None = None
        self._dask_client: Any = None

    def __enter__(self) -> Self:
        backend, self._n_workers = get_active_backend()[0], effective_n_jobs(self.n_jobs)
        if self._n_workers == 1 and self.n_jobs is None:
            self._n_workers = n_threads()
        elif self._n_workers > 1 and not isinstance(backend, ThreadingBackend):
            self._parallel = self._stack.enter_context(Parallel(self.n_jobs, batch_size=1))
            self._dask_client = getattr(backend, "client", None)
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def share(self, data: Any) -> Any:
        """What to pass to tasks in place of ``data``.

        joblib maps large arrays into local workers by itself, but on Dask it would send them
        again in every round.
        """
        if self._dask_client is None:
            return data
        return self._dask_client.scatter([data], broadcast=True, hash=False)[0]

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> list[Any]:
        """``[function(*task) for task in tasks]``."""
        if self._parallel is not None:
            return self._parallel(delayed(_run_as_task)(function, *task) for task in tasks)
        config = get_config()  # scikit-learn keeps one for each thread.

        def run(task: tuple[Any, ...]) -> Any:
            with config_context(**config):
                return function(*task)

        with as_task():
            return thread_map(run, list(tasks), self._n_workers)


def _run_as_task(function: Callable[..., Any], *arguments: Any) -> Any:
    with as_task():
        return function(*arguments)
