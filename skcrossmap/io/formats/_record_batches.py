"""Convert between blocks of vectors and Arrow's record batches, in which all tables are read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..._utils.text import counted
from ..._utils.types import Array
from .._atomic import PathLike
from .._streams import refusal
from ._columns import UNNAMED, Choice, Column, Kind, choose_columns, id_candidates, index_kind
from ._contract import Block, ReadOptions, TableRows
from ._limits import check_shape
from ._lines import BadRow
from ._words import require_unicode

# What the columns are called in a table that does not come from another.
ID_COLUMN, VECTOR_COLUMN = "id", "embedding"

INDEX_SAMPLE = 100  # So many values tell a row counter from an index of ids.


def _is_list(data_type: Any) -> bool:
    import pyarrow as pa

    return isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _kind(data_type: Any) -> Kind:
    from pyarrow import types

    data_type = getattr(data_type, "storage_type", data_type)  # such as a tensor's
    if types.is_dictionary(data_type):
        return Kind.TEXT if _kind(data_type.value_type) is Kind.TEXT else Kind.OTHER
    if _is_list(data_type):
        is_numeric = _kind(data_type.value_type) in (Kind.FLOAT, Kind.INTEGER)
        return Kind.VECTOR if is_numeric else Kind.OTHER
    if types.is_floating(data_type):
        return Kind.FLOAT
    if types.is_integer(data_type):
        return Kind.INTEGER
    is_text = types.is_string(data_type) or types.is_large_string(data_type)
    return Kind.TEXT if is_text or types.is_string_view(data_type) else Kind.OTHER


def choose_from_schema(
    path: PathLike, schema: Any, options: ReadOptions, first_values: Callable[[str], list[Any]]
) -> tuple[Choice, bool]:
    """The chosen columns, and whether any column may hold ids."""
    columns = []
    for field in schema:
        kind = _kind(field.type)
        if kind is Kind.INTEGER and UNNAMED.fullmatch(field.name):
            kind = index_kind(first_values(field.name))
        columns.append(Column(field.name, kind))
    unwanted = options.id_column is False
    if options.keep_columns and options.id_column is None:
        options = options._replace(id_column=False)  # All are kept, so no doubt need be settled.
    choice = choose_columns(path, columns, options)
    has_ids = choice.id is not None or bool(id_candidates(columns, choice.vector))
    return choice, has_ids and not unwanted


def _first_null(column: Any) -> int:
    return column.is_null().index(True).as_py()


def _to_numpy(numbers: Any) -> Array:
    return np.from_dlpack(numbers)  # Unlike to_numpy, this does not import pandas.


def vectors_of(columns: list[Any], names: list[str], width: int | None) -> Array:
    """The rows of one list column, which must be ``width`` long, or of columns of numbers."""
    for column, name in zip(columns, names, strict=True):
        if column.null_count:
            raise BadRow(f"{name!r} is missing. Fill in or delete the row.", _first_null(column))
    lists = getattr(columns[0], "storage", columns[0])
    if not _is_list(lists.type):
        return np.array([_to_numpy(column) for column in columns]).T
    lengths = _to_numpy(lists.value_lengths())
    width = width or int(lengths[0])
    if (odd := np.flatnonzero((lengths != width) | (lengths == 0))).size:
        found = counted(int(lengths[odd[0]]), "number")
        expected = f", not {width} as in the first row" if width else ""
        raise BadRow(f"{names[0]!r} holds {found}{expected}. Mend or delete the row.", int(odd[0]))
    numbers = lists.flatten()
    if numbers.null_count:
        cause = f"a number in {names[0]!r} is missing. Mend or delete the row."
        raise BadRow(cause, _first_null(numbers) // width)
    return _to_numpy(numbers).reshape(-1, width)


def words_of(column: Any, name: str, encoding: str = "utf-8") -> list[str]:
    """The values of a column as strings."""
    try:
        values = column.to_pylist()
    except UnicodeError:
        raise BadRow(f"{name!r} or a later one is not valid UTF-8. Save the file again.") from None
    types = set(map(type, values))
    if type(None) in types:
        cause = f"{name!r} is missing. Fill in or delete the row, or choose another id_column=."
        raise BadRow(cause, values.index(None))
    if types == {str}:
        return values
    return [
        value.decode(encoding, "surrogateescape") if isinstance(value, bytes) else str(value)
        for value in values
    ]


@contextmanager
def refusing_damage(path: PathLike, format_name: str) -> Iterator[None]:
    """Turn pyarrow's complaints about a file into our error."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        detail = str(error).strip().partition("\n")[0].rstrip(".")
        cause = (
            f"the {format_name} file is truncated or damaged ({detail}). Fetch or save it again."
        )
        raise refusal(path, cause) from None


