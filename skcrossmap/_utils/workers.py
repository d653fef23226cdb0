"""Run rounds of tasks through joblib, with one result for any back end."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, Self

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from .parallel import single_threaded_blas


class Workers:
    """A context in which large arguments reach each worker once, however many rounds follow.

    Every task has one BLAS thread. That keeps workers from crowding each other, and its
    rounding independent of their number. If neither ``n_jobs`` nor ``joblib.parallel_config``
    asks for workers, the threads that BLAS would have used take their place.
    """

    def __init__(self, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            threads = stack.enter_context(single_threaded_blas())
            self._client = getattr(get_active_backend()[0], "client", None)
            if self.n_jobs is None and effective_n_jobs(None) == 1:
                parallel = Parallel(threads, prefer="threads")
            else:
                parallel = Parallel(self.n_jobs, batch_size=1)
            self._parallel = stack.enter_context(parallel)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def share(self, data: Any) -> Any:
        """What to pass to tasks in place of ``data``.

        joblib maps large arrays into local workers by itself, but on Dask it would send them
        again in every round.
        """
        if self._client is None or self._parallel.n_jobs == 1:
            return data
        return self._client.scatter([data], broadcast=True, hash=False)[0]

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> list[Any]:
        """``[function(*task) for task in tasks]``."""
        return self._parallel(delayed(_on_one_thread)(function, *task) for task in tasks)


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with single_threaded_blas():
        return function(*arguments)
