"""Split text files that hold a few words on each line, as people and spreadsheets save them."""

import csv
import io
import re
from contextlib import suppress
from itertools import pairwise
from math import isfinite

from ._atomic import PathLike
from ._streams import is_utf8, open_input, refusal, refuse_web_page, wrong_encoding

MAX_LINE = 1000  # Characters. Far above any pair of phrases, and below a row of a vector file.
BLANKS = " \t\xa0\u202f"  # The no-break spaces come with text that was pasted from a web page.

Line = tuple[int, str]  # its number, from 1, and its text
Row = tuple[int, str, list[str]]  # the same, and its fields

_SEPARATORS = "\t", "|||", ";", ","  # in order of preference
_SAMPLE_LINES = 1000  # that decide the separator
_MAX_CELL_LINES = 5  # Quotes that are further apart are taken for parts of words.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # Bytes that cannot be decoded become surrogates.
_DECLARATION = re.compile(r'"?sep=(.)"?[\t;, ]*', re.IGNORECASE)  # Excel's own first line


def read_lines(path: PathLike, encoding: str) -> list[Line]:
    """The lines of a file that are not blank."""
    lines: list[Line] = []
    number = 0
    with open_input(path) as stream:
        refuse_web_page(path, stream.peek(256)[:256])
        text = io.TextIOWrapper(
            stream, "utf-8" if is_utf8(encoding) else encoding, errors="surrogateescape"
        )
        try:
            while line := text.readline(MAX_LINE + 1):
                number += 1
                line = line.removesuffix("\n")
                if found := _NOT_TEXT.search(line):
                    sign = f" (it holds the byte {ord(found[0]) % 256:#04x})"
                    raise wrong_encoding(path, encoding, number, sign)
                if len(line) > MAX_LINE:
                    cause = f"a line of over {MAX_LINE:,} characters is too long."
                    raise refusal(path, f"{cause} Is this a vector file?", number)
                line = line.removeprefix("\ufeff")
                if line.strip(BLANKS):
                    lines.append((number, line))
        except UnicodeError:
            raise wrong_encoding(path, encoding) from None
    return lines


def take_declared_separator(lines: list[Line]) -> tuple[str | None, list[Line]]:
    """The separator that a first line such as ``sep=;`` declares, and the other lines."""
    if lines and (declaration := _DECLARATION.fullmatch(lines[0][1])):
        return declaration[1], lines[1:]
    return None, lines


def find_separator(lines: list[Line]) -> str:
    """The first of tab, ``|||``, semicolon and comma that most lines hold, or else the space."""
    texts = [text for _, text in lines if not text.startswith("#")] or [text for _, text in lines]
    texts = [re.sub(r'"[^"\t]*"', "quoted", text) for text in texts[:_SAMPLE_LINES]]
    # Beside spaces, a comma between digits is part of a number.
    texts = [re.sub(r"(?<=\d),(?=\d)", "", t) if " " in t.strip(BLANKS) else t for t in texts]
    for separator in _SEPARATORS:
        in_most = 2 * sum(separator in text for text in texts) > len(texts)
        # Tabs that only ever pad the ends of lines separate nothing.
        if in_most and any(separator in text.strip(BLANKS) for text in texts):
            return separator
    return " "


def refuse_broken_cells(path: PathLike, lines: list[Line], separator: str) -> None:
    """Refuse a quoted cell with a line break in it, whose parts would pass for rows."""
    if separator == " ":  # No spreadsheet writes such a file, and its quotes are mostly words.
        return
    unbalanced = [(number, text) for number, text in lines if text.count('"') % 2]
    for (number, text), (next_number, next_text) in pairwise(unbalanced):
        opens = any(re.fullmatch('"[^"]+', field) for field in text.split(separator))
        closes = any(re.fullmatch('[^"]+"', field) for field in next_text.split(separator))
        if opens and closes and next_number - number < _MAX_CELL_LINES:
            cause = f"a quoted cell runs on to line {next_number}. Take its line breaks out."
            raise refusal(path, cause, number)


def split_fields(text: str, separator: str) -> list[str]:
    """The fields of a line, without their quotes, the blanks around them or empty last ones."""
    if separator == " ":
        text = text.replace("\t", " ").strip(BLANKS)
    fields = text.split(separator)
    if '"' in text and len(separator) == 1:
        # Quotes that do not enclose fields are words, or parts of words.
        with suppress(csv.Error):
            (row,) = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
            if len(row) > 1:
                fields = row
    fields = [field.strip(BLANKS) for field in fields]
    if separator == " " and "" in fields:
        fields = [field for field in fields if field]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def read_rows(path: PathLike, encoding: str) -> list[Row]:
    """The number, text and fields of each line that is neither blank nor a comment."""
    separator, lines = take_declared_separator(read_lines(path, encoding))
    lines = [(number, text) for number, text in lines if not text.startswith("# ")]
    separator = separator or find_separator(lines)
    rows = [(number, text, split_fields(text, separator)) for number, text in lines]
    return [(number, text, fields) for number, text, fields in rows if fields]


def as_number(field: str) -> float | None:
    """The finite number in a field, which may have a decimal comma, or else None."""
    try:
        value = float(field.replace(",", "."))
    except ValueError:
        return None
    return value if isfinite(value) else None
