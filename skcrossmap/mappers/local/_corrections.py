"""What each neighbourhood adds to the global map."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._utils.types import Array
from ._neighborhoods import Blend


@dataclass(frozen=True)
class Corrections:
    """An affine map for each anchor: ``x @ bases[a] @ matrices[a] + offsets[a]``.

    ``bases`` is None if the matrices are stored whole. Wide vectors have a basis of few columns.
    """

    bases: Array | None  # of shape (n_anchors, n_inputs, rank)
    matrices: Array  # of shape (n_anchors, n_inputs or rank, n_outputs)
    offsets: Array  # of shape (n_anchors, n_outputs)
    normalized_input: bool  # whether x is a normalised row, or the raw one

    @classmethod
    def zeros(
        cls,
        n_anchors: int,
        n_inputs: int,
        n_outputs: int,
        dtype: Any,
        *,
        rank: int | None = None,
        normalized_input: bool = True,
    ) -> Self:
        """Corrections that change nothing, to be filled in. With ``rank=0`` they take no room."""
        bases = None if rank is None else np.zeros((n_anchors, n_inputs, rank), dtype)
        matrices = np.zeros((n_anchors, n_inputs if rank is None else rank, n_outputs), dtype)
        return cls(bases, matrices, np.zeros((n_anchors, n_outputs), dtype), normalized_input)

    @property
    def is_empty(self) -> bool:
        """Whether their rank is zero."""
        return not self.matrices.size

    def scaled(self, factor: float) -> Self:
        """A copy, times a number."""
        bases = None if self.bases is None else self.bases.copy()
        matrices, offsets = self.matrices * factor, self.offsets * factor
        return replace(self, bases=bases, matrices=matrices, offsets=offsets)

    def increase(self, anchor: int, basis: Array | None, matrix: Array, offset: Array) -> None:
        """Add to one correction, in place. Its basis is the same each time, and may be narrow."""
        if self.bases is not None:
            self.bases[anchor, :, : len(matrix)] = basis
        self.matrices[anchor, : len(matrix)] += matrix
        self.offsets[anchor] += offset

    def whole_matrices(self) -> Array:
        """The matrices of shape (n_anchors, n_inputs, n_outputs)."""
        return self.matrices if self.bases is None else self.bases @ self.matrices

    def add_to(self, mapped: Array, rows: Array, blend: Blend) -> None:
        """Add the blend of the corrections of ``rows`` to ``mapped``, in place."""
        for anchor, (members, weights) in blend.by_anchor():
            inputs = rows[members]
            if self.bases is not None:
                inputs = inputs @ self.bases[anchor].astype(rows.dtype, copy=False)
            change = inputs @ self.matrices[anchor].astype(rows.dtype, copy=False)
            change += self.offsets[anchor]
            change *= weights[:, np.newaxis]
            mapped[members] += change
