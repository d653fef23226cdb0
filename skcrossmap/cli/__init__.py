"""The command line. Nothing heavy is imported until a command runs."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Any

from ..exceptions import AlignmentWarning, CrossMapWarning, UnknownWordError
from ._parser import COMMANDS, build_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = build_parser().parse_args(argv)
    for stream in sys.stdin, sys.stdout:  # Words pass as files hold them, whatever the locale.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    said: set[str] = set()

    def say(kind: str, message: Any) -> None:
        line = f"skcrossmap: {kind}: {' '.join(str(message).split(chr(10)))}"
        if line not in said:
            said.add(line)
            print(line, file=sys.stderr)

    # Unwinding on a polite kill lets an unfinished output remove its temporary file.
    terminate = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say("warning", message)
            warnings.simplefilter("always", CrossMapWarning)
            warnings.simplefilter("error", AlignmentWarning)
            status = import_module("._run", COMMANDS[args.command].__name__).run(args)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except AlignmentWarning as failure:
        say("error", f"{failure} Nothing was written.")
        return 3
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
    except MemoryError:
        say("error", "out of memory. Read fewer words with --limit.")
    except (ValueError, UnknownWordError, ImportError) as error:
        say("error", error)
    finally:
        signal.signal(signal.SIGTERM, terminate)
    return 1
