"""The quoting of CSV: where a row ends, and where its cells do.

pyarrow parses the rows in bulk. This module finds their ends, so that batches of whole rows can be
parsed side by side and an error can name its line.
"""

import re
from collections.abc import Iterable, Iterator

from .._atomic import PathLike
from .._streams import refusal
from ._limits import MAX_LINE
from ._lines import Lines


def quote(cell: bytes) -> bytes:
    """A cell in quotes, so that it may hold anything."""
    return b'"%s"' % cell.replace(b'"', b'""')


def split_cells(row: bytes, separator: bytes) -> list[bytes]:
    """The cells of a row, without their quotes. Unlike `csv`, this takes cells of any length."""
    row = row.rstrip(b"\r\n")
    if b'"' not in row:
        return [cell.strip() for cell in row.split(separator)]
    cell = rb'%s(?:"((?:[^"]++|"")*+)")?([^%s]*)' % ((re.escape(separator),) * 2)
    cells = re.findall(cell, separator + row)
    return [(quoted.replace(b'""', b'"') + plain).strip() for quoted, plain in cells]


def join_rows(path: PathLike, batches: Iterable[Lines], separator: bytes) -> Iterator[Lines]:
    """Join the lines that a quoted cell runs over, and leave out the rows that are empty."""
    sign = re.escape(separator)
    opens_a_cell = re.compile(rb'(?:^|%s)"(?:[^"]++|"")*+\Z' % sign).search
    ends_in_numbers = re.compile(rb"(%s[-+.\deE]++){2}\s*\Z" % sign).search
    has_content = re.compile(rb'[^\s"%s]|"""' % sign).search
    unfinished, first_line = bytearray(), 0
    for batch in batches:
        rows: Lines = []
        for number, line in batch:
            has_odd_quotes = b'"' in line and line.count(b'"') % 2 == 1
            if unfinished:
                unfinished += line
                if has_odd_quotes:
                    rows.append((first_line, bytes(unfinished)))
                    unfinished.clear()
                elif len(unfinished) > MAX_LINE:
                    cause = f"a quote opens here and does not close within {MAX_LINE:,} bytes."
                    raise refusal(path, cause, first_line)
            elif not (has_odd_quotes and opens_a_cell(line)):
                if has_content(line):
                    rows.append((number, line))
            elif ends_in_numbers(line):  # The row is whole, so the quote is part of its word.
                cells = line.rstrip(b"\r\n").split(separator)
                rows.append((number, separator.join(map(quote, cells)) + b"\n"))
            else:
                unfinished, first_line = bytearray(line), number
        if rows:
            yield rows
    if unfinished:
        raise refusal(path, "a quote opens here and never closes. Is the file cut?", first_line)
