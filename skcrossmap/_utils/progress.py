"""Progress bars for long work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_DELAY = 1  # Seconds of work before a bar appears, so that quick calls draw nothing.

# None stands for tqdm's own rule: draw only if standard error is a terminal.
_hidden: ContextVar[bool | None] = ContextVar("hidden", default=None)


def progress(
    steps: Iterable[Any] | None = None, *, desc: str, total: float | None = None, **options: Any
) -> tqdm:
    """A bar on standard error. Outside `progress_bars`, it is drawn only on a terminal."""
    hidden = _hidden.get()
    return tqdm(steps, desc=desc, total=total, disable=hidden, delay=_DELAY, leave=False, **options)


@contextmanager
def progress_bars(verbose: bool) -> Iterator[None]:
    """Show or hide the bars of an estimator's fit, as its ``verbose`` parameter says.

    A verbose meta-estimator also shows the bars of the fits inside it.
    """
    shown_already = _hidden.get() is False
    token = _hidden.set(not (verbose or shown_already))
    try:
        yield
    finally:
        _hidden.reset(token)
