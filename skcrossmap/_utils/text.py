"""Compare words, and quote them in messages."""

from collections.abc import Iterable
from unicodedata import normalize

# Messages cut what they quote, since a damaged file can be one enormous word or line.
_LINE_LENGTH = 60
_EXAMPLE_LENGTH = 40


def fold(word: str) -> str:
    """A word whatever its case, apostrophe and accent encoding. Maße and Masse stay apart."""
    return normalize("NFC", word.lower().replace("\u2019", "'"))


def quoted(text: str) -> str:
    """The start of a word or a line, quoted for a message."""
    return repr(text[:_LINE_LENGTH])


def examples(words: Iterable[str]) -> str:
    """The first three distinct words, quoted for a message."""
    return ", ".join(repr(word[:_EXAMPLE_LENGTH]) for word in list(dict.fromkeys(words))[:3])


def counted(n: int, noun: str) -> str:
    """``1 word`` or ``2,000 words``, for a message."""
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"
