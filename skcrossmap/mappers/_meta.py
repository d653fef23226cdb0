"""What the mappers that wrap another mapper share."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ..base import BaseMapper
from .max_margin._estimator import MaxMarginMapper


def fresh_base(estimator: Any, kind: type, rng: np.random.Generator) -> Any:
    """An unfitted copy of ``estimator``, by default max-margin, seeded if it was not."""
    if estimator is not None and not isinstance(estimator, kind):
        linear = "linear " * (kind is not BaseMapper)
        raise ValueError(
            f"estimator must be one of skcrossmap's {linear}mappers, got {estimator!r}. "
            "A Pipeline goes around this mapper, not inside it."
        )
    base = MaxMarginMapper() if estimator is None else clone(estimator)
    seed = int(rng.integers(2**31 - 1))
    if base.get_params().get("random_state", 0) is None:
        base.set_params(random_state=seed)
    return base
