"""Choose the kernel for each search. The choice changes only the time that it takes."""

from typing import Any

import numpy as np

from .._candidates import Candidates, Queries
from . import _onnx
from ._base import Kernel
from ._floating import FloatKernel
from ._int8 import Int8Kernel
from ._torch import TorchKernel, check_device

# Where the integer kernel starts to win, as timed on a processor with AVX-512 VNNI.
_FEWEST_FEATURES = 96
_FEWEST_CANDIDATES = 10_000
_MORE_CANDIDATES_PER_HIT = 300
_QUERIES_THAT_REPAY_ROUNDING = 600
_PRODUCTS_THAT_REPAY_IMPORT = 2e10  # multiplications, over all the searches of one index
# However few its queries, a search reads every candidate. An index that has been read this often,
# and is too large for the cache, is likely to repay a copy of a quarter the size.
_SEARCHES_THAT_SHOW_REUSE = 4
_NUMBERS_BEYOND_CACHE = 2**24

# Its limits: sums of byte products must fit 32 bits, and squared lengths must fit float32.
_MOST_FEATURES = 2**16
_SHORTEST, _LONGEST = 1e-12, 1e12


class KernelChooser:
    """The kernels of one index. With ``keep``, what they prepare serves later searches too."""

    def __init__(self, candidates: Candidates, device: Any, keep: bool) -> None:
        if device is not None:
            check_device(device)
        self._candidates, self._device = candidates, device
        self._keep = keep and not candidates.is_memory_mapped
        self._prepared: Kernel | None = None
        self._n_searches = self._n_queries = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """What a kernel has prepared belongs to this process, and is left behind."""
        return KernelChooser, (self._candidates, self._device, self._keep)

    def choose(self, queries: Queries, k: int = 1) -> Kernel:
        """The fastest kernel for a search that keeps ``k`` candidates for each query."""
        if self._device is not None:
            return self._on_device()
        self._n_searches += 1
        self._n_queries += len(queries.vectors)
        if not (
            self._suits_integers(queries, k) and self._repays(queries) and _onnx.is_available()
        ):
            return FloatKernel(self._candidates)
        if not self._keep:
            return Int8Kernel(self._candidates, keep=False)
        self._prepared = self._prepared or Int8Kernel(self._candidates, keep=True)
        return self._prepared

    def choose_precise(self) -> Kernel:
        """The fastest kernel whose only error is rounding."""
        if self._device is not None and not self._on_device().is_coarse:
            return self._on_device()
        return FloatKernel(self._candidates)

    def _on_device(self) -> Kernel:
        self._prepared = self._prepared or TorchKernel(self._candidates, self._device, self._keep)
        return self._prepared

    def _suits_integers(self, queries: Queries, k: int) -> bool:
        candidates = self._candidates
        return bool(
            candidates.dtype == np.float32
            and _FEWEST_FEATURES <= candidates.n_features <= _MOST_FEATURES
            and len(candidates) >= _FEWEST_CANDIDATES + _MORE_CANDIDATES_PER_HIT * k
            and _SHORTEST < candidates.longest < _LONGEST
            and ((queries.lengths > _SHORTEST) | (queries.lengths == 0)).all()
            and queries.lengths.max(initial=0) < _LONGEST
        )

    def _repays(self, queries: Queries) -> bool:
        size = self._candidates.vectors.size
        is_reused = self._keep and self._n_searches >= _SEARCHES_THAT_SHOW_REUSE
        if is_reused and size > _NUMBERS_BEYOND_CACHE:
            return True
        n_queries = self._n_queries if self._keep else len(queries.vectors)
        return (
            n_queries >= _QUERIES_THAT_REPAY_ROUNDING
            and self._n_queries * size >= _PRODUCTS_THAT_REPAY_IMPORT
        )
