"""Exact nearest-neighbour search by cosine, and its corrections for hubs."""

from ._engine import nearest
from ._hubness import CSLS, InvertedSoftmax
from ._index import Index

__all__ = ["CSLS", "Index", "InvertedSoftmax", "nearest"]
