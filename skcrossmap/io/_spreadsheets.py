"""Write tables of words and numbers that a spreadsheet opens without running any of them."""

import csv
import io
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from ._atomic import PathLike, cannot_write
from ._streams import format_suffix, open_output

_FLOATS = float, np.floating
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".dict": "\t", "": "\t"}

# A spreadsheet runs a cell that starts with one of these signs, or with its full-width form,
# unless an apostrophe comes first. Text that has such apostrophes already gets one more, so that
# taking one off always restores it.
_FORMULA = re.compile(r"'*\s*[-=+@\uff0d\uff1d\uff0b\uff20]")

# Text that a reader could take for quoting, HTML, a comment, a separator or a decimal comma.
_NEEDS_QUOTES = {
    "\t": re.compile(r'["\r]|^<|^#\s|^sep=', re.IGNORECASE),
    ",": re.compile(r'["\r\t;|]|^<|^#\s|^sep=|\d$', re.IGNORECASE),
}


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Undo `escape_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def check_spreadsheet_path(path: PathLike) -> None:
    """Refuse a path whose suffix names a format that `write_spreadsheet` does not write."""
    if format_suffix(path) not in _SEPARATORS:
        raise cannot_write(
            path,
            f"{format_suffix(path)} is not a format for a list of words. "
            "End the name in .csv for commas, or in .tsv or .txt for tabs.",
        )


def write_spreadsheet(path: PathLike, rows: Iterable[Iterable[Any]]) -> None:
    """Write rows as UTF-8 text, separated by commas for a ``.csv`` path and otherwise by tabs.

    A header is a row like any other. Text stays text, floats get six digits, and None is an
    empty cell. The file is written atomically, and compressed if its suffix says so.
    """
    check_spreadsheet_path(path)
    separator = _SEPARATORS[format_suffix(path)]
    needs_quotes = _NEEDS_QUOTES[separator].search
    text = io.StringIO()
    plain = csv.writer(text, delimiter=separator, lineterminator="\n")
    quoted = csv.writer(
        text, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    for row in rows:
        cells, writer = [], plain
        for cell in row:
            if isinstance(cell, str):
                cell = escape_formula(cell)
                if not cell.isalpha() and needs_quotes(cell):
                    writer = quoted
            elif isinstance(cell, _FLOATS):
                cell = Decimal(f"{cell:.6g}")  # Rounded, yet a number, which csv leaves unquoted.
            cells.append(cell)
        writer.writerow(cells)
    with open_output(path) as file:
        file.write(text.getvalue().encode("utf-8", "surrogateescape"))
