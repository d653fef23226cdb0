"""Raise the library's warnings at the user's own line, or hold them back in inner fits."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..exceptions import CrossMapWarning

# Frames of these packages stand between the user's call and ours.
_LIBRARIES = ("skcrossmap", "sklearn", "contextlib")

_silent = ContextVar("silent", default=False)


def warn(message: str, category: type[CrossMapWarning] = CrossMapWarning) -> None:
    """Warn, and blame the first caller that is outside this library and scikit-learn."""
    if _silent.get():
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop the warnings of a fit on data that the user did not choose, such as one fold.

    Unlike ``warnings.catch_warnings``, this leaves other threads alone.
    """
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)
