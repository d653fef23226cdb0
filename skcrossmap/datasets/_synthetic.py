"""Synthetic pairs of spaces, joined by a map that is known.

A seed gives the same spaces in every version. So this module shares no arithmetic with the rest of
the library, whose k-means and normalisation are free to change.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._utils.random import make_data_rng
from .._utils.validation import check_number

_KINDS = ("orthogonal", "linear", "piecewise")
_MOST_STRETCH = 3  # The linear kind's singular values run from this down to its inverse.

# The shape of the source. These are not tuned: they only have to break every symmetry.
_N_CLUSTERS = 24
_CLUSTER_SPREADS = (0.4, 0.9)  # The range of deviations within a cluster. Between clusters it is 1.
_OFF_CENTRE = 0.3  # the deviation of each coordinate of the mean
_SPECTRUM_DECAY = 0.3  # Direction i is scaled by i ** -decay.

_ANCHOR_STEPS = 10  # Anchors need only settle inside the cloud, not converge.


@dataclass(frozen=True, eq=False)
class PlantedSpaces:
    """Two spaces and the map between them, as `make_spaces` returns them.

    Without noise, ``target.vectors[i]`` is ``source.vectors[i] @ maps[regions[i]]``.

    Attributes
    ----------
    source, target : Embeddings
        float32 vectors of the words ``s0, s1, ...`` and ``t0, t1, ...``.
    dictionary : Dictionary
        Every pair ``("s0", "t0"), ("s1", "t1"), ...``.
    maps : ndarray of shape (n_regions, n_features, n_target_features)
        The map of each region. There is one region unless the kind is ``"piecewise"``.
    regions : ndarray of shape (n_words,)
        The region of each row.
    anchors : ndarray of shape (n_regions, n_features)
        Unit vectors. A source vector is in the region of the anchor nearest to it by cosine.

    Examples
    --------
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(kind="piecewise", random_state=0)
    >>> spaces.maps.shape, spaces.anchors.shape
    ((4, 20, 20), (4, 20))
    """

    source: Embeddings
    target: Embeddings
    dictionary: Dictionary
    maps: NDArray[np.float64] = field(repr=False)
    regions: NDArray[np.intp] = field(repr=False)
    anchors: NDArray[np.float64] = field(repr=False)


def make_spaces(
    n_words: int = 2000,
    n_features: int = 20,
    n_target_features: int | None = None,
    *,
    kind: Literal["orthogonal", "linear", "piecewise"] = "orthogonal",
    n_regions: int = 4,
    departure: float = 1.0,
    noise: float = 0.0,
    random_state: int | np.random.RandomState | np.random.Generator | None = None,
) -> PlantedSpaces:
    """Make two embedding spaces that a planted map joins.

    Like real embeddings, the source is off centre, stretched along some directions, and made of
    clusters of unequal size, so that no rotation of it looks like another.

    Parameters
    ----------
    n_words : int, default=2000
        Rows in each space. Row ``i`` of the target translates row ``i`` of the source.
    n_features : int, default=20
        Width of the source.
    n_target_features : int, default=None
        Width of the target. ``None`` means ``n_features``.
    kind : {"orthogonal", "linear", "piecewise"}, default="orthogonal"
        ``"orthogonal"`` plants a rotation (orthonormal rows or columns if the widths differ).
        ``"linear"`` also stretches, with singular values from 1/3 to 3. ``"piecewise"`` plants
        one linear map in each region, around a shared rotation.
    n_regions : int, default=4
        Regions of the piecewise kind: the cosine cells of as many anchors.
    departure : float, default=1.0
        How far a region's map is from the shared one. It is ``shared + departure * own``, scaled
        to the Frobenius norm of ``shared``, where ``own`` is a rotation drawn for that region.
        With 0 the truth is one rotation.
    noise : float, default=0.0
        Root mean square of the Gaussian noise added to the target, as a fraction of the target's.
    random_state : int, RandomState or Generator, default=None
        Seed. With one seed, calls that differ only in ``noise`` share the source and the maps.

    Returns
    -------
    PlantedSpaces
        With ``source``, ``target``, ``dictionary``, ``maps``, ``regions`` and ``anchors``.

    Examples
    --------
    >>> import numpy as np
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(100, 5, kind="linear", random_state=0)
    >>> np.allclose(spaces.source.vectors @ spaces.maps[0], spaces.target.vectors, atol=1e-5)
    True
    """
    width = n_features if n_target_features is None else n_target_features
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {_KINDS}, got {kind!r}.")
    check_number(n_words, "n_words", 1, whole=True)
    check_number(n_features, "n_features", 1, whole=True)
    check_number(width, "n_target_features", 1, whole=True)
    check_number(n_regions, "n_regions", 1, whole=True)
    check_number(departure, "departure")
    check_number(noise, "noise")
    n_regions = n_regions if kind == "piecewise" else 1
    if n_regions > n_words:
        raise ValueError(f"n_regions={n_regions} is more than n_words={n_words}.")
    rng = make_data_rng(random_state)

    X = _cloud(rng, n_words, n_features).astype(np.float32)
    maps = _rotation(rng, n_features, width)[np.newaxis]
    if kind == "linear":
        rank = min(n_features, width)
        stretch = np.geomspace(_MOST_STRETCH, 1 / _MOST_STRETCH, rank)
        maps[0] = _rotation(rng, n_features, rank) * stretch @ _rotation(rng, rank, width)
    elif kind == "piecewise":
        own = np.stack([_rotation(rng, n_features, width) for _ in range(n_regions)])
        maps = np.linalg.norm(maps) * _unit(maps + departure * own, axis=(1, 2))
    anchors = _anchors(rng, _unit(X.astype(np.float64)), n_regions)
    regions = np.argmax(X @ anchors.T, axis=1)

    y = np.empty((n_words, width))
    for region, matrix in enumerate(maps):
        y[regions == region] = X[regions == region] @ matrix
    y += noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(y.shape)

    sources, targets = ([f"{side}{i}" for i in range(n_words)] for side in "st")
    return PlantedSpaces(
        Embeddings(sources, X),
        Embeddings(targets, y.astype(np.float32)),
        Dictionary(list(zip(sources, targets, strict=True))),
        maps,
        regions,
        anchors,
    )


def _unit(array: NDArray, axis: int | tuple[int, int] = 1) -> NDArray:
    norms = np.linalg.norm(array, axis=axis, keepdims=True)
    return array / np.where(norms > 0, norms, 1)


def _rotation(rng: np.random.Generator, rows: int, columns: int) -> NDArray:
    """Draw uniformly a matrix whose singular values are all 1."""
    left, _, right = np.linalg.svd(rng.standard_normal((rows, columns)), full_matrices=False)
    return left @ right


def _cloud(rng: np.random.Generator, n: int, width: int) -> NDArray:
    """Draw an off-centre Gaussian mixture whose spectrum decays."""
    shares = 1 / np.sqrt(np.arange(1, _N_CLUSTERS + 1))
    cluster = rng.choice(_N_CLUSTERS, n, p=shares / shares.sum())
    centres = rng.standard_normal((_N_CLUSTERS, width))
    spreads = rng.uniform(*_CLUSTER_SPREADS, (_N_CLUSTERS, width))
    X = centres[cluster] + spreads[cluster] * rng.standard_normal((n, width))
    X += _OFF_CENTRE * rng.standard_normal(width)
    return X * np.arange(1, width + 1) ** -_SPECTRUM_DECAY @ _rotation(rng, width, width)


def _anchors(rng: np.random.Generator, directions: NDArray, k: int) -> NDArray:
    """Take a few steps of spherical k-means, so that each region is a part of the cloud."""
    anchors = directions[rng.choice(len(directions), k, replace=False)]
    for _ in range(_ANCHOR_STEPS):
        cells = np.argmax(directions @ anchors.T, axis=1)
        for cell in np.unique(cells):
            anchors[cell] += directions[cells == cell].sum(axis=0)
        anchors = _unit(anchors)
    return anchors
