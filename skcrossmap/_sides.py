"""Check that the vectors given with a fitted map are the raw vectors of its two sides."""

from typing import Any

import numpy as np

from ._embeddings import Embeddings
from ._unwrap import as_mapper
from ._utils.hashing import fingerprints
from ._utils.rows import centered_directions, read_only, row_dots, without_zero_rows
from ._utils.types import Array
from ._utils.warnings import warn
from .search import Index

# Training rows are looked for among the first rows, and further down only if too few turn up.
_SEARCHED_ROWS = (4096, 50_000)
# Vectors belong to the other side if they hold this many of its training rows, and several times
# as many as of their own. A map within one space has rows of both sides in either.
_FEWEST_MATCHES = 3
_MATCH_RATIO = 4

# How well two spaces match is measured from a few source rows to their nearest target rows.
_N_QUERIES, _FEWEST_QUERIES, _N_CANDIDATES = 200, 30, 2000
# Skipping the map must shorten the distance for this share of the queries, and to this ratio on
# average. Chance gives a half and 1; exported English and German vectors give 0.97 and 0.64.
_CLOSER_SHARE, _CLOSER_RATIO = 0.8, 0.85
_ROUNDING = 1e-3  # Two exact matches differ by less than this.

# In aligned spaces, at least this share of the words that both have are closer to their namesake
# than to another such word. Chance gives a half, and mapped English and German give 0.96.
_NAMESAKE_SHARE, _FEWEST_NAMESAKES = 0.65, 50
# Without such words, this share of the queries must have a closer target than their mirror image.
# Aligned English and Russian gave over 0.9, and the sides of two different fits under 0.6.
_MIRROR_SHARE = 0.65


def check_side(mapper: Any, side: str, vectors: Array, name: str, remedy: str) -> bool:
    """Refuse vectors that do not fit this side of the map, or that belong to the other.

    Parameters
    ----------
    mapper : estimator
        Anything that `as_mapper` takes.
    side : {"source", "target"}
    vectors : ndarray of shape (n_vectors, n_features)
    name : str
        What the message calls the vectors, such as a path.
    remedy : str
        What to do if they are the other side's, without a full stop.

    Returns
    -------
    bool
        Whether they hold training rows of this side, which proves that they are its raw vectors.
    """
    view = as_mapper(mapper)
    other = "target" if side == "source" else "source"
    widths = {"source": view.n_source_features, "target": view.n_target_features}
    width = vectors.shape[1]
    if widths[side] not in (None, width):
        if width != widths[other]:
            remedy = "give raw vectors of the model that it was fitted on"
        raise ValueError(
            f"{name} have {width} dimensions, but the map's {side} side was fitted on "
            f"{widths[side]}: {remedy}."
        )
    if view.pair_fingerprints is None:
        return False
    trained = dict(zip(widths, view.pair_fingerprints.T, strict=True))
    for n_rows in _SEARCHED_ROWS:
        given = fingerprints(without_zero_rows(vectors[:n_rows]))
        own, foreign = (np.count_nonzero(np.isin(given, trained[key])) for key in (side, other))
        if own >= _FEWEST_MATCHES and own >= foreign:
            return True
    if foreign >= _FEWEST_MATCHES + _MATCH_RATIO * own:
        raise ValueError(
            f"{name} are those that the map was fitted on as its {other}, not its {side}: {remedy}."
        )
    return bool(own)


