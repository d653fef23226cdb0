"""Read two files that hold the same items, and line up their rows."""

from typing import Any, NamedTuple

import numpy as np

from .._utils.text import counted, examples, quoted
from .._utils.types import Array
from .._utils.warnings import warn
from ..exceptions import FileFormatError
from ._atomic import PathLike
from ._reading import read_vectors
from ._streams import refusal
from ._vectors import IdColumn, read_options
from .formats import Block

# One text that is embedded twice differs by rounding, which in bfloat16 is about 1% of a vector.
_SAME_VECTOR_TOLERANCE = 0.02


class PairedVectors(NamedTuple):
    """The rows that two files have in common, as `load_paired_vectors` returns them.

    Attributes
    ----------
    source : ndarray of shape (n_pairs, n_source_features)
    target : ndarray of shape (n_pairs, n_target_features)
        Row i of each is the same item. The order is that of the source file.
    ids : list of str or None
        The id of each pair, or None if the rows were paired by position.
    unmatched_source, unmatched_target : list of str
        The ids that only this file has.
    """

    source: Array
    target: Array
    ids: list[str] | None
    unmatched_source: list[str]
    unmatched_target: list[str]


def _for_each_file(option: Any) -> tuple[Any, Any]:
    source, target = option if isinstance(option, tuple | list) else (option, option)
    return source, target


def _row_of_each_id(path: PathLike, rows: Block) -> dict[str, int]:
    """The first row of each id. An id may repeat only if its vector does."""
    first: dict[str, int] = {}
    for row, name in enumerate(rows.words):
        if first.setdefault(name, row) == row:
            continue
        earlier, again = rows.vectors[[first[name], row]].astype(np.float64)
        if np.linalg.norm(again - earlier) > _SAME_VECTOR_TOLERANCE * np.linalg.norm(earlier):
            raise refusal(
                path,
                f"rows {first[name] + 1} and {row + 1} have the same id {quoted(name)} but "
                "different vectors, so the files cannot be paired by id. Make the ids unique, or "
                "choose another id_column=.",
            )
    return first


def _by_id(
    source_path: PathLike, source: Block, target_path: PathLike, target: Block, limit: int | None
) -> PairedVectors:
    if source.words == target.words:  # Nothing is copied, so a memory map stays one.
        ids = source.words[:limit]
        return PairedVectors(source.vectors[:limit], target.vectors[:limit], ids, [], [])
    source_rows = _row_of_each_id(source_path, source)
    target_rows = _row_of_each_id(target_path, target)
    ids = [name for name in source_rows if name in target_rows]
    only_source = [name for name in source_rows if name not in target_rows]
    only_target = [name for name in target_rows if name not in source_rows]
    if not ids:
        raise FileFormatError(
            f"{source_path} and {target_path} share no id: one has {examples(source.words[:3])}, "
            f"and the other {examples(target.words[:3])}. Choose the column with id_column=."
        )
    if only_source or only_target:
        sides = (source_path, only_source), (target_path, only_target)
        unmatched = " and ".join(
            f"{counted(len(names), 'id')} of {path} ({examples(names)})"
            for path, names in sides
            if names
        )
        warn(f"Paired {counted(len(ids), 'row')} by id. Left out as unmatched: {unmatched}.")
    ids = ids[:limit]
    return PairedVectors(
        source.vectors[[source_rows[name] for name in ids]],
        target.vectors[[target_rows[name] for name in ids]],
        ids,
        only_source,
        only_target,
    )


def load_paired_vectors(
    source_path: PathLike,
    target_path: PathLike,
    limit: int | None = None,
    *,
    encoding: str = "utf-8",
    id_column: IdColumn | tuple[IdColumn, IdColumn] = None,
    vector_column: str | tuple[str | None, str | None] | None = None,
) -> PairedVectors:
    """Read the same items in two spaces, and pair their rows by id, or else by position.

    If both files have ids or words, their order does not matter, and ids must match exactly.
    Otherwise row i of one file must be row i of the other.

    Parameters
    ----------
    source_path, target_path : str or path-like
        Any files that `load_vectors` reads. Their formats may differ.
    limit : int, optional
        Keep only this many pairs. Both files are still read whole, to match their rows.
    encoding : str, default="utf-8"
    id_column, vector_column : optional
        As for `load_embeddings`, or a tuple with a value for each file. ``id_column=False`` pairs
        by position.

    Returns
    -------
    PairedVectors
        The named tuple ``(source, target, ids, unmatched_source, unmatched_target)``.

    Raises
    ------
    FileFormatError
        If the files share no id, an id has two vectors, or files without ids differ in length.

    Warns
    -----
    CrossMapWarning
        If some ids are unmatched, or if only one file has ids.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "old.csv").write_text("id,x,y\\na,1.0,0.0\\nb,0.0,1.0\\n")
    ...     _ = Path(folder, "new.csv").write_text("id,x,y\\nb,0.0,2.0\\na,2.0,0.0\\n")
    ...     pairs = load_paired_vectors(f"{folder}/old.csv", f"{folder}/new.csv")
    >>> pairs.ids, pairs.target.tolist()
    (['a', 'b'], [[2.0, 0.0], [0.0, 2.0]])
    """
    limit = read_options(limit, None, None).limit
    paths = source_path, target_path
    columns = zip(_for_each_file(id_column), _for_each_file(vector_column), strict=True)
    options = [read_options(None, *chosen) for chosen in columns]
    source, target = (
        read_vectors(path, encoding, chosen)[0] for path, chosen in zip(paths, options, strict=True)
    )
    if source.words and target.words:
        return _by_id(source_path, source, target_path, target, limit)
    if len(source.vectors) != len(target.vectors):
        raise FileFormatError(
            f"{source_path} has {counted(len(source.vectors), 'row')} and {target_path} has "
            f"{len(target.vectors):,}, but unless both have ids, row i of one must be row i of "
            "the other."
        )
    if source.words or target.words:
        warn(
            f"Only {source_path if source.words else target_path} has ids, so the rows are paired "
            "by position. Give both files ids, or confirm the order with id_column=False."
        )
    return PairedVectors(source.vectors[:limit], target.vectors[:limit], None, [], [])
