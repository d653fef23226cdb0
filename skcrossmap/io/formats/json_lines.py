"""JSON Lines: on each line an object, whose fields are the columns, or a bare list of numbers."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import orjson

from .._atomic import PathLike
from .._streams import refusal
from ._columns import UNNAMED, Column, Kind, choose_columns, index_kind
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import check_shape
from ._lines import BadRow, first_lines, parse_lines, read_lines
from ._numbers import cast, first_not_finite, format_numbers, parsed_type, text_dtype
from ._record_batches import ID_COLUMN, VECTOR_COLUMN, vectors_of, words_of
from ._words import require_unicode
from .word2vec_text import HEADER

# The start of an object, or of a list of objects, lists or numbers.
_START = re.compile(rb'\s*(\{\s*"[^"\n]*"\s*:|\[\s*(\{\s*"|\[\s*-?\d|-?\d[-+.\deE]*\s*,))')
_SAMPLE_ROWS = 20  # The columns are judged from so many rows.
_NOT_JSON_LINES = (
    "this is not JSON Lines, which has one whole JSON object on each line. Mend the line or, "
    "for one JSON document, use pandas.read_json(path).to_parquet(...)."
)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_number, value))


def _kind(name: str, values: list[Any]) -> Kind:
    values = [value for value in values if value is not None]
    if any(map(_is_vector, values)):
        return Kind.VECTOR
    if any(isinstance(value, float) for value in values):
        return Kind.FLOAT
    if any(isinstance(value, str) for value in values):
        return Kind.TEXT
    if values and all(map(_is_number, values)):
        return index_kind(values) if UNNAMED.fullmatch(name) else Kind.INTEGER
    return Kind.OTHER


def _as_object(line: bytes) -> bytes:
    """Give a bare list the name that it would have in an object."""
    if line.lstrip().startswith(b"["):
        return b'{"%s":%s}\n' % (VECTOR_COLUMN.encode(), line.strip())
    return line


def _sample(file: VectorFile, limit: int | None) -> list[dict[str, Any]]:
    lines = [(number, line) for number, line in first_lines(file) if line.strip()]
    records = []
    for number, line in lines[: min(_SAMPLE_ROWS, limit or _SAMPLE_ROWS)]:
        try:
            record = json.loads(line.decode(errors="replace"))
        except ValueError, RecursionError:
            raise refusal(file.path, _NOT_JSON_LINES, number) from None
        if not isinstance(record, dict) and not _is_vector(record):
            raise refusal(file.path, _NOT_JSON_LINES, number)
        records.append(record if isinstance(record, dict) else {VECTOR_COLUMN: record})
    if not records:
        raise refusal(file.path, _NOT_JSON_LINES if file.head.strip() else "the file is empty.", 1)
    return records


class _Rows(NamedTuple):
    """How to parse the rows of one file."""

    schema: Any
    vector_names: list[str]
    id_name: str | None
    width: int
    dtype: np.dtype[Any]

    def parse(self, lines: list[bytes]) -> Block:
        import pyarrow as pa
        from pyarrow import json as arrow_json

        text = b"".join(map(_as_object, lines))
        try:
            table = arrow_json.read_json(
                pa.BufferReader(text),
                arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                arrow_json.ParseOptions(self.schema, unexpected_field_behavior="ignore"),
            )
        except pa.ArrowInvalid as error:
            detail = re.sub(r"^JSON parse error: |\.? in row \d+$", "", str(error))
            raise BadRow(f"the line is not JSON like the first ({detail}). Mend it.") from None
        if len(table) != len(lines):
            raise BadRow(_NOT_JSON_LINES)
        batch = table.combine_chunks().to_batches()[0]
        columns = [batch[name] for name in self.vector_names]
        vectors = cast(vectors_of(columns, self.vector_names, self.width), self.dtype)
        if first_not_finite(vectors) is not None:
            raise BadRow(f"the row holds NaN or infinity as {self.dtype}. Mend or delete it.")
        words = [] if self.id_name is None else words_of(batch[self.id_name], self.id_name)
        return Block(words, vectors)


class JsonLines(VectorFormat):
    """A table with one JSON object for each row."""

    name = "JSON Lines"
    suffixes = (".jsonl", ".ndjson")

    def recognises(self, file: VectorFile) -> bool:
        is_named = file.suffix in self.suffixes and not HEADER.match(file.head)
        return is_named or bool(_START.match(file.head))

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        import pyarrow as pa

        records, dtype = _sample(file, options.limit), text_dtype(options.dtype)
        names = list(dict.fromkeys(name for record in records for name in record))
        values = [[record.get(name) for record in records] for name in names]
        columns = list(map(Column, names, map(_kind, names, values, strict=True), strict=True))
        choice = choose_columns(file.path, columns, options)

        vector_names = [names[i] for i in choice.vector]
        if columns[choice.vector[0]].kind is Kind.VECTOR:
            types = {vector_names[0]: pa.list_(parsed_type(dtype))}
            width = next(
                len(value) for value in values[choice.vector[0]] if value and _is_vector(value)
            )
        else:
            types = dict.fromkeys(vector_names, parsed_type(dtype))
            width = len(vector_names)
        check_shape(file.path, None, width)
        id_name = None
        if choice.id is not None:
            id_name, id_kind = names[choice.id], columns[choice.id].kind
            types[id_name] = pa.binary() if id_kind is Kind.TEXT else pa.int64()
        rows = _Rows(pa.schema(types), vector_names, id_name, width, dtype)
        return Source(parse_lines(file.path, read_lines(file), rows.parse, options.limit))

    def encode(self, path: PathLike, block: Block) -> bytes:
        require_unicode(path, block.words, self.name)
        id_key, vector_key = orjson.dumps(ID_COLUMN), orjson.dumps(VECTOR_COLUMN)
        fields = [b"%s:[%s]" % (vector_key, row) for row in format_numbers(block.vectors, b",")]
        if block.words:
            pairs = zip(map(orjson.dumps, block.words), fields, strict=True)
            fields = [b"%s:%s,%s" % (id_key, word, vector) for word, vector in pairs]
        return b"".join([b"{%s}\n" % row for row in fields])
