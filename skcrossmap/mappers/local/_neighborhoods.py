"""Divide a space among anchors, and blend one matrix an anchor."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..._utils.rows import inverse_lengths, unit
from ..._utils.types import Array
from ..._utils.validation import check_number
from ...search._engine import top_k
from .._holdout import sample_rows


def find_anchors(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """The unit centres of spherical k-means, from a k-means++ start."""
    from sklearn.cluster import kmeans_plusplus

    sample = unit(sample_rows(rows, rng, 400 * count)).astype(np.float32, copy=False)
    count = min(count, len(sample))
    start = sample_rows(sample, rng, 40 * count)
    anchors = kmeans_plusplus(start, count, random_state=int(rng.integers(2**31 - 1)))[0]
    for _ in range(12):
        nearest = top_k(sample, anchors, 1)[0].ravel()
        members = (np.ones(len(sample), np.float32), (nearest, np.arange(len(sample))))
        anchors = unit(csr_array(members, (count, len(sample))) @ sample + anchors / 1000)
    return anchors


def check_neighborhood(threshold: float | None, size: int | None, size_name: str) -> None:
    """A neighbourhood is defined by a cosine or by a size, not by both."""
    if threshold is not None and size is not None:
        raise ValueError(f"Give threshold or {size_name}, not both.")
    if threshold is not None:
        check_number(threshold, "threshold", -1, 1)
    if size is not None:
        check_number(size, size_name, 1, whole=True)


def neighborhood(cosines: Array, threshold: float | None, size: int | None) -> tuple[Array, float]:
    """The rows within ``threshold`` of an anchor, or its ``size`` nearest; and the least cosine."""
    if threshold is not None:
        return np.flatnonzero(cosines >= threshold), threshold
    rows = np.argsort(-cosines, kind="stable")[:size]
    return np.sort(rows), float(cosines[rows[-1]])


class Blend(NamedTuple):
    """For each row, its nearest anchors and the weight of each."""

    anchors: Array
    weights: Array

    @classmethod
    def of(
        cls, rows: Array, anchors: Array, reach: Array, count: int, temperature: float
    ) -> "Blend":
        """A softmax over the cosines. A row within no anchor's ``reach`` gets no weight."""
        near, cosines = top_k(rows, anchors.astype(rows.dtype), count)
        cosines *= inverse_lengths(rows)[:, None]
        weights = np.exp((cosines - cosines[:, :1]) / temperature)
        weights *= np.max(cosines >= reach[near] - 1e-6, axis=1)[:, None] / weights.sum(1)[:, None]
        return cls(near, weights)

    def take(self, rows: Array) -> "Blend":
        """The blend of some of the rows."""
        return Blend(self.anchors[rows], self.weights[rows])

    def weights_of(self, anchor: int) -> Array:
        """Each row's weight on one anchor."""
        return (self.weights * (self.anchors == anchor)).sum(axis=1)

    def apply(self, rows: Array, matrices: Array, offsets: Array | None = None) -> Array:
        """The weighted sum of ``row @ matrix + offset``, by one product for each anchor."""
        used = np.flatnonzero(self.weights)
        used = used[np.argsort(self.anchors.flat[used], kind="stable")]
        anchor, row = self.anchors.flat[used], used // self.anchors.shape[1]
        products = np.empty((len(used), matrices.shape[2]), rows.dtype)
        present, starts = np.unique(anchor, return_index=True)
        for which, start, stop in zip(present, starts, [*starts[1:], len(used)], strict=False):
            matrix = matrices[which].astype(rows.dtype, copy=False)
            np.matmul(rows[row[start:stop]], matrix, out=products[start:stop])
            if offsets is not None:
                products[start:stop] += offsets[which]
        mix = (self.weights.flat[used], (row, np.arange(len(used))))
        return csr_array(mix, (len(rows), len(used)), rows.dtype) @ products
