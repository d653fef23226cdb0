"""The conversion from a ``random_state`` argument to random numbers."""

from numbers import Integral
from typing import Any

import numpy as np

from .types import Array
from .validation import check_number

_SEED_LIMIT = 2**31 - 1  # Every library takes a seed below this.


def make_rng(random_state: Any) -> np.random.Generator:
    """A new generator for an int, a ``RandomState``, a ``Generator`` or None.

    As in scikit-learn, None draws its seed from NumPy's global state, and an object is advanced.
    """
    check_random_state(random_state)
    if isinstance(random_state, np.random.Generator):
        seed = draw_seed(random_state)
    elif isinstance(random_state, np.random.RandomState):
        seed = random_state.randint(_SEED_LIMIT)
    elif random_state is None:
        seed = np.random.randint(_SEED_LIMIT)  # noqa: NPY002
    else:
        seed = random_state
    return np.random.default_rng(seed)


def make_data_rng(random_state: Any) -> np.random.Generator:
    """`make_rng` for data sets and splits: it takes any large int, and uses a ``Generator`` as is.

    A seed must give them the same data in every version, or a saved map would meet its own
    training words in a later test set.
    """
    is_seed = isinstance(random_state, Integral) and int(random_state) >= 0
    if is_seed or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return make_rng(random_state)


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for a task or for another estimator. Draw seeds before the tasks are dispatched."""
    return int(rng.integers(_SEED_LIMIT))


def hold_out_groups(labels: Array, n_held_out: int, rng: np.random.Generator) -> Array:
    """The mask of the rows of ``n_held_out`` random groups. ``labels`` number them from 0."""
    return rng.permutation(int(labels.max()) + 1)[labels] < n_held_out


def check_random_state(random_state: Any, name: str = "random_state") -> None:
    """Refuse what `make_rng` cannot convert."""
    if not isinstance(random_state, np.random.Generator | np.random.RandomState | None):
        name = f"{name}, unless None, a RandomState or a Generator,"
        check_number(random_state, name, 0, 2**32 - 1, whole=True)
