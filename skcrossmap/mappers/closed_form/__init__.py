"""Mappers that are solved from the second moments of the pairs."""

from ._base import RunningSums
from ._cca import CCAMapper
from ._least_squares import LeastSquaresMapper
from ._multi_step import MultiStepMapper
from ._orthogonal import OrthogonalMapper

__all__ = ["CCAMapper", "LeastSquaresMapper", "MultiStepMapper", "OrthogonalMapper", "RunningSums"]
