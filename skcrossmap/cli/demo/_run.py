"""``skcrossmap demo``."""

from argparse import Namespace
from time import perf_counter
from typing import Any

from ..._dictionary import Dictionary
from ..._utils.reports import format_table, percent
from ...datasets import load_sample
from ...translator import Translator
from .._methods import build_mapper
from .._shared import show

_WORDS = ["dog", "cat", "house", "water", "king"]  # The sample keeps these out of training.
_CLOSED_FORMS = "least-squares", "orthogonal", "multi-step", "cca"
_QUICK_BASE = "multi-step"  # under the two meta-estimators, in place of more trained maps
_N_SEEDS = 100


class _Comparison:
    """Fits and tests one method after another on the sample."""

    def __init__(self) -> None:
        self.source, self.target, self.train, self.test = load_sample()
        self.results: list[dict[str, Any]] = []

    def fit(self, name: str, mapper: Any, pairs: Dictionary) -> None:
        X, y = pairs.vectors(self.source, self.target)
        start = perf_counter()
        mapper.fit(X, y, source_space=self.source, target_space=self.target)
        self.add(name, mapper, len(X), perf_counter() - start)

    def add(self, name: str, fitted: Any, n_pairs: int, seconds: float | None) -> None:
        report = Translator(fitted, self.source, self.target).evaluate(self.test)
        result = {"method": name, "n_pairs": n_pairs, "fit_seconds": seconds, **report.to_dict()}
        if hasattr(fitted, "local_maps_kept_"):
            result["local_maps_kept"] = fitted.local_maps_kept_
        self.results.append(result)


def run(args: Namespace) -> None:
    """Compare the methods, ending with what ``fit`` does by default."""
    comparison = _Comparison()
    source, target, train = comparison.source, comparison.target, comparison.train
    seeds = train[:: len(train) // _N_SEEDS][:_N_SEEDS]
    comparison.fit("self-learning", build_mapper(_QUICK_BASE, [], True, 0, None), seeds)
    for method in _CLOSED_FORMS:
        comparison.fit(method, build_mapper(method, [], False, 0, None), train)
    local = build_mapper("locally-linear", [f"estimator={_QUICK_BASE}"], False, 0, None)
    comparison.fit("locally-linear", local, train)

    start = perf_counter()
    reranker = build_mapper("max-margin", [], False, 0, None, rerank=True)
    reranker.fit(train, source, target)
    seconds = perf_counter() - start
    comparison.add("max-margin", reranker.mapper_, len(train), None)  # It is not fitted twice.
    comparison.add("reranked", reranker, len(train), seconds)

    translations = Translator(reranker, source, target).translate(_WORDS, k=3)
    found = dict(zip(_WORDS, translations, strict=True))
    text = _describe(comparison.results, found, len(target.words))
    show(args, {"results": comparison.results, "translations": found}, text)


def _describe(results: list[dict[str, Any]], found: dict[str, Any], n_targets: int) -> str:
    table = [["method", "pairs", "P@1", "P@5", "P@10", "fit"]]
    for row in results:
        name = row["method"]
        if row.get("local_maps_kept") is False:
            name += " (kept its global map)"
        if name == "reranked":
            name += " (the default)"
        seconds = "-" if row["fit_seconds"] is None else f"{row['fit_seconds']:.2f} s"
        shares = map(percent, row["precision_at"].values())
        table.append([name, str(row["n_pairs"]), *shares, seconds])
    lines = [
        f"English to German: {results[0]['n_words']} held-out words among {n_targets:,}. "
        "The pairs are model-labelled.",
        "",
        format_table(table),
        "",
        "The default reranks the max-margin map's nearest words, by spelling and frequency too.",
        f"The others rank by CSLS. Self-learning and local maps are built on {_QUICK_BASE} here.",
        "",
        "Held-out words, each translation with the probability that it is right:",
    ]
    for word, best in found.items():
        lines.append(f"{word:>7} -> {', '.join(f'{w} {score:.2f}' for w, score in best)}")
    return "\n".join(lines)
