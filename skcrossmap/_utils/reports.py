"""Results that print as tables, in a terminal and in a notebook, and convert to plain dicts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from html import escape
from math import isnan
from typing import Any

Table = Sequence[Sequence[str]]


def format_table(rows: Table) -> str:
    """Align text cells: the first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def percent(share: float) -> str:
    """A fraction as a percentage with two decimals, or a dash if it is undefined."""
    return "-" if isnan(share) else f"{100 * share:.2f}%"


def plain(value: Any) -> Any:
    """``value`` in the types of JSON, with ``None`` for NaN."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and isnan(value) else value


def to_frame(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> Any:
    """The rows as a pandas frame. pandas is optional, so it is imported only here."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame needs pandas: run `pip install pandas`.") from error
    return pandas.DataFrame(rows, columns=list(columns))


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Subclasses are dataclasses that give ``_table``, and may add lines of ``_notes``.

    A field whose metadata has ``"detail"`` holds a row for each item, and is no part of a summary.
    """

    def _table(self) -> Table:
        raise NotImplementedError

    def _notes(self) -> list[str]:
        return []

    def to_dict(self) -> dict[str, Any]:
        """Convert the report for ``json.dumps``.

        Returns
        -------
        dict
            The attributes as plain Python values, with None for NaN.
        """
        names = [field.name for field in fields(self) if "detail" not in field.metadata]
        return {name: plain(getattr(self, name)) for name in names}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return "\n".join([format_table(self._table()), *self._notes()])

    def _repr_html_(self) -> str:
        rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in self._table())
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes())
        return f'<div class="tex2jax_ignore mathjax_ignore"><table>{body}</table>{notes}</div>'
