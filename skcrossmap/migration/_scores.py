"""Put the scores of different models and queries on one scale.

Every metric ranks documents by a dot product ``u(query) . v(document)``. So over a corpus, a
query's scores have the mean ``u . mean(v)`` and the variance ``u' cov(v) u``, and a sample of the
documents is enough to turn any score into a z-score.
"""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from .._utils.rows import float_type, row_dots, unit
from .._utils.types import Array

# The metrics for which a smaller score is a better hit.
DISTANCES = ("cosine_distance", "euclidean", "squared_euclidean")
SCORE_KINDS = ("cosine", "dot", *DISTANCES)

# The covariance is kept along this many axes, and as a diagonal for the rest. That keeps a merge
# under a millisecond at any width.
_MAX_AXES = 128


class ScoreMoments(NamedTuple):
    """The mean of ``v``, and its covariance as ``axes.T @ axes + diag(other_variances)``."""

    mean: Array
    axes: Array
    other_variances: Array


def fit_moments(documents: Array, metric: str) -> ScoreMoments:
    """Summarise a sample of documents."""
    terms = _document_terms(documents, metric)
    mean = terms.mean(axis=0)
    centered = (terms - mean) / len(terms) ** 0.5
    _, spreads, directions = randomized_svd(centered, min(_MAX_AXES, *terms.shape), random_state=0)
    axes = spreads[:, None] * directions
    other_variances = np.maximum((centered**2).sum(axis=0) - (axes**2).sum(axis=0), 0)
    return ScoreMoments(mean, axes, other_variances)


def z_score_lines(queries: Array, moments: ScoreMoments, metric: str) -> tuple[Array, Array]:
    """For each query, the ``center`` and ``spread`` of `as_similarity` over the corpus."""
    terms = _query_terms(queries, metric).astype(moments.axes.dtype, copy=False)
    along_axes = terms @ moments.axes.T
    spread = np.sqrt(row_dots(along_axes, along_axes) + terms**2 @ moments.other_variances)
    spread[spread == 0] = 1  # A query of zeros scores all documents alike.
    return terms @ moments.mean, spread


def similarities(queries: Array, documents: Array, metric: str) -> Array:
    """`as_similarity` of the score of every query with every document."""
    return _query_terms(queries, metric) @ _document_terms(documents, metric).T


def as_similarity(scores: Array, metric: str) -> Array:
    """A store's scores as ``u . v``, for which larger is better."""
    if metric == "cosine_distance":
        return 1 - scores
    if metric == "euclidean":
        return -(scores**2)
    return -scores if metric == "squared_euclidean" else scores


def as_score(similarity: float, metric: str) -> float:
    """The inverse of `as_similarity`, kept within the scores that the metric can give."""
    if metric == "dot":
        return similarity
    if metric in ("cosine", "cosine_distance"):
        cosine = min(max(similarity, -1.0), 1.0)
        return cosine if metric == "cosine" else 1 - cosine
    square = max(-similarity, 0.0)
    return square**0.5 if metric == "euclidean" else square


def _query_terms(queries: Array, metric: str) -> Array:
    rows = _rows(queries, metric)
    if metric in ("euclidean", "squared_euclidean"):  # -|q - d|² = 2 q.d - |q|² - |d|²
        return np.column_stack([2 * rows, -row_dots(rows, rows), -np.ones_like(rows[:, 0])])
    return rows


def _document_terms(documents: Array, metric: str) -> Array:
    rows = _rows(documents, metric)
    if metric in ("euclidean", "squared_euclidean"):
        return np.column_stack([rows, np.ones_like(rows[:, 0]), row_dots(rows, rows)])
    return rows


def _rows(vectors: Array, metric: str) -> Array:
    if metric in ("cosine", "cosine_distance"):
        return unit(vectors)
    return vectors.astype(float_type(vectors), copy=False)
