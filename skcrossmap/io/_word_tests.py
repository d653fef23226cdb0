"""Files of analogy questions and of rated word pairs."""

from .._utils.text import quoted
from ._atomic import PathLike
from ._streams import refusal
from ._word_lists import as_number, read_rows


def load_analogies(path: PathLike, encoding: str) -> dict[str, list[list[str]]]:
    """The questions of each section."""
    sections: dict[str, list[list[str]]] = {}
    name = "questions"
    for number, line, fields in read_rows(path, encoding):
        if len(fields) == 4 and fields[0] != ":":
            sections.setdefault(name, []).append(fields)
        elif fields[0].startswith(":"):
            name = " ".join(fields)[1:].strip()
        else:
            raise refusal(path, f"{quoted(line)} is neither four words nor ': section'.", number)
    return sections


def load_similarities(path: PathLike, encoding: str) -> list[tuple[str, str, float]]:
    """Each pair with its rating."""
    pairs = []
    header_seen = False
    for number, line, fields in read_rows(path, encoding):
        ratings = [value for value in map(as_number, fields[2:]) if value is not None]
        if ratings:
            pairs.append((fields[0], fields[1], ratings[0]))
        elif not line.startswith("#"):
            if pairs or header_seen:
                raise refusal(path, f"{quoted(line)} is not two words and a rating.", number)
            header_seen = True
    return pairs
