"""Search an index while it is being re-embedded."""

from collections.abc import Container
from operator import itemgetter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._utils.centers import check_query_model
from .._utils.hashing import fingerprints
from .._utils.inputs import unwrap_vectors
from .._utils.pairing import check_same_items
from .._utils.types import Array
from .._utils.validation import check_number, zero_rows
from .._utils.warnings import warn
from ._hits import Hits, check_id_types, read_hits, read_ids, write_hits
from ._inputs import check_same_ids, checked_vectors, metric_of_each
from ._scores import SCORE_KINDS, as_score, as_similarity, fit_moments, similarities, z_score_lines

# These three were chosen by nDCG@10 on half of SciFact's queries, over three upgrades.
_FIRST_WEIGHT = 0.5  # Of the new model's score, when the backfill starts.
_SHARE_POWER = 3  # A blend of two models beats either, so the old one keeps its say until late.
_ANCHOR_RANK = 10

# Larger samples are thinned to these sizes, whose 10 million scores take 40 MB.
_MAX_DOCUMENTS = 5000
_MAX_QUERIES = 2000

_N_QUANTILES = 500  # Evenly spaced in log rank, so that neighbours differ by 3% in their hits.
_MIN_PASSING = 100  # A count of 100 has a standard error of 10%.


class ResultMerger(BaseEstimator):
    """Merge the hits of an old index with those of a new one that is still being filled.

    The two models' scores cannot be compared as they are. So each becomes a z-score: the number of
    standard deviations by which it beats that query's mean score over the corpus. A document that
    is not re-embedded yet keeps its old z-score, and one that is gets::

        w * new + (1 - w) * old + shift,    w = (1 + share**3) / 2

    A document that is missing from one list takes the last score of that list. The shift gives
    the tenth best re-embedded document the score that the tenth best of them had before, so that
    as a group they neither gain nor lose against the others. The results are the old model's when
    the backfill starts, and the new model's when it ends.

    Parameters
    ----------
    metric : str or (str, str), default="cosine"
        The kind of score that the store returns: ``"cosine"``, ``"dot"``, ``"euclidean"``,
        ``"cosine_distance"`` (one minus the cosine) or ``"squared_euclidean"``. A pair is
        (old, new).

    Attributes
    ----------
    metric_ : str or (str, str)
        The ``metric`` of the fit, which the merger keeps until the next one.
    n_old_features_, n_new_features_ : int
        The widths of the two models.
    n_queries_ : int
        How many queries `convert_threshold` rests on. With 0, it rests on the documents.
    old_moments_, new_moments_ : tuple of ndarray
        The mean and the covariance of each model's sample.
    quantiles_ : ndarray of shape (n_quantiles, 3)
        Each row is a rank among the sample's scores, then the old and the new similarity there.

    References
    ----------
    M. Montague and J. A. Aslam, "Relevance score normalization for metasearch", 2001.

    Examples
    --------
    >>> from skcrossmap.datasets import make_spaces
    >>> from skcrossmap.search import Index
    >>> spaces = make_spaces(1000, 32, noise=0.3, random_state=0)
    >>> old, new = spaces.source.vectors, spaces.target.vectors
    >>> merger = ResultMerger().fit(old[::5], new[::5])
    >>> old_hits = Index(old).search(old[399:401], 100)
    >>> new_hits = Index(new[:400]).search(new[399:401], 100)
    >>> ids, scores = merger.merge(
    ...     old[399:401], old_hits, new[399:401], new_hits, re_embedded=range(400), share=0.4
    ... )
    >>> ids[:, 0]
    array([399, 400])
    """

    def __init__(self, metric: str | tuple[str, str] = "cosine") -> None:
        self.metric = metric

    def fit(
        self, old_sample: Any, new_sample: Any, old_queries: Any = None, new_queries: Any = None
    ) -> Self:
        """Learn how each model's scores are distributed.

        Parameters
        ----------
        old_sample : array-like of shape (n_documents, n_old_features)
        new_sample : array-like of shape (n_documents, n_new_features)
            The same random documents under both models. A thousand are enough.
        old_queries : array-like of shape (n_queries, n_old_features), default=None
        new_queries : array-like of shape (n_queries, n_new_features), default=None
            The same typical queries under both models. Only `convert_threshold` needs them.

        Returns
        -------
        self
        """
        old_metric, new_metric = metric_of_each(self.metric, SCORE_KINDS)
        old, new = _paired_sample(old_sample, new_sample, "sample", _MAX_DOCUMENTS)
        if (old_queries is None) != (new_queries is None):
            raise ValueError("Give both old_queries and new_queries, or neither.")
        has_queries = old_queries is not None
        if has_queries:
            widths = old.shape[1], new.shape[1]
            asked = _paired_sample(old_queries, new_queries, "queries", _MAX_QUERIES, widths)
            check_query_model(asked[0], "The old queries", old, new)
            check_query_model(asked[1], "The new queries", new, old)
        else:
            asked = old[:_MAX_QUERIES], new[:_MAX_QUERIES]

        # A text's score with itself is the largest under any model, and would distort the top.
        different = fingerprints(asked[0])[:, None] != fingerprints(old)
        if not different.any() or len(old) < 2:
            raise ValueError("The sample must hold at least two different documents.")
        old_scores = np.sort(similarities(asked[0], old, old_metric)[different])
        new_scores = np.sort(similarities(asked[1], new, new_metric)[different])
        ranks = np.unique(np.geomspace(1, len(old_scores), _N_QUANTILES).round().astype(int))[::-1]

        self.metric_ = self.metric
        self.quantiles_ = np.column_stack([ranks, old_scores[-ranks], new_scores[-ranks]])
        self.old_moments_ = fit_moments(old, old_metric)
        self.new_moments_ = fit_moments(new, new_metric)
        self.n_old_features_, self.n_new_features_ = old.shape[1], new.shape[1]
        self.n_queries_ = len(asked[0]) if has_queries else 0
        return self

    def merge(
        self,
        old_queries: Any,
        old_hits: Any,
        new_queries: Any,
        new_hits: Any,
        *,
        re_embedded: Any,
        share: float,
        k: int = 10,
    ) -> tuple[Array, Array]:
        """Merge the two lists of hits of each query.

        Parameters
        ----------
        old_queries : array-like of shape (n_queries, n_old_features)
        old_hits : (ids, scores)
            What the old index, which holds every document, found: a list of ids and a list of
            scores for each query, best first. Ask it for about 100. Ids are any hashable values,
            and lists may differ in length.
        new_queries : array-like of shape (n_queries, n_new_features)
        new_hits : (ids, scores) or None
            The same from the new index, which holds the documents re-embedded so far. None stands
            for an index that is still empty.
        re_embedded : collection of ids
            The ids that the new index holds. Only those among the old hits matter. Give a set, or
            just those, since a list is read whole at every call.
        share : float
            The share of the corpus that is re-embedded, from 0 to 1.
        k : int, default=10
            How many hits to return.

        Returns
        -------
        ids, scores : ndarray of shape (n_queries, k)
            Best first, and narrower if no query has ``k`` hits. The scores are z-scores. A short
            list ends in scores of minus infinity, with the id -1 or None. One query may be given
            as a vector with flat lists, and then the results are flat too.
        """
        check_is_fitted(self)
        check_number(share, "share", 0, 1)
        check_number(k, "k", 1, whole=True)
        old_queries, new_queries = unwrap_vectors(old_queries), unwrap_vectors(new_queries)
        if np.ndim(old_queries) == 1:
            old_hits, new_hits = (_as_batch(hits) for hits in (old_hits, new_hits))
            batch = [old_queries], old_hits, np.atleast_2d(new_queries), new_hits
            ids, scores = self.merge(*batch, re_embedded=re_embedded, share=share, k=k)
            return ids[0], scores[0]

        old_metric, new_metric = metric_of_each(self.metric_, SCORE_KINDS)
        old_queries = checked_vectors(old_queries, "old_queries", self.n_old_features_)
        new_queries = checked_vectors(new_queries, "new_queries", self.n_new_features_)
        if len(old_queries) != len(new_queries):
            raise ValueError(f"Got {len(old_queries)} old queries and {len(new_queries)} new ones.")
        old_lines = z_score_lines(old_queries, self.old_moments_, old_metric)
        new_lines = z_score_lines(new_queries, self.new_moments_, new_metric)
        old_lists = read_hits(old_hits, "old_hits", old_metric, *old_lines)
        new_lists = read_hits(new_hits, "new_hits", new_metric, *new_lines)
        done = read_ids(re_embedded)
        check_id_types(old_hits=old_lists[0], new_hits=new_lists[0], re_embedded=done)

        weight = _FIRST_WEIGHT + (1 - _FIRST_WEIGHT) * share**_SHARE_POWER
        lists = zip(old_lists, new_lists, strict=True)
        return write_hits([_merge_lists(old, new, done, weight)[:k] for old, new in lists])

    def convert_threshold(self, threshold: float) -> float:
        """Find the new model's threshold that lets as many hits through as the old one did.

        It matches the total over many queries, not each query's own count. Give `fit` typical
        queries: they score documents quite differently from how documents score each other.

        Parameters
        ----------
        threshold : float
            A score of the old index.

        Returns
        -------
        float
            A score of the new index.
        """
        check_is_fitted(self)
        old_metric, new_metric = metric_of_each(self.metric_, SCORE_KINDS)
        check_number(threshold, "threshold", -np.inf)
        similarity = float(as_similarity(np.asarray(threshold, float), old_metric))
        if not np.isclose(as_score(similarity, old_metric), threshold):
            raise ValueError(f"metric={old_metric!r} never gives a score of {threshold}.")
        ranks, old, new = self.quantiles_.T
        if not self.n_queries_:
            warn(
                "The merger was fitted without queries, so this threshold holds for comparing "
                "documents with each other, and can be far off for search. Give fit old_queries "
                "and new_queries, which may be the documents if those are what you search with."
            )
        elif np.interp(similarity, old, ranks) < _MIN_PASSING:
            warn(
                f"Fewer than {_MIN_PASSING} of the sample's scores pass {threshold:g}, so the "
                "converted threshold is rough. Fit on more documents and queries."
            )
        # Beyond the sample's scores, go on at the mean slope.
        beyond = similarity - np.clip(similarity, old[0], old[-1])
        slope = np.ptp(new) / np.ptp(old) if np.ptp(old) else 1.0
        return as_score(float(np.interp(similarity, old, new) + slope * beyond), new_metric)


