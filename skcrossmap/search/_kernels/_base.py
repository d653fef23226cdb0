"""What a kernel is: a way to multiply queries by candidates, with a bound on its error."""

from abc import ABC, abstractmethod
from typing import Any

from ..._utils.types import Array
from .._candidates import Candidates, Queries
from .._tile import Tile


class Kernel(ABC):
    """Computes tiles of scores. It selects nothing, so it cannot change a result.

    Its methods are called from several threads at once.
    """

    tile_size = 2**21  # Scores that each thread holds. Larger tiles fall out of the cache.
    block_unit = 256  # Blocks are multiples of this wide, which suits vector instructions.
    can_fill_by_columns = False  # Whether `multiply` takes a buffer in Fortran order.
    is_threaded = True  # Whether tiles should be computed side by side.

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates

    @property
    def is_coarse(self) -> bool:
        """Whether it errs by more than rounding, so that its tiles may need refining."""
        return False

    @abstractmethod
    def block_width(self, n_queries: int) -> int:
        """The most candidates to load as one block."""

    @abstractmethod
    def load_queries(self, queries: Queries) -> Any:
        """A band of queries, in the form that `multiply` takes."""

    @abstractmethod
    def load_candidates(self, columns: slice) -> Any:
        """A block of candidates, in the form that `multiply` takes."""

    @abstractmethod
    def multiply(self, band: Any, block: Any, buffer: Array) -> Tile:
        """The scores of a band with a block. ``buffer`` has their shape, and may hold them."""
