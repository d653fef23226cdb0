"""Check what a space knows of its language, compare translators, and find changes of meaning."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from ._embeddings import Embeddings
from ._utils.reports import Report, Table, percent
from ._utils.rows import row_dots, unit, without_zero_rows
from ._utils.text import examples
from ._utils.types import Array
from ._utils.validation import check_number
from .change._ranking import semantic_change
from .change._report import ChangeReport, WordChange
from .io._atomic import PathLike
from .io._word_tests import load_analogies, load_similarities
from .search import Index
from .words._comparison import Comparison, compare

__all__ = [
    "AnalogyReport",
    "ChangeReport",
    "Comparison",
    "SimilarityReport",
    "WordChange",
    "analogy_accuracy",
    "compare",
    "semantic_change",
    "word_similarity",
]


@dataclass(frozen=True, repr=False, eq=False)
class AnalogyReport(Report):
    """Fractions of the covered questions that were answered right; NaN where there were none.

    Attributes
    ----------
    total, semantic, syntactic : float
        Sections whose names begin with ``gram`` are syntactic.
    coverage : float
        The share of questions whose four words are all known.
    sections : dict of str to float
    """

    total: float
    semantic: float
    syntactic: float
    coverage: float
    sections: dict[str, float]

    def _table(self) -> Table:
        names = ("total", "semantic", "syntactic", "coverage")
        return [(name, percent(getattr(self, name))) for name in names]


@dataclass(frozen=True, repr=False, eq=False)
class SimilarityReport(Report):
    """How well cosines follow the rated similarity of word pairs.

    Attributes
    ----------
    spearman, pearson : float
    coverage : float
        The share of pairs whose two words are known.
    """

    spearman: float
    pearson: float
    coverage: float

    def _table(self) -> Table:
        return [
            ("Spearman", _coefficient(self.spearman)),
            ("Pearson", _coefficient(self.pearson)),
            ("coverage", percent(self.coverage)),
        ]


def _coefficient(value: float) -> str:
    return "-" if isnan(value) else f"{value:.4f}"


def _require_words(embeddings: object) -> None:
    if not isinstance(embeddings, Embeddings):
        raise TypeError(
            f"The test looks words up, so pass Embeddings(words, vectors), not "
            f"{type(embeddings).__name__}."
        )


def _covered_rows(embeddings: Embeddings, items: Sequence[Sequence[str]]) -> tuple[Array, Array]:
    """The rows of the words of each item that is wholly known, and the mask of those items."""
    words = [word for item in items for word in item]
    if not words:
        raise ValueError("The test is empty.")
    rows = embeddings.lookup(words).reshape(len(items), -1)
    covered = np.asarray((rows >= 0).all(axis=1))
    if not covered.any():
        unknown = (word for word, row in zip(words, rows.flat, strict=True) if row < 0)
        raise ValueError(
            f"Every item of the test has a word without a vector, such as {examples(unknown)}. "
            "Check that the test is in the language of the vectors."
        )
    return rows[covered], covered


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else nan


def analogy_accuracy(
    embeddings: Embeddings,
    questions: PathLike | Mapping[str, Iterable[Sequence[str]]],
    limit: int | None = 30_000,
    *,
    encoding: str = "utf-8",
) -> AnalogyReport:
    """Answer a : b :: c : ? with the word nearest to b - a + c, other than those three.

    Case variants count as one word, among those three and in the answer.

    Parameters
    ----------
    embeddings : Embeddings
        To check a map, pass ``Embeddings(space.words, mapper.transform(space))``.
    questions : path, or dict of section name to (a, b, c, d) tuples
        A file like word2vec's ``questions-words.txt``: four words a line, and ``: name`` before
        each section.
    limit : int or None, default=30_000
        Only this many words, from the top, are known and searched.
    encoding : str, default="utf-8"
        Of the file.

    Returns
    -------
    AnalogyReport

    References
    ----------
    Mikolov, Yih and Zweig (2013), "Linguistic regularities in continuous space word
    representations".

    Examples
    --------
    >>> words = ["man", "woman", "king", "queen", "apple"]
    >>> space = Embeddings(words, [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, -1]])
    >>> analogy_accuracy(space, {"family": [("man", "woman", "king", "queen")]}).total
    1.0
    """
    _require_words(embeddings)
    if isinstance(questions, str | os.PathLike):
        questions = load_analogies(questions, encoding)
    if not isinstance(questions, Mapping):
        raise TypeError("questions must be a path, or a dict of section name to questions.")
    if limit is not None:
        check_number(limit, "limit", 1, whole=True)
        embeddings = embeddings.head(limit)
    asked = [(name, question) for name, section in questions.items() for question in section]
    for _, question in asked:
        if isinstance(question, str) or len(question) != 4:
            raise ValueError(f"An analogy question is four words, got {question!r}.")
    rows, covered = _covered_rows(embeddings, [question for _, question in asked])
    right = _answered_right(embeddings, rows)
    section = np.array([name for name, _ in asked])[covered]
    syntactic = np.strings.startswith(section, "gram")
    return AnalogyReport(
        total=_mean(right),
        semantic=_mean(right[~syntactic]),
        syntactic=_mean(right[syntactic]),
        coverage=_mean(covered),
        sections={name: _mean(right[section == name]) for name in questions},
    )


def _answered_right(embeddings: Embeddings, questions: Array) -> Array:
    """Which questions, each the rows of a, b, c and d, get d or a case variant of it."""
    present = embeddings.has_vector
    # From here on, a word is the group of its case variants.
    candidate_words = embeddings.case_groups[present]
    given, expected = np.hsplit(embeddings.case_groups[questions], [3])
    a, b, c = (unit(embeddings.vectors[rows], "embeddings") for rows in questions.T[:3])
    most_excluded = np.bincount(candidate_words)[given].sum(axis=1).max()
    index = Index(without_zero_rows(embeddings.vectors))
    found = candidate_words[index.search(b - a + c, int(most_excluded) + 1)[0]]
    allowed = (found[:, :, None] != given[:, None, :]).all(axis=2)
    answers = found[np.arange(len(found)), allowed.argmax(axis=1)]
    return allowed.any(axis=1) & (answers == expected[:, 0])


def word_similarity(
    embeddings: Embeddings,
    pairs: PathLike | Iterable[tuple[str, str, float]],
    *,
    encoding: str = "utf-8",
) -> SimilarityReport:
    """Correlate the cosines of word pairs with their rated similarity.

    Parameters
    ----------
    embeddings : Embeddings
    pairs : path, or iterable of (word, word, rating)
        A file like WordSim-353 or SimLex-999: two words a line, whose rating is the first number
        after them. ``#`` comments and a header are skipped.
    encoding : str, default="utf-8"
        Of the file.

    Returns
    -------
    SimilarityReport

    Examples
    --------
    >>> space = Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> word_similarity(space, [("cat", "dog", 8), ("dog", "car", 2), ("cat", "car", 1)]).spearman
    1.0
    """
    from scipy.stats import rankdata

    _require_words(embeddings)
    rated = load_similarities(pairs, encoding) if isinstance(pairs, str | os.PathLike) else [*pairs]
    for item in rated:
        if isinstance(item, str) or len(item) != 3:
            raise ValueError(f"A rated pair is two words and a rating, got {item!r}.")
    rows, covered = _covered_rows(embeddings, [(a, b) for a, b, _ in rated])
    ratings = np.array([rating for _, _, rating in rated], float)[covered]
    if not np.isfinite(ratings).all():
        raise ValueError("The ratings contain NaN or infinity.")
    cosines = row_dots(*(unit(embeddings.vectors[side], "embeddings") for side in rows.T))
    return SimilarityReport(
        spearman=correlation(rankdata(cosines), rankdata(ratings)),
        pearson=correlation(cosines, ratings),
        coverage=_mean(covered),
    )


def correlation(a: Array, b: Array) -> float:
    """Pearson's r, or NaN if either side is constant."""
    return float(np.corrcoef(a, b)[0, 1]) if len(a) and np.ptp(a) and np.ptp(b) else nan
