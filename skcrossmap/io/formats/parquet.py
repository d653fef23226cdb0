"""Apache Parquet tables."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ..._utils.parallel import thread_imap
from .._atomic import PathLike, atomic_write
from .._streams import refusal
from ._columns import Choice
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import MAX_THREADS, MAX_WIDTH, block_rows, check_shape
from ._record_batches import INDEX_SAMPLE, batch_of, blocks_of, choose_from_schema, refusing_damage

_MAGIC = b"PAR1\x15"  # The last byte opens the first page, and tells the file from a word "PAR1".
_READ_BUFFER = 2**20  # Without a buffer, pyarrow reads a row group's whole column at once.
_ROW_GROUP_BYTES = 2**24  # Larger groups take more memory to write, and gain nothing on floats.
# Row groups of up to so many numbers are decoded whole, side by side; larger ones block by block.
_WHOLE_GROUP_NUMBERS = 2**24
# A call into pyarrow has a cost for each column, which so many rows make small.
_FEWEST_SPREAD_ROWS = 8192
_MOST_SPREAD_NUMBERS = 2**22


def _open(path: PathLike, metadata: Any = None) -> Any:
    from pyarrow import OSFile, parquet

    source = OSFile(str(path))
    return parquet.ParquetFile(
        source, metadata=metadata, pre_buffer=False, buffer_size=_READ_BUFFER
    )


def _declared_width(path: PathLike, table: Any, names: list[str]) -> int:
    """The width of the vectors, from the footer's count of values, before any is decoded."""
    metadata = table.metadata
    paths = [metadata.schema.column(i).path for i in range(metadata.num_columns)]
    leaves = [i for i, leaf in enumerate(paths) if leaf.startswith(f"{names[0]}.")]
    if len(names) > 1 or not leaves:
        return len(names)
    width = 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        n_values, n_rows = group.column(leaves[0]).num_values, max(group.num_rows, 1)
        # Rows of unequal length could hide a huge one, so many of them are not decoded to find it.
        if n_values % n_rows and n_values > _WHOLE_GROUP_NUMBERS and n_values < n_rows * MAX_WIDTH:
            cause = f"the lists in {names[0]!r} differ in length, or some are missing."
            raise refusal(path, f"{cause} Mend or delete those rows.")
        width = max(width, n_values // n_rows)
    return width


def _batches(
    path: PathLike, table: Any, names: list[str] | None, width: int, step: int, in_turn: bool
) -> Iterator[Any]:
    """The record batches of the columns ``names``, or of all if that is None."""
    metadata = table.metadata
    groups = range(metadata.num_row_groups)

    def read_group(group: int) -> list[Any]:
        with _open(path, metadata) as own:  # A reader serves one thread.
            return list(own.iter_batches(step, [group], names, use_threads=False))

    tallest = max(metadata.row_group(group).num_rows for group in groups)
    with refusing_damage(path, "Parquet"):
        if in_turn or tallest * width > _WHOLE_GROUP_NUMBERS:
            for group in groups:
                yield from table.iter_batches(step, [group], names, use_threads=False)
        else:
            yield from chain.from_iterable(thread_imap(read_group, groups, MAX_THREADS))


class Parquet(VectorFormat):
    """A table that is read and written a few rows at a time, whatever its row groups."""

    name = "Parquet"
    suffixes = (".parquet", ".pq")
    compressible = False
    keeps_columns = True

    def recognises(self, file: VectorFile) -> bool:
        is_named = file.suffix in self.suffixes and file.magic.startswith(b"PAR1")
        return file.raw.seekable() and (is_named or file.magic.startswith(_MAGIC))

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        def first_values(name: str) -> list[Any]:
            return next(table.iter_batches(INDEX_SAMPLE, columns=[name]))[0].to_pylist()

        with refusing_damage(file.path, self.name):
            table = file.enter_context(_open(file.path))
            schema, n_rows = table.schema_arrow, table.metadata.num_rows
            check_shape(file.path, n_rows, 1)
            choice, has_ids = choose_from_schema(file.path, schema, options, first_values)
            all_names = schema.names
            width = _declared_width(file.path, table, [all_names[i] for i in choice.vector])
        check_shape(file.path, n_rows, width)

        step = block_rows(width)
        if len(choice.vector) > 1:
            step = max(step, min(_FEWEST_SPREAD_ROWS, _MOST_SPREAD_NUMBERS // width))
        names = None
        if not options.keep_columns:  # Read the vector's columns, and then that of the ids.
            names = [all_names[i] for i in [*choice.vector, choice.id] if i is not None]
            n_vector = len(choice.vector)
            choice = Choice(list(range(n_vector)), None if choice.id is None else n_vector)
        in_turn = options.keep_columns or options.limit is not None
        batches = _batches(file.path, table, names, width, step, in_turn)
        blocks = blocks_of(file.path, batches, choice, has_ids, options)
        return Source(blocks, n_rows, preallocate=True)

    def encode(self, path: PathLike, block: Block) -> Any:
        return batch_of(path, block, self.name)

    def write(
        self, path: PathLike, first: Block, n_rows: int | None, encoded: Iterable[Any]
    ) -> None:
        from pyarrow import Table, parquet, types

        schema = self.encode(path, first).schema
        # On coordinates, dictionaries and statistics only take time. A list's name selects neither.
        plain = [field.name for field in schema if not types.is_floating(field.type)]
        settings = {"use_dictionary": plain, "write_statistics": plain}
        with (
            atomic_write(path) as file,
            parquet.ParquetWriter(file, schema, **settings) as writer,
        ):
            group, size = [], 0
            for batch in encoded:
                group.append(batch)
                size += batch.get_total_buffer_size()
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(Table.from_batches(group))