def blocks_of(
    path: PathLike, batches: Iterable[Any], choice: Choice, has_ids: bool, options: ReadOptions
) -> Iterator[Block]:
    """A block for each record batch. ``choice`` refers to the columns of the batches."""
    count, width = 0, None
    for batch in filter(len, batches):
        if options.limit:
            batch = batch.slice(0, options.limit - count)
        names, columns = batch.schema.names, batch.columns
        try:
            vectors = vectors_of(
                [columns[i] for i in choice.vector], [names[i] for i in choice.vector], width
            )
            words = [] if choice.id is None else words_of(columns[choice.id], names[choice.id])
        except BadRow as error:
            raise refusal(path, f"in row {count + (error.row or 0) + 1}, {error}") from None
        count, width = count + len(batch), vectors.shape[1]
        check_shape(path, None, width)
        table = TableRows(batch, choice.vector, has_ids) if options.keep_columns else None
        yield Block(words, vectors, table)
        if count == options.limit:
            return


def _list_column(vectors: Array, like: Any = None) -> Any:
    """The vectors as a list column, of the same sort as the type ``like`` if that is a list."""
    import pyarrow as pa

    column = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
    if isinstance(like, pa.ListType):
        return column.cast(pa.list_(column.type.value_type))
    if isinstance(like, pa.LargeListType):
        return column.cast(pa.large_list(column.type.value_type))
    return column


def batch_of(path: PathLike, block: Block, format_name: str) -> Any:
    """A block as a record batch: its old table with new vectors, or else its words and vectors."""
    import pyarrow as pa

    if block.table is None:
        require_unicode(path, block.words, format_name)
        ids = {ID_COLUMN: pa.array(block.words, pa.string())} if block.words else {}
        return pa.record_batch({**ids, VECTOR_COLUMN: _list_column(block.vectors)})

    old, positions, _ = block.table
    fields, columns = list(old.schema), list(old.columns)
    first = fields[positions[0]]
    if _kind(first.type) is Kind.VECTOR:
        new = {positions[0]: _list_column(block.vectors, first.type)}
    elif len(positions) == block.vectors.shape[1]:
        new = dict(zip(positions, map(pa.array, block.vectors.T.copy()), strict=True))
    else:  # The old names do not fit the new width, so one list column takes their place.
        name = VECTOR_COLUMN
        while name in old.schema.names:
            name += "_"
        fields[positions[0]] = first.with_name(name)
        new = {positions[0]: _list_column(block.vectors)}
    for position, column in new.items():
        fields[position], columns[position] = fields[position].with_type(column.type), column
    dropped = set(positions) - set(new)
    kept = [i for i in range(len(fields)) if i not in dropped]
    schema = pa.schema([fields[i] for i in kept], old.schema.metadata)
    if not schema.equals(old.schema):  # Hugging Face's notes would state the old width and type.
        notes = {
            key: value for key, value in (schema.metadata or {}).items() if key != b"huggingface"
        }
        schema = schema.with_metadata(notes)
    return pa.RecordBatch.from_arrays([columns[i] for i in kept], schema=schema)
