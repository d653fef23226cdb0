"""An open input, whose start any number of formats can look at before one of them reads it."""

import codecs
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import chain
from typing import Any

from .._atomic import PathLike
from .._streams import DAMAGE, ZIP_MAGIC, format_suffix, is_utf8, unpack, wrong_encoding
from ._limits import MAX_LINE

_CHUNK_BYTES = 2**17  # This stays in cache, and the allocator reuses its pages.
_HEAD_LINES = 8  # enough for a title, a header and several rows
_HEAD_BYTES = 2 * MAX_LINE  # enough for a header and one row


class VectorFile(ExitStack):
    """A file that is open for reading, even if it is a pipe. Use it in a ``with`` statement.

    Parameters
    ----------
    path : str or path-like
    encoding : str, default="utf-8"

    Attributes
    ----------
    path : str or path-like
    suffix : str
        The lower-case suffix that names the format: ``.csv`` for ``a.CSV.gz``.
    raw : binary file
        The file as it is stored, for formats that seek in it.
    magic : bytes
        The first bytes of ``raw``.
    named_encoding : str
        The encoding that the caller named, which is also that of side files.
    encoding : str
        The encoding of the words in `head` and `chunks`, where UTF-16 has become UTF-8.
    """

    def __init__(self, path: PathLike, encoding: str = "utf-8") -> None:
        super().__init__()
        self.path, self.suffix = path, format_suffix(path)
        self.named_encoding = "utf-8" if is_utf8(encoding) else encoding
        self._recode = "0 \n".encode(self.named_encoding) != b"0 \n"  # UTF-16 and the like
        self.encoding = "utf-8" if self._recode else self.named_encoding
        self.raw = self.enter_context(open(path, "rb"))  # noqa: SIM115
        self.magic = self.raw.peek(io.DEFAULT_BUFFER_SIZE)

    @cached_property
    def zip_names(self) -> list[str]:
        """The names of the files inside, if this is a whole zip archive."""
        if not (self.magic.startswith(ZIP_MAGIC) and os.path.isfile(self.path)):
            return []
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.namelist()
        except (*DAMAGE, RuntimeError, ValueError):  # Reading `head` reports it.
            return []

    @cached_property
    def _stream(self) -> Any:
        stream = self.enter_context(unpack(self.path, self.raw))
        return codecs.EncodedFile(stream, "utf-8", self.named_encoding) if self._recode else stream

    def _read(self) -> bytes:
        try:
            return self._stream.read(_CHUNK_BYTES)
        except UnicodeError:
            raise wrong_encoding(self.path, self.named_encoding) from None

    @property
    def size(self) -> int | None:
        """The number of bytes in the contents, if that is known without reading them."""
        is_plain = self._stream is self.raw and os.path.isfile(self.path)
        return os.path.getsize(self.path) if is_plain else None

    @cached_property
    def head(self) -> bytes:
        """The start of the unpacked contents, less a byte-order mark: several lines, if text."""
        head = self._read().removeprefix(codecs.BOM_UTF8)
        while (
            head.count(b"\n") < _HEAD_LINES and len(head) <= _HEAD_BYTES and (more := self._read())
        ):
            head += more
        return head

    @property
    def head_is_all(self) -> bool:
        """Whether `head` is the whole of the contents."""
        return not self._after_head

    @cached_property
    def _after_head(self) -> bytes:
        return self._read() if self.head else b""

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        """Read the unpacked contents, once.

        Parameters
        ----------
        start : int, default=0
            How many bytes of `head` to leave out.

        Returns
        -------
        iterator of bytes
        """
        offsets = range(start, len(self.head), _CHUNK_BYTES)
        known = [self.head[offset : offset + _CHUNK_BYTES] for offset in offsets]
        return filter(None, chain(known, [self._after_head], iter(self._read, b"")))
