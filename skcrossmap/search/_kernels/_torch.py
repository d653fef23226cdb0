"""The kernel for a torch device. Only group maxima and shortlisted scores leave the device."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._utils.types import Array
from .._candidates import Candidates, Queries
from .._tile import Tile, group_maxima
from ._base import Kernel

_BLOCK_WIDTH = 2**16
# A user may let torch multiply float32 in TF32 or bfloat16. The coarser has 8 significant bits,
# so each factor errs by under 2**-7 of itself even if it is truncated.
_REDUCED_PRECISION_ERROR = 2 * 2**-7 + 2**-14


def check_device(device: Any) -> Any:
    """The torch device of this name, if it can be used."""
    try:
        import torch
    except ImportError as error:
        raise ImportError(
            f"Searching on the device {device!r} needs torch, which is the extra 'gpu'."
        ) from error
    try:
        probe = torch.zeros(1, device=device)
        probe.cpu()  # The device "meta" holds no data, and fails only here.
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"torch cannot use the device {device!r}: {reason}") from error
    return probe.device


@dataclass(frozen=True)
class _TorchTile(Tile):
    def to_numpy(self, values: Any) -> Array:
        return values.cpu().numpy()

    def from_numpy(self, values: Array) -> Any:
        return _send(values, self.values.device)

    def group_maxima(self, n_groups: int) -> Array:
        import torch

        return self.to_numpy(group_maxima(self.values, n_groups, torch))

    def group_members(self, rows: Array, groups: Array, n_groups: int) -> Array:
        width = self.values.shape[1]
        columns = np.minimum(np.arange(0, width, n_groups)[:, None] + groups, width - 1)
        return self.to_numpy(self.values[self.from_numpy(rows), self.from_numpy(columns)])

    def log_sum_exp(self) -> Array:
        return self.to_numpy(self.values.logsumexp(dim=1))


def _send(values: Array, device: Any) -> Any:
    import torch

    # torch takes neither read-only arrays nor negative strides.
    return torch.from_numpy(np.require(values, requirements=["C", "W"])).to(device)


class TorchKernel(Kernel):
    """Multiplies on a torch device, which holds the candidates if ``keep`` is set."""

    tile_size = 2**25  # 128 MB in float32
    is_threaded = False  # The device does its own threading.

    def __init__(self, candidates: Candidates, device: Any, keep: bool) -> None:
        super().__init__(candidates)
        self.device = check_device(device)
        self.block_unit = max(min(_BLOCK_WIDTH, self.tile_size // candidates.n_features), 1)
        # On the processor, keeping would only copy the candidates.
        self._keep, self._kept = keep and self.device.type != "cpu", dict[int, Any]()

    def block_width(self, n_queries: int) -> int:
        """A width that does not depend on the queries, so that blocks can be kept."""
        return self.block_unit

    def load_queries(self, queries: Queries) -> tuple[Any, Any, Array, Array]:
        """The rows and biases on the device, and the error at full and at reduced precision."""
        error = self.candidates.rounding_error(queries)
        coarse = error + _REDUCED_PRECISION_ERROR * self.candidates.longest * queries.lengths
        bias = None if queries.bias is None else _send(queries.bias[:, None], self.device)
        return _send(queries.factors, self.device), bias, error, coarse

    def load_candidates(self, columns: slice) -> tuple[Any, Any]:
        """The scaled rows and the biases, on the device."""
        if columns.start in self._kept:
            return self._kept[columns.start]
        scale, bias = self.candidates.scale, self.candidates.bias
        rows = _send(self.candidates.factors(columns), self.device)
        if scale is not None:
            rows = rows * _send(scale[columns, None], self.device)
        block = rows, None if bias is None else _send(bias[columns], self.device)
        if self._keep:
            self._kept[columns.start] = block
        return block

    def multiply(self, band: Any, block: Any, buffer: Array) -> Tile:
        """The scores, on the device."""
        import torch

        (queries, query_bias, error, coarse_error), (rows, bias) = band, block
        # Unlike `@`, a product with `out` is never cast to half precision by `torch.autocast`.
        values = torch.mm(queries, rows.T, out=queries.new_empty((len(queries), len(rows))))
        if bias is not None:
            values += bias
            values += query_bias
        return _TorchTile(values, coarse_error if self.is_coarse else error)

    @property
    def is_coarse(self) -> bool:
        """Whether the user has let torch multiply float32 with fewer bits."""
        import torch

        try:
            return torch.get_float32_matmul_precision() != "highest"
        except RuntimeError:  # It raises if the precision was set for one back end.
            return True
