"""Score the ways to change models on a sample of a corpus."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._unwrap import check_is_mapper
from .._utils.centers import check_query_model
from .._utils.pairing import check_same_items
from .._utils.parameters import flag
from .._utils.random import make_rng
from .._utils.types import Array
from .._utils.validation import check_number, zero_rows
from .._utils.warnings import warn
from ..search import METRICS, Index
from ._advice import recommend
from ._cross_fit import CrossFit, Model, best_of
from ._inputs import check_same_ids, checked_vectors, metric_of_each
from ._relevance import Labels, mean_interval
from ._report import StrategyReport

# Labels that fit the vectors give a recall many times that of random lists. Not tuned.
_MIN_RECALL_OVER_CHANCE = 2


def compare_strategies(
    old_documents: Any,
    new_documents: Any,
    old_queries: Any,
    new_queries: Any,
    relevant: Any = None,
    k: int = 10,
    *,
    metric: str | tuple[str, str] = "cosine",
    shortlist: int = 100,
    n_pairs: int = 2000,
    mapper: Any = None,
    fit_queries: bool = True,
    random_state: Any = 0,
) -> StrategyReport:
    """Measure five ways to move an index to a new embedding model, and recommend one.

    - ``"keep_old"``: change nothing.
    - ``"re_embed"``: embed every document with the new model.
    - ``"map_queries"``: map the new model's queries into the old index.
    - ``"convert_documents"``: map the old vectors into the new model.
    - ``"rescore"``: take a shortlist from the old index, and rank it by the new model.

    No map is scored on a document or a query that it was fitted on.

    Parameters
    ----------
    old_documents : array-like of shape (n_documents, n_old_features)
    new_documents : array-like of shape (n_documents, n_new_features)
        A sample of the corpus under both models, with the prefixes that production uses.
    old_queries : array-like of shape (n_queries, n_old_features) or None
        None means that the old model is gone. Then ``"keep_old"`` is left out, and mapped queries
        make the shortlist.
    new_queries : array-like of shape (n_queries, n_new_features)
        The same queries under the new model. A row of zeros, under either model, stands for no
        vector, and that query is left out.
    relevant : array-like of shape (n_labels, 2) or (n_labels, 3), default=None
        (query row, document row) pairs. A third column grades them: the grade is nDCG's gain, and
        0 is not relevant. Queries with no relevant document are not scored. Without labels, the
        new model's top ``k`` count as relevant, which cannot show which model is better.
    k : int, default=10
        The length of the lists that are scored.
    metric : {"cosine", "dot", "euclidean"} or a pair of them, default="cosine"
        What the index ranks by. A pair is (old, new).
    shortlist : int, default=100
        How many documents ``"rescore"`` ranks for each query. It ranks at least ``k``.
    n_pairs : int, default=2000
        The most documents, and the most queries, that a map is fitted on. It never gets over half.
    mapper : estimator, default=None
        An unfitted mapper or regressor, whose ``predict`` is used. By default `IndexMapper`.
    fit_queries : bool, default=True
        Whether the map is fitted on queries too, if it takes ``source_queries``. Set it to False
        if yours will see documents alone.
    random_state : int, RandomState, Generator or None, default=0
        Draws the samples that the maps are fitted on.

    Returns
    -------
    StrategyReport

    References
    ----------
    K. Järvelin and J. Kekäläinen, "Cumulated gain-based evaluation of IR techniques", 2002.

    Examples
    --------
    >>> from skcrossmap.datasets import make_spaces
    >>> spaces = make_spaces(1200, 32, noise=0.5, random_state=0)
    >>> old, new = spaces.source.vectors, spaces.target.vectors
    >>> report = compare_strategies(old[200:], new[200:], old[:200], new[:200])
    >>> report.recommended
    're_embed'
    >>> report.ndcg["rescore"] > report.ndcg["map_queries"]
    True
    """
    check_number(k, "k", 1, whole=True)
    check_number(shortlist, "shortlist", 1, whole=True)
    check_number(n_pairs, "n_pairs", 1, whole=True)
    flag(fit_queries, "fit_queries")
    if mapper is not None:
        check_is_mapper(mapper, "mapper")
    if isinstance(mapper, FrozenEstimator):
        raise ValueError(
            "The report fits a map in each direction, so the mapper cannot be frozen. To judge a "
            "fitted map, use evaluate_migration."
        )
    old, new = _checked_models(old_documents, new_documents, old_queries, new_queries, metric)
    old, new, has_vector = _without_zero_queries(old, new)
    n_documents = len(new.documents)
    if k >= n_documents:
        raise ValueError(f"Lists of k={k} need more than {k} documents, got {n_documents}.")
    shortlist = min(max(shortlist, k), n_documents)

    new_index = Index(new.documents, metric=new.metric)
    native = new_index.search(new.queries, k)[0]
    if relevant is None:
        labels = Labels(_as_labels(native), np.ones(len(native), bool), n_documents)
    else:
        labels = Labels(relevant, has_vector, n_documents)
    maps = CrossFit(old, new, mapper, n_pairs, fit_queries, make_rng(random_state))

    rankings, embedded = {}, {}
    if old.queries is None:
        candidates = mapped = maps.map_queries(shortlist)
    else:
        candidates = Index(old.documents, metric=old.metric).search(old.queries, shortlist)[0]
        mapped = maps.map_queries(k)
        rankings["keep_old"], embedded["keep_old"] = candidates[:, :k], 0
    rescored = best_of(candidates, new_index.score_pairs(new.queries, candidates), new.metric, k)
    rankings |= {
        "re_embed": native,
        "map_queries": mapped[:, :k],
        "convert_documents": maps.convert_documents(k),
        "rescore": rescored,
    }
    embedded |= {
        "re_embed": n_documents,
        "map_queries": maps.n_fit_documents,
        "convert_documents": maps.n_fit_documents,
        "rescore": len(np.unique(candidates)),
    }

    ndcg = {name: labels.ndcg(found[labels.queries]) for name, found in rankings.items()}
    recall = {name: labels.recall(found[labels.queries]) for name, found in rankings.items()}
    if relevant is not None:
        _warn_if_chance(recall, k / n_documents)
    recommended, recommendation = recommend(ndcg, k, labeled=relevant is not None)
    return StrategyReport(
        ndcg={name: float(values.mean()) for name, values in ndcg.items()},
        ndcg_interval={name: mean_interval(values) for name, values in ndcg.items()},
        recall={name: float(values.mean()) for name, values in recall.items()},
        recall_interval={name: mean_interval(values) for name, values in recall.items()},
        embedded_share={name: count / n_documents for name, count in embedded.items()},
        recommended=recommended,
        recommendation=recommendation,
        labeled=relevant is not None,
        k=int(k),
        shortlist=int(shortlist),
        n_documents=n_documents,
        n_queries=len(labels.queries),
        n_fit_documents=maps.n_fit_documents,
        n_fit_queries=maps.n_fit_queries,
    )


def _checked_models(
    old_documents: Any, new_documents: Any, old_queries: Any, new_queries: Any, metric: Any
) -> tuple[Model, Model]:
    old_metric, new_metric = metric_of_each(metric, METRICS)
    check_same_ids(old_documents, new_documents, "documents")
    check_same_ids(old_queries, new_queries, "queries")
    old_documents = checked_vectors(old_documents, "old_documents")
    new_documents = checked_vectors(new_documents, "new_documents")
    check_same_items(old_documents, new_documents, "old_documents", "new_documents")
    new_queries = checked_vectors(new_queries, "new_queries", new_documents.shape[1])
    if old_queries is not None:
        old_queries = checked_vectors(old_queries, "old_queries", old_documents.shape[1])
        check_same_items(old_queries, new_queries, "old_queries", "new_queries")
    check_query_model(old_queries, "The old queries", old_documents, new_documents)
    check_query_model(new_queries, "The new queries", new_documents, old_documents)
    old = Model(old_documents, old_queries, old_metric)
    return old, Model(new_documents, new_queries, new_metric)


def _without_zero_queries(old: Model, new: Model) -> tuple[Model, Model, Array]:
    """The models with only the queries that have a vector under both, and the mask of those."""
    has_vector = ~zero_rows(new.queries)
    if old.queries is not None:
        has_vector &= ~zero_rows(old.queries)
        old = replace(old, queries=old.queries[has_vector])
    if not has_vector.any():
        raise ValueError("Every query is a row of zeros, which stands for a missing vector.")
    return old, replace(new, queries=new.queries[has_vector]), has_vector


def _as_labels(ranking: Array) -> Array:
    """(query, document) pairs that call every document of a ranking relevant."""
    queries = np.repeat(np.arange(len(ranking)), ranking.shape[1])
    return np.column_stack([queries, ranking.ravel()])


def _warn_if_chance(recall: dict[str, Array], chance: float) -> None:
    floor = _MIN_RECALL_OVER_CHANCE * chance
    for strategy, model in ("keep_old", "old"), ("re_embed", "new"):
        if strategy in recall and recall[strategy].mean() < min(floor, (1 + chance) / 2):
            warn(
                f"The {model} model finds hardly more relevant documents than random lists would. "
                "Check that relevant holds (query row, document row) pairs counted from 0, and "
                f"that the {model} queries and documents come from the same model."
            )
