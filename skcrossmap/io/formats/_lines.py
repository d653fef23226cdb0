"""Cut a text file into batches of numbered lines, and parse the batches side by side."""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ..._utils.parallel import thread_imap
from .._atomic import PathLike
from .._streams import refusal
from ._contract import Block
from ._file import VectorFile
from ._limits import MAX_LINE, MAX_THREADS, keep_freed_pages

type Lines = list[tuple[int, bytes]]  # Each line, with its number in the file.

_CHUNKS_IN_A_BATCH = 8  # 1 MiB, which was read fastest of the sizes from 256 KiB to 8 MiB


class BadRow(Exception):
    """A row cannot be read. The message is the cause, and ``row`` its index if that is known."""

    def __init__(self, cause: str, row: int | None = None) -> None:
        super().__init__(cause)
        self.row = row


def has_cr_line_ends(file: VectorFile) -> bool:
    """Whether carriage returns alone end the lines, as Excel for Mac may write them."""
    return b"\n" not in file.head and b"\r" in file.head.rstrip()


def _check_length(path: PathLike, line: bytes, number: int) -> None:
    if len(line) > MAX_LINE:
        raise refusal(path, f"the line is longer than the limit of {MAX_LINE:,} bytes.", number)


def first_lines(file: VectorFile) -> Lines:
    """The whole lines at the start of the file, blank ones included, without consuming them."""
    head = file.head.replace(b"\r", b"\n") if has_cr_line_ends(file) else file.head
    lines = list(enumerate(io.BytesIO(head), 1))
    for number, line in lines:
        _check_length(file.path, line, number)
    return lines if file.head_is_all else lines[:-1]


def read_lines(file: VectorFile, after: int = 0, keep_blank: bool = False) -> Iterator[Lines]:
    """Batches of the lines whose numbers are above ``after``. The first batch is small."""
    chunks = file.chunks()
    if has_cr_line_ends(file):
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    number, unfinished = 1, b""
    batch: Lines = []
    for count, chunk in enumerate(chain(chunks, [b"\n"])):
        lines = io.BytesIO(chunk).readlines()
        lines[0] = unfinished + lines[0]
        _check_length(file.path, lines[0], number)
        unfinished = b"" if lines[-1].endswith(b"\n") else lines.pop()
        batch += [
            (n, line)
            for n, line in enumerate(lines, number)
            if n > after and (keep_blank or not line.isspace())
        ]
        number += len(lines)
        if batch and count % _CHUNKS_IN_A_BATCH == 0:
            yield batch
            batch = []
    if batch:
        yield batch


def _up_to(batches: Iterable[Lines], limit: int) -> Iterator[Lines]:
    for batch in batches:
        yield batch[:limit]
        limit -= len(batch)
        if limit <= 0:
            return


def parse_lines(
    path: PathLike,
    batches: Iterable[Lines],
    parse: Callable[[list[bytes]], Block],
    limit: int | None,
) -> Iterator[Block]:
    """Parse up to ``limit`` lines. Where ``parse`` raises `BadRow`, refuse the first bad line."""

    def parse_batch(batch: Lines) -> Block:
        try:
            return parse([line for _, line in batch])
        except BadRow as error:
            if len(batch) == 1:
                raise refusal(path, str(error), batch[0][0]) from None
            cause = str(error)
        half = len(batch) // 2  # One of the halves raises, and so on down to the line.
        parse_batch(batch[:half])
        parse_batch(batch[half:])
        raise refusal(path, cause, batch[0][0])

    keep_freed_pages()
    return thread_imap(parse_batch, _up_to(batches, limit) if limit else batches, MAX_THREADS)
