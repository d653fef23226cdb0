"""Tell the formats of vector files apart, and open them."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import numpy as np

from .._utils.progress import progress
from ._atomic import PathLike
from ._binary import read_binary
from ._blocks import MAX_ROWS, MAX_WIDTH, Source, truncated
from ._npy import MAGIC, check_word_count, is_npy, map_array, read_npy, read_words, words_beside
from ._streams import format_suffix, is_utf8, open_input, refusal, refuse_web_page, wrong_encoding
from ._text import NUMBER, count_numbers, fault, read_text, split_lines

_CHUNK_BYTES = 2**17  # stays in cache, and the allocator reuses its pages
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
_FOREIGN: dict[bytes | tuple[bytes, ...], str] = {
    (793712314).to_bytes(4, "little"): "this is a fastText model, not a file of vectors. Use the "
    ".vec file published with it, or convert it: Embeddings.from_gensim("
    "gensim.models.fasttext.load_facebook_vectors(path)).",
    (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"): "this is a pickle, such as a gensim model, and "
    "loading one runs code. If you trust it, open it with gensim and use Embeddings.from_gensim.",
    MAGIC: "a .npy file is memory-mapped, so it must be unpacked and have the suffix .npy.",
}


def _chunks(path: PathLike, stream: Any, size: int | None) -> Iterator[bytes]:
    with progress(desc=f"Reading {path}", total=size, unit="B", unit_scale=True) as bar:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk
            bar.update(len(chunk))


def _is_binary(path: PathLike, body: bytes, width: int) -> bool:
    """Whether what follows a header is binary. Where the bytes could be either, the name rules."""
    named = format_suffix(path) == ".bin"
    line = body.lstrip(b"\r\n").partition(b"\n")[0].replace(b"\t", b" ")
    if count_numbers(line) >= width:
        return named and width < 3  # So few bytes can spell numbers by chance.
    numbers = line.partition(b" ")[2]
    not_text = numbers.decode(errors="ignore").encode() != numbers
    return named or not_text or re.search(rb"[\0-\10\16-\37]", body[: 4 * width + 256]) is not None


def _check_shape(path: PathLike, rows: int | None, width: int) -> None:
    if rows == 0 or width == 0:
        raise refusal(path, "the header says that the file holds no vectors.", 1)
    if rows and rows > MAX_ROWS:
        cause = f"the header claims {rows:,} rows, over the limit of {MAX_ROWS:,}. Correct it."
        raise refusal(path, cause, 1)
    if width > MAX_WIDTH:
        raise refusal(path, f"{width:,} dimensions are over the limit of {MAX_WIDTH:,}.", 1)


def _width_without_header(
    path: PathLike, batch: list[tuple[int, bytes]], dtype: np.dtype[Any]
) -> int:
    number, line = batch[0]
    if b"\0" in line:
        raise refusal(
            path, "the first line holds NUL bytes: this is neither text nor word2vec binary."
        )
    if not (width := count_numbers(line)):
        cause = "it holds no space or tab. Delete it, or separate its fields with spaces."
        if len(line.split()) > 1:
            cause = fault(line, 1, dtype)
        raise refusal(path, f"this is neither a header nor a word with its vector: {cause}", number)
    # A bad number would pass for the end of a word with spaces, and a good row get the blame.
    full = len(line.split()) - 1
    if full > width and any(count_numbers(other) == full for _, other in batch[1:100]):
        raise refusal(path, fault(line, full, dtype), number)
    firsts = [line.split(None, 1)[0] for _, line in batch[:100]]
    if len(firsts) > 1 and all(b"." in first and NUMBER.fullmatch(first) for first in firsts):
        cause = "the rows start with numbers, not words. Save bare vectors with numpy.save."
        raise refusal(path, cause, number)
    return width


def _open_stream(
    path: PathLike,
    chunks: Iterator[bytes],
    size: int | None,
    limit: int | None,
    encoding: str,
    dtype: np.dtype[Any],
) -> Source:
    head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    refuse_web_page(path, head)
    for magic, cause in _FOREIGN.items():
        if head.startswith(magic):
            raise refusal(path, cause)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise wrong_encoding(path, encoding, 1)
    if old_mac := b"\r" in head.rstrip() and b"\n" not in head:  # CR ends the lines
        head, chunks = head.replace(b"\r", b"\n"), (c.replace(b"\r", b"\n") for c in chunks)

    if not (header := _HEADER.match(head)):
        batches = split_lines(path, chain([head], chunks))
        if not (first := next(batches, None)):
            raise refusal(path, "the file is empty.")
        width = _width_without_header(path, first, dtype)
        _check_shape(path, None, width)
        blocks = read_text(path, chain([first], batches), None, width, limit, encoding, dtype)
        return Source(None, blocks)

    promised, width = map(int, header.groups())
    _check_shape(path, promised, width)
    rows = min(promised, limit or promised)
    fits = size is not None and rows * 2 * width <= size  # A number takes two bytes or more.
    if size and size > _CHUNK_BYTES and not fits:  # A small file is read, to name the line.
        raise truncated(path, promised, f"there are only {size:,} bytes", 1)
    body = head[header.end() :]
    while len(body) < 32 * width and (more := next(chunks, b"")):
        body += more
    if not old_mac and _is_binary(path, body, width):
        blocks = read_binary(path, chain([body], chunks), promised, width, limit, encoding, dtype)
    else:
        blanked = b"\n" * header[0].count(b"\n") + body  # keeps the line numbers
        batches = split_lines(path, chain([blanked], chunks))
        blocks = read_text(path, batches, promised, width, limit, encoding, dtype)
    return Source(rows, blocks, rows if fits else 0)


@contextmanager
def open_vectors(
    path: PathLike, limit: int | None, encoding: str, dtype: np.dtype[Any]
) -> Iterator[Source]:
    """Open a vector file of any format, to be read block by block."""
    if is_npy(path):
        total, listed = len(map_array(path)), words_beside(path)
        words: Iterable[str] = ()
        if os.path.exists(listed):
            check_word_count(path, total, read_words(listed, encoding), listed)
            words = read_words(listed, encoding)
        rows = min(total, limit or total)
        yield Source(rows, read_npy(path, rows, words))
        return
    codec = "utf-8" if is_utf8(encoding) else encoding
    with open_input(path) as (stream, size):
        if "0 \n".encode(codec) != b"0 \n":  # UTF-16 and the like
            stream, size, codec = codecs.EncodedFile(stream, "utf-8", codec), None, "utf-8"
        try:
            source = _open_stream(path, _chunks(path, stream, size), size, limit, codec, dtype)
            with closing(source.blocks):
                yield source
        except UnicodeError:
            raise wrong_encoding(path, encoding) from None
