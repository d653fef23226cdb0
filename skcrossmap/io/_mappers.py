"""Fitted mappers as ``.npz`` files: a JSON header and plain arrays, with no pickle."""

import json
from typing import Any

import numpy as np

from .. import mappers
from .._utils.types import Array
from ..exceptions import FileFormatError
from ._atomic import PathLike, atomic_write
from ._streams import refusal

FORMAT = 1


class _UnknownMapperError(Exception):
    """The header names a class that is never built."""


def save_mapper(mapper: Any, path: PathLike) -> None:
    """Write a fitted mapper, with its parameters, to exactly ``path``.

    Parameters
    ----------
    mapper : one of skcrossmap's mappers
        For a search, pass its ``best_estimator_``. A Pipeline needs joblib or skops.
    path : str or path-like
        By convention it ends in ``.npz``. If writing fails, a file already there stays whole.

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
    arrays: dict[str, Any] = {}
    node = _encode_mapper(mapper, "", arrays)
    if not mapper.__sklearn_is_fitted__():
        raise ValueError(f"This {type(mapper).__name__} is not fitted: there is no map to save.")
    with atomic_write(path) as file:
        np.savez(file, header=np.array(json.dumps({"format": FORMAT, **node})), **arrays)


def load_mapper(path: PathLike) -> Any:
    """Read a mapper that `save_mapper` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path-like

    Raises
    ------
    FileFormatError
        If the file is not a saved map, is damaged, or is of a newer format.
    """
    with open(path, "rb") as file:
        if file.peek(2)[:2] != b"PK":
            raise refusal(path, "this is not a saved map, as save_mapper and `fit -o` write one.")
        try:
            with np.load(file, allow_pickle=False) as arrays:
                if "header" not in arrays:
                    raise refusal(path, "this archive is not a saved map: it has no header.")
                header = json.loads(arrays["header"].item())
                if header["format"] > FORMAT:
                    cause = f"it is of format {header['format']}, and this version reads {FORMAT}"
                    raise refusal(path, f"the map is newer than skcrossmap ({cause}). Upgrade.")
                mapper = _decode_mapper(header, arrays)
            _try_out(mapper)
        except FileFormatError:
            raise
        except _UnknownMapperError as error:
            cause = f"it names {error}, which is not one of this version's mappers"
            raise refusal(path, f"{cause}. If a newer skcrossmap saved it, upgrade.") from None
        except Exception as error:  # Damage can surface in zipfile, NumPy, json or the mapper.
            cause = f"the saved map is damaged ({type(error).__name__}: {str(error)[:200]})"
            raise refusal(path, f"{cause}. Copy or fit it again.") from None
    return mapper


def _try_out(mapper: Any) -> None:
    """Arrays that are missing, or do not fit together, should fail now and not at first use."""
    with np.errstate(all="raise", under="ignore"):
        shared = mapper._map_source(np.ones((1, mapper.n_features_in_)))
        target = mapper._map_target(np.ones((1, mapper.n_target_features_)))
        back = mapper._map_back(shared)
    if mapper.flat_target_ not in (True, False) or mapper.pair_fingerprints_.shape[1:] != (2,):
        raise ValueError("its record of the training pairs is malformed")
    if not shared.shape == target.shape == (1, mapper.n_components_):
        raise ValueError("the two sides differ in width")
    if not all(np.isfinite(rows).all() for rows in (shared, target, back)):
        raise ValueError("it holds NaN or infinity")


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _encode_mapper(mapper: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    name = type(mapper).__name__
    if name not in mappers.__all__ or getattr(mappers, name) is not type(mapper):
        raise TypeError(
            f"save_mapper takes skcrossmap's own mappers, not {name}. For a search, save its "
            "best_estimator_; for a Pipeline or a class of your own, use joblib or skops."
        )
    state = {key: value for key, value in vars(mapper).items() if _is_state(key)}
    return {"mapper": name} | {
        part: {key: _encode(value, prefix + key, arrays) for key, value in values.items()}
        for part, values in (("params", mapper.get_params(deep=False)), ("state", state))
    }


def _encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """``value`` as JSON, its arrays moved to ``arrays``."""
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if value.dtype == object:
            return {"strings": list(map(str, value))}
        case np.ndarray():
            arrays[name] = value
            return {"array": name}
        case list() | tuple():
            items = [_encode(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        case dict():
            return {"dict": {k: _encode(v, f"{name}.{k}", arrays) for k, v in value.items()}}
        case np.random.RandomState():
            return {"random_state": _encode(value.get_state(), name, arrays)}
        case object(__array__=_):
            return _encode(np.asarray(value), name, arrays)
    return _encode_mapper(value, f"{name}.", arrays)


def _decode_mapper(node: dict[str, Any], arrays: Any) -> Any:
    if node["mapper"] not in mappers.__all__:
        raise _UnknownMapperError(repr(node["mapper"])[:60])
    params = {key: _decode(value, arrays) for key, value in node["params"].items()}
    mapper = getattr(mappers, node["mapper"])(**params)
    for key, value in node["state"].items():
        if not _is_state(key):
            raise ValueError(f"{key!r} is not a fitted attribute")
        vars(mapper)[key] = _decode(value, arrays)
    return mapper


def _decode(node: Any, arrays: Any) -> Any:
    match node:
        case list():
            return [_decode(item, arrays) for item in node]
        case {"array": name}:
            return arrays[name]
        case {"strings": items}:
            return np.array(items, object)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": items}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case {"random_state": state}:
            generator = np.random.RandomState()
            generator.set_state(_decode(state, arrays))
            return generator
        case dict():
            return _decode_mapper(node, arrays)
    return node
