"""Reading and printing that several commands need."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._utils.reports import plain
from .._utils.warnings import warn
from ..exceptions import FileFormatError
from ..io import PairedVectors, load_dictionary, load_embeddings, load_paired_vectors
from ..io.formats import holds_word_vectors
from ._console import is_standard_output, print_note, print_result
from ._options import DEFAULT_ENCODING

_BARE_ARRAYS = (".npy", ".fvecs")


def show(args: Namespace, data: Any, text: Any, outputs: Iterable[str | None] = ()) -> None:
    """Print a result in the form that was asked for.

    If one of the command's ``outputs`` is standard output, the result goes to standard error.
    """
    text = json.dumps(plain(data)) if args.json else str(text)
    if any(is_standard_output(path) for path in outputs if path):
        print_note(text)
    else:
        print_result(text)


def refuse_options(args: Namespace, flags: Iterable[str], reason: str) -> None:
    """Refuse any of these options, which would be ignored. ``reason`` follows the flag."""
    for flag in flags:
        if getattr(args, flag.removeprefix("--").replace("-", "_")):
            raise ValueError(f"{flag} {reason}.")


def refuse_needless_columns(args: Namespace, *paths: str | None) -> None:
    """Refuse the options that choose a table's columns, if none of these files is a table."""
    if not (args.id_column or args.vector_column):
        return
    given = [path for path in paths if path]
    if all(
        path.lower().endswith(_BARE_ARRAYS) or holds_word_vectors(path, args.vector_encoding)
        for path in given
    ):
        reason = f"is for tables, and there is none in {' or '.join(given)}"
        refuse_options(args, ["--id-column", "--vector-column"], reason)


def without_word_files(args: Namespace, needed: str) -> None:
    """Settle the options for dictionaries and the like, in a run that reads none.

    ``--encoding`` can then only mean that of the vectors. ``needed`` is the option left out.
    """
    if args.vector_encoding == DEFAULT_ENCODING:
        args.vector_encoding = args.encoding
    if getattr(args, "columns", None):
        raise ValueError(f"--columns needs {needed}.")
    if getattr(args, "header", False):  # Version 0.1.0 took it, so it is not refused.
        warn(f"--header does nothing without {needed}. A table's header is found by itself.")


def require_readable(*paths: str | None) -> None:
    """Miss a file now, not after reading a large one."""
    for path in filter(None, paths):
        os.stat(path)


def read_dictionary(args: Namespace, path: str) -> Dictionary:
    """Read a dictionary as the options of `add_dictionary_options` say."""
    columns = args.columns and [int(c) if c.isdecimal() else c for c in args.columns]
    try:
        return load_dictionary(path, header=args.header, columns=columns, encoding=args.encoding)
    except FileFormatError as error:  # Anywhere else, this keyword means --vector-encoding.
        raise FileFormatError(str(error).replace(" encoding=", " --encoding")) from None


def vector_options(args: Namespace, side: str) -> dict[str, Any]:
    """The keywords with which to read the ``"source"`` or the ``"target"`` file."""
    if args.no_ids and args.id_column:
        raise ValueError("give --id-column or --no-ids, not both.")
    id_column = _for_side(args.id_column, "--id-column", side)
    return {
        "limit": args.limit,
        "encoding": args.vector_encoding,
        "id_column": False if args.no_ids else id_column,
        "vector_column": _for_side(args.vector_column, "--vector-column", side),
    }


def _for_side(values: list[str] | None, flag: str, side: str) -> str | None:
    if not values:
        return None
    if len(values) > 2:
        raise ValueError(f"give {flag} once, or twice: for the first file and for the second.")
    return values[0] if side == "source" else values[-1]


def read_spaces(args: Namespace) -> list[Embeddings]:
    """The two vocabularies with their vectors."""
    word_lists = getattr(args, "word_lists", None) or [None, None]
    require_readable(args.source, args.target, *word_lists)
    if not any(word_lists):  # A list of words may be a table, and it takes the place of the ids.
        refuse_options(args, ["--no-ids"], "would drop the words, which this command needs")
        refuse_needless_columns(args, args.source, args.target)
    return [
        load_embeddings(getattr(args, side), words=words, **vector_options(args, side))
        for side, words in zip(["source", "target"], word_lists, strict=True)
    ]


def read_pairs(args: Namespace, source_path: str, target_path: str) -> PairedVectors:
    """The rows of two files, paired by id or else by position."""
    require_readable(source_path, target_path)
    source, target = vector_options(args, "source"), vector_options(args, "target")
    return load_paired_vectors(
        source_path,
        target_path,
        args.limit,
        encoding=args.vector_encoding,
        id_column=(source["id_column"], target["id_column"]),
        vector_column=(source["vector_column"], target["vector_column"]),
    )


def read_query_pairs(args: Namespace, source_path: str, target_path: str) -> PairedVectors:
    """`read_pairs` for queries, whose ids are often in another column than the documents'."""
    options = vars(args) | {"id_column": args.query_id_column or args.id_column}
    try:
        return read_pairs(Namespace(**options), source_path, target_path)
    except FileFormatError as error:
        if "id_column=" not in str(error):
            raise
        raise FileFormatError(f"{error} For queries, that option is --query-id-column.") from None


def read_rows(args: Namespace, remedy: str, *other_paths: str | None) -> PairedVectors:
    """The paired rows of the source and the target, for a command that was given no dictionary.

    Word vectors are refused, since the dictionary was most likely forgotten. An array with a list
    of ids looks the same, so ``--no-ids`` lets it through. ``other_paths`` are the command's other
    files of vectors.
    """
    paths = args.source, args.target
    require_readable(*paths)
    if not args.no_ids and any(holds_word_vectors(path, args.vector_encoding) for path in paths):
        raise ValueError(f"vectors with words need {remedy}.")
    refuse_needless_columns(args, *paths, *other_paths)
    return read_pairs(args, *paths)


def unmatched_counts(pairs: PairedVectors) -> dict[str, int]:
    """For a JSON result: how many ids only one file has, if the rows were paired by id."""
    if pairs.ids is None:
        return {}
    return {
        "n_unmatched_source": len(pairs.unmatched_source),
        "n_unmatched_target": len(pairs.unmatched_target),
    }
