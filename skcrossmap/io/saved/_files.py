"""Write and read the archive of a saved map."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..._unwrap import as_mapper
from ...base import BaseMapper
from ...exceptions import FileFormatError
from .._atomic import PathLike, atomic_write
from .._streams import refusal
from ._schema import Record
from ._values import Encoder, UnknownClassError, decode, is_fitted, schema_of

FORMAT = 2


def save_mapper(mapper: Any, path: PathLike, *, notes: Mapping[str, Any] | None = None) -> None:
    """Write a fitted mapper, with its parameters, to exactly ``path``.

    Parameters
    ----------
    mapper : one of skcrossmap's estimators
        For a search, pass its ``best_estimator_``. A Pipeline, a regressor or a class of your own
        needs joblib or skops.
    path : str or path-like
        By convention it ends in ``.npz``. If writing fails, a file already there stays whole.
    notes : dict, default=None
        Anything that JSON can hold, such as the names of the two models, for `load_notes`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from skcrossmap import OrthogonalMapper
    >>> mapper = OrthogonalMapper(normalize=None).fit(np.eye(2), np.eye(2)[::-1])
    >>> with TemporaryDirectory() as folder:
    ...     save_mapper(mapper, f"{folder}/map.npz")
    ...     load_mapper(f"{folder}/map.npz")
    OrthogonalMapper(normalize=None)
    """
    schema_of(mapper)
    if not is_fitted(mapper):
        raise ValueError(f"This {type(mapper).__name__} is not fitted: there is no map to save.")
    encoder = Encoder()
    header = {"format": FORMAT, **encoder.estimator(mapper), "notes": dict(notes or {})}
    text = json.dumps(header, default=_plain_note)
    members: dict[str, Any] = {"header": np.array(text), **encoder.arrays}
    with atomic_write(path) as file:
        np.savez(file, **members)


def _plain_note(value: object) -> Any:
    """NumPy's numbers and arrays, as the numbers and lists that JSON holds."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"notes must be what JSON can hold, not {type(value).__name__}: use a string.")


def load_mapper(path: PathLike) -> Any:
    """Read what `save_mapper` wrote, in this or any earlier version. No code from the file is run.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    FileFormatError
        If the file is not a saved map, is damaged, or is of a newer format.
    """
    with _open(path) as (header, archive):
        estimator = decode(header, dict(archive))
        if not is_fitted(estimator):
            raise ValueError("it holds no fitted fields")
        if isinstance(estimator, BaseMapper):
            _try_out(estimator)
    return estimator


def load_notes(path: PathLike) -> dict[str, Any]:
    """Read the notes that were saved with a map, without reading the map.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    dict
        Empty if there were none.
    """
    with _open(path) as (header, _):
        return dict(header.get("notes", {}))


@contextmanager
def _open(path: PathLike) -> Iterator[tuple[Record, Any]]:
    """Give the header and the arrays, and report any failure inside the block as the file's."""
    with open(path, "rb") as file:
        if file.peek(2)[:2] != b"PK":
            raise refusal(path, "this is not a saved map, as save_mapper writes one.")
        try:
            with np.load(file, allow_pickle=False) as archive:
                if "header" not in archive:
                    raise refusal(path, "this archive is not a saved map: it has no header.")
                header = json.loads(archive["header"].item())
                if header["format"] > FORMAT:
                    cause = f"it is of format {header['format']}, and this version reads {FORMAT}"
                    raise refusal(path, f"the map is newer than skcrossmap ({cause}). Upgrade.")
                yield header, archive
        except FileFormatError, MemoryError:
            raise
        except UnknownClassError as error:
            cause = f"it names {error}, which is not one of this version's mappers"
            raise refusal(path, f"{cause}. If a newer skcrossmap saved it, upgrade.") from None
        except Exception as error:  # Damage can surface in zipfile, NumPy, json or the mapper.
            cause = f"the saved map is damaged ({type(error).__name__}: {str(error)[:200]})"
            raise refusal(path, f"{cause}. Copy or fit it again.") from None


def _try_out(mapper: BaseMapper) -> None:
    """Parts that do not fit together should fail now, and not at first use."""
    view = as_mapper(mapper)
    with np.errstate(all="ignore"):  # Apple's Accelerate raises flags for finite results.
        source = view.transform(np.ones((1, mapper.n_features_in_), np.float32))
        target = view.transform_target(np.ones((1, mapper.n_target_features_), np.float32))
    if not source.shape == target.shape == (1, len(mapper.get_feature_names_out())):
        raise ValueError("the two sides differ in width")
