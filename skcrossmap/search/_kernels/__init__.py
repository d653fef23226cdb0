"""The ways to multiply queries by candidates, and the choice between them."""

from ._base import Kernel
from ._choice import KernelChooser
from ._floating import FloatKernel

__all__ = ["FloatKernel", "Kernel", "KernelChooser"]
