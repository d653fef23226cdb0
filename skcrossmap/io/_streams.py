"""Bytes in and out of files that may be compressed."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..exceptions import FileFormatError
from ._atomic import PathLike, atomic_write

ZIP_MAGIC = (b"PK\3\4", b"PK\5\6")  # The second starts an empty archive.
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class _Codec(NamedTuple):
    """A compression of the standard library: how its files start, and how to open them."""

    magic: bytes  # a pattern
    read: Callable[[Any], Any]
    write: Callable[[Any], Any]


# Vectors hardly shrink further at the higher levels, which take several times as long.
_CODECS = {
    ".gz": _Codec(rb"\x1f\x8b", gzip.open, partial(gzip.GzipFile, "", "wb", 1, mtime=0)),
    ".bz2": _Codec(rb"BZh\d(1AY&SY|\x17rE8P\x90)", bz2.open, partial(bz2.open, mode="wb")),
    ".xz": _Codec(rb"\xfd7zXZ\0", lzma.open, partial(lzma.open, mode="wb", preset=1)),
}
_COMPRESSED = (*_CODECS, ".zip")


def refusal(path: PathLike, cause: str, line: int | None = None) -> FileFormatError:
    """The error for a file that cannot be read."""
    return FileFormatError(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


def format_suffix(path: PathLike) -> str:
    """The suffix that names the format: ``.bin`` for ``vectors.bin.gz``."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix


def is_utf8(encoding: str) -> bool:
    """Whether ``encoding`` is a name of UTF-8. Refuses a name of no text encoding."""
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}: try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def wrong_encoding(
    path: PathLike, encoding: str, line: int | None = None, sign: str = ""
) -> FileFormatError:
    """The error for bytes that are not text in ``encoding``."""
    return refusal(
        path,
        f"this is not {encoding} text{sign}. Save it as UTF-8, or name its encoding with "
        "encoding=, such as cp1252 or utf-16.",
        line,
    )


def refuse_web_page(path: PathLike, head: bytes) -> None:
    """Refuse what a failed download leaves in place of the file."""
    start = head[:256].lstrip().lower()
    if re.match(rb"<!doctype html|<\?xml |<html(\s*>\s*<|\s+\w+=)", start):
        raise refusal(path, "this is an HTML page, as a failed download leaves. Fetch it again.", 1)
    if start.startswith(b"version https://git-lfs"):
        raise refusal(path, "this is a Git LFS pointer. Fetch the file with `git lfs pull`.", 1)


def _only_member(path: PathLike, file: IO[bytes]) -> IO[bytes]:
    try:
        archive = zipfile.ZipFile(file)
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) == 1:
            return archive.open(names[0])
    except (*DAMAGE, RuntimeError, ValueError) as error:
        cause = f"the archive is truncated, damaged or encrypted ({error}). Fetch it again."
        raise refusal(path, cause) from None
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise refusal(path, "this is a spreadsheet or an office document. Save it as UTF-8 CSV.")
    raise refusal(
        path,
        f"the archive holds {len(names)} files ({', '.join(names[:3])}), not one. "
        "Unpack the one you want.",
    )


@contextmanager
def unpack(path: PathLike, file: BufferedReader) -> Iterator[Any]:
    """The contents of an open file, decompressed if its first bytes say so."""
    magic = file.peek(10)
    codec = next((codec for codec in _CODECS.values() if re.match(codec.magic, magic)), None)
    if not codec and not magic.startswith(ZIP_MAGIC):
        yield file
        return
    try:
        with codec.read(file) if codec else _only_member(path, file) as stream:
            yield stream
    except DAMAGE as error:
        if getattr(error, "errno", None):  # The system's error, not the decompressor's.
            raise
        cause = f"the compressed file is truncated or damaged ({error}). Fetch it again."
        raise refusal(path, cause) from None


@contextmanager
def open_input(path: PathLike) -> Iterator[Any]:
    """Open a file's contents, unpacked if need be."""
    with open(path, "rb") as file, unpack(path, file) as stream:
        yield stream


@contextmanager
def open_output(path: PathLike) -> Iterator[Any]:
    """Write a file atomically, compressed if its suffix says so."""
    suffix = Path(path).suffix.lower()
    with atomic_write(path) as file:
        if suffix in _CODECS:
            with _CODECS[suffix].write(file) as stream:
                yield stream
        elif suffix == ".zip":
            with (
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                archive.open(Path(path).stem, "w", force_zip64=True) as member,
            ):
                yield member
        else:
            yield file
