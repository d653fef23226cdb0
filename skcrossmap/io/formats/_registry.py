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
    return next(file_format for file_format in FORMATS if file_format.recognises(file))


def named_format(path: PathLike) -> VectorFormat | None:
    """The format that the suffix of ``path`` names, if it names one."""
    suffix = format_suffix(path)
    return next((file_format for file_format in FORMATS if suffix in file_format.suffixes), None)


def side_files(path: PathLike) -> list[Path]:
    """The files that belong with a file of this name, whether or not they exist."""
    file_format = named_format(path)
    return file_format.side_files(path) if file_format else []


def _first_suffixes(formats: list[VectorFormat]) -> str:
    return ", ".join(file_format.suffixes[0] for file_format in formats if file_format.suffixes)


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
    file_format = named_format(path) or (_TEXT if is_stream(path) else None)
    suffix = format_suffix(path)
    if file_format is None:
        cause = f"{suffix} is not a format in which vectors are written"
        raise cannot_write(path, f"{cause}. End the name in one of {_first_suffixes(FORMATS)}.")
    if not file_format.compressible and Path(path).suffix.lower() != suffix:
        raise cannot_write(path, f"a {suffix} file cannot be compressed. End the name in {suffix}.")
    if with_words is None or file_format.words == "optional":
        return file_format
    if with_words == (file_format.words == "required"):
        return file_format
    if with_words:
        cause = f"the {file_format.name} format would lose the words"
    else:
        cause = f"these vectors have no words, which the {file_format.name} format needs"
    others = _first_suffixes([other for other in FORMATS if other.words != file_format.words])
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
        file_format = input_format(file)
        if file_format.words != "required":
            return any(side_file.exists() for side_file in file_format.side_files(path))
        first = next(iter(file_format.read(file, ReadOptions(limit=1)).blocks))
        return bool(first.words)
