"""The result of `Translator.evaluate`: the totals, a row for each word, and views of those."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import nan
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from .._utils.reports import Report, Table, percent, to_frame
from .._utils.types import Array
from .._utils.validation import check_number
from ..io._atomic import PathLike
from ..io._spreadsheets import write_spreadsheet

RERANKED = "reranked"  # The retrieval whose scores are probabilities.


class WordResult(NamedTuple):
    """How one source word was translated.

    Attributes
    ----------
    word, answer : str
        The source word, and the translation that was ranked first.
    score : float
        The answer's score: with a `Reranker`, the probability that it is right.
    rank : int or None
        The place, from 1, of the best right translation. None if it is beyond the largest k.
    correct : bool
        Whether the answer is right.
    frequency_rank : int
        The word's place, from 1, in the source vocabulary.
    identical : bool
        Whether one of the right translations is spelled as the word is.
    expected : str
        The right translations, joined by ``" | "``.
    """

    word: str
    answer: str
    score: float
    rank: int | None
    correct: bool
    frequency_rank: int
    identical: bool
    expected: str


@dataclass(frozen=True, repr=False, eq=False)
class Breakdown(Report):
    """Precision@k for groups of test words. Each dict is by the name of the group.

    Attributes
    ----------
    k : int
    n_words : dict of str to int
    precision : dict of str to float
    interval : dict of str to (float, float)
        95% confidence intervals.
    """

    k: int
    n_words: dict[str, int]
    precision: dict[str, float]
    interval: dict[str, tuple[float, float]]

    def _table(self) -> Table:
        rows = [("", "words", f"P@{self.k}", "95% interval")]
        for name, n_words in self.n_words.items():
            span = " to ".join(map(percent, self.interval[name]))
            rows.append((name, str(n_words), percent(self.precision[name]), span))
        return rows


@dataclass(frozen=True, repr=False, eq=False)
class TranslationReport(Report):
    """The accuracy of a `Translator` on a dictionary. All shares are fractions.

    Attributes
    ----------
    precision_at : dict of int to float
        For each k, the share of covered words with a translation among their best k.
    mrr : float
        The mean reciprocal rank, cut at the largest k.
    coverage : float
        The share of source words that have a vector, and a translation with one.
    n_words : int
        The number of covered words.
    uncovered : list of str
        The other source words.
    retrieval : str
        The rule that ranked the translations, or ``"reranked"``.
    n_trained_on : int or None
        How many of the covered words the map was fitted on. None if it keeps no record.
    rows : list of WordResult
        One for each covered word, in the order of the dictionary. ``to_dict`` leaves them out.
    """

    precision_at: dict[int, float]
    mrr: float
    coverage: float
    n_words: int
    uncovered: list[str]
    retrieval: str
    n_trained_on: int | None = None
    rows: list[WordResult] = field(default_factory=list, metadata={"detail": True})

    def interval(self, k: int = 1, confidence: float = 0.95) -> tuple[float, float]:
        """A confidence interval for precision@k, over the choice of test words.

        Parameters
        ----------
        k : int, default=1
            At most the largest k that was evaluated.
        confidence : float, default=0.95

        Returns
        -------
        low, high : float

        References
        ----------
        Wilson (1927), "Probable inference, the law of succession, and statistical inference".
        """
        return _wilson_interval(self.hits(k), confidence)

    def hits(self, k: int = 1) -> Array:
        """Which words have a right translation among their best ``k``.

        Parameters
        ----------
        k : int, default=1
            At most the largest k that was evaluated.

        Returns
        -------
        ndarray of bool of shape (n_words,)
            In the order of ``rows``.
        """
        check_number(k, "k, up to the largest evaluated,", 1, max(self.precision_at), whole=True)
        return np.array([row.rank is not None and row.rank <= k for row in self.rows], bool)

    def breakdown(
        self, k: int = 1, bands: Sequence[int] = (1000, 5000, 20_000, 50_000)
    ) -> Breakdown:
        """Precision@k by frequency, and without the words that may be translated as themselves.

        Parameters
        ----------
        k : int, default=1
        bands : sequence of int, default=(1000, 5000, 20_000, 50_000)
            The last frequency rank of each band. One more band takes the rest.

        Returns
        -------
        Breakdown
            With the groups ``"all"``, ``"not identical"``, ``"rank 1 to 1,000"`` and so on.
            A group without words is left out.
        """
        for edge in bands:
            check_number(edge, "Each of bands", 1, whole=True)
        hits = self.hits(k)
        ranks = np.array([row.frequency_rank for row in self.rows])
        groups = {"all": hits, "not identical": hits[[not row.identical for row in self.rows]]}
        edges = sorted({0, *bands})
        for low, high in pairwise(edges):
            groups[f"rank {low + 1:,} to {high:,}"] = hits[(low < ranks) & (ranks <= high)]
        groups[f"rank over {edges[-1]:,}"] = hits[ranks > edges[-1]]
        groups = {name: group for name, group in groups.items() if len(group)}
        return Breakdown(
            k=k,
            n_words={name: len(group) for name, group in groups.items()},
            precision={name: float(group.mean()) for name, group in groups.items()},
            interval={name: _wilson_interval(group, 0.95) for name, group in groups.items()},
        )

    def reliability(self, n_bins: int = 5) -> tuple[Array, Array]:
        """Sort the words by confidence into equal groups, and compare confidence with accuracy.

        Parameters
        ----------
        n_bins : int, default=5
            Capped at the number of words.

        Returns
        -------
        confidence, accuracy : ndarray of shape (n_bins,)
            The means of each group, the least confident first.
        """
        check_number(n_bins, "n_bins", 1, whole=True)
        if self.retrieval != RERANKED:
            raise ValueError(
                f"The scores of {self.retrieval!r} are not probabilities: evaluate a Reranker."
            )
        scores, hits = np.array([row.score for row in self.rows]), self.hits(1)
        groups = np.array_split(np.argsort(scores, kind="stable"), min(n_bins, len(scores)))
        confidence = np.array([scores[group].mean() for group in groups])
        return confidence, np.array([hits[group].mean() for group in groups])

    def to_frame(self) -> Any:
        """A row for each covered word. It needs pandas; ``rows`` holds the same without it.

        Returns
        -------
        pandas.DataFrame
            With the fields of `WordResult` as columns. A rank beyond the largest k is NaN.
        """
        return to_frame(self.rows, WordResult._fields).astype({"rank": float})

    def to_csv(self, path: PathLike) -> None:
        """Write the rows of `to_frame`, under a header, as a spreadsheet.

        Parameters
        ----------
        path : str or path
            Commas separate the cells if it ends in ``.csv``, and tabs if in ``.tsv`` or ``.txt``.
        """
        write_spreadsheet(path, [WordResult._fields, *self.rows])

    def _table(self) -> Table:
        rows = [(f"P@{k}", percent(share)) for k, share in self.precision_at.items()]
        rows += [
            ("MRR", percent(self.mrr)),
            ("coverage", percent(self.coverage)),
            ("words", str(self.n_words)),
        ]
        if self.n_trained_on:
            rows.append(("trained on", str(self.n_trained_on)))
        return [*rows, ("retrieval", self.retrieval)]


def normal_quantile(confidence: float) -> float:
    """How many standard deviations a two-sided interval of this confidence reaches."""
    check_number(confidence, "confidence", 0, 1)
    if confidence == 1:
        raise ValueError("confidence must be below 1, such as 0.95.")
    return NormalDist().inv_cdf((1 + confidence) / 2)


def _wilson_interval(hits: Array, confidence: float) -> tuple[float, float]:
    z, n = normal_quantile(confidence), len(hits)
    if not n:
        return nan, nan
    n_hits = int(np.count_nonzero(hits))
    center = (n_hits + z**2 / 2) / (n + z**2)
    half_width = z * (n_hits * (n - n_hits) / n + z**2 / 4) ** 0.5 / (n + z**2)
    share = n_hits / n  # At 0 and 1 it is an end of the interval, which rounding must not move.
    return max(0.0, min(center - half_width, share)), min(1.0, max(center + half_width, share))
