"""Judge a translator's ranked lists against a dictionary."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._utils.diagnosis import warn_if_chance, warn_if_trained_on
from .._utils.hashing import fingerprints
from .._utils.text import fold
from .._utils.types import Array
from ._report import TranslationReport, WordResult


def evaluate(
    search: Callable[[Array, int], tuple[Array, Array]],
    dictionary: Dictionary,
    source: Embeddings,
    target: Embeddings,
    depths: list[int],
    retrieval: str,
    pair_fingerprints: Array | None,
) -> TranslationReport:
    """Score each distinct source word. ``search(source_rows, k)`` gives target rows and scores."""
    dictionary.check_coverage(source, target)
    source_rows, target_rows = dictionary.indices(source, target)
    expected: dict[int, dict[str, str]] = defaultdict(dict)  # By source row, then by folded word.
    for source_row, target_row in zip(source_rows.tolist(), target_rows.tolist(), strict=True):
        expected[source_row].setdefault(fold(target.words[target_row]), target.words[target_row])
    queries = np.array(list(expected))

    def first_right(query: int, answers: list[int]) -> int | None:
        words = (fold(target.words[row]) for row in answers)
        return next((n for n, word in enumerate(words, 1) if word in expected[query]), None)

    # A correction for hubs costs more the longer the list, and a right answer needs no more list.
    first_depth = 1 if retrieval in ("csls", "inverted_softmax") else depths[-1]
    found, scores = search(queries, first_depth)
    lists = dict(zip(expected, found.tolist(), strict=True))
    wrong = [query for query, answers in lists.items() if first_right(query, answers) is None]
    if wrong and first_depth < depths[-1]:
        lists.update(zip(wrong, search(np.array(wrong), depths[-1])[0].tolist(), strict=True))

    rows = []
    for (query, answers), score in zip(lists.items(), scores[:, 0].tolist(), strict=True):
        word, right, rank = source.words[query], expected[query], first_right(query, answers)
        rows.append(
            WordResult(
                word=word,
                answer=target.words[answers[0]],
                score=score,
                rank=rank,
                correct=rank == 1,
                frequency_rank=query + 1,
                identical=fold(word) in right,
                expected=" | ".join(right.values()),
            )
        )
    ranks = np.array([np.inf if row.rank is None else row.rank for row in rows])

    words = list(dict.fromkeys(word for word, _ in dictionary))
    covered = np.isin(source.lookup(words), queries)
    uncovered = [word for word, is_covered in zip(words, covered, strict=True) if not is_covered]
    n_trained_on = None
    if pair_fingerprints is not None:
        seen = queries[trained_on(queries, source, target, pair_fingerprints)]
        n_trained_on = len(seen)
        remedy = "Take them out of one dictionary, or divide it with Dictionary.split."
        warn_if_trained_on([source.words[row] for row in seen], len(queries), "words", remedy)
    remedy = (
        "Check that each dictionary line is a translation, source word first, and that each "
        "vector file is the right one, with its words in order."
    )
    warn_if_chance(ranks, len(target_rows) / np.count_nonzero(target.has_vector), remedy)
    return TranslationReport(
        precision_at={depth: float(np.mean(ranks <= depth)) for depth in depths},
        mrr=float(np.mean(1 / ranks)),
        coverage=len(queries) / (len(queries) + len(uncovered)),
        n_words=len(queries),
        uncovered=uncovered,
        retrieval=retrieval,
        n_trained_on=n_trained_on,
        rows=rows,
    )


def trained_on(queries: Array, source: Embeddings, target: Embeddings, trained: Array) -> Array:
    """The mask of the queries whose translation the fit was told.

    A word that was only paired with its own spelling does not count, since such seeds need no
    dictionary.
    """
    asked = fingerprints(source.vectors[queries])
    own_rows = target.lookup([source.words[row] for row in queries])
    own = np.where(own_rows >= 0, fingerprints(target.vectors[own_rows]), 0)
    own_spelling = dict(zip(asked.tolist(), own.tolist(), strict=True))
    pairs = trained[np.isin(trained[:, 0], asked)].tolist()
    taught = [word for word, translation in pairs if translation != own_spelling[word]]
    return np.isin(asked, np.array(taught, asked.dtype))
