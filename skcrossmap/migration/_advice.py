"""Turn each query's nDCG under each strategy into a recommendation.

Strategies are compared query by query, which tells them apart far better than their two intervals
would. A change is recommended only if the 95% interval of its gain is above zero.
"""

from .._utils.types import Array
from ._relevance import mean_interval

# A cheaper strategy stands in for re-embedding if it keeps this share of its nDCG. It is a matter
# of taste: at an nDCG of 0.7, the loss is less than most test sets can measure.
_GOOD_ENOUGH = 0.98

_MAPS = {"map_queries": "mapping the queries", "convert_documents": "converting the documents"}


def recommend(ndcg: dict[str, Array], k: int, labeled: bool) -> tuple[str, str]:
    """The strategy to follow, and the reasons in words."""
    means = {name: float(values.mean()) for name, values in ndcg.items()}
    best_map = max(_MAPS, key=means.__getitem__)
    has_old_model = "keep_old" in ndcg

    if has_old_model and labeled and _gain(ndcg["re_embed"], ndcg["keep_old"])[0] <= 0:
        strategy, decision = "keep_old", f"Keep the old model. {_compare_models(ndcg, k)}"
    elif has_old_model and not labeled and _is_good_enough(ndcg, "keep_old"):
        strategy = "keep_old"
        decision = f"Keep the old model: the two rank alike (nDCG@{k} {means['keep_old']:.3f})."
    elif _is_good_enough(ndcg, best_map) and means[best_map] >= means.get("keep_old", 0):
        strategy = best_map
        decision = (
            f"There is no need to re-embed: {_MAPS[best_map]} gives an nDCG@{k} of "
            f"{means[best_map]:.3f}, and re-embedding {means['re_embed']:.3f}."
        )
    else:
        strategy, decision = "re_embed", _advise_re_embedding(ndcg, k, labeled)

    sentences = [decision]
    if strategy not in _MAPS:
        sentences.append(_judge_map(means, best_map, labeled))
    if not labeled:
        sentences.append(
            "Without relevance labels the new model's own ranking is the reference, so these "
            "figures cannot show which model is better."
        )
    return strategy, " ".join(sentences)


def _gain(scores: Array, baseline: Array) -> tuple[float, float]:
    return mean_interval(scores - baseline, low=-1)


def _is_good_enough(ndcg: dict[str, Array], strategy: str) -> bool:
    return _gain(ndcg[strategy], _GOOD_ENOUGH * ndcg["re_embed"])[0] > 0


def _compare_models(ndcg: dict[str, Array], k: int) -> str:
    low, high = _gain(ndcg["re_embed"], ndcg["keep_old"])
    if low > 0:
        verdict = "The new model is better"
    elif high < 0:
        verdict = "The new model is worse"
    else:
        verdict = "These queries do not show that the new model is better"
    return (
        f"{verdict}: nDCG@{k} goes from {ndcg['keep_old'].mean():.3f} to "
        f"{ndcg['re_embed'].mean():.3f}, a change of {low:+.3f} to {high:+.3f} (95% interval)."
    )


def _advise_re_embedding(ndcg: dict[str, Array], k: int, labeled: bool) -> str:
    rescored = f"an nDCG@{k} of {ndcg['rescore'].mean():.3f}"
    if "keep_old" not in ndcg:
        return (
            f"Re-embed, which gives {ndcg['re_embed'].mean():.3f}. Until that is done, map the "
            f"queries and rescore their shortlists, which gives {rescored}."
        )
    if labeled:
        opening = f"Re-embed. {_compare_models(ndcg, k)}"
    else:
        opening = "Re-embed if you know the new model to be better, and otherwise keep the old."
    return (
        f"{opening} During the backfill, search both indexes and merge their hits, or rescore the "
        f"old model's shortlists, which gives {rescored}."
    )


def _judge_map(means: dict[str, float], best_map: str, labeled: bool) -> str:
    figure = f"{_MAPS[best_map]} gives {means[best_map]:.3f}"
    if "keep_old" not in means:
        return f"If the texts are gone too, a map is the only way: {figure}."
    if not labeled:
        return f"Of the maps, {figure}, which does not mean that it beats the old model."
    if means[best_map] < means["keep_old"]:
        return f"A map alone is worse than keeping the old model: at best, {figure}."
    return f"Of the maps, {figure}."
