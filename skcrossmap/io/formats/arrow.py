"""Apache Arrow tables: the file format, also called Feather, and the stream format.

Hugging Face's ``datasets`` keeps its tables in the stream format.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .._atomic import PathLike, atomic_write
from .._streams import refusal
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import block_rows, check_shape
from ._record_batches import INDEX_SAMPLE, batch_of, blocks_of, choose_from_schema, refusing_damage

_FILE_MAGIC = b"ARROW1\0\0"
_STREAM_MAGIC = b"\xff\xff\xff\xff"


def _stored_batches(file: VectorFile, columns: list[int] | None = None) -> Iterable[Any]:
    """The record batches as they are stored, with only the given columns."""
    import pyarrow as pa

    source = pa.memory_map(os.fspath(file.path))
    options = pa.ipc.IpcReadOptions(included_fields=columns)
    if not file.magic.startswith(_FILE_MAGIC):
        return pa.ipc.open_stream(source, options=options)
    reader = pa.ipc.open_file(source, options=options)
    return map(reader.get_batch, range(reader.num_record_batches))


def _batches(file: VectorFile) -> Iterator[Any]:
    """The record batches that have rows, cut to the size of a block."""
    with refusing_damage(file.path, "Arrow"):
        for batch in filter(len, _stored_batches(file)):
            batch.validate(full=True)  # The reader itself trusts the file's offsets.
            numbers_in_a_row = batch.get_total_buffer_size() // len(batch) // 4  # as float32
            step = block_rows(numbers_in_a_row // batch.num_columns)
            for start in range(0, len(batch), step):
                yield batch.slice(start, step)


class Arrow(VectorFormat):
    """A table that is memory-mapped. It is written in the file format."""

    name = "Arrow"
    suffixes = (".arrow", ".feather")
    compressible = False
    keeps_columns = True

    def recognises(self, file: VectorFile) -> bool:
        return file.raw.seekable() and file.magic.startswith((_FILE_MAGIC, _STREAM_MAGIC))

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        batches = _batches(file)
        first = next(batches, None)
        if first is None:
            raise refusal(file.path, "the file holds no vectors.")
        with refusing_damage(file.path, self.name):
            choice, has_ids = choose_from_schema(
                file.path,
                first.schema,
                options,
                lambda name: first[name][:INDEX_SAMPLE].to_pylist(),
            )
            n_rows = None
            if options.limit is None:  # No header holds the count, but one column is quickly read.
                n_rows = sum(map(len, _stored_batches(file, [choice.id or 0])))
        check_shape(file.path, n_rows, 1)
        blocks = blocks_of(file.path, chain([first], batches), choice, has_ids, options)
        return Source(blocks, n_rows, preallocate=True)

    def encode(self, path: PathLike, block: Block) -> Any:
        from pyarrow import types

        # An Arrow file allows one dictionary for a column, and each batch may bring another.
        batch = batch_of(path, block, self.name)
        for position, field in enumerate(batch.schema):
            if types.is_dictionary(field.type):
                batch = batch.set_column(position, field.name, batch[position].dictionary_decode())
        return batch

    def write(
        self, path: PathLike, first: Block, n_rows: int | None, encoded: Iterable[Any]
    ) -> None:
        from pyarrow import ipc

        schema = self.encode(path, first).schema
        with atomic_write(path) as file, ipc.new_file(file, schema) as writer:
            for batch in encoded:
                writer.write_batch(batch)
