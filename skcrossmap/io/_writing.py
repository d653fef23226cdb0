"""Write blocks of vectors in the format that the file's name asks for."""

import codecs
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._embeddings import counted, examples
from .._utils.progress import progress
from ..exceptions import CrossMapWarning, FileFormatError
from ._atomic import PathLike, atomic_write
from ._binary import format_binary
from ._blocks import MAX_WIDTH, MAX_WORD, Array, Block, cast, first_not_finite, in_order
from ._npy import npy_header, words_beside
from ._streams import format_suffix, open_output
from ._text import NUMBER, format_text

# What in a word would not read back the same, by format.
_UNFIT = {
    "npy": re.compile(rb"[\0\r\n]"),
    "binary": re.compile(rb"[ \n]"),
    "text": re.compile(
        rb"[\t\r\n]|\A | \Z|(?= ).*[\v\f]|[\v\f].* |\s(%s)\Z" % NUMBER.pattern, re.IGNORECASE
    ),
}


def _format_of(path: PathLike) -> str:
    return {".npy": "npy", ".bin": "binary"}.get(format_suffix(path), "text")


def _refusal(path: PathLike, cause: str) -> FileFormatError:
    return FileFormatError(f"Cannot write {path}: {cause}")


def check_format(path: PathLike, with_words: bool) -> None:
    """Refuse a name that asks for a format in which the vectors cannot be written."""
    if _format_of(path) == "npy":
        if Path(path).suffix.lower() != ".npy":
            raise _refusal(path, "a .npy file is memory-mapped, so it cannot be compressed.")
    elif not with_words:
        raise _refusal(path, "these vectors have no words, so the output must be a .npy file.")


def encode_words(path: PathLike, words: list[str]) -> list[bytes]:
    """The words as UTF-8, refusing any that the format of ``path`` cannot hold."""
    kind = _format_of(path)

    def encode(word: str) -> bytes:
        if word.isalnum() and len(word) <= MAX_WORD // 4:
            return word.encode()
        with suppress(UnicodeError):
            data = word.encode(errors="surrogateescape")
            fits = len(data) <= MAX_WORD and not _UNFIT[kind].search(data)
            if fits and data.decode(errors="surrogateescape") == word:
                return data
        raise _refusal(
            path,
            f"the {kind} format cannot hold the word {word[:60]!r}. Rename or drop the word"
            + (", or write a .npy file." if " " in word and kind != "npy" else "."),
        )

    return list(map(encode, words))


def write_vectors(
    path: PathLike,
    rows: int,
    blocks: Iterable[Block],
    transform: Callable[[Array], Any] | None = None,
) -> None:
    """Write ``rows`` rows, transforming and formatting the blocks side by side."""
    kind = _format_of(path)
    phrases: list[str] = []

    def render(block: Block) -> tuple[list[bytes], Array, Any]:
        words, given = block
        check_format(path, with_words=bool(words))
        vectors = np.asarray(given if transform is None else transform(given))
        if vectors.ndim != 2 or len(vectors) != len(given) or vectors.dtype.kind not in "fiu":
            raise ValueError(
                f"The function must give a row of numbers for each row, but turned shape "
                f"{given.shape} into shape {vectors.shape} and dtype {vectors.dtype}."
            )
        if not vectors.shape[1] or (kind != "npy" and vectors.shape[1] > MAX_WIDTH):
            raise _refusal(path, f"the width {vectors.shape[1]:,} is not from 1 to {MAX_WIDTH:,}.")
        if kind != "npy":
            narrow = kind == "binary" or np.can_cast(vectors.dtype, np.float32)
            vectors = cast(vectors, "<f4" if narrow else np.float64)
        if (bad := first_not_finite(vectors)) is not None:
            which = f"the vector of {words[bad]!r}" if words else "a vector"
            raise _refusal(path, f"{which} holds NaN or infinity as {vectors.dtype}.")
        encoded = encode_words(path, words)
        if kind == "npy":
            return encoded, vectors, np.ascontiguousarray(vectors).data
        phrases.extend(word for word in words if " " in word)
        return (
            encoded,
            vectors,
            (format_text if kind == "text" else format_binary)(encoded, vectors),
        )

    with ExitStack() as stack:
        file = stack.enter_context(open_output(path))
        bar = stack.enter_context(progress(desc=f"Writing {path}", total=rows, unit="row"))
        written, first, word_list = 0, None, None
        for words, vectors, data in stack.enter_context(closing(in_order(render, blocks))):
            if first is None:
                first = vectors.shape[1], vectors.dtype
                header = b"%d %d\n" % (rows, vectors.shape[1])
                file.write(npy_header(rows, vectors) if kind == "npy" else header)
                if kind == "npy" and words:
                    word_list = stack.enter_context(atomic_write(words_beside(path)))
                    if words[0].startswith(codecs.BOM_UTF8):  # Readers drop one.
                        word_list.write(codecs.BOM_UTF8)
            if (vectors.shape[1], vectors.dtype) != first:
                raise ValueError("The function must give every block the same width and dtype.")
            file.write(data)
            if word_list:
                word_list.write(b"\n".join([*words, b""]))
            written += len(vectors)
            bar.update(len(vectors))
        if written != rows:
            raise _refusal(path, "the input changed while it was being read.")
        file.flush()  # A full disk must show before the word list replaces the old one.
    if phrases:
        warnings.warn(
            f"{path}: wrote {counted(len(phrases), 'word')} with spaces ({examples(phrases)}). "
            "skcrossmap reads them back, but gensim and vecmap need underscores instead.",
            CrossMapWarning,
            stacklevel=3,
        )
