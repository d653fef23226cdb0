"""What every format of vector files does: it turns a file into blocks of rows, and back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._utils.types import Array
from .._atomic import PathLike
from .._streams import open_output
from ._file import VectorFile
from ._limits import MAX_WIDTH


class ReadOptions(NamedTuple):
    """What the caller asks of a reader. A format ignores what does not apply to it.

    Attributes
    ----------
    limit : int or None
        No later row is needed, so a fault in one should not be reported.
    dtype : numpy.dtype or None
        The type that the vectors will be converted to, or None if they keep the file's own.
    id_column : str, False or None
        The column of ids or words. False asks for none, and None for the evident one.
    vector_column : str or None
        The column or columns that hold the vector. None asks for the evident ones.
    keep_columns : bool
        Whether to fill `Block.table`.
    """

    limit: int | None = None
    dtype: np.dtype[Any] | None = None
    id_column: str | Literal[False] | None = None
    vector_column: str | None = None
    keep_columns: bool = False


class TableRows(NamedTuple):
    """Rows with all their columns, on their way from one table to another.

    Attributes
    ----------
    batch : pyarrow.RecordBatch
    vector : list of int
        The positions of the columns that hold the vector.
    has_ids : bool
        Whether some other column holds ids or words.
    """

    batch: Any
    vector: list[int]
    has_ids: bool


class Block(NamedTuple):
    """Some consecutive rows of a file.

    Attributes
    ----------
    words : list of str
        The word or id of each row. Empty if the file has none.
    vectors : ndarray of shape (n_rows, n_features)
    table : TableRows or None
        The same rows with all their columns, if `ReadOptions.keep_columns` asks for them.
    """

    words: list[str]
    vectors: Array
    table: TableRows | None = None


class Source(NamedTuple):
    """The contents of an open file.

    Attributes
    ----------
    blocks : iterable of Block
    n_rows : int or None
        How many rows the whole file holds, if it says so.
    preallocate : bool
        Whether ``n_rows`` is sure enough to set memory aside for so many.
    mapped : ndarray or None
        All the vectors as a memory map, if the format allows one.
    """

    blocks: Iterable[Block]
    n_rows: int | None = None
    preallocate: bool = False
    mapped: Array | None = None


class VectorFormat:
    """A format of vector files, which recognises, reads and writes them.

    The caller checks that vectors are finite, applies the row limit and converts the type, so a
    format need not.

    Attributes
    ----------
    name : str
        What messages call the format.
    suffixes : tuple of str
        The suffixes of outputs that get this format. Empty if it is only read.
    words : {"optional", "required", "never"}
        Whether the rows that it writes have words.
    compressible : bool
        Whether a further suffix such as ``.gz`` may follow.
    needs_row_count : bool
        Whether `write` must know the number of rows before the first.
    keeps_columns : bool
        Whether `write` can pass on the other columns in `Block.table`.
    max_width : int
        The widest rows that it writes.
    """

    name = "vector"
    suffixes: tuple[str, ...] = ()
    words: Literal["optional", "required", "never"] = "optional"
    compressible = True
    needs_row_count = False
    keeps_columns = False
    max_width = MAX_WIDTH

    def recognises(self, file: VectorFile) -> bool:
        """Tell whether a file has this format, without consuming it.

        Parameters
        ----------
        file : VectorFile

        Returns
        -------
        bool
        """
        raise NotImplementedError

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        """Start reading a file that `recognises` accepted.

        Parameters
        ----------
        file : VectorFile
            It stays open while the blocks are read.
        options : ReadOptions

        Returns
        -------
        Source
        """
        raise NotImplementedError

    def side_files(self, path: PathLike) -> list[Path]:
        """List the other files that are read and written with a file.

        Parameters
        ----------
        path : str or path-like

        Returns
        -------
        list of Path
        """
        return []

    def stored_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        """Choose the type in which numbers are written: by default float32, if that holds them.

        Parameters
        ----------
        dtype : numpy.dtype

        Returns
        -------
        numpy.dtype
        """
        return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)

    def encode(self, path: PathLike, block: Block) -> Any:
        """Prepare a block for `write`. This is called from several threads at once.

        Parameters
        ----------
        path : str or path-like
            The output, for messages.
        block : Block

        Returns
        -------
        object
            Bytes, unless the format has a `write` of its own.
        """
        raise NotImplementedError

    def header(self, first: Block, n_rows: int | None) -> bytes:
        """Make the bytes that come before the first block.

        Parameters
        ----------
        first : Block
        n_rows : int or None
            The number of rows in all. Never None if `needs_row_count`.

        Returns
        -------
        bytes
        """
        return b""

    def write(
        self, path: PathLike, first: Block, n_rows: int | None, encoded: Iterable[Any]
    ) -> None:
        """Write the file and its side files, so that a failure leaves the old ones whole.

        Parameters
        ----------
        path : str or path-like
        first : Block
            The first block, which shows the width, the type and whether there are words.
        n_rows : int or None
            As for `header`.
        encoded : iterable
            What `encode` gave for each block, the first included.
        """
        with open_output(path) as file:
            file.write(self.header(first, n_rows))
            for data in encoded:
                file.write(data)
