"""The control: targets that one linear map made, with the noise of the real ones."""

from collections.abc import Iterator

import numpy as np

from .._utils.types import Array
from .._utils.warnings import silenced
from ..mappers import LeastSquaresMapper

# Each run costs as much as the study itself, and three already agree to about 0.01.
N_CONTROLS = 3
# With few pairs a dimension, the correction of the residuals is capped at a factor of two.
_MIN_NOISE_SHARE = 0.25


def linear_targets(X: Array, y: Array, words: Array, rng: np.random.Generator) -> Iterator[Array]:
    """For each run, one least-squares map of X, plus each residual with a random sign.

    This is the wild bootstrap of Wu (1986). ``words`` numbers the source word of each pair, and a
    word's pairs share their sign.
    """
    with silenced():
        fitted = LeastSquaresMapper(normalize=None).fit(X, y).predict(X).reshape(y.shape)
    # Residuals are smaller than the noise, by the share of it that the fit has taken up.
    noise = (y - fitted) / max(1 - X.shape[1] / len(X), _MIN_NOISE_SHARE) ** 0.5
    for signs in rng.choice(np.array([-1, 1], np.float32), (N_CONTROLS, words.max() + 1)):
        yield fitted + noise * signs[words, np.newaxis]
