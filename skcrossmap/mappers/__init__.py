"""The mappers. One that is imported here gets the common tests, saving and the command line."""

from typing import TYPE_CHECKING

from .closed_form._cca import CCAMapper as CCAMapper
from .closed_form._least_squares import LeastSquaresMapper as LeastSquaresMapper
from .closed_form._multi_step import MultiStepMapper as MultiStepMapper
from .closed_form._orthogonal import OrthogonalMapper as OrthogonalMapper
from .local._estimator import LocallyLinearMapper as LocallyLinearMapper
from .max_margin._estimator import MaxMarginMapper as MaxMarginMapper
from .self_learning._estimator import SelfLearningMapper as SelfLearningMapper

if not TYPE_CHECKING:
    __all__ = [name for name in dir() if name.endswith("Mapper")]
else:
    __all__: list[str]
