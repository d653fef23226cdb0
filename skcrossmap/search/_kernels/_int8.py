"""The fast kernel: products of vectors rounded to 8-bit integers, with a proved error bound.

If q' and z' are the rounded vectors, then by the Cauchy-Schwarz inequality

    |q . z - q' . z'|  <=  |q - q'| |z|  +  |q'| |z - z'|.

The rounding errors |q - q'| and |z - z'| are measured, not estimated. Two steps keep them small.
Both sides are rotated. And if the candidates lie close to their mean m, as sentence vectors do,
only what is left of them is rounded: for any number a,

    q . z  =  (q - a m) . (z - m)  +  a m . (z - m)  +  q . m.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._utils.parallel import blocks
from ..._utils.rows import row_dots
from ..._utils.types import Array
from .._candidates import Candidates, Queries
from .._tile import ALL, Tile
from ._base import Kernel
from ._onnx import ZERO_POINT, PackedMatrix
from ._rotation import Rotation

_LARGEST_CODE = 127
_LARGEST_SHIFT = 2**30  # The other half of the range of int32 is for the products.
_SMALLEST_STEP = 1e-18  # It stands in for the step of zero rows.
# The rest were chosen by timing, and change no result.
_PIECE_WIDTH = 33 * 256  # A power of two would put a tile's rows into the same cache sets.
_PIECE_BYTES = 2**22
_MOST_QUERIES_FOR_JOINING = 24  # With so few, selecting from each piece would dominate.
_ROUNDED_AT_ONCE = 2**17  # numbers, so that the passes over them stay in a core's cache
_CENTRING_SHARE = 0.25  # Centring costs a pass, so the mean must hold this much of squared length.
# Rotating, centring and rescaling round in float32, each by less than a float32 product does.
_ROUNDING_ALLOWANCE = 8


class _Band(NamedTuple):
    codes: Array
    step: float
    residuals: Array  # |q - q'|
    lengths: Array  # at least |q'|
    mean_share: float  # a
    bias: Array | None
    rounding: Array


class _Piece(NamedTuple):
    """Consecutive candidates that are rounded with one step. A block is one piece, or several."""

    columns: slice
    codes: PackedMatrix
    step: float
    residual: float  # the largest |z - z'|
    length: float  # the largest |z|
    along_mean: Array  # m . (z - m)


@dataclass(frozen=True)
class _IntegerTile(Tile):
    """Scores in multiples of ``unit``. Only those that are read are converted."""

    unit: float = 1.0

    def to_numpy(self, values: Array) -> Array:
        return np.multiply(values, self.unit, dtype=np.float32)

    def group_maxima(self, n_groups: int) -> Array:
        return self.to_numpy(super().group_maxima(n_groups))

    def minus(self, penalties: Array) -> Tile:
        # Penalties are rounded to the same unit, unless they would then overflow.
        if np.abs(penalties).max() > _LARGEST_SHIFT * self.unit:
            return Tile(self.scores(ALL), self.error, self.refine).minus(penalties)
        tile = super().minus(penalties)
        return replace(tile, error=tile.error + self.unit)

    def in_units(self, scores: Array) -> Array:
        return np.rint(scores / self.unit).astype(np.int32)


class Int8Kernel(Kernel):
    """Multiplies in bytes. With ``keep`` it holds the candidates' codes, a byte a number."""

    def __init__(self, candidates: Candidates, keep: bool) -> None:
        super().__init__(candidates)
        self._rotation = Rotation(candidates.n_features)
        self._keep, self._kept = keep, dict[int, _Piece]()
        widest = min(_PIECE_WIDTH, _PIECE_BYTES // candidates.n_features)
        self.block_unit = max(widest // Kernel.block_unit, 1) * Kernel.block_unit
        sample = self._scaled(candidates.sample_rows)
        mean = sample.mean(axis=0)
        is_off_centre = mean @ mean > _CENTRING_SHARE * row_dots(sample, sample).mean()
        self._mean = mean if is_off_centre else None

    @property
    def is_coarse(self) -> bool:
        """Always."""
        return True

    def block_width(self, n_queries: int) -> int:
        """One piece, or for a few queries as many as fill a tile."""
        if n_queries > _MOST_QUERIES_FOR_JOINING or not self._keep:
            return self.block_unit
        return self.tile_size // n_queries

    def load_queries(self, queries: Queries) -> _Band:
        """Round a band of queries."""
        rows, bias, mean_share = queries.factors, queries.bias, 0.0
        if self._mean is not None:
            along_mean = row_dots(rows, self._mean)
            mean_share = float(along_mean.mean() / (self._mean @ self._mean))
            rows = rows - mean_share * self._mean
            bias = along_mean if bias is None else bias + along_mean
        rotated = self._rotation.apply(rows)
        lengths = _lengths(rotated)
        step = _step(rotated)
        codes, residuals = _round(rotated, step)
        codes = (codes + ZERO_POINT).astype(np.uint8)
        rounding = _ROUNDING_ALLOWANCE * self.candidates.rounding_error(queries).max()
        return _Band(codes, step, residuals, lengths + residuals, mean_share, bias, rounding)

    def load_candidates(self, columns: slice) -> list[_Piece]:
        """The rounded pieces of a block."""
        starts = range(columns.start, columns.stop, self.block_unit)
        return [self._kept.get(start) or self._round_piece(start) for start in starts]

    def multiply(self, band: _Band, block: list[_Piece], buffer: Array) -> Tile:
        """The approximate scores."""
        length, residual = max(piece.length for piece in block), max(p.residual for p in block)
        error = band.residuals * length + band.lengths * residual + band.rounding
        if len(block) == 1:
            products = block[0].codes.multiply(band.codes, buffer.view(np.int32))
            unit = band.step * block[0].step
            if band.bias is None:
                return _IntegerTile(products, error, unit=unit)
            np.multiply(products, unit, out=buffer, dtype=np.float32)
        else:
            for piece in block:
                start = piece.columns.start - block[0].columns.start
                scores = buffer[:, start : start + self.block_unit]
                products = piece.codes.multiply(band.codes, np.empty(scores.shape, np.int32))
                np.multiply(products, band.step * piece.step, out=scores, dtype=np.float32)
        if band.bias is not None:
            bias = band.mean_share * np.concatenate([piece.along_mean for piece in block])
            if self.candidates.bias is not None:
                bias += self.candidates.bias[block[0].columns.start : block[-1].columns.stop]
            buffer += bias
            buffer += band.bias[:, None]
        return Tile(buffer, error)

    def _round_piece(self, start: int) -> _Piece:
        width, depth = min(self.block_unit, len(self.candidates) - start), self._rotation.n_outputs
        parts = blocks(width, _ROUNDED_AT_ONCE // depth)
        rotated, along_mean = np.empty((width, depth), np.float32), np.zeros(width, np.float32)
        length = step = residual = 0.0
        for part in parts:
            rows = self._scaled(slice(start + part.start, start + part.stop))
            if self._mean is not None:
                rows = rows - self._mean
                along_mean[part] = row_dots(rows, self._mean)
            self._rotation.apply(rows, out=rotated[part])
            length = max(length, float(_lengths(rotated[part]).max()))
            step = max(step, _step(rotated[part]))

        codes = np.empty((depth, width), np.int8)
        for part in parts:
            rounded, residuals = _round(rotated[part], step)
            codes[:, part] = rounded.astype(np.int8).T
            residual = max(residual, float(residuals.max()))
        columns = slice(start, start + width)
        piece = _Piece(columns, PackedMatrix(codes), step, residual, length, along_mean)
        if self._keep:
            self._kept[start] = piece
        return piece

    def _scaled(self, columns: slice) -> Array:
        rows, scale = self.candidates.factors(columns), self.candidates.scale
        return rows if scale is None else rows * scale[columns, None]


def _step(rows: Array) -> float:
    """The finest step with which all the numbers fit a signed byte."""
    return max(float(max(rows.max(), -rows.min())) / _LARGEST_CODE, _SMALLEST_STEP)


def _round(rows: Array, step: float) -> tuple[Array, Array]:
    """The rows in whole steps, and the length of what each loses. ``rows`` is overwritten."""
    rows *= 1 / step
    codes = np.rint(rows)
    rows -= codes
    return codes, _lengths(rows) * step


def _lengths(rows: Array) -> Array:
    """`row_lengths` without its checks, which the chooser's limits make needless."""
    return np.sqrt(row_dots(rows, rows))
