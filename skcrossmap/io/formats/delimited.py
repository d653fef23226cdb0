"""CSV and TSV tables, with the vector in one column of lists or spread over many columns."""

import re
from typing import Any, NamedTuple

import numpy as np

from ..._utils.text import counted
from ..._utils.types import Array
from .._atomic import PathLike
from .._spreadsheets import escape_formula, unescape_formula
from .._streams import refusal
from ._columns import Choice, Kind, choose_columns
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._delimited_cells import join_rows, quote, split_cells
from ._delimited_layout import LIST_SIGNS, Layout, find_layout
from ._file import VectorFile
from ._limits import check_shape
from ._lines import BadRow, first_lines, parse_lines, read_lines
from ._numbers import (
    cast,
    first_not_finite,
    format_numbers,
    number_fault,
    parse_numbers,
    parsed_type,
    text_dtype,
)
from ._record_batches import ID_COLUMN, vectors_of, words_of
from ._words import encode_words
from .word2vec_text import HEADER, count_numbers

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_UNFIT = re.compile(rb"\A | \Z|[\0\r]")  # Spaces around a cell are padding.
_NEEDS_QUOTES = re.compile(rb'[\s",;|]')


class _Rows(NamedTuple):
    """How to parse the rows of one file."""

    layout: Layout
    choice: Choice
    width: int
    dtype: np.dtype[Any]
    encoding: str
    decimal_point: str

    @property
    def has_lists(self) -> bool:
        return self.layout.columns[self.choice.vector[0]].kind is Kind.VECTOR

    def parse(self, rows: list[bytes]) -> Block:
        batch = self._read_cells(rows)
        vectors = None if batch is None else self._vectors(batch)
        if vectors is None:
            raise BadRow(self._fault(rows[0]) if len(rows) == 1 else "a row cannot be read.")
        if self.choice.id is None:
            return Block([], vectors)
        cells = words_of(batch.columns[-1], self.layout.columns[self.choice.id].name, self.encoding)
        return Block([unescape_formula(cell.strip(" ")) for cell in cells], vectors)

    def _read_cells(self, rows: list[bytes]) -> Any:
        """A record batch of the vector's columns and then the ids, or None if a row is bad."""
        import pyarrow as pa
        from pyarrow import csv

        names = list(map(str, range(len(self.layout.columns))))
        vector_type = pa.binary() if self.has_lists else parsed_type(self.dtype)
        types = {names[position]: vector_type for position in self.choice.vector}
        if self.choice.id is not None:
            types[names[self.choice.id]] = pa.binary()
        text = b"".join([b"\n", *rows])  # Without the newline, pyarrow would drop a leading U+FEFF.
        try:
            table = csv.read_csv(
                pa.BufferReader(text),
                csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
                csv.ParseOptions(delimiter=self.layout.separator.decode(), newlines_in_values=True),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[],
                    decimal_point=self.decimal_point,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return table.combine_chunks().to_batches()[0] if len(table) == len(rows) else None

    def _vectors(self, batch: Any) -> Array | None:
        if self.has_lists:
            lists = [cell.translate(LIST_SIGNS) for cell in batch[0].to_pylist()]
            return parse_numbers(lists, self.width, self.dtype)
        columns, names = batch.columns[: self.width], batch.schema.names[: self.width]
        vectors = cast(vectors_of(columns, names, self.width), self.dtype)
        return vectors if first_not_finite(vectors) is None else None

    def _fault(self, row: bytes) -> str:
        """Why a row cannot be parsed."""
        cells, columns = split_cells(row, self.layout.separator), self.layout.columns
        if len(cells) != len(columns):
            return (
                f"the row has {counted(len(cells), 'cell')}, not {len(columns)} like the others. "
                "Mend or delete it, and put quotes around a cell that holds the separator."
            )
        for position in self.choice.vector:
            cell, column = cells[position], f"the column {columns[position].name!r}"
            if not cell:
                return f"{column} is empty. Fill in or delete the row."
            if self.has_lists and b"..." in cell:
                return f"{column} was shortened to '...' when it was saved. Save lists, not arrays."
            if self.decimal_point == "," and b"." in cell:
                return f"{column} has a decimal point, but other numbers have a decimal comma."
            if self.has_lists:
                numbers = cell.translate(LIST_SIGNS).split()
            else:
                numbers = [cell.replace(self.decimal_point.encode(), b".")]
            if cause := number_fault(numbers, self.dtype):
                return f"{column} holds {cause}"
            if self.has_lists and len(numbers) != self.width:
                found = counted(len(numbers), "number")
                return f"{column} holds {found}, not {self.width} as in the first row."
        return "the row's quotes or line ends are out of place. Mend or delete it."


class Delimited(VectorFormat):
    """A table in text. Any separator is read, and ``separator`` is written."""

    def __init__(self, name: str, suffix: str, separator: bytes) -> None:
        self.name, self.suffixes, self.separator = name, (suffix,), separator

    def recognises(self, file: VectorFile) -> bool:
        if HEADER.match(file.head):
            return False
        is_named = file.suffix in _TABLE_SUFFIXES
        if find_layout(file, is_named):
            return True
        # With no numbers between spaces either, the file is best refused as a table.
        return is_named and not any(count_numbers(line) for _, line in first_lines(file))

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        layout = find_layout(file, file.suffix in _TABLE_SUFFIXES)
        if layout is None:
            found = "no column holds numbers or lists of numbers"
            raise refusal(file.path, f"{found if file.head.strip() else 'the file is empty'}.")
        choice = choose_columns(file.path, layout.columns, options)
        width, first = len(choice.vector), choice.vector[0]
        decimal_point = "."
        if layout.columns[first].kind is Kind.VECTOR:
            lengths = (len(row[first].translate(LIST_SIGNS).split()) for row in layout.body)
            width = next(filter(None, lengths))
        elif any(b"," in row[position] for row in layout.body for position in choice.vector):
            decimal_point = ","
        check_shape(file.path, None, width)
        rows = _Rows(layout, choice, width, text_dtype(options.dtype), file.encoding, decimal_point)
        lines = read_lines(file, after=layout.lines_before_body, keep_blank=True)
        batches = join_rows(file.path, lines, layout.separator)
        return Source(parse_lines(file.path, batches, rows.parse, options.limit))

    def header(self, first: Block, n_rows: int | None) -> bytes:
        names = [b"dim_%d" % position for position in range(first.vectors.shape[1])]
        if first.words:
            names.insert(0, ID_COLUMN.encode())
        return self.separator.join(names) + b"\n"

    def encode(self, path: PathLike, block: Block) -> bytes:
        rows: list[Any] = format_numbers(block.vectors, self.separator)
        if block.words:
            words = encode_words(path, list(map(escape_formula, block.words)), self.name, _UNFIT)
            cells = [quote(word) if _NEEDS_QUOTES.search(word) else word for word in words]
            rows = list(map(self.separator.join, zip(cells, rows, strict=True)))
        return b"\n".join([*rows, b""])
