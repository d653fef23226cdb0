"""Exact nearest-neighbour search by cosine, and its corrections for hubs."""

from ._candidates import METRICS
from ._hubness import CSLS, InvertedSoftmax
from ._index import Index, nearest

__all__ = ["CSLS", "METRICS", "Index", "InvertedSoftmax", "nearest"]
