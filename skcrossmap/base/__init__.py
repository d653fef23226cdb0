"""The contract that every mapper keeps, and the base class for a mapper of your own."""

from ._mapper import BaseMapper
from ._pairs import Pairs
from ._reversed import ReversedMapper

__all__ = ["BaseMapper", "Pairs", "ReversedMapper"]
