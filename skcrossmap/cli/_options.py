"""Options that several commands share. Like every declaration, this imports nothing heavy."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

DEFAULT_ENCODING = "utf-8"
_MAX_SEED = 2**32 - 1  # NumPy's limit for a RandomState


def count(text: str) -> int:
    """Parse a whole number of at least 1."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) > _MAX_SEED:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {_MAX_SEED}")
    return int(text)


def _retrieval(text: str) -> str:
    return text.lower().replace("-", "_")


_SHARED: dict[str, dict[str, Any]] = {
    "map": {"help": "a map that `fit` saved"},
    "source": {"help": "the source vectors"},
    "target": {"help": "the target vectors"},
    "--dictionary": {"metavar": "FILE", "help": "word pairs, the source word first"},
    "--header": {"action": "store_true", "help": "skip the first line of each dictionary"},
    "--columns": {
        "nargs": 2,
        "metavar": ("SOURCE", "TARGET"),
        "help": "the dictionary columns to read: numbers from 1, or names in the header",
    },
    "--encoding": {
        "default": DEFAULT_ENCODING,
        "help": "of the dictionaries, or without one, of the vectors (default: utf-8)",
    },
    "--vector-encoding": {
        "default": DEFAULT_ENCODING,
        "metavar": "ENCODING",
        "help": "of the vectors",
    },
    "--limit": {"type": count, "metavar": "N", "help": "read only the first N rows of a file"},
    "--id-column": {
        "action": "append",
        "metavar": "NAME",
        "help": "a table's column of words or ids; give it twice if the two files differ",
    },
    "--query-id-column": {
        "action": "append",
        "metavar": "NAME",
        "help": "takes the place of --id-column for the files of queries",
    },
    "--vector-column": {
        "action": "append",
        "metavar": "NAME",
        "help": "a table's column of vectors, or a pattern such as 'dim_*'; likewise",
    },
    "--no-ids": {"action": "store_true", "help": "ignore ids, and pair rows by position"},
    "--word-lists": {
        "nargs": 2,
        "metavar": ("SOURCE", "TARGET"),
        "help": "the words of two files that hold only numbers, one a line",
    },
    "--reverse": {"action": "store_true", "help": "use the map from its target to its source"},
    "--device": {"metavar": "NAME", "help": "search for words on a torch device, such as cuda"},
    "--metric": {
        "choices": ["cosine", "dot", "euclidean"],
        "type": str.lower,
        "help": "for rows without words: what the index ranks by (default: cosine)",
    },
    "--per-word": {"metavar": "FILE", "help": "write each test word's result, as .csv or .tsv"},
    "--breakdown": {
        "action": "store_true",
        "help": "also report precision by frequency, and without identical spellings",
    },
    "--retrieval": {
        "choices": ["csls", "nn", "inverted_softmax"],
        "type": _retrieval,
        "help": "rank by the map alone, by this rule (default: reranked if the map was, else csls)",
    },
    "-k": {
        "type": count,
        "nargs": "+",
        "default": [1, 5, 10],
        "help": "the ranks at which to report precision (default: 1 5 10)",
    },
    "--seed": {"type": _seed, "default": 0, "help": "of all random choices (default: 0)"},
    "--jobs": {"type": int, "metavar": "N", "help": "workers for local maps; -1 is one a core"},
    "--json": {"action": "store_true", "help": "print the result as JSON"},
}


def add_shared(parser: Any, *names: str, **changes: Any) -> None:
    """Give a command, or a group of its options, some of the shared options by name.

    ``changes`` replace what argparse is told about them, such as their ``help``.
    """
    for name in names:
        parser.add_argument(name, **(_SHARED[name] | changes))


def add_dictionary_options(parser: ArgumentParser) -> None:
    """Give a command ``--dictionary``, and the options that `read_dictionary` follows."""
    add_shared(parser, "--dictionary", "--header", "--columns", "--encoding")


def add_vector_options(parser: ArgumentParser, *, reads_dictionary: bool = True) -> None:
    """Give a command the options that say how to read its vector files.

    Where there is no dictionary, ``--encoding`` can only mean that of the vectors.
    """
    add_shared(parser, "--limit", "--id-column", "--vector-column", "--no-ids")
    names = ["--vector-encoding"] if reads_dictionary else ["--vector-encoding", "--encoding"]
    parser.add_argument(*names, **_SHARED["--vector-encoding"])


def add_translator_options(parser: ArgumentParser) -> None:
    """Give a command ``[MAP] SOURCE TARGET``, and the options that `read_translator` follows.

    A command may add a positional argument ``words`` after these.
    """
    parser.add_argument("map", nargs="?", help="a map that `fit` saved; none for aligned spaces")
    add_shared(parser, "source", "target", "--word-lists", "--reverse", "--retrieval", "--device")
