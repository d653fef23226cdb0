"""Find the separator, the header and the kinds of the columns in the first rows of a CSV file."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from ...exceptions import FileFormatError
from .._streams import refusal
from ._columns import ID_NAME, UNNAMED, Column, Kind, index_kind
from ._delimited_cells import join_rows, split_cells
from ._file import VectorFile
from ._limits import MAX_COLUMNS
from ._lines import Lines, first_lines
from ._numbers import INTEGER, NUMBER

# In the order in which they are tried. Each may stand in the cells between those before it.
_SEPARATORS = (b"\t", b";", b",", b"|", b" ")
_COORDINATES = (Kind.FLOAT, Kind.INTEGER, Kind.VECTOR)
_SAMPLE_ROWS = 50
_SURELY_A_HEADER = 10  # No row of data counts 0, 1, 2, ... through so many columns.
_LIST_START = 200  # bytes, which hold the first three numbers of any list
_MISSING = re.compile(rb"|na|n/a|#n/a|nan|null|none", re.IGNORECASE)
_TEXT_NAMES = (b"text", b"name", b"label")
_NOTE = re.compile(rb"#|sep=")  # a comment, or a spreadsheet's line that names the separator

# Lists as JSON, Python, NumPy and PostgreSQL print them differ only in these signs.
LIST_SIGNS = bytes.maketrans(b"[](){},\t\r\n", b" " * 10)


class Layout(NamedTuple):
    """How a file's rows are laid out. ``body`` holds the cells of the first of them."""

    separator: bytes
    columns: list[Column]
    lines_before_body: int
    body: list[list[bytes]]


def _is_bracketed(cell: bytes) -> bool:
    """Whether a cell is in the brackets of a list."""
    return cell[:1] + cell[-1:] in (b"[]", b"()", b"{}")


def _is_list(cell: bytes) -> bool:
    """Whether a cell starts as a list of numbers does. Without brackets, it needs a fraction."""
    start = cell[:_LIST_START].translate(LIST_SIGNS).split()[:3]
    if not start or NUMBER.fullmatch(cell) or not all(map(NUMBER.fullmatch, start)):
        return False
    return _is_bracketed(cell) or (len(start) > 1 and b"." in cell)


def _has_fractions(cells: Iterable[bytes]) -> bool:
    return any(NUMBER.fullmatch(cell) and not INTEGER.fullmatch(cell) for cell in cells)


def _kind(cells: Iterable[bytes], is_unnamed: bool) -> Kind:
    """The kind of most cells, so that one bad number does not turn its column into text."""
    present = [cell for cell in cells if not _MISSING.fullmatch(cell)]
    numbers = list(filter(NUMBER.fullmatch, present))
    if not present:
        return Kind.OTHER
    if 2 * len(numbers) >= len(present) and _has_fractions(numbers):
        return Kind.FLOAT
    if len(numbers) == len(present):
        if is_unnamed:
            return index_kind([Decimal(number.decode()) for number in numbers])
        return Kind.INTEGER
    return Kind.VECTOR if 2 * sum(map(_is_list, present)) >= len(present) else Kind.TEXT


def _plain_name(cell: bytes) -> bytes:
    """A header's cell. A spreadsheet may have formatted the name 0 as 0.0 or 0E+00."""
    return b"%.15g" % float(cell.replace(b",", b".")) if NUMBER.fullmatch(cell) else cell


def _is_numbered_header(cells: list[bytes], next_cells: list[bytes], separator: bytes) -> bool:
    """Whether a row is the header that pandas gives to columns without names: 0, 1, 2, ..."""
    numbers = list(filter(NUMBER.fullmatch, cells))
    if not cells[0] and len(numbers) > 2:
        numbers = list(map(_plain_name, numbers))
    start = 0 if numbers[:1] == [b"0"] else 1
    if len(numbers) < 2 or numbers != [b"%d" % (start + i) for i in range(len(numbers))]:
        return False
    names = [cell.lower() for cell in cells if cell and not NUMBER.fullmatch(cell)]
    is_labelled = all(
        name in _TEXT_NAMES or ID_NAME.fullmatch(name.decode("latin-1")) for name in names
    )
    if separator == b" " and not is_labelled:  # a word and its vector, in GloVe's format
        return False
    if len(numbers) >= _SURELY_A_HEADER:
        return True
    if start == 0:
        return is_labelled or (len(numbers) > 2 and _has_fractions(next_cells))
    return is_labelled and _has_fractions(next_cells)