def check_sides(
    mapper: Any,
    source: Array,
    target: Array,
    names: tuple[str, str] = ("The source vectors", "The target vectors"),
    swap_remedy: str = "swap the two spaces, or translate backwards with mapper.reversed()",
    aligned_remedy: str = "pass None for the mapper",
) -> None:
    """Refuse spaces of the wrong width, in the wrong order, or that are mapped already.

    Spaces that seem to be of another language or model get a warning.

    Parameters
    ----------
    mapper : estimator
        Anything that `as_mapper` takes.
    source, target : ndarray of shape (n_sources, n_features) and (n_targets, n_target_features)
    names : (str, str)
        What messages call the two, as plural subjects, such as ``"The vectors in en.vec"``.
    swap_remedy, aligned_remedy : str
        How to swap the spaces, and how to use aligned ones without a map.
    """
    source_is_raw = check_side(mapper, "source", source, names[0], swap_remedy)
    target_is_raw = check_side(mapper, "target", target, names[1], swap_remedy)
    if source_is_raw and target_is_raw:
        return
    view = as_mapper(mapper)
    queries = read_only(without_zero_rows(source[:_N_QUERIES]))
    candidates = read_only(without_zero_rows(target[:_N_CANDIDATES]))
    if min(len(queries), len(candidates)) < _FEWEST_QUERIES:
        return
    mapped_queries, mapped_candidates = view.transform(queries), view.transform_target(candidates)
    with_map = _nearest_distances(mapped_queries, mapped_candidates)
    suspects = []  # A name, and the two sides as they would be compared if it was mapped already.
    if not source_is_raw:
        suspects += [(names[0], queries, mapped_candidates), (names[0], queries, candidates)]
    if not target_is_raw:
        suspects.append((names[1], mapped_queries, candidates))
    for name, left, right in suspects:
        if left.shape[1] == right.shape[1] and _closer(_nearest_distances(left, right), with_map):
            message = (
                f"{name} match the other side better without the map than with it, so they seem "
                f"to be mapped already. Give the raw vectors, or {aligned_remedy}."
            )
            # Without a record of the training rows, a poor map of raw vectors looks the same.
            if view.pair_fingerprints is not None:
                raise ValueError(message)
            warn(message)
            return
    # With no record of the training rows, these may well be they, under a poor map.
    if view.pair_fingerprints is not None and not _shapes_match(mapped_queries, mapped_candidates):
        name = names[1] if source_is_raw else names[0]
        both = "" if source_is_raw or target_is_raw else ", or the other side's,"
        warn(
            f"{name}{both} seem to be of another language or model than the map was fitted on: "
            "through it, the two sides match no better than chance. Give the vectors that it was "
            "fitted on, or fit a map for these."
        )


def warn_if_not_aligned(source: Embeddings, target: Embeddings) -> None:
    """Warn if two spaces match no better than chance, by their words or else by their shapes."""
    words = source.words[:_N_CANDIDATES]
    rows = np.array([source.lookup(words), target.lookup(words)])
    source_rows, target_rows = rows[:, (rows >= 0).all(axis=0)]
    if len(source_rows) >= _FEWEST_NAMESAKES:
        if _namesakes_match(source.vectors[source_rows], target.vectors[target_rows]):
            return
        evidence = (
            f"{len(source_rows):,} words that both have are hardly closer to each other than to "
            "other words"
        )
    elif _shapes_match(source.vectors, target.vectors):
        return
    else:
        evidence = "the words of one lie no closer to those of the other than chance would put them"
    warn(
        f"No map was given, but the spaces do not seem to be aligned: {evidence}. Fit a map first. "
        "The sides of two different fits cannot be compared: for that, fit a SharedSpace."
    )


def _namesakes_match(source: Array, target: Array) -> bool:
    left, right = centered_directions(source), centered_directions(target)
    others = np.roll(right, len(right) // 2, axis=0)
    return bool(np.mean(row_dots(left, right) > row_dots(left, others)) >= _NAMESAKE_SHARE)


def _shapes_match(source: Array, target: Array) -> bool:
    """Whether source rows have closer targets than their mirror images do, or are too few to tell.

    Flipping the sign of half of the axes keeps each axis's variance, but undoes any alignment.
    """
    queries = without_zero_rows(source[:_N_QUERIES])
    candidates = without_zero_rows(target[:_N_CANDIDATES])
    if len(queries) < _FEWEST_QUERIES or len(candidates) < _N_QUERIES:
        return True
    signs = np.random.default_rng(0).permutation(np.resize([-1, 1], queries.shape[1]))
    mirrored = queries * signs.astype(np.float32)
    is_closer = _nearest_distances(queries, candidates) < _nearest_distances(mirrored, candidates)
    return bool(is_closer.mean() >= _MIRROR_SHARE)


def _nearest_distances(queries: Array, candidates: Array) -> Array:
    """One minus each query's best cosine."""
    _, cosines = Index(centered_directions(candidates)).search(centered_directions(queries), 1)
    return 1 - cosines[:, 0]


def _closer(distances: Array, others: Array) -> bool:
    mostly = np.mean(distances + _ROUNDING < others) >= _CLOSER_SHARE
    return bool(mostly and distances.mean() < _CLOSER_RATIO * others.mean())
