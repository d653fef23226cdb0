"""The study: fit a map around each anchor word, and compare the maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._unwrap import check_is_mapper
from .._utils.progress import progress
from .._utils.random import draw_seed, make_rng
from .._utils.rows import map_rows, unit
from .._utils.types import Array
from .._utils.validation import check_number
from .._utils.workers import Workers
from ..base import Pairs
from ..evaluation import correlation
from ..mappers import MaxMarginMapper
from ..mappers.linear import affine, fit_normalizers
from ..mappers.local._independent import Affine, check_refittable, fit_alone
from ..mappers.local._neighborhoods import check_neighborhood
from ..preprocessing import VectorNormalizer, parse_steps
from ..search import Index
from ._control import N_CONTROLS, linear_targets
from ._report import LinearityReport
from ._similarity import all_cosines
from ._words import check_split, check_test_size, split_words

# The data departs if its maps are less alike than the control's by both of these. On planted
# linear maps with noise, the gap stays under 0.03.
_MIN_DEPARTURE = 0.05
_MIN_DEVIATIONS = 4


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
        Accuracy is precision at this rank.
    test_size : float or int, default=0.2
        The share of the source words to test on or, if an int, their number in each neighbourhood
        (the paper: 200 to 500). No map is trained on any of them.
    estimator : mapper or regressor, default=None
        By default `paper_mapper`, with unit length and centring. Its ``normalize`` steps, if it
        has any, are fitted once on the whole spaces. One that is not linear is represented by the
        linear map that comes closest to it on each neighbourhood.
    n_jobs : int, default=None
        joblib workers for the fits.
    random_state : int, RandomState, Generator or None, default=None

    Returns
    -------
    LinearityReport

    References
    ----------
    Nakashole and Flauger (2018). Characterizing departures from linearity in word translation. ACL.

    Examples
    --------
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(kind="piecewise", noise=0.1, random_state=0)
    >>> words = spaces.source, spaces.target, spaces.dictionary
    >>> neighborhood_study(*words, ["s0", "s1", "s2", "s3"], random_state=0).departs
    True
    """
    anchors = [anchors] if isinstance(anchors, str) else list(anchors)
    estimator = paper_mapper(("unit", "center")) if estimator is None else estimator
    check_is_mapper(estimator)
    check_refittable(estimator, "The study")
    check_neighborhood(threshold, size, "size")
    check_number(k, "k", 1, whole=True)
    check_test_size(test_size)
    dictionary.check_coverage(source, target)
    places = [source.index(word) for word in anchors]
    if len(anchors) < 2 or len(set(places)) < len(anchors):
        raise ValueError(f"The study compares two or more different anchors, got {anchors}.")
    rng = make_rng(random_state)

    source_rows, target_rows = dictionary.indices(source, target)
    words, word_of_pair = np.unique(source_rows, return_inverse=True)
    anchor_vectors = source.vectors[places]
    split = split_words(anchor_vectors, source.vectors[words], threshold, size, test_size, rng)
    check_split(anchors, split)

    trained = split.train.max(axis=0)[word_of_pair]
    X, y = source.vectors[source_rows[trained]], target.vectors[target_rows[trained]]
    steps = parse_steps(getattr(estimator, "normalize", None))
    normalizers = fit_normalizers(Pairs(X, y, None, source.vectors, target.vectors), steps)
    groups = [np.flatnonzero(mask[word_of_pair[trained]]) for mask in split.train]
    controls = linear_targets(X, y, word_of_pair[trained], rng)
    with Workers(n_jobs) as workers, progress(desc="fitting maps", total=1 + N_CONTROLS) as bar:
        # The control's maps get the same seeds, so that only their targets differ.
        seeds = [draw_seed(rng) for _ in range(len(groups) + 1)]

        def fit_maps(targets: Array, groups: list[Array]) -> list[Affine]:
            pairs = Pairs(
                normalizers[0].transform_block(X), normalizers[1].transform_block(targets)
            )
            shared = workers.share(pairs)
            tasks = [(estimator, shared, *task) for task in zip(groups, seeds, strict=False)]
            maps = workers.map(fit_alone, tasks)
            bar.update()
            return maps

        *local_maps, global_map = fit_maps(y, [*groups, np.arange(len(X))])
        control_runs = np.array([_similarities(fit_maps(targets, groups)) for targets in controls])

    tested = split.test.max(axis=0)
    asked = tested[word_of_pair]
    hits = _hits(
        [*local_maps, global_map],
        normalizers[0].transform_block(source.vectors[words[tested]]),
        _candidates(target, normalizers[1]),
        (np.searchsorted(words[tested], source_rows[asked]), target_rows[asked]),
        k,
    )
    n_train, n_test = split.train.sum(axis=1), split.test.sum(axis=1)
    accuracy = hits @ split.test[:, tested].T / n_test
    matrices = {
        "accuracy": accuracy[:-1],
        "map_similarity": _similarities(local_maps),
        "control_similarity": control_runs.mean(axis=0),
        "overlap": split.train.astype(float) @ split.train.T / n_train,
    }
    closeness, others = all_cosines(anchor_vectors), ~np.eye(len(anchors), dtype=bool)
    levels = control_runs[:, others].mean(axis=1)
    departure = float(levels.mean() - matrices["map_similarity"][others].mean())
    return LinearityReport(
        anchors=anchors,
        k=k,
        n_train=n_train,
        n_test=n_test,
        anchor_similarity=closeness,
        global_accuracy=accuracy[-1],
        control_deviation=control_runs.std(axis=0, ddof=1),
        map_norms=np.array([np.linalg.norm(local.matrix) for local in local_maps]),
        orthogonal_norm=min(X.shape[1], y.shape[1]) ** 0.5,
        correlations={n: correlation(closeness[others], m[others]) for n, m in matrices.items()},
        departure=departure,
        departs=bool(departure > max(_MIN_DEPARTURE, _MIN_DEVIATIONS * levels.std(ddof=1))),
        **matrices,
    )


def paper_mapper(normalize: Sequence[str] | str | None = None) -> MaxMarginMapper:
    """Make the max-margin mapper of Nakashole and Flauger (2018).

    It has squared distances, a margin of 0.4 and one random wrong target for each pair. It is
    trained from scratch, because a shared start would make all the maps alike.

    Parameters
    ----------
    normalize : sequence of {"unit", "center"} or None, default=None
        The paper names no normalisation.

    Returns
    -------
    MaxMarginMapper
    """
    return MaxMarginMapper(
        loss="squared",
        negatives="random",
        n_negatives=1,
        init="scratch",
        one_sided=True,
        reverse_share=0,
        dropout=0,
        normalize=normalize,
    )


def _similarities(maps: list[Affine]) -> Array:
    return all_cosines([one.matrix for one in maps])


def _candidates(target: Embeddings, normalizer: VectorNormalizer) -> Index:
    rows = map_rows(lambda block: unit(normalizer.transform_block(block)), target.vectors)
    return Index(rows, assume_unit=True)


def _hits(
    maps: list[Affine], queries: Array, index: Index, answers: tuple[Array, Array], k: int
) -> Array:
    """For each map and query, 1 if a translation is among its best ``k`` candidates.

    ``answers`` holds the query and the candidate of each right pair.
    """
    query, candidate = answers
    hits = np.zeros((len(maps), len(queries)))
    for row, one in zip(hits, maps, strict=True):
        found = index.search(affine(queries, one.matrix, one.offset), k)[0]
        is_found = (found[query] == candidate[:, np.newaxis]).any(axis=1)
        row[query[is_found]] = 1
    return hits
