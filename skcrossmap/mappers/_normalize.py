"""The "unit" and "center" steps that every mapper applies to both sides."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from .._utils.parallel import thread_map
from .._utils.rows import float_type, inverse_lengths, row_blocks, row_dots
from .._utils.types import Array
from .._utils.validation import require_finite

Steps = tuple[str, ...]


def parse_steps(normalize: Sequence[str] | str | None) -> Steps:
    """Check the ``normalize`` parameter. A step repeated at once changes nothing and is dropped."""
    steps = () if normalize is None else (normalize,) if isinstance(normalize, str) else normalize
    if not isinstance(steps, Sequence) or any(step not in ("unit", "center") for step in steps):
        raise ValueError(
            f"normalize must be None or a sequence of 'unit' and 'center', got {normalize!r}."
        )
    return tuple(step for step, _ in groupby(steps))


def apply_steps(rows: Array, steps: Steps, means: Array, name: str = "The input") -> Array:
    """Normalise a block. ``means`` has a row for each "center". With no steps, no copy is made."""
    rows = np.asarray(rows, float_type(rows))
    if steps[:1] != ("unit",):  # Measuring lengths checks this on the way.
        require_finite(rows, name)
    out, remaining = None, iter(means)
    for step in steps:
        if step == "unit":
            rows = out = np.multiply(rows, inverse_lengths(rows, name)[:, None], out=out)
        else:
            rows = out = np.subtract(rows, next(remaining).astype(rows.dtype), out=out)
    return rows


def fit_means(rows: Array, steps: Steps, weights: Array | None, name: str) -> Array:
    """The mean that each "center" of ``steps`` takes off, without a copy of ``rows``."""
    means = np.empty((0, rows.shape[1]))
    for position, step in enumerate(steps):
        if step == "center":
            means = np.vstack([means, _mean(rows, steps[:position], means, weights, name)])
    return means


def _mean(rows: Array, before: Steps, means: Array, weights: Array | None, name: str) -> Array:
    shares = np.ones(len(rows)) if weights is None else weights / weights.max()

    def total(part: slice) -> Array:
        if not before:
            require_finite(rows[part], name)
            return shares[part] @ rows[part]
        # Steps alternate, so the last one is "unit": fold it into the weights of the sum.
        block = apply_steps(rows[part], before[:-1], means, name) if before[:-1] else rows[part]
        factors = inverse_lengths(block, name)
        return (factors * shares[part]).astype(factors.dtype) @ block

    return np.sum(thread_map(total, row_blocks(rows)), axis=0, dtype=np.float64) / shares.sum()


def undo_steps(rows: Array, steps: Steps, means: Array) -> Array:
    """Invert ``apply_steps``, up to the lengths that the first "unit" removed."""
    remaining = iter(means[::-1].astype(rows.dtype))
    for position in reversed(range(len(steps))):
        if steps[position] != "center":
            continue
        mean = next(remaining)
        if 0 < position < len(steps) - 1:
            # Between two "unit" steps, the lost length is the one that lands on the sphere.
            rows = rows * inverse_lengths(rows)[:, None]
            along = rows @ mean
            reach = np.sqrt(np.maximum(along**2 + 1 - row_dots(mean, mean), 0)) - along
            rows = rows * reach[:, None]
        rows = rows + mean
    return rows
