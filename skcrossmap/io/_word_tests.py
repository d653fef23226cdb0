"""Files of analogy questions and of rated word pairs."""

from math import isfinite

from .._utils.text import quoted
from ._atomic import PathLike
from ._streams import refusal
from ._word_lists import find_separator, read_lines, split_fields, take_declared_separator


def _rows(path: PathLike, encoding: str) -> list[tuple[int, str, list[str]]]:
    """The number, text and fields of each line that is neither blank nor a comment."""
    separator, lines = take_declared_separator(read_lines(path, encoding))
    lines = [(number, text) for number, text in lines if not text.startswith("# ")]
    separator = separator or find_separator(lines)
    rows = [(number, text, split_fields(text, separator)) for number, text in lines]
    return [(number, text, fields) for number, text, fields in rows if fields]


def load_analogies(path: PathLike, encoding: str) -> dict[str, list[list[str]]]:
    """The questions of each section."""
    sections: dict[str, list[list[str]]] = {}
    name = "questions"
    for number, line, fields in _rows(path, encoding):
        if len(fields) == 4 and fields[0] != ":":
            sections.setdefault(name, []).append(fields)
        elif fields[0].startswith(":"):
            name = " ".join(fields)[1:].strip()
        else:
            raise refusal(path, f"{quoted(line)} is neither four words nor ': section'.", number)
    return sections


def _rating(field: str) -> float | None:
    try:
        value = float(field.replace(",", "."))
    except ValueError:
        return None
    return value if isfinite(value) else None


def load_similarities(path: PathLike, encoding: str) -> list[tuple[str, str, float]]:
    """Each pair with its rating."""
    pairs = []
    header_seen = False
    for number, line, fields in _rows(path, encoding):
        ratings = [value for value in map(_rating, fields[2:]) if value is not None]
        if ratings:
            pairs.append((fields[0], fields[1], ratings[0]))
        elif not line.startswith("#"):
            if pairs or header_seen:
                raise refusal(path, f"{quoted(line)} is not two words and a rating.", number)
            header_seen = True
    return pairs
