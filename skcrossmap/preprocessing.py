"""The normalisation that mappers apply to both sides, as a transformer of its own."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ._utils.inputs import unwrap_vectors
from ._utils.parallel import thread_map
from ._utils.rows import float_type, inverse_lengths, map_rows, row_blocks, row_dots
from ._utils.types import Array
from ._utils.validation import check_weights, require_finite, zero_rows

__all__ = ["VectorNormalizer"]

Steps = tuple[str, ...]


class VectorNormalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale rows to length one and take off their mean, in any order.

    A row of zeros stands for a missing vector, and is left out of the means. It has no direction,
    so if there is a ``"unit"`` step, it stays zero.

    Parameters
    ----------
    steps : sequence of {"unit", "center"}, one of them, or None, default=("unit", "center")
        ``"unit"`` divides each row by its length. ``"center"`` subtracts the mean that the
        fitted rows had at that step.

    Attributes
    ----------
    steps_ : tuple of str
        The steps, without those that repeat the one before.
    means_ : ndarray of shape (n_center_steps, n_features)
        What each ``"center"`` step subtracts.
    centered_length_ : float
        If the steps begin with ``"center"`` and ``"unit"``, the mean length between the two,
        which `inverse_transform` gives back to every row. Otherwise 1.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Defined only if ``X`` was a data frame.

    References
    ----------
    Artetxe, Labaka and Agirre (2016). Learning principled bilingual mappings of word embeddings
    while preserving monolingual invariance. EMNLP.

    Examples
    --------
    >>> from skcrossmap.preprocessing import VectorNormalizer
    >>> VectorNormalizer().fit_transform([[2, 0], [0, 5], [0, 0]])
    array([[ 0.5, -0.5],
           [-0.5,  0.5],
           [ 0. ,  0. ]])
    """

    steps_: tuple[str, ...]
    means_: Array
    centered_length_: float

    def __init__(self, steps: Sequence[str] | str | None = ("unit", "center")) -> None:
        self.steps = steps

    @classmethod
    def from_means(cls, steps: Sequence[str], means: Array, centered_length: float = 1.0) -> Self:
        """Build a fitted normaliser from means that are known already.

        Parameters
        ----------
        steps : sequence of {"unit", "center"}
        means : ndarray of shape (n_center_steps, n_features)
        centered_length : float, default=1.0

        Returns
        -------
        VectorNormalizer
        """
        normalizer = cls(tuple(steps))
        normalizer.steps_ = parse_steps(steps, "steps")
        normalizer.means_, normalizer.centered_length_ = means, centered_length
        normalizer.n_features_in_ = means.shape[1]
        return normalizer

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Measure the means, a block of rows at a time.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings
        y : ignored
        sample_weight : array-like of shape (n_rows,), default=None

        Returns
        -------
        self
        """
        steps = parse_steps(self.steps, "steps")
        rows = validate_data(self, unwrap_vectors(X))
        weights = None if sample_weight is None else check_weights(sample_weight, len(rows))
        fitted = fit_normalizer(rows, steps, weights, "X")
        self.steps_, self.means_ = fitted.steps_, fitted.means_
        self.centered_length_ = fitted.centered_length_
        return self

    def transform(self, X: Any) -> Array:
        """Apply the steps.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or Embeddings

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        check_is_fitted(self)
        rows = validate_data(self, unwrap_vectors(X), reset=False, ensure_all_finite=False)
        normalized = map_rows(self.transform_block, rows)
        return normalized.copy() if np.may_share_memory(normalized, rows) else normalized

    def transform_block(self, rows: Array, name: str = "X") -> Array:
        """Apply the steps on one thread and without scikit-learn's checks, for inner loops.

        Parameters
        ----------
        rows : ndarray of shape (n_rows, n_features)
        name : str, default="X"
            What to call the rows if they hold NaN or infinity.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            If there are no steps, this may be ``rows`` itself.
        """
        return _apply_steps(rows, self.steps_, self.means_, name)

    def inverse_transform(self, X: Any) -> Array:
        """Undo the steps, as far as they can be undone.

        A ``"unit"`` step loses each row's length. If it is the first step, rows come back with
        their exact direction and length one. If it follows a first ``"center"``, they come back in
        their exact direction from the mean, and all at the average distance from it.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        check_is_fitted(self)
        rows = check_array(unwrap_vectors(X), dtype=[np.float64, np.float32], copy=True)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {rows.shape[1]} features, expected {self.n_features_in_}.")
        missing = zero_rows(rows)
        means = list(self.means_.astype(rows.dtype))
        for position in reversed(range(len(self.steps_))):
            if self.steps_[position] == "unit":
                continue
            mean = means.pop()
            if position < len(self.steps_) - 1:  # Steps alternate, so a "unit" followed.
                rows *= inverse_lengths(rows)[:, np.newaxis]
                rows *= self.centered_length_ if position == 0 else _distance_to_sphere(mean, rows)
            rows += mean
        if "unit" in self.steps_:
            rows[missing] = 0
        return rows

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "means_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def parse_steps(normalize: Any, name: str = "normalize") -> Steps:
    """Check a list of steps. A step that repeats the one before changes nothing, and is dropped."""
    if normalize is None:
        return ()
    steps = (normalize,) if isinstance(normalize, str) else normalize
    if not isinstance(steps, Sequence) or any(step not in ("unit", "center") for step in steps):
        raise ValueError(
            f"{name} must be None or a sequence of 'unit' and 'center', got {normalize!r}."
        )
    return tuple(step for step, _ in groupby(steps))


def fit_normalizer(rows: Array, steps: Steps, weights: Array | None, name: str) -> VectorNormalizer:
    """Fit on an array without copying it. ``name`` is what errors call the rows."""
    shares = np.ones(len(rows)) if weights is None else weights / weights.max()
    means = np.empty((0, rows.shape[1]))
    for position, step in enumerate(steps):
        if step == "center":
            means = np.vstack([means, _mean_after(steps[:position], means, rows, shares, name)])
    length = 1.0
    if steps[:2] == ("center", "unit"):
        lengths = map_rows(lambda block: np.linalg.norm(block - means[0], axis=1), rows)
        present = ~zero_rows(rows)
        if shares[present].any():
            length = float(np.average(lengths[present], weights=shares[present]))
    return VectorNormalizer.from_means(steps, means, length)


def _apply_steps(rows: Array, steps: Steps, means: Array, name: str) -> Array:
    rows = np.asarray(rows, float_type(rows))
    if steps[:1] != ("unit",):  # Measuring the lengths would check this on the way.
        require_finite(rows, name)
    result, buffer = rows, None  # The first step allocates, and the others work in place.
    remaining_means = iter(means.astype(rows.dtype))
    for step in steps:
        if step == "unit":
            factors = inverse_lengths(result, name)[:, np.newaxis]
            result = buffer = np.multiply(result, factors, out=buffer)
        else:
            result = buffer = np.subtract(result, next(remaining_means), out=buffer)
    if "unit" in steps and "center" in steps:
        result[zero_rows(rows)] = 0
    return result


def _mean_after(steps: Steps, means: Array, rows: Array, shares: Array, name: str) -> Array:
    """The weighted mean of the non-zero rows after ``steps``, which are none or end in "unit"."""

    def sums(part: slice) -> tuple[Array, float]:
        block = rows[part]
        weights = np.where(zero_rows(block), 0, shares[part])
        if not steps:
            require_finite(block, name)
            return weights @ block, weights.sum()
        if steps[:-1]:
            block = _apply_steps(block, steps[:-1], means, name)
        # Dividing the weights by the lengths saves writing out the unit rows.
        factors = inverse_lengths(block, name)
        return (factors * weights).astype(factors.dtype) @ block, weights.sum()

    totals, weights = zip(*thread_map(sums, row_blocks(rows)), strict=True)
    return np.array(totals, np.float64).sum(axis=0) / (sum(weights) or 1)


def _distance_to_sphere(start: Array, directions: Array) -> Array:
    """For each unit direction d, the t >= 0 at which ``start + t d`` has length one."""
    along = directions @ start
    distance = np.sqrt(np.maximum(along**2 + 1 - row_dots(start, start), 0)) - along
    return distance[:, np.newaxis]
