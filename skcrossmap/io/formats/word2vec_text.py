"""The text format of word2vec, fastText and GloVe: a word and its numbers on each line.

A header ``ROWS WIDTH`` may come first. Rows of numbers alone, as ``numpy.savetxt`` and
TensorBoard's projector have them, are read as vectors without words.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._utils.text import counted, examples, quoted
from ..._utils.warnings import warn
from ...exceptions import FileFormatError
from .._atomic import PathLike
from .._streams import refusal
from ._contract import Block, ReadOptions, Source, VectorFormat
from ._file import VectorFile
from ._limits import check_shape
from ._lines import BadRow, Lines, first_lines, parse_lines, read_lines
from ._numbers import NUMBER, format_numbers, number_fault, parse_numbers, text_dtype
from ._words import encode_words

HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r*\n|\r|\Z)")

_TAB = ord("\t")  # Bytes are searched several times as fast for a number as for bytes.
_SAMPLE_ROWS = 100  # The layout of a file without a header is judged from so many rows.
# If this share of them start with a number, all should: a bad one must not make words of the rest.
_BARE_SHARE = 0.9

# What in a word would not read back the same: a tab or a line break, a space at either end, a
# space together with other white space, and a last part that is a number.
_UNFIT = re.compile(
    rb"[\t\r\n]|\A | \Z|(?= ).*[\v\f]|[\v\f].* |\s(%s)\Z" % NUMBER.pattern, re.IGNORECASE
)


def truncated(
    path: PathLike, promised: int, found: str, line: int | None = None
) -> FileFormatError:
    """The error for a file with fewer rows than its header says."""
    return refusal(
        path,
        f"the header promises {promised:,} rows, but {found}: the file is truncated. Fetch it "
        "again or, if it was cut on purpose, correct the header or set limit=.",
        line,
    )


def check_header(file: VectorFile, n_rows: int, width: int, limit: int | None) -> bool:
    """Refuse an impossible header, and tell whether the file is known to be large enough."""
    check_shape(file.path, n_rows, width, line=1)
    if file.size is None:
        return False
    fewest_bytes = min(n_rows, limit or n_rows) * width * 2  # a digit and a space for each number
    if file.size < fewest_bytes and not file.head_is_all:  # A small file is read, to name the line.
        raise truncated(file.path, n_rows, f"there are only {file.size:,} bytes", 1)
    return file.size >= fewest_bytes


def count_numbers(line: bytes) -> int:
    """How many numbers end the line, not counting its first field, which is the word."""
    fields = line.replace(b"\t", b" ").partition(b" ")[2].split()
    for count, field in enumerate(reversed(fields)):
        if not NUMBER.fullmatch(field):
            return count
    return len(fields)


class _Rows(NamedTuple):
    """How to parse the rows of one file."""

    width: int
    dtype: np.dtype[Any]
    encoding: str
    basis: str = "the first row"  # what set the width
    has_words: bool = True

    def parse(self, lines: list[bytes]) -> Block:
        for divide in self._divide_at_first_gap, self._divide_from_the_end:
            words, numbers = zip(*map(divide, lines), strict=True)
            vectors = parse_numbers(list(numbers), self.width, self.dtype)
            if vectors is not None:
                decoded = [word.decode(self.encoding, "surrogateescape") for word in words]
                return Block(decoded if self.has_words else [], vectors)
        raise BadRow(self.fault(lines[0]) if len(lines) == 1 else "a row cannot be read.")

    def _divide_at_first_gap(self, line: bytes) -> tuple[bytes, bytes]:
        """The word and the numbers of an ordinary line."""
        if not self.has_words:
            return b"", line.strip()
        line = line.rstrip()
        word, _, numbers = line.partition(b"\t" if _TAB in line else b" ")
        return word.strip(b" "), numbers

    def _divide_from_the_end(self, line: bytes) -> tuple[bytes, bytes]:
        """The same for any line: its word may hold spaces, and it may be indented."""
        word, numbers = self._divide_at_first_gap(line)
        if not self.has_words or (word and len(numbers.split()) == self.width):
            return word, b" ".join(numbers.split())
        line = line.replace(b"\t", b" ")
        word, _, numbers = line.partition(b" ")
        fields = numbers.split()
        if len(fields) <= self.width and (word or count_numbers(line) == self.width):
            return word, b" ".join(fields)
        word, *fields = line.rsplit(None, self.width)
        parts = word.split()
        if len(parts) > 1 and NUMBER.fullmatch(parts[-1]):  # The row is too long.
            return word, b""
        return word.strip(b" "), b" ".join(fields)

    def fault(self, line: bytes) -> str:
        """Why a line cannot be parsed."""
        fields, row = line.split(), "the row"
        if self.has_words:
            row = f"the row of {quoted(fields.pop(0).decode(errors='replace'))}"
        if len(fields) < self.width:
            return (
                f"{row} is too short: {counted(len(fields), 'number')}, not {self.width} as in "
                f"{self.basis}. The file is truncated or damaged: fetch it again, or mend it."
            )
        if cause := number_fault(fields[-self.width :], self.dtype):
            return f"{row} holds {cause}"
        if not self.has_words:
            return f"{row} is too long: {len(fields)} fields, not {self.width} as in {self.basis}."
        return (
            f"{row} is too long: {count_numbers(line)} numbers, not {self.width} as in "
            f"{self.basis}. Mend either or, if the word ends in a space and a number, put a tab "
            "after it."
        )


def _has_no_words(lines: list[bytes]) -> bool:
    """Whether the rows start with coordinates. Whole numbers alone are ids."""
    firsts = [line.split(None, 1)[0] for line in lines]
    numbers = list(filter(NUMBER.fullmatch, firsts))
    has_fraction = any(b"." in number or b"e" in number.lower() for number in numbers)
    return has_fraction and len(numbers) >= _BARE_SHARE * len(firsts)


def _tab_ends_the_word(lines: list[bytes]) -> bool:
    """Whether a tab follows each word, and does not merely stand between some of the numbers."""
    divided = [line.strip().partition(b"\t") for line in lines]
    if not all(tab for _, tab, _ in divided):
        return False
    return any(not count_numbers(word) or b" " in numbers for word, _, numbers in divided)


def _rows_without_header(file: VectorFile, sample: Lines, dtype: np.dtype[Any]) -> _Rows:
    """Work out the width, and whether there are words, from the first rows."""
    (number, first), lines = sample[0], [line for _, line in sample]
    if _has_no_words(lines):
        return _Rows(len(first.split()), dtype, file.encoding, has_words=False)
    if _tab_ends_the_word(lines):
        lines = [b"word " + line.strip().partition(b"\t")[2] for line in lines]
    width, n_fields = count_numbers(lines[0]), len(lines[0].split()) - 1
    if not width:
        cause = "it holds no space or tab. Delete it, or separate its fields with spaces."
        if n_fields:
            cause = _Rows(1, dtype, file.encoding).fault(first)
        cause = f"this is neither a header nor a word with its vector: {cause}"
        raise refusal(file.path, cause, number)
    # A bad number would pass for the end of a word with spaces, and a good row get the blame.
    if n_fields > width and any(count_numbers(line) == n_fields for line in lines[1:]):
        raise refusal(file.path, _Rows(n_fields, dtype, file.encoding).fault(first), number)
    return _Rows(width, dtype, file.encoding)


def _as_promised(
    path: PathLike, batches: Iterable[Lines], promised: int, limit: int | None, rows: _Rows
) -> Iterator[Block]:
    """Parse the rows after a header. A wrong count is reported only if the rows are good."""
    count, last_line, first_extra = 0, 1, None

    def within_promise() -> Iterator[Lines]:
        nonlocal count, last_line, first_extra
        for batch in batches:
            kept, extra = batch[: promised - count], batch[promised - count :]
            if kept:
                count, last_line = count + len(kept), kept[-1][0]
                yield kept
            if extra:
                first_extra = extra[0][0]
                return

    yield from parse_lines(path, within_promise(), rows.parse, limit)
    if limit and count >= limit:
        return
    if first_extra:
        cause = f"there are more rows than the {promised:,} that the header promises."
        raise refusal(path, f"{cause} Correct or delete the header.", first_extra)
    if count < promised:
        raise truncated(path, promised, f"there are only {count:,}", last_line)


class Word2VecText(VectorFormat):
    """Text with a word and its numbers on each line."""

    name = "word2vec text"
    suffixes = (".vec", ".txt", ".emb", "")
    words = "required"
    needs_row_count = True

    def recognises(self, file: VectorFile) -> bool:
        return True  # It comes last in the table, and explains what is wrong with other text.

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        dtype = text_dtype(options.dtype)
        sample = [(n, line) for n, line in first_lines(file) if line.strip()][:_SAMPLE_ROWS]
        if not sample:
            found = "is empty" if file.head_is_all else "starts with a long run of blank lines"
            raise refusal(file.path, f"the file {found}.")
        if header := HEADER.match(file.head):
            n_rows, width = map(int, header.groups())
            fits = check_header(file, n_rows, width, options.limit)
            rows = _Rows(width, dtype, file.encoding, basis="the header")
            batches = read_lines(file, after=sample[0][0])
            return Source(
                _as_promised(file.path, batches, n_rows, options.limit, rows), n_rows, fits
            )
        rows = _rows_without_header(file, sample, dtype)
        check_shape(file.path, None, rows.width, line=1)
        return Source(parse_lines(file.path, read_lines(file), rows.parse, options.limit))

    def header(self, first: Block, n_rows: int | None) -> bytes:
        return f"{n_rows} {first.vectors.shape[1]}\n".encode()

    def encode(self, path: PathLike, block: Block) -> tuple[bytes, list[str]]:
        words = encode_words(path, block.words, self.name, _UNFIT)
        rows = zip(words, format_numbers(block.vectors, b" "), strict=True)
        text = b"".join([part for word, numbers in rows for part in (word, b" ", numbers, b"\n")])
        return text, [word for word in block.words if " " in word]

    def write(
        self, path: PathLike, first: Block, n_rows: int | None, encoded: Iterable[Any]
    ) -> None:
        phrases: list[str] = []

        def texts() -> Iterator[bytes]:
            for text, more_phrases in encoded:
                phrases.extend(more_phrases)
                yield text

        super().write(path, first, n_rows, texts())
        if phrases:
            warn(
                f"{path}: wrote {counted(len(phrases), 'word')} with spaces ({examples(phrases)}). "
                "skcrossmap reads them back, but gensim and vecmap need underscores instead."
            )
