"""``skcrossmap demo``."""

from argparse import Namespace
from time import perf_counter
from typing import Any

from ..._utils.reports import format_table, percent
from ...datasets import load_sample
from ...translator import Translator
from .._methods import METHODS, build_mapper
from .._shared import show

_WORDS = ["dog", "cat", "house", "water", "king"]
_SEEDS = 100
_SHORT = {"max_iter": 20, "n_rounds": 1}  # of training, to keep the demo quick


def run(args: Namespace) -> None:
    en, de, train, test = load_sample()
    X, y = train.vectors(en, de)
    every, few = slice(None), slice(0, _SEEDS * (len(X) // _SEEDS), len(X) // _SEEDS)
    runs = [(method, method, False, every) for method in METHODS]
    runs.append(("self-learning", "max-margin", True, few))
    results: list[dict[str, Any]] = []
    translators = {}
    for name, method, self_learning, rows in runs:
        mapper = build_mapper(method, [], self_learning, seed=0, n_jobs=None)
        for key in mapper.get_params():
            if key.split("__")[-1] in _SHORT:
                mapper.set_params(**{key: _SHORT[key.split("__")[-1]]})
        start = perf_counter()
        mapper.fit(X[rows], y[rows], source_space=en, target_space=de)
        fit = {"method": name, "n_pairs": len(X[rows]), "fit_seconds": perf_counter() - start}
        translators[name] = Translator(mapper, en, de)
        results.append(fit | translators[name].evaluate(test).to_dict())
    results.sort(key=lambda row: (-row["n_pairs"], row["precision_at"][1]))
    found = dict(zip(_WORDS, translators["max-margin"].translate(_WORDS, k=3), strict=True))

    table = [["method", "pairs", "P@1", "P@5", "P@10", "fit"]]
    for row in results:
        shares = map(percent, row["precision_at"].values())
        table.append([row["method"], str(row["n_pairs"]), *shares, f"{row['fit_seconds']:.2f} s"])
    lines = [
        f"English to German: {results[0]['n_words']} held-out words among {len(de.words):,}, "
        "by CSLS.\nThe pairs are model-labelled, and training is cut short.\n",
        format_table(table),
        "\nHeld-out words, by max-margin:",
        *(f"{word:>7} -> {', '.join(w for w, _ in best)}" for word, best in found.items()),
    ]
    show(args, {"results": results, "translations": found}, "\n".join(lines))
