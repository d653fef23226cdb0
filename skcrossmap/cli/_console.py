"""Standard input, output and error, any of which may be closed or lose its reader."""

import os
import re
import sys
from argparse import Namespace
from io import TextIOWrapper
from typing import TextIO

# The library's messages name keyword arguments. These are the flags that stand for them.
_FLAGS = {
    "header=True": "--header",
    "columns=": "--columns",
    "encoding=": "--vector-encoding",
    "limit=": "--limit",
    "min_confidence=": "--min-confidence",
    "id_column=": "--id-column",
    "id_column=False": "--no-ids",
    "words=": "--word-lists",
    "vector_column=": "--vector-column",
    "device=": "--device",
    "counts=": "--counts",
}
# Remedies that only make sense in Python, and what to say in their place.
_REMEDIES = {
    "(Dictionary.inverted)": "(--columns 2 1)",
    ", or read the bare vectors with load_vectors": "",
    "Translate with a Reranker that was fitted on": (
        "Use a map from `fit --rerank`, in its own direction and fitted on"
    ),
}
# A keyword stands alone, or before a quoted value.
_KEYWORD = re.compile(r"(?<![^ (])[a-z_]+=(True|False)?(?=[ ,.:;)']|$)")


def prepare_streams() -> None:
    """Make words pass as files hold them, whatever the locale, and refuse a closed output."""
    if sys.stderr is None:  # `print` would send the messages to standard output instead.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        raise OSError("standard output is closed. To discard the result, send it to /dev/null.")
    for stream in sys.stdin, sys.stdout:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")


def is_watched() -> bool:
    """Whether standard error is a terminal, where progress bars are welcome."""
    return sys.stderr.isatty()


def is_standard_output(path: str) -> bool:
    """Whether writing to ``path`` writes to standard output, as ``/dev/stdout`` does."""
    try:
        return os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno()))
    except OSError:  # The file does not exist, or standard output is no file.
        return False


def print_result(text: str) -> None:
    """Print to standard output. If its reader has left, as ``head`` does, the work goes on."""
    try:
        print(text, flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "standard output") from None


def print_note(text: str) -> None:
    """Print to standard error. If that fails, the work goes on."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Point a stream at nothing, so that what it still holds cannot fail again at exit."""
    with open(os.devnull, "wb") as nothing:
        os.dup2(nothing.fileno(), stream.fileno())


class Messages:
    """Prints each distinct warning or error once, on one line, in the command line's terms."""

    def __init__(self, args: Namespace) -> None:
        self._flags = {
            keyword: flag
            for keyword, flag in _FLAGS.items()
            if hasattr(args, flag.removeprefix("--").replace("-", "_"))
        }
        self._said: set[str] = set()

    def warning(self, message: object) -> None:
        """Report a doubt."""
        self._say("warning", message)

    def error(self, message: object) -> None:
        """Report why the command stops."""
        self._say("error", message)

    def _say(self, kind: str, message: object) -> None:
        text = str(message).replace("\n", " ")
        text = _KEYWORD.sub(self._flag, text)
        for remedy, ours in _REMEDIES.items():
            text = text.replace(remedy, ours)
        if text not in self._said:
            self._said.add(text)
            print_note(f"skcrossmap: {kind}: {text}")

    def _flag(self, keyword: re.Match[str]) -> str:
        if keyword[0] not in self._flags:
            return keyword[0]
        has_value = keyword.string.startswith("'", keyword.end())
        return f"{self._flags[keyword[0]]} " if has_value else self._flags[keyword[0]]
