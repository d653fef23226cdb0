"""A small neural network that scores candidates, trained on whole lists of them.

With scores s and the set R of a word's right candidates, the loss is

    -log(sum of softmax(s) over R)  +  the logistic loss of each candidate.

The first term puts a right candidate first, and the second makes a score mean the same from word
to word. scikit-learn's MLPClassifier has the second alone, and lost a point on validation splits.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from .._utils.adam import Adam
from .._utils.types import Array

# On validation splits of four dictionaries, halving or doubling the units or the steps, or a decay
# from 0.1 to 1.5, moved precision by under half a point. The batch and the rate are first guesses.
_N_HIDDEN = 32
_N_STEPS = 450
_BATCH_WORDS = 64
_LEARNING_RATE = 0.01  # It falls to zero in a straight line.
_WEIGHT_DECAY = 0.3

_INITIAL_SCALE = 0.5
_INITIAL_BIAS = -3.0  # About the log-odds that any one candidate is right.
_MIN_DEVIATION = 0.05  # A feature that hardly varied in training must not be blown up later.
_IMPOSSIBLE = -1e4  # The score of an invalid candidate while training. Its exponential is zero.


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units over raw features, and one output."""

    hidden_weights: Array  # (n_features, n_hidden)
    hidden_biases: Array  # (n_hidden,)
    output_weights: Array  # (n_hidden,)
    output_bias: float

    def score(self, features: Array, valid: Array) -> Array:
        """The logit of each candidate, and minus infinity where it is not ``valid``."""
        rows = features.reshape(-1, features.shape[-1])
        hidden = np.maximum(rows @ self.hidden_weights + self.hidden_biases, 0)
        scores = hidden @ self.output_weights + self.output_bias
        return np.where(valid, scores.reshape(valid.shape), -np.inf)


def average(networks: list[Network]) -> Network:
    """The one wider network whose score is the mean of theirs."""
    return Network(
        np.hstack([network.hidden_weights for network in networks]),
        np.hstack([network.hidden_biases for network in networks]),
        np.hstack([network.output_weights for network in networks]) / len(networks),
        float(np.mean([network.output_bias for network in networks])),
    )


def train(features: Array, right: Array, valid: Array, seed: int) -> Network:
    """Fit a network to ``features`` (n_words, n_candidates, n_features), by Adam.

    ``right`` and ``valid`` are masks of shape (n_words, n_candidates).
    """
    rng = np.random.default_rng(seed)
    mean = features[valid].mean(axis=0)
    deviation = np.maximum(features[valid].std(axis=0), _MIN_DEVIATION)
    standardized = (features - mean) / deviation

    def initial_weights(*shape: int) -> Adam:
        return Adam(rng.standard_normal(shape, np.float32) * (_INITIAL_SCALE / shape[0] ** 0.5))

    weights = initial_weights(len(mean), _N_HIDDEN), initial_weights(_N_HIDDEN)
    biases = Adam(np.zeros(_N_HIDDEN, np.float32)), Adam(np.full(1, _INITIAL_BIAS, np.float32))
    batches = np.resize(rng.permutation(len(features)), (_N_STEPS, _BATCH_WORDS))
    for step, batch in enumerate(batches):
        inputs = standardized[batch].reshape(-1, len(mean))
        hidden = np.maximum(inputs @ weights[0].value + biases[0].value, 0)
        scores = (hidden @ weights[1].value + biases[1].value).reshape(len(batch), -1)
        gradient = _loss_gradient(np.where(valid[batch], scores, _IMPOSSIBLE), right[batch]).ravel()
        hidden_gradient = np.outer(gradient, weights[1].value)
        hidden_gradient *= np.sign(hidden)  # The slope of a rectified unit: 1 if it is on, else 0.

        rate = _LEARNING_RATE * (1 - step / _N_STEPS)
        for layer in weights:
            layer.value *= 1 - rate * _WEIGHT_DECAY
        weights[0].step(inputs.T @ hidden_gradient, rate)
        biases[0].step(hidden_gradient.sum(axis=0), rate)
        weights[1].step(gradient @ hidden, rate)
        biases[1].step(gradient.sum(keepdims=True), rate)

    raw_weights = weights[0].value / deviation[:, None]  # Standardising is folded into the layer.
    raw_biases = biases[0].value - mean @ raw_weights
    return Network(raw_weights, raw_biases, weights[1].value, float(biases[1].value[0]))


def _loss_gradient(scores: Array, right: Array) -> Array:
    """The gradient of the mean loss of a batch of words, by their candidates' scores."""
    gradient = expit(scores)
    gradient[right] -= 1
    answerable = right.any(axis=1)
    among_right = np.where(right, scores, _IMPOSSIBLE)[answerable]
    gradient[answerable] += softmax(scores[answerable], axis=1) - softmax(among_right, axis=1)
    return gradient / len(scores)
