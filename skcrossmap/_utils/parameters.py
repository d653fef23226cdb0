"""Rules for the table in which each estimator lists the values that its parameters may take.

A rule is a function of a value and its name, which raises ``ValueError`` if the value is wrong.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .validation import check_number

type Rule = Callable[[Any, str], object]


def check_parameters(estimator: Any, rules: Mapping[str, Rule]) -> None:
    """Apply each rule to its parameter. A subclass may have fixed a parameter, and dropped it."""
    for name, rule in rules.items():
        if hasattr(estimator, name):
            rule(getattr(estimator, name), name)


def number(low: float = 0, high: float = np.inf) -> Rule:
    """A finite number from ``low`` to ``high``."""
    return lambda value, name: check_number(value, name, low, high)


def whole_number(low: int = 1, high: float = np.inf) -> Rule:
    """An integer from ``low`` to ``high``."""
    return lambda value, name: check_number(value, name, low, high, whole=True)


def one_of(*choices: Any) -> Rule:
    """One of a few strings or flags."""

    def check(value: Any, name: str) -> None:
        if not np.isscalar(value) or value not in choices:
            raise ValueError(f"{name} must be one of {choices}, got {value!r}.")

    return check


def auto_or(rule: Rule) -> Rule:
    """``"auto"``, or what ``rule`` allows."""

    def check(value: Any, name: str) -> None:
        if not is_auto(value):
            rule(value, f'{name}, unless "auto",')

    return check


def none_or(rule: Rule) -> Rule:
    """None, or what ``rule`` allows."""

    def check(value: Any, name: str) -> None:
        if value is not None:
            rule(value, name)

    return check


def is_auto(value: Any) -> bool:
    """Whether a parameter, which may be an array, is the string ``"auto"``."""
    return isinstance(value, str) and value == "auto"


flag = one_of(True, False)  # The text "False" would count as true, so it is refused.
