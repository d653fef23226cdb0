"""Words on their way into a file, and word lists that name the rows of another file."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..._utils.text import quoted
from .._atomic import PathLike, cannot_write
from .._streams import is_utf8, open_input, refusal, wrong_encoding
from ._columns import Column, Kind, choose_id_column
from ._limits import MAX_WORD

_LONGEST_CHARACTER = 4  # bytes in UTF-8


def encode_words(
    path: PathLike, words: list[str], format_name: str, unfit: re.Pattern[bytes]
) -> list[bytes]:
    """The words as UTF-8. One that is too long, or in which ``unfit`` is found, is refused."""

    def encode(word: str) -> bytes:
        if word.isalnum() and len(word) <= MAX_WORD // _LONGEST_CHARACTER:
            return word.encode()
        with suppress(UnicodeError):
            data = word.encode(errors="surrogateescape")
            fits = len(data) <= MAX_WORD and not unfit.search(data)
            if fits and data.decode(errors="surrogateescape") == word:
                return data
        raise cannot_write(
            path,
            f"the {format_name} format cannot hold the word {quoted(word)}. Rename or drop the "
            "word, or choose another format, such as .npy or .parquet.",
        )

    return list(map(encode, words))


def require_unicode(path: PathLike, words: list[str], format_name: str) -> None:
    """Refuse words that kept bytes which could not be decoded."""
    for word in words:
        if not word.isascii() and re.search("[\ud800-\udfff]", word):
            raise cannot_write(
                path,
                f"the {format_name} format cannot hold the word {quoted(word)}, which is not valid "
                "text. Read its file with the right encoding=, or drop the word.",
            )


def read_word_list(path: PathLike, encoding: str) -> Iterator[str]:
    """The lines of a file that has one word on each."""
    with open_input(path) as stream:
        codec = "utf-8-sig" if is_utf8(encoding) else encoding
        try:
            with io.TextIOWrapper(stream, codec, "surrogateescape") as lines:
                for line in lines:
                    if "\0" in line:
                        raise wrong_encoding(path, encoding)
                    yield line.removesuffix("\n")
        except UnicodeError:
            raise wrong_encoding(path, encoding) from None


def projector_words(path: PathLike, lines: list[str], id_column: str | None) -> list[str]:
    """The words in the lines of TensorBoard's metadata, which has a header if it has tabs."""
    header, *rows = (line.split("\t") for line in lines if line)
    column = choose_id_column(path, [Column(name, Kind.TEXT) for name in header], [], id_column)
    for number, row in enumerate(rows, 2):
        if len(row) != len(header):
            raise refusal(path, f"this row lacks the header's {len(header)} columns.", number)
    return [row[column or 0] for row in rows]


def check_word_count(path: PathLike, n_rows: int, words: Iterable[str], name: object) -> None:
    """Refuse a word list of another length than the array. Blank lines may end it."""
    count = 0
    for number, word in enumerate(words, 1):
        if number <= n_rows or str(word).strip():
            count = number
    if count != n_rows:
        cause = f"there are {n_rows:,} vectors but {count:,} words in {name}. Give one word a row."
        raise refusal(path, cause)
