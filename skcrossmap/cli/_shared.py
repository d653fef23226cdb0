"""Reading and printing that several commands need."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._utils.hashing import fingerprints
from .._utils.reports import plain
from .._utils.types import Array
from ..exceptions import FileFormatError
from ..io import load_dictionary, load_embeddings, load_mapper, load_vectors
from ..io.formats import holds_word_vectors
from ._console import is_standard_output, print_note, print_result


def show(args: Namespace, data: Any, text: Any, outputs: Iterable[str | None] = ()) -> None:
    """Print a result in the form that was asked for.

    If one of the command's ``outputs`` is standard output, the result goes to standard error.
    """
    text = json.dumps(plain(data)) if args.json else str(text)
    if any(is_standard_output(path) for path in outputs if path):
        print_note(text)
    else:
        print_result(text)


def require_readable(*paths: str | None) -> None:
    """Miss a file now, not after reading a large one."""
    for path in filter(None, paths):
        os.stat(path)


def read_map(args: Namespace) -> Any:
    mapper = load_mapper(args.map)
    vars(mapper).pop("feature_names_in_", None)  # A file of vectors has no column names.
    return mapper


def read_dictionary(args: Namespace, path: str) -> Dictionary:
    """Read a dictionary as the options of `add_dictionary_options` say."""
    columns = args.columns and [int(c) if c.isdecimal() else c for c in args.columns]
    try:
        return load_dictionary(path, header=args.header, columns=columns, encoding=args.encoding)
    except FileFormatError as error:  # Anywhere else, this keyword means --vector-encoding.
        raise FileFormatError(str(error).replace(" encoding=", " --encoding")) from None


def read_spaces(args: Namespace) -> list[Embeddings]:
    require_readable(args.source, args.target)
    paths = args.source, args.target
    return [load_embeddings(path, args.limit, encoding=args.vector_encoding) for path in paths]


def read_rows(args: Namespace) -> tuple[Array, Array]:
    """Two files whose rows are paired by position, which is what no dictionary means."""
    require_readable(args.source, args.target)
    if any(holds_word_vectors(p) for p in (args.source, args.target)):
        other = ", or --seed-words to do without one" if args.command == "fit" else ""
        raise ValueError(f"vectors with words need --dictionary FILE{other}.")
    X, y = load_vectors(args.source), load_vectors(args.target)
    if len(X) != len(y):
        raise ValueError(
            f"{args.source} has {len(X):,} rows and {args.target} has {len(y):,}, "
            "but without a dictionary row i of one must be row i of the other."
        )
    return X[: args.limit], y[: args.limit]


def check_side(mapper: Any, side: str, vectors: Array, path: str, remedy: str) -> None:
    """Refuse vectors that do not fit this side of the map, or that belong to the other."""
    widths = {"source": mapper.n_features_in_, "target": mapper.n_target_features_}
    other = "target" if side == "source" else "source"
    width = vectors.shape[1]
    if width != widths[side]:
        raise ValueError(
            f"{path} has {width} dimensions, but the map's {side} side has {widths[side]}: "
            + (f"{remedy}." if width == widths[other] else "give the vectors it was fitted on.")
        )
    prints = fingerprints(vectors[:50_000])
    known = dict(zip(widths, mapper.pair_fingerprints_.T, strict=True))
    ours, theirs = (np.isin(prints, known[name]).sum() for name in (side, other))
    if theirs > 4 * ours + 2:
        raise ValueError(
            f"{path} holds vectors that the map was fitted on as its {other}, "
            f"not its {side}: {remedy}."
        )


def check_order(args: Namespace, mapper: Any, source: Array, target: Array) -> None:
    remedy = "the two files are in the wrong order, so swap them"
    check_side(mapper, "source", source, args.source, remedy)
    check_side(mapper, "target", target, args.target, remedy)
