"""The kernel that always works: BLAS's matrix product, in the candidates' own precision."""

from typing import Any

import numpy as np

from ..._utils.types import Array
from .._candidates import Queries
from .._tile import Tile
from ._base import Kernel

_TALLEST_BAND = 512  # BLAS gains little from more queries at once, and selection likes wide tiles.
# Fewer queries are kept in one band, because each band reads the block again. Splitting 12 queries
# doubled their time. The limit itself was not tuned.
_FEWEST_QUERIES_TO_SPLIT = 64
_QUERIES_PER_FEATURE = 4  # With more, scaling a copy of the block is quicker than scaling the tile.


class FloatKernel(Kernel):
    """Multiplies the candidates where they lie."""

    can_fill_by_columns = True

    def block_width(self, n_queries: int) -> int:
        """As wide as a tile may be. A block that has to be copied is no larger than a tile."""
        width = self.tile_size // min(n_queries, _TALLEST_BAND)
        # One block is quicker to select from than two, but its bands are half as tall.
        if len(self.candidates) <= 2 * width and n_queries >= _FEWEST_QUERIES_TO_SPLIT:
            width *= 2
        if self.candidates.are_read_in_place:
            return width
        return min(width, self.tile_size // self.candidates.n_features)

    def load_queries(self, queries: Queries) -> Queries:
        """The queries as they are."""
        return queries

    def load_candidates(self, columns: slice) -> tuple[Array, Array | None, Array | None]:
        """The rows, their scales and their biases."""
        scale, bias = self.candidates.scale, self.candidates.bias
        return (
            self.candidates.factors(columns),
            None if scale is None else scale[columns],
            None if bias is None else bias[columns],
        )

    def multiply(self, band: Queries, block: Any, buffer: Array | None) -> Tile:
        """The scores, whose only error is rounding."""
        rows, scale, bias = block
        if scale is not None and len(band.factors) > _QUERIES_PER_FEATURE * rows.shape[1]:
            rows, scale = rows * scale[:, None], None
        with np.errstate(all="ignore"):  # Apple's Accelerate raises flags for sound products.
            values = np.matmul(band.factors, rows.T, out=buffer)
        if scale is not None:
            values *= scale
        if band.bias is not None:
            values += bias
            values += band.bias[:, None]
        return Tile(values, self.candidates.rounding_error(band))
