"""Dictionary files: a source word, a target word and perhaps a score on each line."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

from .._dictionary import Dictionary
from .._utils.text import counted, quoted
from .._utils.warnings import warn
from ._atomic import PathLike, cannot_write
from ._spreadsheets import unescape_formula, write_spreadsheet
from ._streams import refusal
from ._word_lists import (
    BLANKS,
    Line,
    Row,
    find_separator,
    read_lines,
    refuse_broken_cells,
    split_fields,
    take_declared_separator,
)

MAX_WORD = 490  # Characters, so that two quoted words and a score fit on a line.
_MAX_HEADER_LINE = 10  # Leaves room for a title, yet keeps a pair from passing for the header.

_UNSAVABLE = re.compile("[\0\t\r\n\ud800-\udfff]")
_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_SCORE = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?%?|nan|inf(inity)?)", re.IGNORECASE)
_CHOOSE_COLUMNS = "Name the source and the target column, counting from 1, with columns=."


def _is_comment(fields: list[str], separator: str, at_top: bool) -> bool:
    """Whether a line that starts with ``#`` is a comment. Hashtags and ``#`` are words too."""
    if len(fields) < 2 or re.match(r"#+\s", fields[0]):
        return True
    if separator != " ":
        return False
    is_pair = len(fields) == 2 or (len(fields) == 3 and _SCORE.fullmatch(fields[2]))
    return not is_pair or (at_top and not fields[0].strip("#"))


def _split_rows(lines: list[Line], separator: str) -> list[Row]:
    """The fields of the lines that are neither comments nor rows of empty cells."""
    rows: list[Row] = []
    for number, text in lines:
        fields = split_fields(text, separator)
        if text.startswith("#") and _is_comment(fields, separator, at_top=not rows):
            continue
        if fields:
            rows.append((number, text, fields))
    return rows


def _find_fault(row: Row, separator: str, all_scored: bool, is_first: bool) -> str | None:
    """What keeps a line that has not two fields from being read, or None if nothing does."""
    _, text, fields = row
    if len(fields) == 1:
        # Without the separator, "new york" could be a pair as well as a phrase with no partner.
        if separator not in text and re.search("[ \t;,]", fields[0]):
            return "lacks a source or a target word"
        return None
    is_header = is_first and all_scored
    if len(fields) > 3 or not (_SCORE.fullmatch(fields[2]) or is_header):
        return f"has {len(fields)} fields, not two words and perhaps a score"
    if separator == " " and not all_scored:
        return "may end in a score or in part of a phrase"
    return None


def _check_two_columns(path: PathLike, rows: list[Row], separator: str, header: bool) -> None:
    """Refuse the first line that cannot be read without a guess."""
    all_scored = all(len(fields) == 3 for _, _, fields in rows[1:])
    for position, row in enumerate(rows):
        number, text, fields = row
        if len(fields) == 2:
            continue
        is_first = position == 0
        fault = _find_fault(row, separator, all_scored, is_first and len(rows) > 1)
        if fault is None:
            continue
        wide = [fields for _, _, fields in rows if len(fields) > 2]
        if len(fields) > 2 and 2 * len(wide) > len(rows):
            remedy = _CHOOSE_COLUMNS
        elif is_first and not header:
            remedy = "If it is a title or a header, skip it with header=True."
        elif len(fields) < 2:
            remedy = "Mend or delete the line."
        elif separator == " ":
            remedy = "For phrases, separate the columns with tabs."
        else:
            remedy = "Give each translation a line of its own, or choose two with columns=."
        split_at = _SEPARATOR_NAMES.get(separator, separator)
        raise refusal(path, f"{quoted(text)}, split at {split_at}, {fault}. {remedy}", number)


def _check_columns(columns: Any) -> None:
    def is_column(column: Any) -> bool:
        return isinstance(column, str) or (isinstance(column, Integral) and int(column) >= 1)

    is_pair = isinstance(columns, list | tuple) and len(columns) == 2
    if not (is_pair and all(map(is_column, columns)) and columns[0] != columns[1]):
        raise ValueError(
            "columns= takes two different columns, each a name or a number that counts from 1, "
            f"got {columns!r}."
        )


def _find_columns(
    path: PathLike, rows: list[Row], columns: Sequence[int | str]
) -> tuple[list[int], list[Row]]:
    """The positions of the columns among a line's fields, and the rows that hold the pairs.

    If a column is given by name, the header is the first line that has the names.
    """
    width = max(len(fields) for _, _, fields in rows)
    for column in columns:
        if not isinstance(column, str) and column > width:
            raise refusal(path, f"there is no column {column}: the longest line has {width}.")
    names = [column.lower() for column in columns if isinstance(column, str)]
    if not names:
        return [int(column) - 1 for column in columns], rows
    for position, (_, _, fields) in enumerate(rows[:_MAX_HEADER_LINE]):
        header = [field.lower() for field in fields]
        if all(header.count(name) == 1 for name in names):
            found = [header.index(c.lower()) if isinstance(c, str) else c - 1 for c in columns]
            return found, rows[position + 1 :]
    number, text, _ = rows[0]
    cause = f"no header has one column named {' and one named '.join(map(repr, names))}."
    raise refusal(path, f"{cause} The file starts with {quoted(text)}. {_CHOOSE_COLUMNS}", number)


