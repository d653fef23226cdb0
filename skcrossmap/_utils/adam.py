"""The optimiser of the max-margin maps and of the reranker's network."""

import numpy as np

from .types import Array

_BETA_1 = 0.9  # The decay of the gradients' mean, as in the paper.
_BETA_2 = 0.99  # That of their squares. The paper's 0.999 would outlast a whole run.
_EPSILON = 1e-10  # It only prevents a division by zero.


class Adam:
    """One array under Adam (Kingma and Ba 2015). `step` changes ``value`` in place."""

    def __init__(self, value: Array) -> None:
        self.value = value
        self.first_moment = np.zeros_like(value)
        self.second_moment = np.zeros_like(value)
        self.n_steps = 0

    def step(self, gradient: Array, rate: float) -> None:
        """Move each entry by about ``rate`` against ``gradient``."""
        self.n_steps += 1
        self.first_moment += (1 - _BETA_1) * (gradient - self.first_moment)
        self.second_moment += (1 - _BETA_2) * (gradient * gradient - self.second_moment)
        bias_correction = (1 - _BETA_2**self.n_steps) ** 0.5 / (1 - _BETA_1**self.n_steps)
        direction = self.first_moment / (np.sqrt(self.second_moment) + _EPSILON)
        self.value -= rate * bias_correction * direction