def _merge_lists(
    old: Hits, new: Hits, re_embedded: Container[Any], weight: float
) -> list[tuple[Any, float]]:
    """One query's (id, score) pairs, best first. In a tie, the new list's hits come first."""
    if not old or not new:
        return list((old or new).items())
    last_old, last_new = min(old.values()), min(new.values())
    old_scores = {id_: score for id_, score in old.items() if id_ in new or id_ in re_embedded}
    blended = {
        id_: weight * new.get(id_, last_new) + (1 - weight) * old.get(id_, last_old)
        for id_ in new | old_scores
    }
    if len(old_scores) >= _ANCHOR_RANK:
        shift = _anchor(old_scores) - _anchor(blended)
        blended = {id_: score + shift for id_, score in blended.items()}
    waiting = [(id_, score) for id_, score in old.items() if id_ not in blended]
    return sorted([*blended.items(), *waiting], key=itemgetter(1), reverse=True)


def _anchor(hits: Hits) -> float:
    return sorted(hits.values())[-_ANCHOR_RANK]


def _paired_sample(
    old: Any, new: Any, name: str, limit: int, widths: tuple[Any, Any] = (None, None)
) -> tuple[Array, Array]:
    """Up to ``limit`` of the pairs, in random order, without those that lack a vector."""
    check_same_ids(old, new, name)
    old = checked_vectors(old, f"old_{name}", widths[0])
    new = checked_vectors(new, f"new_{name}", widths[1])
    check_same_items(old, new, f"old_{name}", f"new_{name}")
    present = np.flatnonzero(~zero_rows(old) & ~zero_rows(new))
    if not len(present):
        raise ValueError(f"Every row is all zeros in old_{name} or in new_{name}.")
    rows = np.random.default_rng(0).permutation(present)[:limit]
    return old[rows], new[rows]


def _as_batch(hits: Any) -> Any:
    return None if hits is None else [[part] for part in hits]
