"""The table of formats, and how one is chosen for an input or an output."""

import os
from pathlib import Path

from .._atomic import PathLike, cannot_write, is_stream
from .._streams import format_suffix
from ._contract import ReadOptions, VectorFormat
from ._file import VectorFile
from .arrow import Arrow
from .delimited import Delimited
from .fvecs import Fvecs
from .json_lines import JsonLines
from .npy import Npy
from .npz import Npz
from .parquet import Parquet
from .unsupported import Unsupported
from .word2vec_binary import Word2VecBinary
from .word2vec_text import Word2VecText

_TEXT = Word2VecText()

#: The formats, in the order in which they are asked whether they recognise a file.
FORMATS: list[VectorFormat] = [
    Npy(),
    Npz(),
    Parquet(),
    Arrow(),
    Fvecs(),
    Unsupported(),
    Word2VecBinary(),
    JsonLines(),
    Delimited("CSV", ".csv", b","),
    Delimited("TSV", ".tsv", b"\t"),
    _TEXT,
]


def input_format(file: VectorFile) -> VectorFormat:
    """The first format that recognises a file."""
    return next(format for format in FORMATS if format.recognises(file))


def named_format(path: PathLike) -> VectorFormat | None:
    """The format that the suffix of ``path`` names, if it names one."""
    return next((format for format in FORMATS if format_suffix(path) in format.suffixes), None)


def side_files(path: PathLike) -> list[Path]:
    """The files that belong with a file of this name, whether or not they exist."""
    format = named_format(path)
    return format.side_files(path) if format else []


def _first_suffixes(formats: list[VectorFormat]) -> str:
    return ", ".join(format.suffixes[0] for format in formats if format.suffixes)


def check_vector_output(path: PathLike, with_words: bool | None = None) -> VectorFormat:
    """Refuse an output whose name asks for a format in which the vectors cannot be written.

    Parameters
    ----------
    path : str or path-like
        A pipe or a device gets word2vec text, unless its suffix names another format.
    with_words : bool, optional
        Whether the vectors have words or ids, if that is known.

    Returns
    -------
    VectorFormat
        The format that will be written.

    Raises
    ------
    FileFormatError
    """
    format = named_format(path) or (_TEXT if is_stream(path) else None)
    suffix = format_suffix(path)
    if format is None:
        cause = f"{suffix} is not a format in which vectors are written"
        raise cannot_write(path, f"{cause}. End the name in one of {_first_suffixes(FORMATS)}.")
    if not format.compressible and Path(path).suffix.lower() != suffix:
        raise cannot_write(path, f"a {suffix} file cannot be compressed. End the name in {suffix}.")
    if with_words is None or format.words == "optional":
        return format
    if with_words == (format.words == "required"):
        return format
    if with_words:
        cause = f"the {format.name} format would lose the words"
    else:
        cause = f"these vectors have no words, which the {format.name} format needs"
    others = _first_suffixes([other for other in FORMATS if other.words != format.words])
    raise cannot_write(path, f"{cause}. End the name in one of {others}.")


def holds_word_vectors(path: PathLike, encoding: str = "utf-8") -> bool:
    """Tell whether a file is a vocabulary with vectors, rather than a table or bare rows.

    Parameters
    ----------
    path : str or path-like
        A pipe is not read, and counts as no such file.
    encoding : str, default="utf-8"

    Returns
    -------
    bool
        True for the formats of word2vec and GloVe, and for an array with a word list beside it.
    """
    if not os.path.isfile(path):
        return False
    with VectorFile(path, encoding) as file:
        format = input_format(file)
        if format.words != "required":
            return any(side_file.exists() for side_file in format.side_files(path))
        first = next(iter(format.read(file, ReadOptions(limit=1)).blocks))
        return bool(first.words)