def _find_header(rows: list[list[bytes]], n_columns: int, separator: bytes) -> int | None:
    """The index of the header: the first full row, if no row of data comes before it."""
    for index, (cells, next_cells) in enumerate(zip(rows, rows[1:], strict=False)):
        if _is_numbered_header(cells, next_cells, separator):
            return index
        if any(NUMBER.fullmatch(cell) or _is_list(cell) for cell in cells):
            break
        lacks_index_name = len(cells) == n_columns - 1 and len(cells) > 1  # as R writes it
        if len(cells) == n_columns or lacks_index_name:
            names = cells[1:] or cells  # The first may be blank in any header.
            n_named = sum(not _MISSING.fullmatch(name) for name in names)
            if 2 * n_named >= len(names) and not cells[0].startswith(b"sep="):
                return index
    return None


def _layout(file: VectorFile, lines: Lines, separator: bytes) -> Layout | None:
    """The layout if ``separator`` divides the cells, or None if it plainly does not."""
    sample: Lines = []
    with suppress(FileFormatError):  # The sample may end inside a quoted cell.
        for batch in join_rows(file.path, [lines], separator):
            sample += islice(batch, _SAMPLE_ROWS)
    rows = [split_cells(row, separator) for _, row in sample]
    if not rows:
        return None
    n_columns = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    if n_columns == 1 and separator != b",":
        return None
    if n_columns > MAX_COLUMNS and separator != b" ":
        raise refusal(file.path, f"{n_columns:,} columns are over the limit of {MAX_COLUMNS:,}.")
    header = _find_header(rows, n_columns, separator)
    if header is None:
        if separator == b" ":  # Without a header, that is GloVe's format.
            return None
        names = [str(position) for position in range(1, n_columns + 1)]
        start = 0
        while start < len(rows) - 1 and _NOTE.match(rows[start][0]) and not any(rows[start][1:]):
            start += 1
    else:
        names = [_plain_name(cell).decode(file.encoding, "replace") for cell in rows[header]]
        names, start = [""] * (n_columns - len(names)) + names, header + 1
    body = [row for row in rows[start:] if len(row) == n_columns]
    if not body or len(names) != n_columns:
        return None

    columns = []
    for position, (name, cells) in enumerate(zip(names, zip(*body, strict=True), strict=True)):
        is_unnamed = position == 0 if header is None else bool(UNNAMED.fullmatch(name))
        columns.append(Column(name, _kind(cells, is_unnamed), header is not None))
    all_whole = not any(c.kind in (Kind.FLOAT, Kind.VECTOR, Kind.TEXT) for c in columns)
    if header is None and columns[0].kind is Kind.INDEX and all_whole:
        columns[0] = columns[0]._replace(kind=Kind.INTEGER)  # one coordinate like the others
    return Layout(separator, columns, sample[start][0] - 1, body)


def _is_table(layout: Layout, is_named: bool) -> bool:
    """Whether a layout is not that of GloVe's format, whose words are never quoted.

    A header or a list in brackets settles it. Otherwise a word and numbers between tabs are
    GloVe's, and so is a line in which a comma only happens to stand before a number.
    """
    kinds = [column.kind for column in layout.columns]
    n_numeric = kinds.count(Kind.FLOAT) + kinds.count(Kind.INTEGER)
    if layout.columns[0].has_header:
        return is_named or len(kinds) > 1
    if any(map(_is_bracketed, layout.body[0][1:])):
        return True
    if layout.separator == b"\t":
        has_commas = any(b"," in cell for cell in layout.body[0][1:])
        has_counter = is_named and kinds[0] is Kind.COUNTER
        return has_commas or has_counter or Kind.TEXT in kinds[1:]
    return n_numeric > 1 or (is_named and len(kinds) > 1)


def find_layout(file: VectorFile, is_named: bool) -> Layout | None:
    """The layout of a table, or None for other text. ``is_named`` says that its name is one's."""
    lines = first_lines(file)
    for separator in _SEPARATORS:
        layout = _layout(file, lines, separator)
        if layout and any(column.kind in _COORDINATES for column in layout.columns):
            return layout if _is_table(layout, is_named) else None
    return None
