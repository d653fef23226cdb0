"""Spherical k-means: cluster rows by their direction."""

import numpy as np
from scipy.sparse import csr_array

from .._utils.random import draw_seed
from .._utils.rows import unit
from .._utils.types import Array
from ._index import Index

# Rows that are sampled for each cluster, to move the centres and to choose the first ones. Callers
# need cells of similar rows and not the best clustering, so both are set for speed.
_ROWS_PER_CLUSTER = 400
_START_ROWS_PER_CLUSTER = 40
_N_STEPS = 12
_INERTIA = 1e-3  # A centre counts as this share of a row, so that one without rows stays put.


def spherical_kmeans(
    rows: Array, n_clusters: int, rng: np.random.Generator, n_steps: int = _N_STEPS
) -> Array:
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
    ones, positions = np.ones(len(sample), np.float32), np.arange(len(sample))
    for _ in range(n_steps):
        nearest = Index(centers, assume_unit=True).search(sample)[0].ravel()
        members = csr_array((ones, (nearest, positions)), (n_clusters, len(sample)))
        centers = unit(members @ sample + _INERTIA * centers)
    return centers