def _take_pairs(path: PathLike, rows: list[Row], source: int, target: int) -> list[tuple[str, str]]:
    """The words at two positions of each line, less the lines where either is missing."""
    pairs, incomplete = [], []
    last = max(source, target)
    for number, text, fields in rows:
        if len(fields) > last and fields[source] and fields[target]:
            pairs.append((unescape_formula(fields[source]), unescape_formula(fields[target])))
        else:
            incomplete.append((number, text))
    if not incomplete:
        return pairs
    number, text = incomplete[0]
    if len(incomplete) > len(pairs):
        cause = f"{len(incomplete):,} of the {counted(len(rows), 'line')}, such as {quoted(text)},"
        remedy = "A dictionary has a source and a target word on each line."
        raise refusal(path, f"{cause} lack one of the two words. {remedy}", number)
    warn(
        f"{path}: left out {counted(len(incomplete), 'line')} with no source or no target word, "
        f"starting at line {number} ({quoted(text)})."
    )
    return pairs


def load_dictionary(
    path: PathLike,
    *,
    header: bool = False,
    columns: Sequence[int | str] | None = None,
    encoding: str = "utf-8",
) -> Dictionary:
    """Read word pairs, one a line, separated by a tab, ``|||``, a semicolon, a comma or spaces.

    Parameters
    ----------
    path : str or path-like
        A text file, which may be compressed. Spreadsheet quoting is understood. Comment lines
        and a third column of scores are ignored.
    header : bool, default=False
        Skip the first line. Otherwise a header such as ``english,german`` is a pair like any
        other, which drops out if the vocabularies do not cover it.
    columns : pair of int or str, optional
        The source and the target column of a file that has more: their numbers, counting from
        1, or their names in the header line.
    encoding : str, default="utf-8"

    Returns
    -------
    Dictionary

    Warns
    -----
    CrossMapWarning
        If some lines lack one of the two words. They are left out.

    Raises
    ------
    FileFormatError
        If most lines lack a word, a line is not clearly one pair, or the text is not in
        ``encoding``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "en-de.csv").write_text("dog,Hund\\nice cream,Eis\\n")
    ...     load_dictionary(f"{folder}/en-de.csv").pairs
    [('dog', 'Hund'), ('ice cream', 'Eis')]
    """
    if columns is not None:
        _check_columns(columns)
    has_names = any(isinstance(column, str) for column in columns or ())
    separator, lines = take_declared_separator(read_lines(path, encoding))
    if header and not has_names:
        lines = lines[1:]
    separator = separator or find_separator(lines)
    refuse_broken_cells(path, lines, separator)
    rows = _split_rows(lines, separator)
    source, target = 0, 1
    if columns is None:
        _check_two_columns(path, rows, separator, header)
    elif rows:
        (source, target), rows = _find_columns(path, rows, columns)
    if not rows:
        raise refusal(path, "the file is empty: it holds no word pair.")
    return Dictionary(_take_pairs(path, rows, source, target))


def can_be_saved(word: str) -> bool:
    """Whether a word would read back from a dictionary file as it is."""
    if not word or word != word.strip(BLANKS) or word.startswith("\ufeff"):
        return False
    return not _UNSAVABLE.search(word) and len(word) + word.count('"') <= MAX_WORD


def save_dictionary(
    dictionary: Dictionary, path: PathLike, scores: Iterable[float] | None = None
) -> None:
    """Write word pairs as UTF-8 text, separated by tabs or, for a ``.csv`` path, by commas.

    A word that a spreadsheet would run as a formula, such as ``-ing``, gets an apostrophe in
    front, which `load_dictionary` takes off again.

    Parameters
    ----------
    dictionary : Dictionary
    path : str or path-like
        Ending in ``.csv``, ``.tsv``, ``.tab``, ``.txt``, ``.dict`` or nothing, and then perhaps
        in the suffix of a compression, such as ``.gz``.
    scores : iterable of float, optional
        One for each pair, written as a third column.

    Raises
    ------
    FileFormatError
        If a word would not read back as it is, such as one that holds a line break, or if the
        suffix names another format.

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
    for word in dict.fromkeys(chain.from_iterable(rows)):
        if not can_be_saved(word):
            cause = f"a dictionary file cannot hold the word {quoted(word)}"
            raise cannot_write(path, f"{cause}. Leave its pair out.")
    if scores is not None:
        scores = list(scores)
        if len(scores) != len(rows):
            raise ValueError(
                f"Got {counted(len(rows), 'pair')} but {counted(len(scores), 'score')}."
            )
        rows = [(*pair, float(score)) for pair, score in zip(rows, scores, strict=True)]
    write_spreadsheet(path, rows)
