"""Spherical k-means: cluster rows by their direction."""

import numpy as np

from .._utils.random import draw_seed
from .._utils.rows import map_rows, unit
from .._utils.types import Array

# Rows that are sampled for each cluster, to move the centres and to choose the first ones. Callers
# need cells of similar rows and not the best clustering, so both are set for speed.
_ROWS_PER_CLUSTER = 400
_START_ROWS_PER_CLUSTER = 40
_N_STEPS = 12
_INERTIA = 1e-3  # A centre counts as this share of a row, so that one without rows stays put.


def spherical_kmeans(rows: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """At most ``n_clusters`` unit centres in float32, from a k-means++ start.

    The method is that of Dhillon and Modha (2001): each row joins the centre that is nearest by
    cosine, and each centre moves to the direction of its rows' sum.
    """
    from sklearn.cluster import kmeans_plusplus  # Slow to import, and few programs need it.

    drawn = rng.permutation(len(rows))[: _ROWS_PER_CLUSTER * n_clusters]
    sample = unit(rows[drawn]).astype(np.float32, copy=False)
    n_clusters = min(n_clusters, len(sample))
    start = sample[: _START_ROWS_PER_CLUSTER * n_clusters]
    centers = kmeans_plusplus(start, n_clusters, random_state=draw_seed(rng))[0]
    return move_centers(sample, centers, _N_STEPS)


def move_centers(rows: Array, centers: Array, n_steps: int) -> Array:
    """The unit centres after ``n_steps`` of k-means on unit ``rows``."""
    for _ in range(n_steps):
        members = positions_by_label(nearest_centers(rows, centers), len(centers))
        sums = np.stack([rows[positions].sum(axis=0) for positions in members])
        centers = unit(sums + _INERTIA * centers)
    return centers


def nearest_centers(rows: Array, centers: Array) -> Array:
    """The number of each row's nearest unit centre. They are too few to repay an `Index`."""
    return map_rows(lambda block: (block @ centers.T).argmax(axis=1), rows)


def positions_by_label(labels: Array, n_labels: int) -> list[Array]:
    """The positions of each label in the flattened ``labels``, in ascending order."""
    order = np.argsort(labels.astype(np.min_scalar_type(n_labels)), axis=None, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels.ravel(), minlength=n_labels))[:-1])
