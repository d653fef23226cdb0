"""Fingerprints: 64-bit hashes by which equal rows are recognised without being kept."""

from functools import cache

import numpy as np

from .rows import map_rows
from .types import Array
from .validation import check_number

# A fitted mapper remembers this many pairs, in 1.6 MB. Few dictionaries are larger.
MAX_FINGERPRINTS = 100_000
# Hashes are taken in float32, where smaller rows would all be zero and larger ones infinite.
_FLOAT32_RANGE = (1e-37, 1e38)


@cache
def _multipliers(width: int) -> Array:
    # Saved maps hold fingerprints, and the bit generator's raw stream is frozen across releases.
    return np.random.PCG64(0).random_raw(width) | np.uint64(1)


def fingerprints(rows: Array) -> Array:
    """A 64-bit hash of each row, equal for rows that are equal in float32."""

    def hash_block(block: Array) -> Array:
        if block.dtype.itemsize > 4 and 0 < (peak := np.abs(block).max(initial=0)) < np.inf:
            check_number(float(peak), "The largest value in the vectors", *_FLOAT32_RANGE)
        width = block.shape[1]
        padded = np.empty((len(block), width + width % 2), "<f4")
        padded[:, width:] = 0
        np.add(block, 0, out=padded[:, :width], casting="unsafe")  # -0.0 + 0 is 0.0
        bits = padded.view("<u8")
        bits ^= bits >> 29  # Or vectors of signs would differ in their high bits alone.
        return np.einsum("ij,j->i", bits, _multipliers(bits.shape[1]))

    return map_rows(hash_block, rows)


def pair_keys(source_fingerprints: Array, target_fingerprints: Array) -> Array:
    """One hash for each pair of rows. The odd factor tells (a, b) from (b, a)."""
    return 3 * source_fingerprints + target_fingerprints


def distinct_pairs(pair_fingerprints: Array, most: int) -> Array:
    """The position of one copy of each pair, for the ``most`` pairs with the lowest hashes."""
    return np.unique(pair_keys(*pair_fingerprints.T), return_index=True)[1][:most]


def merge_fingerprints(first: Array, second: Array) -> Array:
    """Two records of training pairs, each of shape (n_pairs, 2), as one."""
    both = np.vstack([first, second])
    return both[distinct_pairs(both, MAX_FINGERPRINTS)]


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first position of each distinct row, ascending, and each row's number among those."""
    _, first, inverse = np.unique(fingerprints(rows), return_index=True, return_inverse=True)
    return np.unique(first[inverse], return_inverse=True)
