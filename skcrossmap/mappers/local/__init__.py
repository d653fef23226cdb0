"""One linear map for each neighbourhood of the source space."""

from ._estimator import LocallyLinearMapper

__all__ = ["LocallyLinearMapper"]
