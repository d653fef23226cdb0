"""Decide which columns of a table hold the vector, and which one holds the ids or words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..._utils.text import quoted
from .._atomic import PathLike
from .._streams import refusal
from ._contract import ReadOptions


class Kind(Enum):
    """What a column holds."""

    VECTOR = auto()  # a list of numbers in each row
    FLOAT = auto()
    INTEGER = auto()
    COUNTER = auto()  # 0, 1, 2, ... or 1, 2, 3, ... without a name: neither a coordinate nor an id
    INDEX = auto()  # other integers without a name: the ids, if nothing else is
    TEXT = auto()
    OTHER = auto()


class Column(NamedTuple):
    """A column. In a table without a header, its name is its position, counted from 1."""

    name: str
    kind: Kind
    has_header: bool = True


class Choice(NamedTuple):
    """Positions of columns: one list column or several of numbers, and that of the ids."""

    vector: list[int]
    id: int | None


# The names that pandas, polars and R give to an index that has none.
UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__|index|level_0|row|row_nr", re.IGNORECASE)
# Names that mark the ids even beside other text.
ID_NAME = re.compile(r"_?ids?|uuid|keys?|words?|tokens?", re.IGNORECASE)
_LIKE_AN_ID_NAME = re.compile(r".*([_ -](id|ID|Id)|[a-z]I[dD])")
_NUMBERED = re.compile(r"(.*?)(\d{1,9})\]?")  # 7, dim_7, V7, x[7]
_NUMERIC = (Kind.FLOAT, Kind.INTEGER)
_MOST_SHOWN = 8


def index_kind(values: Sequence[object]) -> Kind:
    """The kind of an integer column without a name, from its first values."""
    if len(set(values)) < len(values):  # Ids would not repeat, so this may be a coordinate.
        return Kind.INTEGER
    counts = any(list(values) == list(range(start, start + len(values))) for start in (0, 1))
    return Kind.COUNTER if counts else Kind.INDEX


def _listed(columns: Sequence[Column], positions: Sequence[int] | None = None) -> str:
    names = [quoted(columns[i].name) for i in positions or range(len(columns))]
    if len(names) > _MOST_SHOWN:
        names[_MOST_SHOWN - 2 : -2] = ["..."]
    return ", ".join(names)


def _find(columns: Sequence[Column], name: str) -> int | None:
    """The position of the column of this name, or else of this name in another case."""
    for simplify in str, str.casefold:
        for position, column in enumerate(columns):
            if simplify(column.name) == simplify(name):
                return position
    return None


def _is_named_as_id(column: Column) -> bool:
    return bool(ID_NAME.fullmatch(column.name) or _LIKE_AN_ID_NAME.fullmatch(column.name))


def _named_vector(path: PathLike, columns: Sequence[Column], wanted: str) -> list[int]:
    """The columns that a name, a range ``first:last`` or a pattern stands for."""
    first, _, last = (_find(columns, part) for part in wanted.partition(":"))
    if (position := _find(columns, wanted)) is not None:
        found = [position]
    elif ":" in wanted and first is not None and last is not None:
        found = list(range(first, last + 1))
    else:
        found = [i for i, column in enumerate(columns) if fnmatchcase(column.name, wanted)]
    if not found:
        cause = f"no column matches vector_column={wanted!r}. The columns are {_listed(columns)}."
        raise refusal(path, cause)
    if len(found) == 1 and columns[found[0]].kind is Kind.VECTOR:
        return found
    if odd := [i for i in found if columns[i].kind in (Kind.VECTOR, Kind.TEXT, Kind.OTHER)]:
        raise refusal(
            path,
            f"vector_column={wanted!r} must be one column of lists or columns of numbers, "
            f"but takes in {_listed(columns, odd)}.",
        )
    return found


def _numbered_runs(columns: Sequence[Column], free: list[int]) -> list[list[int]]:
    """The groups of numeric columns whose names differ only in a number, in its order."""
    groups = defaultdict(list)
    for i in free:
        name, kind, has_header = columns[i]
        numbered = _NUMBERED.fullmatch(name)
        if numbered and has_header and kind is not Kind.VECTOR and not UNNAMED.fullmatch(name):
            groups[numbered[1].casefold()].append((int(numbered[2]), i))
    runs = []
    for group in groups.values():
        run = [i for _, i in sorted(group)]
        if columns[run[0]].kind is Kind.TEXT:  # The words, if all the columns are numbered.
            run = run[1:]
        if sum(columns[i].kind in _NUMERIC for i in run) > 1:
            runs.append(run)
    return runs


def _evident_vector(path: PathLike, columns: Sequence[Column], free: list[int]) -> list[int]:
    """The one list column or the one numbered run, or else all the numeric columns."""
    numeric = [i for i in free if columns[i].kind in _NUMERIC and not _is_named_as_id(columns[i])]
    floats = [i for i in numeric if columns[i].kind is Kind.FLOAT]
    options = [[i] for i in free if columns[i].kind is Kind.VECTOR]
    # A run is not the whole vector if most floats lie outside it, or if one has lost its name.
    if not any(UNNAMED.fullmatch(columns[i].name) for i in floats):
        options += [run for run in _numbered_runs(columns, free) if 2 * len(run) >= len(floats)]
    if len(options) == 1:
        return options[0]
    if not options:
        if not numeric:
            cause = "no column holds numbers or lists of numbers."
            raise refusal(path, f"{cause} The columns are {_listed(columns)}.")
        # Whole numbers before or after the fractions may be labels, counts or years.
        span = floats or numeric
        inner = list(range(span[0], span[-1] + 1))
        if inner == numeric:
            return numeric
        options = [inner, numeric]
    names = [
        columns[option[0]].name + (f":{columns[option[-1]].name}" if option[1:] else "")
        for option in options[:_MOST_SHOWN]
    ]
    raise refusal(
        path,
        f"it is not clear which of the columns {_listed(columns)} hold the vector. "
        f"Choose with vector_column=, such as {' or '.join(map(repr, dict.fromkeys(names)))}.",
    )


def _named_id(path: PathLike, columns: Sequence[Column], wanted: str) -> int:
    position = _find(columns, wanted)
    if position is None:
        cause = f"no column matches id_column={wanted!r}. The columns are {_listed(columns)}."
        raise refusal(path, cause)
    return position


def id_candidates(columns: Sequence[Column], vector: Sequence[int]) -> list[int]:
    """The columns that may hold the ids, of the most likely sort only."""
    taken = set(vector)
    free = [i for i, column in enumerate(columns) if i not in taken and column.kind != Kind.VECTOR]
    return (
        [i for i in free if ID_NAME.fullmatch(columns[i].name)]
        or [i for i in free if columns[i].kind is Kind.TEXT or _is_named_as_id(columns[i])]
        or [i for i in free if columns[i].kind is Kind.INDEX]
    )


def choose_id_column(
    path: PathLike, columns: Sequence[Column], vector: Sequence[int], wanted: str | None
) -> int | None:
    """The position of the column of ids or words, if there is one."""
    if wanted is not None:
        return _named_id(path, columns, wanted)
    candidates = id_candidates(columns, vector)
    if len(candidates) > 1:
        raise refusal(
            path,
            f"it is not clear which of the columns {_listed(columns, candidates)} names the rows. "
            "Choose one with id_column=.",
        )
    return candidates[0] if candidates else None


def choose_columns(path: PathLike, columns: Sequence[Column], options: ReadOptions) -> Choice:
    """The columns that the options name, or else the evident ones. A doubt is an error."""
    wanted_id = options.id_column
    named_id = _named_id(path, columns, wanted_id) if isinstance(wanted_id, str) else None
    if options.vector_column is None:
        vector = _evident_vector(path, columns, [i for i in range(len(columns)) if i != named_id])
    else:
        vector = _named_vector(path, columns, options.vector_column)
    if named_id in vector:
        raise refusal(path, "id_column= and vector_column= name the same column.")
    if wanted_id is False:
        return Choice(vector, None)
    return Choice(vector, choose_id_column(path, columns, vector, wanted_id))
