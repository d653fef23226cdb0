"""Read the lists of hits that vector stores return, and write merged ones."""

from collections.abc import Container, Iterable, Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np

from .._utils.types import Array
from ._scores import DISTANCES, as_similarity

type Hits = dict[Any, float]  # One query's z-score for each id, best first.

# faiss fills a short list with the largest float32. Other stores use infinity or NaN.
_PADDING = 1e38


def read_hits(hits: Any, name: str, metric: str, centers: Array, spreads: Array) -> list[Hits]:
    """Turn ``(ids, scores)``, with a list for each query, into z-scores."""
    n_queries = len(centers)
    if hits is None:
        return [{} for _ in range(n_queries)]
    form = f"{name} must be (ids, scores), each with one list for each of the {n_queries} queries"
    try:
        ids, scores = hits
        ids = [_as_list(row) for row in ids]
        scores = [np.asarray(row, np.float64) for row in scores]
    except TypeError, ValueError:
        raise ValueError(f"{form}.") from None
    if len(ids) != n_queries or [(len(row),) for row in ids] != [row.shape for row in scores]:
        raise ValueError(f"{form}, and with as many scores as ids.")

    lists = []
    for row_ids, row_scores, center, spread in zip(ids, scores, centers, spreads, strict=True):
        real = np.flatnonzero(np.abs(row_scores) < _PADDING)
        z_scores = (as_similarity(row_scores[real], metric) - center) / spread
        if len(real) and z_scores[0] < z_scores[-1]:
            raise ValueError(_wrong_order(name, metric))
        found: Hits = {}
        for place, z_score in zip(real.tolist(), z_scores.tolist(), strict=True):
            found.setdefault(row_ids[place], z_score)
        lists.append(found)
    if any(isinstance(next(iter(found), None), float) for found in lists):
        raise ValueError(f"The ids in {name} are floats. Give (ids, scores), in that order.")
    return lists


def read_ids(re_embedded: Any) -> Container[Any]:
    """Something that answers ``id in ...`` at once. A set is not copied."""
    if isinstance(re_embedded, str) or not isinstance(re_embedded, Iterable | Container):
        raise ValueError(f"re_embedded must be a collection of ids, got {re_embedded!r}.")
    if isinstance(re_embedded, Set | Mapping | range) or not isinstance(re_embedded, Iterable):
        return re_embedded
    ids = _as_list(re_embedded)
    if ids and isinstance(ids[0], bool):
        raise ValueError("re_embedded must list ids, not be a mask: use numpy.flatnonzero(mask).")
    return set(ids)


def check_id_types(**collections: Any) -> None:
    """Refuse 7 in one place and "7" in another, which would count as different documents."""
    kinds = {}
    for name, ids in collections.items():
        if isinstance(ids, Iterable):
            first = next(iter(ids), None)
            if isinstance(first, Integral):
                kinds["numbers"] = name
            elif isinstance(first, str) and first.isdecimal():
                kinds["text"] = name
    if len(kinds) > 1:
        raise ValueError(
            f"The ids in {kinds['numbers']} are numbers and those in {kinds['text']} are text, so "
            "none would match. Convert one of them."
        )


def write_hits(lists: list[list[tuple[Any, float]]]) -> tuple[Array, Array]:
    """Two arrays, in which short lists end in scores of minus infinity."""
    shape = len(lists), max(map(len, lists))
    are_numbers = all(type(id_) is int and abs(id_) < 2**63 for hits in lists for id_, _ in hits)
    ids = np.full(shape, -1, np.int64) if are_numbers else np.full(shape, None, object)
    scores = np.full(shape, -np.inf)
    for row, hits in enumerate(lists):
        for place, (id_, score) in enumerate(hits):
            ids[row, place], scores[row, place] = id_, score
    return ids, scores


def _as_list(values: Any) -> list[Any]:
    """Plain Python values, which hash by value. The elements of a tensor would not."""
    if isinstance(values, str):
        raise TypeError("A string is one id, not a list of them.")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _wrong_order(name: str, metric: str) -> str:
    if metric in DISTANCES:
        cause = "fall, but metric={!r} is a distance, which rises"
    else:
        cause = "rise, but metric={!r} is a similarity, which falls"
    return (
        f"The scores in {name} {cause.format(metric)} from the best hit to the worst. Give "
        "(ids, scores) best first, and set metric to the kind of score that the store returns."
    )
