"""The command line. Nothing heavy is imported until a command runs."""

import signal
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import FrameType

from ..exceptions import AlignmentWarning, CrossMapWarning, UnknownWordError
from ._console import Messages, is_watched, prepare_streams
from ._parser import COMMANDS, build_parser

# Exit statuses. argparse has 2, and shells report a signal as 128 plus its number.
_FAILED = 1
_NOT_ALIGNED = 3
_SIGNALLED = 128
_BROKEN_PIPE = _SIGNALLED + 13  # SIGPIPE, which Windows has no name for


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments after the program's name. By default, those of this process.

    Returns
    -------
    int
        The exit status.
    """
    args = build_parser().parse_args(argv)
    messages = Messages(args)
    try:
        prepare_streams()
        with _unwinding_on_sigterm(), _warnings_as_lines(messages):
            return _run(args)
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    except AlignmentWarning as failure:
        messages.error(f"{failure} Nothing was written.")
        return _NOT_ALIGNED
    except BrokenPipeError as error:
        messages.error(f"the reader of {error.filename or 'an output'} left. No file was written.")
        return _BROKEN_PIPE
    except OSError as error:
        messages.error(f"{error.filename}: {error.strerror}." if error.filename else error)
    except MemoryError:
        messages.error("out of memory. Read fewer rows with --limit.")
    except (ValueError, UnknownWordError, ImportError) as error:
        messages.error(error)
    return _FAILED


def _run(args: Namespace) -> int:
    from .._utils.progress import progress_bars  # tqdm would slow `--help` down.

    command = import_module("._run", COMMANDS[args.command].__name__)
    with progress_bars(is_watched()):
        return command.run(args) or 0


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Turn a polite kill into an exception, so that unfinished outputs are cleaned up."""

    def stop(number: int, frame: FrameType | None) -> None:
        raise SystemExit(_SIGNALLED + number)

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _warnings_as_lines(messages: Messages) -> Iterator[None]:
    """Print each warning as one line, and stop at a failed alignment."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: messages.warning(message)
        warnings.simplefilter("always", CrossMapWarning)
        warnings.simplefilter("error", AlignmentWarning)
        yield
