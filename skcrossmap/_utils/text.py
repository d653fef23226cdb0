"""Compare words, and quote them in messages."""

from collections.abc import Iterable
from unicodedata import normalize


def fold(word: str) -> str:
    """A word whatever its case, apostrophe and accent encoding. Maße and Masse stay apart."""
    return normalize("NFC", word.lower().replace("\u2019", "'"))


def examples(words: Iterable[str]) -> str:
    """The first three distinct words, quoted for a message."""
    return ", ".join(repr(word[:40]) for word in list(dict.fromkeys(words))[:3])


def counted(n: int, noun: str) -> str:
    """``1 word`` or ``2,000 words``, for a message."""
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"
