"""Measure where one linear map fails (Nakashole and Flauger 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._dictionary import Dictionary
from ._embeddings import Embeddings
from ._unwrap import clone_seeded
from ._utils.inputs import as_rows
from ._utils.progress import progress
from ._utils.random import make_rng
from ._utils.reports import Report, Table
from ._utils.rows import map_rows, unit
from ._utils.types import Array
from ._utils.validation import check_number
from ._utils.workers import Workers
from .base import Pairs
from .evaluation import correlation
from .mappers import LeastSquaresMapper, MaxMarginMapper
from .mappers.linear import LinearMapper, affine
from .mappers.local._neighborhoods import check_neighborhood, neighborhood
from .mappers.local._solving import fit_alone
from .search._engine import top_k

__all__ = ["LinearityReport", "map_similarity", "neighborhood_study"]

_FEWEST_WORDS = 5  # to train on, in a neighbourhood
_N_CONTROLS = 3
_LEAST_DEPARTURE = 0.05


def map_similarity(A: Any, B: Any) -> float:
    """The cosine between two flattened matrices, ``tr(AᵀB) / (|A| |B|)``; 0 if one is zero.

    Examples
    --------
    >>> round(map_similarity([[1, 0], [0, 1]], [[1, 0], [0, 0]]), 4)
    0.7071
    """
    left, right = as_rows(A, "A"), as_rows(B, "B")
    if left.shape != right.shape:
        raise ValueError(f"The maps must have one shape, got {left.shape} and {right.shape}.")
    return float(_similarities([left, right])[0, 1])


def _similarities(arrays: Any) -> Array:
    flat = unit(np.array(arrays, np.float64).reshape(len(arrays), -1), "A map")
    return np.clip(flat @ flat.T, -1, 1)


@dataclass(frozen=True, repr=False, eq=False)
class LinearityReport(Report):
    """The result of `neighborhood_study`. The first anchor is the paper's x0.

    Attributes
    ----------
    anchors : list of str
    k : int
        Accuracies are precision at this rank, as fractions.
    n_train, n_test : ndarray of shape (n_anchors,)
        Source words in each neighbourhood.
    anchor_similarity : ndarray of shape (n_anchors, n_anchors)
        Cosines between the anchors.
    global_accuracy : ndarray of shape (n_anchors,)
        Of the map trained on all the neighbourhoods.
    accuracy : ndarray of shape (n_anchors, n_anchors)
        ``[i, j]`` is the map of anchor i on the test words of anchor j.
    map_similarity : ndarray of shape (n_anchors, n_anchors)
    control_similarity : ndarray of shape (n_anchors, n_anchors)
        What ``map_similarity`` would be if one linear map plus noise had made the data.
    map_norms : ndarray of shape (n_anchors,)
        Frobenius norms, to compare with ``orthogonal_norm``.
    orthogonal_norm : float
    correlations : dict of str to float
        Pearson's r of ``"accuracy"``, ``"map_similarity"`` and ``"control_similarity"`` with
        ``anchor_similarity``, over all pairs of different anchors.
    departure : float
        How far the mean map similarity is below the control's.
    departs : bool
        Whether that is over 0.05, and over four standard deviations of the control.
    """

    anchors: list[str]
    k: int
    n_train: Array
    n_test: Array
    anchor_similarity: Array
    global_accuracy: Array
    accuracy: Array
    map_similarity: Array
    control_similarity: Array
    map_norms: Array
    orthogonal_norm: float
    correlations: dict[str, float]
    departure: float
    departs: bool

    def _table(self) -> Table:
        first, own = 100 * self.accuracy[0], 100 * np.diagonal(self.accuracy)
        columns = [
            ("train", self.n_train, "d"),
            ("test", self.n_test, "d"),
            ("cos to x0", self.anchor_similarity[0], ".2f"),
            ("global", 100 * self.global_accuracy, ".1f"),
            ("x0's map", first, ".1f"),
            ("own map", own, ".1f"),
            ("own - x0's", own - first, "+.1f"),
            ("map sim.", self.map_similarity[0], ".2f"),
            ("if linear", self.control_similarity[0], ".2f"),
            ("norm", self.map_norms, ".1f"),
        ]
        cells = [
            [name, *(format(value, spec) for value in values)] for name, values, spec in columns
        ]
        return list(zip(["anchor", *self.anchors], *cells, strict=True))

    def _notes(self) -> list[str]:
        found = ", ".join(
            f"{name.replace('_', ' ')} {r:.2f}" for name, r in self.correlations.items()
        )
        verdict = (
            "The data departs from one linear map: with enough pairs, LocallyLinearMapper can gain."
            if self.departs
            else "No departure from one linear map shows: keep a global mapper."
        )
        return [
            f"x0 is {self.anchors[0]}. Accuracy is P@{self.k} in percent. "
            f"An orthogonal map's norm is {self.orthogonal_norm:.1f}.",
            *([f"Correlation with anchor similarity: {found}."] if len(self.anchors) > 2 else []),
            f"Mean map similarity if linear, less the measured: {self.departure:.2f}. {verdict}",
        ]


def neighborhood_study(
    source: Embeddings,
    target: Embeddings,
    dictionary: Dictionary,
    anchors: Sequence[str],
    *,
    threshold: float | None = None,
    size: int | None = None,
    k: int = 10,
    test_size: float = 0.2,
    estimator: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> LinearityReport:
    """Fit a map around each anchor word, and compare the maps with each other and with a control.

    Maps fitted on different samples differ even if the truth is linear. The control measures by
    how much: it keeps the source words, replaces each target by one least-squares map of its
    source plus its residual with a random sign, and fits all the maps again.

    Parameters
    ----------
    source, target : Embeddings
    dictionary : Dictionary
    anchors : sequence of str
        Two or more source words, the reference first. They need not be in the dictionary.
    threshold : float, default=None
        A neighbourhood is the dictionary words within this cosine of its anchor (the paper: 0.5).
    size : int, default=None
        Or, it is this many words. By default 2,500, or a quarter of the dictionary if less.
    k : int, default=10
    test_size : float, default=0.2
        The share of source words that no map is trained on.
    estimator : linear mapper, default=None
        By default the paper's max-margin map, one-sided and trained from scratch.
    n_jobs : int, default=None
        joblib workers for the fits.
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(kind="piecewise", noise=0.1, random_state=0)
    >>> words = spaces.source, spaces.target, spaces.dictionary
    >>> neighborhood_study(*words, ["s0", "s1", "s2", "s3"], random_state=0).departs
    True
    """
    anchors = [anchors] if isinstance(anchors, str) else list(anchors)
    check_neighborhood(threshold, size, "size")
    check_number(k, "k", 1, whole=True)
    check_number(test_size, "test_size", 0.01, 0.9)
    dictionary.check_coverage(source, target)
    places = [source.index(word) for word in anchors]
    if len(set(places)) < max(len(places), 2):
        raise ValueError(f"The study compares two or more different anchors, got {anchors}.")
    rng = make_rng(random_state)
    base = clone_seeded(_paper_mapper() if estimator is None else estimator, rng)

    rows, golds = dictionary.indices(source, target)
    words, word = np.unique(rows, return_inverse=True)
    size = size or min(2500, len(words) // 4 + 1)
    inside = np.zeros((len(anchors), len(words)), bool)
    for mask, cosines in zip(
        inside, unit(source.vectors[places]) @ unit(source.vectors[words]).T, strict=True
    ):
        mask[neighborhood(cosines, threshold, size)[0]] = True
    held = rng.permutation(len(words)) < test_size * len(words)
    train, test = inside & ~held, inside & held
    _check_sizes(anchors, train, test)

    used = train.max(axis=0)[word]
    X, y = source.vectors[rows[used]], target.vectors[golds[used]]
    frame = LeastSquaresMapper(normalize=base.normalize)
    frame._fit_inside(Pairs(X, y, None, source.vectors, target.vectors))
    versions = [y, *_linear_twins(X, y, word[used], rng)]
    groups = [np.flatnonzero(mask[word[used]]) for mask in train]
    maps = _fit_maps(base, frame, X, versions, groups, n_jobs, rng)

    tested = test.max(axis=0)
    hits = _hits(
        maps[0], frame, source.vectors[words[tested]], target.vectors, word, golds, tested, k
    )
    accuracy = hits @ test[:, tested].T / test.sum(axis=1)
    observed, *controls = (
        _similarities([matrix for matrix, _ in version[: len(anchors)]]) for version in maps
    )
    others = ~np.eye(len(anchors), dtype=bool)
    levels = [control[others].mean() for control in controls]
    departure = float(np.mean(levels) - observed[others].mean())
    closeness = _similarities(source.vectors[places])
    matrices = {
        "accuracy": accuracy[:-1],
        "map_similarity": observed,
        "control_similarity": np.mean(controls, axis=0),
    }
    return LinearityReport(
        anchors=anchors,
        k=k,
        n_train=train.sum(axis=1),
        n_test=test.sum(axis=1),
        anchor_similarity=closeness,
        global_accuracy=accuracy[-1],
        map_norms=np.array([np.linalg.norm(matrix) for matrix, _ in maps[0][:-1]]),
        orthogonal_norm=min(X.shape[1], y.shape[1]) ** 0.5,
        correlations={n: correlation(closeness[others], m[others]) for n, m in matrices.items()},
        departure=departure,
        departs=bool(departure > max(_LEAST_DEPARTURE, 4 * np.std(levels, ddof=1))),
        **matrices,
    )


def _paper_mapper() -> MaxMarginMapper:
    return MaxMarginMapper(
        loss="squared",
        negatives="random",
        n_negatives=1,
        init="scratch",
        one_sided=True,
        reverse_share=0,
        dropout=0,
    )


def _check_sizes(anchors: list[str], train: Array, test: Array) -> None:
    for anchor, n_train, n_test in zip(anchors, train.sum(axis=1), test.sum(axis=1), strict=True):
        if n_train < _FEWEST_WORDS or not n_test:
            raise ValueError(
                f"The neighbourhood of {anchor!r} holds {n_train} dictionary words to train on and "
                f"{n_test} to test, which is too few. Lower the threshold, or give a larger size."
            )


def _linear_twins(X: Array, y: Array, word: Array, rng: np.random.Generator) -> list[Array]:
    """Targets from one linear map and this data's own noise. A word's pairs share their sign."""
    fitted = LeastSquaresMapper(normalize=None)._fit_inside(Pairs(X, y)).predict(X)
    # Residuals are smaller than the noise, by the share of it that the fit has taken up.
    noise = (y - fitted) / np.sqrt(max(1 - X.shape[1] / len(X), 0.25)).astype(fitted.dtype)
    signs = rng.choice(np.array([-1, 1], np.float32), (_N_CONTROLS, word.max() + 1))
    return [fitted + noise * sign[word, None] for sign in signs]


def _fit_maps(
    base: LinearMapper,
    frame: LinearMapper,
    X: Array,
    versions: list[Array],
    groups: list[Array],
    n_jobs: int | None,
    rng: np.random.Generator,
) -> list[list[tuple[Array, Array]]]:
    """For each version of the targets, the map of each group. The first ends in a global map."""
    x, seeds = frame._normalize_source(X), rng.integers(2**31 - 1, size=len(groups) + 1).tolist()
    maps: list[list[tuple[Array, Array]]] = []
    with Workers(n_jobs) as workers:
        for y in progress(versions, desc="fitting maps and controls"):
            pairs = workers.share(Pairs(x, frame._normalize_target(y)))
            wanted = groups if maps else [*groups, np.arange(len(X))]
            tasks = [(base, pairs, rows, seed) for rows, seed in zip(wanted, seeds, strict=False)]
            maps.append(workers.map(fit_alone, tasks))
    return maps


def _hits(
    maps: list[tuple[Array, Array]],
    frame: LinearMapper,
    queries: Array,
    space: Array,
    word: Array,
    golds: Array,
    tested: Array,
    k: int,
) -> Array:
    """For each map and tested word, 1 if a translation is among its best ``k`` of all targets."""
    candidates = map_rows(lambda rows: unit(frame._normalize_target(rows)), space)
    queries = frame._normalize_source(queries).astype(candidates.dtype)
    asked = tested[word]
    query, hits = (np.cumsum(tested) - 1)[word[asked]], np.zeros((len(maps), len(queries)))
    for row, solution in zip(hits, maps, strict=True):
        found = top_k(affine(queries, *solution), candidates, k)[0]
        row[query[(found[query] == golds[asked, None]).any(axis=1)]] = 1
    return hits
