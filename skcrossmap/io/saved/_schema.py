"""What each class declares in order to be saved.

A file holds named *fields*, and a class's schema says how they relate to its attributes. An
attribute can therefore be renamed without changing the files.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from ..._utils.types import Array

type Record = dict[str, Any]


class Fields:
    """The fields of one saved estimator. Each getter raises ``ValueError`` for a wrong value."""

    def __init__(self, values: Record) -> None:
        self._values = values

    def has(self, name: str) -> bool:
        """Whether the field is there and is not null."""
        return self._values.get(name) is not None

    def get(self, name: str, kind: Any = object) -> Any:
        """A field of the type ``kind``, such as ``bool``, ``list`` or a class of estimator."""
        if name not in self._values:
            raise ValueError(f"the field {name} is missing")
        if not isinstance(self._values[name], kind):
            raise ValueError(f"the field {name} has the wrong type")
        return self._values[name]

    def number(self, name: str) -> float:
        """A finite number."""
        if not isfinite(value := self.get(name, int | float)):
            raise ValueError(f"the field {name} is NaN or infinity")
        return value

    def array(self, name: str, *shape: int | None, kinds: str = "f") -> Array:
        """An array of this shape, where None allows any length. ``kinds`` are NumPy's letters."""
        array = self.get(name, np.ndarray)
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind not in kinds:
            raise ValueError(f"the field {name} has shape {array.shape} and dtype {array.dtype}")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"the field {name} holds NaN or infinity")
        return array

    def optional_array(self, name: str, *shape: int | None) -> Any:
        """Like `array`, or None if the field is null. It must be there either way."""
        return None if self.get(name) is None else self.array(name, *shape)

    def group(self, name: str) -> Fields:
        """The fields of a field that is itself a dict."""
        return Fields(self.get(name, dict))


@dataclass(frozen=True)
class Schema:
    """How one class is saved, beside its constructor's parameters.

    ``write`` gives the fields of a fitted estimator: numbers, strings, arrays, other saved
    estimators, and lists and dicts of those. ``read`` sets the attributes of a new estimator from
    them. ``from_format_1`` turns the parameters and the fitted attributes that format 1 stored
    into today's parameters and fields. It is None for a class that is newer than that format.
    """

    cls: type
    write: Callable[[Any], Record]
    read: Callable[[Any, Fields], None]
    from_format_1: Callable[[Record, Fields], tuple[Record, Record]] | None = None
