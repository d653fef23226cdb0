"""Check what ``fit`` is given, and bundle it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state

from ._utils.hashing import fingerprints
from ._utils.inputs import as_rows, unwrap_vectors
from ._utils.parallel import blocks
from ._utils.types import Array
from ._utils.validation import check_number
from .exceptions import CrossMapWarning
from .search import nearest

MOST_FINGERPRINTS = 100_000


@dataclass(frozen=True)
class Pairs:
    """Checked training data. A space is ``None`` if the paired rows are all there is."""

    X: Array
    y: Array
    weights: Array | None = None
    source_space: Array | None = None
    target_space: Array | None = None


def check_targets(y: Any) -> Array:
    """``y`` as a numeric array of one or two dimensions. NaN is caught later, block by block."""
    return check_array(unwrap_vectors(y), ensure_2d=False, ensure_all_finite=False, input_name="y")


def check_space(space: Any, rows: Array, name: str, rows_name: str) -> Array | None:
    """Refuse a space that the paired ``rows`` were not taken from."""
    if space is None:
        return None
    vectors = np.asarray(unwrap_vectors(space))
    vectors = as_rows(vectors[:, None] if vectors.ndim == rows.shape[1] == 1 else vectors, name)
    if vectors.shape[1] != rows.shape[1]:
        cause = f"{name} has {vectors.shape[1]} dimensions and {rows_name} has {rows.shape[1]}"
    elif not _holds(vectors, rows[np.linspace(0, len(rows) - 1, 5).astype(int)]):
        cause = f"The rows of {rows_name} are not in {name}"
    else:
        return vectors
    raise ValueError(
        f"{cause}. It must hold all the vectors of that side, the paired ones among them: check "
        "that the two spaces are not swapped. If a Pipeline step changes X before the mapper, "
        "pass source_space as a plain array to Pipeline(..., transform_input=['source_space']), "
        "with sklearn.set_config(enable_metadata_routing=True)."
    )


def _holds(space: Array, probes: Array) -> bool:
    """Whether each probe is a row of ``space``, give or take a change of precision."""
    probes = probes[np.isfinite(probes).all(axis=1)].astype(np.float64)
    if not len(probes):
        return True
    column = np.ptp(probes, axis=0).argmax()
    values = space[:, column].astype(np.float64)

    def holds(probe: Array) -> bool:
        slack = 1e-3 * np.abs(probe).max()
        near = np.flatnonzero(np.abs(values - probe[column]) <= slack)
        gaps = (np.abs(space[near[part]] - probe).max(axis=1) for part in blocks(len(near), 1024))
        return any(gap.min() <= slack for gap in gaps)

    return all(map(holds, probes)) or _nearly_holds(space, probes)


def _nearly_holds(space: Array, probes: Array) -> bool:
    """A randomised PCA's ``fit_transform`` differs from its ``transform`` by some percent."""
    center = space[:: len(space) // 1000 + 1].mean(axis=0, dtype=np.float64)
    gaps = np.linalg.norm(space[nearest(probes, space)[0][:, 0]] - probes, axis=1)
    lengths = np.minimum(np.linalg.norm(probes - center, axis=1), np.linalg.norm(probes, axis=1))
    return bool(np.all(gaps <= 0.1 * lengths))


def pair_fingerprints(pairs: Pairs) -> Array:
    """The distinct (source, target) hashes of the pairs, or of an even sample of very many."""
    step = len(pairs.X) // (MOST_FINGERPRINTS + 1) + 1
    source, target = fingerprints(pairs.X[::step]), fingerprints(pairs.y[::step])
    first = np.unique(3 * source + target, return_index=True)[1]
    return np.column_stack([source[first], target[first]])


def warn_if_few(n_distinct: int, pairs: Pairs) -> None:
    """Say so if the pairs cannot determine a map."""
    width = min(pairs.X.shape[1], pairs.y.shape[1])
    if n_distinct < width:
        warnings.warn(
            f"{n_distinct} distinct pairs are too few to fix a map of {width} dimensions. Add "
            "pairs, or let SelfLearningMapper (--self-learning) find more in the two spaces.",
            CrossMapWarning,
            stacklevel=4,
        )


def auto_or_number(
    value: Any, name: str, low: float = 0, high: float = np.inf, *, whole: bool = False
) -> Any:
    """``None`` for "auto", or else the checked number."""
    if isinstance(value, str) and value == "auto":
        return None
    check_number(value, f'{name}, unless "auto",', low, high, whole=whole)
    return value


def seeded(random_state: Any) -> np.random.Generator:
    """A generator for a ``random_state`` parameter."""
    if isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state.integers(2**31 - 1))
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def check_flag(estimator: Any, name: str) -> bool:
    """The parameter ``name``, which must be True or False: the text "False" would be true."""
    return bool(check_choice(estimator, name, (True, False)))


def check_choice(estimator: Any, name: str, choices: tuple[Any, ...]) -> Any:
    """The parameter ``name``, which must be one of ``choices``."""
    value = getattr(estimator, name)
    if not np.isscalar(value) or value not in choices:
        raise ValueError(f"{name} must be one of {choices}, got {value!r}.")
    return value
