"""The errors and warnings that skcrossmap raises."""

from collections.abc import Sequence


class CrossMapWarning(UserWarning):
    """Something in the data is likely to spoil the result. The message names the remedy."""


class AlignmentWarning(CrossMapWarning):
    """Self-learning found no alignment between the two spaces: the map is not usable."""


class FileFormatError(ValueError):
    """A file cannot be read or written as asked. The message names the file and the cause."""


class UnknownWordError(KeyError):
    """A word has no vector.

    Parameters
    ----------
    word : str
    suggestions : sequence of str, default=()
        Close spellings that have a vector.
    zero_row : bool, default=False
        Whether the word is listed, but with a row of zeros.
    where : str, default="the vocabulary"
        What the message calls the space.
    """

    def __init__(
        self,
        word: str,
        suggestions: Sequence[str] = (),
        zero_row: bool = False,
        where: str = "the vocabulary",
    ) -> None:
        super().__init__(word, tuple(suggestions), zero_row, where)
        self.word = word
        self.suggestions = list(suggestions)
        self.zero_row = zero_row
        self.where = where

    def __str__(self) -> str:
        cause = f"is not in {self.where}"
        if self.zero_row:
            cause = f"has a row of zeros in {self.where}, so no vector"
        if self.suggestions:
            return f"{self.word!r} {cause} (close: {', '.join(map(repr, self.suggestions))})"
        return f"{self.word!r} {cause}"
