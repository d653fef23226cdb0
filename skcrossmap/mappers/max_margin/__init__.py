"""A linear map trained on a ranking loss."""

from ._estimator import MaxMarginMapper

__all__ = ["MaxMarginMapper"]
