"""Turn estimators into a tree of JSON values and a set of arrays, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from ..._utils.inputs import unwrap_vectors
from ..._utils.types import Array
from ._schema import Fields, Record, Schema
from ._table import SCHEMAS

_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class UnknownClassError(Exception):
    """The header names a class that is not in the table."""


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def schema_of(estimator: Any) -> Schema:
    """The schema of exactly this class: a subclass may need more than its parent saves."""
    name = type(estimator).__name__
    if name not in SCHEMAS or SCHEMAS[name].cls is not type(estimator):
        raise TypeError(
            f"save_mapper takes skcrossmap's own mappers, not {name}. For a search, save its "
            "best_estimator_. For a regressor (in a RegressorMapper too), a Pipeline or a class "
            "of your own, use joblib or skops."
        )
    return SCHEMAS[name]


class Encoder:
    """Collects the arrays that it meets, each under its path in the tree."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def estimator(self, estimator: Any, path: str = "", *, as_parameter: bool = False) -> Record:
        """An estimator's node. One that is a parameter is only ever cloned, so it has no fields."""
        schema = schema_of(estimator)
        parameters = {
            name: self.value(value, f"{path}params.{name}", as_parameter=True)
            for name, value in estimator.get_params(deep=False).items()
        }
        fields = None
        if not as_parameter:
            written = schema.write(estimator)
            fields = {name: self.value(value, path + name) for name, value in written.items()}
        return {"class": schema.cls.__name__, "params": parameters, "fields": fields}

    def value(self, value: Any, path: str, *, as_parameter: bool = False) -> Any:
        value = unwrap_vectors(value)  # Anchors may be given in any container.
        match value:
            case np.generic():
                return self.value(value.item(), path)
            case float() if not np.isfinite(value):  # JSON has no such numbers.
                return {"float": repr(value)}
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray() if value.dtype == object:
                return {"strings": list(map(str, value))}
            case np.ndarray():
                same = (name for name, array in self.arrays.items() if array is value)
                name = next(same, path)
                self.arrays[name] = value
                return {"array": name}
            case list() | tuple():
                items = [self.value(item, f"{path}.{i}") for i, item in enumerate(value)]
                return items if isinstance(value, list) else {"tuple": items}
            case dict():
                return {"dict": {k: self.value(v, f"{path}.{k}") for k, v in value.items()}}
            case np.random.RandomState():
                return {"random_state": self.value(value.get_state(), path)}
            case np.random.Generator():
                return {"generator": self.value(value.bit_generator.state, path)}
            case FrozenEstimator():  # A parameter stays frozen, so that a refit keeps its map.
                node = self.estimator(value.estimator, f"{path}.")
                return {"frozen": node} if as_parameter else node
            case object(__array__=_):
                return self.value(np.asarray(value), path)
        return self.estimator(value, f"{path}.", as_parameter=as_parameter)


def decode(node: Any, arrays: Mapping[str, Array]) -> Any:
    """The value of a node of either format. Format 1's estimators are migrated on the way."""
    match node:
        case list():
            return [decode(item, arrays) for item in node]
        case {"array": name}:
            return arrays[name]
        case {"float": text}:
            return float(text)
        case {"strings": items}:
            return np.array(items, object)
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"dict": items}:
            return _decode_record(items, arrays)
        case {"random_state": state}:
            random_state = np.random.RandomState()
            random_state.set_state(decode(state, arrays))
            return random_state
        case {"generator": state}:
            return _generator(decode(state, arrays))
        case {"frozen": estimator}:
            return FrozenEstimator(decode(estimator, arrays))
        case {"class": name, "params": parameters, "fields": fields}:
            fields = None if fields is None else _decode_record(fields, arrays)
            return _build(_schema_named(name), _decode_record(parameters, arrays), fields)
        case {"mapper": name, "params": parameters, "state": state}:
            return _migrate(name, _decode_record(parameters, arrays), _decode_state(state, arrays))
        case dict():
            raise ValueError(f"an object with the keys {list(node)[:5]} stands for no value")
    return node


def _decode_record(nodes: Record, arrays: Mapping[str, Array]) -> Record:
    return {name: decode(node, arrays) for name, node in nodes.items()}


def _decode_state(nodes: Record, arrays: Mapping[str, Array]) -> Record:
    """Format 1's attributes. A mapper among them also gives its own, as ``NAME.state``."""
    state = _decode_record(nodes, arrays)
    for name, node in nodes.items():
        if isinstance(node, dict) and "mapper" in node:
            state[f"{name}.state"] = _decode_record(node["state"], arrays)
    return state


def _schema_named(name: str) -> Schema:
    if name not in SCHEMAS:
        raise UnknownClassError(repr(name)[:60])
    return SCHEMAS[name]


def _build(schema: Schema, parameters: Record, fields: Record | None) -> Any:
    estimator = schema.cls(**parameters)
    if fields is not None:
        schema.read(estimator, Fields(fields))
    return estimator


def _migrate(name: str, parameters: Record, state: Record) -> Any:
    """Build an estimator from the fitted attributes that format 1 stored."""
    schema = _schema_named(name)
    if schema.from_format_1 is None:
        raise ValueError(f"format 1 had no {name}")
    if not state:  # An unfitted base, given as a parameter.
        return _build(schema, parameters, None)
    return _build(schema, *schema.from_format_1(parameters, Fields(state)))


def _generator(state: Record) -> np.random.Generator:
    if state["bit_generator"] not in _BIT_GENERATORS:
        raise UnknownClassError(repr(state["bit_generator"])[:60])
    bit_generator = getattr(np.random, state["bit_generator"])()
    bit_generator.state = state
    return np.random.Generator(bit_generator)
