"""Dictionary files: a source word, a target word and perhaps a score on each line."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

from .._dictionary import Dictionary
from .._utils.text import counted
from ..exceptions import FileFormatError
from ._atomic import PathLike
from ._spreadsheets import unescape_formula, write_spreadsheet
from ._streams import (
    is_utf8,
    open_input,
    refusal,
    refuse_web_page,
    wrong_encoding,
)

MAX_LINE = 1000  # characters
MAX_WORD = 490  # so that two quoted words and a score fit on a line

_UNFIT = re.compile("^[ \ufeff]| $|^$|[\0\t\r\n\ud800-\udfff]")
_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_SCORE = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?%?|nan|inf(inity)?)", re.IGNORECASE)


def read_lines(path: PathLike, encoding: str) -> list[str]:
    """The lines of a text file that holds a few words on each."""
    lines: list[str] = []
    with open_input(path) as (stream, _):
        refuse_web_page(path, stream.peek(256)[:256])
        text = io.TextIOWrapper(
            stream, "utf-8" if is_utf8(encoding) else encoding, errors="surrogateescape"
        )
        try:
            while line := text.readline(MAX_LINE + 1):
                if found := re.search("[\0\udc80-\udcff]", line):
                    byte = f" (it holds the byte {ord(found[0]) % 256:#04x})"
                    raise wrong_encoding(path, encoding, len(lines) + 1, byte, "--encoding")
                if len(line.rstrip("\n")) > MAX_LINE:
                    cause = f"a line of over {MAX_LINE:,} characters is too long."
                    raise refusal(path, f"{cause} Is this a vector file?", len(lines) + 1)
                lines.append(line.removeprefix("\ufeff"))
        except UnicodeError:
            raise wrong_encoding(path, encoding, option="--encoding") from None
    return lines


def _separator(lines: list[str]) -> str:
    """The first of tab, semicolon and comma that most lines hold, or else the space."""
    lines = [re.sub(r'"[^"\t]*"', "q", line).strip(" \t") for line in lines[:1000]]
    # Beside spaces, a comma between digits is part of a number.
    lines = [re.sub(r"(?<=\d),(?=\d)", "", line) if " " in line else line for line in lines]
    return next((s for s in "\t;," if 2 * sum(s in line for line in lines) > len(lines)), " ")


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip(" ")
    fields = line.split(separator)
    if '"' in line:  # Quotes that do not enclose fields are words, or parts of words.
        with suppress(csv.Error):
            (row,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            fields = row if len(row) > 1 else fields
    fields = [field.strip(" \t") for field in fields if field or separator != " "]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _parse(path: PathLike, text: Iterable[str], header: bool) -> list[tuple[str, str]]:
    lines = [(n, line.rstrip("\n")) for n, line in enumerate(text, 1) if line.strip(" \t\n")]
    lines = lines[bool(header) :]
    separator = _separator([line for _, line in lines[:1000]])
    rows = [(n, line, fields) for n, line in lines if (fields := _fields(line, separator))]
    if not rows:
        raise refusal(path, "the file is empty: it holds no word pair.")
    all_scored = len(rows) > 1 and all(len(fields) == 3 for _, _, fields in rows[1:])
    for number, line, fields in rows:
        first = number == rows[0][0]
        if len(fields) < 2 or not (fields[0] and fields[1]):
            cause = "lacks a source or a target word"
        elif len(fields) == 2:
            continue
        elif len(fields) > 3 or not (_SCORE.fullmatch(fields[2]) or (first and all_scored)):
            cause = f"has {len(fields)} fields, not two words and perhaps a score"
        elif separator == " " and not (all_scored or len(rows) == 1):
            cause = "may end in a score or in part of a phrase"
        else:
            continue
        if first and not header:
            remedy = "If it is a title or a header, skip it with header=True (--header)."
        elif separator == " " and len(fields) > 2:
            remedy = "For phrases, separate the columns with tabs."
        elif len(fields) > 2:
            remedy = "Delete any other column, and give each translation a line of its own."
        else:
            remedy = "Mend or delete the line."
        raise refusal(
            path, f"{line[:60]!r}, split at {_NAMES[separator]}, {cause}. {remedy}", number
        )
    return [(unescape_formula(fields[0]), unescape_formula(fields[1])) for _, _, fields in rows]


def load_dictionary(path: PathLike, *, header: bool = False, encoding: str = "utf-8") -> Dictionary:
    """Read word pairs, one a line, separated by a tab, a semicolon, a comma or spaces.

    Parameters
    ----------
    path : str or path-like
        A text file, which may be compressed. Spreadsheet quoting is understood, and a third
        column of scores is ignored.
    header : bool, default=False
        Skip the first line. Otherwise a header such as ``english,german`` is a pair like any
        other, which drops out if the vocabularies do not cover it.
    encoding : str, default="utf-8"

    Returns
    -------
    Dictionary

    Raises
    ------
    FileFormatError
        If a line is not clearly one pair, or the text is not in ``encoding``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "en-de.csv").write_text("dog,Hund\\nice cream,Eis\\n")
    ...     load_dictionary(f"{folder}/en-de.csv").pairs
    [('dog', 'Hund'), ('ice cream', 'Eis')]
    """
    return Dictionary(_parse(path, read_lines(path, encoding), header))


def can_be_saved(word: str) -> bool:
    """Whether a word would read back from a dictionary file as it is."""
    return not _UNFIT.search(word) and len(word) + word.count('"') <= MAX_WORD


def save_dictionary(
    dictionary: Dictionary, path: PathLike, scores: Iterable[float] | None = None
) -> None:
    """Write word pairs as UTF-8 text, separated by tabs or, for a ``.csv`` path, by commas.

    Parameters
    ----------
    dictionary : Dictionary
    path : str or path-like
    scores : iterable of float, optional
        One for each pair, written as a third column.

    Raises
    ------
    FileFormatError
        If a word would not read back as it is, such as one that holds a line break.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save_dictionary(Dictionary([("dog", "Hund")]), f"{folder}/en-de.csv", [0.75])
    ...     Path(folder, "en-de.csv").read_text()
    'dog,Hund,0.75\\n'
    """
    rows: list[tuple[Any, ...]] = list(dictionary)
    for word in chain.from_iterable(rows):
        if not can_be_saved(word):
            raise FileFormatError(
                f"Cannot write {path}: a dictionary file cannot hold the word {word[:60]!r}. "
                "Leave its pair out."
            )
    if scores is not None:
        scores = list(scores)
        if len(scores) != len(rows):
            raise ValueError(
                f"Got {counted(len(rows), 'pair')} but {counted(len(scores), 'score')}."
            )
        rows = [(*pair, float(score)) for pair, score in zip(rows, scores, strict=True)]
    write_spreadsheet(path, rows)
