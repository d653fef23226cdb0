"""The checked training data of a mapper."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._utils.hashing import MAX_FINGERPRINTS, fingerprints, pair_keys
from .._utils.types import Array
from .._utils.validation import zero_rows
from .._utils.warnings import warn


@dataclass(frozen=True, eq=False)
class Pairs:
    """Training data as `BaseMapper.validate_pairs` returns it.

    Attributes
    ----------
    X : ndarray of shape (n_pairs, n_features)
    y : ndarray of shape (n_pairs, n_target_features)
        Finite numbers. They may be the caller's own arrays, so they must not be changed.
    weights : ndarray of shape (n_pairs,) or None
        All above zero: pairs of weight zero have been dropped.
    source_space, target_space : ndarray or None
        All the vectors of each side, or None if ``fit`` was not given them.
    """

    X: Array
    y: Array
    weights: Array | None = None
    source_space: Array | None = None
    target_space: Array | None = None

    @cached_property
    def source_fingerprints(self) -> Array:
        """A 64-bit hash of each row of ``X``."""
        return fingerprints(self.X)

    @cached_property
    def target_fingerprints(self) -> Array:
        """A 64-bit hash of each row of ``y``."""
        return fingerprints(self.y)

    @cached_property
    def distinct(self) -> Array:
        """The position of one copy of each pair, in the order of the pairs' hashes."""
        keys = pair_keys(self.source_fingerprints, self.target_fingerprints)
        return np.unique(keys, return_index=True)[1]

    def distinct_fingerprints(self) -> Array:
        """Hash the distinct pairs, as a mapper's ``pair_fingerprints_`` holds them.

        Returns
        -------
        ndarray of shape (n_distinct, 2)
            The source and the target hash of at most 100,000 pairs.
        """
        kept = self.distinct[:MAX_FINGERPRINTS]
        return np.column_stack([self.source_fingerprints[kept], self.target_fingerprints[kept]])

    def take(self, rows: Array) -> Pairs:
        """Select some of the pairs.

        Parameters
        ----------
        rows : ndarray of int or bool

        Returns
        -------
        Pairs
            With the same two spaces.
        """
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights)

    def without_zero_rows(self) -> Pairs:
        """Drop the pairs in which either side is all zeros, which stands for no vector.

        Returns
        -------
        Pairs
        """
        missing = zero_rows(self.X) | zero_rows(self.y)
        if missing.all():
            raise ValueError("Every pair has a row of zeros, which stands for a missing vector.")
        return self.take(~missing) if missing.any() else self

    def warn_if_few(self) -> None:
        """Warn if either side has fewer distinct rows than the map has dimensions."""
        width = min(self.X.shape[1], self.y.shape[1])
        counts = {
            "pairs": len(self.distinct),
            "source vectors": len(np.unique(self.source_fingerprints)),
            "target vectors": len(np.unique(self.target_fingerprints)),
        }
        for what, count in counts.items():
            if count < width:
                warn(
                    f"{count} distinct {what} are too few to fix a map of {width} dimensions. "
                    "Add pairs, or let SelfLearningMapper find more in the two spaces."
                )
                return
