"""The mappers."""

from ._regressor import RegressorMapper as RegressorMapper
from .closed_form import CCAMapper, LeastSquaresMapper, MultiStepMapper, OrthogonalMapper
from .index._estimator import IndexMapper
from .linear import LinearMapper as LinearMapper
from .local import LocallyLinearMapper
from .max_margin import MaxMarginMapper
from .self_learning import SelfLearningMapper

# The methods that work with no argument and can be saved. Each gets the common tests.
__all__ = [
    "CCAMapper",
    "IndexMapper",
    "LeastSquaresMapper",
    "LocallyLinearMapper",
    "MaxMarginMapper",
    "MultiStepMapper",
    "OrthogonalMapper",
    "SelfLearningMapper",
]
